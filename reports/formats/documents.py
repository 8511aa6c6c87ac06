"""A report that is a few sentences and some tables, so that every format can lay it out in the same order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reports.formats.sections import Section
from reports.formats.wording import Value
from reports.schema import Json


class Document(NamedTuple):
    title: str
    casino: str
    # What a reader must know before relying on it, such as its currency, or that it is provisional.
    marks: Sequence[str]
    summary: Sequence[str]
    # The main figures, by their labels.
    tiles: Mapping[str, Value]
    sections: Sequence[Section]
    # The report itself, which is its JSON file.
    data: Json

    @property
    def heading(self) -> str:
        return ", ".join([self.title, *self.marks])

    @property
    def tables(self) -> list[Section]:
        """The sections that have rows."""
        return [section for section in self.sections if section.rows]

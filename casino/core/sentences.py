"""Sentences that are kept as a template and its parameters, and put into words only when they are read."""

from collections.abc import Callable
from datetime import date
from numbers import Number

# Looks a template up in the reader's language. Django's gettext replaces it at start; `tables.baccarat` runs without.
translate: Callable[[str], str] = str


class Sentence:
    """A `str.format` template and its parameters. With no parameters the text is taken as it is, braces and all."""

    __slots__ = ("params", "template")

    def __init__(self, template: str, /, **params: object) -> None:
        self.template = template
        # A record's name is taken now, because the record may have been rolled back by the time this is read.
        self.params = {
            name: value if isinstance(value, str | Number | date | Sentence) else str(value)
            for name, value in params.items()
        }

    def __str__(self) -> str:
        return translate(self.template).format_map(self.params) if self.params else translate(self.template)

    def __repr__(self) -> str:
        return f"Sentence({self.template!r}, **{self.params!r})"

"""The options of an import, which supply what a log leaves out or leaves unclear."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from casino.core.typed_numbers import DecimalMark

DateOrder = Literal["dmy", "mdy", "ymd"]

# Called with a stage's name, the work done, and the work in all if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    """Report progress to nobody."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `import_hands`. One that is None is worked out from the file."""

    table: str | None = None
    day: date | None = None
    # Headers by field. An empty header leaves the field out.
    columns: Mapping[str, str] = field(default_factory=dict)
    card_order: Literal["deal", "sides"] = "deal"
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    sheet: str | None = None
    time_zone: str | None = None
    repeated_hour: Literal["first", "second"] | None = None
    decks: int | None = None
    tie_pays: int | None = None
    skip_bad: bool = False

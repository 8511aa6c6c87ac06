"""What a person may say about a log that the file does not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from casino.core.written_money import DecimalMark

DateOrder = Literal["dmy", "mdy", "ymd"]

# Called with a stage's name, the work done, and the work in all if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    """For a caller with nobody watching."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `import_hands`. None leaves a matter to the file."""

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

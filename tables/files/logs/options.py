"""The options of a hand log's import, and how much a log may hold."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from tables.files.sheets.options import ReadOptions

MOST_TABLES = 1000
MOST_HANDS_PER_SHOE = 1000
MOST_ROWS_PER_HAND = 1000
MOST_STRAY_BETS = 50_000


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """The options of `import_hands`, which supply what a log leaves out."""

    table: str | None = None
    day: date | None = None
    card_order: Literal["deal", "sides"] = "deal"
    decks: int | None = None
    tie_pays: int | None = None
    skip_bad: bool = False

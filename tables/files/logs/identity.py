"""Deciding whether two stretches of play are one shoe, both within a file and against what is stored."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from casino.core.text import lookup_key
from tables.files.logs.play import LONGEST_HAND_SECONDS, LoggedHand, LogShape, Row

_UNNAMED = "unnamed "
_REPEAT = re.compile(r" · [0-9]+$")
_HOUR = 3600
LONGEST_PAUSE_SECONDS = 6 * _HOUR
# A shoe first seen this soon after the day began may have started the day before.
_CARRY_OVER_SECONDS = 2 * _HOUR

RowOrHand = Row | LoggedHand


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Return the form in which shoe labels are compared, so that `07`, `7` and `7 · 2` are the same."""
    key = lookup_key(unicodedata.normalize("NFKC", _REPEAT.sub("", label)))
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def unnamed_label(place_in_day: int) -> str:
    return f"{_UNNAMED}{place_in_day}"


def is_unnamed(label: str) -> bool:
    return label.startswith(_UNNAMED)


def free_label(label: str, taken: set[str]) -> str:
    """Return the label, with a suffix such as ` · 2` if another shoe of the day has it."""
    repeats = (f"{label} · {repeat}" for repeat in range(2, len(taken) + 2))
    return label if label not in taken else next(repeat for repeat in repeats if repeat not in taken)


def continues_shoe(
    first: RowOrHand, last: RowOrHand, hand: RowOrHand, shape: LogShape, day_starts: Callable[[int], int]
) -> bool:
    """Return whether `hand` belongs to the shoe with the same label that has run from `first` to `last`."""
    pause = hand.at - last.at
    if hand.day == first.day:
        # A day's export may open with the end of yesterday's shoe 20, and close with today's.
        starts_again = hand.number < first.number and pause > 0 if shape.numbered else pause > LONGEST_PAUSE_SECONDS
        return not (shape.timed and starts_again and first.at - day_starts(first.day) <= _CARRY_OVER_SECONDS)
    if not shape.numbered:
        return shape.timed and pause <= LONGEST_PAUSE_SECONDS
    step = hand.number - last.number
    if step > 0:
        return hand.day - last.day <= 1 and (step == 1 or pause <= LONGEST_PAUSE_SECONDS)
    return pause <= LONGEST_HAND_SECONDS and (step == 0 or hand.number > first.number)

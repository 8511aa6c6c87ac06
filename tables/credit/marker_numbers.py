"""Markers' numbers. Pitbook gives out its own in a series, and a marker that is brought in keeps its old one too.

An old number that is plain and free becomes the marker's real number, and the series passes over it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from django.db.models import Q

from casino.core.text import clean_label, lookup_key
from ledger.models import is_void
from tables.models import Counter, Marker

COUNTER = "marker"

_PLAIN = re.compile("0*([1-9][0-9]{0,14})")
_NUMBERS_AT_ONCE = 1000


def clean_old_number(text: str) -> str:
    return clean_label(text, what="marker's number", longest=32)


def as_plain(text: str) -> int | None:
    """Return the whole number that this is, if a marker could have it."""
    return int(match[1]) if (match := _PLAIN.fullmatch(text)) else None


def old_key(old_number: str) -> str:
    """Return the form in which old numbers are compared. A spreadsheet drops leading zeros, so this does too."""
    return str(as_plain(key := lookup_key(old_number)) or key)


def numbered(given: int | str) -> Q:
    """Match the markers that have this as their number or their old number."""
    key = old_key(str(given))
    return Q(old_key=key) | Q(number=as_plain(key) or 0)


def real_number(card_ids: Collection[int], given: int | str) -> int | None:
    """Return the real number of the standing marker on these cards that a user means. A real number comes first."""
    theirs = Marker.objects.standing().filter(numbered(given), patron__in=card_ids)
    numbers = list(theirs.values_list("number", flat=True))
    return min(numbers, key=lambda number: number != as_plain(str(given)), default=None)


def standing_with_old_numbers(old_numbers: Collection[str]) -> dict[str, Marker]:
    """Return the standing markers that have these old numbers, by their keys."""
    keys, found = sorted(set(map(old_key, old_numbers))), dict[str, Marker]()
    markers = Marker.objects.standing().select_related("entry", "patron")
    for start in range(0, len(keys), _NUMBERS_AT_ONCE):
        found |= {each.old_key: each for each in markers.filter(old_key__in=keys[start : start + _NUMBERS_AT_ONCE])}
    return found


def _free_numbers(after: int) -> Iterator[int]:
    for first in count(after + 1, _NUMBERS_AT_ONCE):
        window = range(first, first + _NUMBERS_AT_ONCE)
        taken = set(Marker.objects.filter(number__range=(first, window[-1])).values_list("number", flat=True))
        yield from (number for number in window if number not in taken)


def give_numbers(markers: Sequence[Marker]) -> None:
    """Number these new markers. The series stays locked until the caller's transaction ends."""
    counter = Counter.locked(COUNTER)
    wanted = {number: marker for marker in markers if (number := as_plain(marker.old_key))}
    on_file = Marker.objects.filter(number__among=wanted).annotate(void=is_void()).order_by("revision")
    for number, key, revision, void in on_file.values_list("number", "old_key", "revision", "void") if wanted else ():
        # A marker that was brought in and then voided, as when its import was undone, gets its number back.
        if number in wanted and void and key == str(number):
            wanted[number].revision = revision + 1
        elif number in wanted:
            wanted.pop(number).revision = 0
    for number, marker in wanted.items():
        marker.number = number
    free = (number for number in _free_numbers(counter.last) if number not in wanted)
    for marker in (marker for marker in markers if marker.number is None):
        marker.number = counter.last = next(free)
    counter.save(update_fields=["last"])

"""Finding the play that is in the books although its patron was excluded or under age at the time."""

from collections.abc import Collection, Iterator
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from casino.core.days import EARLIEST_DAY, LATEST_DAY, ONE_DAY
from ledger.models import Entry
from tables.models import LONGEST_RATING, Bet, BuyIn, Marker, Position, Rating, time_of
from tables.patrons.restrictions import Restrictions


class Breach(NamedTuple):
    """One person's play at one table on one gaming day, against an exclusion or, with none, under age."""

    table_id: int
    day: date
    person_id: int
    exclusion_id: int | None


def _play(patron_ids: Collection[int], first: date, last: date, table_id: int | None) -> Iterator[tuple[Any, ...]]:
    """Yield each seating, bet, buy-in, marker and rating as its entry's id, table and day, its card, and its times."""
    records: list[tuple[QuerySet[Any], str, str, Any]] = [
        (Position.objects.standing(), "entry", "patron", time_of()),
        (Bet.objects.filter(hand__void__hand=None), "hand__entry", "position__patron", None),
        (BuyIn.objects.standing(), "entry", "position__patron", None),
        (BuyIn.objects.standing().filter(rating=None), "entry", "patron", None),
        # One with no box was brought in from before Pitbook.
        (Marker.objects.standing().filter(entry__period__isnull=False), "entry", "patron", None),
        (Rating.objects.standing(), "entry", "patron", F("started_at")),
    ]
    for rows, entry, patron, at in records:
        where = Q(**{f"{patron}__among": patron_ids, f"{entry}__gaming_day__range": (first, last)})
        where &= Q(**{f"{entry}__book": table_id}) if table_id else Q()
        fields = (entry, f"{entry}__book", f"{entry}__gaming_day", patron, at or f"{entry}__occurred_at")
        if rows.model is Rating:
            for *row, ended_at in rows.filter(where).values_list(*fields, "ended_at"):
                yield *row, ended_at or _open_until(row[-1])
        else:
            yield from ((*row, None) for row in rows.filter(where).values_list(*fields).iterator())


def _open_until(started_at: datetime) -> datetime:
    return max(started_at, min(timezone.now(), started_at + LONGEST_RATING))


def breaches_by(
    patron_ids: Collection[int], first: date = EARLIEST_DAY, last: date = LATEST_DAY, table_id: int | None = None
) -> dict[Breach, int]:
    """Return the breaches on these cards between two gaming days, each with the id of its first entry."""
    restrictions, found = Restrictions(patron_ids), dict[Breach, int]()
    if not any(restrictions.exclusions(pk) or restrictions.born_on(pk) for pk in patron_ids):
        return found
    first = max(first, Entry.objects.aggregate(day=Min("gaming_day", default=first))["day"])
    since = {pk: min(each.since for each in some) for pk in patron_ids if (some := restrictions.exclusions(pk))}
    since |= {pk: first for pk in patron_ids if restrictions.may_be_under_age(pk, first - ONE_DAY)}
    # A rating is filed under the day on which it began.
    play = _play(since, max(first, min(since.values()) - 2 * ONE_DAY), last, table_id) if since else ()
    for entry_id, table, day, patron_id, at, until in play:
        if why := restrictions.at(patron_id, at, until):
            breach = Breach(table, day, restrictions.person_of[patron_id], why.exclusion.pk if why.exclusion else None)
            found[breach] = min(entry_id, found.get(breach, entry_id))
    return found

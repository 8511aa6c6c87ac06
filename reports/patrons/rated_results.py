"""What one person won or lost on each visit to a rated table, read as a stream in order of time."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from enum import Enum, auto
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Value
from django.utils import timezone

from ledger.models import Entry
from reports.hold.rated_visits import RatedVisit, share_purchases
from reports.hold.scope import Scope
from reports.patrons.play import times_around
from tables.kinds import EntryKind
from tables.models import (
    RATED_TRACKING,
    Box,
    BuyIn,
    Marker,
    MarkerPayment,
    Patron,
    Position,
    Rating,
    TrayCount,
    time_of,
)
from tables.ratings.cash import LEAD, LEEWAY, Purchase, in_visit
from tables.ratings.play import play_of

_AT_ONCE = 500
_RATING_FIELDS = (
    "entry_id",
    "table_id",
    "started_at",
    "ended_at",
    "cash_in_minor",
    "chips_in_minor",
    "chips_out_minor",
    "average_bet_minor",
    "brought_in",
)


class Result(NamedTuple):
    """One visit, on the day of its last box. What the patron won is None if the records do not say."""

    day: date
    won_minor: int | None


class _Kind(Enum):
    BUY_IN = auto()
    MARKER = auto()
    REPAYMENT = auto()
    SEAT = auto()


class _Box(NamedTuple):
    number: int
    day: date
    tracking: str
    on_at: datetime


class _Rated(NamedTuple):
    at: datetime  # From when a purchase may belong to it.
    table_id: int
    day: date
    rating: Rating
    # True if some of it was under a keyed box. Those bets are counted already, and its chips cannot be told apart.
    is_partly_keyed: bool


class _Seen(NamedTuple):
    """Something other than a rating that the patron did under a rated box."""

    at: datetime
    table_id: int
    day: date
    amount_minor: int
    kind: _Kind


def _ratings(card_ids: Sequence[int], scope: Scope) -> Iterator[_Rated]:
    """Yield the ratings that are not spot checks. All name the main card, so that chips on any card are theirs."""
    main_card = Patron(pk=card_ids[0])
    standing = Rating.objects.standing().filter(patron__in=card_ids, started_at__range=times_around(scope))
    first_box = Box.objects.filter(pk=OuterRef("entry__period"))
    off_by_then = TrayCount.objects.standing().filter(
        box=OuterRef("pk"), closes_box=True, entry__occurred_at__lt=OuterRef(OuterRef("ended_at"))
    )
    later = Box.objects.standing().filter(table=OuterRef("table"), number__gte=OuterRef("first_number"))
    rows = standing.annotate(first_number=Subquery(first_box.values("number"))).values_list(
        *_RATING_FIELDS,
        "entry__period",
        Subquery(later.filter(~Exists(off_by_then)).order_by("number").values("pk")[:1]),
        Exists(Entry.objects.filter(corrects=OuterRef("pk"), kind=EntryKind.AMENDED)),
    )
    stream = rows.order_by("started_at", "pk").iterator(_AT_ONCE)
    while some := list(islice(stream, _AT_ONCE)):
        found = Box.objects.standing().filter(pk__among={pk for row in some for pk in row[-3:-1] if pk})
        columns = found.values_list("pk", "number", "day", "tracking", "opener__entry__occurred_at")
        boxes = {pk: _Box._make(box) for pk, *box in columns}
        for *values, first_id, last_id, was_corrected in some:
            rating = Rating(patron=main_card, **dict(zip(_RATING_FIELDS, values, strict=True)))
            first, last = boxes.get(first_id), boxes.get(last_id)
            # Nearly every rating ends under the box that it began under, or the next. The rest are read in full.
            ended_at = None if was_corrected else rating.ended_at
            under: Sequence[_Box | Box]
            if first and last and ended_at and last.number <= first.number + 1 and last.on_at < ended_at:
                under = [first, last]
            else:
                under = [part.box for part in play_of([rating], timezone.now())[rating.pk].parts]
            if rated := [box for box in under if box.tracking in RATED_TRACKING]:
                yield _Rated(rating.started_at - LEAD, rating.table_id, rated[-1].day, rating, len(rated) < len(under))


def _seen(records: QuerySet[Any], kind: _Kind, scope: Scope) -> Iterator[_Seen]:
    is_seat = kind is _Kind.SEAT
    rated_box = Box.objects.filter(pk=OuterRef("entry__period"), tracking__in=RATED_TRACKING)
    records = records.annotate(
        at=time_of() if is_seat else F("entry__occurred_at"), day=Subquery(rated_box.values("day"))
    )
    rows = records.filter(Exists(rated_box), at__range=times_around(scope)).order_by("at")
    for row in rows.values_list("at", "entry__book", "day", Value(0) if is_seat else "amount_minor").iterator(_AT_ONCE):
        yield _Seen._make((*row, kind))


def _in_order(card_ids: Sequence[int], scope: Scope) -> Iterator[_Rated | _Seen]:
    # The buy-ins that a rating booked are left out, since its cash in has them.
    buy_ins, theirs = BuyIn.objects.standing().filter(rating=None), Q(patron__in=card_ids)
    records = (
        (buy_ins.filter(theirs, position=None), _Kind.BUY_IN),
        (buy_ins.filter(position__patron__in=card_ids), _Kind.BUY_IN),
        (Marker.objects.standing().filter(theirs), _Kind.MARKER),
        (MarkerPayment.objects.standing().filter(theirs, means=MarkerPayment.Means.CHIPS), _Kind.REPAYMENT),
        (Position.objects.standing().filter(theirs, origin=None, imported=False), _Kind.SEAT),
    )
    streams: list[Iterable[Any]] = [_ratings(card_ids, scope), *(_seen(rows, kind, scope) for rows, kind in records)]
    return heapq.merge(*streams, key=attrgetter("at"))


def _sessions(events: Iterable[_Rated | _Seen]) -> Iterator[list[_Rated | _Seen]]:
    """Group each table's events into runs, so that a rating is with everything that may belong to it."""
    under_way: dict[int, tuple[datetime, list[_Rated | _Seen]]] = {}
    for event in events:
        until, run = under_way.get(event.table_id, (event.at, []))
        if event.at > until:
            yield run
            until, run = event.at, []
        run.append(event)
        until = max(until, event.rating.latest_end + LEEWAY) if isinstance(event, _Rated) else until
        under_way[event.table_id] = until, run
    yield from (run for _, run in under_way.values())


def rated_results(card_ids: Sequence[int], scope: Scope) -> Iterator[Result]:
    """Yield each visit in scope that has no keyed bets to go by. `card_ids` starts with the person's main card.

    A seat or chips that no rating covers make one visit with no result for that table and day.
    """
    logged = Position.objects.standing().filter(scope.entries("entry__"), patron__in=card_ids, imported=True)
    logged = logged.filter(table__in=Box.objects.filter(tracking__in=RATED_TRACKING).values("table"))
    in_a_log = set(logged.values_list("table", "entry__gaming_day").distinct())
    last_unrated: dict[int, date] = {}
    for run in _sessions(_in_order(card_ids, scope)):
        rated = [(each, RatedVisit(each.rating, "")) for each in run if isinstance(each, _Rated)]
        purchases = defaultdict[_Kind, list[Purchase]](list)
        for seen in (each for each in run if isinstance(each, _Seen)):
            purchase = Purchase(card_ids[0], seen.at, seen.amount_minor)
            if any(in_visit(each.rating, purchase) for each, _ in rated):
                purchases[seen.kind].append(purchase)
            elif seen.kind is not _Kind.REPAYMENT and last_unrated.get(seen.table_id) != seen.day:
                last_unrated[seen.table_id] = seen.day
                if seen.day in scope and (seen.table_id, seen.day) not in in_a_log:
                    yield Result(seen.day, None)
        buy_ins, markers, repaid = (purchases[kind] for kind in (_Kind.BUY_IN, _Kind.MARKER, _Kind.REPAYMENT))
        share_purchases([visit for _, visit in rated], enumerate(buy_ins), markers, repaid)
        reached = run[0].at
        for each, visit in rated:
            overlaps = each.rating.started_at + LEEWAY < reached
            counts_twice = overlaps or each.is_partly_keyed or (each.table_id, each.day) in in_a_log
            reached, lost = max(reached, each.rating.latest_end), visit.house_win_minor
            if each.day in scope:
                yield Result(each.day, None if lost is None or counts_twice else -lost)

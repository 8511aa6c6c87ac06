"""Reading keyed play from the books, visit by visit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import groupby, islice
from typing import Any

import numpy as np
from django.db.models import Q
from django.db.models.functions import Coalesce

from casino.core.db.queries import many_rows
from reports.calibration.keyed_play import KeyedDay, KeyedVisit
from tables.custody.box_spans import BoxSpan, spans_of
from tables.models import RATED_TRACKING, Bet, Box, BuyIn, Hand, Marker, Position, Rules
from tables.models.corrections import time_of

# More would add little, and would make a page slow.
MOST_TABLE_DAYS = 200
_VISIT = Coalesce("position__origin", "position")


def keyed_days(first: date, last: date) -> Iterator[KeyedDay]:
    """Yield the play under keyed boxes that have come off their tables, for the latest table-days of a range."""
    boxes = Box.objects.standing().filter(day__range=(first, last)).exclude(tracking__in=RATED_TRACKING)

    def table_day(span: BoxSpan) -> tuple[date, int]:
        return span.box.day, span.box.table_id

    spans = sorted((span for span in spans_of(boxes) if span.off_at), key=table_day, reverse=True)
    days = (day for _, same_day in groupby(spans, table_day) for day in _under(list(same_day)))
    return islice(days, MOST_TABLE_DAYS)


def _under(spans: Sequence[BoxSpan]) -> Iterator[KeyedDay]:
    """Yield one table's day, in a part for each version of its rules. Imported hands have no real times or drop."""
    in_boxes = Q(entry__period__among=[span.box.pk for span in spans])
    hands = Hand.objects.filter(in_boxes, void__hand=None, shoe__imported=False).order_by("entry__occurred_at", "pk")
    by_rules, drop = defaultdict(list), Counter[int]()
    for rules_id, *hand in hands.values_list("shoe__rules", "pk", "entry__occurred_at"):
        by_rules[rules_id].append(hand)
    for bought in (BuyIn.objects.standing(), Marker.objects.standing()):
        for visit_id, amount_minor in bought.filter(in_boxes).values_list(_VISIT, "amount_minor"):
            drop[visit_id] += amount_minor
    on_at, off_at = min(span.on_at for span in spans), max(span.off_at or span.on_at for span in spans)
    seconds = sum(((span.off_at or span.on_at) - span.on_at).total_seconds() for span in spans)
    for rules in Rules.objects.filter(pk__among=by_rules).order_by("version"):
        ids, dealt = zip(*by_rules[rules.pk], strict=True)
        # A part has the day's own start and end only if it is the whole day.
        limits = (on_at, off_at) if len(by_rules) == 1 else (dealt[0], dealt[-1])
        if visits := _visits(ids, list(rules.table_rules.wagers), limits, drop):
            share = len(ids) / sum(map(len, by_rules.values()))
            yield KeyedDay(rules.table_rules, dealt, seconds * share, [_covering(each, dealt) for each in visits])


def _visits(
    hand_ids: Sequence[int], wagers: list[str], limits: tuple[datetime, datetime], drop: Counter[int]
) -> list[KeyedVisit]:
    """Return the visits that have a bet on these hands. Each takes its drop out of `drop`, so that it counts once."""
    number_of, bets = {pk: number for number, pk in enumerate(hand_ids)}, defaultdict[int, list[Any]](list)
    rows = Bet.objects.filter(hand__among=hand_ids, stake_minor__gt=0).values_list(
        _VISIT, "hand_id", "wager", "stake_minor"
    )
    for visit_id, hand_id, wager, stake_minor in many_rows(rows):
        bets[visit_id].append((number_of[hand_id], wagers.index(wager), stake_minor))
    positions = Position.objects.standing().filter(Q(pk__among=bets) | Q(origin__among=bets)).order_by("pk")
    seats = defaultdict(list)
    for visit_id, *seat in positions.values_list(Coalesce("origin", "pk"), "patron", time_of(), time_of("departure__")):
        seats[visit_id].append(seat)
    visits = []
    for visit_id, taken in seats.items():
        numbers, columns, amounts = np.array(bets[visit_id]).T
        stakes = np.zeros((numbers.max() - numbers.min() + 1, len(wagers)))
        np.add.at(stakes, (numbers - numbers.min(), columns), amounts)
        (patron_id, sat_at, _), left_at = taken[0], taken[-1][2] or limits[1]
        times = max(sat_at, limits[0]), min(left_at, limits[1])
        visits.append(KeyedVisit(patron_id is not None, *times, int(numbers.min()), stakes, drop.pop(visit_id, 0)))
    return visits


def _covering(visit: KeyedVisit, dealt: Sequence[datetime]) -> KeyedVisit:
    """Stretch a visit over its own bets, since a patron may be seated or seen off late."""
    first_at, last_at = dealt[visit.first], dealt[visit.first + len(visit.stakes) - 1]
    return visit._replace(since=min(visit.since, first_at), until=max(visit.until, last_at))

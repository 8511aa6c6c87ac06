"""Win as it built up, against what it should have been."""

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from casino.core.house import currency
from reports.hold.play import Play
from tables.models import Bet, Rules, Table


class Point(NamedTuple):
    """Running totals, in whole currency units. They are for drawing, so floats will do."""

    when: date | datetime
    actual: float
    theo: float
    std_dev: float


def by_hand(table: Table, day: date) -> Iterator[Point]:
    bets = Bet.objects.filter(hand__entry__book=table.pk, hand__entry__gaming_day=day, hand__void=None)
    rows = bets.order_by("hand__entry__occurred_at", "hand_id").values_list(
        "hand_id",
        "wager",
        "stake_minor",
        "net_minor",
        "commission_minor",
        "hand__shoe__rules",
        "hand__entry__occurred_at",
    )
    rules, play, unit = Rules.objects.filter(table=table).in_bulk(), Play(), currency().unit_minor
    for _, grouped in groupby(rows, key=itemgetter(0)):
        on_hand = list(grouped)
        *_, rules_id, dealt_at = on_hand[0]
        play.add_bets(rules[rules_id].terms.exposure, on_hand)
        yield Point(
            dealt_at, play.actual_win_minor / unit, float(play.theo_win) / unit, math.sqrt(play.variance) / unit
        )


def by_day(rows: Iterable[dict[str, Any]]) -> Iterator[Point]:
    """From the rows of a hold report by day."""
    actual = theo = variance = Decimal()
    for row in rows:
        actual += Decimal(row["actual_win"])
        theo += Decimal(row["theo_win"])
        variance += Decimal(row["std_dev"]) ** 2
        yield Point(date.fromisoformat(row["key"]), float(actual), float(theo), math.sqrt(variance))

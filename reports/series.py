"""Win as it built up, against what it should have been."""

import math
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from casino.core.days import Days
from casino.core.house import currency
from reports.hold.play import Play
from tables.models import Bet, Rules, Table


class Point(NamedTuple):
    """Running totals, in whole currency units. They are for drawing, so floats will do."""

    label: str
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
    zone = Days().zone(day)
    for _, grouped in groupby(rows, key=itemgetter(0)):
        on_hand = list(grouped)
        *_, rules_id, dealt_at = on_hand[0]
        play.add_hand(rules[rules_id].terms.exposure, on_hand)
        label = f"{dealt_at.astimezone(zone):%H:%M}"
        yield Point(label, play.actual_win / unit, float(play.theo_win) / unit, math.sqrt(play.variance) / unit)


def built_up(report: dict[str, Any]) -> list[Point]:
    """A report's own running totals. Days lose their year, which the heading gives."""
    return [
        Point(row["key"][-5:], *(float(row[name]) for name in ("actual_win", "theo_win", "std_dev")))
        for row in report["build_up"]
    ]

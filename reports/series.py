"""Win as it built up, against what it should have been."""

import math
from collections.abc import Iterator
from datetime import date
from operator import itemgetter
from typing import Any, NamedTuple

from casino.core.days import Days
from casino.core.house import currency
from reports.hold.play import BET_FIELDS, Play, plays_by
from tables.models import Bet, Table


class Point(NamedTuple):
    """Running totals, in whole currency units. They are for drawing, so floats will do."""

    label: str
    actual: float
    theo: float
    std_dev: float


def by_hand(table: Table, day: date) -> Iterator[Point]:
    bets = Bet.objects.filter(hand__entry__book=table.pk, hand__entry__gaming_day=day, hand__void__hand=None)
    rows = list(bets.values_list(*BET_FIELDS, "hand__shoe__rules", "hand__entry__occurred_at"))
    play, unit, zone = Play(), currency().unit_minor, Days().zone(day)
    for (dealt_at, _), on_hand in sorted(plays_by(rows, itemgetter(-1, 0)).items()):
        play.add(on_hand)
        label = f"{dealt_at.astimezone(zone):%H:%M}"
        yield Point(label, play.actual_win / unit, float(play.theo_win) / unit, math.sqrt(play.variance) / unit)


def built_up(report: dict[str, Any]) -> list[Point]:
    """A report's own running totals. Days lose their year, which the heading gives."""
    return [
        Point(row["key"][-5:], *(float(row[name]) for name in ("actual_win", "theo_win", "std_dev")))
        for row in report["build_up"]
    ]

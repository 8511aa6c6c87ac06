"""The geometry of charts and roads, for templates to draw as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.utils import timezone

from reports.series import Point
from tables import baccarat
from tables.baccarat.roads import ROWS

# Luck stays within this many standard deviations on 19 days in 20.
BAND = 1.96
_MOST_POINTS = 300
_MOST_BARS = 16


class Tick(NamedTuple):
    at: float
    label: str


class Scale:
    """From values to a stretch of the drawing, widened to round numbers and to include zero."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min([0, *values]), max([0, *values])
        rough = (high - low) / 5 or 1
        power = 10 ** math.floor(math.log10(rough))
        self._step: float = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        self._low: int = math.floor(low / self._step)
        self._high: int = max(math.ceil(high / self._step), self._low + 1)
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (value / self._step - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 1)

    def ticks(self) -> list[Tick]:
        values = [step * self._step for step in range(self._low, self._high + 1)]
        return [Tick(self(value), _brief(value)) for value in values]


def _brief(value: float) -> str:
    size, suffix = next(((size, s) for size, s in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(value) >= size), (1, ""))
    return f"{value / size:g}{suffix}".replace("-", "−")


@dataclass
class BandChart:
    band: str
    theo: str
    actual: str
    zero: float
    y_ticks: list[Tick]
    x_ticks: list[Tick]
    inside: bool


def band_chart(points: Sequence[Point]) -> BandChart | None:
    """Running win against theoretical, inside the band that luck alone allows. 720 by 260."""
    if not points:
        return None
    every = math.ceil(len(points) / _MOST_POINTS)
    kept = [Point(points[0].when, 0, 0, 0), *points[::-every][::-1]]
    upper, lower = ([p.theo + sign * BAND * p.std_dev for p in kept] for sign in (1, -1))
    y = Scale([*upper, *lower, *(p.actual for p in kept)], 230, 12)
    xs = [round(56 + 630 * index / (len(kept) - 1), 1) for index in range(len(kept))]

    def line(values: Sequence[float]) -> list[str]:
        return [f"{x},{y(value)}" for x, value in zip(xs, values, strict=True)]

    def label(point: Point) -> str:
        return f"{timezone.localtime(point.when):%H:%M}" if isinstance(point.when, datetime) else f"{point.when:%m-%d}"

    labelled = sorted({1 + (len(kept) - 2) * part // 5 for part in range(6)})
    return BandChart(
        band=" ".join(line(upper) + line(lower)[::-1]),
        theo=" ".join(line([p.theo for p in kept])),
        actual=" ".join(line([p.actual for p in kept])),
        zero=y(0),
        y_ticks=y.ticks(),
        x_ticks=[Tick(xs[index], label(kept[index])) for index in labelled],
        inside=lower[-1] <= kept[-1].actual <= upper[-1],
    )


class Bar(NamedTuple):
    label: str | None
    y: int
    band_x: float
    band_width: float
    theo_x: float
    actual_x: float


@dataclass
class RowChart:
    bars: list[Bar]
    x_ticks: list[Tick]
    zero: float
    height: int
    left_out: int


def row_chart(rows: Sequence[dict[str, Any]]) -> RowChart | None:
    """Each row's actual win against its own band, for the rows with the most handle. 720 wide."""
    played = [row for row in rows if row["bets"]]
    largest = sorted(played, key=lambda row: Decimal(row["handle"]), reverse=True)[:_MOST_BARS]
    values = [
        (row["key"], float(row["theo_win"]), BAND * float(row["std_dev"]), float(row["actual_win"]))
        for row in sorted(largest, key=played.index)
    ]
    if not values:
        return None
    x = Scale([v for _, theo, spread, actual in values for v in (theo - spread, theo + spread, actual)], 150, 695)
    bars = [
        Bar(key, 18 + 28 * index, x(theo - spread), round(x(theo + spread) - x(theo - spread), 1), x(theo), x(actual))
        for index, (key, theo, spread, actual) in enumerate(values)
    ]
    return RowChart(bars, x.ticks(), x(0), 28 * len(bars) + 32, len(played) - len(bars))


class Cell(NamedTuple):
    x: int
    y: int
    kind: str  # A winner, or red or blue.
    ties: int


class Road(NamedTuple):
    cells: list[Cell]
    width: int
    height: int


def draw_roads(roads: baccarat.Roads, *, whole: bool = False) -> dict[str, Road]:
    """Each road on a grid of 20-unit squares. Unless `whole`, a road too long for its grid shows its end."""
    usual_columns = {"bead_plate": 15, "big_road": 36, "big_eye_boy": 24, "small_road": 24, "cockroach_pig": 24}
    drawn = {}
    for title, cells in roads._asdict().items():
        used = max((cell.column + 1 for cell in cells), default=0)
        columns = max(usual_columns[title], used if whole else 0)
        first = max(0, used - columns)
        drawn[title] = Road(
            [
                Cell(20 * (c.column - first), 20 * c.row, c[2], getattr(c, "ties", 0))
                for c in cells
                if c.column >= first
            ],
            20 * columns,
            20 * ROWS,
        )
    return drawn

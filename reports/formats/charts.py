"""Charts as plain shapes, which the pages draw as SVG and the PDF on its canvas. `y` runs downwards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from django.utils.translation import gettext as _

from reports.formats.wording import Mark, row_name
from reports.hold.scope import RATED_PLAY
from reports.probability import BAND
from reports.schema import HoldReport, Row, RunningTotal

WIDTH = 720
_MOST_POINTS = 300
_MOST_BARS = 20

Spot = tuple[float, float]


class Shape(NamedTuple):
    """A `line` or `area` through its spots, a `dot` at its one spot, or text with its `start`, `middle` or `end`."""

    form: str
    style: str
    spots: Sequence[Spot]
    text: str = ""

    @property
    def points(self) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in self.spots)


@dataclass
class Chart:
    title: str
    description: str
    height: int
    # The style and meaning of each mark.
    key: list[tuple[str, str]] = field(default_factory=list)
    note: str = ""
    shapes: list[Shape] = field(default_factory=list)

    def draw(self, form: str, style: str, *spots: Spot, text: str = "") -> None:
        self.shapes.append(Shape(form, style, spots, text))

    def box(self, style: str, left: float, top: float, right: float, bottom: float) -> None:
        self.draw("area", style, (left, top), (right, top), (right, bottom), (left, bottom))


class Scale:
    """Maps values to positions along one axis, whose range is widened to round numbers and to include zero."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min([0, *values]), max([0, *values])
        rough = (high - low) / 6 or 1
        power = 10 ** math.floor(math.log10(rough))
        self._step: float = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        self._low: int = math.floor(low / self._step)
        self._high: int = max(math.ceil(high / self._step), self._low + 1)
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (value / self._step - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 1)

    def ticks(self) -> list[tuple[float, str, str]]:
        """Return each tick's position, its label, and the style of its line."""
        steps = range(self._low, self._high + 1)
        return [(self(step * self._step), _brief(step * self._step), "grid" if step else "zero") for step in steps]


def _brief(value: float) -> str:
    """Write a number briefly, such as `2.5k`."""
    size, suffix = next(((size, s) for size, s in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(value) >= size), (1, ""))
    return f"{value / size:g}{suffix}"


def _luck_key(actual: str, *, estimated: bool) -> list[tuple[str, str]]:
    return [
        (actual, _("Actual win")),
        ("theo", _("Theoretical win, estimated") if estimated else _("Theoretical win")),
        ("band", _("Ordinary luck, about 19 times in 20")),
    ]


def _draw_grid(chart: Chart, y: Scale) -> None:
    for at, label, style in y.ticks():
        chart.draw("line", style, (56, at), (690, at))
        chart.draw("end", "label", (48, at + 4), text=label)


def band_chart(totals: Sequence[RunningTotal]) -> Chart | None:
    """Draw the win as it built up against theoretical, inside the band that luck alone allows."""
    if len(totals) < 2 or not totals[-1].std_dev:
        return None
    start = RunningTotal("", Decimal(), Decimal(), Decimal())
    kept = [start, *totals[:: -math.ceil(len(totals) / _MOST_POINTS)][::-1]]
    actual, theo = [float(each.actual_win) for each in kept], [float(each.theo_win) for each in kept]
    upper, lower = ([float(t.theo_win) + sign * BAND * float(t.std_dev) for t in kept] for sign in (1, -1))
    y = Scale([*upper, *lower, *actual], 210, 12)
    xs = [56 + 634 * index / (len(kept) - 1) for index in range(len(kept))]

    def line(values: Sequence[float]) -> list[Spot]:
        return list(zip(xs, map(y, values), strict=True))

    inside = lower[-1] <= actual[-1] <= upper[-1]
    ends = _("It ends inside the band of ordinary luck.") if inside else _("It ends outside the band of ordinary luck.")
    key = _luck_key("actual", estimated=totals[-1].basis != "exact")
    chart = Chart(_("Win as it built up"), f"{_('Win against theoretical.')} {ends}", 240, key)
    _draw_grid(chart, y)
    for index in range(len(kept) - 1, 0, -math.ceil(len(kept) / 8)):
        # A day loses its year, which the report's heading gives.
        chart.draw("middle", "label", (xs[index], 232), text=kept[index].key[-5:])
    chart.draw("area", "band", *line(upper), *line(lower)[::-1])
    chart.draw("line", "theo", *line(theo))
    chart.draw("line", "actual", *line(actual))
    return chart


def win_chart(report: HoldReport, totals: Sequence[RunningTotal] | None = None) -> Chart | None:
    """Draw a report's running totals, or finer ones of its keyed bets, and say what they leave out of its totals."""
    steps = report.build_up if totals is None else totals
    chart = band_chart(steps)
    if chart and report.totals.basis != "exact":
        last, notes = steps[-1], []
        if last.key == RATED_PLAY:
            notes.append(_("Rated play belongs to no hour, so it is the last step."))
        if last.basis == "exact":
            notes.append(_("This shows keyed bets only, and leaves out rated play."))
        elif (last.theo_win, last.actual_win) != (report.totals.theo_win, report.totals.actual_win):
            notes.append(_("This leaves out rated play that has no theoretical win, or no count yet."))
        chart.note = " ".join(notes)
    return chart


def row_chart(report: HoldReport) -> Chart | None:
    """Draw each row's actual win against the range that luck allows its own bets."""

    def bar(row: Row) -> tuple[str, float, float, float]:
        name = str(row_name(row.key, report.by))
        won = (row.actual_win or 0) - (row.win_without_theo or 0)
        label = name if row.basis == "exact" else Mark.ESTIMATE % name
        return label, float(row.theo_win or 0), BAND * float(row.std_dev or 0), float(won)

    played = [row for row in report.rows if row.z is not None and row.actual_win is not None]
    furthest = {row.key for row in sorted(played, key=lambda row: -abs(row.z or 0))[:_MOST_BARS]}
    bars = [bar(row) for row in played if row.key in furthest]
    if not bars:
        return None
    x = Scale([v for _label, theo, spread, won in bars for v in (theo - spread, theo + spread, won)], 150, 690)
    description = _("Each row's actual win against the range that luck allows it. The tables give the figures.")
    key = _luck_key("dot", estimated=False)
    chart, notes = Chart(_("Against the range that luck allows"), description, 24 * len(bars) + 32, key), []
    if len(bars) < len(played):
        facts = {"shown": len(bars), "all": f"{len(played):,}"}
        notes.append(_("These are the %(shown)s furthest from theoretical, of %(all)s.") % facts)
    if any(row.basis != "exact" for row in played):
        notes.append(_("“est.” marks a row whose theoretical win and range are estimates."))
    if any(row.basis != "exact" and (row.win_without_theo or row.actual_win is None) for row in report.rows):
        notes.append(_("This leaves out rated play that has no theoretical win, and rows with no actual win."))
    chart.note = " ".join(notes)
    for at, label, style in x.ticks():
        chart.draw("line", style, (at, 2), (at, chart.height - 24))
        chart.draw("middle", "label", (at, chart.height - 6), text=label)
    for index, (label, theo, spread, won) in enumerate(bars):
        y = 16 + 24 * index
        chart.draw("end", "label", (140, y + 4), text=label if len(label) <= 18 else f"{label[:17]}…")
        chart.box("band", x(theo - spread), y - 8, x(theo + spread), y + 8)
        chart.draw("line", "theo", (x(theo), y - 9), (x(theo), y + 9))
        chart.draw("dot", "dot" if abs(won - theo) <= spread else "loss", (x(won), y))
    return chart


def waterfall(steps: Sequence[tuple[str, Decimal]]) -> Chart | None:
    """Draw the steps that lead from one total, which is first, to another, which is last."""
    if not any(amount for _label, amount in steps):
        return None
    spans, level = [], 0.0
    for _label, amount in steps[:-1]:
        spans.append((level, level + float(amount)))
        level += float(amount)
    spans.append((0, level))
    in_words = "; ".join(f"{label} {amount:,f}" for label, amount in steps)
    chart = Chart(_("From theoretical to counted win"), in_words, 26 * len(steps) + 4)
    x = Scale([end for _start, end in spans], 330, 710)
    chart.draw("line", "zero", (x(0), 0), (x(0), chart.height))
    for index, ((label, amount), (start, end)) in enumerate(zip(steps, spans, strict=True)):
        y, is_total = 15 + 26 * index, index in (0, len(steps) - 1)
        chart.draw("start", "strong" if is_total else "plain", (0, y + 4), text=label)
        text = f"{amount:,f}" if is_total or amount <= 0 else f"+{amount:,f}"
        chart.draw("end", "strong" if is_total else "plain", (310, y + 4), text=text)
        if index < len(steps) - 1:
            chart.draw("line", "zero", (x(end), y - 8), (x(end), y + 34))
        left, right = sorted((x(start), x(end)))
        if amount:
            style = "total" if is_total else "gain" if amount > 0 else "loss"
            chart.box(style, left - 0.6, y - 8, right + 0.6, y + 8)
    return chart


def net_chart(axis: str, nets: Sequence[Spot], offer: Spot, *, if_patron_stops: float | None = None) -> Chart:
    """Draw what the house keeps from an offer against one of its terms, and mark the offer itself."""
    key = [("actual", _("Net to the house")), ("dot", _("This offer"))]
    chart = Chart(_("What the house keeps"), _("Net to the house, against: %s.") % axis, 260, key)
    x = Scale([at for at, _net in nets], 56, 690)
    y = Scale([*(net for _at, net in nets), if_patron_stops or 0], 210, 12)
    _draw_grid(chart, y)
    for at, label, _style in x.ticks():
        chart.draw("middle", "label", (at, 232), text=label)
    chart.draw("middle", "label", (373, 254), text=axis)
    if if_patron_stops is not None:
        chart.key.append(("theo", _("If the patron stops best, within this offer's hands")))
        chart.draw("line", "theo", *((x(at), y(if_patron_stops)) for at in (0, offer[0])))
    chart.draw("line", "actual", *((x(at), y(net)) for at, net in nets))
    chart.draw("dot", "dot", (x(offer[0]), y(offer[1])))
    return chart

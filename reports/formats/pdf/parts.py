"""Text, tables and charts as ReportLab flowables."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import CondPageBreak, Flowable, KeepTogether, Paragraph, Spacer, Table

from reports.formats import charts
from reports.formats.pdf import fonts
from reports.formats.sections import Section
from reports.formats.wording import shown

MARGIN = 44
# ReportLab's frame takes 6 points of padding on each side.
WIDTH = A4[0] - 2 * MARGIN - 12
INK, QUIET, LINE, ACCENT, LOSS = map(colors.HexColor, ("#17201d", "#515d58", "#d5dad6", "#14634a", "#b3261e"))
_BAND, _GAIN = colors.HexColor("#cfe6dc"), colors.HexColor("#4da283")
_TABLE_SIZE, _PADDING = 8, 4
# Splitting a table over pages takes time in the square of its length.
_ROWS_AT_ONCE = 400
# A total and the rows just before it stay on one page.
_LAST_ROWS_TOGETHER = 3


def text(words: str, size: float = 9.5, *, bold: bool = False, **style: Any) -> Paragraph:
    style = {"textColor": INK, "spaceAfter": 4, **style}
    look = ParagraphStyle("", fontSize=size, leading=size * 1.3, **style)
    return Paragraph(fonts.markup(words, fonts.BOLD if bold else fonts.REGULAR), look)


def title(words: str) -> Paragraph:
    return text(words, 11.5, bold=True, textColor=ACCENT, spaceBefore=12)


def note(words: str) -> Paragraph:
    return text(words, 7.5, textColor=QUIET, spaceBefore=3)


def write(
    canvas: Canvas, x: float, y: float, words: str, size: float, *, align: str = "start", bold: bool = False
) -> None:
    """Draw text straight on the canvas, in whichever fonts have its characters."""
    base = fonts.BOLD if bold else fonts.REGULAR
    x -= fonts.width(words, size, base) * {"start": 0, "middle": 0.5, "end": 1}[align]
    for run in fonts.runs(words, base):
        canvas.setFont(run.font, size)
        canvas.drawString(x, y, run.text)
        x += canvas.stringWidth(run.text, run.font, size)


def _fit(headings: Sequence[str], cells: list[list[str]], wraps: list[bool]) -> tuple[float, list[float]]:
    """Choose a type size and column widths. Text may wrap, but figures never do, so the type shrinks to fit them."""

    def widest(words: Sequence[str]) -> float:
        return 2 * _PADDING + 1 + max(fonts.width(each, _TABLE_SIZE, fonts.BOLD) for each in [*words, ""])

    least, most = [], []
    for index, heading in enumerate(headings):
        content, longest_word = widest(list({row[index] for row in cells})), widest(heading.split())
        least.append(max(longest_word, min(content, 96) if wraps[index] else content))
        most.append(max(least[-1], min(content, WIDTH * 0.6), widest([heading])))
    if sum(least) > WIDTH:
        return _TABLE_SIZE * WIDTH / sum(least), [width * WIDTH / sum(least) for width in least]
    if sum(most) <= WIDTH:
        return _TABLE_SIZE, [width * WIDTH / sum(most) for width in most]
    share = (WIDTH - sum(least)) / (sum(most) - sum(least))
    return _TABLE_SIZE, [low + share * (high - low) for low, high in zip(least, most, strict=True)]


def table(section: Section, *, if_empty: str = "") -> Iterator[Flowable]:
    """Lay a section out. If it has no rows, show `if_empty` under its title, or else nothing."""
    if not section.rows:
        yield from [KeepTogether([title(section.title), text(if_empty)])] if if_empty else []
        return
    columns = list(zip(*section.rows, strict=True))
    wraps = [any(isinstance(value, str) for value in column) for column in columns]
    left = [any(isinstance(value, str | date) for value in column) for column in columns]
    cells = [[shown(value) for value in row] for row in section.rows]
    size, widths = _fit(section.headings, cells, wraps)
    padding = _PADDING * size / _TABLE_SIZE
    headings = [
        text(heading, size, textColor=QUIET, alignment=0 if is_left else 2)
        for heading, is_left in zip(section.headings, left, strict=True)
    ]
    yield from (CondPageBreak(min(60 + 15 * len(cells), 150)), title(section.title))
    starts = range(0, max(1, len(cells) - _LAST_ROWS_TOGETHER + 1), _ROWS_AT_ONCE)
    for start, end in pairwise([*starts, len(cells)]):
        part = cells[start:end]
        total = cells[-1] if section.has_total and part[-1] is cells[-1] else None
        body = [[text(c, size, bold=row is total) if wraps[i] else c for i, c in enumerate(row)] for row in part]
        style: list[Any] = [
            ("FONT", (0, 0), (-1, -1), fonts.REGULAR, size, size * 1.3),
            ("TEXTCOLOR", (0, 0), (-1, -1), INK),
            ("VALIGN", (0, 1), (-1, -1), "TOP"),
            *(("ALIGN", (index, 0), (index, -1), "RIGHT") for index, is_left in enumerate(left) if not is_left),
            *((side, (0, 0), (-1, -1), padding) for side in ("LEFTPADDING", "RIGHTPADDING")),
            *((side, (0, 0), (-1, -1), 2) for side in ("TOPPADDING", "BOTTOMPADDING")),
            ("LINEBELOW", (0, 1), (-1, -1), 0.3, LINE),
            ("LINEBELOW", (0, 0), (-1, 0), 0.6, QUIET),
        ]
        if total:
            style += [("FONT", (0, -1), (-1, -1), fonts.BOLD, size, size * 1.3)]
            style += [("NOSPLIT", (0, -min(len(part), _LAST_ROWS_TOGETHER)), (-1, -1))]
        yield Table([headings, *body], widths, style=style, repeatRows=1, splitInRow=1)
    if section.footnote:
        yield note(section.footnote)


class _Drawing(Flowable):
    _COLOURS = {"grid": LINE, "zero": QUIET, "label": QUIET, "band": _BAND, "theo": ACCENT, "gain": _GAIN, "loss": LOSS}

    def __init__(self, drawn: charts.Chart) -> None:
        super().__init__()
        self._chart, self._scale = drawn, WIDTH / charts.WIDTH
        self.width, self.height = WIDTH, (drawn.height + 22 * bool(drawn.key)) * self._scale

    def _key(self) -> list[charts.Shape]:
        key, x, y = charts.Chart("", "", 0), 56.0, self._chart.height + 12
        for style, meaning in self._chart.key:
            if style == "band":
                key.box(style, x, y - 5, x + 22, y + 5)
            else:
                key.draw("dot" if style == "dot" else "line", style, (x + 11 * (style == "dot"), y), (x + 22, y))
            key.draw("start", "label", (x + 28, y + 4), text=meaning)
            x += 50 + fonts.width(meaning, 11)
        return key.shapes

    def draw(self) -> None:
        canvas = self.canv
        canvas.translate(0, self.height)
        canvas.scale(self._scale, self._scale)
        for shape in (*self._chart.shapes, *self._key()):
            colour, spots = self._COLOURS.get(shape.style, INK), [(x, -y) for x, y in shape.spots]
            canvas.setFillColor(colour)
            canvas.setStrokeColor(colour)
            canvas.setLineWidth(1.8 if shape.style in ("theo", "actual") else 0.6)
            canvas.setDash([5, 3] if shape.style == "theo" else [])
            if shape.form == "dot":
                canvas.circle(*spots[0], 4.5, stroke=0, fill=1)
            elif shape.form in ("line", "area"):
                path = canvas.beginPath()
                path.moveTo(*spots[0])
                for spot in spots[1:]:
                    path.lineTo(*spot)
                canvas.drawPath(path, stroke=shape.form == "line", fill=shape.form == "area")
            else:
                size = 11 if shape.style == "label" else 12.5
                write(canvas, *spots[0], shape.text, size, align=shape.form, bold=shape.style == "strong")


def chart(drawn: charts.Chart | None, heading: str = "") -> Iterator[Flowable]:
    if drawn:
        notes = [note(drawn.note)] if drawn.note else [Spacer(0, 0)]
        yield KeepTogether([title(heading or drawn.title), _Drawing(drawn), *notes])


def tiles(figures: Sequence[tuple[str, str]]) -> Table:
    """Show labelled figures side by side, in large type."""
    width = WIDTH / len(figures)
    size = min(13, *(13 * (width - 16) / fonts.width(value, 13, fonts.BOLD) for _, value in figures))
    cells = [[text(label, 8, textColor=QUIET, spaceAfter=1), text(value, size, bold=True)] for label, value in figures]
    style: list[Any] = [("GRID", (0, 0), (-1, -1), 0.5, LINE), ("TOPPADDING", (0, 0), (-1, -1), 6)]
    return Table([cells], width, style=[*style, ("BOTTOMPADDING", (0, 0), (-1, -1), 6)], spaceBefore=6)

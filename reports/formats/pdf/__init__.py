"""The report as a PDF: the answer first, then what needs a person, then the detail."""

import io
from collections.abc import Iterator
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, HRFlowable, KeepTogether, SimpleDocTemplate

from reports.formats import charts, sections, wording
from reports.formats.documents import Document
from reports.formats.pdf import parts
from reports.formats.sections import Section
from reports.formats.wording import FIGURES, heading, shown
from reports.hold.scope import By
from reports.probability import one_in
from reports.schema import HoldReport, NightlyReport

_MOST_PATRONS_RATED = 40
_MOST_HANDS_LISTED = 5


def _masthead(casino: str, title: str, marks: str) -> Iterator[Flowable]:
    if casino:
        yield parts.text(casino, 11, textColor=parts.QUIET, spaceAfter=0)
    yield parts.text(title, 19, bold=True, spaceAfter=2)
    yield parts.text(marks, 9, textColor=parts.QUIET, spaceAfter=10)


def _opening(report: HoldReport) -> Iterator[Flowable]:
    first, *marks = heading(report).split(", in ")
    yield from _masthead(report.casino, first, _("Amounts in %s") % marks[-1])
    if isinstance(report, NightlyReport):
        if wording.warning(report):
            yield parts.text(wording.standing(report), 11, bold=True, textColor=parts.LOSS, spaceAfter=10)
        elif report.changes and report.changes.since_signed:
            replaces = _("This replaces revision %s, which was signed off.") % report.changes.since_revision
            yield parts.text(f"{replaces} {wording.signature(report)}", 11, bold=True, spaceAfter=10)
    yield from (parts.text(sentence, 10.5) for sentence in report.summary)
    tiles = {
        name: wording.cell(report.totals, name) for name in ("counted_win", "drop", "handle", "theo_win", "actual_win")
    }
    yield parts.tiles([(str(FIGURES[name]), shown(value)) for name, value in tiles.items()])
    if legend := wording.legend(tiles.values()):
        yield parts.note(legend)
    yield from parts.chart(charts.waterfall(sections.bridge(report.totals)))
    yield from parts.chart(charts.win_chart(report))
    yield from parts.chart(charts.row_chart(report))


def _alerts(report: NightlyReport) -> Iterator[Flowable]:
    for index, alert in enumerate((*report.alerts, *report.earlier_alerts)):
        raised = _("Raised on %s.") % alert["day"]
        if alert["chance"]:
            facts = {"chance": one_in(alert["chance"]), "tested": shown(alert["tested"])}
            raised += " " + _("Its chance in fair play is %(chance)s, and %(tested)s were tested.") % facts
        hands = ", ".join(
            _("%(table)s shoe %(shoe)s hand %(number)s") % h for h in alert.get("hands", [])[:_MOST_HANDS_LISTED]
        )
        lines = [
            raised,
            *(f"{label}: {value}" for label, value in alert["evidence"]),
            hands and _("Start with %s.") % hands,
            wording.review_of(report, alert["id"]),
        ]
        yield KeepTogether(
            [
                *([] if index else [parts.title(_("Alerts"))]),
                parts.text(alert["message"], bold=True, spaceBefore=4),
                *(parts.text(line, 8, leftIndent=10, spaceAfter=1) for line in lines if line),
            ]
        )


def _lines_to_write_on(heading: str, how_many: int) -> Flowable:
    lines = [HRFlowable(width="100%", thickness=0.4, color=parts.QUIET, spaceBefore=20) for _line in range(how_many)]
    return KeepTogether([parts.text(heading, 8.5, textColor=parts.QUIET, spaceBefore=8), *lines])


def _play(period: str, report: HoldReport) -> Section:
    return sections.play(report)._replace(title=wording.period_by(period, report.by))


def _hold_tables(period: str, report: HoldReport) -> Iterator[Flowable]:
    play = [_play(period, report), *sections.premium(report, period)]
    counts = [sections.game_sheet(report), sections.counts(report)]
    across = sections.wins_across_the_floor(report) if isinstance(report, NightlyReport) else []
    tables = [*counts, *across, *play] if sections.counts_lead(report) else [*play, *counts, *across]
    tables += [
        sections.commission_account(report),
        *(sections.trips(report) if isinstance(report, NightlyReport) else ()),
    ]
    if report.totals.basis == "brought_in":
        tables = [sections.counts(report), *across]
    for section in (sections.comparison(report), *tables):
        yield from parts.table(section)


def _patrons(report: NightlyReport) -> Iterator[Flowable]:
    nobody = wording.missing_thresholds(report.cash_watch) or _("Nobody reached the threshold.")
    yield from parts.table(sections.cash_list(report), if_empty=nobody)
    rated = sections.ratings(report)
    if len(rated.rows) > _MOST_PATRONS_RATED:
        rest = _("The workbook lists all %s.") % shown(len(rated.rows))
        rated = rated._replace(rows=rated.rows[:_MOST_PATRONS_RATED], note=f"{rated.note} {rest}")
    yield from parts.table(rated)


def _nightly(report: NightlyReport) -> Iterator[Flowable]:
    yield from _alerts(report)
    yield from parts.table(sections.findings(report), if_empty=_("The books reconcile, with nothing to look at."))
    for section in sections.changes(report):
        yield from parts.table(section)
    yield from _hold_tables(_("The day"), report)
    yield from parts.table(sections.exceptions(report), if_empty=_("There were none."))
    if not report.without_patrons:
        yield from _patrons(report)
    for by in (By.KIND, By.SHIFT, By.DEALER, By.BET):
        yield from parts.table(_play(_("The day"), report.view(by=by))) if report.breakdowns[by] else ()
    for title, period in list(sections.periods(report).items())[1:]:
        yield from parts.chart(charts.win_chart(period), title)
        tables = [] if period.totals.basis == "brought_in" else [_play(title, period)]
        *others, last = tables + [sections.win(title, period)] * sections.has_history(period)
        for section in (*others, last._replace(note=" ".join(period.summary))):
            yield from parts.table(section)
        for section in (*sections.premium(period, title), *sections.wins_across_the_floor(period, title)):
            yield from parts.table(section)
    for section in sections.months(report):
        yield from parts.table(section)
    if any(month.variation_points is not None for month in report.months.rows[-1:]):
        yield _lines_to_write_on(_("Explanation of this month's variation"), 3)


def _closing(report: HoldReport) -> Iterator[Flowable]:
    yield from (*parts.table(sections.edges(report)), *parts.table(sections.game_edges(report)))
    yield parts.note(
        _(
            "Luck is actual less theoretical win, and z is luck in standard deviations. Theoretical win is rounded "
            "once per figure, so rows may miss their total in the last digits. A dash is a figure that is not known."
        )
    )
    if isinstance(report, NightlyReport):
        yield from parts.table(sections.heads(report))
        if report.signed_off or wording.warning(report):
            yield parts.text(wording.standing(report), bold=True, spaceBefore=12)
        else:
            yield _lines_to_write_on(_("Not yet signed off. Auditor's signature and date:"), 1)


def _pages(title: str, content: list[Flowable]) -> bytes:
    def footer(canvas: Canvas, document: Any) -> None:
        canvas.setFillColor(parts.QUIET)
        parts.write(canvas, parts.MARGIN + 6, 26, title, 7)
        parts.write(canvas, A4[0] - parts.MARGIN - 6, 26, _("Page %s") % document.page, 7, align="end")

    out = io.BytesIO()
    margins: dict[str, Any] = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), parts.MARGIN)
    document = SimpleDocTemplate(out, pagesize=A4, title=title, author="Pitbook", **margins)
    document.build(content, onFirstPage=footer, onLaterPages=footer)
    return out.getvalue()


def as_pdf(report: HoldReport) -> bytes:
    detail = _nightly(report) if isinstance(report, NightlyReport) else _hold_tables(_("Play"), report)
    return _pages(heading(report), [*_opening(report), *detail, *_closing(report)])


def document_as_pdf(document: Document) -> bytes:
    content = [
        *_masthead(document.casino, document.title, capfirst(", ".join(document.marks))),
        *(parts.text(sentence, 10.5) for sentence in document.summary),
        parts.tiles([(label, shown(value)) for label, value in document.tiles.items()]),
        *(part for section in document.tables for part in parts.table(section)),
    ]
    return _pages(document.heading, content)

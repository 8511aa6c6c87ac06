"""The report as plain text, for a terminal or an email."""

import textwrap
from collections.abc import Sequence
from decimal import Decimal

from casino.core.text import columns
from reports.formats import sections, wording
from reports.formats.documents import Document
from reports.formats.sections import Section
from reports.formats.wording import Mark, Marked, Value
from reports.hold.scope import By
from reports.probability import one_in
from reports.schema import AlertText, Finding, HoldReport, NightlyReport

_WIDTH = 100
# To keep tables within that width, some headings are shortened and one column is left out.
_SHORT_HEADINGS = {
    "theo_win": "Theoretical",
    "actual_win": "Actual",
    "theo_hold_pct": "Theo %",
    "actual_hold_pct": "Actual %",
    "hold_on_drop_pct": "% of drop",
    "over_short_while_closed": "While closed",
}
_LEFT_OUT = "commission_refunds_owed"


def shown(figure: Value) -> str:
    """Write a figure in ASCII. A string is read as a decimal amount, as in a report's JSON."""
    if isinstance(figure, Marked) and figure.mark is Mark.ESTIMATE:
        return f"~{shown(figure.figure)}"  # It is narrower than the usual mark.
    return "-" if figure is None else wording.shown(Decimal(figure) if isinstance(figure, str) else figure)


def findings_as_text(findings: Sequence[Finding]) -> str:
    return "\n".join(f"{f['level']}  {f['table'] or 'house'}  {f['code']}: {f['message']}" for f in findings)


def _figure_table(section: Section, labels: Sequence[str], **headings: str) -> str:
    """Lay a table of figures out in columns. `labels` is its first column, from the heading down."""
    kept, headings = [i for i, name in enumerate(section.figures, 1) if name != _LEFT_OUT], _SHORT_HEADINGS | headings
    lines = [[headings.get(section.figures[i - 1], section.headings[i]) for i in kept]]
    # A basis is the only text among the figures.
    lines += [[cell if isinstance(cell := row[i], str) else shown(cell) for i in kept] for row in section.rows]
    return columns([[label, *line] for label, line in zip(labels, lines, strict=True)])


def _list(section: Section) -> str:
    """Write a section with one line per row. If it holds figures, align its last two columns."""
    if all(isinstance(value, str | None) for row in section.rows for value in row):
        lines = ["  ".join(str(value) for value in row if value) for row in section.rows]
    else:
        cells = [[shown(v) if isinstance(v, Marked) else wording.shown(v) for v in row] for row in section.rows]
        lines = [columns([["", *section.headings[-2:]], *([", ".join(row[:-2]), *row[-2:]] for row in cells)])]
    return "\n".join(filter(None, [section.title, *lines, section.note]))


def _alert(alert: AlertText) -> str:
    chance = f" Chance in fair play: {one_in(alert['chance'])}." if alert["chance"] else ""
    return textwrap.fill(alert["message"] + chance, _WIDTH, subsequent_indent="  ")


def _labels(table: sections.Section, by: By) -> list[str]:
    """Name a table's rows by their keys, as commands and the JSON do."""
    return [*(str(key or f"({str(wording.row_name(None, by)).lower()})") for key in table.keys), "Total"]


def _nightly_parts(report: NightlyReport) -> list[str]:
    periods = sections.other_periods(report)
    wins = {view.by: sections.win("", view) for view in sections.across_the_floor(report)}
    parts = [_figure_table(table, [by.title(), *_labels(table, by)]) for by, table in wins.items()]
    parts.append(_figure_table(periods, ["", *(str(row[0]) for row in periods.rows)], counted_win="Counted"))
    for section in sections.trips(report):
        rows = [[cell if isinstance(cell, str) else shown(cell) for cell in row] for row in section.rows]
        parts.append(f"{section.title}\n{columns([list(section.headings), *rows])}")
    if report.alerts:
        parts.append("\n".join(["Alerts", *map(_alert, report.alerts)]))
    if report.findings:
        parts.append(f"Findings\n{findings_as_text(report.findings)}")
    return parts + [_list(each) for each in (sections.reviews(report), *sections.changes(report)) if each.rows]


def as_text(report: HoldReport) -> str:
    parts = [
        f"{wording.heading(report)}\n{wording.standing(report)}".strip(),
        "\n".join(textwrap.fill(sentence, _WIDTH) for sentence in report.summary),
    ]
    tables = sections.of_rows(report)
    for table in tables:
        heading = report.by.title() if "luck" in table.figures else table.title
        parts.append(_figure_table(table, [heading, *_labels(table, report.by)]))
    notes = [
        "Luck is actual less theoretical win, and z is luck in standard deviations"
        f" (one is {shown(wording.cell(report.totals, 'std_dev'))} in all). Theo % and Actual % are of handle.",
        *(table.note for table in tables if "luck" in table.figures and table.note),
        "Theoretical win is rounded once per figure, so rows may miss their total in the last digits.",
    ]
    if steps := sections.bridge(report.totals):
        parts.append(columns([[label, shown(amount)] for label, amount in steps]))
    elif report.totals.basis == "brought_in":
        notes = []
    else:
        notes.append("Drop, counted win and over/short are unknown until trays and boxes are counted.")
    if isinstance(report, NightlyReport):
        parts += _nightly_parts(report)
        tables += [sections.other_periods(report), *sections.changes(report)]
    legend = wording.legend(value for table in tables for row in table.rows for value in row)
    legend = legend.replace("“est.”", "A ~")
    return "\n\n".join([*parts, *(textwrap.fill(words, _WIDTH) for words in (" ".join(notes), legend) if words)]) + "\n"


def document_as_text(document: Document) -> str:
    def cell(value: Value) -> str:
        return value if isinstance(value, str) else shown(value)

    parts = [document.heading, "\n".join(textwrap.fill(sentence, _WIDTH) for sentence in document.summary)]
    for section in document.tables:
        table = columns([section.headings, *(list(map(cell, row)) for row in section.rows)])
        note = textwrap.fill(section.footnote.replace("“est.”", "A ~"), _WIDTH)
        parts.append(f"{section.title}\n{table}\n{note}".strip())
    return "\n\n".join(parts) + "\n"

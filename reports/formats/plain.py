"""A hold report as text for a terminal or an email."""

import textwrap
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from casino.core.layout import columns
from reports.formats import values
from reports.probability import one_in

Report = dict[str, Any]

_UNKNOWN = "-"
_WIDTH = 100
_PLAY = {
    "hands": "Hands",
    "handle": "Handle",
    "theo_win": "Theoretical",
    "actual_win": "Actual",
    "luck": "Luck",
    "z": "z",
    "theo_hold_pct": "Theo %",
    "actual_hold_pct": "Actual %",
}
_COMMISSION = {
    "commission_brought_forward": "Brought forward",
    "commission_brought_in": "Opening balances",
    "commission_assessed": "Assessed",
    "commission_collected": "Collected",
    "commission_written_off": "Written off",
    "commission_outstanding": "Outstanding",
}
_COUNTS = {
    "drop": "Drop",
    "counted_win": "Counted win",
    "hold_on_drop_pct": "% of drop",
    "adjustments": "Adjustments",
    "cut_off": "Cut-off",
    "imported_win": "Imported win",
    "over_short": "Over/short",
    "over_short_while_closed": "While closed",
}


def shown(figure: str | int | float | None) -> str:
    return _UNKNOWN if figure is None else values.shown(values.typed(figure))


def count_columns(report: Report) -> list[str]:
    """The figures for a table of counts: none if there is nothing to show, and imported play only if there was any."""
    rows = [report["totals"], *report["rows"]]
    if all(row["counted_win"] is None and not values.is_nonzero(row.get("over_short_while_closed")) for row in rows):
        return []
    imported = any(values.is_nonzero(row.get("imported_win")) for row in rows)
    return [name for name in _COUNTS if imported or name != "imported_win"]


def bridge(figures: Report) -> list[tuple[str, Decimal]] | None:
    """The steps from theoretical to counted win, the last being the counted win itself; None if uncounted."""
    if figures["counted_win"] is None:
        return None
    uncollected = Decimal(figures["commission_assessed"]) - Decimal(figures["commission_collected"])
    imported = Decimal(figures.get("imported_win") or 0)
    return [
        (_("Theoretical win"), Decimal(figures["theo_win"])),
        (_("Luck"), Decimal(figures["luck"])),
        (_("Commission not collected") if uncollected >= 0 else _("Older commission collected"), 0 - uncollected),
        (_("Adjustments"), Decimal(figures["adjustments"])),
        (_("Cut-off"), Decimal(figures["cut_off"])),
        *([(_("Imported play, not counted"), -imported)] if imported else []),
        (_("Over/short"), Decimal(figures["over_short"])),
        (_("Counted win"), Decimal(figures["counted_win"])),
    ]


def _table(title: str, headings: dict[str, str], report: Report) -> str:
    rows = [(row["key"] or "(unknown)", row) for row in report["rows"]] + [("Total", report["totals"])]
    return columns(
        [[title, *headings.values()], *([key, *(shown(row.get(name)) for name in headings)] for key, row in rows)]
    )


def heading(report: Report) -> str:
    days = report["from"] if report["from"] == report["to"] else f"{report['from']} to {report['to']}"
    why_provisional = "damaged records are left out" if report["left_out"] else "a count is missing"
    marks = [
        f"revision {report['revision']}" if "revision" in report else "",
        "SUPERSEDED" if report.get("superseded_by") else "",
        "OUT OF DATE" if report.get("staleness") else "",
        "SIMULATED PLAY" if report["simulated"] else "",
        "the day is still open" if report["day_open"] else "",
        f"PROVISIONAL: {why_provisional}" if report["provisional"] else "",
    ]
    days += f" at {report['table']}" if report["table"] else ""
    return ", ".join([f"Hold report for {days}", f"in {report['currency']}", *filter(None, marks)])


def findings_as_text(findings: Sequence[Report]) -> str:
    return "\n".join(f"{f['level']}  {f['table'] or 'house'}  {f['code']}: {f['message']}" for f in findings)


def _periods(report: Report) -> str:
    periods = {"Month to date": report["month_to_date"], "Year to date": report["year_to_date"]}
    headings = {name: _PLAY[name] for name in ("handle", "theo_win", "actual_win", "z")} | {"counted_win": "Counted"}
    rows = {"The day before": report["previous"]} | periods
    return columns(
        [["", *headings.values()], *([key, *(shown(row["totals"][n]) for n in headings)] for key, row in rows.items())]
    )


def _alerts(alerts: Sequence[Report]) -> str:
    lines = (
        alert["message"] + (f" Chance in fair play: {one_in(alert['chance'])}." if alert["chance"] else "")
        for alert in alerts
    )
    return "\n".join(["Alerts", *(textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)])


def as_text(report: Report, *, standing: str = "", closing: Sequence[str] = ()) -> str:
    """A nightly report's `standing` goes under the heading, and its `closing` parts before the notes."""
    totals, title = report["totals"], report["by"].title()
    commission = {
        name: label for name, label in _COMMISSION.items() if "brought" not in name or Decimal(totals[name] or 0)
    }
    parts = [f"{heading(report)}\n{standing}".strip()]
    parts.append("\n".join(textwrap.fill(sentence, _WIDTH) for sentence in report["summary"]))
    parts += [_table(title, _PLAY, report), _table("Commission", commission, report)]
    notes = [
        "Luck is actual less theoretical win, and z is luck in standard deviations"
        f" (one is {shown(totals['std_dev'])} in all). Theo % and Actual % are of handle.",
        "Theoretical win is rounded once per figure, so rows may miss their total in the last digits.",
    ]
    if names := count_columns(report):
        parts.append(_table("Counts", {name: _COUNTS[name] for name in names}, report))
    if steps := bridge(totals):
        parts.append(columns([[label, shown(str(amount))] for label, amount in steps]))
    else:
        notes.append("Drop, counted win and over/short are unknown until trays and boxes are counted.")
    if "findings" in report:
        parts.append(_periods(report))
        parts += [_alerts(report["alerts"])] if report["alerts"] else []
        parts += [f"Findings\n{findings_as_text(report['findings'])}"] if report["findings"] else []
    return "\n\n".join([*parts, *closing, textwrap.fill(" ".join(notes), _WIDTH)]) + "\n"

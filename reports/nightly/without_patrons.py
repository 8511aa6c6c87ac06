"""A copy of a nightly report for a recipient who is not allowed to know who its patrons are."""

import re

from django.utils.translation import gettext as _
from msgspec.structs import replace

from reports.hold.scope import By
from reports.schema import AlertText, Changes, Finding, NightlyReport, Row

# Any other finding may name a patron, so a new kind is withheld until it is listed here.
_FINDINGS_WITH_NO_PATRON = {
    "bets_not_keyed",
    "box_counted_by_pit",
    "box_not_changed",
    "clock_wrong",
    "count_missing",
    "count_unsigned",
    "hand_backdated",
    "hand_missing",
    "opener_differs",
    "over_short",
    "play_counted_twice",
    "rating_cash_wrong",
    "rating_left_open",
    "slip_unfinished",
}
_PARTS_ABOUT_PATRONS = ("cash_watch", "ratings")
# The summary lists whom the alerts are about, in brackets.
_SUBJECTS_OF_ALERTS = re.compile(r"(\d alerts?) \(.*\)")


def without_patrons(report: NightlyReport) -> NightlyReport:
    """Leave out cards, names and the cash list, and what staff typed as reasons and notes, which can name anyone."""
    summary = report.summary
    if any(alert["about"] == "patron" for alert in report.alerts):
        summary = [_SUBJECTS_OF_ALERTS.sub(r"\1", sentence) for sentence in summary]
    left_out = _("This copy leaves out patrons, the cash list, and staff's reasons and notes. They are in Pitbook.")
    return replace(
        report,
        without_patrons=True,
        summary=[*summary, left_out],
        breakdowns=_breakdowns(report.breakdowns),
        ratings=[],
        cash_watch=replace(report.cash_watch, rows=[]),
        month_to_date=replace(report.month_to_date, breakdowns=_breakdowns(report.month_to_date.breakdowns)),
        year_to_date=replace(report.year_to_date, breakdowns=_breakdowns(report.year_to_date.breakdowns)),
        findings=list(map(_finding, report.findings)),
        alerts=list(map(_alert, report.alerts)),
        earlier_alerts=list(map(_alert, report.earlier_alerts)),
        exceptions=[replace(each, reason="") for each in report.exceptions],
        reviews={item: replace(review, note=_("see Pitbook")) for item, review in report.reviews.items()},
        changes=report.changes and _changes(report.changes),
    )


def _breakdowns(breakdowns: dict[By, list[Row]]) -> dict[By, list[Row]]:
    return {by: rows for by, rows in breakdowns.items() if by is not By.PATRON}


def _finding(finding: Finding) -> Finding:
    if finding["code"] in _FINDINGS_WITH_NO_PATRON:
        return finding
    message = _("%s. The details are in Pitbook.") % finding["code"].replace("_", " ").capitalize()
    return {name: finding[name] for name in ("id", "level", "code", "table")} | {"message": message}


def _alert(alert: AlertText) -> AlertText:
    message = _("A patron's play raised an alert. The details are in Pitbook.")
    withheld = {"name": _("A patron"), "message": message, "evidence": [], "hands": [], "search": {}}
    return alert | withheld if alert["about"] == "patron" else alert


def _changes(changes: Changes) -> Changes:
    return replace(
        changes,
        entries=[replace(entry, memo="") for entry in changes.entries],
        findings_added=list(map(_finding, changes.findings_added)),
        findings_gone=list(map(_finding, changes.findings_gone)),
        other_figures=[each for each in changes.other_figures if each.part not in _PARTS_ABOUT_PATRONS],
    )

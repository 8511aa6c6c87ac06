"""A nightly report for someone who may not know its patrons."""

import re

from django.utils.translation import gettext as _

from reports.formats.plain import Report
from reports.hold.scope import By

# Any other finding may name a patron, so a new kind is withheld until it is listed here.
_FINDINGS_WITH_NO_PATRON = {
    "box_counted_by_pit",
    "box_not_changed",
    "clock_wrong",
    "count_missing",
    "count_unsigned",
    "hand_backdated",
    "hand_missing",
    "opener_differs",
    "over_short",
    "slip_unfinished",
}
_PARTS_ABOUT_PATRONS = ("cash_watch", "ratings")
# The summary lists whom the alerts are about, in brackets.
_SUBJECTS_OF_ALERTS = re.compile(r"(\d alerts?) \(.*\)")


def without_patrons(report: Report) -> Report:
    """Leave out cards, names and the cash list, and what staff typed as reasons and notes, which can name anyone."""
    summary = report["summary"]
    if any(alert["about"] == "patron" for alert in report["alerts"]):
        summary = [_SUBJECTS_OF_ALERTS.sub(r"\1", sentence) for sentence in summary]
    left_out = _("This copy leaves out patrons, the cash list, and staff's reasons and notes. They are in Pitbook.")
    return _period(report) | {
        "without_patrons": True,
        "summary": [*summary, left_out],
        "ratings": [],
        "cash_watch": report["cash_watch"] | {"rows": []},
        "month_to_date": _period(report["month_to_date"]),
        "year_to_date": _period(report["year_to_date"]),
        "findings": _findings(report["findings"]),
        "alerts": _alerts(report["alerts"]),
        "earlier_alerts": _alerts(report["earlier_alerts"]),
        "exceptions": [each | {"reason": ""} for each in report["exceptions"]],
        "reviews": {item: review | {"note": _("see Pitbook")} for item, review in report["reviews"].items()},
        "changes": report["changes"] and _changes(report["changes"]),
    }


def _period(period: Report) -> Report:
    return period | {"breakdowns": {by: rows for by, rows in period["breakdowns"].items() if by != By.PATRON}}


def _findings(findings: list[Report]) -> list[Report]:
    def withheld(finding: Report) -> Report:
        return finding | {
            "message": _("%s. The details are in Pitbook.") % finding["code"].replace("_", " ").capitalize()
        }

    return [each if each["code"] in _FINDINGS_WITH_NO_PATRON else withheld(each) for each in findings]


def _alerts(alerts: list[Report]) -> list[Report]:
    message = _("A patron's play raised an alert. The details are in Pitbook.")
    withheld = {"name": _("A patron"), "message": message, "evidence": [], "hands": [], "search": {}}
    return [alert | withheld if alert["about"] == "patron" else alert for alert in alerts]


def _changes(changes: Report) -> Report:
    return changes | {
        "entries": [entry | {"memo": ""} for entry in changes["entries"]],
        "findings_added": _findings(changes["findings_added"]),
        "findings_gone": _findings(changes["findings_gone"]),
        "other_figures": [
            each for each in changes.get("other_figures", ()) if each["part"] not in _PARTS_ABOUT_PATRONS
        ],
    }

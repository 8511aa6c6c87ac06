"""Putting one day's report together. docs/reports.md describes its JSON."""

from collections import Counter
from datetime import date

from django.utils import timezone

from casino.core.days import Days
from casino.core.house import house
from casino.core.text import counted
from ledger.models import Book
from reports.hold.report import Hold, Report
from reports.hold.scope import By, Scope
from reports.models import Alert, StoredReport
from reports.nightly import review
from reports.nightly.changes import changes_since
from reports.nightly.findings import findings_of
from reports.reconciliation import heads
from reports.reconciliation.findings import Result
from reports.sheets import journal
from reports.sheets.cash import cash_sheet, missing_thresholds
from reports.sheets.exceptions import exceptions_sheet
from reports.sheets.months import months_sheet
from reports.sheets.patrons import ratings_sheet
from reports.sheets.visits import visits_on

FORMAT_VERSION = 1
MOST_PATRONS_TO_DATE = 100
_BREAKDOWNS = (By.KIND, By.SHIFT, By.DEALER, By.BET, By.PATRON)
_OF_A_PERIOD = (
    "from",
    "to",
    "by",
    "summary",
    "provisional",
    "left_out",
    "totals",
    "rows",
    "luck_test",
    "previous",
    "build_up",
)
_WARNINGS = {
    "over_short": ("box over or short", "boxes over or short"),
    "count_missing": ("missing count", ""),
    "count_unsigned": ("unsigned count", ""),
    "commission_unpaid": ("unpaid IOU", ""),
}


def _to_date(first: date, day: date, *, months_earlier: int) -> Report:
    hold = Hold(Scope(first, day), _BREAKDOWNS)
    report = hold.report(By.TABLE, previous=hold.scope.months_earlier(months_earlier))
    rows = {by.value: hold.rows(by, most=MOST_PATRONS_TO_DATE if by is By.PATRON else None) for by in _BREAKDOWNS}
    return {name: report[name] for name in _OF_A_PERIOD} | {"breakdowns": rows}


def _to_do(body: Report) -> str:
    levels = Counter(finding["level"] for finding in body["findings"])
    codes = Counter(finding["code"] for finding in body["findings"] if finding["level"] == "warning")
    about = ", ".join(dict.fromkeys(alert["name"] for alert in body["alerts"][:5]))
    counts = [
        (levels["fault"], "fault in the books", "faults in the books"),
        (len(body["alerts"]), f"alert ({about})", f"alerts ({about})"),
        (len(body["earlier_alerts"]), "earlier alert still open", "earlier alerts still open"),
        *((codes.pop(code, 0), *nouns) for code, nouns in _WARNINGS.items()),
        (codes.total(), "other warning", ""),
        (sum(each["kind"] == "recount" for each in body["exceptions"]), "box recounted", "boxes recounted"),
        (
            sum(row["flagged"] for row in body["cash_watch"]["rows"]),
            "patron flagged for cash or chips",
            "patrons flagged for cash or chips",
        ),
        (len(review.months_to_explain(body)), "month's hold to explain", ""),
    ]
    parts = [counted(*count) for count in counts if count[0]]
    return f"Needs attention: {'; '.join(parts)}." if parts else "The books reconcile, and nothing needs a person."


def compose(day: date) -> Report:
    """Use it inside one `snapshot`."""
    scope, bounds, settings = Scope(day, day), Days().named(day), house()
    hold, visits = Hold(scope, _BREAKDOWNS), visits_on(bounds)
    previous = StoredReport.objects.filter(day=day).order_by("revision").last()
    lines, rewritten = journal.journal_lines(scope, settings), Result()
    # A head that no longer holds is passed on for ever, or this report's own heads would vouch for a forgery.
    witness = heads.latest_stored()
    broken_heads = heads.check(witness, day, rewritten) if witness else []
    body: Report = hold.report(By.TABLE) | {
        "format_version": FORMAT_VERSION,
        "revision": previous.revision + 1 if previous else 1,
        "built_at": timezone.now().isoformat(),
        "starts_at": bounds.starts_at.isoformat(),
        "ends_at": bounds.ends_at.isoformat(),
        "time_zone": bounds.time_zone,
        "findings": findings_of(day, rewritten),
        "alerts": [alert.body for alert in Alert.objects.filter(day=day).order_by("pk")],
        "earlier_alerts": [alert.body for alert in review.open_alerts().filter(day__lt=day)],
        "breakdowns": {by.value: hold.rows(by) for by in _BREAKDOWNS},
        "month_to_date": _to_date(day.replace(day=1), day, months_earlier=1),
        "year_to_date": _to_date(day.replace(month=1, day=1), day, months_earlier=12),
        "months": months_sheet(day, settings),
        "exceptions": exceptions_sheet(day),
        "ratings": ratings_sheet(bounds, visits, hold.sums.by(By.PATRON)),
        "cash_watch": cash_sheet(bounds, visits, settings),
        "journal": lines,
        "journal_to_post": journal.difference(lines, previous.body["journal"] if previous else []),
        "heads": [
            heads.Head(book.pk, book.name, book.last_sequence, bytes(book.head)).as_json()
            for book in Book.objects.order_by("pk")
        ],
        "broken_heads": [head.as_json() for head in dict.fromkeys(broken_heads)],
    }
    body["summary"] += filter(None, (missing_thresholds(body["cash_watch"]), _to_do(body)))
    return body | {"changes": changes_since(previous.body, body) if previous else None}

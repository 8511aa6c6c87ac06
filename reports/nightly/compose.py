"""Putting one day's report together. docs/reports.md describes its JSON."""

from collections import Counter
from datetime import date

from django.db.models import Q
from django.utils import timezone

from casino.core.days import Days
from casino.core.text import counted
from ledger.models import Book
from reports.formats import old_days
from reports.hold.report import Report
from reports.models import Alert, StoredReport
from reports.nightly import history, review, statement
from reports.nightly.changes import changes_since
from reports.nightly.day_settings import settings_for
from reports.nightly.findings import findings_of
from reports.nightly.premature import real_revisions
from reports.nightly.sections import journal
from reports.nightly.sections.cash import missing_thresholds
from reports.reconciliation import heads
from reports.reconciliation.findings import Result

FORMAT_VERSION = 1
_WARNINGS = {
    "over_short": ("box over or short", "boxes over or short"),
    "count_missing": ("missing count", ""),
    "count_unsigned": ("unsigned count", ""),
    "commission_unpaid": ("unpaid IOU", ""),
}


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


def _changes(earlier: list[StoredReport], body: Report) -> Report | None:
    """Whoever signs must see all that the last signature did not cover."""
    signed = [report for report in earlier if hasattr(report, "sign_off")]
    return changes_since((signed or earlier)[-1].body, body, signed=bool(signed)) if earlier else None


def compose(day: date) -> Report:
    """Use it inside one `snapshot`."""
    days, earlier, rewritten = Days(), real_revisions(day), Result()
    bounds, previous = days.named(day), StoredReport.objects.filter(day=day).order_by("revision").last()
    posted = previous.body["journal"] if previous else []
    settings = settings_for(day, as_in=earlier[0].body if earlier else None, posted=posted)
    # A head that no longer holds is passed on for ever, or this report's own heads would vouch for a forgery.
    witness = heads.latest_stored()
    broken_heads = heads.check(witness, day, rewritten) if witness else []
    # An alert that a wrong clock dated in the future must not wait for that day's report.
    other_alerts = review.open_alerts().filter(Q(day__lt=day) | Q(day__gt=days.today().day))
    body: Report = statement.of_the_day(day, settings) | dict(statement.to_date(day, settings))
    body |= {
        "format_version": FORMAT_VERSION,
        "revision": previous.revision + 1 if previous else 1,
        "built_at": timezone.now().isoformat(),
        "starts_at": bounds.starts_at.isoformat(),
        "ends_at": bounds.ends_at.isoformat(),
        "time_zone": bounds.time_zone,
        "findings": findings_of(day, rewritten),
        "alerts": [alert.body for alert in Alert.objects.filter(day=day, withdrawn=False).order_by("pk")],
        "earlier_alerts": [alert.body for alert in other_alerts],
        "history": history.progress(day),
        "journal_to_post": journal.difference(body["journal"], posted),
        "heads": [
            heads.Head(book.pk, book.name, book.last_sequence, bytes(book.head)).as_json()
            for book in Book.objects.order_by("pk")
        ],
        "broken_heads": [head.as_json() for head in dict.fromkeys(broken_heads)],
    }
    behind = old_days.progress_in_words(body) if old_days.is_behind(body) else ""
    notes = (missing_thresholds(body["cash_watch"]), behind, _to_do(body))
    body["summary"] += filter(None, notes)
    return body | {"changes": _changes(earlier, body)}

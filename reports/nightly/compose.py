"""Putting together the next revision of a day's report. docs/report-reference.md describes its JSON."""

import json
from collections import Counter
from datetime import date
from typing import Any

import msgspec
from django.db.models import Q
from django.utils import timezone
from msgspec import structs

from casino.core.days import Days
from casino.core.text import counted
from ledger.findings import Result
from ledger.models import Book
from reports.formats import wording
from reports.models import Alert, StoredReport
from reports.nightly import history, review, statement
from reports.nightly.changes import changes_since
from reports.nightly.findings import findings_of
from reports.nightly.patron_ids import put_ids_in
from reports.nightly.premature import real_revisions
from reports.nightly.sections import journal
from reports.reconciliation import heads
from reports.reconciliation.books import reconcile_floor
from reports.schema import ChainHead, Changes, HistoryProgress, Json, NightlyReport, as_json

FORMAT_VERSION = 1
_WARNINGS = {
    "patron_excluded": ("excluded patron who played", "excluded patrons who played"),
    "patron_under_age": ("patron who played under age", "patrons who played under age"),
    "over_short": ("box over or short", "boxes over or short"),
    "count_missing": ("missing count", ""),
    "count_unsigned": ("unsigned count", ""),
    "commission_unpaid": ("unpaid IOU", ""),
    "bets_not_keyed": ("box with no keyed bet to answer for", "boxes with no keyed bet to answer for"),
    "play_counted_twice": ("rated box whose play counts twice", "rated boxes whose play counts twice"),
    "rating_left_open": ("rating left open", "ratings left open"),
    "ratings_overlap": ("pair of ratings that overlap", "pairs of ratings that overlap"),
}


def _needs_attention(report: NightlyReport) -> str:
    """Count, in one sentence, everything in the report that a person should look at."""
    levels = Counter(finding["level"] for finding in report.findings)
    codes = Counter(finding["code"] for finding in report.findings if finding["level"] == "warning")
    about = ", ".join(dict.fromkeys(alert["name"] for alert in report.alerts[:5]))
    flagged = sum(row.flagged for row in report.cash_watch.rows)
    counts = [
        (levels["fault"], "fault in the books", "faults in the books"),
        (len(report.alerts), f"alert ({about})", f"alerts ({about})"),
        (len(report.earlier_alerts), "earlier alert still open", "earlier alerts still open"),
        *((codes.pop(code, 0), *nouns) for code, nouns in _WARNINGS.items()),
        (codes.total(), "other warning", ""),
        (sum(each.kind == "recount" for each in report.exceptions), "box recounted", "boxes recounted"),
        (flagged, "patron flagged for cash or chips", "patrons flagged for cash or chips"),
        (len(review.months_to_explain(report)), "month's hold to explain", ""),
    ]
    parts = [counted(*count) for count in counts if count[0]]
    return f"Needs attention: {'; '.join(parts)}." if parts else "The books reconcile, and nothing needs a person."


def _changes(earlier: list[StoredReport], report: NightlyReport) -> Changes | None:
    """Compare with the last signed revision, if any: whoever signs must see all that its signature did not cover."""
    if not earlier:
        return None
    signed = [stored for stored in earlier if hasattr(stored, "sign_off")]
    was = put_ids_in(json.loads((signed or earlier)[-1].text))
    return changes_since(NightlyReport.from_json(was), report, signed=bool(signed))


def compose(day: date) -> Json:
    """Return the JSON to store as the day's next revision, with patrons' ids. Call it inside one `snapshot`."""
    days, earlier, found = Days(), real_revisions(day), Result()
    bounds, previous = days.named(day), StoredReport.objects.filter(day=day).order_by("revision").last()
    posted = NightlyReport.from_json(previous.body).journal if previous else []
    settings = statement.settings_for(day, as_in=earlier[0].body if earlier else None, posted=posted)
    # A head that no longer holds is passed on for ever, or this report's own heads would vouch for a forgery.
    witness = heads.latest_stored()
    broken_heads = dict.fromkeys(heads.check(witness, day, found) if witness else [])
    reconcile_floor(day, found)
    books, progress = Book.objects.order_by("pk"), msgspec.convert(history.progress(day), HistoryProgress)
    # An alert that a wrong clock dated in the future must not wait for that day's report.
    other_alerts = review.open_alerts().filter(Q(day__lt=day) | Q(day__gt=days.today().day))
    from_books: dict[str, Any] = statement.of_the_day(day, settings) | dict(statement.to_date(day, settings))
    report = NightlyReport(
        **from_books,
        format_version=FORMAT_VERSION,
        revision=previous.revision + 1 if previous else 1,
        built_at=timezone.now().isoformat(),
        starts_at=bounds.starts_at.isoformat(),
        ends_at=bounds.ends_at.isoformat(),
        time_zone=bounds.time_zone,
        findings=findings_of(day, found),
        alerts=[alert.as_sealed for alert in Alert.objects.filter(day=day, withdrawn=False).order_by("pk")],
        earlier_alerts=[alert.as_sealed for alert in other_alerts],
        history=progress,
        journal_to_post=journal.difference(from_books["journal"], posted),
        heads=[ChainHead(book.pk, book.name, book.last_sequence, book.head.hex()) for book in books],
        broken_heads=[ChainHead(**head.as_json()) for head in broken_heads],
        changes=None,
    )
    report = NightlyReport.from_json(put_ids_in(as_json(report)))
    behind = wording.history_checked(progress) if progress.earliest_unchecked else ""
    notes = filter(None, (wording.missing_thresholds(report.cash_watch), behind, _needs_attention(report)))
    body: Json = as_json(structs.replace(report, summary=[*report.summary, *notes], changes=_changes(earlier, report)))
    return body

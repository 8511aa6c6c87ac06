"""An auditor's work on a report: explaining or clearing each item in it."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction
from django.db.models import Q, QuerySet
from msgspec import structs

from casino.core.db.database import snapshot
from casino.core.errors import AgainstRules, NotFound, WrongState, quoted
from casino.core.text import clean_reason
from casino.staff.models import User
from casino.staff.roles import May
from ledger.findings import in_readers_language
from ledger.journal import lock_house_book, log_house_event
from reports.models import Alert, Review, Staleness, StoredReport
from reports.nightly.premature import is_premature
from reports.nightly.staleness import staleness_of
from reports.schema import AlertText, Finding, ItemReview, Month, NightlyReport, Signature


def open_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(reviews=None, withdrawn=False).order_by("pk")


def months_to_explain(report: NightlyReport) -> list[Month]:
    """Return the report's own month, if that month is over and its hold variation is beyond the limit."""
    own = f"{report.last:%Y-%m}"
    return [month for month in report.months.rows if month.key == own and month.complete and month.beyond_limit]


def reviews_of(report: NightlyReport) -> dict[str, ItemReview]:
    """Return each item's latest review, by item id. A review of an alert or a month applies in every report."""
    items = report.items()
    shared = [item_id for item_id in items if not item_id.startswith("F")]
    reviews = Review.objects.filter(Q(day=report.last) | Q(item__in=shared)).select_related("entry__actor")
    return {
        each.item: ItemReview(each.verdict, each.entry.memo, str(each.entry.actor), each.occurred_at.isoformat())
        for each in reviews.order_by("pk")
        if each.item in items
    }


def still_open(stored: StoredReport) -> list[str]:
    """Return the ids of the items that must be reviewed before this revision can be signed."""
    report = NightlyReport.from_json(stored.body)
    needed = [each["id"] for each in (*report.findings, *report.alerts)]
    needed += [month.id for month in months_to_explain(report)]
    reviewed = reviews_of(report)
    return [item_id for item_id in needed if item_id not in reviewed]


def as_reviewed(stored: StoredReport) -> NightlyReport:
    """Return a stored report with what auditors have added since, and with whether it still stands."""
    report, signed = NightlyReport.from_json(stored.body), getattr(stored, "sign_off", None)
    signature = signed and Signature(str(signed.entry.actor), signed.occurred_at.isoformat())
    with snapshot():
        revisions = StoredReport.objects.filter(day=stored.day, revision__gt=stored.revision)
        later = revisions.order_by("revision").values_list("revision", flat=True).first()
        staleness, reviews = Staleness.NONE if later else staleness_of(stored), reviews_of(report)
    report = structs.replace(report, findings=list(map(in_readers_language, report.findings)))
    return structs.replace(report, reviews=reviews, signed_off=signature, superseded_by=later, staleness=staleness)


def item_reviewed(record: Review) -> tuple[int, Finding | AlertText | Month]:
    """Return the revision that the auditor was reading, and the item as it stood there."""
    earlier = StoredReport.objects.filter(day=record.day, pk__lt=record.pk).order_by("-revision")
    reports = (NightlyReport.from_json(stored.body) for stored in earlier)
    return next((each.revision, each.items()[record.item]) for each in reports if record.item in each.items())


def _reports_showing(day: date, items: Sequence[Finding | AlertText | Month]) -> QuerySet[StoredReport]:
    """Select the reports that can show an item.

    A finding is only in its own day's report, but an alert or a month is in every report from its day on.
    """
    first_days = [f"{item.key}-01" for item in items if isinstance(item, Month)]
    first_days += [item["day"] for item in items if isinstance(item, dict) and item["id"].startswith("A")]
    return StoredReport.objects.filter(Q(day=day) | (Q(day__gte=min(first_days)) if first_days else Q()))


@transaction.atomic
def review(*, report: StoredReport, items: Sequence[str], verdict: Review.Verdict, note: str, actor: User) -> int:
    """Record one verdict and note on each of these items, and return the id of the last entry made."""
    May.SIGN_OFF.require(actor)
    lock_house_book()
    known, note, entry_id = NightlyReport.from_json(report.body).items(), clean_reason(note), 0
    if is_premature(report):
        raise WrongState("report_premature", "This report was stored before {day} had ended.", day=report.day)
    if not items:
        raise AgainstRules("no_items", "Choose at least one finding, alert or month.")
    for item in dict.fromkeys(items):
        if item not in known:
            raise NotFound(
                "unknown_item", "The report for {day} has no item {item}.", day=report.day, item=quoted(item)
            )
        found = known[item]
        if isinstance(found, Month):
            if not found.complete:
                raise AgainstRules("month_not_over", "{month} can be explained once it has ended.", month=found.key)
        elif verdict is Review.Verdict.CLEARED and found.get("level") == "fault":
            raise AgainstRules("fault_not_cleared", "A fault stays in the books, so it is explained and never cleared.")
        alert_id = int(item[1:]) if item.startswith("A") else None
        record = Review(day=report.day, item=item, verdict=verdict.value, alert_id=alert_id)
        entry_id = log_house_event("item_reviewed", note, actor_id=actor.pk, record=record)
    _reports_showing(report.day, [known[item] for item in items]).update(published=False)
    return entry_id

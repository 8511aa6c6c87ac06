"""An auditor's work on a report: explaining or clearing each item in it."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from casino.core.db.database import snapshot
from casino.core.errors import AgainstRules, NotFound, WrongState, quoted
from casino.core.text import clean_reason
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import lock_house_book, log_house_event
from reports.models import Alert, Review, Staleness, StoredReport
from reports.nightly.premature import is_premature
from reports.nightly.staleness import staleness_of

Body = dict[str, Any]


def open_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(reviews=None, withdrawn=False).order_by("pk")


def months_to_explain(body: Body) -> list[Body]:
    """A month is explained in the report of its last day."""
    rows = body["months"]["rows"]
    return [row for row in rows if row["key"] == body["to"][:7] and row["complete"] and row["beyond_limit"]]


def _items(body: Body) -> dict[str, Body]:
    items = (*body["findings"], *body["alerts"], *body["earlier_alerts"], *body["months"]["rows"])
    return {item["id"]: item for item in items}


def reviews_of(body: Body) -> dict[str, Body]:
    """By item. An alert's or a month's review holds in every report that shows it."""
    shared = [item for item in _items(body) if not item.startswith("F")]
    reviews = Review.objects.filter(Q(day=body["to"]) | Q(item__in=shared)).select_related("entry__actor")
    return {
        each.item: {
            "verdict": each.verdict,
            "note": each.entry.memo,
            "by": str(each.entry.actor),
            "at": each.occurred_at.isoformat(),
        }
        for each in reviews.order_by("pk")
        if each.item in _items(body)
    }


def still_open(body: Body) -> list[str]:
    """The items that stand between a day and its signature."""
    reviewed = reviews_of(body)
    needed = (*body["findings"], *body["alerts"], *months_to_explain(body))
    return [item["id"] for item in needed if item["id"] not in reviewed]


def as_reviewed(report: StoredReport) -> Body:
    """The stored report, with what auditors have added since, and whether it still stands."""
    signature = getattr(report, "sign_off", None)
    signed = signature and {"by": str(signature.entry.actor), "at": signature.occurred_at.isoformat()}
    with snapshot():
        revisions = StoredReport.objects.filter(day=report.day, revision__gt=report.revision)
        later = revisions.order_by("revision").values_list("revision", flat=True).first()
        standing = {"superseded_by": later, "staleness": Staleness.NONE if later else staleness_of(report)}
        return report.body | standing | {"reviews": reviews_of(report.body), "signed_off": signed}


def item_reviewed(record: Review) -> tuple[int, Body]:
    """Return the revision that the auditor was reading, and the item as it stood there."""
    report = StoredReport.objects.filter(day=record.day, pk__lt=record.pk).order_by("-revision")
    return next((each.revision, _items(each.body)[record.item]) for each in report if record.item in _items(each.body))


def _reports_showing(day: date, items: Sequence[Body]) -> QuerySet[StoredReport]:
    """An alert or a month is in every report from its own day on."""
    shared = [item.get("day") or f"{item['key']}-01" for item in items if not item["id"].startswith("F")]
    return StoredReport.objects.filter(Q(day=day) | (Q(day__gte=min(shared)) if shared else Q()))


@transaction.atomic
def review(*, report: StoredReport, items: Sequence[str], verdict: Review.Verdict, note: str, actor: User) -> int:
    """Give one verdict and note on some items. Returns the last entry's id."""
    May.SIGN_OFF.require(actor)
    lock_house_book()
    known, note, entry_id = _items(report.body), clean_reason(note), 0
    if is_premature(report):
        raise WrongState("report_premature", "This report was stored before {day} had ended.", day=report.day)
    if not items:
        raise AgainstRules("no_items", "Choose at least one finding, alert or month.")
    for item in dict.fromkeys(items):
        if item not in known:
            raise NotFound(
                "unknown_item", "The report for {day} has no item {item}.", day=report.day, item=quoted(item)
            )
        if verdict is Review.Verdict.CLEARED and known[item].get("level") == "fault":
            raise AgainstRules("fault_not_cleared", "A fault stays in the books, so it is explained and never cleared.")
        if known[item].get("complete") is False:
            raise AgainstRules("month_not_over", "{key} can be explained once it has ended.", key=known[item]["key"])
        alert_id = int(item[1:]) if item.startswith("A") else None
        record = Review(day=report.day, item=item, verdict=verdict.value, alert_id=alert_id)
        entry_id = log_house_event("item_reviewed", note, actor_id=actor.pk, record=record)
    _reports_showing(report.day, [known[item] for item in items]).update(published=False)
    return entry_id

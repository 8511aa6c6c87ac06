"""When each of a table's boxes was on it."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from casino.core.days import ONE_DAY
from tables.models import Box, TrayCount


class BoxSpan(NamedTuple):
    """A box's time on its table. `off_at` is None while it is still there."""

    box: Box
    on_at: datetime
    off_at: datetime | None

    def overlaps(self, since: datetime, until: datetime) -> bool:
        return self.on_at <= until and (self.off_at is None or since <= self.off_at)


def spans_of(boxes: QuerySet[Box]) -> list[BoxSpan]:
    """Return these boxes' spans by table and number, with the times that their counts now have."""
    counts = TrayCount.objects.standing().values("entry__occurred_at")
    timed: QuerySet[Any] = boxes.annotate(
        on_at=Coalesce(Subquery(counts.filter(entry__corrects=OuterRef("opener"))), "opener__entry__occurred_at"),
        off_at=Subquery(counts.filter(box=OuterRef("pk"), closes_box=True)),
    )
    return [BoxSpan(box, box.on_at, box.off_at) for box in timed.order_by("table", "number")]


def span_of(box: Box) -> BoxSpan:
    return spans_of(Box.objects.filter(pk=box.pk))[0]


def spans_between(table_id: int, since: datetime, until: datetime) -> list[BoxSpan]:
    """Return the spans that overlap a stretch of time, in order."""
    boxes = Box.objects.standing().filter(table=table_id)
    # A box's gaming day is within a day of its date. One that went on before that may still have been there.
    first, last = since.date() - 2 * ONE_DAY, until.date() + 2 * ONE_DAY
    earlier = boxes.filter(day__lt=first).order_by("-number").values_list("number", flat=True).first()
    near = spans_of(boxes.filter(number__gte=earlier or 0, day__lte=last))
    return [span for span in near if span.overlaps(since, until)]

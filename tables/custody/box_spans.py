"""When each of a table's boxes was on it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from casino.core.days import ONE_DAY
from casino.core.db.queries import among_sql, fetch_all, id_list, run_prepared
from ledger.models import stands_sql
from tables.models import Box

# Every change to a rating reads these, so they are plain SQL.
_TIMES = "FROM tables_traycount c JOIN ledger_entry e ON e.id = c.entry_id"


class BoxSpan(NamedTuple):
    """A box's time on its table. `off_at` is None while it is still there."""

    box: Box
    on_at: datetime
    off_at: datetime | None

    def overlaps(self, since: datetime, until: datetime) -> bool:
        return self.on_at <= until and (self.off_at is None or since <= self.off_at)


def _times(sql: str, ids: list[int]) -> dict[int, datetime]:
    # SQLite returns a time in UTC, with no zone.
    return {key: at if at.tzinfo else at.replace(tzinfo=UTC) for key, at in run_prepared(sql, [id_list(ids)])}


def spans_of(boxes: Iterable[Box]) -> list[BoxSpan]:
    """Return these boxes' spans by table and number, with the times that their counts now have."""
    boxes, among, stands = sorted(boxes, key=lambda box: (box.table_id, box.number)), among_sql(), stands_sql("c")
    if not boxes:
        return []
    openers, ids = [box.opener_id for box in boxes], [box.pk for box in boxes]
    on = _times(f"SELECT id, occurred_at FROM ledger_entry WHERE id {among}", openers)
    on |= _times(f"SELECT e.corrects_id, e.occurred_at {_TIMES} WHERE e.corrects_id {among} AND {stands}", openers)
    off = _times(f"SELECT c.box_id, e.occurred_at {_TIMES} WHERE c.box_id {among} AND c.closes_box AND {stands}", ids)
    return [BoxSpan(box, on[box.opener_id], off.get(box.pk)) for box in boxes if box.opener_id in on]


def span_of(box: Box) -> BoxSpan:
    return spans_of(Box.objects.filter(pk=box.pk))[0]


def spans_between(table_id: int, since: datetime, until: datetime) -> list[BoxSpan]:
    """Return the spans that overlap a stretch of time, in order."""
    # A box's gaming day is within a day of its date. One that went on before that may still have been there.
    first, last = since.date() - 2 * ONE_DAY, until.date() + 2 * ONE_DAY
    earlier = f"SELECT number FROM tables_box b WHERE table_id = %s AND day < %s AND {stands_sql('b')}"
    near = (
        f"WHERE table_id = %s AND number >= COALESCE(({earlier} ORDER BY number DESC LIMIT 1), 0) "
        f"AND day <= %s AND {stands_sql('tables_box')}"
    )
    boxes = fetch_all(Box, near, table_id, table_id, first, last)
    return [span for span in spans_of(boxes) if span.overlaps(since, until)]

"""The check of past days' figures that were brought in."""

from collections.abc import Iterator

from ledger.findings import Finding, warning
from reports.hold.scope import Scope
from tables.custody.history import days_with_a_box
from tables.models import Table


def check_history(table: Table, scope: Scope) -> Iterator[Finding]:
    """Warn of each day that was brought in, and for which Pitbook has since come to have counts of its own."""
    past_days = table.past_days.standing().filter(day__range=(scope.first, scope.last))
    entry_ids = {(table.pk, day): pk for pk, day in past_days.values_list("pk", "day")}
    for table_day in sorted(days_with_a_box(entry_ids)):
        text = (
            "Entry {entry_id} brought in the drop and win of {day}, which now has counts of its own. Reports use the "
            "counts. Void that entry, or correct the counts' times."
        )
        yield warning("history_overlaps", text, table_day[1], entry_ids[table_day])

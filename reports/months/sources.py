"""Finding the ledger entries behind one amount of a month's report."""

from django.db.models import Q, QuerySet

from ledger.models import Entry, Transfer
from reports.hold.movements import movements_on, read_movements
from reports.hold.sources import with_amounts
from reports.months import closed
from reports.months.adjustments import LateEntries
from reports.months.closed import Month
from reports.months.figures import effects_of


def entries_behind(month: Month, figure: str, *, prior: bool = False) -> QuerySet[Entry]:
    """Return the entries whose `amount`s add up to a figure: the month's own, or its prior-period adjustments."""
    nothing, own_close = Q(pk__in=[]), closed.closed_report(month)
    if prior:
        last_close = closed.closed_before(month)
        transfers = LateEntries(last_close).transfers(until=own_close) if last_close else nothing
        moved = list(read_movements(transfers).items())
    else:
        late = LateEntries(own_close, month.first).transfers() if own_close else nothing
        transfers, moved = month.entries("entry__") & ~late, list(movements_on(month.first, month.last))
    by_sign = dict.fromkeys((1, -1), nothing)
    for kind, debit, credit in {tuple(movement[:3]) for _, movements in moved for movement in movements}:
        if sign := effects_of(kind, debit, credit).get(figure):
            by_sign[sign] |= Q(entry__kind=kind, debit__kind=debit, credit__kind=credit)
    return with_amounts(Transfer.objects.filter(transfers, by_sign[1] | by_sign[-1]), by_sign[1])

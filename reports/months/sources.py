"""Finding the ledger entries behind one amount of a month's report."""

from django.db.models import Q, QuerySet

from ledger.models import Entry, Transfer
from reports.hold.movements import movements_on, read_movements
from reports.hold.sources import with_amounts
from reports.months import closed
from reports.months.adjustments import LateEntries, seen_by
from reports.months.closed import Month
from reports.months.figures import CUT_OFFS, CutOff, effects_of
from tables.models import Box


def _behind_cut_off(month: Month, cut: CutOff) -> QuerySet[Entry]:
    """Return what was entered in the month or went with its boxes, but not both."""
    entered, own_close = month.entries("entry__"), closed.closed_report(month)
    in_boxes = Q(entry__period__in=Box.objects.filter(day__range=(month.first, month.last)).values("pk"))
    debited = Q(debit__kind=cut.account, credit__kind__in=cut.against)
    credited = Q(credit__kind=cut.account, debit__kind__in=cut.against)
    transfers = Transfer.objects.filter(debited | credited, (entered & ~in_boxes) | (in_boxes & ~entered))
    if_entered, if_in_boxes = (debited, credited)[:: cut.sign]
    adds = (entered & if_entered) | (~entered & if_in_boxes)
    return with_amounts(transfers.filter(seen_by(own_close)) if own_close else transfers, adds)


def entries_behind(month: Month, figure: str, *, prior: bool = False) -> QuerySet[Entry]:
    """Return the entries whose `amount`s add up to a figure: the month's own, or its prior-period adjustments."""
    if figure in CUT_OFFS:
        return _behind_cut_off(month, CUT_OFFS[figure])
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

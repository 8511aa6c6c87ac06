"""Each day's transfers, added up by kind of entry and of account, so that a month need not read them one by one."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import BigIntegerField, Case, F, Q, Sum, When

from ledger.journal import HOUSE_BOOK
from ledger.models import Book, Transfer
from reports.hold import rollups
from reports.hold.scope import Scope
from reports.models import BookDay
from tables.kinds import AccountKind

# The kind of entry, the kinds of account debited and credited, the id of a debt that moved or 0, and the amount.
Movement = list[Any]

# IOUs are too many to list here, and `iou_changes` has those that outlast their day.
_LISTED_DEBTS = (AccountKind.MARKERS, AccountKind.PATRON_ADJUSTMENTS)
_DEBT = Case(
    *(When(**{f"{side}__kind__in": _LISTED_DEBTS}, then=F(side)) for side in ("debit", "credit")),
    default=0,
    output_field=BigIntegerField(),
)


def read_movements(transfers: Q) -> dict[date, list[Movement]]:
    """Add these transfers up by gaming day, in the form that `BookDay.movements` stores."""
    found = Transfer.objects.filter(transfers).annotate(debt=_DEBT)
    groups = found.values_list("entry__gaming_day", "entry__kind", "debit__kind", "credit__kind", "debt")
    by_day: defaultdict[date, list[Movement]] = defaultdict(list)
    for day, *movement in sorted(groups.annotate(total=Sum("amount_minor"))):
        by_day[day].append(movement)
    return dict(by_day)


def movements_on(first: date, last: date) -> Iterator[tuple[date, list[Movement]]]:
    """Yield every book's movements on these days, from the stored sums wherever they are up to date."""
    scope, house = Scope(first, last), Book.objects.filter(name=HOUSE_BOOK).values_list("pk", flat=True).first() or 0
    stale = rollups.stale_stretches(scope)
    stored = BookDay.objects.filter(scope.days(), rollups.not_in(stale)).exclude(book=house)
    # A day that an earlier release checked has none stored.
    lacking = defaultdict(list)
    for book, day, movements in stored.values_list("book", "day", "movements").iterator():
        if movements is None:
            lacking[day].append(book)
        else:
            yield day, movements
    for stretch in (*stale, *(Scope(day, day, tuple(books)) for day, books in lacking.items())):
        yield from read_movements(stretch.entries("entry__") & ~Q(entry__book=house)).items()
    yield from read_movements(Scope(first, last, (house,)).entries("entry__")).items()

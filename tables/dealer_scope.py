"""What a dealer may know of patrons: only those at the table that they have taken. Other roles see them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q, QuerySet

from casino.core.errors import AgainstRules, Forbidden, NotFound, WrongState
from casino.core.text import lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.models import Account
from tables.credit.debts import debt_accounts
from tables.models import Occupancy, Patron, Table
from tables.patrons.people import card_ids_of
from tables.ratings.play import open_ratings


def sees_table(user: User, table: Table) -> bool:
    return May.SEE_ALL_PATRONS.allows(user) or table.dealer_id == user.pk


def _patrons_with(dealer: User) -> QuerySet[Patron]:
    """Return all the cards of the patrons who have a seat or an open rating at a dealer's table."""
    seated = Occupancy.objects.filter(table__dealer=dealer).values_list("position__patron", flat=True)
    rated = open_ratings().filter(table__dealer=dealer).values_list("patron", flat=True)
    shown = {*seated, *rated} - {None}
    return Patron.objects.filter(pk__among=card_ids_of(shown))


def sees_patron(user: User, card: str) -> bool:
    return May.SEE_ALL_PATRONS.allows(user) or _patrons_with(user).filter(key=lookup_key(card)).exists()


def debts_seen(user: User, accounts: QuerySet[Account]) -> QuerySet[Account]:
    """Narrow debts to those that a user may see.

    A dealer sees the debts of the patrons at their table, and those left there by patrons with no card.
    """
    if May.SEE_ALL_PATRONS.allows(user):
        return accounts
    of_no_card = Q(party=None, book__in=Table.objects.filter(dealer=user).values("pk"))
    return accounts.filter(Q(party__in=_patrons_with(user).values("pk")) | of_no_card)


def sees_debt(user: User, debt_id: int) -> bool:
    return May.SEE_ALL_PATRONS.allows(user) or debts_seen(user, debt_accounts().filter(pk=debt_id)).exists()


def require_seen(seen: bool) -> None:
    """Refuse a patron whom the user may not see, in the same words whether or not there is such a patron."""
    if not seen:
        raise Forbidden("patron_not_here", "That patron is not at your table. Seat them, or call the pit boss.")


@contextmanager
def refusals_hidden_unless(seen: bool) -> Iterator[None]:
    """Hide why a payment is refused unless its patron is `seen`, since that would tell what they owe."""
    try:
        yield
    except (AgainstRules, NotFound, WrongState):
        require_seen(seen)
        raise

"""Accounts and debts by name: whose they are, and at which table."""

from collections.abc import Collection

from django.db.models import Q
from django.utils.translation import gettext as _

from casino.pit.tags import word
from ledger.models import Account
from tables.models import Box, Marker, Occupancy, Patron, Position


def places_of(holders: Collection[int]) -> dict[int, str]:
    """Where the patron of each visit is, or first sat. One with no card goes by the visit's number too."""
    seated = Occupancy.objects.filter(holder__in=holders).values("position")
    positions = Position.objects.filter(Q(pk__in=holders) | Q(pk__in=seated))
    places = {}
    for position in positions.order_by("pk"):
        visit = position.origin_id or position.pk
        place = (_("behind seat %s") if position.behind else _("seat %s")) % position.seat
        places[visit] = place if position.patron_id else f"{place}, {_('visit %s') % visit}"
    return places


def name_accounts(account_ids: Collection[int]) -> dict[int, str]:
    accounts = list(Account.objects.filter(pk__in=account_ids).select_related("book__table"))
    holders = [account.holder for account in accounts if account.holder]
    cards = dict(Patron.objects.filter(pk__in=[a.party for a in accounts if a.party]).values_list("pk", "card"))
    held_by = {
        holder: wording % value
        for model, field, wording in (
            (Box, "number", _("box %s")),
            (Marker, "number", _("marker %s")),
        )
        for holder, value in model._default_manager.filter(pk__in=holders).values_list("pk", field)
    }
    held_by |= places_of(holders)
    names = {}
    for account in accounts:
        table = getattr(account.book, "table", None)
        parts = (
            word(account.kind, "accounts"),
            table and table.code,
            held_by.get(account.holder),
            cards.get(account.party or 0),
        )
        names[account.pk] = ", ".join(filter(None, parts))
    return names

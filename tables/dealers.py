"""Who is dealing where."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from casino.core.db.database import try_lock
from casino.core.errors import AgainstRules, Forbidden, WrongState
from casino.staff.models import User
from casino.staff.roles import May
from tables.kinds import EntryKind
from tables.models import DealerChange, Table
from tables.transaction import TableTransaction, find_table, locked_tables, table_transaction


def require_dealer(tx: TableTransaction) -> None:
    """Allow the table's own dealer or device, or any pit boss, while the table is open.

    A dealer who has no table takes an unattended one by acting at it.
    """
    if tx.backdated:
        return  # `as_of` has checked who was dealing then.
    actor, table = tx.actor, tx.table
    May.SEND_PLAY.require(actor)
    tx.require_open()
    if actor is None or actor.pk == table.dealer_id:
        return
    if actor.is_device:
        actor.require_own_table(table.code)
    elif May.SUPERVISE_DEALERS.allows(actor):
        tx.dealer_id = table.dealer_id or actor.pk
    elif table.dealer:
        raise Forbidden(
            "not_your_table", "{dealer} is dealing at {table}; take the table first.", dealer=table.dealer, table=table
        )
    else:
        _hold(actor)
        if elsewhere := Table.objects.filter(dealer=actor).first():
            raise Forbidden(
                "not_your_table",
                "You are dealing at {elsewhere}; take {table} first.",
                elsewhere=elsewhere,
                table=table,
            )
        set_dealer(tx, actor)


def _can_deal(user: User) -> bool:
    return user.is_active and May.DEAL.allows(user)


def _hold(dealer: User) -> None:
    if not try_lock(f"dealer {dealer.pk}"):
        raise WrongState("dealer_moving", "{dealer} is taking another table at this moment; try again.", dealer=dealer)


def set_dealer(tx: TableTransaction, dealer: User | None) -> None:
    """Record a change at this table. The dealer must be at no other."""
    dealer_id = dealer.pk if dealer else None
    if dealer_id != tx.table.dealer_id:
        tx.post(EntryKind.DEALER_CHANGED, DealerChange(table=tx.table, dealer=dealer))
        tx.change_table(dealer=dealer)
    tx.dealer_id = dealer_id


@transaction.atomic
def assign_dealer(*, code: str, dealer: User, actor: User | None) -> Table:
    """Put a dealer at a table, relieving whoever is there and leaving their own table unattended."""
    May.DEAL.require(actor)
    if actor != dealer:
        May.SUPERVISE_DEALERS.require(actor)
    if not _can_deal(dealer):
        raise AgainstRules("not_a_dealer", "{dealer} is not an active dealer or pit boss.", dealer=dealer)
    _hold(dealer)
    table = find_table(code)
    for locked in locked_tables().filter(Q(pk=table.pk) | Q(dealer=dealer)):
        if locked != table:
            with table_transaction(locked, actor) as tx:
                set_dealer(tx, None)
    with table_transaction(table, actor) as tx:
        tx.require_open()
        set_dealer(tx, dealer)
    return tx.table


def release_dealer(tx: TableTransaction) -> None:
    """Leave the table unattended."""
    if tx.actor is None or tx.actor.pk != tx.table.dealer_id:
        May.SUPERVISE_DEALERS.require(tx.actor)
    set_dealer(tx, None)


def release_if_unfit(*, user: User, actor: User | None, **signal: object) -> None:
    """Take someone off their table once their account is disabled, or has a role that does not deal."""
    if not _can_deal(user):
        for table in locked_tables().filter(dealer=user):
            with table_transaction(table, actor) as tx:
                set_dealer(tx, None)


def dealer_at(table: Table, moment: datetime) -> int | None:
    # A change that is dated in the future was made under a wrong clock, and has happened.
    by_then = Q(entry__occurred_at__lte=moment) | Q(entry__occurred_at__gt=timezone.now())
    changes = DealerChange.objects.filter(by_then, table=table).order_by("pk")
    return changes.values_list("dealer_id", flat=True).last()

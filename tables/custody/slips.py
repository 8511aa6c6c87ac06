"""Fills and credits: the pit requests one, the cage issues it, and the table receives it."""

from typing import Any

from django.db.models import QuerySet

from casino.core.db.queries import first_or_404
from casino.core.errors import AgainstRules, Forbidden, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.roles import May
from ledger.versions import reversal
from tables.custody.counts import Chips, chip_fields
from tables.dealers import require_dealer
from tables.kinds import AccountKind, EntryKind
from tables.models import Counter, Slip, SlipStep
from tables.transaction import TableTransaction

Status = Slip.Status


def unfinished_slips() -> QuerySet[Slip]:
    return Slip.objects.filter(status__in=[Status.REQUESTED, Status.ISSUED])


def find_slip(slip_id: int) -> Slip:
    found = Slip.objects.filter(pk=slip_id).select_related("table", "entry")
    return first_or_404(found, "unknown_slip", "There is no slip {slip_id}.", slip_id=slip_id)


def require_chips_for_credit(tx: TableTransaction, credit: Slip) -> None:
    """Refuse a credit above what the tray holds of either set, less the chips on credits that have been issued."""
    issued = list(Slip.objects.filter(table=tx.table, kind=Slip.Kind.CREDIT, status=Status.ISSUED))
    for chip_set, amount_minor in credit.amounts.items():
        promised = sum(slip.amounts[chip_set] for slip in issued)
        what = f"With {currency().grouped(promised)} already issued, a credit" if promised else "A credit"
        held_minor = tx.in_tray_minor(chip_set) - promised
        if amount_minor:
            tx.require_in_tray(amount_minor, what=what, held_minor=held_minor, chip_set=chip_set)


def request_slip(tx: TableTransaction, kind: Slip.Kind, chips: Chips, rolling_chips: Chips | None = None) -> Slip:
    May.REQUEST_SLIP.require(tx.actor)
    tx.require_open()
    slip = Slip(table=tx.table, kind=kind, **chip_fields(chips, rolling_chips))
    if not slip.total_minor:
        raise AgainstRules("invalid_chips", "A {kind} needs at least one chip.", kind=kind)
    if kind == Slip.Kind.CREDIT:
        require_chips_for_credit(tx, slip)
    slip.number = Counter.next_number(kind)
    tx.post(EntryKind.SLIP_REQUESTED, slip)
    return slip


def _at_step(tx: TableTransaction, slip_id: int, *allowed: Status) -> Slip:
    slip = find_slip(slip_id)
    if slip.status not in allowed:
        state = "has not been issued by the cage" if slip.status == Status.REQUESTED else f"has been {slip.status}"
        raise WrongState(f"slip_{slip.status}", "{slip} {state}.", slip=slip, state=state)
    return slip


def advance(tx: TableTransaction, slip: Slip, status: Status, kind: EntryKind, **posting: Any) -> Slip:
    tx.post(kind, SlipStep(slip=slip, status=status), **posting)
    slip.status = status
    slip.save(update_fields=["status"])
    return slip


def issue_slip(tx: TableTransaction, slip_id: int) -> Slip:
    May.ISSUE_SLIP.require(tx.actor)
    slip = _at_step(tx, slip_id, Status.REQUESTED)
    if tx.actor and tx.actor.pk == slip.entry.actor_id:
        raise Forbidden("own_slip", "Nobody issues a slip that they requested.")
    if not tx.table.is_open:
        raise WrongState(
            "table_not_open",
            "{table} has closed, so it cannot receive {slip}. Void the slip.",
            table=tx.table,
            slip=slip,
        )
    if slip.kind == Slip.Kind.CREDIT:
        require_chips_for_credit(tx, slip)
    return advance(tx, slip, Status.ISSUED, EntryKind.SLIP_ISSUED)


def receive_slip(tx: TableTransaction, slip_id: int) -> Slip:
    """Record that an issued slip has reached the table, and its chips have entered or left the tray."""
    require_dealer(tx)
    slip = _at_step(tx, slip_id, Status.ISSUED)
    if tx.actor and slip.steps.filter(entry__actor=tx.actor).exists():
        raise Forbidden("own_slip", "Nobody receives a slip that they issued.")
    for chip_set, amount_minor in slip.amounts.items():
        if amount_minor and slip.kind == Slip.Kind.CREDIT:
            tx.require_in_tray(amount_minor, what="A credit", chip_set=chip_set)
    return post_receipt(tx, slip)


def post_receipt(tx: TableTransaction, slip: Slip, **posting: Any) -> Slip:
    moves = tx.tray_moves(tx.account(AccountKind.CAGE), slip.amounts)
    if slip.kind == Slip.Kind.FILL:
        return advance(tx, slip, Status.RECEIVED, EntryKind.FILL_RECEIVED, moves=moves, **posting)
    return advance(tx, slip, Status.RECEIVED, EntryKind.CREDIT_RECEIVED, moves=reversal(moves), **posting)


def withdraw_slip(tx: TableTransaction, slip_id: int, *, reason: str) -> Slip:
    """Void a slip whose chips have not moved. It keeps its number."""
    May.VOID_SLIP.require(tx.actor)
    slip = _at_step(tx, slip_id, Status.REQUESTED, Status.ISSUED)
    names = {"reverses": slip.pk, "corrects": slip.entry.original_id}
    return advance(tx, slip, Status.VOIDED, EntryKind.SLIP_VOIDED, memo=clean_reason(reason), **names)

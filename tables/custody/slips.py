"""Fills and credits: the pit requests one, the cage issues it, and the table receives it."""

from typing import Any

from django.db.models import QuerySet

from casino.core.errors import AgainstRules, Forbidden, NotFound, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.accounts import require_role
from casino.staff.models import Role
from ledger.journal import Move
from tables.custody.counts import Chips, chips_as_stored
from tables.dealers import require_dealer
from tables.desk import Desk
from tables.kinds import AccountKind, EntryKind
from tables.models import Counter, Slip, SlipStep

Status = Slip.Status


def unfinished_slips() -> QuerySet[Slip]:
    return Slip.objects.filter(status__in=[Status.REQUESTED, Status.ISSUED])


def find_slip(slip_id: int) -> Slip:
    slip = Slip.objects.filter(pk=slip_id).select_related("table", "entry").first()
    if slip is None:
        raise NotFound("unknown_slip", f"There is no slip {slip_id}.")
    return slip


def require_chips_for_credit(desk: Desk, total_minor: int) -> None:
    """Chips on a credit that has been issued are spoken for."""
    desk.flush()
    issued = Slip.objects.filter(table=desk.table, kind=Slip.Kind.CREDIT, status=Status.ISSUED)
    promised = sum(issued.values_list("total_minor", flat=True))
    what = f"With {currency().grouped(promised)} already issued, a credit" if promised else "A credit"
    desk.require_in_tray(total_minor, what=what, held_minor=desk.tray.balance_minor - promised)


def request_slip(desk: Desk, kind: Slip.Kind, chips: Chips) -> Slip:
    desk.require_pit_boss(to=f"request a {kind}")
    desk.require_open()
    stored, total_minor = chips_as_stored(chips)
    if not total_minor:
        raise AgainstRules("invalid_chips", f"A {kind} needs at least one chip.")
    if kind == Slip.Kind.CREDIT:
        require_chips_for_credit(desk, total_minor)
    slip = Slip(table=desk.table, kind=kind, number=Counter.next_number(kind), chips=stored, total_minor=total_minor)
    desk.post(EntryKind.SLIP_REQUESTED, slip)
    return slip


def _at_step(desk: Desk, slip_id: int, *allowed: Status) -> Slip:
    desk.flush()
    slip = find_slip(slip_id)
    if slip.status not in allowed:
        state = "has not been issued by the cage" if slip.status == Status.REQUESTED else f"has been {slip.status}"
        raise WrongState(f"slip_{slip.status}", f"{slip} {state}.")
    return slip


def advance(desk: Desk, slip: Slip, status: Status, kind: EntryKind, **posting: Any) -> Slip:
    desk.post(kind, SlipStep(slip=slip, status=status), **posting)
    desk.flush()
    slip.status = status
    slip.save(update_fields=["status"])
    return slip


def issue_slip(desk: Desk, slip_id: int) -> Slip:
    require_role(desk.actor, Role.CAGE, to="issue a slip")
    slip = _at_step(desk, slip_id, Status.REQUESTED)
    if desk.actor and desk.actor.pk == slip.entry.actor_id:
        raise Forbidden("own_slip", "Nobody issues a slip that they requested.")
    if not desk.table.is_open:
        raise WrongState("table_not_open", f"{desk.table} has closed, so it cannot receive {slip}. Void the slip.")
    if slip.kind == Slip.Kind.CREDIT:
        require_chips_for_credit(desk, slip.total_minor)
    return advance(desk, slip, Status.ISSUED, EntryKind.SLIP_ISSUED)


def receive_slip(desk: Desk, slip_id: int) -> Slip:
    """The issued slip reaches the table, and its chips go into the tray or leave it."""
    require_dealer(desk)
    slip = _at_step(desk, slip_id, Status.ISSUED)
    if desk.actor and slip.steps.filter(entry__actor=desk.actor).exists():
        raise Forbidden("own_slip", "Nobody receives a slip that they issued.")
    if slip.kind == Slip.Kind.CREDIT:
        desk.require_in_tray(slip.total_minor, what="A credit")
    return post_receipt(desk, slip)


def post_receipt(desk: Desk, slip: Slip, **posting: Any) -> Slip:
    kind = EntryKind.FILL_RECEIVED if slip.kind == Slip.Kind.FILL else EntryKind.CREDIT_RECEIVED
    move = Move(desk.tray, desk.account(AccountKind.CAGE), slip.into_tray_minor)
    return advance(desk, slip, Status.RECEIVED, kind, moves=[move], **posting)


def withdraw_slip(desk: Desk, slip_id: int, *, reason: str) -> Slip:
    """Void a slip whose chips have not moved. It keeps its number."""
    require_role(desk.actor, Role.PIT_BOSS, Role.CAGE, to="void a slip")
    slip = _at_step(desk, slip_id, Status.REQUESTED, Status.ISSUED)
    names = {"reverses": slip.pk, "corrects": slip.entry.original_id}
    return advance(desk, slip, Status.VOIDED, EntryKind.SLIP_VOIDED, memo=clean_reason(reason), **names)

"""Fills and credits: the pit requests one, the cage issues it, and the table receives it."""

from collections.abc import Iterable

from django.db.models import QuerySet

from casino.core.errors import AgainstRules, Forbidden, NotFound, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.accounts import require_role
from casino.staff.models import Role
from ledger.journal import Move, Stamp
from tables.custody.counts import Chips, chips_as_stored, count_since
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


def request_slip(desk: Desk, kind: Slip.Kind, chips: Chips) -> Slip:
    desk.require_pit_boss(to=f"request a {kind}")
    desk.require_open()
    stored, total_minor = chips_as_stored(chips)
    if not total_minor:
        raise AgainstRules("invalid_chips", f"A {kind} needs at least one chip.")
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


def _advance(
    desk: Desk,
    slip: Slip,
    status: Status,
    kind: EntryKind,
    moves: Iterable[Move] = (),
    *,
    stamp: Stamp | None = None,
    memo: str = "",
    reverses: int | None = None,
) -> Slip:
    desk.post(kind, SlipStep(slip=slip, status=status), moves, stamp=stamp, memo=memo, reverses=reverses)
    slip.status = status
    slip.save(update_fields=["status"])
    return slip


def issue_slip(desk: Desk, slip_id: int) -> Slip:
    require_role(desk.actor, Role.CAGE, to="issue a slip")
    slip = _at_step(desk, slip_id, Status.REQUESTED)
    if desk.actor and desk.actor.pk == slip.entry.actor_id:
        raise Forbidden("own_slip", "Nobody issues a slip that they requested.")
    return _advance(desk, slip, Status.ISSUED, EntryKind.SLIP_ISSUED)


def receive_slip(desk: Desk, slip_id: int) -> Slip:
    """The issued slip reaches the table, and its chips go into the tray or leave it."""
    require_dealer(desk)
    slip = _at_step(desk, slip_id, Status.ISSUED)
    if desk.actor and slip.steps.filter(entry__actor=desk.actor).exists():
        raise Forbidden("own_slip", "Nobody receives a slip that they issued.")
    if slip.kind == Slip.Kind.CREDIT and slip.total_minor > desk.tray.balance_minor:
        money = currency().grouped
        raise AgainstRules(
            "tray_too_low",
            f"{slip} is for {money(slip.total_minor)}, and the books put {money(desk.tray.balance_minor)} in the tray.",
        )
    kind = EntryKind.FILL_RECEIVED if slip.kind == Slip.Kind.FILL else EntryKind.CREDIT_RECEIVED
    return _advance(
        desk, slip, Status.RECEIVED, kind, [Move(desk.tray, desk.account(AccountKind.CAGE), slip.into_tray_minor)]
    )


def void_slip(desk: Desk, slip_id: int, *, reason: str) -> Slip:
    """A voided slip keeps its number. Voiding a received one says that its chips never moved."""
    require_role(desk.actor, Role.PIT_BOSS, Role.CAGE, to="void a slip")
    slip, memo = _at_step(desk, slip_id, Status.REQUESTED, Status.ISSUED, Status.RECEIVED), clean_reason(reason)
    if slip.status != Status.RECEIVED:
        return _advance(desk, slip, Status.VOIDED, EntryKind.SLIP_VOIDED, memo=memo)
    desk.require_pit_boss(to="void a slip that has been received")
    receipt = slip.steps.get(status=Status.RECEIVED).entry
    chips = desk.account(AccountKind.OVER_SHORT) if count_since(receipt) else desk.tray
    return _advance(
        desk,
        slip,
        Status.VOIDED,
        EntryKind.FILL_REVERSED if slip.kind == Slip.Kind.FILL else EntryKind.CREDIT_REVERSED,
        [Move(desk.account(AccountKind.CAGE), chips, slip.into_tray_minor)],
        stamp=desk.stamp_like(Stamp.of(receipt)),
        memo=memo,
        reverses=receipt.pk,
    )

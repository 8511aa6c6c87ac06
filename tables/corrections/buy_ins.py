"""Voiding a buy-in that was keyed in error."""

from casino.core.errors import NotFound, WrongState
from casino.core.text import clean_reason
from ledger.journal import Move, Stamp
from tables.custody.counts import count_since
from tables.desk import Desk
from tables.kinds import AccountKind, EntryKind
from tables.models import BoxCount, BuyIn, BuyInVoid, Position
from tables.state import Stay


def find_buy_in(buy_in_id: int) -> BuyIn:
    buy_in = BuyIn.objects.filter(pk=buy_in_id).select_related("entry", "position__table").first()
    if buy_in is None:
        raise NotFound("unknown_buy_in", f"There is no buy-in {buy_in_id}.")
    return buy_in


def void_buy_in(desk: Desk, buy_in: BuyIn, *, reason: str) -> BuyInVoid:
    """A tray or box that has been counted since stays as counted; its over/short takes the reversal."""
    desk.require_pit_boss(to="void a buy-in")
    desk.flush()
    if BuyInVoid.objects.filter(buy_in=buy_in).exists():
        raise WrongState("already_void", f"Buy-in {buy_in.pk} is already void.")
    entry, over_short = buy_in.entry, desk.account(AccountKind.OVER_SHORT)
    assert entry.period is not None
    chips = over_short if count_since(entry) else desk.tray
    counted = BoxCount.objects.filter(box=entry.period).exists()
    cash = over_short if counted else desk.journal.account(AccountKind.DROP_BOX, entry.period)
    void = BuyInVoid(buy_in=buy_in)
    desk.post(
        EntryKind.BUY_IN_VOIDED,
        void,
        [] if chips is cash else [Move(chips, cash, buy_in.amount_minor)],
        stamp=desk.stamp_like(Stamp.of(entry)),
        memo=clean_reason(reason),
        reverses=entry.pk,
    )
    desk.add_to_day(entry.gaming_day, drop_minor=-buy_in.amount_minor)
    if here := desk.present(Stay.load(Position.objects.filter(pk=buy_in.position_id))[0]):
        here.gain_chips(-buy_in.amount_minor)
    return void

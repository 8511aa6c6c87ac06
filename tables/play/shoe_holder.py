"""At a full table the shoe goes round the patrons. Tracking it moves no money and never blocks a hand."""

from collections import Counter
from collections.abc import Iterable

from casino.core.errors import WrongState
from tables.baccarat import Winner
from tables.dealers import require_dealer
from tables.desk import Desk
from tables.kinds import EntryKind
from tables.models import Table


def _hand_on(desk: Desk, *, skipping: int) -> None:
    """Give the shoe to the first seated patron, going round from `skipping` seats after its holder."""
    table = desk.table
    if table.kind != Table.Kind.FULL:
        return
    seated = {stay.seat for stay in desk.stays.values() if not stay.behind}
    start = table.seats.index(table.shoe_holder) + skipping if table.shoe_holder else 0
    holder = next((seat for seat in table.seats[start:] + table.seats[:start] if seat in seated), "")
    if holder != table.shoe_holder:
        desk.change_table(shoe_holder=holder)


def keep_with_a_patron(desk: Desk) -> None:
    _hand_on(desk, skipping=0)


def after_hand(desk: Desk, winner: Winner) -> None:
    if winner is Winner.PLAYER:
        _hand_on(desk, skipping=1)


def pass_shoe(desk: Desk) -> None:
    require_dealer(desk)
    passing = desk.table.shoe_holder
    if desk.table.kind != Table.Kind.FULL:
        raise WrongState("dealer_keeps_shoe", f"At a {desk.table.kind} table the dealer keeps the shoe.")
    if not passing:
        raise WrongState("nobody_holds_shoe", "Nobody is seated, so nobody holds the shoe.")
    desk.require_between_hands()
    _hand_on(desk, skipping=1)
    desk.post(EntryKind.SHOE_PASSED, memo=f"Seat {passing} passed the shoe to seat {desk.table.shoe_holder}.")


def player_cards_go_to(table: Table, player_bets: Iterable[tuple[str, int, int]]) -> str | None:
    """The seat of the largest Player bettor, the first round the table if equal. A bet is (seat, position, stake)."""
    staked: Counter[tuple[str, int]] = Counter()
    for seat, position, stake_minor in player_bets:
        staked[seat, position] += stake_minor
    if table.kind != Table.Kind.FULL or not staked:
        return None
    return min(staked, key=lambda bettor: (-staked[bettor], table.seats.index(bettor[0])))[0]

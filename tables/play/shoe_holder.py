"""At a full table the shoe goes round the patrons. Tracking it moves no money and never blocks a hand."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from casino.core.errors import WrongState
from ledger.models import Entry
from tables.baccarat import Winner
from tables.dealers import require_dealer
from tables.kinds import EntryKind
from tables.models import Departure, Hand, HeldEntry, Position, Shoe, Table, time_of
from tables.transaction import TableTransaction


class Seating(NamedTuple):
    at: datetime
    entry_id: int
    seat: str
    change: int  # +1 as a patron takes the seat, and -1 as they give it up.


def _next_holder(table: Table, holder: str, seated: Collection[str], *, skipping: int) -> str:
    """Return the first occupied seat, going round from `skipping` seats after the holder."""
    start = table.seats.index(holder) + skipping if holder else 0
    return next((seat for seat in table.seats[start:] + table.seats[:start] if seat in seated), "")


def _hand_on(tx: TableTransaction, *, skipping: int) -> None:
    table = tx.table
    if table.kind != Table.Kind.FULL:
        return
    occupied = {seated.seat for seated in tx.seated_patrons.values() if not seated.behind}
    holder = _next_holder(table, table.shoe_holder, occupied, skipping=skipping)
    if holder != table.shoe_holder:
        tx.change_table(shoe_holder=holder)


def keep_with_a_patron(tx: TableTransaction) -> None:
    _hand_on(tx, skipping=0)


def after_hand(tx: TableTransaction, winner: Winner) -> None:
    if winner is Winner.PLAYER:
        _hand_on(tx, skipping=1)


def pass_shoe(tx: TableTransaction) -> None:
    require_dealer(tx)
    passing = tx.table.shoe_holder
    if tx.table.kind != Table.Kind.FULL:
        raise WrongState("dealer_keeps_shoe", "At a {kind} table the dealer keeps the shoe.", kind=tx.table.kind)
    if tx.backdated:
        # The table may have moved on since, and `replay` finds who had the shoe then.
        _hand_on(tx, skipping=1)
        tx.post(EntryKind.SHOE_PASSED, memo="The shoe was passed to the next patron.")
        return
    if not passing:
        raise WrongState("nobody_holds_shoe", "Nobody is seated, so nobody holds the shoe.")
    tx.require_between_hands()
    _hand_on(tx, skipping=1)
    tx.post(EntryKind.SHOE_PASSED, memo=f"Seat {passing} passed the shoe to seat {tx.table.shoe_holder}.")


def _passes_since(shoe: Shoe) -> list[tuple[datetime, int]]:
    """Return the time and id of each Player win and pass, held ones included. A correction moves nothing back."""
    table, fields = shoe.table_id, ("entry__occurred_at", "pk")
    hands = Hand.objects.filter(shoe__table=table, shoe__number__gte=shoe.number, shoe__imported=False)
    passed = Entry.objects.filter(book=table, gaming_day__gte=shoe.first_day, kind=EntryKind.SHOE_PASSED)
    return [
        *hands.filter(winner=Winner.PLAYER.value, entry__corrects=None).values_list(*fields),
        *passed.values_list("occurred_at", "pk"),
        *HeldEntry.objects.filter(table=table, passes_shoe=True, decisions__held=None).values_list(*fields),
    ]


def _seatings_since(shoe: Shoe) -> list[Seating]:
    """Return each arrival and departure of those who have had a seat since this shoe began."""
    left = Departure.objects.filter(pk__gt=shoe.entry.period or 0).values("position")
    seated = Position.objects.standing().filter(table=shoe.table_id, behind=False, imported=False)
    fields = ("seat", time_of(), "pk", time_of("departure__"), "departure")
    changes = []
    for seated_patrons in (seated.filter(pk__in=left), seated.filter(occupancy__table=shoe.table_id)):
        for seat, sat_at, position, left_at, departure in seated_patrons.values_list(*fields):
            changes.append(Seating(sat_at, position, seat, 1))
            changes += [Seating(left_at, departure, seat, -1)] if departure else []
    return changes


def holders_since(table: Table, since: datetime, also: Iterable[Seating] = ()) -> dict[int | None, str]:
    """Replay seatings and passes of the shoe, to find which seat held it.

    Return the first holder of each later shoe by its id, and the present holder under None. The result is empty if the
    table has had no shoe.
    """
    shoes = (
        table.shoes.filter(first_holder__isnull=False).alias(at=time_of()).select_related("entry").order_by("number")
    )
    first = shoes.filter(at__lt=since).last() or shoes.first()
    if first is None:
        return {}
    later = shoes.filter(number__gt=first.number).in_bulk()
    events = [*_seatings_since(first), *also, *(Seating(at, pk, "", 0) for at, pk in _passes_since(first))]
    events += [Seating(shoe.occurred_at, pk, "", 0) for pk, shoe in later.items()]
    holder, seated, holders = first.first_holder or "", Counter[str](), dict[int | None, str]()
    for at, pk, seat, change in sorted(events):
        seated[seat] += change
        if pk in later and not change:
            holders[pk] = holder
        elif (at, pk) > (first.occurred_at, first.pk):
            holder = _next_holder(table, holder, +seated, skipping=0 if change else 1)
    return holders | {None: _next_holder(table, holder, +seated, skipping=0)}


def replay(tx: TableTransaction, *, since: datetime) -> None:
    """Work out again which seat holds the shoe, after something has been entered out of order."""
    if tx.table.kind != Table.Kind.FULL:
        return
    for shoe_id, holder in holders_since(tx.table, since).items():
        if shoe_id:
            Shoe.objects.filter(pk=shoe_id).exclude(first_holder=holder).update(first_holder=holder)
        else:
            tx.change_table(shoe_holder=holder)


def player_cards_go_to(table: Table, player_bets: Iterable[tuple[str, int, int]]) -> str | None:
    """Return the seat of the largest Player bettor, or the first if equal. A bet is (seat, position, stake)."""
    staked: Counter[tuple[str, int]] = Counter()
    for seat, position, stake_minor in player_bets:
        staked[seat, position] += stake_minor
    if table.kind != Table.Kind.FULL or not staked:
        return None
    return min(staked, key=lambda bettor: (-staked[bettor], table.seats.index(bettor[0])))[0]

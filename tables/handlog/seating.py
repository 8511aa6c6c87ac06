"""Who sits where during one imported shoe."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from casino.core.text import lookup_key
from tables.commission import ious
from tables.desk import Desk
from tables.handlog.play import LoggedBet
from tables.models import CommissionPayment, Patron
from tables.play import seats
from tables.play.settlement import PlacedBet
from tables.state import Stay


class Bettor(NamedTuple):
    seat: str
    patron: str
    # Bets with neither seat nor patron are each taken to be someone else's.
    stranger: int


@lru_cache(maxsize=4096)
def _bettor(seat: str, patron: str, stranger: int) -> Bettor:
    return Bettor(seat, lookup_key(patron), stranger)


def bettors(bets: Sequence[LoggedBet]) -> list[Bettor]:
    return [_bettor(bet.seat, bet.patron, 0 if bet.seat or bet.patron else place) for place, bet in enumerate(bets, 1)]


class Seating:
    def __init__(self, desk: Desk, find_patron: Callable[[str], Patron], *, named_seats: set[str]) -> None:
        self._desk = desk
        self._find_patron = find_patron
        self._stays: dict[Bettor, Stay] = {}
        self._spare_seats = [seat for seat in desk.table.seats if seat not in named_seats]

    def place(self, bets: Sequence[LoggedBet]) -> list[PlacedBet]:
        """Seat a hand's newcomers. One who takes a seat ends the stay of anyone there who is not betting."""
        betting = bettors(bets)
        for bettor, bet in zip(betting, bets, strict=True):
            if bettor not in self._stays:
                for other in [other for other in self._stays if other.seat == bet.seat != "" and other not in betting]:
                    seats.end_stay(self._desk, self._stays.pop(other))
                self._stays[bettor] = self._sit(bet)
        return [PlacedBet(self._stays[who], bet.wager, bet.stake_minor) for who, bet in zip(betting, bets, strict=True)]

    def clear(self) -> None:
        """Collect every IOU as the shoe ends, and end every stay."""
        stays = list(self._stays.values())
        ious.collect(self._desk, stays, CommissionPayment.Occasion.SHOE_END, {})
        for stay in stays:
            seats.end_stay(self._desk, stay)
        self._stays.clear()

    def _sit(self, bet: LoggedBet) -> Stay:
        seat = bet.seat or (self._spare_seats.pop(0) if self._spare_seats else self._desk.table.seats[-1])
        is_taken = any(stay.seat == seat and not stay.behind for stay in self._stays.values())
        patron = self._find_patron(bet.patron) if bet.patron else None
        return seats.begin_stay(self._desk, seat, patron, behind=is_taken)

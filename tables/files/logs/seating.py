"""Seating patrons during one imported shoe, from the bets that the log shows."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from casino.core.text import lookup_key
from tables.credit import ious
from tables.files.logs.play import LoggedBet
from tables.models import CommissionPayment, Patron
from tables.play import seats
from tables.play.settlement import PlacedBet
from tables.state import SeatedPatron
from tables.transaction import TableTransaction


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
    def __init__(self, tx: TableTransaction, find_patron: Callable[[str], Patron], *, named_seats: set[str]) -> None:
        self._tx = tx
        self._find_patron = find_patron
        self._seated_patrons: dict[Bettor, SeatedPatron] = {}
        self._spare_seats = [seat for seat in tx.table.seats if seat not in named_seats]

    def place(self, bets: Sequence[LoggedBet]) -> list[PlacedBet]:
        """Seat a hand's newcomers and return its bets. A newcomer displaces anyone on the seat who is not betting."""
        betting = bettors(bets)
        for bettor, bet in zip(betting, bets, strict=True):
            if bettor not in self._seated_patrons:
                for other in [
                    other for other in self._seated_patrons if other.seat == bet.seat != "" and other not in betting
                ]:
                    seats.record_departure(self._tx, self._seated_patrons.pop(other))
                self._seated_patrons[bettor] = self._sit(bet)
        return [
            PlacedBet(self._seated_patrons[who], bet.wager, bet.stake_minor)
            for who, bet in zip(betting, bets, strict=True)
        ]

    def clear(self) -> None:
        """Collect every IOU as the shoe ends, and record that every patron has left."""
        seated_patrons = list(self._seated_patrons.values())
        ious.collect(self._tx, seated_patrons, CommissionPayment.Occasion.SHOE_END, {})
        for seated in seated_patrons:
            seats.record_departure(self._tx, seated)
        self._seated_patrons.clear()

    def _sit(self, bet: LoggedBet) -> SeatedPatron:
        seat = bet.seat or (self._spare_seats.pop(0) if self._spare_seats else self._tx.table.seats[-1])
        is_taken = any(seated.seat == seat and not seated.behind for seated in self._seated_patrons.values())
        patron = self._find_patron(bet.patron) if bet.patron else None
        return seats.record_arrival(self._tx, seat, patron, behind=is_taken)

"""Entries that belong to a patron's position, and so may have been keyed at the wrong seat."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import F, Q

from casino.core.errors import AgainstRules
from ledger.models import Entry, Record
from tables.corrections.base import Correctable, Correction, Details
from tables.models import BuyIn, Departure, Position, TrayCount, time_of
from tables.play.late import CLOCK_SLACK
from tables.play.seats import seat_label
from tables.ratings.cash import post_buy_in, void_buy_in


class AtASeat(Correctable):
    position: Position
    counted_by: TrayCount | None

    def place_among_counts(self) -> int:
        return (self.counted_by.entry if self.counted_by else self.entry).original_id

    def details(self) -> Details:
        return {"seat": self.position.seat, "position": self.position.pk, "occurred_at": self.entry.occurred_at}

    def comes_after(self) -> Iterable[Record]:
        return [self.position]

    def comes_before(self) -> Iterable[Record]:
        return Departure.objects.standing().filter(position=self.position)

    def present(self) -> list[Position]:
        """Return everyone who was at the table when the entry was made or, if it came late, when it happened."""
        place, at = self.entry.original_id, self.entry.occurred_at
        positions = Position.objects.standing().filter(table=self.entry.book_id, imported=False).in_order()
        there = list(positions.before(place).exclude(departure__pk__lt=place).select_related("patron"))
        came_late = Entry.objects.filter(pk=place, recorded_at__gt=F("occurred_at") + CLOCK_SLACK).exists()
        if came_late or self.position not in there:
            timed = positions.alias(sat_at=time_of(), left_at=time_of("departure__"))
            by_time = Q(Q(departure=None) | Q(left_at__gt=at), sat_at__lte=at)
            return list(timed.filter(by_time | Q(pk=self.position.pk)).select_related("patron"))
        return there

    def resolve(self, fix: Correction, changes: Details) -> Details:
        there = self.present()
        if "seat" in changes:
            seat = seat_label(fix.table_tx, changes["seat"], AgainstRules)
            there = [position for position in there if position.seat == seat]
        if "position" in changes or "seat" not in changes:
            wanted = changes.get("position", self.position.pk)
            there = [position for position in there if position.pk == wanted]
        there = [position for position in there if not position.behind] or there
        if not there:
            code = "position_not_here" if "position" in changes else "seat_empty"
            raise AgainstRules(code, "Nobody was there when this entry was made.")
        if len(there) > 1:
            raise AgainstRules(
                "position_needed", "Several patrons stood behind seat {seat}; give the position.", seat=there[0].seat
            )
        return super().resolve(fix, changes) | {"seat": there[0].seat, "position": there[0].pk}


class BuyInEntry(AtASeat):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.buy_in = BuyIn.objects.select_related("position").get(pk=entry.pk)
        assert self.buy_in.position is not None
        self.position, self.counted_by = self.buy_in.position, self.buy_in.counted_by

    def details(self) -> Details:
        return {"amount_minor": self.buy_in.amount_minor} | super().details()

    def reverse(self, fix: Correction) -> None:
        void_buy_in(fix.table_tx, self.buy_in, fix.reason)
        fix.gain_chips(self.position, -self.buy_in.amount_minor)

    def enter(self, fix: Correction, *, amount_minor: int, position: int, occurred_at: datetime, seat: str) -> None:
        buyer = Position.objects.get(pk=position)
        buy_in = BuyIn(position=buyer, amount_minor=amount_minor, counted_by=self.counted_by)
        post_buy_in(fix.table_tx, buy_in, **fix.replacing(self.entry, occurred_at))
        fix.gain_chips(buyer, amount_minor, bought=True)

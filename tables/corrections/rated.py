"""Correcting ratings, and the buy-ins that a rated table takes with no seat."""

from datetime import datetime
from typing import Any

from ledger.models import Entry
from tables.corrections.base import Correction, Details, OfAnyPatron
from tables.kinds import EntryKind
from tables.models import LONGEST_RATING, BuyIn, Rating, TrayCount
from tables.patrons.cards import find_patron
from tables.ratings import actions
from tables.ratings.cash import post_buy_in, void_buy_in

_RATING_DETAILS = (
    *("started_at", "ended_at", "average_bet_minor", "side", "side_bet_minor", "side_wager"),
    *("cash_in_minor", "chips_in_minor", "chips_out_minor"),
)


class RatingEntry(OfAnyPatron):
    instead_of_restoring = "Enter the rating again."

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.rating = Rating.objects.select_related("patron").get(pk=entry.pk)

    def details(self) -> Details:
        """Return the rating's details. It has no one average bet if that changed during the visit."""
        patron, averages = self.rating.patron, {amount_minor for _, amount_minor in self.rating.bets if amount_minor}
        details = {"patron": patron and patron.card} | {name: getattr(self.rating, name) for name in _RATING_DETAILS}
        return details | ({"average_bet_minor": None} if len(averages) > 1 else {})

    def replace(self, fix: Correction, *, patron: str | None, **details: Any) -> None:
        was = self.details()
        changes = {name: value for name, value in details.items() if value != was[name]}
        changes |= {"closed_with_table": False} if "ended_at" in changes else {}
        if "started_at" in changes and "ended_at" not in changes and self.rating.closed_with_table:
            # It ran until its table closed, but for no longer than a rating can from its start.
            closers = TrayCount.objects.standing().filter(table=self.rating.table_id, purpose=TrayCount.Purpose.CLOSER)
            if closer := closers.after(self.rating.pk).in_order().first():
                changes["ended_at"] = min(closer.occurred_at, changes["started_at"] + LONGEST_RATING)
        actions.revise(fix.table_tx, self.rating, fix.reason, EntryKind.AMENDED, card=patron, **changes)

    def remove(self, fix: Correction) -> None:
        fix.reverse(self.entry, EntryKind.RATING_VOIDED)
        if self.rating.brought_in:
            return
        spans, filed_in = actions.spans_under(self.rating, fix.tx.now), self.entry.period or 0
        actions.follow_change(fix.table_tx, self.rating, spans, fix.reason, cash_changed=True, filed_in=filed_in)


class SeatlessBuyInEntry(OfAnyPatron):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.buy_in = BuyIn.objects.select_related("patron").get(pk=entry.pk)

    def place_among_counts(self) -> int:
        return (self.buy_in.counted_by.entry if self.buy_in.counted_by else self.entry).original_id

    def details(self) -> Details:
        patron, amount_minor = self.buy_in.patron, self.buy_in.amount_minor
        return {"patron": patron and patron.card, "amount_minor": amount_minor, "occurred_at": self.entry.occurred_at}

    def reverse(self, fix: Correction) -> None:
        void_buy_in(fix.table_tx, self.buy_in, fix.reason)

    def enter(self, fix: Correction, *, patron: str | None, amount_minor: int, occurred_at: datetime) -> None:
        buyer = find_patron(patron) if patron else None
        buy_in = BuyIn(patron=buyer, amount_minor=amount_minor, counted_by=self.buy_in.counted_by)
        post_buy_in(fix.table_tx, buy_in, **fix.replacing(self.entry, occurred_at))

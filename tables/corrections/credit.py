"""Correcting markers, and IOUs entered by hand. Each version has an account of its own, to which payments are moved."""

from datetime import date, datetime
from typing import Any

from casino.core.days import Days
from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from ledger.journal import Move
from ledger.models import Account, Entry, Record, Transfer
from tables.corrections.base import Correctable, Correction, Details, FollowsAPatron
from tables.corrections.debt_history import DebtHistory
from tables.corrections.payments import MarkerPaymentEntry
from tables.credit.debts import post_iou
from tables.credit.marker_numbers import standing_with_old_numbers
from tables.kinds import AccountKind, EntryKind
from tables.models import (
    CommissionPayment,
    DebtSettlement,
    Departure,
    Marker,
    MarkerPayment,
    OpeningIou,
    Patron,
    Position,
    WriteOff,
)
from tables.patrons.cards import find_patron, patron_with_card


class _DebtEntry(Correctable):
    record: Marker | OpeningIou
    is_brought_in = True

    def details(self) -> Details:
        details = {"patron": self.record.patron.card, "amount_minor": self.record.amount_minor}
        if not self.is_brought_in:
            return details | {"occurred_at": self.entry.occurred_at}
        days = Days()
        # Its own time is when the debt arose, so the day on which it was entered shows only in its filing.
        on_its_day = days.at(self.entry.occurred_at).day == self.entry.gaming_day
        entered_at = self.entry.occurred_at if on_its_day else days.named(self.entry.gaming_day).starts_at
        since = days.at(self.entry.occurred_at).day
        return details | {"since": since, "note": self.entry.memo, "occurred_at": entered_at}

    def resolve(self, fix: Correction, changes: Details) -> Details:
        details = super().resolve(fix, changes)
        currency().check(details["amount_minor"])
        card = details["patron"]
        patron = patron_with_card(card, fix.tx.journal) if self.is_brought_in else find_patron(card)
        return details | {"patron": patron.card}

    def neighbours(self) -> tuple[Entry | None, Entry | None]:
        return (None, None) if self.is_brought_in else super().neighbours()

    def comes_before(self) -> list[Record]:
        """Return the debt's payments and write-offs."""
        account = Account.objects.filter(book=self.entry.book_id, holder=self.entry.pk)
        paying = Transfer.objects.filter(credit__in=account).values("entry")
        models = (MarkerPayment, CommissionPayment, DebtSettlement, WriteOff)
        return [record for model in models for record in model.objects.standing().filter(pk__in=paying)]

    def _as_brought_in(self, fix: Correction, occurred_at: datetime, since: date, note: str) -> Details:
        was, days = self.details(), fix.tx.days
        posting = fix.replacing(self.entry, None if occurred_at == was["occurred_at"] else occurred_at)
        stamp = posting["stamp"]
        if since == was["since"] and (since == self.entry.gaming_day or since > stamp.gaming_day):
            return posting | {"memo": note and clean_reason(note)}
        if since > stamp.gaming_day:
            raise AgainstRules(
                "invalid_day",
                "{since} is after {gaming_day}, when the debt was brought in.",
                since=since,
                gaming_day=stamp.gaming_day,
            )
        stamp = stamp._replace(occurred_at=days.named(since).starts_at)
        return posting | {"stamp": stamp, "memo": note and clean_reason(note)}


class OpeningIouEntry(_DebtEntry):
    void_kind = EntryKind.OPENING_IOU_VOIDED
    debt_kinds = (AccountKind.COMMISSION_DUE,)

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.record = OpeningIou.objects.select_related("patron").get(pk=entry.pk)

    def enter(self, fix: Correction, *, patron: str, amount_minor: int, **when: Any) -> None:
        post_iou(fix.tx, EntryKind.OPENING_IOU, find_patron(patron), amount_minor, **self._as_brought_in(fix, **when))


class UnpaidCommissionEntry(OpeningIouEntry):
    void_kind = EntryKind.UNPAID_COMMISSION_VOIDED
    is_brought_in = False

    def enter(self, fix: Correction, *, patron: str, amount_minor: int, **when: Any) -> None:
        posting = fix.replacing(self.entry)
        posting["stamp"] = posting["stamp"]._replace(occurred_at=when["occurred_at"])
        post_iou(fix.tx, EntryKind.UNPAID_COMMISSION, find_patron(patron), amount_minor, **posting)


def _is_seat_of(position: Position | None, patron: Patron) -> bool:
    return position is not None and position.patron_id in patron.card_ids()


class MarkerEntry(_DebtEntry, FollowsAPatron):
    record: Marker
    void_kind = EntryKind.MARKER_VOIDED
    debt_kinds = (AccountKind.MARKERS,)

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.record = Marker.objects.select_related("patron", "position").get(pk=entry.pk)
        self.is_brought_in = self.record.is_brought_in
        # A marker that moves to a patron who had no seat under their card keeps its position, but not its chips.
        self._was_the_patrons_seat = _is_seat_of(self.record.position, self.record.patron)
        self.patron_corrected = self.record.patron_corrected

    def has_patron_from_another_record(self) -> bool:
        return self.record.position is not None

    def details(self) -> Details:
        """Give a void marker its seat's patron, who may have been corrected since."""
        seated = self.record.position and self.record.position.patron
        follows = seated and not self.record.patron_corrected and self.is_void()
        return super().details() | ({"patron": seated.card} if seated and follows else {})

    def comes_after(self) -> list[Record]:
        return [self.record.position] if self.record.position else []

    def comes_before(self) -> list[Record]:
        left = Departure.objects.standing().filter(position=self.record.position_id or 0)
        return [*super().comes_before(), *left]

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        if not self.is_brought_in:
            fix.table_tx.add_to_day(self.entry.gaming_day, drop_minor=-self.record.amount_minor)
            if self.record.position and self._was_the_patrons_seat:
                fix.gain_chips(self.record.position, -self.record.amount_minor)

    def enter(self, fix: Correction, *, patron: str, amount_minor: int, **when: Any) -> None:
        tx, was = fix.tx, self.record
        revision = Marker.next_revision(number=was.number)
        marker = Marker(number=was.number, revision=revision, patron=find_patron(patron), amount_minor=amount_minor)
        marker.old_number, marker.old_key = was.old_number, was.old_key
        marker.patron_corrected = self.patron_corrected
        for other in standing_with_old_numbers([was.old_number] if was.old_number else []).values():
            text = "Marker {number} has been brought in again since, as entry {other}; void or correct that."
            raise WrongState("already_replaced", text, number=other.label, other=other.pk)
        if self.is_brought_in:
            source, posting = tx.account(AccountKind.OPENING_BALANCES), self._as_brought_in(fix, **when)
        else:
            if amount_minor > was.amount_minor:
                fix.require_in_tray(self.entry, amount_minor, what="A marker")
            source, posting = fix.table_tx.tray, fix.replacing(self.entry, when["occurred_at"])
            marker.position = self._position_for(marker.patron)
            marker.patron_corrected |= marker.position != was.position
            fix.table_tx.add_to_day(posting["stamp"].gaming_day, drop_minor=amount_minor)
            if marker.position and _is_seat_of(marker.position, marker.patron):
                fix.gain_chips(marker.position, amount_minor, bought=True)
        debt = tx.journal.account(AccountKind.MARKERS, tx.journal.next_entry_id(), marker.patron_id)
        tx.post(EntryKind.MARKER_ISSUED, marker, [Move(debt, source, amount_minor)], **posting)
        if marker.patron_id != was.patron_id:
            self._carry_payments_over(fix, debt.id)

    def _position_for(self, patron: Patron) -> Position | None:
        """Return the patron's position when the marker was issued, or else the one at which it was keyed."""
        place, positions = self.entry.original_id, Position.objects.standing()
        keyed_at = positions.filter(markers=place).first()
        if _is_seat_of(keyed_at, patron):
            return keyed_at
        theirs = positions.filter(patron__in=patron.card_ids(), table=self.entry.book_id, imported=False, pk__lt=place)
        found = theirs.exclude(departure__pk__lt=place).order_by("pk").first()
        return found or keyed_at or Position.objects.filter(markers=self.entry.pk).first()

    def find_seat_again(self, fix: Correction) -> None:
        """Keep the marker's patron, and put it at their seat, now that a seating has been corrected."""
        was = self.record
        position = self._position_for(was.patron)
        if (position, _is_seat_of(position, was.patron)) != (was.position, self._was_the_patrons_seat):
            self.replace(fix, **self.details())

    def _carry_payments_over(self, fix: Correction, account_id: int) -> None:
        """Move to the right patron each payment that can only have been for this marker."""
        history = DebtHistory(AccountKind.MARKERS, [account_id], since=self.entry.original_id, as_keyed=True)
        for payment, patron_id in list(history.payments_for_others()):
            with fix.in_book(payment.entry.book_id):
                wrong = MarkerPaymentEntry(payment.entry)
                wrong.replace(fix, **wrong.details() | {"patron": Patron.objects.get(pk=patron_id).card})

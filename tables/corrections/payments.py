"""Correcting payments of markers and commission, settlements and write-offs."""

from collections.abc import Iterable
from datetime import date, datetime

from django.db.models import Q

from casino.core.errors import AgainstRules
from casino.core.house import currency
from ledger.journal import Move
from ledger.models import Account, Entry, Record, original_id
from ledger.versions import filed_under
from tables.corrections.base import Correctable, Correction, Details, FollowsAPatron
from tables.corrections.debt_history import DebtHistory, lock_debts, moved_rolling_chips, paid_into
from tables.corrections.debtors import Debtors, Payment, amount_of, marker_named
from tables.corrections.positions import AtASeat
from tables.credit import debts
from tables.credit.marker_numbers import real_number
from tables.credit.repayment import payment_moves
from tables.kinds import AccountKind, EntryKind
from tables.models import (
    CageMeans,
    CommissionPayment,
    DebtSettlement,
    Marker,
    MarkerPayment,
    OpeningIou,
    Position,
    WriteOff,
)
from tables.patrons.cards import find_patron
from tables.patrons.people import MergeHistory, card_ids_of

Means = MarkerPayment.Means


def _too_much(owed_minor: int, amount_minor: int, *, code: str = "amount_out_of_range") -> AgainstRules:
    money = currency().grouped
    return AgainstRules(
        code,
        "Only {owed} was owed at the time, not {amount}. If the debt was keyed wrongly too, correct that first.",
        owed=money(owed_minor),
        amount=money(amount_minor),
    )


def _moves_of(fix: Correction, entry: Entry, payment: Payment, history: DebtHistory, *, had_minor: int) -> list[Move]:
    """Work out a corrected payment's transfers, from the debts as they stood when the original was made.

    `had_minor` is an amount known to have changed hands.
    """
    place, amount_minor = entry.original_id, amount_of(payment)
    shares = history.shares_at(place)
    if (history.excess[place] and amount_minor > had_minor) or shares.paid.total() != amount_minor:
        code = "commission_out_of_range" if isinstance(payment, CommissionPayment) else "amount_out_of_range"
        raise _too_much(amount_minor - history.excess[place], amount_minor, code=code)
    tx = fix.tx
    return payment_moves(tx, paid_into(tx, payment, entry), lock_debts(tx, shares.paid), shares)


def _origins_of_debts(account_ids: Iterable[int], kind: AccountKind) -> list[Record]:
    """Return the marker, opening IOU or seating with which each of these debts began, as it now stands."""
    holders = Account.objects.filter(pk__in=account_ids, kind=kind).values("holder")
    first_made = Entry.objects.filter(pk__in=holders).values(place=original_id())
    versions = Q(pk__in=first_made) | Q(entry__corrects__in=first_made)
    return [record for model in (Marker, OpeningIou, Position) for record in model.objects.standing().filter(versions)]


class MarkerPaymentEntry(FollowsAPatron):
    void_kind = EntryKind.MARKER_PAYMENT_VOIDED
    debt_kinds = (AccountKind.MARKERS,)

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.payment = MarkerPayment.objects.select_related("patron").get(pk=entry.pk)
        self.at_cage = self.payment.means == Means.CAGE
        self.possible_means = CageMeans.values if self.at_cage else [Means.CHIPS.value, Means.CASH.value]
        self.patron_corrected = self.payment.patron_corrected

    def has_patron_from_another_record(self) -> bool:
        return MarkerPayment.objects.get(pk=self.entry.original_id).patron_id != self.payment.patron_id

    def details(self) -> Details:
        payment = self.payment
        return {
            "patron": payment.patron.card,
            "amount_minor": payment.amount_minor,
            "means": payment.cage_means if self.at_cage else payment.means,
            "marker": marker_named(payment),
            "occurred_at": self.entry.occurred_at,
        }

    def resolve(self, fix: Correction, changes: Details) -> Details:
        details = super().resolve(fix, changes)
        currency().check(details["amount_minor"])
        if "means" in changes and changes["means"] not in self.possible_means:
            raise AgainstRules(
                "invalid_means",
                "This payment's means can be {possible_means}.",
                possible_means=", ".join(self.possible_means),
            )
        patron = find_patron(details["patron"])
        given = details["marker"]
        number = real_number(self._cards_then(patron.pk), given) if given else None
        if given and not number:
            if "marker" in changes:
                raise AgainstRules("unknown_marker", "{patron} has no marker {number}.", patron=patron, number=given)
            number = given if patron == self.payment.patron else None
        return details | {"patron": patron.card, "marker": number}

    def _cards_then(self, patron_id: int) -> list[int]:
        """Return the cards whose markers a payment on this one could have gone to when it was made."""
        return MergeHistory([patron_id]).cards_at(patron_id, self.entry.original_id)

    def comes_after(self) -> list[Record]:
        return _origins_of_debts(self.entry.transfers.values_list("credit", flat=True), AccountKind.MARKERS)

    def _tally(self, fix: Correction, payment: MarkerPayment, day: date, sign: int) -> None:
        if payment.means == Means.CHIPS:
            fix.table_tx.add_to_day(day, drop_minor=-sign * payment.amount_minor)
            for seated in [
                seated
                for seated in fix.table_tx.seated_patrons.values()
                if seated.person_id == payment.patron.person_id
            ][:1]:
                seated.gain_chips(-sign * payment.amount_minor if seated.holder < self.entry.original_id else 0)

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        self._tally(fix, self.payment, self.entry.gaming_day, -1)

    def enter(
        self, fix: Correction, *, patron: str, amount_minor: int, means: str, marker: int | None, occurred_at: datetime
    ) -> None:
        payment = MarkerPayment(patron=find_patron(patron), amount_minor=amount_minor, marker_number=marker)
        payment.patron_corrected = self.patron_corrected
        payment.means, payment.cage_means = (Means.CAGE.value, means) if self.at_cage else (means, "")
        history = DebtHistory(
            AccountKind.MARKERS, [], since=self.entry.original_id, patron_id=payment.patron_id, draft=payment
        )
        had_minor = self.payment.amount_minor if self.payment.patron_id in self._cards_then(payment.patron_id) else 0
        moves, posting = (
            _moves_of(fix, self.entry, payment, history, had_minor=had_minor),
            fix.replacing(self.entry, occurred_at),
        )
        fix.tx.post(EntryKind.MARKER_REPAID, payment, moves, **posting)
        self._tally(fix, payment, posting["stamp"].gaming_day, +1)


class CommissionEntry(AtASeat):
    void_kind = EntryKind.COMMISSION_VOIDED
    debt_kinds = (AccountKind.COMMISSION_DUE,)

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.payment = CommissionPayment.objects.select_related("position").get(pk=entry.pk)
        self.position, self.counted_by = self.payment.position, self.payment.counted_by

    def details(self) -> Details:
        return {"amount_minor": self.payment.paid_minor} | super().details()

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        fix.gain_chips(self.position, self.payment.paid_minor)

    def enter(self, fix: Correction, *, amount_minor: int, position: int, occurred_at: datetime, seat: str) -> None:
        currency().check(amount_minor, allow_zero=True)
        payer, was, place = Position.objects.get(pk=position), self.payment, self.entry.original_id
        payment = CommissionPayment(
            position=payer, occasion=was.occasion, paid_minor=amount_minor, counted_by=self.counted_by
        )
        iou = fix.tx.journal.account(AccountKind.COMMISSION_DUE, payer.origin_id or payer.pk, payer.patron_id)
        history = DebtHistory(AccountKind.COMMISSION_DUE, [iou.id], since=place, draft=payment)
        moves = _moves_of(fix, self.entry, payment, history, had_minor=was.paid_minor if payer == self.position else 0)
        payment.owed_minor = max(amount_minor, history.owed_at[place])
        fix.tx.post(EntryKind.COMMISSION_COLLECTED, payment, moves, **fix.replacing(self.entry, occurred_at))
        fix.gain_chips(payer, -amount_minor)


class _AgainstOneDebt(Correctable):
    record: DebtSettlement | WriteOff

    def _about(self, record: DebtSettlement | WriteOff) -> None:
        self.record, self.debt_kinds = record, (AccountKind(record.account.kind),)

    def details(self) -> Details:
        return {"amount_minor": abs(self.record.amount_minor), "occurred_at": self.entry.occurred_at}

    def comes_after(self) -> list[Record]:
        return _origins_of_debts([self.record.account_id], self.debt_kinds[0])

    def _history(self, fix: Correction, draft: DebtSettlement | WriteOff) -> DebtHistory:
        """Replay the debt's history, with the unposted `draft` applied to the debt's latest version."""
        currency().check(abs(draft.amount_minor))
        kind, debtors = self.debt_kinds[0], Debtors(self.debt_kinds[0], [self.record.account_id])
        draft.account_id = debtors.current(self.record.account_id)
        if draft.account_id in debtors.void:
            raise _too_much(0, draft.amount_minor)
        return DebtHistory(kind, [draft.account_id], since=self.entry.original_id, draft=draft)


class SettlementEntry(_AgainstOneDebt):
    void_kind = EntryKind.SETTLEMENT_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self._about(DebtSettlement.objects.select_related("account").get(pk=entry.pk))

    def _into_tray(self, fix: Correction, day: date, amount_minor: int) -> None:
        debt: Account = self.record.account
        if moved_rolling_chips(self.entry):
            return
        if debt.kind == AccountKind.MARKERS:
            fix.table_tx.add_to_day(day, drop_minor=-amount_minor)
        cards = card_ids_of([debt.party] if debt.party else [])
        theirs = (s for s in fix.table_tx.seated_patrons.values() if s.holder == debt.holder or s.patron_id in cards)
        for seated in [seated for seated in theirs if seated.holder < self.entry.original_id][:1]:
            seated.gain_chips(-amount_minor)

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        self._into_tray(fix, self.entry.gaming_day, -self.record.amount_minor)

    def enter(self, fix: Correction, *, amount_minor: int, occurred_at: datetime) -> None:
        had_minor = self.record.amount_minor
        settlement = DebtSettlement(amount_minor=amount_minor if had_minor > 0 else -amount_minor)
        history = self._history(fix, settlement)
        refundable_minor = -history.owed_at[self.entry.original_id]
        if had_minor < 0 and amount_minor > max(-had_minor, refundable_minor):
            raise _too_much(max(0, refundable_minor), amount_minor)
        moves = _moves_of(fix, self.entry, settlement, history, had_minor=had_minor)
        fix.tx.post(EntryKind.DEBT_SETTLED, settlement, moves, **fix.replacing(self.entry, occurred_at))
        self._into_tray(fix, fix.stamp_of(self.entry, occurred_at).gaming_day, settlement.amount_minor)


class WriteOffEntry(_AgainstOneDebt):
    record: WriteOff
    void_kind = EntryKind.WRITE_OFF_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self._about(WriteOff.objects.select_related("account").get(pk=entry.pk))

    def details(self) -> Details:
        """Give the write-off's amount as what is left of it after any corrections of the debt."""
        changes = WriteOff.objects.filter(entry__corrects=self.entry.original_id, pk__gt=self.entry.pk)
        changed_by = sum(changes.filter(follows_correction=True).values_list("amount_minor", flat=True))
        return super().details() | {"amount_minor": self.record.amount_minor + changed_by}

    def standing_version(self) -> Entry | None:
        versions = WriteOff.objects.standing().filter(pk__in=filed_under(self.entry.original_id).values("pk"))
        return next((each.entry for each in versions if not each.is_change), None)

    def neighbours(self) -> tuple[Entry | None, Entry | None]:
        return None, None

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        fix.debt_ids.add(self.record.account_id)

    def enter(self, fix: Correction, *, amount_minor: int, occurred_at: datetime) -> None:
        write_off = WriteOff(amount_minor=amount_minor)
        owed_minor = self._history(fix, write_off).written_off_at(self.entry.original_id)
        if owed_minor < amount_minor:
            raise _too_much(owed_minor, amount_minor)
        write_off.of_all = self.record.of_all and amount_minor == self.details()["amount_minor"]
        (debt,) = lock_debts(fix.tx, [write_off.account_id])
        debts.post_write_off(fix.tx, debt, write_off, **fix.replacing(self.entry, occurred_at))

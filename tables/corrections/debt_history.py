"""Patrons' debts replayed from a corrected entry on, to see where each later payment and write-off belongs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from django.db.models import OuterRef, Q, Subquery

from ledger.journal import OpenAccount
from ledger.models import Account, Entry, Transfer, original_id
from ledger.versions import filing
from tables.corrections.debtors import Payment, amount_of, debtors_since
from tables.credit import debts
from tables.credit.repayment import WRITTEN_OFF_TO, Shares, payment_moves, share_out, written_off_minor
from tables.kinds import AccountKind, EntryKind
from tables.models import CommissionPayment, DebtSettlement, Hand, HandVoid, MarkerPayment, WriteOff
from tables.transaction import BookTransaction


@dataclass
class _Effect:
    """What one entry, with its corrections, does to each debt. A recovery counts as a negative write-off."""

    balance: Counter[int] = field(default_factory=Counter)
    written_off: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of_payment(cls, shares: Shares) -> "_Effect":
        balance = {debt: shares.recovered[debt] - paid for debt, paid in shares.paid.items()}
        return cls(Counter(balance), Counter({debt: -amount for debt, amount in shares.recovered.items()}))

    def as_shares(self) -> Shares:
        paid = {debt: -change - self.written_off[debt] for debt, change in self.balance.items()}
        return Shares(Counter(paid), Counter({debt: -amount for debt, amount in self.written_off.items()}))

    def less(self, other: "_Effect") -> "_Effect":
        difference = _Effect(self.balance.copy(), self.written_off.copy())
        difference.balance.subtract(other.balance)
        difference.written_off.subtract(other.written_off)
        return difference

    def __bool__(self) -> bool:
        return any(self.balance.values()) or any(self.written_off.values())


def moved_rolling_chips(entry: Entry) -> bool:
    """Say whether a settlement was in rolling chips, as it is when it puts a rolling bet right."""
    rolling = Q(debit__kind=AccountKind.ROLLING_TRAY) | Q(credit__kind=AccountKind.ROLLING_TRAY)
    return entry.kind == EntryKind.DEBT_SETTLED and Transfer.objects.filter(rolling, entry=entry.original_id).exists()


def paid_into(tx: BookTransaction, payment: Payment, entry: Entry) -> OpenAccount:
    if moved_rolling_chips(entry):
        return tx.account(AccountKind.ROLLING_TRAY)
    means = payment.means if isinstance(payment, MarkerPayment) else MarkerPayment.Means.CHIPS
    if means == MarkerPayment.Means.CASH:
        return tx.journal.account(AccountKind.DROP_BOX, entry.period or 0)
    return tx.account(AccountKind.CAGE if means == MarkerPayment.Means.CAGE else AccountKind.TRAY)


def lock_debts(tx: BookTransaction, account_ids: Collection[int]) -> list[OpenAccount]:
    return tx.journal.lock_accounts(Account.objects.filter(pk__among=account_ids))


class Change(NamedTuple):
    """The transfers still to be posted for one payment or write-off, now that an earlier entry has been corrected."""

    entry: Entry
    payment: Payment | None
    effect: _Effect

    def post(self, tx: BookTransaction, memo: str) -> None:
        accounts = lock_debts(tx, self.effect.balance)
        stamp, corrects = tx.stamp_like(filing(self.entry)), self.entry.original_id
        if self.payment:
            into = paid_into(tx, self.payment, self.entry)
            moves = payment_moves(tx, into, accounts, self.effect.as_shares())
            tx.post(EntryKind.RESTATED, moves=moves, stamp=stamp, memo=memo, corrects=corrects)
            return
        for debt in accounts:
            if amount := self.effect.written_off[debt.id]:
                record = WriteOff(account_id=debt.id, amount_minor=amount, follows_correction=True)
                debts.post_write_off(tx, debt, record, stamp=stamp, memo=memo, corrects=corrects)


class DebtHistory:
    """Some patrons' debts of one kind, replayed from the entry `since` onwards.

    A `draft` is a replacement for the entry at that place, which is not posted yet. With `as_keyed`, a payment that
    has followed a marker to another patron is replayed under the patron for whom it was keyed.
    """

    def __init__(
        self,
        kind: AccountKind,
        account_ids: Collection[int],
        *,
        since: int,
        patron_id: int | None = None,
        draft: Payment | WriteOff | None = None,
        as_keyed: bool = False,
    ) -> None:
        self._kind, self._debtors = kind, debtors_since(kind, account_ids, patron_id, since)
        self._balances = Counter({pk: account.balance_minor for pk, account in self._debtors.accounts.items()})
        self._written_off = written_off_minor(self._balances)
        self._posted: defaultdict[int, _Effect] = defaultdict(_Effect)
        self._records: dict[int, Payment | WriteOff] = {}
        self._voided_write_offs: dict[int, WriteOff] = {}
        self._due: dict[int, _Effect] = {}
        # Standing payments and write-offs of a debt that is void.
        self.stranded: list[int] = []
        # By place: the part of a payment that no debt accounts for.
        self.excess: Counter[int] = Counter()
        # By place: what a payment's debts stood at before it.
        self.owed_at: dict[int, int] = {}
        self._read_back_to(since)
        # By place: the patron to whom such a payment had gone.
        self._carried_to = self._put_payers_back() if as_keyed else {}
        if draft:
            self._records[since] = draft
        for place in sorted({*self._posted, *self._records}):
            self._due[place] = due = self._work_out(place)
            self._balances.update(due.balance)
            self._written_off.update(due.written_off)

    def _read_back_to(self, since: int) -> None:
        ids = list(self._balances)
        moved = Transfer.objects.filter(Q(debit__among=ids) | Q(credit__among=ids), entry__gte=since)
        fields = ("entry", original_id("entry__"), "debit", "debit__kind", "credit", "credit__kind", "amount_minor")
        rows = list(moved.values_list(*fields)) if ids else []
        entry_ids = {row[0] for row in rows}
        places, old_hands = _places_of_unlinked_changes(entry_ids), places_of_unlinked_hands({row[1] for row in rows})
        for entry_id, place, debit, debit_kind, credit, credit_kind, amount in rows:
            place = places.get(entry_id, old_hands.get(place, place))
            for account, other_kind, change in ((debit, credit_kind, amount), (credit, debit_kind, -amount)):
                if account in self._balances and place >= since:
                    self._posted[place].balance[account] += change
                    self._posted[place].written_off[account] -= change * (other_kind in WRITTEN_OFF_TO.values())
        for posted in self._posted.values():
            self._balances.subtract(posted.balance)
            self._written_off.subtract(posted.written_off)
        if not entry_ids:
            return
        for model in (MarkerPayment, CommissionPayment, DebtSettlement, WriteOff):
            for record in model.objects.standing().filter(pk__among=entry_ids).select_related("entry"):
                if record.entry.original_id >= since and not (isinstance(record, WriteOff) and record.is_change):
                    self._records[record.entry.original_id] = record
        voided = WriteOff.objects.filter(pk__in=set(places.values()) - self._records.keys(), pk__gte=since)
        self._voided_write_offs = voided.select_related("entry").in_bulk()

    def _put_payers_back(self) -> dict[int, int]:
        payments = {
            place: record
            for place, record in self._records.items()
            if isinstance(record, MarkerPayment) and record.pk != place and not record.patron_corrected
        }
        carried_to = {}
        for place, keyed in MarkerPayment.objects.filter(pk__among=list(payments)).values_list("pk", "patron"):
            if payments[place].patron_id != keyed:
                carried_to[place], payments[place].patron_id = payments[place].patron_id, keyed
        return carried_to

    def _work_out(self, place: int) -> _Effect:
        record, posted = self._records.get(place), self._posted[place]
        if record is None:
            return _Effect() if place in self._voided_write_offs else posted
        due = self._write_off(record, posted) if isinstance(record, WriteOff) else self._payment(place, record, posted)
        if any(debt in self._debtors.void for debt in due.balance) and record.pk:
            self.stranded.append(record.pk)
        return due

    def _write_off(self, record: WriteOff, posted: _Effect) -> _Effect:
        debt = self._debtors.current(record.account_id)
        owed = max(0, self._balances[debt])
        if self._kind == AccountKind.PATRON_ADJUSTMENTS and record.pk:
            return posted  # Such a debt arises from a correction, so there is no first time at which it was right.
        amount = owed if record.of_all else min(owed, record.amount_minor)
        return _Effect(Counter({debt: -amount}), Counter({debt: amount}))

    def _payment(self, place: int, payment: Payment, posted: _Effect) -> _Effect:
        amount, its_debts = amount_of(payment), self._debtors.debts_for(payment, place)
        owed = [self._balances[debt] for debt in its_debts]
        self.owed_at[place] = sum(owed if amount < 0 else (max(0, each) for each in owed))
        if amount < 0:
            return _Effect(Counter({its_debts[0]: -amount}))
        # What the payer's own debts do not take follows the debt that it was put against, whoever's that is now.
        followed = self._debtors.followed(
            payment, place, [debt for debt, paid in posted.as_shares().paid.items() if paid > 0]
        )
        shares = share_out(amount, its_debts, self._balances, self._written_off)
        others = sorted(set(followed) - set(its_debts))
        more = share_out(amount - shares.paid.total(), others, self._balances, self._written_off)
        shares = Shares(shares.paid + more.paid, shares.recovered + more.recovered)
        if left := amount - shares.paid.total():
            self.excess[place] = left
            had = Counter[int]()
            for debt, paid in posted.as_shares().paid.items():
                had[self._debtors.current(debt)] += paid
            for debt in (each for each in (*its_debts, *others) if each in followed):
                part = min(left, max(0, had[debt] - shares.paid[debt]))
                shares.paid[debt] += part
                left -= part
            shares.paid.update(dict.fromkeys(its_debts[-1:], left))
        return _Effect.of_payment(Shares(+shares.paid, shares.recovered))

    def shares_at(self, place: int) -> Shares:
        return self._due[place].as_shares()

    def written_off_at(self, place: int) -> int:
        return self._due[place].written_off.total()

    def payments_for_others(self) -> Iterator[tuple[MarkerPayment, int]]:
        """Yield each marker payment that is wholly for one other patron's markers, and that patron.

        One whose patron was named by a correction stays theirs.
        """
        for place, payment in self._records.items():
            person = partial(self._debtors.merges.person_at, place=place)
            cards = (self._debtors.accounts[debt].party for debt in self._due[place].balance)
            people = {person(card): card for card in cards}
            if isinstance(payment, MarkerPayment) and len(people) == 1 and not self.excess[place]:
                ((debtor, card),) = people.items()
                payer = self._carried_to.get(place, payment.patron_id)
                if card and debtor != person(payer) and not payment.patron_corrected:
                    yield payment, payment.patron_id if debtor == person(payment.patron_id) else card

    def changes(self) -> Iterator[Change]:
        for place, due in self._due.items():
            if difference := due.less(self._posted[place]):
                record = self._records.get(place) or self._voided_write_offs[place]
                yield Change(record.entry, None if isinstance(record, WriteOff) else record, difference)


def places_of_unlinked_hands(entry_ids: Collection[int]) -> dict[int, int]:
    """Find the originals of hands corrected by release 0.1.0, which linked them only by number."""
    unlinked = Hand.objects.filter(pk__among=entry_ids, revision__gt=0, entry__corrects=None)
    first = HandVoid.objects.filter(
        hand__shoe=OuterRef("shoe"), hand__number=OuterRef("number"), hand__revision=0, entry__corrects=None
    )
    found = unlinked.values_list("pk", Subquery(first.values("hand"))) if entry_ids else ()
    return {pk: place for pk, place in found if place}


def _places_of_unlinked_changes(entry_ids: Collection[int]) -> dict[int, int]:
    """Find the write-offs that release 0.1.0 took back, which it linked only by their day."""
    unlinked = WriteOff.objects.filter(pk__among=entry_ids, amount_minor__lt=0, entry__corrects=None)
    places = {}
    for pk, account, day in unlinked.values_list("pk", "account", "entry__gaming_day") if entry_ids else ():
        earlier = WriteOff.objects.filter(account=account, entry__gaming_day=day, pk__lt=pk, amount_minor__gt=0)
        places[pk] = max(earlier.values_list("pk", flat=True))
    return places

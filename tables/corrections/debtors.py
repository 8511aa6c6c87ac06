"""Which debts belong together, and which of them a payment could have gone to when it was made."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils.functional import cached_property

from ledger.models import Account, Transfer, is_void, original_id
from tables.credit.repayment import arose
from tables.kinds import AccountKind
from tables.models import CommissionPayment, DebtSettlement, Marker, MarkerPayment, OpeningIou, Position
from tables.patrons.people import MergeHistory

Payment = MarkerPayment | CommissionPayment | DebtSettlement


def amount_of(payment: Payment) -> int:
    return payment.paid_minor if isinstance(payment, CommissionPayment) else payment.amount_minor


def accounts_with(patron_ids: Collection[int], kinds: Iterable[str]) -> QuerySet[Account]:
    """Return all these patrons' debts of some kinds, settled or not."""
    visits = Position.objects.filter(patron__in=patron_ids, origin=None, imported=False).values_list("table", "pk")
    held = [*visits] if set(kinds) - {AccountKind.MARKERS} else []
    for model in (Marker, OpeningIou):
        held += model.objects.filter(patron__in=patron_ids).values_list("entry__book", "pk")
    books, holders = {book for book, _ in held}, [holder for _, holder in held]
    return Account.objects.filter(book__in=books, holder__among=holders, kind__in=kinds)


def marker_named(payment: MarkerPayment) -> int | None:
    """Return the marker number that a payment gave. For release 0.1.0, infer it from an older marker left unpaid."""
    if payment.marker_number or not payment.pk or payment.entry.corrects_id:
        return payment.marker_number
    paid = set(Account.objects.filter(credits__entry=payment.pk, kind=AccountKind.MARKERS))
    if len(paid) != 1:
        return None
    cards = MergeHistory([payment.patron_id]).cards_at(payment.patron_id, payment.pk)
    chosen, theirs = paid.pop(), list(accounts_with(cards, [AccountKind.MARKERS]))
    began = arose([account.holder for account in (chosen, *theirs)])
    older = [account for account in theirs if began[account.holder] < began[chosen.holder]]
    before = Transfer.objects.filter(entry__lt=payment.pk)
    debits, credits = (
        before.filter(**{f"{side}__in": older}).aggregate(total=Sum("amount_minor", default=0))["total"]
        for side in ("debit", "credit")
    )
    return Marker.objects.get(pk=chosen.holder).number if debits > credits else None


class _Visit(NamedTuple):
    position: int
    holder: int
    patron: int | None
    table: int
    sat: int  # A place in the order of events, as is `left`.
    left: int | None


class Debtors:
    """Some debts of one kind, with all others that their patrons have had, and every version of each."""

    def __init__(self, kind: AccountKind, account_ids: Collection[int], patron_id: int | None = None) -> None:
        self._kind = kind
        self.accounts = Account.objects.filter(pk__among=account_ids, kind=kind).in_bulk()
        # By holder, for a marker or an opening IOU: the holder of its latest version, and every patron it has had.
        self._latest: dict[int, int] = {}
        self._patrons_of: dict[int, set[int]] = {}
        self._void_holders: set[int] = set()
        self._patrons: set[int] = set()
        wanted = {patron_id, *(account.party for account in self.accounts.values())}
        while kind != AccountKind.PATRON_ADJUSTMENTS and (new := {each for each in wanted if each} - self._patrons):
            new = MergeHistory(new).card_ids
            self._patrons |= new
            self.accounts |= accounts_with(new, [kind]).in_bulk()
            wanted = {*self._follow_versions(new)}
        self._held_by: dict[int, int] = {account.holder: pk for pk, account in self.accounts.items()}
        self.void = {self._held_by[holder] for holder in self._void_holders}

    def _follow_versions(self, patrons: set[int]) -> set[int]:
        records = (Marker if self._kind == AccountKind.MARKERS else OpeningIou).objects.all()
        firsts = list(records.filter(patron__in=patrons).values_list(original_id("entry__"), flat=True))
        families = defaultdict(list)
        versions = records.filter(Q(pk__among=firsts) | Q(entry__corrects__among=firsts)).order_by("pk")
        for first, *version in (
            versions.values_list(original_id("entry__"), "pk", "patron", is_void()) if firsts else ()
        ):
            families[first].append(version)
        for family in families.values():
            for holder, _, void in family:
                self._latest[holder], self._patrons_of[holder] = family[-1][0], {patron for _, patron, _ in family}
                self._void_holders.update([holder] if void else [])
        return {patron for family in families.values() for _, patron, _ in family}

    @cached_property
    def merges(self) -> MergeHistory:
        return MergeHistory(self._patrons)

    def current(self, account_id: int) -> int:
        """Return the account that has replaced this one in a correction, or else the same one."""
        holder: int = self.accounts[account_id].holder
        return self._held_by[self._latest.get(holder, holder)]

    @cached_property
    def _oldest_first(self) -> list[Account]:
        began = arose(self._held_by)
        standing = (account for pk, account in self.accounts.items() if pk not in self.void)
        return sorted(standing, key=lambda account: began[account.holder])

    @cached_property
    def _seated_patrons(self) -> dict[int, _Visit]:
        visits = Position.objects.standing().filter(Q(pk__among=self._held_by) | Q(origin__among=self._held_by))
        rows = visits.values_list("pk", "origin", "patron", "table", original_id("entry__"), "departure")
        return {pk: _Visit(pk, origin or pk, *rest) for pk, origin, *rest in rows}

    def other_payers(self, since: int) -> set[int]:
        """Return the IOUs of visits that have paid towards these debts, and were then corrected to other patrons."""
        paying = Transfer.objects.filter(credit__among=list(self.accounts), entry__gte=since).values("entry")
        payments = CommissionPayment.objects.standing().filter(pk__in=paying)
        visits = set(payments.values_list("position__table", Coalesce("position__origin", "position")))
        return {
            account.pk
            for book, holder in visits
            if holder not in self._held_by
            for account in Account.objects.filter(book=book, holder=holder, kind=self._kind)
        }

    def debts_for(self, payment: Payment, place: int) -> list[int]:
        """Return the debts that a payment could have gone to, in the order in which `ious` and `markers` pay them."""
        if isinstance(payment, DebtSettlement):
            return [self.current(payment.account_id)]
        person = partial(self.merges.person_at, place=place)
        if isinstance(payment, MarkerPayment):
            if number := marker_named(payment):
                holders = Marker.objects.filter(number=number).order_by("-revision").values_list("pk", flat=True)
                return [self._held_by[holder] for holder in holders[:1] if holder in self._held_by]
            return [account.pk for account in self._oldest_first if person(account.party) == person(payment.patron_id)]
        payer = self._seated_patrons[payment.position_id]
        there = [seated for seated in self._seated_patrons.values() if seated.sat < place < (seated.left or place + 1)]
        seats_here = (
            seated.position
            for seated in there
            if (seated.table, person(seated.patron)) == (payer.table, person(payer.patron))
        )
        running = {payer.holder, *(seated.holder for seated in there)}
        carries = payer.patron and min(seats_here, default=payer.position) == payer.position
        old = [
            each.pk
            for each in self._oldest_first
            if person(each.party) == person(payer.patron) and each.holder not in running
        ]
        return [*(old if carries else ()), self._held_by[payer.holder]]

    def followed(self, payment: Payment, place: int, account_ids: Iterable[int]) -> list[int]:
        """Return the present versions of the debts that a payment went to, if they were ever its payer's."""
        if isinstance(payment, DebtSettlement):
            return []
        payer = (
            payment.patron_id
            if isinstance(payment, MarkerPayment)
            else self._seated_patrons[payment.position_id].patron
        )
        cards = set(self.merges.cards_at(payer, place)) | {payer} if payer else set()
        theirs = (
            account
            for account in map(self.accounts.__getitem__, account_ids)
            if cards & self._patrons_of.get(account.holder, {account.party})
        )
        return list(dict.fromkeys(self.current(account.pk) for account in theirs))


def debtors_since(kind: AccountKind, account_ids: Collection[int], patron_id: int | None, since: int) -> Debtors:
    """Return these debts' `Debtors`, widened to everyone who has paid towards them since a place in the order."""
    debtors = Debtors(kind, account_ids, patron_id)
    while kind == AccountKind.COMMISSION_DUE and (more := debtors.other_payers(since)):
        debtors = Debtors(kind, {*debtors.accounts, *more}, patron_id)
    return debtors

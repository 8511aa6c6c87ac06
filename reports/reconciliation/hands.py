"""Each hand replayed from its cards, each bet against its payout, and both against their transfers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from itertools import pairwise
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import BigIntegerField, OuterRef, Sum
from django.db.models.functions import Coalesce

from casino.core.days import Days
from casino.core.errors import UNREADABLE, DomainError
from casino.core.house import currency
from casino.core.queries import among
from ledger.chain import EntryRow
from ledger.models import Account, Entry, Transfer
from ledger.verify import Fault
from reports.reconciliation.findings import Warn
from reports.reconciliation.records import Sheet, bets_of
from tables import baccarat
from tables.kinds import AccountKind, EntryKind
from tables.models import Bet, BetRow, Discard, Hand, HandVoid, OpeningIou, Position, Shoe
from tables.models.play import outcome_from
from tables.play.late import CLOCK_SLACK
from tables.play.settlement import postings
from tables.terms import Terms

# What may stand on the tray's side of a bet.
_CHIPS = {AccountKind.TRAY, AccountKind.LOGGED_CHIPS, AccountKind.OVER_SHORT, AccountKind.PATRON_ADJUSTMENTS}


def _terms(shoe: Shoe | None) -> Terms | None:
    try:
        return shoe.rules.terms if shoe else None
    except (*UNREADABLE, ObjectDoesNotExist):
        return None


class HandsOnSheet:
    def __init__(self, sheet: Sheet, days: Days) -> None:
        self._sheet, self._days = sheet, days
        entries = [entry for entry in sheet.page.entries if entry.id in sheet.records]
        self.hands = [entry for entry in entries if entry.kind == EntryKind.HAND]
        self._voids = [entry for entry in entries if entry.kind == EntryKind.HAND_VOIDED]
        voided = [sheet.records[entry.id].hand_id for entry in self._voids]
        self._shoe_of = dict(Hand.objects.filter(pk__in=voided).values_list("pk", "shoe_id"))
        self._shoe_of |= {entry.id: sheet.records[entry.id].shoe_id for entry in self.hands}
        self._sides = {
            account: (AccountKind.TRAY, 0) if kind in _CHIPS else (kind, holder)
            for account, (kind, holder, book_id) in sheet.accounts.items()
            if book_id == sheet.page.entries[0].book_id
        }
        self._bets = bets_of(voided) | sheet.bets
        self.shoes = Shoe.objects.select_related("rules", "entry").in_bulk(set(self._shoe_of.values()))
        positions = Position.objects.filter(pk__in={bet.position_id for bets in self._bets.values() for bet in bets})
        self._holders = dict(positions.values_list("pk", Coalesce("origin_id", "pk", output_field=BigIntegerField())))

    def check(self) -> Iterator[Fault | Warn]:
        for entry in self.hands:
            hand = self._sheet.records[entry.id]
            shoe = self.shoes.get(hand.shoe_id)
            name = f"Hand {hand.number} of shoe {shoe.number if shoe else '?'} (entry {entry.id})"
            terms = _terms(shoe)
            if shoe is None or terms is None or shoe.table_id != entry.book_id:
                yield Fault("hand_wrong", f"{name} has no readable shoe and rules at this table.", entry.id)
                continue
            yield from _replay(name, entry, hand, self._bets[entry.id], terms)
            if not self._transfers_match(entry, entry.id, terms, reverse=False):
                yield Fault("transfers_wrong", f"{name} has transfers that do not match its bets.", entry.id)
            if self._days.at(entry.occurred_at).day != entry.gaming_day:
                yield Fault("day_wrong", f"{name} was not dealt on its gaming day, {entry.gaming_day}.", entry.id)
            if hand.late and entry.occurred_at < shoe.occurred_at - CLOCK_SLACK and not hand.revision:
                message = f"{name} was sent late, with a time before its shoe was started."
                yield Warn("hand_backdated", message, entry.gaming_day, entry.id)
        for entry in self._voids:
            hand_id = self._sheet.records[entry.id].hand_id
            terms = _terms(self.shoes.get(self._shoe_of.get(hand_id, 0)))
            if (
                not terms
                or entry.reverses_id != hand_id
                or not self._transfers_match(entry, hand_id, terms, reverse=True)
            ):
                yield Fault("transfers_wrong", f"Void {entry.id} does not reverse hand {hand_id}.", entry.id)
        voids = HandVoid.objects.filter(hand__in=among([entry.id for entry in self.hands]))
        for hand_id in voids.exclude(
            pk__in=Entry.objects.filter(reverses=OuterRef("hand_id")).values("pk")
        ).values_list("hand_id", flat=True):
            yield Fault("record_stray", f"Hand {hand_id} is marked void, but no entry reverses it.", hand_id)

    def _transfers_match(self, entry: EntryRow, hand_id: int, terms: Terms, *, reverse: bool) -> bool:
        expected, iou, side = [], AccountKind.COMMISSION_DUE, self._sides.get
        for bet in self._bets[hand_id]:
            holder = self._holders.get(bet.position_id)
            for debit, credit, amount in postings(bet, terms.commission_timing):
                one, other = (debit, holder if debit is iou else 0), (credit, holder if credit is iou else 0)
                expected.append((other, one, amount) if reverse else (one, other, amount))
        transfers = self._sheet.page.transfers[entry.id]
        return expected == [(side(t.debit_id), side(t.credit_id), t.amount_minor) for t in transfers]


def _replay(name: str, entry: EntryRow, hand: Any, bets: list[BetRow], terms: Terms) -> Iterator[Fault]:
    try:
        outcome = outcome_from(hand.player_cards, hand.banker_cards, hand.winner)
        if outcome.winner != hand.winner:
            yield Fault("hand_wrong", f"{name} is stored as won by {hand.winner}, but: {outcome.call}.", entry.id)
        for bet in bets:
            due = terms.wager(bet.wager).settle(bet.stake_minor, outcome.ending)
            if due != (bet.result, bet.net_minor, bet.commission_minor):
                money = currency().grouped
                yield Fault(
                    "payout_wrong",
                    f"{name}: {money(bet.stake_minor)} on {bet.wager} should {due.result} {money(abs(due.net_minor))} "
                    f"with {money(due.commission_minor)} commission, not {bet.result} {money(abs(bet.net_minor))} "
                    f"with {money(bet.commission_minor)}.",
                    entry.id,
                )
    except DomainError as error:
        yield Fault("hand_wrong", f"{name}: {error.message}", entry.id)


def check_shoes(shoes: Collection[Shoe]) -> Iterator[Fault | Warn]:
    """No shoe yields more cards than it holds, and a live one skips no hand."""
    cards: defaultdict[int, list[str]] = defaultdict(list)
    numbers: defaultdict[int, dict[int, date]] = defaultdict(dict)
    fields = ("shoe_id", "number", "entry__gaming_day", "player_cards", "banker_cards", "void")
    counted = [shoe for shoe in shoes if shoe.counts_cards]
    for shoe_id, number, day, player, banker, void in Hand.objects.filter(shoe__in=counted).values_list(*fields):
        numbers[shoe_id][number] = day
        cards[shoe_id] += [player, banker] if void is None else []
    for shoe_id, discarded in Discard.objects.filter(shoe__in=counted).values_list("shoe_id", "cards"):
        cards[shoe_id].append(discarded)
    for shoe in counted:
        if terms := _terms(shoe):
            try:
                baccarat.CardTally(terms.decks).check(baccarat.parse_cards(" ".join(cards[shoe.pk])))
            except DomainError as error:
                yield Fault("shoe_wrong", f"Shoe {shoe.number}: {error.message}", shoe.pk)
        for before, number in pairwise([0, *sorted(numbers[shoe.pk])] if not shoe.imported else []):
            if number > before + 1:
                gap = f"hand {before + 1}" if number == before + 2 else f"hands {before + 1} to {number - 1}"
                yield Warn("hand_missing", f"Shoe {shoe.number} has no {gap}.", numbers[shoe.pk][number], shoe.pk)


def check_ious(account_ids: Collection[int]) -> Iterator[Fault]:
    """Each IOU belongs to its position's patron, and was charged just the commission on their standing bets."""
    ious = list(Account.objects.filter(id__in=account_ids, kind=AccountKind.COMMISSION_DUE))
    holders = [iou.holder for iou in ious]
    patrons = dict(Position.objects.filter(pk__in=holders).values_list("pk", "patron_id"))
    patrons |= OpeningIou.objects.filter(pk__in=holders).values_list("pk", "patron_id")
    positions = {holder: holder for holder in holders} | dict(
        Position.objects.filter(origin__in=holders).values_list("pk", "origin_id")
    )
    on_bets: Counter[int] = Counter()
    bets = Bet.objects.filter(position__in=positions, commission_minor__gt=0, hand__void=None)
    for position, total in bets.values_list("position").annotate(total=Sum("commission_minor")):
        on_bets[positions[position]] += total
    charged: Counter[int] = Counter()
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)):
        transfers = Transfer.objects.filter(**{f"{side}__in": ious, f"{other}__kind": AccountKind.COMMISSION_INCOME})
        for account, total in transfers.values_list(side).annotate(total=Sum("amount_minor")):
            charged[account] += sign * total
    money = currency().grouped
    for iou in ious:
        if patrons.get(iou.holder, 0) != iou.party:
            yield Fault(
                "iou_wrong", f"Account {iou.pk} is not in the name of position {iou.holder}'s patron.", iou.holder
            )
        elif charged[iou.pk] != on_bets[iou.holder]:
            yield Fault(
                "iou_wrong",
                f"Position {iou.holder} was charged {money(charged[iou.pk])} in commission, "
                f"but its bets come to {money(on_bets[iou.holder])}.",
                iou.holder,
            )

"""Each hand replayed from its cards, each bet against its payout, and both against their transfers."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from itertools import pairwise
from typing import Any

from django.db.models import OuterRef

from casino.core.days import Days
from casino.core.db.queries import many_rows
from casino.core.errors import DomainError
from casino.core.house import currency
from ledger.chain import EntryRow
from ledger.models import Entry
from ledger.verify import Fault
from reports.damage import rules_unless_damaged
from reports.reconciliation.findings import Warn
from reports.reconciliation.records import Sheet, bets_of
from tables import baccarat
from tables.kinds import AccountKind, EntryKind
from tables.models import BetRow, Discard, Hand, HandVoid, Position, Shoe
from tables.models.play import outcome_from
from tables.play.late import CLOCK_SLACK
from tables.play.settlement import postings
from tables.rules import TableRules

# What may stand on the tray's side of a bet.
_CHIPS = {AccountKind.TRAY, AccountKind.LOGGED_CHIPS, AccountKind.OVER_SHORT, AccountKind.PATRON_ADJUSTMENTS}
# A side of a transfer is known by its account's kind and holder.
_TRAY, _WIN, _INCOME, _NO_IOU = (
    (kind, 0)
    for kind in (AccountKind.TRAY, AccountKind.GAME_WIN, AccountKind.COMMISSION_INCOME, AccountKind.COMMISSION_DUE)
)


def _table_rules(shoe: Shoe | None) -> TableRules | None:
    return rules_unless_damaged(shoe.rules) if shoe else None


class HandsOnSheet:
    def __init__(self, sheet: Sheet, days: Days) -> None:
        self._sheet, self._days = sheet, days
        entries = [entry for entry in sheet.page.entries if entry.id in sheet.records]
        self.hands = [entry for entry in entries if entry.kind == EntryKind.HAND]
        self._voids = [entry for entry in entries if entry.kind == EntryKind.HAND_VOIDED]
        voided = [sheet.records[entry.id].hand_id for entry in self._voids]
        self._shoe_of = dict(Hand.objects.filter(pk__in=voided).values_list("pk", "shoe_id"))
        self._day_of = dict(Entry.objects.filter(pk__in=voided).values_list("pk", "gaming_day"))
        self._shoe_of |= {entry.id: sheet.records[entry.id].shoe_id for entry in self.hands}
        self._sides = {
            account: _TRAY if kind in _CHIPS else (kind, holder)
            for account, (kind, holder, book_id) in sheet.accounts.items()
            if book_id == sheet.page.entries[0].book_id
        }
        self._bets = bets_of(voided) | sheet.bets
        self.shoes = Shoe.objects.select_related("rules").in_bulk(set(self._shoe_of.values()))
        positions = Position.objects.filter(pk__among={bet.position_id for bets in self._bets.values() for bet in bets})
        self._ious = {
            position: (AccountKind.COMMISSION_DUE, origin or position)
            for position, origin in positions.values_list("pk", "origin_id")
        }

    def house_wins(self) -> Iterator[tuple[date, int]]:
        """What each hand and void added to a day's win."""
        for entry in (*self.hands, *self._voids):
            won = sum([bet.commission_minor - bet.net_minor for bet in self._bets[entry.reverses_id or entry.id]])
            yield entry.gaming_day, -won if entry.reverses_id else won

    def check(self) -> Iterator[Fault | Warn]:
        for entry in self.hands:
            hand = self._sheet.records[entry.id]
            shoe = self.shoes.get(hand.shoe_id)
            name = f"Hand {hand.number} of shoe {shoe.number if shoe else '?'} (entry {entry.id})"
            table_rules = _table_rules(shoe)
            if shoe is None or table_rules is None or shoe.table_id != entry.book_id:
                yield Fault("hand_wrong", f"{name} has no readable shoe and rules at this table.", entry.id)
                continue
            yield from _replay(name, entry, hand, self._bets[entry.id], table_rules)
            if not self._transfers_match(entry, entry.id, table_rules, reverse=False):
                yield Fault("transfers_wrong", f"{name} has transfers that do not match its bets.", entry.id)
            if self._days.at(entry.occurred_at).day != entry.gaming_day:
                yield Fault("day_wrong", f"{name} was not dealt on its gaming day, {entry.gaming_day}.", entry.id)
            early = hand.late and entry.occurred_at + CLOCK_SLACK < shoe.occurred_at <= entry.recorded_at
            if early and not HandVoid.objects.filter(hand=entry.id).exists():
                message = f"{name} was sent late, with a time before its shoe was started."
                yield Warn("hand_backdated", message, entry.gaming_day, entry.id)
        for entry in self._voids:
            hand_id = self._sheet.records[entry.id].hand_id
            table_rules = _table_rules(self.shoes.get(self._shoe_of.get(hand_id, 0)))
            if (
                not table_rules
                or entry.reverses_id != hand_id
                or not self._transfers_match(entry, hand_id, table_rules, reverse=True)
            ):
                yield Fault("transfers_wrong", f"Void {entry.id} does not reverse hand {hand_id}.", entry.id)
            elif self._day_of[hand_id] != entry.gaming_day:
                yield Fault("day_wrong", f"Void {entry.id} is not on the gaming day of hand {hand_id}.", entry.id)
        voids = HandVoid.objects.filter(hand__among=[entry.id for entry in self.hands])
        for hand_id in voids.exclude(
            pk__in=Entry.objects.filter(reverses=OuterRef("hand_id")).values("pk")
        ).values_list("hand_id", flat=True):
            yield Fault(
                "record_stray", f"Hand {hand_id} is marked void, but no entry reverses it.", hand_id, facts=("void",)
            )

    def _transfers_match(self, entry: EntryRow, hand_id: int, table_rules: TableRules, *, reverse: bool) -> bool:
        expected, side, iou_of, timing = [], self._sides.get, self._ious.get, table_rules.commission_timing
        for bet in self._bets[hand_id]:
            expected += postings(bet, timing, _TRAY, _WIN, iou_of(bet.position_id, _NO_IOU), _INCOME)
        if reverse:
            expected = [(credit, debit, amount) for debit, credit, amount in expected]
        transfers = self._sheet.page.transfers[entry.id]
        return expected == [(side(t.debit_id), side(t.credit_id), t.amount_minor) for t in transfers]


def _replay(name: str, entry: EntryRow, hand: Any, bets: list[BetRow], table_rules: TableRules) -> Iterator[Fault]:
    try:
        outcome = outcome_from(hand.player_cards, hand.banker_cards, hand.winner)
        if outcome.winner != hand.winner:
            yield Fault(
                "hand_wrong",
                f"{name} is stored as won by {hand.winner}, but: {outcome.call}.",
                entry.id,
                facts=(hand.winner,),
            )
        for bet in bets:
            due = table_rules.wager(bet.wager).settle(bet.stake_minor, outcome.ending)
            if due != (bet.result, bet.net_minor, bet.commission_minor):
                money = currency().grouped
                yield Fault(
                    "payout_wrong",
                    f"{name}: {money(bet.stake_minor)} on {bet.wager} should {due.result} {money(abs(due.net_minor))} "
                    f"with {money(due.commission_minor)} commission, not {bet.result} {money(abs(bet.net_minor))} "
                    f"with {money(bet.commission_minor)}.",
                    entry.id,
                    facts=(bet.stake_minor, bet.wager, bet.result, abs(bet.net_minor), bet.commission_minor),
                )
    except DomainError as error:
        yield Fault("hand_wrong", f"{name}: {error.message}", entry.id)


def check_shoes(shoes: Collection[Shoe]) -> Iterator[Fault | Warn]:
    """No shoe yields more cards than it holds, and a live one skips no hand."""
    cards: defaultdict[int, list[str]] = defaultdict(list)
    numbers: defaultdict[int, dict[int, int]] = defaultdict(dict)
    counted = [shoe for shoe in shoes if shoe.counts_cards]
    hands = Hand.objects.filter(shoe__among=[shoe.pk for shoe in counted])
    fields = ("shoe_id", "number", "pk", "player_cards", "banker_cards", "void")
    for shoe_id, number, hand_id, player, banker, void in many_rows(hands.values_list(*fields)):
        numbers[shoe_id][number] = hand_id
        cards[shoe_id] += [player, banker] if void is None else []
    for shoe_id, discarded in Discard.objects.standing().filter(shoe__in=counted).values_list("shoe_id", "cards"):
        cards[shoe_id].append(discarded)
    for shoe in counted:
        if table_rules := _table_rules(shoe):
            try:
                baccarat.CardTally(table_rules.decks).check(baccarat.parse_cards(" ".join(cards[shoe.pk])))
            except DomainError as error:
                yield Fault("shoe_wrong", f"Shoe {shoe.number}: {error.message}", shoe.pk)
        for before, number in pairwise([0, *sorted(numbers[shoe.pk])] if not shoe.imported else []):
            if number > before + 1:
                gap = f"hand {before + 1}" if number == before + 2 else f"hands {before + 1} to {number - 1}"
                day = Entry.objects.get(pk=numbers[shoe.pk][number]).gaming_day
                yield Warn(
                    "hand_missing", f"Shoe {shoe.number} has no {gap}.", day, shoe.pk, facts=(before + 1, number - 1)
                )

"""Checks of play: each hand is replayed from its cards, and its bets are compared with the rules and the ledger."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import date
from itertools import pairwise
from typing import Any

from django.db.models import OuterRef

from casino.core.days import Days
from casino.core.db.queries import many_rows
from casino.core.errors import DomainError
from casino.core.sentences import Sentence
from ledger.chain import EntryRow
from ledger.findings import Finding, fault, money, warning
from ledger.models import Entry
from reports.damage import rules_unless_damaged
from reports.hold.scope import Scope
from reports.reconciliation.records import AttachedRecords, RecordPage, bets_of
from tables import baccarat
from tables.kinds import AccountKind, EntryKind
from tables.models import BetRow, Discard, Hand, HandVoid, HeldEntry, Position, Shoe, Table
from tables.models.play import outcome_from
from tables.play.held_entries import undecided
from tables.play.late import CLOCK_SLACK
from tables.play.settlement import postings, settle_coupon
from tables.rules import TableRules

# The kinds of account that may pay or take a bet in place of the tray.
_CHIPS = {AccountKind.TRAY, AccountKind.LOGGED_CHIPS, AccountKind.OVER_SHORT, AccountKind.PATRON_ADJUSTMENTS}
# A side of a transfer is known by its account's kind and holder.
_TRAY, _WIN, _INCOME, _NO_IOU = (
    (kind, 0)
    for kind in (AccountKind.TRAY, AccountKind.GAME_WIN, AccountKind.COMMISSION_INCOME, AccountKind.COMMISSION_DUE)
)
_ROLLING, _PROMOTIONS = (AccountKind.ROLLING_TRAY, 0), (AccountKind.PROMOTIONS, 0)


def _table_rules(shoe: Shoe | None) -> TableRules | None:
    return rules_unless_damaged(shoe.rules) if shoe else None


class HandsOnPage:
    """The hands and voided hands on a page of entries, with their shoes and bets."""

    def __init__(self, page: RecordPage, days: Days) -> None:
        self._page, self._days = page, days
        entries = [entry for entry in page.entries if entry.id in page.records]
        self.hands = [entry for entry in entries if entry.kind == EntryKind.HAND]
        self._voids = [entry for entry in entries if entry.kind == EntryKind.HAND_VOIDED]
        voided = [page.records[entry.id].hand_id for entry in self._voids]
        self._shoe_of = dict(Hand.objects.filter(pk__in=voided).values_list("pk", "shoe_id")) if voided else {}
        self._day_of = dict(Entry.objects.filter(pk__in=voided).values_list("pk", "gaming_day")) if voided else {}
        marks = HandVoid.objects.filter(hand__among=[entry.id for entry in self.hands]) if self.hands else None
        self._marked_void = set[int]() if marks is None else set(marks.values_list("hand_id", flat=True))
        self._shoe_of |= {entry.id: page.records[entry.id].shoe_id for entry in self.hands}
        self._sides = {
            account: _TRAY if kind in _CHIPS else (kind, holder)
            for account, (kind, holder, book_id) in page.accounts.items()
            if book_id == page.entries[0].book_id
        }
        # Only the tray itself keeps the two sets of chips apart.
        self._for_either_set = {pk for pk, (kind, _, _) in page.accounts.items() if kind in _CHIPS - {AccountKind.TRAY}}
        self._bets = bets_of(voided) | page.bets
        self.shoes = Shoe.objects.select_related("rules").in_bulk(set(self._shoe_of.values()))
        positions = Position.objects.filter(pk__among={bet.position_id for bets in self._bets.values() for bet in bets})
        self._ious = {
            position: (AccountKind.COMMISSION_DUE, origin or position)
            for position, origin in positions.values_list("pk", "origin_id")
        }

    def house_wins(self) -> Iterator[tuple[date, int]]:
        """Yield the gaming day of each hand and void, and what it added to that day's win."""
        for entry in (*self.hands, *self._voids):
            won = sum([bet.commission_minor - bet.net_minor for bet in self._bets[entry.reverses_id or entry.id]])
            yield entry.gaming_day, -won if entry.reverses_id else won

    def check(self) -> Iterator[Finding]:
        for entry in self.hands:
            yield from self._check_hand(entry)
        for entry in self._voids:
            yield from self._check_void(entry)
        if not self._marked_void:
            return
        voids = HandVoid.objects.filter(hand__among=self._marked_void)
        reversals = Entry.objects.filter(reverses=OuterRef("hand_id")).values("pk")
        for hand_id in voids.exclude(pk__in=reversals).values_list("hand_id", flat=True):
            text = "Hand {entry_id} is marked void, but no entry reverses it."
            yield fault("record_stray", text, hand_id, facts=("void",))

    def _check_hand(self, entry: EntryRow) -> Iterator[Finding]:
        hand, day = self._page.records[entry.id], entry.gaming_day
        shoe = self.shoes.get(hand.shoe_id)

        # It is made only for a finding, because this runs for every hand in the books.
        def name() -> Sentence:
            text = "Hand {number} of shoe {shoe} (entry {id})"
            return Sentence(text, number=hand.number, shoe=shoe.number if shoe else "?", id=entry.id)

        table_rules = _table_rules(shoe)
        if shoe is None or table_rules is None or shoe.table_id != entry.book_id:
            yield fault("hand_wrong", "{hand} has no readable shoe and rules at this table.", entry.id, hand=name())
            return
        yield from _replay(name, entry, hand, self._bets[entry.id], table_rules)
        if not self._transfers_match(entry, entry.id, table_rules, reverse=False):
            yield fault("transfers_wrong", "{hand} has transfers that do not match its bets.", entry.id, hand=name())
        if self._days.at(entry.occurred_at).day != day:
            yield fault("day_wrong", "{hand} was not dealt on its gaming day, {day}.", entry.id, hand=name(), day=day)
        early = hand.late and entry.occurred_at + CLOCK_SLACK < shoe.occurred_at <= entry.recorded_at
        if early and entry.id not in self._marked_void:
            text = "{hand} was sent late, with a time before its shoe was started."
            yield warning("hand_backdated", text, day, entry.id, hand=name())

    def _check_void(self, void: EntryRow) -> Iterator[Finding]:
        hand_id = self._page.records[void.id].hand_id
        rules = _table_rules(self.shoes.get(self._shoe_of.get(hand_id, 0)))
        if not rules or void.reverses_id != hand_id or not self._transfers_match(void, hand_id, rules, reverse=True):
            yield fault("transfers_wrong", "Void {entry_id} does not reverse hand {hand}.", void.id, hand=hand_id)
        elif self._day_of[hand_id] != void.gaming_day:
            yield fault("day_wrong", "Void {entry_id} is not on the gaming day of hand {hand}.", void.id, hand=hand_id)

    def _transfers_match(self, entry: EntryRow, hand_id: int, table_rules: TableRules, *, reverse: bool) -> bool:
        expected, side, iou_of, timing = [], self._sides.get, self._ious.get, table_rules.commission_timing
        for bet in self._bets[hand_id]:
            stakes, iou = _ROLLING if bet.is_rolling else _TRAY, iou_of(bet.position_id, _NO_IOU)
            expected += postings(bet, timing, _TRAY, stakes, _WIN, iou, _INCOME, _PROMOTIONS)
        if reverse:
            expected = [(credit, debit, amount) for debit, credit, amount in expected]
        transfers = self._page.transfers[entry.id]
        if expected == [(side(t.debit_id), side(t.credit_id), t.amount_minor) for t in transfers]:
            return True
        return len(expected) == len(transfers) and all(
            self._is(t.debit_id, debit) and self._is(t.credit_id, credit) and t.amount_minor == amount
            for t, (debit, credit, amount) in zip(transfers, expected, strict=True)
        )

    def _is(self, account_id: int, side: object) -> bool:
        stands_in = side == _ROLLING and account_id in self._for_either_set
        return self._sides.get(account_id) == (_TRAY if stands_in else side)


def _replay(
    name: Callable[[], Sentence], entry: EntryRow, hand: Any, bets: list[BetRow], table_rules: TableRules
) -> Iterator[Finding]:
    """Work out a hand's winner from its cards and each bet's payout from the rules, and compare what is stored."""
    try:
        outcome = outcome_from(hand.player_cards, hand.banker_cards, hand.winner)
        if outcome.winner != hand.winner:
            text, facts = "{hand} is stored as won by {winner}, but: {call}.", (hand.winner,)
            yield fault("hand_wrong", text, entry.id, facts=facts, hand=name(), winner=hand.winner, call=outcome.call)
        for bet in bets:
            due = table_rules.wager(bet.wager).settle(bet.stake_minor, outcome.ending)
            if due != (bet.result, bet.net_minor, bet.commission_minor):
                yield fault(
                    "payout_wrong",
                    "{hand}: {stake} on {wager} should {due_result} {due_net} with {due_commission} commission, "
                    "not {result} {net} with {commission}.",
                    entry.id,
                    facts=(bet.stake_minor, bet.wager, bet.result, abs(bet.net_minor), bet.commission_minor),
                    hand=name(),
                    stake=money(bet.stake_minor),
                    wager=bet.wager,
                    due_result=due.result,
                    due_net=money(abs(due.net_minor)),
                    due_commission=money(due.commission_minor),
                    result=bet.result,
                    net=money(abs(bet.net_minor)),
                    commission=money(bet.commission_minor),
                )
            if bet.coupon_minor or bet.coupon_net_minor or bet.coupon_commission_minor:
                yield from _check_coupon(name, entry, bet, table_rules.wager(bet.wager), outcome.ending)
    except DomainError as error:
        yield fault("hand_wrong", "{hand}: {reason}", entry.id, hand=name(), reason=error.sentence)


def _check_coupon(
    name: Callable[[], Sentence], entry: EntryRow, bet: BetRow, wager: baccarat.Wager, ending: baccarat.Ending
) -> Iterator[Finding]:
    won, charged = settle_coupon(wager, bet.stake_minor, bet.coupon_minor, ending)
    if (won, charged) != (stored := (bet.coupon_net_minor, bet.coupon_commission_minor)):
        yield fault(
            "payout_wrong",
            "{hand}: a coupon of {face} on {wager} should win {due_net} with {due_commission} commission, "
            "not {net} with {commission}.",
            entry.id,
            facts=("coupon", bet.coupon_minor, bet.wager, *stored),
            hand=name(),
            face=money(bet.coupon_minor),
            wager=bet.wager,
            due_net=money(won),
            due_commission=money(charged),
            net=money(stored[0]),
            commission=money(stored[1]),
        )


def check_shoes(shoes: Collection[Shoe]) -> Iterator[Finding]:
    """Check that no shoe dealt more of a card than it holds, and that a live shoe skips no hand number."""
    cards: defaultdict[int, list[str]] = defaultdict(list)
    numbers: defaultdict[int, dict[int, int]] = defaultdict(dict)
    if not (counted := [shoe for shoe in shoes if shoe.counts_cards]):
        return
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
                yield fault("shoe_wrong", "Shoe {shoe}: {reason}", shoe.pk, shoe=shoe.number, reason=error.sentence)
        for before, after in pairwise([0, *sorted(numbers[shoe.pk])] if not shoe.imported else []):
            first, last = gap = before + 1, after - 1
            if first <= last:
                text = "Shoe {shoe} has no hands {first} to {last}."
                if first == last:
                    text = "Shoe {shoe} has no hand {first}."
                day = Entry.objects.get(pk=numbers[shoe.pk][after]).gaming_day
                yield warning("hand_missing", text, day, shoe.pk, facts=gap, shoe=shoe.number, first=first, last=last)


def check_held_entries(table: Table, scope: Scope, attached: AttachedRecords) -> Iterator[Finding]:
    """Warn of each entry from a dealer's console that is still held for a pit boss to decide on."""
    if HeldEntry not in attached:
        return
    held = undecided().filter(scope.entries("entry__"), table=table).order_by("pk")
    fields = ("pk", "entry__gaming_day", "route", "keyed_by__username", "entry__actor__username")
    for pk, day, route, keyed_by, delivered_by in held.values_list(*fields):
        who = keyed_by
        if delivered_by not in (None, keyed_by):
            who = Sentence("{keyed_by} and delivered by {delivered_by}", keyed_by=keyed_by, delivered_by=delivered_by)
        text = "Held entry {entry_id} ({action}), keyed by {who}, has been neither booked nor dismissed."
        yield warning("entry_held", text, day, pk, action=route.rpartition("/")[2], who=who)

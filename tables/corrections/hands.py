"""Voiding and correcting hands, whose chips may really have moved."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q
from django.db.models.lookups import GreaterThanOrEqual, LessThanOrEqual

from casino.core.errors import AgainstRules, WrongState
from ledger.journal import OpenAccount, Stamp
from ledger.models import Account, Entry, Record
from ledger.versions import reversal
from tables import baccarat
from tables.baccarat import Outcome
from tables.corrections.base import Correctable, Corrected, Correction, Details
from tables.corrections.payments import WriteOffEntry
from tables.credit import debts
from tables.credit.repayment import written_off_minor
from tables.custody.restating import count_since
from tables.dealers import dealer_at
from tables.kinds import AccountKind, ChipSet, EntryKind
from tables.models import Departure, Hand, HandVoid, Position, TrayCount, WriteOff, time_of
from tables.play import history, late
from tables.play.hands import BetRequest, checked_override, patron_of_bet
from tables.play.seats import seat_label
from tables.play.settlement import (
    PlacedBet,
    SettledHand,
    add_to_day,
    bet_moves,
    chips_gained_minor,
    rolling_lost_minor,
    settle_hand,
)
from tables.state import SeatedPatron
from tables.transaction import BookTransaction, TableTransaction

Chips = HandVoid.Chips


class CorrectedHand(NamedTuple):
    void: HandVoid
    original: SettledHand
    replacement: SettledHand | None
    # For each patron, the chips that the correction gives them; negative if they must hand some back.
    chips_to_patrons: dict[SeatedPatron, int]
    # The part of that which is rolling chips.
    rolling_to_patrons: dict[SeatedPatron, int]


class HandEntry(Correctable):
    options = ("chips", "pending", "override_reason")

    # What became of the chips; None to have the request say so once the tray has been counted.
    chips: Chips | None = Chips.RECORD_WRONG
    # Positions whose chips alone have yet to move.
    pending: Collection[int] = ()
    override_reason: str | None = None

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.hand = hand = history.find_hand(entry.pk)
        (self.original,) = history.as_settled([hand])
        self.count = count_since(entry, counted_by=hand.counted_by)
        self.debt_kinds = () if hand.shoe.imported else (AccountKind.COMMISSION_DUE,)
        self._timing = hand.shoe.rules.table_rules.commission_timing
        self._seated_patrons: dict[int, SeatedPatron] = {}
        # By position: the cash chips, and the rolling chips, that the correction gives them.
        self._gained: Counter[int] = Counter()
        self._rolling: Counter[int] = Counter()
        self._void: HandVoid | None = None
        self._replacement: SettledHand | None = None
        # By holder: the visits for which a void that is being taken back used a debt in place of the tray.
        self._adjusted: set[int] = set()

    def details(self) -> Details:
        outcome = self.original.outcome
        return {
            "player_cards": outcome.player_cards,
            "banker_cards": outcome.banker_cards,
            "winner": outcome.winner,
            "bets": None,
            "dealt_at": self.entry.occurred_at,
        }

    def resolve(self, fix: Correction, changes: Details) -> Details:
        details, tx = self.details() | changes, fix.table_tx
        dealt_at = details["dealt_at"]
        if dealt_at != self.entry.occurred_at:
            dealt_at = late.not_in_future(tx, dealt_at)
            late.require_within_shoe(tx, self.hand.shoe, dealt_at)
        cards = details["player_cards"], details["banker_cards"]
        outcome = baccarat.replay(*cards) if any(cards) else Outcome.without_cards(details["winner"])
        if changes.get("winner", outcome.winner) != outcome.winner:
            raise AgainstRules(
                "winner_from_cards", "This hand's cards say: {call}. Correct the cards.", call=outcome.call
            )
        if not any(cards) and self.hand.player_cards and not self.hand.shoe.imported:
            raise AgainstRules("no_cards", "A hand at a live table needs its cards.")
        bets = self.original.placed
        if details["bets"] is not None:
            asked = [bet.placed_by(_bettor(tx, self.original, dealt_at, bet)) for bet in details["bets"]]
            if [(b.seated.position_id, *b[1:]) for b in asked] != [(b.seated.position_id, *b[1:]) for b in bets]:
                bets = asked
        if dealt_at != self.entry.occurred_at and not self.hand.shoe.imported:
            bettors = Position.objects.filter(pk__in=[bet.seated.position_id for bet in bets])
            left = Departure.objects.standing().filter(position__in=bettors)
            fix.require_in_order(self.entry.occurred_at, dealt_at, bettors, left)
        return {"outcome": outcome, "bets": bets, "dealt_at": dealt_at}

    def comes_after(self) -> list[Record]:
        return [self.hand.shoe, *Position.objects.filter(pk__in=self.hand.bets.values("position"))]

    def restore(self, tx: BookTransaction, void: Entry, reason: str, **changes: Any) -> Corrected:
        moved = Q(debits__entry=void) | Q(credits__entry=void)
        accounts = Account.objects.filter(moved, book=void.book_id, kind=AccountKind.PATRON_ADJUSTMENTS)
        self._adjusted = set(accounts.values_list("holder", flat=True))
        return super().restore(tx, void, reason, **changes)

    def require_standing(self) -> None:
        if self.is_void():
            raise WrongState(
                "already_void",
                "Hand {number} of shoe {shoe_number} is already void.",
                number=self.hand.number,
                shoe_number=self.hand.shoe.number,
            )

    def _chips_of(self, seated: SeatedPatron | None = None) -> Chips:
        if seated and (seated.position_id in self.pending or seated.holder in self._adjusted):
            return Chips.PENDING
        if self.hand.shoe.imported:
            return Chips.RECORD_WRONG
        if self.count and self.chips is None:
            raise AgainstRules(
                "chips_not_stated",
                "The tray has been counted since this hand, so say what became of the chips: {values}.",
                values=", ".join(Chips.values),
            )
        return Chips(self.chips or Chips.PUT_RIGHT)

    def _moves_now(self, seated: SeatedPatron) -> bool:
        """Whether this patron's chips are being put right after the tray count that covered the hand."""
        return self._chips_of(seated) == Chips.PUT_RIGHT and self.count is not None

    def _account_for(self, tx: TableTransaction, seated: SeatedPatron) -> OpenAccount:
        """Return the account for this patron's chips: the tray, or their adjustments if the chips move later."""
        if not self.hand.shoe.imported and (self._chips_of(seated) == Chips.PENDING or self._moves_now(seated)):
            return tx.account_of(seated, AccountKind.PATRON_ADJUSTMENTS)
        return tx.tray

    def _tally(self, settled: SettledHand, sign: int) -> None:
        for bet in settled.bets:
            self._seated_patrons.setdefault(bet.seated.position_id, bet.seated)
            self._gained[bet.seated.position_id] += sign * chips_gained_minor(bet.row, self._timing)
            self._rolling[bet.seated.position_id] -= sign * rolling_lost_minor(bet.row)

    def reverse(self, fix: Correction) -> None:
        tx, bets, self._void = fix.table_tx, self.original.bets, HandVoid(hand=self.hand, chips=self._chips_of())
        made = bet_moves(tx, bets, self._timing, lambda seated: self._account_for(tx, seated))
        tx.post(EntryKind.HAND_VOIDED, self._void, reversal(made), **fix.voiding(self.entry))
        self._tally(self.original, -1)
        add_to_day(tx, self.entry.gaming_day, self.hand.shoe.rules.table_rules, [bet.row for bet in bets], -1)

    def remove(self, fix: Correction) -> None:
        self.reverse(fix)
        self._settle_up(fix, self.original.stamp)

    def replace(self, fix: Correction, **details: Any) -> None:
        if (details["outcome"], details["bets"]) == (self.original.outcome, self.original.placed):
            self.chips, self.pending = Chips.RECORD_WRONG, ()
        self.reverse(fix)
        if fix.table_tx.days.at(details["dealt_at"]).day != self.entry.gaming_day:
            self._collect_as_imported(fix, self.original.stamp)
        self.enter(fix, **details)

    def enter(self, fix: Correction, *, outcome: Outcome, bets: Sequence[PlacedBet], dealt_at: datetime) -> None:
        tx, hand = fix.table_tx, self.hand
        stamp, count = self._filing_at(fix, dealt_at)
        same_bets = bets == self.original.placed
        self._replacement = settle_hand(
            tx,
            tx.reread(hand.shoe),
            outcome,
            bets,
            number=hand.number,
            stamp=stamp,
            chips=lambda seated: self._account_for(tx, seated),
            corrects=self.entry.original_id,
            late=hand.late,
            counted_by_id=count.pk if count else None,
            override_reason=checked_override(tx, self.override_reason) or (self.entry.memo if same_bets else ""),
        )
        self._tally(self._replacement, +1)
        self._settle_up(fix, stamp)

    def _filing_at(self, fix: Correction, dealt_at: datetime) -> tuple[Stamp, TrayCount | None]:
        """Work out the dealer, box and following count of a hand at its corrected time."""
        stamp = fix.stamp_of(self.entry, dealt_at)
        if dealt_at == self.entry.occurred_at or self.hand.shoe.imported:
            return stamp, self.count
        count = late.count_after(fix.table_tx, self.hand.shoe, dealt_at, entered_as=self.entry.original_id)
        dealer_id = dealer_at(fix.table_tx.table, dealt_at) or stamp.custodian_id
        return stamp._replace(
            custodian_id=dealer_id, period=count.box_id if count else fix.table_tx.table.box_id
        ), count

    def _collect_as_imported(self, fix: Correction, stamp: Stamp) -> None:
        """Collect a corrected hand's commission at once, since an import takes all commission as collected."""
        for seated in self._seated_patrons.values() if self.hand.shoe.imported else ():
            iou = fix.table_tx.account_of(seated, AccountKind.COMMISSION_DUE)
            debts.move_chips(fix.table_tx, iou, iou.balance_minor, stamp=fix.table_tx.stamp_like(stamp))

    def _settle_up(self, fix: Correction, stamp: Stamp) -> None:
        tx = fix.table_tx
        if strangers := set(self.pending) - self._seated_patrons.keys():
            raise AgainstRules(
                "position_not_here", "Position {strangers} has no bet on this hand.", strangers=min(strangers)
            )
        self._collect_as_imported(fix, stamp)
        for position, seated in () if self.hand.shoe.imported else self._seated_patrons.items():
            gained = self._gained[position]
            if self._chips_of(seated) == Chips.PENDING:
                _take_back_write_offs(fix, self._account_for(tx, seated))
                continue
            for chip_set, due in ((ChipSet.CASH, gained), (ChipSet.ROLLING, self._rolling[position])):
                if self._moves_now(seated) and due:
                    tx.require_open()
                    debts.move_chips(tx, self._account_for(tx, seated), -due, chip_set=chip_set)
            if here := tx.present(seated):
                here.gain_chips(gained)
        tx.reread(self.hand.shoe)

    def summary(self) -> CorrectedHand:
        """Describe the hand's void and replacement, once they have been posted."""
        assert self._void is not None
        rolling = {seated: self._rolling[position] for position, seated in self._seated_patrons.items()}
        gained = {seated: self._gained[seated.position_id] + part for seated, part in rolling.items()}
        return CorrectedHand(self._void, self.original, self._replacement, gained, rolling)


def _take_back_write_offs(fix: Correction, debt: OpenAccount) -> None:
    """Reverse write-offs, newest first, so that a patron is never owed chips that they were let off."""
    left = min(-debt.balance_minor, written_off_minor([debt.id])[debt.id]) if debt.balance_minor < 0 else 0
    for write_off in WriteOff.objects.standing().filter(account=debt.id).in_order().reverse() if left else ():
        if not write_off.is_change and (back := min(left, WriteOffEntry(write_off.entry).details()["amount_minor"])):
            record = WriteOff(account_id=debt.id, amount_minor=-back, follows_correction=True)
            debts.post_write_off(fix.table_tx, debt, record, **fix.voiding(write_off.entry) | {"reverses": None})
            left -= back


def void_hand(
    tx: TableTransaction, hand_id: int, *, reason: str, chips: Chips | None = None, pending: Collection[int] = ()
) -> CorrectedHand:
    """Take a hand out of every figure of play."""
    hand = HandEntry(history.find_hand(hand_id).entry)
    hand.void(tx, reason, chips=chips, pending=pending)
    return hand.summary()


def correct_hand(
    tx: TableTransaction, hand_id: int, *, reason: str, chips: Chips | None = None, **changes: Any
) -> CorrectedHand:
    """Void a hand, and store it again under its own number with the changes that `HandEntry` takes."""
    hand = HandEntry(history.find_hand(hand_id).entry)
    hand.correct(tx, reason, chips=chips, **changes)
    return hand.summary()


def _bettor(tx: TableTransaction, original: SettledHand, dealt_at: datetime, bet: BetRequest) -> SeatedPatron:
    """Return whoever had the seat when the hand was dealt, and never its next patron."""
    seat = seat_label(tx, bet.seat, AgainstRules)
    if bet.position is not None:
        return patron_of_bet(tx, bet, dealt_at)
    first = Hand.objects.get(shoe=original.hand.shoe, number=original.hand.number, revision=0)
    positions = Position.objects.standing().filter(table=tx.table, seat=seat, imported=tx.imported)
    if first.late or tx.imported or dealt_at != first.occurred_at:
        stayed = Q(departure=None) | Q(GreaterThanOrEqual(time_of("departure__"), dealt_at))
        there = positions.filter(stayed, LessThanOrEqual(time_of(), dealt_at))
    else:
        there = positions.filter(pk__lt=first.pk).exclude(departure__pk__lt=first.pk)
    candidates = {
        b.seated.position_id: b.seated for b in original.bets if b.seated.seat == seat and not b.seated.behind
    }
    found = list(candidates.values()) or SeatedPatron.load(there.filter(behind=False)) or SeatedPatron.load(there)
    if not found:
        raise AgainstRules("seat_empty", "Seat {seat} was empty when this hand was dealt.", seat=seat)
    if len(found) > 1:
        raise AgainstRules("position_needed", "Several patrons were at seat {seat}; give the position.", seat=seat)
    return found[0]

"""Voiding and correcting hands. The ledger reverses; nothing is edited."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from casino.core.errors import AgainstRules, WrongState
from casino.core.text import clean_reason
from ledger.journal import Move, OpenAccount
from tables import debts
from tables.baccarat import Outcome
from tables.custody.counts import count_since
from tables.desk import Desk
from tables.kinds import AccountKind, EntryKind
from tables.models import Hand, HandVoid, Position
from tables.play import history
from tables.play.hands import BetRequest, checked_override
from tables.play.late import stay_of
from tables.play.seats import seat_label
from tables.play.settlement import PlacedBet, SettledHand, add_to_day, bet_moves, chips_gained_minor, settle_hand
from tables.state import Stay

Chips = HandVoid.Chips


class Corrected(NamedTuple):
    void: HandVoid
    original: SettledHand
    replacement: SettledHand | None
    # For each patron, the chips that the correction gives them; negative if they must hand some back.
    chips_to_patrons: dict[Stay, int]


class _Correction:
    """One hand being reversed, and where the chips of each patron's part in that go."""

    def __init__(self, desk: Desk, hand_id: int, reason: str, chips: Chips | None, pending: Collection[int]) -> None:
        desk.require_pit_boss(to="void or correct a hand")
        desk.flush()
        hand = history.find_hand(hand_id)
        if HandVoid.objects.filter(hand=hand).exists():
            raise WrongState("already_void", f"Hand {hand.number} of shoe {hand.shoe.number} is already void.")
        self.desk, self.hand, self.reason, self.pending = desk, hand, clean_reason(reason), set(pending)
        (self.original,) = history.as_settled([hand])
        self.timing = hand.shoe.rules.terms.commission_timing
        self.count = hand.counted_by or count_since(hand.entry)
        self.chips = self._stated(chips)
        self.stays: dict[int, Stay] = {}
        self.gained: Counter[int] = Counter()

    def _stated(self, chips: Chips | None) -> Chips:
        if self.hand.shoe.imported:
            return Chips.RECORD_WRONG
        if self.count and chips is None:
            raise AgainstRules(
                "chips_not_stated",
                "The tray has been counted since this hand, so say what became of the chips: "
                f"{', '.join(Chips.values)}.",
            )
        return chips or Chips.PUT_RIGHT

    def chips_of(self, stay: Stay) -> Chips:
        return Chips.PENDING if stay.position_id in self.pending else self.chips

    def account_for(self, stay: Stay) -> OpenAccount:
        """What stands on the tray's side of this patron's transfers. A counted tray never changes."""
        chips = self.chips_of(stay)
        if self.hand.shoe.imported or (chips != Chips.PENDING and not self.count):
            return self.desk.tray
        if chips == Chips.RECORD_WRONG:
            return self.desk.account(AccountKind.OVER_SHORT)
        return self.desk.account_of(stay, AccountKind.PATRON_ADJUSTMENTS)

    def tally(self, settled: SettledHand, sign: int) -> None:
        for bet in settled.bets:
            self.stays.setdefault(bet.stay.position_id, bet.stay)
            self.gained[bet.stay.position_id] += sign * chips_gained_minor(bet.row, self.timing)

    def reverse(self) -> HandVoid:
        desk, void = self.desk, HandVoid(hand=self.hand, chips=self.chips)
        made = bet_moves(desk, self.original.bets, self.timing, self.account_for)
        moves = [Move(credit, debit, amount_minor) for debit, credit, amount_minor in made]
        stamp = desk.stamp_like(self.original.stamp)
        desk.post(EntryKind.HAND_VOIDED, void, moves, stamp=stamp, memo=self.reason, reverses=self.hand.pk)
        self.tally(self.original, -1)
        add_to_day(desk, stamp.gaming_day, self.hand.shoe.rules.terms, [bet.row for bet in self.original.bets], -1)
        return void

    def finish(self, void: HandVoid, replacement: SettledHand | None) -> Corrected:
        desk = self.desk
        if strangers := self.pending - self.stays.keys():
            raise AgainstRules("position_not_here", f"Position {min(strangers)} has no bet on this hand.")
        for position, stay in self.stays.items():
            gained, chips = self.gained[position], self.chips_of(stay)
            iou = desk.account_of(stay, AccountKind.COMMISSION_DUE)
            debts.take_back_write_offs(desk, iou, reason=self.reason)
            if self.hand.shoe.imported:
                # An import takes all commission as collected, and so does its correction.
                debts.move_chips(desk, iou, iou.balance_minor, stamp=desk.stamp_like(self.original.stamp))
            elif chips == Chips.PENDING:
                debts.take_back_write_offs(desk, self.account_for(stay), reason=self.reason)
            elif self.count and chips == Chips.PUT_RIGHT and gained:
                desk.require_open()
                debts.move_chips(desk, desk.account_of(stay, AccountKind.PATRON_ADJUSTMENTS), -gained)
            if chips != Chips.PENDING and (here := desk.present(stay)):
                here.gain_chips(gained)
        desk.reread(self.hand.shoe)
        return Corrected(void, self.original, replacement, {s: self.gained[p] for p, s in self.stays.items()})


def void_hand(
    desk: Desk, hand_id: int, *, reason: str, chips: Chips | None = None, pending: Collection[int] = ()
) -> Corrected:
    """Take a hand out of every figure of play. `pending` lists positions whose chips alone have yet to move."""
    correction = _Correction(desk, hand_id, reason, chips, pending)
    return correction.finish(correction.reverse(), None)


def correct_hand(
    desk: Desk,
    hand_id: int,
    *,
    reason: str,
    outcome: Outcome | None = None,
    bets: Sequence[BetRequest] | None = None,
    chips: Chips | None = None,
    pending: Collection[int] = (),
    override_reason: str | None = None,
) -> Corrected:
    """Void a hand, and store it again under its own number and time with other cards or bets."""
    correction = _Correction(desk, hand_id, reason, chips, pending)
    hand, original = correction.hand, correction.original
    before = original.placed
    after = before if bets is None else [PlacedBet(_bettor(desk, original, b), b.wager, b.stake_minor) for b in bets]
    same_bets = [(b.stay.position_id, *b[1:]) for b in before] == [(b.stay.position_id, *b[1:]) for b in after]
    if same_bets and outcome in (None, original.outcome):
        raise AgainstRules("nothing_to_correct", "These are the cards and bets that the hand already has.")

    void = correction.reverse()
    replacement = settle_hand(
        desk,
        desk.reread(hand.shoe),
        outcome or original.outcome,
        after,
        number=hand.number,
        stamp=desk.stamp_like(original.stamp)._replace(occurred_at=original.stamp.occurred_at),
        chips=correction.account_for,
        revision=hand.revision + 1,
        late=hand.late,
        counted_by_id=correction.count.pk if correction.count else None,
        override_reason=checked_override(desk, override_reason) or (hand.entry.memo if same_bets else ""),
    )
    correction.tally(replacement, +1)
    return correction.finish(void, replacement)


def _bettor(desk: Desk, original: SettledHand, bet: BetRequest) -> Stay:
    """Whoever had the seat when the hand was dealt, and never its next patron."""
    dealt_at, seat = original.stamp.occurred_at, seat_label(desk, bet.seat, AgainstRules)
    if bet.position is not None:
        return stay_of(desk, bet, dealt_at)
    first = Hand.objects.get(shoe=original.hand.shoe, number=original.hand.number, revision=0)
    positions = Position.objects.filter(table=desk.table, seat=seat, imported=desk.imported)
    if first.late or desk.imported:
        there = positions.filter(entry__occurred_at__lte=dealt_at).exclude(departure__entry__occurred_at__lt=dealt_at)
    else:
        there = positions.filter(pk__lt=first.pk).exclude(departure__pk__lt=first.pk)
    candidates = {b.stay.position_id: b.stay for b in original.bets if b.stay.seat == seat and not b.stay.behind}
    found = list(candidates.values()) or Stay.load(there.filter(behind=False)) or Stay.load(there)
    if not found:
        raise AgainstRules("seat_empty", f"Seat {seat} was empty when this hand was dealt.")
    if len(found) > 1:
        raise AgainstRules("position_needed", f"Several patrons were at seat {seat}; give the position.")
    return found[0]

"""One table's seeded play, and the model of what it must leave in the books. Only ids are taken from the answers."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tests.model import rules

BOSS, CAGE = "boss", "cage"
SEATS = range(1, 8)
_STAKES = (5_00, 6_00, 11_11, 25_00, 37_50, 100_00, 333_33, 500_00)
_FIRST_TRAY = 1_000_000_00
_FLOWS = ("commission_collected", "fills", "drop", "counted_win", "over_short")


def money(minor):
    return f"{'-' if minor < 0 else ''}{abs(minor) // 100}.{abs(minor) % 100:02}"


def chips(minor):
    return {"100": minor // 100_00, "1": minor // 100 % 100, "0.01": minor % 100}


class Entry(NamedTuple):
    kind: str
    day: str
    into_tray: int


class Bet(NamedTuple):
    position: int
    wager: str
    stake: int
    won: int
    commission: int


@dataclass
class Hand:
    id: int
    day: str
    cards: rules.Cards
    bets: tuple
    void: bool = False

    @property
    def into_tray(self):
        return -sum(bet.won for bet in self.bets)


@dataclass
class Patron:
    position: int
    known: bool
    owes: int = 0


def staff_for(codes):
    return {BOSS: "pit_boss", CAGE: "cage"} | {f"dealer {code}": "dealer" for code in codes}


class Table:
    def __init__(self, code, client, seed):
        self.code, self.client, self.dealer, self.path = code, client, f"dealer {code}", f"/tables/{code}"
        self._rng = rng = random.Random(f"{seed} {code}")
        self.rules = rules.Rules(
            tie_pays=rng.choice((8, 9)),
            commission_step=rng.choice((1, 25)),
            side_bets=rng.choice(((), rules.SIDE_BETS)),
        )
        self.entries, self.hands, self.corrections = [], [], Counter()
        self._flows = defaultdict(Counter)
        self._patrons, self._shoe, self._day = {}, [], None
        self._tray = self._opener = self._box = 0

    def play_day(self, day, hands, before_each_hand=lambda: None):
        self.open(day)
        for _ in range(hands):
            before_each_hand()
            self.play_hand()
        self.close()

    def play_hand(self):
        self._between_hands()
        self._deal()

    def open(self, day):
        is_new, self._day = self._day is None, str(day)
        if is_new:
            self._create()
        self.client.post(BOSS, f"{self.path}/open", chips=chips(self._tray or _FIRST_TRAY))
        self._expect("tray_counted", _FIRST_TRAY if is_new else 0)
        self._put_on_box()
        self._expect("dealer_changed")
        self._start_shoe()
        for seat in self._rng.sample(SEATS, 4):
            self._sit(seat)

    def close(self):
        while not self._box_has_bets:
            self.play_hand()
        self._end_shoe()
        for seat in list(self._patrons):
            self._leave(seat)
        self._count("close")

    def figures(self, day):
        """What the hold report must say of this table's day, in minor units. Theoretical win is left exact."""
        hands = [hand for hand in self.hands if hand.day == day and not hand.void]
        bets = [bet for hand in hands for bet in hand.bets]
        return {name: self._flows[day][name] for name in _FLOWS} | {
            "hands": len(hands),
            "bets": len(bets),
            "handle": sum(bet.stake for bet in bets),
            "theo_win": sum((rules.expected_house_win(self.rules, bet.wager, bet.stake) for bet in bets), Fraction()),
            "actual_win": sum(bet.commission - bet.won for bet in bets),
            "commission_assessed": sum(bet.commission for bet in bets),
            "commission_outstanding": sum(flows["unpaid"] for each, flows in self._flows.items() if each <= day),
        }

    def _do(self, action, **body):
        return self.client.post(self.dealer, f"{self.path}/{action}", **body)

    def _expect(self, kind, into_tray=0, day=None):
        self.entries.append(Entry(kind, day or self._day, into_tray))
        self._tray += into_tray

    def _add(self, **amounts):
        self._flows[self._day].update(amounts)

    def _create(self):
        limits = {"min_bet": money(self.rules.min_bet), "max_bet": money(self.rules.max_bet)}
        terms = {"tie_pays": self.rules.tie_pays, "commission_step": money(self.rules.commission_step)}
        self.client.post(
            BOSS, "/tables", code=self.code, kind="mini", side_bets=self.rules.side_bets, **limits, **terms
        )
        self._expect("rules_set")

    def _between_hands(self):
        rng = self._rng
        if len(self._shoe) < 100:
            self._end_shoe()
            self._start_shoe()
        if rng.random() < 0.08:
            seat = rng.choice(SEATS)
            (self._leave if seat in self._patrons else self._sit)(seat)
        if self._patrons and rng.random() < 0.03:
            amount = rng.randrange(1, 20) * 100_00
            self._do(f"seats/{rng.choice(list(self._patrons))}/buy-in", amount=money(amount))
            self._bought_in(amount)
        if rng.random() < 0.01:
            self._fill(rng.randrange(1, 50) * 1000_00)
        if rng.random() < 0.005 and self._box_has_bets:
            self._count("count")
        if rng.random() < 0.002:
            self._void_an_earlier_days_hand()

    def _deal(self):
        rng, cards = self._rng, self._draw()
        wagers = ["banker"] * 6 + ["player"] * 5 + ["tie", *self.rules.side_bets]
        placed = {seat: (rng.choice(wagers), rng.choice(_STAKES)) for seat in self._patrons if rng.random() < 0.8}
        body = {
            "player_cards": list(cards.player),
            "banker_cards": list(cards.banker),
            "bets": [{"seat": seat, "on": wager, "amount": money(stake)} for seat, (wager, stake) in placed.items()],
        }
        if placed and rng.random() < 0.01:
            too_much = body["bets"][-1] | {"amount": money(self.rules.max_bet + 1)}
            self.client.is_refused(self.dealer, f"{self.path}/hands", **body | {"bets": [*body["bets"], too_much]})
        bets = {
            seat: Bet(self._patrons[seat].position, *bet, *rules.settle(self.rules, *bet, cards.ending))
            for seat, bet in placed.items()
        }
        hand = Hand(self._do("hands", **body)["id"], self._day, cards, tuple(bets.values()))
        self.hands.append(hand)
        self._expect("hand", hand.into_tray)
        if rng.random() < 0.02:
            self._void(hand, -hand.into_tray)
        else:
            self._box_has_bets |= bool(bets)
            for seat, bet in bets.items():
                self._patrons[seat].owes += bet.commission

    def _start_shoe(self):
        self._shoe = self._rng.sample(rules.RANKS * 32, rules.CARDS_IN_SHOE)
        self._do("shoe/start")
        self._expect("shoe_started")

    def _draw(self):
        sides = {"player": "", "banker": ""}
        while side := rules.next_card_goes_to(*([*map(rules.value, cards)] for cards in sides.values())):
            sides[side] += self._shoe.pop()
        return rules.Cards(**sides)

    def _end_shoe(self):
        self._do("shoe/end")
        for _, patron in sorted(self._patrons.items()):
            self._collect(patron, patron.owes)
        self._expect("shoe_ended")

    def _collect(self, patron, paid):
        if patron.owes:
            self._expect("commission_collected", paid)
            self._add(commission_collected=paid, unpaid=patron.owes - paid)
            patron.owes = 0

    def _sit(self, seat):
        # Every table draws on the same cards, so that tables meet over a patron.
        card = f"P{self._rng.randrange(60)}" if self._rng.random() < 0.5 else None
        amount = self._rng.randrange(5, 50) * 100_00
        position = self._do(f"seats/{seat}/sit", patron=card, buy_in=money(amount))["position"]
        self._patrons[seat] = Patron(position, known=card is not None)
        self._expect("patron_sat")
        self._bought_in(amount)

    def _bought_in(self, amount):
        self._expect("buy_in", -amount)
        self._box += amount

    def _leave(self, seat):
        patron = self._patrons.pop(seat)
        # A known patron's debt would follow them to another table, in an order that no seed fixes.
        pays_half = not patron.known and self._rng.random() < 0.3
        paid = patron.owes // 2 if pays_half else patron.owes
        self._do(f"seats/{seat}/leave", **({"paid": money(paid)} if pays_half else {}))
        self._collect(patron, paid)
        self._expect("patron_left")

    def _void(self, hand, into_tray, **details):
        self.client.post(BOSS, f"/hands/{hand.id}/void", reason="Keyed in error", **details)
        self._expect("hand_voided", into_tray, hand.day)
        hand.void = True

    def _void_an_earlier_days_hand(self):
        """That day needs a new revision, in which the hand's chips have become over/short."""
        earlier = [hand for hand in self.hands if hand.day < self._day and not hand.void]
        if without_commission := [hand for hand in earlier if not any(bet.commission for bet in hand.bets)]:
            hand = self._rng.choice(without_commission)
            self._void(hand, 0, chips="record_wrong")
            self._flows[hand.day]["over_short"] += hand.into_tray
            self.corrections[hand.day] += 1

    def _fill(self, amount):
        slip = self.client.post(BOSS, f"{self.path}/fills", chips=chips(amount))["id"]
        self._expect("slip_requested")
        self.client.post(CAGE, f"/slips/{slip}/issue")
        self._expect("slip_issued")
        self.client.post(self.dealer, f"/slips/{slip}/receive")
        self._expect("fill_received", amount)
        self._add(fills=amount, counted_win=-amount)

    def _put_on_box(self):
        self._expect("box_opened")
        self._opener = self._tray
        # A box that came off with no bets would be taken as rated, which this model does not follow.
        self._box_has_bets = False

    def _count(self, action):
        """Count the tray, to close or to change the box, and then the box. Either may be a little out."""
        tray_over, box_over = self._rng.choice((0, 0, -25_00, 5_00)), self._rng.choice((0, 0, 0, 100_00))
        count = self.client.post(BOSS, f"{self.path}/{action}", chips=chips(self._tray + tray_over))["id"]
        self._expect("tray_counted", tray_over)
        drop, self._box = self._box + box_over, 0
        self._add(drop=drop, counted_win=self._tray - self._opener + drop, over_short=tray_over + box_over)
        if action == "close":
            self._expect("dealer_changed")
        else:
            self._put_on_box()
        self.client.post(CAGE, f"/counts/{count}/sign")
        self._expect("count_signed")
        self.client.post(CAGE, f"{self.path}/drop", counted=money(drop))
        self._expect("box_counted")

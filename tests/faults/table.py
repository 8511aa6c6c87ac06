"""The script of a table that keys its bets. Its model is that of `tests/model/floor.py`."""

from collections import Counter
from datetime import UTC, datetime, time
from fractions import Fraction

from tests.faults.guest import Guest
from tests.faults.script import CAGE, FIRST_TRAY, LOW_TRAY, REASON, AtTable, chips, money, staff_for
from tests.model import figures, floor, rules

__all__ = ["Table", "staff_for"]

SEATS, GUESTS_SEAT = range(1, 7), 7
STAKES = (5_00, 6_00, 11_11, 25_00, 37_50, 100_00, 333_33, 500_00)
WAGERS = (*["banker"] * 6, *["player"] * 5, "tie")


def noon(day):
    return datetime.combine(day, time(12), UTC)


def new_shoe(rng):
    return rng.sample(rules.RANKS * 32, rules.CARDS_IN_SHOE)


def draw(shoe):
    sides = {"player": "", "banker": ""}
    while side := rules.next_card_goes_to(*([*map(rules.value, cards)] for cards in sides.values())):
        sides[side] += shoe.pop()
    return rules.Cards(**sides)


def exact_theo_win(hands):
    bets = Counter((hand.shoe.rules, bet.wager, bet.stake) for hand in hands for bet in hand.bets)
    return sum((count * rules.expected_house_win(*bet) for bet, count in bets.items()), Fraction())


def _as_sent(bets):
    return [
        {"seat": bet.position.seat, "position": bet.position.id, "on": bet.wager, "amount": money(bet.stake)}
        | ({"chip_set": "rolling"} if bet.rolling else {})
        for bet in bets
    ]


class Table(AtTable):
    def __init__(self, code, client, seed):
        super().__init__(code, client, seed)
        terms = rules.Rules(
            tie_pays=self.rng.choice((8, 9)),
            commission_step=self.rng.choice((1, 25)),
            side_bets=self.rng.choice(((), rules.SIDE_BETS)),
        )
        self.model = floor.Table(code, GUESTS_SEAT, terms)
        self.floor, self.guest = floor.Floor([self.model], {}), Guest(self)
        self._cards, self._seats, self._correctable = [], {}, []
        # A box with no bets would be taken as rated, so it stays on until it has a hand that will never be voided.
        self._box_has_bets = False
        self.odds = {
            self._change_a_seat: 0.08,
            self._buy_in: 0.02,
            self._fill: 0.004,
            self._credit: 0.003,
            self._change_box: 0.004,
            self._void_a_buy_in: 0.001,
            self._void_a_fill: 0.001,
            self._recount_a_box: 0.001,
            self._correct_a_recent_hand: 0.003,
            self._correct_a_counted_hand: 0.002,
            **self.guest.odds,
        }

    def play_day(self, day, hands, before_each_hand=lambda: None, *, reported=None, stay_open=False):
        """`reported` waits for a day's report. With `stay_open`, the shoe and the box go on into the next day."""
        self.open(day)
        for number in range(hands):
            before_each_hand()
            self.play_hand()
            if reported and number == hands * 3 // 4:
                self._correct_a_reported_day(reported)
        while self.model.box.day < day:
            self.play_hand()
        if not stay_open:
            self.close()

    def play_hand(self):
        if len(self._cards) < 100:
            self._end_shoe()
            self._start_shoe()
        if self.model.box.day == self.day:
            self.let_things_happen()
        self._deal()
        if self.model.box.day < self.day and self.rng.random() < 0.3:
            self._change_box()

    def open(self, day):
        is_new, self.day, model = self.day is None, day, self.model
        if is_new:
            self._create()
        if model.is_open:
            self.situations["shoes across a day's end"] += 1
            return
        model.chips = model.chips or FIRST_TRAY
        self.by_boss("open", **chips(model.chips, model.rolling))
        self.expect("tray_counted", FIRST_TRAY if is_new else 0)
        self._put_on_box()
        self.expect("dealer_changed")
        self._start_shoe()
        self._sit(GUESTS_SEAT, self.guest.card)
        for seat in self.rng.sample(SEATS, 3):
            self._sit(seat)

    def close(self):
        while not self._box_has_bets:
            self.play_hand()
        self._end_shoe()
        for seat in list(self._seats):
            self._leave(seat)
        self._count("close")

    def figures(self, day):
        theo_win = exact_theo_win(figures.standing_hands([self.model], [day]))
        return figures.of_tables(self.floor, [self.model], [day]) | {"theo_win": theo_win}

    def debts(self):
        owed = Counter({("marker", None, self.guest.card): self.guest.cage.owed[self.guest.card]})
        for debt in self.floor.debts:
            owed[debt.kind, self.code, debt.patron] += debt.owed
        return owed

    def _create(self):
        terms = self.model.rules
        limits = {"min_bet": money(terms.min_bet), "max_bet": money(terms.max_bet)}
        pays = {"tie_pays": terms.tie_pays, "commission_step": money(terms.commission_step)}
        self.client.post(self.boss, "/tables", code=self.code, kind="mini", side_bets=terms.side_bets, **limits, **pays)
        self.expect("rules_set")
        self.guest.arrive()

    # Hands.

    def _start_shoe(self):
        self.by_dealer("shoe/start")
        self.expect("shoe_started")
        self._cards, self.model.shoe = new_shoe(self.rng), floor.Shoe(len(self.model.shoes) + 1, self.model.rules)
        self.model.shoes.append(self.model.shoe)

    def _end_shoe(self):
        self.by_dealer("shoe/end")
        for _, position in sorted(self._seats.items()):
            self._collect(position, self.floor.owed_at(self.model, position))
        self.expect("shoe_ended")

    def _deal(self):
        rng, model, cards = self.rng, self.model, draw(self._cards)
        wagers = (*WAGERS, *model.rules.side_bets)
        bettors = [position for seat, position in self._seats.items() if seat in SEATS and rng.random() < 0.8]
        bets = [floor.Bet(position, rng.choice(wagers), rng.choice(STAKES)) for position in bettors]
        guests = self.guest.bets(self._seats[GUESTS_SEAT])
        hand = floor.Hand(model, model.shoe, 0, noon(self.day), model.stretch, None, (), cards, bets + guests)
        body = {"player_cards": list(cards.player), "banker_cards": list(cards.banker), "bets": _as_sent(hand.bets)}
        if bets and rng.random() < 0.01:
            too_much = _as_sent([bets[-1]._replace(stake=model.rules.max_bet + 1)])
            self.client.is_refused(self.dealer, f"{self.path}/hands", **body | {"bets": body["bets"] + too_much})
        hand.id = self.by_dealer("hands", **body)["id"]
        model.shoe.hands.append(hand)
        self.expect("hand", self._book(hand, 1, chips_move=True))
        if rng.random() < 0.01:
            self.client.post(self.boss, f"/hands/{hand.id}/void", reason=REASON)
            self.expect("hand_voided", self._book(hand, -1, chips_move=True))
            return
        self.guest.has_played(hand, guests)
        # A known patron's debt would follow them to another table, in an order that no seed fixes.
        is_owed_by_a_card = any(bet.position.visit.patron and hand.settle(bet)[1] for bet in bets)
        has_unknown_patron = any(not bet.position.visit.patron for bet in bets)
        if self._box_has_bets and has_unknown_patron and not guests and not is_owed_by_a_card:
            self._correctable.append(hand)
        self._box_has_bets |= bool(hand.bets)

    def _book(self, hand, sign, *, chips_move=False):
        """Put a hand into the model's records or take it out. Return what that does to the tray on the books."""
        amount, rolling = (sign * sum(map(part, hand.bets)) for part in (hand.into_tray, hand.rolling_into_tray))
        if chips_move:
            self.model.chips_move(amount, rolling)
        self.model.record_play(amount, hand.day, hand.stretch, rolling)
        self._charge(hand, sign)
        return amount

    def _charge(self, hand, sign):
        hand.void = sign < 0
        for bet in hand.bets:
            bet.position.visit.iou.changes[hand.day] += sign * hand.settle(bet)[1]

    # Corrections of hands.

    def _correct_a_recent_hand(self):
        return self._correct_one_of(hand for hand in self._correctable[-20:] if not hand.stretch.counted)

    def _correct_a_counted_hand(self):
        return self._correct_one_of(hand for hand in self._correctable if hand.day == self.day and hand.stretch.counted)

    def _correct_a_reported_day(self, reported):
        """Mostly yesterday. Few tables do it on any day, since each change costs a revision."""
        days = sorted({hand.day for hand in self._correctable if hand.day < self.day and hand.stretch.counted})
        if days and (len(days) == 1 or self.rng.random() < 0.25):
            reported(day := days[-1] if self.rng.random() < 0.8 else self.rng.choice(days))
            self._correct_one_of(hand for hand in self._correctable if hand.day == day and hand.stretch.counted)
            self.situations["corrections after the day's report"] += 1

    def _correct_one_of(self, hands):
        if not (hands := list(hands)):
            return False
        self._correctable.remove(hand := self.rng.choice(hands))
        self.situations["corrections after the count"] += hand.stretch.counted
        how = self.in_turn("void", "record_wrong", "pending", "put_right")
        if how == "void":
            self.client.post(self.boss, f"/hands/{hand.id}/void", reason=REASON, chips="record_wrong")
            self.expect("hand_voided", self._book(hand, -1), hand.day)
        else:
            self._correct_a_stake(hand, how)
        return True

    def _correct_a_stake(self, hand, how):
        model, was = self.model, next(bet for bet in hand.bets if not bet.position.visit.patron)
        now = was._replace(stake=self.rng.choice([stake for stake in STAKES if stake != was.stake]))
        after = floor.Hand(**vars(hand) | {"bets": [now if bet is was else bet for bet in hand.bets]})
        body = {"reason": REASON, "chips": how, "bets": _as_sent(after.bets)}
        after.id = self.client.post(self.boss, f"/hands/{hand.id}/correct", **body)["replacement"]["id"]
        hand.shoe.hands.append(after)
        moves_later = how == "pending" or (how == "put_right" and hand.stretch.counted)
        for kind, each, sign in (("hand_voided", hand, -1), ("hand", after, 1)):
            if moves_later:
                self._charge(each, sign)
            self.expect(kind, 0 if moves_later else self._book(each, sign, chips_move=how == "put_right"), hand.day)
        if moves_later and (due := after.into_tray(now) - hand.into_tray(was)):
            model.adjustments[hand.day] -= due
            if how == "pending":
                self.floor.new_debt("adjustment", model, None, noon(self.day)).changes[hand.day] += due
            else:
                model.take_chips(due, self.day)
                model.adjustments[self.day] += due
                self.expect("debt_settled", due)

    # Seats.

    def _change_a_seat(self):
        seat = self.rng.choice(SEATS)
        (self._leave if seat in self._seats else self._sit)(seat)

    def _sit(self, seat, card=None):
        # Every table draws on the same cards, so that tables meet over a patron.
        card = card or (f"P{self.rng.randrange(60)}" if self.rng.random() < 0.4 else None)
        amount, visit = self.rng.randrange(5, 50) * 100_00, floor.Visit(card)
        answer = self.by_dealer(f"seats/{seat}/sit", patron=card, buy_in=money(amount))
        visit.iou = self.floor.new_debt("commission", self.model, card, noon(self.day), visit)
        visit.position = self._seats[seat] = floor.Position(answer["position"], seat, False, visit)
        self.model.positions.append(visit.position)
        self.expect("patron_sat")
        self._bought_in(answer["buy_in_id"], amount)

    def _leave(self, seat):
        position = self._seats.pop(seat)
        pays_half = not position.visit.patron and self.rng.random() < 0.3
        paid = self.floor.owed_at(self.model, position) // (2 if pays_half else 1)
        self.by_dealer(f"seats/{seat}/leave", **({"paid": money(paid)} if pays_half else {}))
        self._collect(position, paid)
        self.expect("patron_left")
        self.model.positions.remove(position)
        position.visit.position = None

    def _collect(self, position, paid):
        if self.floor.owed_at(self.model, position):
            self.floor.collect(self.model, position, paid, self.day)
            self.expect("commission_collected", paid)

    def _buy_in(self):
        amount, seat = self.rng.randrange(1, 20) * 100_00, self.rng.choice(list(self._seats))
        self._bought_in(self.by_dealer(f"seats/{seat}/buy-in", amount=money(amount))["buy_in_id"], amount)

    def _bought_in(self, entry_id, amount):
        model = self.model
        model.chips -= amount
        model.box.cash += amount
        model.box.recorded_cash += amount
        self.floor.buy_ins.append(floor.Paper(entry_id, "buy-in", model, amount, self.day, "", model.stretch))
        self.expect("buy_in", -amount)

    def _take_one_of_today(self, papers):
        if not (todays := [paper for paper in papers if paper.day == self.day]):
            return None
        papers.remove(paper := self.rng.choice(todays))
        self.situations["corrections after the count"] += paper.stretch.counted
        return paper

    def _void_a_buy_in(self):
        if paper := self._take_one_of_today(self.floor.buy_ins):
            self.client.post(self.boss, f"/buy-ins/{paper.id}/void", reason=REASON)
            paper.stretch.unrecorded -= paper.amount
            paper.stretch.box.recorded_cash -= paper.amount
            self.expect("buy_in_voided", paper.amount)
        return bool(paper)

    # Slips and counts.

    def _fill(self):
        model, amount = self.model, self.rng.randrange(1, 20) * 1000_00
        slip = self.send_slip("fill", amount)
        model.chips += amount
        model.box.paper["fills"] += amount
        self.floor.slips.append(floor.Paper(slip, "fill", model, amount, self.day, "received", model.stretch))

    def _void_a_fill(self):
        if slip := self._take_one_of_today(self.floor.slips):
            self.client.post(self.boss, f"/slips/{slip.id}/void", reason=REASON)
            slip.stretch.unrecorded += slip.amount
            slip.stretch.box.paper["fills"] -= slip.amount
            self.expect("fill_reversed", -slip.amount)
        return bool(slip)

    def _credit(self):
        """It takes all the rolling chips back to the cage."""
        model = self.model
        amount = self.rng.randrange(1, 20) * 1000_00 + model.rolling
        self.send_slip("credit", amount, model.rolling)
        model.chips, model.rolling = model.chips - amount, 0
        model.box.paper["credits"] += amount

    def _put_on_box(self):
        model = self.model
        model.put_on_box(self.day)
        self.expect("box_opened")
        self._box_has_bets = False

    def _change_box(self):
        if not self._box_has_bets:
            return False
        self._count("count")
        return True

    def _count(self, action):
        """Count the tray, to close or to change the box, and then the box. Either may be a little out."""
        model, box = self.model, self.model.box
        if action == "count" and box.day == self.day and model.chips - model.rolling < LOW_TRAY:
            self.send_slip("fill", FIRST_TRAY)
            model.chips += FIRST_TRAY
            box.paper["fills"] += FIRST_TRAY
        model.chips_move(self.rng.choice((0, 0, -25_00, 5_00)))
        count = self.by_boss(action, **chips(model.chips, model.rolling))["id"]
        self.expect("tray_counted", model.stretch.unrecorded, box.day)
        model.stretch.counted, box.closer = True, model.chips
        if action == "close":
            model.stretch = None
            self.expect("dealer_changed")
        else:
            self._put_on_box()
        self.client.post(CAGE, f"/counts/{count}/sign")
        self.expect("count_signed", day=box.day)
        self._count_box(box, box.cash + self.rng.choice((0, 0, 0, 100_00)))

    def _count_box(self, box, counted):
        self.client.post(CAGE, f"{self.path}/drop", box=box.number, counted=money(counted))
        box.counted = counted
        self.expect("box_counted", day=box.day)

    def _recount_a_box(self):
        if boxes := [box for box in self.model.boxes if box.day == self.day and box.complete]:
            self._count_box(box := self.rng.choice(boxes), box.counted + 20_00)
        return bool(boxes)

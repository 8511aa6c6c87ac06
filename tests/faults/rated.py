"""The script of a rated table. Its model is that of `tests/model/rated/floor.py`, which it begins afresh each day."""

from collections import Counter

from tests.faults.script import APPROVAL_LIMIT, CAGE, FIRST_TRAY, LOW_TRAY, AtTable, chips, money
from tests.model.rated import floor

_PACE = 60


class RatedTable(AtTable):
    """It is the floor's only rated table of its game, so no estimate of its play draws on another."""

    def __init__(self, code, client, seed, game, clock):
        super().__init__(code, client, seed)
        self._game, self._clock, self._tray, self._visits = game, clock, FIRST_TRAY, 0
        self._models, self._model = {}, None
        self.odds = {
            self._open_rating: 0.5,
            self._buy_in: 0.2,
            self._take_marker: 0.05,
            self._leave_commission_unpaid: 0.03,
            self._change_bet: 0.1,
            self._close_rating: 0.5,
            self._fill: 0.02,
            self._change_box: 0.04,
            self._correct_a_rating: 0.04,
        }

    def expect(self, kind, into_tray=None, day=None):
        super().expect(kind, None, day)

    def play_day(self, day, steps, before_each_step, *, reported):
        self._open(day)
        for number in range(steps):
            before_each_step(number)
            self.let_things_happen()
            if number == steps * 3 // 4 and len(self._models) > 1:
                reported(yesterday := list(self._models)[-2])
                self.situations["corrections after the day's report"] += self._correct_a_rating(yesterday)
        self._count("close", "closer")

    def figures(self, day):
        model = self._models[day]
        return floor.figures_of([model], model, day)

    def debts(self):
        owed = Counter()
        for record in (r for model in self._models.values() for box in model.boxes for r in box.of("marker", "unpaid")):
            debt = ("marker", None) if record.kind == "marker" else ("commission", self.code)
            owed[*debt, record.patron] += record.amount
        return owed

    def ratings(self):
        """By id: its patron, its cash in and its exact theoretical win."""
        return {
            rating.id: (rating.patron, rating.cash_in, rating.theo_win(rating.play_under(rating.first_box)))
            for model in self._models.values()
            for rating in model.ratings
        }

    def _record(self, kind, action, amount, patron=None):
        at = self._clock.next_second()
        answer = self.by_boss(action, patron=patron, amount=money(amount))
        self._model.box.records.append(floor.Record(answer.get("id"), kind, at, amount, patron))

    # Counts.

    def _open(self, day):
        is_new, self.day = self.day is None, day
        if is_new:
            terms = {"kind": "mini"} if self._game == "baccarat" else {"house_edge": "1.5%", "std_dev": "1.15"}
            terms |= {"min_bet": "5", "max_bet": "5000", "tracking": "ratings", "hands_per_hour": _PACE}
            self.client.post(self.boss, "/tables", code=self.code, game=self._game, **terms)
            self.expect("rules_set")
        self._model = self._models[day] = floor.Table(self.code, self._game, "", "ratings", _PACE)
        at = self._clock.next_second()
        opener = floor.Record(self.by_boss("open", **chips(self._tray))["id"], "opener", at, self._tray)
        self.expect("tray_counted")
        self._put_on_box(opener)
        self.by_dealer("dealer", dealer=self.dealer)
        self.expect("dealer_changed")
        self._enter_rating_card()

    def _put_on_box(self, opener):
        self._model.put_on_box(opener)
        self.expect("box_opened")

    def _fill(self, amount=5000_00):
        slip = self.send_slip("fill", amount)
        self._model.box.records.append(floor.Record(slip, "fill", None, amount))

    def _change_box(self):
        self._count("count", "change")

    def _count(self, action, kind):
        """Every rating ends first, because only the server knows the instant at which the box comes off."""
        while self._close_rating():
            pass
        box, at = self._model.box, self._clock.next_second()
        if box.tray_by_the_records < LOW_TRAY:
            self._fill(FIRST_TRAY)
        self._tray = box.tray_by_the_records + self.rng.randrange(-40, 30) * 100_00
        box.closer = floor.Record(self.by_boss(action, **chips(self._tray))["id"], kind, at, self._tray)
        self.expect("tray_counted")
        if action == "close":
            self.expect("dealer_changed")
        else:
            self._put_on_box(box.closer)
        counted = max(0, box.recorded_cash + self.in_turn(0, 800_00, -200_00))
        answer = self.client.post(CAGE, f"{self.path}/drop", counted=money(counted))
        box.records.append(floor.Record(answer["id"], "box_count", at, counted))
        self.expect("box_counted")

    # Ratings. Each visit has a card of its own, so that a buy-in belongs to it however long a request takes.

    def _rate(self, start, end):
        self._visits += 1
        bet = self.rng.choice((10_00, 25_00, 100_00))
        rating = floor.Rating(0, self._model, f"R-{self.code}-{self._visits}", start, end, bet, cash_in=20 * bet)
        body = {"patron": rating.patron, "started_at": start.isoformat(), "ended_at": end and end.isoformat()}
        if self._game == "baccarat":
            rating.side, rating.side_bet = self.rng.choice(("banker", "player", "mixed")), self.rng.choice((0, 5_00))
            body |= {"on": rating.side, "side_bet": money(rating.side_bet)}
        rating.id = self.by_boss("ratings", average_bet=money(bet), cash_in=money(rating.cash_in), **body)["id"]
        self._model.ratings.append(rating)
        self.expect("rating_opened")

    def _enter_rating_card(self):
        """It is never voided, so that the day has a rating from which to estimate."""
        self._rate(self._clock.next_second(), self._clock.next_second())

    def _open_ratings(self):
        return [rating for rating in self._model.ratings if not rating.end]

    def _open_rating(self):
        if has_room := len(self._open_ratings()) < 4:
            self._rate(self._clock.next_second(), None)
        return has_room

    def _change_bet(self):
        for rating in self._open_ratings()[-1:]:
            rating.bet_throughout(rating.average_bet + 5_00)
            body = {"average_bet": money(rating.average_bet), "whole_visit": True}
            self.client.post(self.boss, f"/ratings/{rating.id}/change", **body)
            self.expect("rating_changed")
            return True
        return False

    def _close_rating(self):
        for rating in self._open_ratings()[:1]:
            rating.end = self._clock.next_second()
            self.client.post(self.boss, f"/ratings/{rating.id}/close", ended_at=rating.end.isoformat())
            self.expect("rating_changed")
            return True
        return False

    def _correct_a_rating(self, day=None):
        model = self._models[day or self.day]
        rating = self.rng.choice([rating for rating in model.ratings if rating.end])
        how = self.in_turn("average_bet", "void", "cash_in")
        if how == "void" and rating is not model.ratings[0]:
            self.put_right(rating.id)
            model.ratings.remove(rating)
            self.expect("rating_voided", day=day)
        else:
            name = "cash_in" if how == "cash_in" else "average_bet"
            setattr(rating, name, getattr(rating, name) + 10_00)
            self.put_right(rating.id, **{name: money(getattr(rating, name))})
            self.expect("amended", day=day)
        self.situations["corrections after the count"] += bool(rating.first_box.closer)
        return True

    # Money with no seat.

    def _buy_in(self):
        patron = self.rng.choice([None, *(rating.patron for rating in self._open_ratings())])
        self._record("buy_in", "buy-ins", self.rng.choice((100_00, 300_00, 1000_00)), patron)
        self.expect("buy_in")

    def _take_marker(self):
        owing = {marker.patron for marker in self._model.box.of("marker")}
        for rating in [rating for rating in self._open_ratings() if rating.patron not in owing][:1]:
            self.client.post(CAGE, "/patrons", patron=rating.patron, credit_limit=money(APPROVAL_LIMIT))
            self._record("marker", "markers", APPROVAL_LIMIT // 2, rating.patron)
            self.expect("marker_issued")
            return True
        return False

    def _leave_commission_unpaid(self):
        for rating in self._open_ratings()[:1] if self._game == "baccarat" else ():
            self._record("unpaid", "unpaid-commission", 12_50, rating.patron)
            self.expect("unpaid_commission")
            return True
        return False

"""The model of a mixed floor: each record as it now stands, and the figures that the design gives for them.

Nothing here is a running total. A correction changes a record in place, and every figure is worked out from nothing.
"""

from dataclasses import field
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import combinations, pairwise

from tests.model.floor import day_of, thing
from tests.model.rules import Rules, expected_house_win

LEEWAY = timedelta(minutes=15)
LEAD = timedelta(hours=1)
LONGEST_RATING = timedelta(hours=24)
LONGEST_SHUFFLE = timedelta(minutes=30)
CHANGEOVER = timedelta(minutes=45)
BLACKJACK_EDGE = Fraction(3, 200)
# What each kind of record adds to the tray. A hand's amount is what the house won on its keyed bet.
_INTO_TRAY = {"buy_in": -1, "marker": -1, "repaid_in_chips": 1, "fill": 1, "hand": 1}


def edge_of(wager):
    return expected_house_win(Rules(), wager, 100_00) / 100_00


@thing
class Record:
    id: int
    kind: str
    at: datetime
    amount: int
    patron: str | None = None
    stake: int = 0
    has_seat: bool = False


@thing
class Rating:
    id: int
    table: "Table"
    patron: str | None
    start: datetime
    end: datetime | None
    average_bet: int
    side: str | None = None
    side_bet: int = 0
    cash_in: int = 0
    changes: list = field(default_factory=list)  # (when, the bet from then on), where 0 is a pause.
    closed_with_table: bool = False
    closed_by: Record | None = None

    @property
    def last_moment(self):
        return self.end or self.start + LONGEST_RATING

    @property
    def is_paused(self):
        return bool(self.changes) and not self.changes[-1][1]

    @property
    def latest_bet(self):
        return [self.average_bet, *(bet for _, bet in self.changes if bet)][-1]

    @property
    def first_box(self):
        near = [box for box in self.table.boxes if box.on_at <= self.start + LEEWAY]
        running = [box for box in near if not box.closer or self.start < box.closer.at]
        return running[0] if running else next((box for box in near if box.closer.at == self.start), None)

    def bet_throughout(self, amount):
        self.average_bet, self.changes = amount, [(at, bet and amount) for at, bet in self.changes]

    def bet_at(self, moment):
        return [self.average_bet, *(bet for at, bet in self.changes if at <= moment)][-1]

    def covers(self, record):
        since, until = (
            (self.start - LEAD, self.last_moment + LEEWAY) if self.patron else (self.start - LEEWAY, self.last_moment)
        )
        return record.patron == self.patron and since <= record.at <= until

    def play_under(self, box, now=None):
        """(bet, hands) for its play under a box, or None if it has none. An open one counts up to `now`, if given."""
        until = box.closer.at if box.closer else self.end or now
        since, until = max(self.start, box.on_at), until and min(until, self.last_moment)
        if not until or until <= since:
            return None
        dealt = sorted(hand.at for hand in box.of("hand"))
        before, after = [at for at in dealt if at < since], [at for at in dealt if at > until]
        during = [at for at in dealt if since <= at <= until]
        if during or (before and after and after[0] - before[-1] <= LONGEST_SHUFFLE):
            return [(self.bet_at(at), 1) for at in during if self.bet_at(at)]
        cuts = sorted({since, until, *(at for at, _ in self.changes if since < at < until)})
        return [
            (self.bet_at(begins), Fraction(self.table.pace * int((ends - begins).total_seconds()), 3600))
            for begins, ends in pairwise(cuts)
            if self.bet_at(begins)
        ]

    def theo_win(self, play):
        sides = {"banker": edge_of("banker"), "player": edge_of("player"), None: BLACKJACK_EDGE}
        edge = sides.get(self.side, (sides["banker"] + sides["player"]) / 2)
        return sum(hands * (bet * edge + self.side_bet * edge_of("tie")) for bet, hands in play)


@thing
class Box:
    table: "Table"
    number: int
    opener: Record
    said: str | None  # "ratings" or "bets", by the table's rules or a pit boss. None leaves it to the counts.
    closer: Record | None = None
    records: list = field(default_factory=list)

    def of(self, *kinds):
        return [record for record in self.records if record.kind in kinds]

    def total(self, kind):
        return sum(record.amount for record in self.of(kind))

    @property
    def on_at(self):
        return self.opener.at

    @property
    def day(self):
        coming = day_of(self.on_at + CHANGEOVER)
        follows_on = self.number > 1 and self.table.boxes[self.number - 2].day == coming
        return coming if self.opener.kind != "opener" or follows_on else day_of(self.on_at)

    @property
    def counted(self):
        return self.of("box_count")[-1].amount if self.of("box_count") else None

    @property
    def has_bets(self):
        return any(hand.stake for hand in self.of("hand"))

    @property
    def tray_by_the_records(self):
        return self.opener.amount + sum(sign * self.total(kind) for kind, sign in _INTO_TRAY.items())

    @property
    def keyed_cash(self):
        return self.total("buy_in") + self.total("repaid_in_cash")

    @property
    def is_unkeyed(self):
        """It should have had keyed bets and has none, yet it sold chips and does not balance."""
        if self.said or self.has_bets or not self.closer or not (self.of("buy_in", "marker") or self.counted):
            return False
        tray_over = self.closer.amount - self.tray_by_the_records
        is_an_unkeyed_buy_in = self.counted is not None and 0 < self.counted - self.keyed_cash == -tray_over
        return tray_over != 0 and not is_an_unkeyed_buy_in

    @property
    def is_rated(self):
        return self.said == "ratings" or self.is_unkeyed

    @property
    def ratings_cash(self):
        """What the buy-ins lack however they are shared out, which is the most that any group of ratings lacks."""
        buy_ins, lacking = [record for box in self.table.boxes for record in box.of("buy_in")], {}
        for rating in (r for r in self.table.ratings if r.patron and r.cash_in and r.start < self.on_at):
            if rating.first_box is not self:
                buy_ins = [b for b in buy_ins if not (rating.covers(b) and b.at < min(rating.last_moment, self.on_at))]
        for patron in {rating.patron for rating in self.table.ratings} if self.is_rated else ():
            theirs = [r for r in self.table.ratings if r.patron == patron and r.cash_in and r.first_box is self]
            lacking[patron] = max(
                sum(rating.cash_in for rating in group)
                - sum(buy_in.amount for buy_in in buy_ins if any(rating.covers(buy_in) for rating in group))
                for size in range(len(theirs) + 1)
                for group in combinations(theirs, size)
            )
        return lacking

    @property
    def recorded_cash(self):
        return self.keyed_cash + sum(self.ratings_cash.values())

    @property
    def drop(self):
        return self.counted - self.total("repaid_in_cash") + self.total("marker") - self.total("repaid_in_chips")

    @property
    def counted_win(self):
        return self.closer.amount - self.opener.amount - self.total("fill") + self.drop

    @property
    def over_short(self):
        return min(0, self.counted - self.recorded_cash) if self.is_rated else self.counted_win - self.total("hand")

    @property
    def rated_win(self):
        return self.counted_win + self.total("unpaid") - self.over_short

    @property
    def rated_drop(self):
        """The chips bought for rated visits. Unknown patrons' buy-ins count up to their ratings' cash in."""
        ratings, booked = self.table.ratings, self.ratings_cash
        bought = [record for record in self.of("buy_in", "marker") if record.patron]
        drop = sum(booked.values()) + sum(each.amount for each in bought if any(r.covers(each) for r in ratings))
        for rating in (rating for rating in ratings if not rating.patron):
            drop += min(rating.cash_in, sum(each.amount for each in self.of("buy_in") if rating.covers(each)))
        return drop

    @property
    def unrated_drop(self):
        sold = max(self.counted, self.recorded_cash) - self.total("repaid_in_cash") + self.total("marker")
        return sold - self.rated_drop

    @property
    def plays(self):
        found = [(rating, rating.play_under(self)) for rating in self.table.ratings]
        return [(rating, play) for rating, play in found if play is not None]

    @property
    def ratings_theo_win(self):
        return sum(rating.theo_win(play) for rating, play in self.plays)


@thing
class Table:
    code: str
    game: str
    pit: str
    tracking: str
    pace: int
    seated_patron: str | None = None
    has_shoe: bool = False
    boxes: list = field(default_factory=list)
    ratings: list = field(default_factory=list)

    @property
    def box(self):
        return self.boxes[-1] if self.boxes and not self.boxes[-1].closer else None

    @property
    def counts(self):
        found = [count for box in self.boxes for count in (box.opener, *box.of("count"), box.closer) if count]
        return list(dict.fromkeys(found))

    def put_on_box(self, opener):
        self.boxes.append(Box(self, len(self.boxes) + 1, opener, "ratings" if self.tracking == "ratings" else None))

    def rated_boxes(self, day):
        return [box for box in self.boxes if box.day == day and box.is_rated]


def _theo_per_unit_of_drop(tables, game, day):
    """From that game's counted ratings on the day or, failing that, in the 30 days before it."""
    for days in ([day], [day - timedelta(days=back) for back in range(1, 31)]):
        groups = [table.rated_boxes(each) for table in tables if table.game == game for each in days]
        boxes = [box for group in groups if all(box.counted is not None for box in group) for box in group]
        drop, theo_win = sum(box.rated_drop for box in boxes), sum(box.ratings_theo_win for box in boxes)
        plays = [(rating, *stretch) for box in boxes for rating, play in box.plays for stretch in play]
        if 0 < sum(hands * (bet + rating.side_bet) for rating, bet, hands in plays) <= 500 * drop:
            return theo_win / drop
    return None


def figures_of(tables, table, day):
    """One table's day. A theoretical win is a fraction, and a figure that is left out is not checked."""
    boxes, rated = [box for box in table.boxes if box.day == day], table.rated_boxes(day)
    hands = [hand for box in table.boxes for hand in box.of("hand") if hand.stake and day_of(hand.at) == day]
    keyed_theo, keyed_win = sum(hand.stake for hand in hands) * edge_of("player"), sum(hand.amount for hand in hands)
    only_rated, is_counted = bool(rated) and not hands, all(box.counted is not None for box in boxes)
    found = {
        "basis": "exact" if not rated else "rated" if only_rated else "mixed",
        "commission_assessed": sum(box.total("unpaid") for box in rated),
        "counted_win": sum(box.counted_win for box in boxes) if is_counted else None,
        "drop": sum(box.drop for box in boxes) if is_counted else None,
    }
    if is_counted:
        over_short = sum(box.over_short for box in boxes)
        found["over_short"] = over_short or (None if only_rated else 0)
        found["unrated_drop"] = sum(box.unrated_drop for box in rated)
    if any(box.counted is None for box in rated):
        return found | {"actual_win": None}
    unrated_drop, win = sum(box.unrated_drop for box in rated), sum(box.rated_win for box in rated)
    per_unit = _theo_per_unit_of_drop(tables, table.game, day) if unrated_drop else None
    is_idle = not (win or unrated_drop or any(box.rated_drop for box in rated))
    has_theo = per_unit or is_idle or any(box.plays for box in rated)
    theo_win = keyed_theo + sum(box.ratings_theo_win for box in rated) + unrated_drop * (per_unit or 0)
    return found | {
        "actual_win": keyed_win + win,
        "theo_win": theo_win if has_theo or not only_rated else None,
        "luck": keyed_win + (win if has_theo else 0) - theo_win if has_theo or not only_rated else None,
        "win_without_theo": 0 if has_theo else win,
    }

"""The supervisors at one simulated table. They rate what they see, with errors that average out."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import Any

from casino.simulation.custody import Miskeys
from casino.simulation.patrons import Visitor
from casino.simulation.plans import ChanceOf, SimulatedStaff, Supervisor, acting, unit_minor
from tables.models import LONGEST_RATING, Rating
from tables.ratings import actions
from tables.ratings.play import open_ratings
from tables.transaction import TableTransaction

SHARE_RATED = 0.85
SHARE_SPOT_CHECKED = 0.15  # Of the patrons with cards at a keyed table.
_HANDS_BEFORE_RATING = 5
_HANDS_BETWEEN_LOOKS = 50
_CHANGE_WORTH_ENTERING = 0.25
_SHARE_FOR_A_USUAL_SIDE = 0.8
_LONGEST_WATCH = timedelta(hours=12)
# A patron leaves just before a hand that has the same time, and it must not count as theirs.
_MOMENT = timedelta(milliseconds=1)


@dataclass
class _Watch:
    """What a supervisor has seen of one visit. `error` multiplies every bet that they write down."""

    visitor: Visitor
    supervisor: Supervisor
    error: float
    since: datetime
    chips_in_minor: int
    cash_in_minor: int = 0
    hands: int = 0
    staked: Counter[str] = field(default_factory=Counter)
    # The hands and main stakes at the last look.
    looked_at: tuple[int, int] = (0, 0)
    rating_id: int | None = None
    rated_minor: int = 0
    has_changed_bet: bool = False
    is_paused: bool = False
    left_at: datetime | None = None

    @property
    def main_stakes_minor(self) -> int:
        return sum(self.staked[wager] for wager in ("banker", "player", ""))

    def average_minor(self, staked_minor: int, hands: int) -> int:
        return round(self.error * staked_minor / max(1, hands) / unit_minor()) * unit_minor()


class Supervision:
    """Rates some of one table's patrons. It has its own `Random`, so that rating does not change the play."""

    def __init__(self, random: Random, staff: SimulatedStaff, miskeys: Miskeys, *, spot_checks: bool) -> None:
        self._random, self._staff, self._miskeys, self._spot_checks = random, staff, miskeys, spot_checks
        self._watches: dict[Visitor, _Watch | None] = {}
        # Ratings that are still open although their patrons have gone.
        self._forgotten: list[_Watch] = []

    def follow(self, tx: TableTransaction, present: Collection[Visitor]) -> None:
        """Between two hands, close the ratings of those who have gone, and notice those who have come."""
        for visitor, watch in list(self._watches.items()):
            if visitor not in present or (watch and tx.now - watch.since > _LONGEST_WATCH):
                del self._watches[visitor]
                if watch:
                    self._see_off(tx, watch)
        for visitor in present:
            if visitor not in self._watches:
                self._watches[visitor] = self._watch(tx, visitor)

    def _watch(self, tx: TableTransaction, visitor: Visitor) -> _Watch | None:
        share = (SHARE_SPOT_CHECKED if visitor.regular else 0) if self._spot_checks else SHARE_RATED
        if self._random.random() >= share:
            return None
        if any(watch.visitor.regular is visitor.regular for watch in self._forgotten):
            self.close_forgotten(tx)
        supervisor = self._staff.supervisor(tx)
        error = self._random.lognormvariate(-(supervisor.error**2) / 2, supervisor.error)
        return _Watch(visitor, supervisor, error, tx.now, 0 if self._spot_checks else visitor.chips_minor)

    def note_cash(self, visitor: Visitor, amount_minor: int) -> None:
        if watch := self._watches.get(visitor):
            watch.cash_in_minor += amount_minor

    def note_hand(self, tx: TableTransaction, bets: Mapping[Visitor, Sequence[tuple[str, int]]]) -> None:
        """See one hand's wagers and stakes. A bet at another game than baccarat has no name."""
        for visitor, watch in self._watches.items():
            if watch and not watch.is_paused:
                watch.hands += 1
                for wager, stake_minor in bets.get(visitor, ()):
                    watch.staked[wager] += stake_minor
                if watch.hands == _HANDS_BEFORE_RATING and not watch.rating_id:
                    self._open(tx, watch)
                elif watch.hands % _HANDS_BETWEEN_LOOKS == 0 and not self._spot_checks:
                    self._look_again(tx, watch)

    def pause(self, tx: TableTransaction, visitor: Visitor) -> None:
        if (watch := self._watches.get(visitor)) and watch.rating_id:
            with self._on_duty(tx):
                actions.pause_rating(tx, watch.rating_id)
            watch.is_paused = True

    def resume(self, tx: TableTransaction, visitor: Visitor) -> None:
        if (watch := self._watches.get(visitor)) and watch.rating_id and watch.is_paused:
            with self._on_duty(tx):
                actions.resume_rating(tx, watch.rating_id)
            watch.is_paused = False

    def close_forgotten(self, tx: TableTransaction) -> None:
        """Close the ratings that were left open, with the times at which their patrons left."""
        while self._forgotten:
            self._close(tx, self._forgotten.pop())

    def before_closing(self, tx: TableTransaction) -> None:
        """Close the ratings at a table that has emptied. One that is overlooked now will be closed with the table."""
        self.close_forgotten(tx)
        self.follow(tx, ())
        self._forgotten.clear()

    def resume_from_books(self, tx: TableTransaction) -> None:
        """Give up any rating that a person has closed, and note those that they have paused or resumed."""
        still_open = open_ratings().filter(table=tx.table).in_bulk()
        self._forgotten = [watch for watch in self._forgotten if watch.rating_id in still_open]
        for visitor, watch in self._watches.items():
            if watch and watch.rating_id in still_open:
                watch.is_paused = still_open[watch.rating_id].is_paused
            elif watch and (watch.rating_id or (tx.table.box and watch.since < tx.table.box.occurred_at)):
                self._watches[visitor] = None

    def _on_duty(self, tx: TableTransaction) -> AbstractContextManager[None]:
        return acting(tx, self._staff.supervisor(tx).user)

    def _as_seen(self, tx: TableTransaction, watch: _Watch) -> dict[str, Any]:
        """Return the details of a rating of the whole visit so far."""
        main_minor = watch.main_stakes_minor
        watch.rated_minor = max(unit_minor(), watch.average_minor(main_minor, watch.hands))
        details: dict[str, Any] = {"average_bet_minor": watch.rated_minor, "cash_in_minor": watch.cash_in_minor or None}
        if tx.table.is_baccarat:
            usual = (side for side in ("banker", "player") if watch.staked[side] > _SHARE_FOR_A_USUAL_SIDE * main_minor)
            offered = [wager for wager in watch.staked if wager in tx.table.rules.table_rules.wagers]
            side_bets = Counter({wager: watch.staked[wager] for wager in offered if wager not in Rating.Side.values})
            details["side"] = next(usual, Rating.Side.MIXED.value)
            details["side_bet_minor"] = watch.average_minor(side_bets.total(), watch.hands)
            details["side_wager"] = side_bets.most_common(1)[0][0] if details["side_bet_minor"] else ""
        return details

    def _open(self, tx: TableTransaction, watch: _Watch, **details: Any) -> None:
        card = watch.visitor.regular.card if watch.visitor.regular else None
        details |= {"card": card, "started_at": watch.since, "chips_in_minor": watch.chips_in_minor or None}
        with acting(tx, watch.supervisor.user):
            watch.rating_id = actions.open_rating(tx, **self._as_seen(tx, watch), **details).pk

    def _look_again(self, tx: TableTransaction, watch: _Watch) -> None:
        """Replace the first impression with the visit's average. After that, enter any marked change from now on."""
        (hands, staked_minor), watch.looked_at = watch.looked_at, (watch.hands, watch.main_stakes_minor)
        lately_minor = watch.average_minor(watch.main_stakes_minor - staked_minor, watch.hands - hands)
        assert watch.rating_id
        with self._on_duty(tx):
            if not hands:
                actions.change_rating(tx, watch.rating_id, whole_visit=True, **self._as_seen(tx, watch))
            elif lately_minor and abs(lately_minor / watch.rated_minor - 1) > _CHANGE_WORTH_ENTERING:
                actions.change_rating(tx, watch.rating_id, average_bet_minor=lately_minor)
                watch.rated_minor, watch.has_changed_bet = lately_minor, True

    def _see_off(self, tx: TableTransaction, watch: _Watch) -> None:
        watch.left_at = min(max(watch.since, tx.now - _MOMENT), watch.since + LONGEST_RATING)
        if watch.rating_id is None:
            if watch.hands or watch.cash_in_minor:
                self._open(tx, watch, ended_at=watch.left_at, chips_out_minor=watch.visitor.chips_minor)
        elif not self._spot_checks and self._random.random() < ChanceOf.RATING_LEFT_OPEN:
            self._forgotten.append(watch)
        else:
            self._close(tx, watch)

    def _close(self, tx: TableTransaction, watch: _Watch) -> None:
        assert watch.rating_id
        details = self._as_seen(tx, watch)
        details.update(ended_at=watch.left_at, chips_out_minor=watch.visitor.chips_minor)
        if watch.has_changed_bet:
            del details["average_bet_minor"]
        elif not self._spot_checks and self._miskeys.happens(ChanceOf.MISKEYED_RATING):
            self._miskeys.correct_later(watch.rating_id, average_bet_minor=details["average_bet_minor"])
            details["average_bet_minor"] *= 10
        with acting(tx, watch.supervisor.user) if self._spot_checks else self._on_duty(tx):
            actions.close_rating(tx, watch.rating_id, **details)

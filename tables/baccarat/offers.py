"""What the house gives back to a patron, and what it keeps: rolling commissions, loss rebates and coupons.

Every hand has the odds that are passed in, and the patron makes the same bet on each.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tables.baccarat.errors import BaccaratError
from tables.baccarat.odds import Odds
from tables.baccarat.trip_results import Chances, Trip, chance_of_winning_back
from tables.baccarat.wagers import Wager

MOST_TIERS = 10
# The length of trip by which a rebate's terms are judged, since the terms themselves name none.
USUAL_HANDS = 100
_SHORTER_TRIPS = 100


def _invalid(template: str, **params: object) -> BaccaratError:
    return BaccaratError("invalid_offer", template, **params)


def _cannot_lose(wager: Wager) -> BaccaratError:
    return _invalid("A {title} bet cannot lose from these cards.", title=wager.title)


class Tier(NamedTuple):
    from_loss_minor: int
    rate: Fraction


@dataclass(frozen=True)
class Rebate:
    """A loss rebate. The highest tier that a trip's net loss reaches gives its rate to the whole loss."""

    tiers: tuple[Tier, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.tiers) <= MOST_TIERS:
            raise _invalid("A rebate has 1 to {most} tiers.", most=MOST_TIERS)
        if not all(0 <= tier.rate <= 1 for tier in self.tiers):
            raise _invalid("A rebate is from 0 to 100% of the loss; write it like 10%.")
        if self.tiers[0].from_loss_minor < 0:
            raise _invalid("A rebate's tier starts from a loss of zero or more.")
        if any(low.from_loss_minor >= high.from_loss_minor for low, high in pairwise(self.tiers)):
            raise _invalid("Each tier of a rebate must start from a larger loss than the one before.")

    @classmethod
    def flat(cls, rate: Fraction) -> "Rebate":
        return cls((Tier(0, rate),))

    @classmethod
    def of(cls, tiers: Iterable[Iterable[int | str | Fraction]]) -> "Rebate":
        """Return the rebate with these pairs of a loss and a rate, such as `[[0, "1/10"]]`, in any order."""
        return cls(tuple(sorted(Tier(int(loss), Fraction(rate)) for loss, rate in tiers)))

    def rate_on(self, loss_minor: int) -> Fraction:
        return next((rate for start, rate in reversed(self.tiers) if loss_minor >= start), Fraction(0))

    def on(self, loss_minor: int) -> int:
        """Return the rebate on a trip's net loss, rounded down. A trip that did not lose earns none."""
        return math.floor(loss_minor * self.rate_on(loss_minor))

    def on_each(self, losses_minor: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return `on` for every loss in an array."""
        rebates = np.zeros_like(losses_minor)
        for (start, rate), end in zip(
            self.tiers, [*(t.from_loss_minor for t in self.tiers[1:]), math.inf], strict=True
        ):
            within = (losses_minor >= start) & (losses_minor < end)
            # Python's integers, because the product can pass 64 bits.
            rebates[within] = losses_minor[within].astype(object) * rate.numerator // rate.denominator
        return rebates


@dataclass(frozen=True, kw_only=True)
class Price:
    """What the house expects from an offer, in minor units. A `Fraction` is exact, and a `float` nearly so."""

    theo_win_minor: Fraction
    cost_minor: Fraction | float
    # After the offer is paid. None if it depends on a bet that was not given.
    chance_house_loses: Fraction | float | None
    # The commission, flat rebate, or coupon's face as a share of the cash bet, at which the net is zero.
    break_even_rate: Fraction | float | None
    # A rebate has these two. The second gives the net of shorter trips too, as pairs of hands and minor units.
    net_if_patron_stops_best_minor: float | None = None
    nets_by_hands: tuple[tuple[int, float], ...] = ()

    @property
    def net_minor(self) -> Fraction | float:
        return self.theo_win_minor - self.cost_minor


def house_wins(wager: Wager, odds: Odds, stake_minor: int) -> Chances:
    """Return the chance of each amount that the house can win on one bet, after commission and rounding."""
    if stake_minor < 1:
        raise _invalid("A bet must be more than zero.")
    chances: defaultdict[int, Fraction] = defaultdict(Fraction)
    for ending, chance in odds.chances_for([wager]).items():
        chances[wager.settle(stake_minor, ending).house_win_minor] += chance
    if stake_minor not in chances:
        raise _cannot_lose(wager)
    return dict(chances)


def _mean(chances: Chances) -> Fraction:
    return Fraction(sum(win * chance for win, chance in chances.items()))


def _chance_that(wager: Wager, odds: Odds, test: Callable[[Fraction], bool]) -> Fraction:
    """Return the chance that what a stake of 1 wins passes the test."""
    endings = odds.chances_for([wager]).items()
    return Fraction(sum(chance for ending, chance in endings if test(wager.unit_return(ending))))


def edge_per_chip_lost(wager: Wager, odds: Odds) -> Fraction:
    """Return the house's expected share of a rolling chip, which is bet again and again until it loses."""
    if not (losing := _chance_that(wager, odds, lambda returned: returned < 0)):
        raise _cannot_lose(wager)
    return odds.edge(wager).per_bet / losing


def rolling_favours_patron(rate: Fraction, wagers: Iterable[Wager], odds: Odds) -> bool:
    """Return whether this rolling commission is more than the house expects to win on the best of these wagers."""
    return rate > min(edge_per_chip_lost(wager, odds) for wager in wagers)


def rebate_favours_patron(rebate: Rebate, wagers: Iterable[Wager], odds: Odds, *, hands: int = USUAL_HANDS) -> bool:
    """Return whether the rebate's highest rate costs more than the house expects to win in this many hands.

    A large enough bet reaches any tier. Nearly every rebate favours a patron who plays only a few hands.
    """
    highest = Rebate.flat(max(tier.rate for tier in rebate.tiers))
    return any(price_rebate(highest, wager, odds, bet_minor=10**6, hands=hands).net_minor < 0 for wager in wagers)


def price_rolling(
    rate: Fraction, wager: Wager, odds: Odds, *, turnover_minor: int, bet_minor: int | None = None
) -> Price:
    """Price a commission on rolling chips that are played until all of `turnover_minor` is lost.

    Given the bet, the price takes in the rounding of its payouts, and has the chance that the house loses.
    """
    if not 0 <= rate <= 1:
        raise _invalid("A rolling commission is from 0 to 100% of turnover; write it like 1.1%.")
    if turnover_minor < 1:
        raise _invalid("The turnover must be more than zero.")
    commission_minor = math.floor(turnover_minor * rate)
    edge, chance = edge_per_chip_lost(wager, odds), None
    if bet_minor is not None:
        chances = house_wins(wager, odds, bet_minor)
        if turnover_minor % bet_minor:
            raise _invalid("The turnover must be a whole number of bets.")
        edge = _mean(chances) / (bet_minor * chances[bet_minor])
        chance = chance_of_winning_back(chances, turnover_minor // bet_minor, turnover_minor - commission_minor)
    return Price(
        theo_win_minor=turnover_minor * edge,
        cost_minor=Fraction(commission_minor),
        chance_house_loses=chance,
        break_even_rate=edge,
    )


def price_rebate(rebate: Rebate, wager: Wager, odds: Odds, *, bet_minor: int, hands: int) -> Price:
    """Price a rebate on a trip of exactly `hands` hands, and on one that the patron may end sooner."""
    chances = house_wins(wager, odds, bet_minor)
    trip = Trip(chances, hands)
    rebates = rebate.on_each(trip.results)
    nets = trip.results - rebates
    theo_win_minor, nets_by_hands = hands * _mean(chances), [(0, 0.0)]
    for after in trip.distributions():
        if after.hands == hands or after.hands % math.ceil(hands / _SHORTER_TRIPS) == 0 or after.hands < 10:
            nets_by_hands.append((after.hands, after.mean(nets)))
    expected_loss = after.mean(np.maximum(trip.results, 0))
    return Price(
        theo_win_minor=theo_win_minor,
        cost_minor=after.mean(rebates),
        chance_house_loses=after.mean(nets < 0),
        break_even_rate=theo_win_minor / expected_loss,
        net_if_patron_stops_best_minor=trip.least_by_stopping(nets),
        nets_by_hands=tuple(nets_by_hands),
    )


def price_coupon(wager: Wager, odds: Odds, *, face_minor: int, cash_minor: int = 0) -> Price:
    """Price a coupon beside a cash bet (match play) or alone (a free bet). Both stay until they win or lose."""
    if face_minor < 1:
        raise _invalid("A coupon's face value must be more than zero.")
    losing = _chance_that(wager, odds, lambda returned: returned < 0)
    winning = _chance_that(wager, odds, lambda returned: returned > 0)
    paid = -_mean({win: chance for win, chance in house_wins(wager, odds, face_minor).items() if win < 0})
    theo_win_minor = _mean(house_wins(wager, odds, cash_minor)) / (winning + losing) if cash_minor else Fraction(0)
    cost_minor = paid / (winning + losing)
    return Price(
        theo_win_minor=theo_win_minor,
        cost_minor=cost_minor,
        chance_house_loses=winning / (winning + losing) if paid else Fraction(0),
        break_even_rate=theo_win_minor / cash_minor / (cost_minor / face_minor) if cash_minor and paid else None,
    )

"""Every wager's odds for the cards left, at each of a shoe's 80 hands, and the price of a long trip's rebate."""

import random
from fractions import Fraction
from functools import partial
from itertools import accumulate

from benchmarks import play
from benchmarks.results import at_least, ms, show
from benchmarks.rig import Rig
from benchmarks.timing import median_seconds, require
from tables import baccarat
from tables.baccarat.quick_odds import QuickOdds, shoe_states

POSITIONS, PEER_POSITIONS = 80, 5


def odds(rig: Rig) -> None:
    wagers = [*{**baccarat.BANKER_VARIANTS, **baccarat.SIDE_BETS}.values(), *baccarat.MAIN_BETS.values()]
    wagers = list(dict.fromkeys(wagers))
    shoe = play.shoe_of(random.Random(1), POSITIONS)
    cards = [card for hand in shoe for card in hand.cards]
    starts = [0, *accumulate(len(hand.cards) for hand in shoe[:-1])]
    quick = QuickOdds(wagers)
    own = median_seconds(lambda: quick.expectations(shoe_states(8, cards)[starts]), 200)

    # The peer takes seconds for each position, so it gets a sample of them, and its time is scaled up.
    states = shoe_states(8, cards)[starts][:: POSITIONS // rig.scaled(PEER_POSITIONS)]
    peer = rig.peer("pybaccarat", shoes=states[:, :13].tolist())
    worst = 0.0
    for state, found, tie in zip(states.tolist(), quick.expectations(states), peer["ties"], strict=True):
        by_suit = tuple(tuple(state[start : start + 4]) for start in range(14, len(state), 4))
        exact = baccarat.odds_of(baccarat.Composition(tuple(state[:13]), by_suit=by_suit))
        worst = max(worst, *(abs(each + float(exact.edge(w).per_bet)) for each, w in zip(found, wagers, strict=True)))
        require(abs(1 - 9 * tie - exact.edge(baccarat.MAIN_BETS["tie"]).per_bet) < 1e-9, "the peer disagrees")
    require(worst < 1e-12, f"the quick odds are out by {worst}")
    seconds = peer["seconds"] * POSITIONS / len(states)
    show(
        f"Odds of {len(wagers)} wagers at {POSITIONS} positions",
        f"{ms(own)}, within {worst:.0e} of exact",
        f"pybaccarat {seconds:.1f} s, from {len(states)} of them; {at_least(seconds / own, 5000)}",
    )


def offers(rig: Rig) -> None:
    rebate, fresh = baccarat.Rebate.flat(Fraction(1, 10)), baccarat.odds_of(baccarat.Composition.of_decks(8))
    # An odd bet on Banker is the slowest case, because no large unit divides both its stake and its win.
    price = partial(baccarat.price_rebate, rebate, baccarat.BANKER, fresh, bet_minor=1000_01, hands=1000)
    seconds = median_seconds(price, 5)
    show(
        "A rebate on 1,000 hands, with the best moment to stop",
        ms(seconds),
        f"1 s, {'met' if seconds < 1 else 'missed'}",
    )

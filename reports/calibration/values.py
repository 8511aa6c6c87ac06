"""The values that turn ratings into estimates, and each game's defaults."""

from functools import cache
from typing import NamedTuple

from tables.models import BACCARAT


class Calibration(NamedTuple):
    """What ratings hide. With these defaults, which are baccarat's, theoretical win is just what the ratings say."""

    # The share of the hands dealt during a visit on which the patron bets.
    hands_played: float = 1.0
    # The real hands an hour, over the table's setting.
    pace: float = 1.0
    # The real edge over the rated one, which misses occasional side bets and changes of side.
    edge: float = 1.0
    # The mean square of a patron's bets, over the square of their average.
    bet_spread: float = 1.3
    # The correlation of two patrons' results on one hand: with the same usual side, with opposite ones, and otherwise.
    same_side_following: float = 0.95
    opposite_following: float = -0.5
    other_following: float = 0.25
    # The share of all drop that comes from patrons with no card. Unrated drop beyond it plays just as rated drop does.
    drop_without_card: float = 1.0
    # Those patrons' play for each unit of drop, and the size of their bets, over those of patrons with a card.
    unrated_play: float = 1.0
    unrated_bets: float = 0.5
    # The correlation of an unrated patron's results with another patron's, raised by any crowding into busy hours.
    unrated_following: float = 0.3
    # The mean and the standard deviation of the error in an average bet, as shares of the real one.
    rating_bias: float = 0.0
    rating_error: float = 0.15
    # The standard deviation of the error that stays in a long total of theoretical win, as a share of it.
    shared_error: float = 0.15


# Blackjack's patrons all play against one dealer's hand. Roulette's mostly choose different numbers.
_FOLLOWING = {"blackjack": 0.35, "roulette": 0.05}
_FOLLOWING_IN_ANY_OTHER_GAME = 0.35


@cache
def defaults_of(game: str | None) -> Calibration:
    if game == BACCARAT:
        return Calibration()
    following = _FOLLOWING.get(game or "", _FOLLOWING_IN_ANY_OTHER_GAME)
    return Calibration(other_following=following, unrated_following=following)

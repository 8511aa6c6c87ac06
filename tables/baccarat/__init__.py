"""The game of baccarat as plain functions: cards, drawing rules, wagers, exact odds and roads.

The names exported here are Pitbook's public Python. They need neither Django nor a database.
"""

from tables.baccarat.cards import RANKS, SUITS, Card, format_cards, parse_card, parse_cards, total
from tables.baccarat.drawing import (
    Progress,
    banker_draws,
    explain,
    player_draws,
    progress,
    replay,
    replay_deal_order,
    replay_sides,
)
from tables.baccarat.errors import BaccaratError
from tables.baccarat.exposure import Exposure
from tables.baccarat.odds import Edge, Odds, odds_of
from tables.baccarat.offers import (
    Price,
    Rebate,
    Tier,
    edge_per_chip_lost,
    price_coupon,
    price_rebate,
    price_rolling,
    rebate_favours_patron,
    rolling_favours_patron,
)
from tables.baccarat.outcomes import Ending, Outcome, Winner, parse_winner
from tables.baccarat.quick_odds import QuickOdds, can_deal, shoe_states
from tables.baccarat.roads import Roads, roads_of
from tables.baccarat.shoe import CardTally, Composition, burn_count
from tables.baccarat.wagers import (
    BANKER,
    BANKER_VARIANTS,
    MAIN_BETS,
    PLAYER,
    SIDE_BETS,
    TIE,
    Commission,
    PayLine,
    Result,
    Rounding,
    Settlement,
    Wager,
    parse_wager,
)

__all__ = [
    "BANKER",
    "BANKER_VARIANTS",
    "MAIN_BETS",
    "PLAYER",
    "RANKS",
    "SIDE_BETS",
    "SUITS",
    "TIE",
    "BaccaratError",
    "Card",
    "CardTally",
    "Commission",
    "Composition",
    "Edge",
    "Ending",
    "Exposure",
    "Odds",
    "Outcome",
    "PayLine",
    "Price",
    "Progress",
    "QuickOdds",
    "Rebate",
    "Result",
    "Roads",
    "Rounding",
    "Settlement",
    "Tier",
    "Wager",
    "Winner",
    "banker_draws",
    "burn_count",
    "can_deal",
    "edge_per_chip_lost",
    "explain",
    "format_cards",
    "odds_of",
    "parse_card",
    "parse_cards",
    "parse_wager",
    "parse_winner",
    "player_draws",
    "price_coupon",
    "price_rebate",
    "price_rolling",
    "progress",
    "rebate_favours_patron",
    "replay",
    "replay_deal_order",
    "replay_sides",
    "roads_of",
    "rolling_favours_patron",
    "shoe_states",
    "total",
]

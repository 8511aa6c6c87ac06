from tables.models.commission import CommissionPayment
from tables.models.custody import Box, BoxCount, BuyIn, TrayCount
from tables.models.patrons import Departure, Occupancy, Patron, Position
from tables.models.play import Bet, BetRow, Hand, HandInProgress, Shoe, ShoeEnd
from tables.models.setup import DealerChange, Rules, Table

__all__ = [
    "Bet",
    "BetRow",
    "Box",
    "BoxCount",
    "BuyIn",
    "CommissionPayment",
    "DealerChange",
    "Departure",
    "Hand",
    "HandInProgress",
    "Occupancy",
    "Patron",
    "Position",
    "Rules",
    "Shoe",
    "ShoeEnd",
    "Table",
    "TrayCount",
]

from tables.models.commission import CommissionPayment
from tables.models.corrections import Amendment, time_of
from tables.models.custody import Box, BoxCount, BuyIn, BuyInVoid, Signature, TrayCount
from tables.models.debts import DebtSettlement, Marker, MarkerPayment, OpeningIou, WriteOff
from tables.models.held import HeldDecision, HeldEntry
from tables.models.patrons import Departure, Occupancy, Patron, Position
from tables.models.play import Bet, BetRow, Discard, Hand, HandInProgress, HandVoid, Shoe, ShoeEnd
from tables.models.setup import DayTotals, DealerChange, Rules, Table
from tables.models.slips import Counter, Slip, SlipStep

__all__ = [
    "Amendment",
    "Bet",
    "BetRow",
    "Box",
    "BoxCount",
    "BuyIn",
    "BuyInVoid",
    "CommissionPayment",
    "Counter",
    "DayTotals",
    "DealerChange",
    "DebtSettlement",
    "Departure",
    "Discard",
    "Hand",
    "HandInProgress",
    "HandVoid",
    "HeldDecision",
    "HeldEntry",
    "Marker",
    "MarkerPayment",
    "Occupancy",
    "OpeningIou",
    "Patron",
    "Position",
    "Rules",
    "Shoe",
    "ShoeEnd",
    "Signature",
    "Slip",
    "SlipStep",
    "Table",
    "TrayCount",
    "WriteOff",
    "time_of",
]

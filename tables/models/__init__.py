from tables.models.approvals import ApprovalDecision, ApprovalRequest
from tables.models.commission import CommissionPayment
from tables.models.corrections import Amendment, time_of
from tables.models.custody import (
    RATED_TRACKING,
    Box,
    BoxCount,
    BuyIn,
    BuyInVoid,
    Signature,
    TrayCount,
    buyer,
    buying_person,
)
from tables.models.debts import DebtSettlement, Marker, MarkerPayment, OpeningIou, WriteOff, marker_label
from tables.models.held import HeldDecision, HeldEntry
from tables.models.history import PastDay
from tables.models.imports import Import, ImportPart, ImportStep, being_undone, is_undone, made_in, undone_imports
from tables.models.patrons import NO_CARD, Departure, Occupancy, Patron, Position, card_stem, main_cards, person_of
from tables.models.people import Exclusion, Lookalike, Merge, PitCall
from tables.models.play import Bet, BetRow, Discard, Hand, HandInProgress, HandVoid, Shoe, ShoeEnd
from tables.models.ratings import LONGEST_RATING, Rating
from tables.models.setup import BACCARAT, DayTotals, DealerChange, Rules, Table
from tables.models.slips import Counter, Slip, SlipStep

__all__ = [
    "BACCARAT",
    "LONGEST_RATING",
    "NO_CARD",
    "RATED_TRACKING",
    "Amendment",
    "ApprovalDecision",
    "ApprovalRequest",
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
    "Exclusion",
    "Hand",
    "HandInProgress",
    "HandVoid",
    "HeldDecision",
    "HeldEntry",
    "Import",
    "ImportPart",
    "ImportStep",
    "Lookalike",
    "Marker",
    "MarkerPayment",
    "Merge",
    "Occupancy",
    "OpeningIou",
    "PastDay",
    "Patron",
    "PitCall",
    "Position",
    "Rating",
    "Rules",
    "Shoe",
    "ShoeEnd",
    "Signature",
    "Slip",
    "SlipStep",
    "Table",
    "TrayCount",
    "WriteOff",
    "being_undone",
    "buyer",
    "buying_person",
    "card_stem",
    "is_undone",
    "made_in",
    "main_cards",
    "marker_label",
    "person_of",
    "time_of",
    "undone_imports",
]

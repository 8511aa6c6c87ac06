"""The chart of accounts and the kinds of entry in a table's book. These values are stored: never rename one."""

from enum import StrEnum


class AccountKind(StrEnum):
    TRAY = "tray"
    # The rolling chips in the tray, which `TRAY` leaves out.
    ROLLING_TRAY = "rolling_tray"
    # Stands in for the tray in imported play, which no count covers.
    LOGGED_CHIPS = "logged_chips"
    GAME_WIN = "game_win"
    # The game win of rated boxes, which only their counts give.
    RATED_WIN = "rated_win"
    COMMISSION_INCOME = "commission_income"
    COMMISSION_WRITE_OFFS = "commission_write_offs"
    # What coupons have won, less the commission on it.
    PROMOTIONS = "promotions"
    CAGE = "cage"
    OVER_SHORT = "over_short"
    # One per position, or run of positions joined by changes of seat: its IOU.
    # A credit balance is a refund owed to the patron.
    COMMISSION_DUE = "commission_due"
    # Held likewise: chips still to come back after a correction, or to go out.
    PATRON_ADJUSTMENTS = "patron_adjustments"
    ADJUSTMENT_WRITE_OFFS = "adjustment_write_offs"
    # One per box.
    DROP_BOX = "drop_box"
    # One per marker.
    MARKERS = "markers"
    MARKER_WRITE_OFFS = "marker_write_offs"
    OPENING_BALANCES = "opening_balances"
    # One per card, in the house's book. It is a liability, so its balance is a credit.
    FRONT_MONEY = "front_money"
    ROLLING_COMMISSION = "rolling_commission"
    REBATES = "rebates"


class ChipSet(StrEnum):
    """The two sets of chips. Rolling chips can be bet, and never cashed."""

    CASH = "cash"
    ROLLING = "rolling"


TRAYS = {ChipSet.CASH: AccountKind.TRAY, ChipSet.ROLLING: AccountKind.ROLLING_TRAY}


def by_set(total_minor: int, rolling_minor: int) -> dict[ChipSet, int]:
    """Divide an amount of chips between the two sets, given its part in rolling chips."""
    return {ChipSet.CASH: total_minor - rolling_minor, ChipSet.ROLLING: rolling_minor}


class EntryKind(StrEnum):
    RULES_SET = "rules_set"
    DEALER_CHANGED = "dealer_changed"
    TRAY_COUNTED = "tray_counted"
    BOX_OPENED = "box_opened"
    BOX_COUNTED = "box_counted"
    SHOE_STARTED = "shoe_started"
    SHOE_ENDED = "shoe_ended"
    PATRON_SAT = "patron_sat"
    PATRON_LEFT = "patron_left"
    BUY_IN = "buy_in"
    HAND = "hand"
    CARD_TAKEN_BACK = "card_taken_back"
    HAND_CANCELLED = "hand_cancelled"
    COMMISSION_COLLECTED = "commission_collected"
    COUNT_SIGNED = "count_signed"
    BUY_IN_VOIDED = "buy_in_voided"
    SLIP_REQUESTED = "slip_requested"
    SLIP_ISSUED = "slip_issued"
    SLIP_VOIDED = "slip_voided"
    FILL_RECEIVED = "fill_received"
    FILL_REVERSED = "fill_reversed"
    CREDIT_RECEIVED = "credit_received"
    CREDIT_REVERSED = "credit_reversed"
    MARKER_ISSUED = "marker_issued"
    MARKER_REPAID = "marker_repaid"
    OPENING_IOU = "opening_iou"
    DEBT_SETTLED = "debt_settled"
    WRITTEN_OFF = "written_off"
    CARDS_DISCARDED = "cards_discarded"
    CUT_CARD_SHOWN = "cut_card_shown"
    SHOE_PASSED = "shoe_passed"
    HAND_VOIDED = "hand_voided"
    COUNT_VOIDED = "count_voided"
    BOX_VOIDED = "box_voided"
    BOX_COUNT_VOIDED = "box_count_voided"
    MARKER_VOIDED = "marker_voided"
    MARKER_PAYMENT_VOIDED = "marker_payment_voided"
    COMMISSION_VOIDED = "commission_voided"
    OPENING_IOU_VOIDED = "opening_iou_voided"
    SETTLEMENT_VOIDED = "settlement_voided"
    WRITE_OFF_VOIDED = "write_off_voided"
    DISCARD_VOIDED = "discard_voided"
    CUT_CARD_VOIDED = "cut_card_voided"
    SHOE_VOIDED = "shoe_voided"
    SHOE_END_VOIDED = "shoe_end_voided"
    SEATING_VOIDED = "seating_voided"
    DEPARTURE_VOIDED = "departure_voided"
    VOID_TAKEN_BACK = "void_taken_back"
    AMENDED = "amended"
    ENTRY_HELD = "entry_held"
    HELD_BOOKED = "held_booked"
    HELD_DISMISSED = "held_dismissed"
    RATING_OPENED = "rating_opened"
    RATING_CHANGED = "rating_changed"
    RATING_VOIDED = "rating_voided"
    UNPAID_COMMISSION = "unpaid_commission"
    UNPAID_COMMISSION_VOIDED = "unpaid_commission_voided"
    PIT_CHANGED = "pit_changed"
    HISTORY_BROUGHT_IN = "history_brought_in"
    HISTORY_VOIDED = "history_voided"
    IMPORT_BEGUN = "import_begun"
    IMPORT_PART = "import_part"
    IMPORT_FINISHED = "import_finished"
    IMPORT_UNDOING = "import_undoing"
    IMPORT_PART_UNDONE = "import_part_undone"
    IMPORT_UNDONE = "import_undone"
    HAND_RENUMBERED = "hand_renumbered"
    APPROVAL_ASKED = "approval_asked"
    APPROVAL_GIVEN = "approval_given"
    APPROVAL_DECLINED = "approval_declined"
    APPROVAL_WITHDRAWN = "approval_withdrawn"
    FRONT_MONEY_DEPOSITED = "front_money_deposited"
    FRONT_MONEY_WITHDRAWN = "front_money_withdrawn"
    DEPOSIT_VOIDED = "deposit_voided"
    WITHDRAWAL_VOIDED = "withdrawal_voided"
    TRIP_OPENED = "trip_opened"
    TRIP_VOIDED = "trip_voided"
    CHIPS_ROLLED = "chips_rolled"
    CHIPS_RETURNED = "chips_returned"
    ROLL_VOIDED = "roll_voided"
    TRIP_SETTLED = "trip_settled"
    TRIP_SETTLEMENT_VOIDED = "trip_settlement_voided"
    # What an entry posts, worked out afresh because another entry was corrected or came late.
    RESTATED = "restated"
    # Moves nothing. It has its day worked out again, after a merge or a change in who might play.
    PATRON_RESTATED = "patron_restated"


VOIDS = frozenset(kind for kind in EntryKind if kind.endswith(("_voided", "_reversed")))

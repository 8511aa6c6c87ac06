"""What a run must have come across, so that it cannot pass by doing little."""

from tests.model.actions import ACTIONS

# Each must have been met where it was the only ground for refusing.
REFUSALS = """
already_signed already_void amount_out_of_range box_needed box_on_table card_not_in_shoe card_out_of_turn
chips_not_stated commission_out_of_range cut_card_shown dealer_keeps_shoe dealt_in_future hand_exists
hand_in_progress illegal_draw invalid_amount invalid_chips invalid_day invalid_rules is_a_marker
late_hand_incomplete no_card_dealt no_cards no_hand_in_progress no_shoe nobody_holds_shoe not_your_table
nothing_owed nothing_to_correct outside_limits over_credit_limit owed_to_patron own_count patron_edge
patron_seated_elsewhere patron_unknown patrons_seated rank_needed seat_empty seat_taken shoe_exhausted shoe_finished
shoe_under_way slip_issued slip_received slip_requested slip_unfinished slip_voided table_already_open
table_not_open tray_too_low unknown_seat wager_not_offered wrong_role
"""

SITUATIONS = [
    *(f"{chips} {when} a count" for chips in ("put_right", "record_wrong", "pending") for when in ("before", "after")),
    *(f"a bridge closed with {step}" for step in ("adjustments", "cut_off", "over_short")),
    *(f"a marker repaid by {means}" for means in ("chips", "cash", "the cage")),
    "a bet cut to the maximum",
    "a bet on suits",
    "a bridge closed by dealer",
    "a bridge closed by shift",
    "a buy-in voided after a count",
    "a correction after its patron left",
    "a correction of a day that was signed off",
    "a correction on a later day",
    "a count keyed wrongly",
    "a count with a change of box",
    "a count with no change of box",
    "a coupon paid",
    "a credit received",
    "a debt followed its patron",
    "a debt settled at another table",
    "a fill received",
    "a hand corrected twice",
    "a hand settled card by card",
    "a late hand after a count",
    "a late hand after the closer",
    "a late hand on a later day",
    "a patron left short",
    "a patron paid what the house owed",
    "a patron stood behind a seat",
    "a recount",
    "a recovery",
    "a refund owed",
    "a shoe ended with a seat short",
    "a slip voided after receipt",
    "a slip voided before receipt",
    "a write-off taken back",
    "an override",
    "reopened with other chips",
    "reopened with the same chips",
    "rolling chips lost",
    "rolling chips over or short",
    "rules changed in mid-shoe",
]


def not_yet_seen(seen):
    done = [name for name, each in ACTIONS.items() if not each.never_done]
    refused = [f"{name} refused" for name, each in ACTIONS.items() if each.recorded]
    codes = [f"refusal {code}" for code in REFUSALS.split()]
    return [goal for goal in (*done, *refused, *codes, *SITUATIONS) if not seen[goal]]

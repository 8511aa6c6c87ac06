"""What a report calls its columns."""

from django.utils.translation import gettext_lazy as _

from reports.hold.scope import By

GROUPINGS = {
    By.TABLE: _("Table"),
    By.KIND: _("Kind of table"),
    By.DAY: _("Day"),
    By.SHIFT: _("Shift"),
    By.DEALER: _("Dealer"),
    By.BET: _("Bet"),
    By.PATRON: _("Patron"),
}

FIGURES = {
    "hands": _("Hands"),
    "bets": _("Bets"),
    "handle": _("Handle"),
    "theo_win": _("Theoretical win"),
    "actual_win": _("Actual win"),
    "luck": _("Luck"),
    "std_dev": _("Standard deviation"),
    "z": _("z"),
    "theo_hold_pct": _("Theoretical % of handle"),
    "actual_hold_pct": _("Actual % of handle"),
    "commission_brought_forward": _("Brought forward"),
    "commission_brought_in": _("Opening balances"),
    "commission_assessed": _("Assessed"),
    "commission_collected": _("Collected"),
    "commission_written_off": _("Written off"),
    "commission_outstanding": _("Outstanding"),
    "commission_refunds_owed": _("Refunds owed"),
    "opener": _("Opener"),
    "fills": _("Fills"),
    "credits": _("Credits"),
    "closer": _("Closer"),
    "box_count": _("Box count"),
    "markers_issued": _("Markers issued"),
    "markers_repaid_in_chips": _("Markers repaid in chips"),
    "markers_repaid_in_cash": _("Markers repaid in cash"),
    "drop": _("Drop"),
    "drop_cash": _("Cash drop"),
    "drop_credit": _("Credit drop"),
    "counted_win": _("Counted win"),
    "hold_on_drop_pct": _("Counted % of drop"),
    "adjustments": _("Adjustments"),
    "adjustments_written_off": _("Adjustments written off"),
    "cut_off": _("Cut-off"),
    "over_short": _("Over/short"),
    "over_short_while_closed": _("Over/short while closed"),
    "imported_win": _("Imported win"),
}

EXCEPTIONS = {
    "hand_voided": _("Hand voided"),
    "override": _("Override"),
    "buy_in_voided": _("Buy-in voided"),
    "slip_voided": _("Slip voided"),
    "written_off": _("Write-off"),
    "recount": _("Box recounted"),
}

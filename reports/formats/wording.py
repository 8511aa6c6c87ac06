"""The words that every format shares: titles, how a value is written, and what a report says about itself."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from msgspec import Struct

from reports.hold.scope import RATED_PLAY, By
from reports.models import Review, Staleness
from reports.schema import CashList, Figure, HistoryProgress, HoldReport, Moment, NightlyReport, figure, is_estimate
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.kinds import AccountKind

ACCOUNTS: dict[str, Any] = {
    AccountKind.TRAY: _("Tray"),
    AccountKind.ROLLING_TRAY: _("Rolling chips in the tray"),
    AccountKind.PROMOTIONS: _("Promotions"),
    AccountKind.DROP_BOX: _("Drop box"),
    AccountKind.CAGE: _("Cage"),
    AccountKind.LOGGED_CHIPS: _("Chips of imported play"),
    AccountKind.COMMISSION_DUE: _("Commission due"),
    AccountKind.MARKERS: _("Markers"),
    AccountKind.PATRON_ADJUSTMENTS: _("Patron adjustments"),
    AccountKind.GAME_WIN: _("Game win"),
    AccountKind.RATED_WIN: _("Game win of rated tables"),
    AccountKind.COMMISSION_INCOME: _("Commission income"),
    AccountKind.OVER_SHORT: _("Over/short"),
    AccountKind.COMMISSION_WRITE_OFFS: _("Commission written off"),
    AccountKind.ADJUSTMENT_WRITE_OFFS: _("Adjustments written off"),
    AccountKind.MARKER_WRITE_OFFS: _("Markers written off"),
    AccountKind.OPENING_BALANCES: _("Opening balances"),
    AccountKind.FRONT_MONEY: _("Front money"),
    AccountKind.ROLLING_COMMISSION: _("Rolling commission"),
    AccountKind.REBATES: _("Loss rebates"),
}

GROUPINGS = {
    By.TABLE: _("Table"),
    By.PIT: _("Pit"),
    By.GAME: _("Game"),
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
    "drop_brought_in": _("Drop brought in"),
    "win_brought_in": _("Win brought in"),
    "hold_on_drop_pct": _("Counted % of drop"),
    "adjustments": _("Adjustments"),
    "adjustments_written_off": _("Adjustments written off"),
    "cut_off": _("Cut-off"),
    "over_short": _("Over/short"),
    "over_short_while_closed": _("Over/short while closed"),
    "imported_win": _("Imported win"),
    "theo_win_estimated": _("Estimated part of theoretical"),
    "win_without_theo": _("Win with no theoretical"),
    "unrated_drop": _("Unrated drop"),
    "promotions_paid": _("Promotions paid"),
    "rolling_handle": _("Rolling handle"),
    "rolling_turnover": _("Rolling turnover"),
    "rolling_theo_win": _("Rolling theoretical"),
    "rolling_win": _("Rolling win"),
    "rolling_win_pct": _("Rolling win %"),
    "rolling_theo_pct": _("Expected rolling %"),
    "rolling_over_short": _("Rolling over/short"),
    "other_handle": _("Other handle"),
    "other_theo_win": _("Other theoretical"),
    "other_win": _("Other win"),
}

BASES = {"exact": _("Exact"), "rated": _("Rated"), "mixed": _("Mixed"), "brought_in": _("Brought in")}

# The name of the row that has no key. A rated box that spans shifts cannot be divided between them.
_WITH_NO_KEY = {By.PIT: _("No pit"), By.KIND: _("Other games"), By.SHIFT: _("Across shifts")}

EXCEPTIONS = {
    "hand_voided": _("Hand voided"),
    "override": _("Override"),
    "buy_in_voided": _("Buy-in voided"),
    "slip_voided": _("Slip voided"),
    "count_voided": _("Tray count voided"),
    "box_count_voided": _("Box count voided"),
    "marker_voided": _("Marker voided"),
    "marker_payment_voided": _("Marker payment voided"),
    "commission_voided": _("Commission payment voided"),
    "opening_iou_voided": _("Opening IOU voided"),
    "unpaid_commission_voided": _("Unpaid commission voided"),
    "deposit_voided": _("Deposit voided"),
    "withdrawal_voided": _("Withdrawal voided"),
    "trip_voided": _("Trip voided"),
    "roll_voided": _("Roll or return voided"),
    "trip_settlement_voided": _("Trip's settlement voided"),
    "history_voided": _("Past day voided"),
    "rating_voided": _("Rating voided"),
    "settlement_voided": _("Settlement voided"),
    "write_off_voided": _("Write-off voided"),
    "discard_voided": _("Burn or misdeal voided"),
    "cut_card_voided": _("Cut card taken back"),
    "shoe_voided": _("Shoe voided"),
    "shoe_end_voided": _("End of shoe voided"),
    "seating_voided": _("Seating voided"),
    "departure_voided": _("Leaving voided"),
    "void_taken_back": _("Void taken back"),
    "amended": _("Details corrected"),
    "written_off": _("Write-off"),
    "held_booked": _("Held entry booked"),
    "held_dismissed": _("Held entry dismissed"),
    "credit_limit_raised": _("Credit limit raised"),
    "approval_limit_raised": _("Approval limit raised"),
    "import_undone": _("Hand log undone"),
    "recount": _("Box recounted"),
    "entered_after_count": _("Entered after the count"),
}

# The parts of a nightly report, by the names of their fields.
PARTS = {
    "previous": _("The day before"),
    "month_to_date": _("Month to date"),
    "year_to_date": _("Year to date"),
    "months": _("Months"),
    "cash_watch": _("Cash list"),
    "premium": _("Front money and trips"),
    "ratings": _("Patron ratings"),
    "journal": _("Journal"),
}

PREMIUM = {
    "front_money_opening": _("Front money held at the start"),
    "front_money_brought_in": _("Brought in from another system"),
    "front_money_deposited": _("Deposited"),
    "front_money_withdrawn": _("Withdrawn"),
    "front_money_drawn": _("Drawn by markers"),
    "front_money_closing": _("Front money held at the end"),
    "chips_rolled": _("Rolling chips bought"),
    "chips_returned": _("Rolling chips handed back"),
    "rolling_commission": _("Rolling commission paid"),
    "rebates": _("Loss rebates paid"),
}

# A list of changes also has figures from other parts, and no heading to say that a column is commission.
CHANGED_FIGURES = FIGURES | {
    "commission_outstanding": _("Commission outstanding"),
    "variation_points": _("Variation"),
    "cash_in": _("Cash in"),
    "cash_out": _("Cash out"),
    **PREMIUM,
    "chips_away": _("Chips away"),
    "chips_away_estimated": _("Chips away, estimated"),
    "debit": _("Debit"),
    "credit": _("Credit"),
}

_WHY_OUT_OF_DATE: dict[str, object] = {
    Staleness.DAY: _("Out of date: this day's figures or findings have changed since it was stored."),
    Staleness.TO_DATE: _(
        "Out of date: an earlier day has changed since it was stored, and so have its figures to date."
    ),
    Staleness.PREMATURE: _("Out of date: it was stored before its day had ended, while the server's clock was wrong."),
}


class FinePercent(float):
    """A percentage that is written with four decimal places, as a house edge is."""


class Mark(StrEnum):
    """How a figure is written when it is not an exact account of its whole row."""

    ESTIMATE = "est. %s"
    PARTLY_CHECKED = "%s*"


class Marked(NamedTuple):
    figure: int | float | Decimal
    mark: Mark


_LEGENDS = {
    Mark.ESTIMATE: _("“est.” marks an estimate from ratings. Where play is rated, its win and luck include any leak."),
    Mark.PARTLY_CHECKED: _(
        "A starred over/short covers only keyed trays and boxes, and rated boxes that are short of their recorded "
        "cash. Other leakage at rated tables is not known."
    ),
}

# What a cell of a table holds. An amount is always a Decimal, so a str is always text.
Value = str | int | float | Decimal | date | datetime | Marked | None


def estimated_if(applies: bool, value: Figure) -> Value:
    return Marked(value, Mark.ESTIMATE) if applies and value is not None else value


def cell(row: Struct, name: str, by: By | None = None) -> Value:
    """Return a row's figure, marked if it is an estimate, or an over/short that takes in rated tables."""
    value = figure(row, name)
    if name == "over_short" and value is not None and getattr(row, "basis", "exact") != "exact":
        return Marked(value, Mark.PARTLY_CHECKED)
    return estimated_if(is_estimate(row, name, by), value)


def legend(values: Iterable[Value]) -> str:
    """Explain the marks that these values have, if any."""
    marks = {value.mark for value in values if isinstance(value, Marked)}
    return " ".join(str(words) for mark, words in _LEGENDS.items() if mark in marks)


def shown(value: Value) -> str:
    """Write a value as people read it."""
    match value:
        case None:
            return "–"
        case Marked(number, mark):
            return mark % shown(number)
        case float():
            digits = 4 if isinstance(value, FinePercent) else 2
            return f"{round(value, digits) + 0:,.{digits}f}"
        case Decimal():
            return f"{value:,f}"
        case int():
            return f"{value:,}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
    return str(value)


def local_time(report: NightlyReport, moment: Moment) -> datetime:
    """Return a moment as the casino's clock showed it on the report's day."""
    return datetime.fromisoformat(moment).astimezone(ZoneInfo(report.time_zone)).replace(tzinfo=None, microsecond=0)


def row_name(key: str | None, by: By) -> Value:
    if key is None:
        return str(_WITH_NO_KEY.get(by, _("Unknown")))
    if by is By.BET and key == RATED_PLAY:
        return gettext("Rated play")
    if by is By.DAY:
        return date.fromisoformat(key)
    wager = (MAIN_BETS | SIDE_BETS).get(key) if by is By.BET else None
    return wager.title if wager else key


def period_by(period: str, by: By) -> str:
    """Return a title such as `Month to date by dealer`."""
    return gettext("%(period)s by %(grouping)s") % {"period": period, "grouping": GROUPINGS[by].lower()}


def heading(report: HoldReport) -> str:
    """Say in one line what a report covers, with anything that a reader must know before relying on it."""
    days = report.first if report.first == report.last else f"{report.first} to {report.last}"
    parts = [f"Hold report for {days}" + (f" at {report.table}" if report.table else ""), f"in {report.currency}"]
    if isinstance(report, NightlyReport):
        parts.append(f"revision {report.revision}")
        parts += ["SUPERSEDED" if report.superseded_by else "", "OUT OF DATE" if report.staleness else ""]
    why_provisional = "damaged records are left out" if report.left_out else "a count is missing"
    parts += [
        "SIMULATED PLAY" if report.simulated else "",
        "the day is still open" if report.day_open else "",
        f"PROVISIONAL: {why_provisional}" if report.provisional else "",
    ]
    return ", ".join(filter(None, parts))


def warning(report: NightlyReport) -> str:
    """Return the warning for a revision that is superseded or out of date, or else an empty string."""
    if report.superseded_by:
        return gettext("Superseded: revision %s has replaced this one.") % report.superseded_by
    return str(_WHY_OUT_OF_DATE.get(report.staleness, ""))


def signature(report: NightlyReport) -> str:
    if not report.signed_off:
        return gettext("This revision cannot be signed.") if warning(report) else gettext("Not yet signed off.")
    facts = {"by": report.signed_off.by, "at": shown(local_time(report, report.signed_off.at))}
    if warning(report):
        return gettext("The signature that %(by)s gave at %(at)s no longer stands.") % facts
    return gettext("Signed off by %(by)s at %(at)s.") % facts


def standing(report: HoldReport) -> str:
    """Give a nightly report's warning and signature in one line. Any other report has neither."""
    return f"{warning(report)} {signature(report)}".strip() if isinstance(report, NightlyReport) else ""


def review_of(report: NightlyReport, item_id: str) -> str:
    """Say what an auditor said of a finding, an alert or a month, or nothing if it has not been reviewed."""
    review = report.reviews.get(item_id)
    return f"{Review.Verdict(review.verdict).label}, {review.by}: {review.note}" if review else ""


def history_checked(history: HistoryProgress | None) -> str:
    """Say how many earlier days have been reconciled lately, or nothing if the report knows of none."""
    if not history or not history.days:
        return ""
    facts = {"days": history.days, "days_checked": history.days_checked, "earliest": history.earliest_unchecked}
    if not history.earliest_unchecked:
        return gettext("Every earlier day, %(days)s in all, has been checked in the past 30 days.") % facts
    sentence = gettext(
        "Of %(days)s earlier days, %(days_checked)s have been checked in the past 30 days. "
        "The earliest that has not is %(earliest)s."
    )
    return sentence % facts


def missing_thresholds(cash: CashList) -> str:
    """Say which of a cash list's thresholds are not set, and what follows from that."""
    match cash.listed_from, cash.flagged_above:
        case None, None:
            return "The cash thresholds are not set, so no patron is listed or flagged for cash or chips."
        case _, None:
            return "The cash threshold for flagging is not set, so no patron is flagged."
        case None, _:
            return "The cash threshold for listing is not set, so only flagged patrons are listed."
    return ""


def account_title(kind: str) -> str:
    return str(ACCOUNTS.get(kind, kind))

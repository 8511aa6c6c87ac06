"""The typed report of a month, whose fields are those of the JSON in docs/month-end.md.

A closed month's report is stored for good, so a field that is added after a release needs a default.
"""

from datetime import date
from decimal import Decimal
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from reports.schema import ChainHead, JournalLine, Moment, TableDay
from tables.kinds import AccountKind

DayState = Literal["not_ended", "no_report", "not_signed", "out_of_date", "signed"]


class GameWin(Struct, frozen=True):
    game: str
    drop: Decimal | None
    counted_win: Decimal | None
    hold_on_drop_pct: float | None
    # The win of the table-days that have all their counts.
    counted_so_far: Decimal


class Step(Struct, frozen=True):
    """A figure and the amount that it adds to a total. A deduction is negative."""

    figure: str
    amount: Decimal


class TaxTier(Struct, frozen=True):
    above: Decimal
    percent: Decimal
    revenue: Decimal | None
    tax: Decimal | None


class Markers(Struct, frozen=True):
    opening: Decimal
    brought_in: Decimal
    issued: Decimal
    repaid: Decimal
    written_off: Decimal
    adjusted: Decimal
    closing: Decimal


class Commission(Struct, frozen=True):
    opening: Decimal
    brought_in: Decimal
    assessed: Decimal
    collected: Decimal
    written_off: Decimal
    adjusted: Decimal
    closing: Decimal


class FrontMoney(Struct, frozen=True):
    """What the cage held for patrons, so that a deposit adds to it."""

    opening: Decimal
    brought_in: Decimal
    deposited: Decimal
    withdrawn: Decimal
    drawn: Decimal
    adjusted: Decimal
    closing: Decimal


# Each roll-forward's fields, its kind of debt and that debt's account.
ROLL_FORWARDS: dict[str, tuple[type[Markers | Commission], str, str]] = {
    "markers": (Markers, "marker", AccountKind.MARKERS),
    "commission": (Commission, "commission", AccountKind.COMMISSION_DUE),
}
# Which way each movement of a roll-forward goes.
SIGNS = {"brought_in": 1, "issued": 1, "assessed": 1, "repaid": -1, "collected": -1, "written_off": -1, "adjusted": 1}
SIGNS |= {"deposited": 1, "withdrawn": -1, "drawn": -1}


class Adjustment(Struct, frozen=True):
    """How one day of a closed month has changed since the last close."""

    day: date
    counted_win: Decimal | None
    net_credit: Decimal | None
    taxable_revenue: Decimal | None
    markers: Decimal
    commission: Decimal
    journal_debits: Decimal
    front_money_drawn: Decimal | None = None
    promotions_paid: Decimal | None = None
    # Of the day's latest nightly report. A day before the first closed month needs no signature, and has neither.
    state: DayState | None = None
    revision: int | None = None


class Day(Struct, frozen=True, kw_only=True):
    """One gaming day, with the latest revision of its nightly report."""

    day: date
    state: DayState
    revision: int | None
    drop: Decimal | None
    counted_win: Decimal | None
    # Markers issued while its boxes were on, less what was repaid at those tables.
    net_credit: Decimal | None
    # What those markers drew on front money, and what coupons won under the same boxes.
    front_money_drawn: Decimal | None = None
    promotions_paid: Decimal | None = None


class AgedDebt(Struct, frozen=True, kw_only=True):
    id: int
    kind: str
    table: str | None
    marker: int | None
    old_number: str | None
    patron_id: int | None
    since: date | None
    age_days: int
    # Negative if the house owed it.
    amount: Decimal
    # The person's main card, which is looked up when the report is read and is never stored.
    patron: str | UnsetType | None = UNSET


class SoFar(Struct, frozen=True, rename={"last": "to"}):
    """The month's result up to the last day before a missing count."""

    last: date
    counted_win: Decimal
    taxable_revenue: Decimal | None
    tax: Decimal | None


class Close(Struct, frozen=True):
    entry_id: int
    by: str
    at: Moment


class MonthReport(Struct, frozen=True, kw_only=True, rename={"first": "from", "last": "to"}):
    format_version: int = 1
    month: str
    first: date
    last: date
    casino: str
    currency: str
    simulated: bool
    # `passed_over` is a month before the first that was closed, or too early to be the first.
    status: Literal["open", "closed", "passed_over"]
    provisional: bool
    ended: bool
    # An earlier month that must be closed before this one.
    waits_for: str | None
    # Table-days whose counted win is unknown, in this month or among its adjustments.
    not_counted: list[TableDay]
    so_far: SoFar | None = None

    drop: Decimal | None
    counted_win: Decimal | None
    prior_period_adjustments: Decimal | None
    taxable_revenue: Decimal | None
    tax: Decimal | None
    games: list[GameWin]
    # The win of these days that the hold reports have from an old system. It is in none of the month's figures.
    win_brought_in: Decimal
    tax_lines: list[str]
    # The lines between counted win and the prior-period adjustments.
    worksheet: list[Step]
    tax_tiers: list[TaxTier]
    markers: Markers
    commission: Commission
    front_money: FrontMoney | None = None
    adjustments: list[Adjustment]
    # From the journal's game win to counted win.
    bridge: list[Step]
    gl_accounts: dict[str, str]
    journal: list[JournalLine]
    prior_period_journal: list[JournalLine]
    days: list[Day]
    debts_as_at: date
    debts: list[AgedDebt]
    # How far each book had got when the month was closed. Any later entry is no part of the month.
    heads: list[ChainHead] = []
    # It comes from the entry of the close, and is not in the stored text.
    closed: Close | None = None

"""The typed report, which `hold` and `nightly` build and every format renders.

The fields are those of the JSON in docs/report-reference.md, in its order. An amount is an exact `Decimal` in the
casino's currency, and None is a figure that is not known. Stored reports never change, so a field that is added after
a release needs a default.
"""

from datetime import date
from decimal import Decimal
from typing import Any, Literal, Self

import msgspec
from msgspec import UNSET, Struct, UnsetType, structs

from casino.core.errors import NotFound
from casino.core.house import currency
from reports.hold.scope import By

Json = dict[str, Any]
# Reconciliation and the alerts own these two shapes, so a report carries them with whatever keys they have.
Finding = Json
AlertText = Json
# In ISO 8601. It stays text because msgspec would write the offset `+00:00` as `Z`.
Moment = str
Figure = Decimal | int | float | None
# `exact` if every bet was keyed, `rated` if theoretical win and luck are estimates, and `mixed` for some of each.
# A row that has only the old system's drop and win is `brought_in`.
Basis = Literal["exact", "rated", "mixed", "brought_in"]

_RANGE = {"first": "from", "last": "to"}


def as_amount(minor: int) -> Decimal:
    """Turn minor units into a report's amount, with all the currency's decimal places."""
    return Decimal(currency().text(minor))


def as_minor(amount: Decimal) -> int:
    return int(amount.scaleb(currency().digits))


def as_json(part: object) -> Any:
    """Turn a report, or any part of one, into the dicts, lists and strings of its JSON."""
    return msgspec.to_builtins(part)


class Figures(Struct, frozen=True, kw_only=True):
    """Every figure of one row of a hold report, or of its total."""

    basis: Basis | None = "exact"
    hands: int | None
    bets: int | None
    handle: Decimal | None
    theo_win: Decimal | None
    actual_win: Decimal | None
    luck: Decimal | None
    std_dev: Decimal | None
    commission_assessed: Decimal | None
    commission_collected: Decimal | None
    commission_written_off: Decimal | None
    commission_brought_in: Decimal | None
    adjustments: Decimal | None
    adjustments_written_off: Decimal | None
    # These two are unset in a report that release 0.1.0 stored.
    imported_win: Decimal | UnsetType | None = UNSET
    over_short_while_closed: Decimal | UnsetType | None = UNSET
    # The part of `theo_win` that is estimated, and the part of `actual_win` that has no theoretical win beside it.
    theo_win_estimated: Decimal | UnsetType | None = UNSET
    win_without_theo: Decimal | UnsetType | None = UNSET
    unrated_drop: Decimal | UnsetType | None = UNSET
    commission_brought_forward: Decimal | None
    commission_outstanding: Decimal | None
    commission_refunds_owed: Decimal | None
    opener: Decimal | None
    closer: Decimal | None
    box_count: Decimal | None
    cut_off: Decimal | None
    credits: Decimal | None
    fills: Decimal | None
    markers_issued: Decimal | None
    markers_repaid_in_cash: Decimal | None
    markers_repaid_in_chips: Decimal | None
    over_short: Decimal | None
    drop: Decimal | None
    drop_cash: Decimal | None
    drop_credit: Decimal | None
    counted_win: Decimal | None
    # The parts of `drop` and `counted_win` that are the old system's figures, and that no other figure covers.
    drop_brought_in: Decimal | UnsetType | None = UNSET
    win_brought_in: Decimal | UnsetType | None = UNSET
    theo_hold_pct: float | None
    actual_hold_pct: float | None
    hold_on_drop_pct: float | None
    z: float | None
    promotions_paid: Decimal | UnsetType | None = UNSET
    rolling_handle: Decimal | UnsetType | None = UNSET
    rolling_turnover: Decimal | UnsetType | None = UNSET
    rolling_win_pct: float | UnsetType | None = UNSET
    # The rest are unset in a report that has no rolling chips.
    rolling_theo_pct: float | UnsetType | None = UNSET
    rolling_theo_win: Decimal | UnsetType | None = UNSET
    rolling_win: Decimal | UnsetType | None = UNSET
    rolling_over_short: Decimal | UnsetType | None = UNSET
    other_handle: Decimal | UnsetType | None = UNSET
    other_theo_win: Decimal | UnsetType | None = UNSET
    other_win: Decimal | UnsetType | None = UNSET

    @property
    def commission_uncollected(self) -> Decimal:
        """Commission assessed less commission collected. It is negative if older debts were paid."""
        both = self.commission_assessed, self.commission_collected
        assessed, collected = (Decimal() if each is None else each for each in both)
        return assessed - collected


FIGURE_NAMES = tuple(name for name in Figures.__struct_fields__ if name != "basis")
ONLY_WITH_ROLLING_CHIPS = FIGURE_NAMES[FIGURE_NAMES.index("rolling_theo_pct") :]
# The figures that are estimates unless their row's basis is `exact`. The others come from records and counts.
ESTIMATED = (
    *("handle", "theo_win", "theo_win_estimated", "luck", "std_dev", "z", "theo_hold_pct", "actual_hold_pct"),
    *("average_bet", "luck_points", "other_handle", "other_theo_win"),
)


def figure(row: Struct | None, name: str) -> Figure:
    """Look a row's figure up by name. It is unknown if there is no such row, or if the report is older than it."""
    value = None if row is None else getattr(row, name)
    return None if value is UNSET else value


def is_estimate(row: Struct | None, name: str, by: By | None = None) -> bool:
    """Say whether a row's figure is an estimate. A patron's hands are one too, where they were rated."""
    may_be = name in ESTIMATED or (name == "hands" and by is By.PATRON)
    return may_be and getattr(row, "basis", None) in ("rated", "mixed") and figure(row, name) is not None


class Row(Figures, frozen=True):
    """The figures of one table, pit, game, day and so on. `key` is its name, or None if it has none."""

    key: str | None


class RunningTotal(Struct, frozen=True):
    """The win up to the end of a day, hour or hand, which `key` names, on play whose luck is known."""

    key: str
    theo_win: Decimal
    actual_win: Decimal
    std_dev: Decimal
    basis: Basis = "exact"


class LuckTest(Struct, frozen=True):
    """How often fair play leaves so large a gap between actual and theoretical win, and how that was worked out."""

    chance: float | None
    method: Literal["normal_curve", "real_distribution", "too_thin", "no_bets", "left_out", "estimated"]


class PreviousPeriod(Struct, frozen=True, rename=_RANGE):
    first: date
    last: date
    totals: Figures


class TableDay(Struct, frozen=True):
    table: str
    day: date


class Edge(Struct, frozen=True):
    """A wager that some tables offered. The house's two edges on it are exact fractions, written like `3/250`."""

    bet: str
    pays: str
    decks: int
    per_bet: str
    per_resolved_bet: str
    tables: list[str]


class GameEdge(Struct, frozen=True):
    """What the casino has set for some tables of a game other than baccarat. Two are exact fractions, as text."""

    game: str
    house_edge: str
    hands_per_hour: int
    std_dev: str
    tables: list[str]


class HoldReport(Struct, frozen=True, rename=_RANGE):
    """Theoretical, actual and counted win over a range of gaming days."""

    summary: list[str]
    first: date
    last: date
    by: By
    casino: str
    table: str | None
    currency: str
    provisional: bool
    # The days of tables whose records are too damaged to add up.
    left_out: list[TableDay]
    day_open: bool
    simulated: bool
    totals: Figures
    rows: list[Row]
    luck_test: LuckTest
    previous: PreviousPeriod
    build_up: list[RunningTotal]
    edges: list[Edge]
    game_edges: list[GameEdge] = []

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return msgspec.convert(body, cls)


class ToDate(Struct, frozen=True, kw_only=True, rename=_RANGE):
    """What a nightly report keeps of the hold report for the month or the year to date."""

    first: date
    last: date
    by: By
    summary: list[str]
    provisional: bool
    left_out: list[TableDay] | None = None
    totals: Figures
    rows: list[Row]
    luck_test: LuckTest
    previous: PreviousPeriod
    build_up: list[RunningTotal]
    breakdowns: dict[By, list[Row]]


class ExceptionRow(Struct, frozen=True, kw_only=True):
    """A void, a correction, an override, or a limit that a second person approved."""

    entry_id: int
    kind: str
    at: Moment
    table: str | None
    by: str | None
    amount: Decimal | None
    corrected_to: Decimal | None = None
    approved_by: str | None = None
    reason: str


class RatingRow(Struct, frozen=True):
    """A known patron's play on one day. `key` is their card."""

    key: str
    name: str
    visits: int
    minutes: int
    average_bet: Decimal
    hands: int
    handle: Decimal
    theo_win: Decimal
    # Unknown if a rating does not say what the patron both started and left with.
    actual_win: Decimal | None
    basis: Basis = "exact"
    # Whether any of their ratings was left open, so that its time may be too long.
    closed_with_table: bool = False


class CashRow(Struct, frozen=True, kw_only=True):
    """The cash that a patron brought and the chips that they took away on one day. `key` is their card, if any."""

    key: str | None
    name: str
    tables: list[str]
    cash_in: Decimal
    # Payments of markers, by their means.
    paid_at_cage: dict[str, Decimal] | None = None
    # Front money, rolling commission and rebates that the cage paid in cash.
    cash_out: Decimal | None = None
    # Unknown if they last left a rated table, and no chips out were recorded.
    chips_away: Decimal | None
    chips_away_estimated: Decimal | None
    flagged: bool


class CashList(Struct, frozen=True):
    listed_from: Decimal | None
    flagged_above: Decimal | None
    rows: list[CashRow]


class SettledTrip(Struct, frozen=True, kw_only=True):
    """The figures on which a trip was settled. Unless its `basis` is `exact`, its theoretical win is an estimate."""

    trip: int
    basis: str
    turnover: Decimal
    theo_win: Decimal | None
    actual_win: Decimal | None
    actual_win_agreed: bool
    commission: Decimal
    rebate: Decimal


class PremiumDay(Struct, frozen=True, kw_only=True):
    """One day's front money and trips at the cage. None of it is in counted win."""

    front_money_opening: Decimal
    front_money_brought_in: Decimal
    front_money_deposited: Decimal
    front_money_withdrawn: Decimal
    front_money_drawn: Decimal
    front_money_closing: Decimal
    chips_rolled: Decimal
    chips_returned: Decimal
    rolling_commission: Decimal
    rebates: Decimal
    trips: list[SettledTrip]


PREMIUM_AMOUNTS = tuple(name for name in PremiumDay.__struct_fields__ if name != "trips")


class JournalLine(Struct, frozen=True):
    day: date
    table: str | None
    account: str
    gl_account: str
    debit: Decimal
    credit: Decimal


class Variation(Struct, frozen=True, kw_only=True):
    """Hold on drop in one month, against that of the twelve months before it."""

    drop: Decimal
    counted_win: Decimal
    hold_on_drop_pct: float | None
    base_hold_on_drop_pct: float | None
    variation_points: float | None
    luck_points: float | None
    beyond_limit: bool
    # Whether `luck_points` is an estimate.
    basis: Basis = "exact"
    # How many months of the base period have counted drop. Release 0.1.0 did not say.
    base_months: int | None = None
    # Whether the month, and its base period, have any figures that were brought in.
    brought_in: bool = False
    base_brought_in: bool = False


class VariationRow(Variation, frozen=True):
    """The variation of one table or shift."""

    key: str | None


class Month(Variation, frozen=True):
    """The variation of the whole floor in the month that `key` names, such as `2026-03`."""

    id: str
    key: str
    complete: bool


class Months(Struct, frozen=True):
    limit_points: int
    rows: list[Month]
    this_month: dict[By, list[VariationRow]]
    # A month with a shorter base is never beyond the limit.
    least_base_months: int = 0


class HistoryProgress(Struct, frozen=True):
    """How many of the earlier days have been reconciled again since a date."""

    days: int
    days_checked: int
    since: date
    earliest_unchecked: date | None


class ChainHead(Struct, frozen=True):
    """The last entry of a book's hash chain."""

    book: int
    name: str
    sequence: int
    hash: str


class ChangedFigure(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A figure that differs between two revisions. `key` names its row, and is None for a total."""

    key: str | None
    figure: str
    was: Figure
    now: Figure
    was_estimate: bool = False
    now_estimate: bool = False


class ChangedElsewhere(ChangedFigure, frozen=True):
    """A changed figure outside the day's own rows. `part` is the name of the report's field that holds it."""

    part: str


class NewEntry(Struct, frozen=True, kw_only=True):
    id: int
    day: date | None = None
    table: str | None
    kind: str
    by: str | None
    memo: str


class Changes(Struct, frozen=True, kw_only=True):
    """What a revision changed since the last signed one or, if none was signed, since the one before it."""

    since_revision: int
    since_signed: bool = False
    figures: list[ChangedFigure]
    other_figures: list[ChangedElsewhere] = []
    findings_added: list[Finding]
    findings_gone: list[Finding]
    entries: list[NewEntry]
    more_entries: int


class ItemReview(Struct, frozen=True):
    verdict: str
    note: str
    by: str
    at: Moment


class Signature(Struct, frozen=True):
    by: str
    at: Moment


class NightlyReport(HoldReport, frozen=True, kw_only=True, omit_defaults=True):
    """One revision of a gaming day's report: the hold report by table, and all that an auditor signs with it."""

    breakdowns: dict[By, list[Row]]
    exceptions: list[ExceptionRow]
    ratings: list[RatingRow]
    cash_watch: CashList
    premium: PremiumDay | None = None
    journal: list[JournalLine]
    month_to_date: ToDate
    year_to_date: ToDate
    months: Months
    format_version: int
    revision: int
    built_at: Moment
    starts_at: Moment
    ends_at: Moment
    time_zone: str
    findings: list[Finding]
    alerts: list[AlertText]
    earlier_alerts: list[AlertText]
    history: HistoryProgress | None = None
    journal_to_post: list[JournalLine]
    heads: list[ChainHead]
    broken_heads: list[ChainHead]
    changes: Changes | None

    # The rest is never stored. `review.as_reviewed` adds what has happened since, for people who read the report.
    reviews: dict[str, ItemReview] = {}
    signed_off: Signature | None = None
    superseded_by: int | None = None
    staleness: str = ""
    without_patrons: bool = False

    def items(self) -> dict[str, Finding | AlertText | Month]:
        """Return everything that an auditor can review, by its id."""
        listed = {each["id"]: each for each in (*self.alerts, *self.earlier_alerts, *self.findings)}
        return listed | {month.id: month for month in self.months.rows}

    def view(self, period: str = "", by: By = By.TABLE) -> Self:
        """Return this report with the hold figures of `month_to_date` or `year_to_date`, or in another grouping."""
        fields = structs.asdict(getattr(self, period)) if period else {}
        view = structs.replace(self, **{name: value for name, value in fields.items() if value is not None})
        if by != view.by and by not in view.breakdowns:
            text = "This revision has no figures by {by}. The hold report has them for any day."
            raise NotFound("unknown_report", text, by=by.value)
        return view if by == view.by else structs.replace(view, by=by, rows=view.breakdowns[by])

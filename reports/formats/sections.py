"""A report's tables. The page, the PDF, the workbook and the text each choose among these and lay them out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _
from msgspec import UNSET, Struct, structs

from reports.formats import wording
from reports.formats.wording import (
    FIGURES,
    GROUPINGS,
    FinePercent,
    Mark,
    Marked,
    Value,
    estimated_if,
    review_of,
    row_name,
    shown,
)
from reports.hold.rated_visits import RatedVisit
from reports.hold.scope import By
from reports.schema import (
    CashRow,
    ChangedFigure,
    ExceptionRow,
    Figures,
    HoldReport,
    Month,
    NightlyReport,
    as_amount,
    figure,
)
from tables.models import CageMeans
from tables.ratings.play import RatedPlay

_COMMISSION = [
    f"commission_{name}"
    for name in ("brought_forward", "brought_in", "assessed", "collected", "written_off", "outstanding", "refunds_owed")
]


class Section(NamedTuple):
    """A table with a title and a note under it. Most formats leave out one that has no rows."""

    title: str
    headings: Sequence[str]
    rows: list[list[Value]]
    note: str = ""
    has_total: bool = False
    # The ledger entry behind each row.
    entry_ids: Sequence[int | None] = ()
    # The name of the figure in each column after the first.
    figures: Sequence[str] = ()
    # What each row is about, for a page that links it.
    keys: Sequence[object] = ()
    # Whether its note says what its marks mean, in place of the usual legend.
    explains_marks: bool = False

    @property
    def legend(self) -> str:
        return "" if self.explains_marks else wording.legend(value for row in self.rows for value in row)

    @property
    def footnote(self) -> str:
        """Its note, and then the meaning of any marks in its rows."""
        return f"{self.note} {self.legend}".strip()


def _cells(row: Struct, names: Iterable[str], by: By | None = None) -> list[Value]:
    return [_basis(row) if name == "basis" else wording.cell(row, name, by) for name in names]


def _basis(row: Struct) -> Value:
    return str(wording.BASES[basis]) if (basis := getattr(row, "basis", None)) else None


def _figure_table(
    title: str, heading: str, rows: Iterable[tuple[Value, Figures]], names: Sequence[str], by: By | None = None
) -> Section:
    headings = [heading, *(_("Basis") if name == "basis" else str(FIGURES[name]) for name in names)]
    return Section(title, headings, [[label, *_cells(row, names, by)] for label, row in rows], figures=names)


def _rows_and_total(report: HoldReport) -> list[tuple[Value, Figures]]:
    return [*((row_name(row.key, report.by), row) for row in report.rows), (_("Total"), report.totals)]


def has_rated_play(report: HoldReport) -> bool:
    return report.totals.basis in ("rated", "mixed")


def has_history(report: HoldReport) -> bool:
    """Say whether any of a report's figures were brought in from before Pitbook."""
    return any(map(_is_partly_brought_in, (report.totals, *report.rows)))


def _is_partly_brought_in(row: Figures) -> bool:
    return bool(row.basis == "brought_in" or row.drop_brought_in or row.win_brought_in)


def figures(title: str, report: HoldReport, names: Sequence[str], note: str = "") -> Section:
    """Tabulate these figures for each of a report's rows, and for its total."""
    *rows, (label, total) = _rows_and_total(report)
    table = _figure_table(title, str(GROUPINGS[report.by]), rows, names, report.by)
    keys = [row.key for row in report.rows]
    return table._replace(rows=[*table.rows, [label, *_cells(total, names)]], note=note, has_total=True, keys=keys)


def counts_lead(report: HoldReport) -> bool:
    """Say whether the counts come before the play. They do if some is rated, since only they are then all exact."""
    return has_rated_play(report) and any(row.counted_win is not None for row in report.rows)


def of_rows(report: HoldReport) -> list[Section]:
    """Return the main tables of a report's rows."""
    if report.totals.basis == "brought_in":
        return [counts(report)]
    tables = [play(report), *premium(report)]
    if not _has_only_other_games(report):
        tables.append(commission(without_other_games(report)))
    tables.insert(0 if counts_lead(report) else len(tables), counts(report))
    return [table for table in tables if table.rows]


def play(report: HoldReport) -> Section:
    names = ("hands", "handle", "theo_win", "actual_win", "luck", "z", "theo_hold_pct", "actual_hold_pct")
    return figures(_("Play"), report, names, _luck_leaves_out(report))


def has_rolling_chips(report: HoldReport) -> bool:
    return report.totals.rolling_win is not UNSET


def premium(report: HoldReport, period: str = "") -> list[Section]:
    """Tabulate rolling play, and then other play with what its coupons won. A report with neither has no table."""

    def titled(title: str) -> str:
        return f"{period}: {title.lower()}" if period else title

    tables, other = [], ["promotions_paid"] if report.totals.promotions_paid else []
    notes = [_("Promotions are what coupons won, less commission. They are in no handle, actual win or luck.")] * len(
        other
    )
    if has_rolling_chips(report):
        names = ["rolling_turnover", "rolling_theo_win", "rolling_win", "rolling_win_pct", "rolling_theo_pct"]
        names += ["rolling_over_short"] * any(row.rolling_over_short for row in (report.totals, *report.rows))
        note = _("Turnover is the rolling chips that the table took. Both percentages are of turnover.")
        if has_rated_play(report):
            note += " " + _("At a rated table, rolling win is known only for a box that had no drop.")
        if report.totals.rolling_turnover is None:
            note += " " + _("A rated table's turnover is not known until its box is counted.")
        # A row whose turnover is unknown may have had rolling play, so it stays.
        rows = [row for row in report.rows if row.rolling_turnover is None or any(figure(row, name) for name in names)]
        tables.append(figures(titled(_("Rolling play")), structs.replace(report, rows=rows), names, note))
        other = ["other_handle", "other_theo_win", "other_win", *other]
    if notes and has_rated_play(report):
        notes.append(_("A rated table's promotions are not known, and are inside its win."))
    title = _("Other play") if tables else _("Coupons")
    return [*tables, figures(titled(title), report, other, " ".join(notes))] if other else tables


def _luck_leaves_out(report: HoldReport) -> str:
    """Say why luck is not actual less theoretical win in some row, if it is not."""
    rows = [row for row in (report.totals, *report.rows) if row.basis != "exact" and row.luck is not None]
    if any(row.win_without_theo or row.actual_win is None for row in rows):
        return _("Luck covers only the play that has both a theoretical and an actual win.")
    return ""


def win(period: str, report: HoldReport) -> Section:
    """Tabulate drop, win and hold beside what is known of luck and leakage."""
    names = ("basis", "drop", "counted_win", "hold_on_drop_pct", "theo_win", "luck", "over_short")
    title = wording.period_by(_("%s: drop, win and hold") % period, report.by)
    return figures(title, report, names, _luck_leaves_out(report))


def across_the_floor(report: NightlyReport) -> Iterator[NightlyReport]:
    """Yield a report by pit, by game and by shift, except where a single row would only repeat the total.

    Release 0.1.0 stored no pits or games, and its reports have none of these.
    """
    for by in (By.PIT, By.GAME, By.SHIFT) if By.GAME in report.breakdowns else ():
        if by is not report.by and len(report.breakdowns[by]) > 1:
            yield report.view(by=by)


def wins_across_the_floor(report: NightlyReport, period: str = "") -> list[Section]:
    return [win(period or _("The day"), view) for view in across_the_floor(report)]


def without_other_games(report: HoldReport) -> HoldReport:
    """Leave out the rows of games other than baccarat, which have no commission, unless one has collected some."""
    others: dict[By, Collection[str | None]] = {
        By.TABLE: {code for each in report.game_edges for code in each.tables},
        By.GAME: {each.game for each in report.game_edges},
        By.KIND: {None},
    }
    keys = others.get(report.by, ())
    rows = [row for row in report.rows if row.key not in keys or any(figure(row, name) for name in _COMMISSION)]
    return structs.replace(report, rows=rows)


def _has_only_other_games(report: HoldReport) -> bool:
    return bool(report.rows) and not without_other_games(report).rows


def commission(report: HoldReport) -> Section:
    """Tabulate the commission. What was brought forward or brought in has a column only if there was any."""
    names = [name for name in _COMMISSION if "brought" not in name or figure(report.totals, name)]
    note = _("A rated table assesses only the commission that was left unpaid. The rest is in its win.")
    if report.by is By.BET:
        note += " " + _("It is then owed, and collected, under Banker.")
    return figures(_("Commission"), report, names, note if has_rated_play(report) else "")


def counts(report: HoldReport) -> Section:
    """Tabulate the counted figures, if there are any. Imported play has a column only if there was some."""
    report = HoldReport.from_json(report) if isinstance(report, dict) else report
    rows = [report.totals, *report.rows]
    notes = {
        "win_brought_in": _("What was brought in is the old system's figure, and has no theoretical win or luck."),
        "adjustments": _("Adjustments are corrections whose chips did not move in this period."),
        "cut_off": _("Cut-off is play between a day's end and its count, and reverses the next day."),
        "imported_win": _("No count covers the imported win."),
        "over_short": "",
        "over_short_while_closed": _("Over/short while closed is an opener less the last closer."),
    }
    if not any(row.imported_win for row in rows):
        del notes["imported_win"]
    if not has_history(report):
        del notes["win_brought_in"]
    elif report.totals.basis == "brought_in" and not any(row.over_short_while_closed for row in rows):
        notes = {"win_brought_in": notes["win_brought_in"]}
    names = [
        *["basis"] * (has_rated_play(report) or has_history(report)),
        "drop",
        "counted_win",
        "hold_on_drop_pct",
        *notes,
    ]
    section = figures(_("Counts"), report, names, " ".join(filter(None, notes.values())))
    has_any = _is_counted(report) or any(row.over_short_while_closed for row in rows)
    return section if has_any else section._replace(rows=[])


def _is_counted(report: HoldReport) -> bool:
    return any(row.counted_win is not None for row in [report.totals, *report.rows])


def bridge(totals: Figures) -> list[tuple[str, Decimal]]:
    """List the steps from theoretical win to counted win, which is the last. There are none until it is known."""
    if totals.counted_win is None or totals.basis == "brought_in":
        return []
    unpaid = totals.commission_uncollected
    theo, luck, over_short = _("Theoretical win"), _("Luck"), _("Over/short")
    if totals.basis != "exact":
        theo, luck, over_short = _("Theoretical, estimated"), _("Luck and leaks, estimated"), _("Known over/short")
    steps = [
        (theo, totals.theo_win),
        (luck, totals.luck),
        (str(FIGURES["win_without_theo"]), totals.win_without_theo or None),
        (str(FIGURES["promotions_paid"]), -totals.promotions_paid if totals.promotions_paid else None),
        (_("Commission not collected") if unpaid >= 0 else _("Older commission collected"), -unpaid),
        (_("Adjustments"), totals.adjustments),
        (_("Cut-off"), totals.cut_off),
        (_("Imported play, not counted"), -totals.imported_win if totals.imported_win else None),
        (over_short, totals.over_short),
        (_("Brought in"), totals.win_brought_in or None),
        (_("Counted win"), totals.counted_win),
    ]
    return [(label, amount) for label, amount in steps if amount is not None]


def periods(report: NightlyReport) -> dict[str, NightlyReport]:
    """Return the day, the month to date and the year to date, by their titles."""
    to_date = {str(wording.PARTS[name]): report.view(name) for name in ("month_to_date", "year_to_date")}
    return {_("The day"): report} | to_date


def comparison(report: HoldReport) -> Section:
    rows: list[tuple[Value, Figures]] = []
    for title, period in (periods(report) if isinstance(report, NightlyReport) else {_("This period"): report}).items():
        before = period.previous
        days = before.first if before.first == before.last else f"{before.first} – {before.last}"
        rows += [(title, period.totals), (_("vs %s") % days, before.totals)]
    names = ("handle", "theo_win", "actual_win", "actual_hold_pct", "drop", "counted_win", "hold_on_drop_pct")
    note = _(
        "Hold on handle is what the cards gave, per amount bet. Hold on drop is what was counted, per chips bought."
    )
    if any(map(_is_partly_brought_in, (row for _label, row in rows))):
        rows = [(f"{label} †" if _is_partly_brought_in(row) else label, row) for label, row in rows]
        note += " " + _("Drop and counted win marked † include figures brought in from before Pitbook.")
    return _figure_table(_("Against the previous period"), _("Period"), rows, names)._replace(note=note)


def other_periods(report: NightlyReport) -> Section:
    """Give a few figures for the day before, and for the month and year to date."""
    parts = ("previous", "month_to_date", "year_to_date")
    rows = [(str(wording.PARTS[part]), getattr(report, part).totals) for part in parts]
    return _figure_table("", "", rows, ("handle", "theo_win", "actual_win", "z", "counted_win"))


def game_sheet(report: HoldReport) -> Section:
    """Lay the counts out as a master game sheet does. It has no rows if nothing was counted."""
    names = ["opener", "fills", "credits", "drop_cash", "drop_credit", "closer", "counted_win", "hold_on_drop_pct"]
    headings = [_("Opener"), _("Fills"), _("Credits"), _("Cash drop"), _("Markers, net"), _("Closer"), _("Win")]
    if has_history(report):
        names.insert(-2, "win_brought_in")
        headings.insert(-1, _("Plus win brought in"))
    return Section(
        _("Master game sheet"),
        [str(GROUPINGS[report.by]), *headings, _("% of drop")],
        [[label, *_cells(row, names)] for label, row in _rows_and_total(report)] if _is_counted(report) else [],
        _("Win is closer + credits + cash drop + markers - opener - fills. Markers are net of repayments in chips."),
        has_total=True,
    )


def commission_account(report: HoldReport) -> Section:
    """Show how the commission that was owed at the start became what is owed at the end."""

    def line(row: Figures) -> list[Value]:
        amounts = [getattr(row, name) for name in _COMMISSION]
        opening, added, assessed, collected, written_off, owed, refunds = amounts
        known = None not in amounts
        elsewhere = opening + added + assessed - collected - written_off - owed + refunds if known else None
        return [opening, added, assessed, collected, elsewhere, written_off, owed, refunds]

    headings = [_("Brought forward"), _("Opening balances"), _("Assessed"), _("Collected"), _("Paid elsewhere")]
    return Section(
        _("Commission account"),
        [str(GROUPINGS[report.by]), *headings, _("Written off"), _("Outstanding"), _("Refunds owed")],
        [[label, *line(row)] for label, row in _rows_and_total(without_other_games(report))],
        _("Paid elsewhere is what other tables collected of a table's IOUs, less what it collected of theirs."),
        has_total=True,
    )


def _tables(codes: Sequence[str]) -> str:
    return ", ".join(codes) if len(codes) <= 6 else _("%s tables") % len(codes)


def edges(report: HoldReport) -> Section:
    rows: list[list[Value]] = [
        [
            *(row_name(edge.bet, By.BET), edge.pays, edge.decks),
            *(FinePercent(100 * Fraction(each)) for each in (edge.per_bet, edge.per_resolved_bet)),
            _tables(edge.tables),
        ]
        for edge in report.edges
    ]
    headings = [_("Bet"), _("Pays"), _("Decks"), _("% per bet placed"), _("% per resolved bet"), _("Offered at")]
    note = _(
        "Theoretical win uses the edge per bet placed, plus any rounding of commission. "
        "The edge per resolved bet leaves pushes out, and is the one usually quoted."
    )
    return Section(_("Edges"), headings, rows, note)


def game_edges(report: HoldReport) -> Section:
    rows: list[list[Value]] = [
        [
            *(each.game, FinePercent(100 * Fraction(each.house_edge)), each.hands_per_hour),
            *(float(Fraction(each.std_dev)), _tables(each.tables)),
        ]
        for each in report.game_edges
    ]
    headings = [
        _("Game"),
        _("House edge %"),
        _("Hands an hour"),
        _("Standard deviation of a bet of 1"),
        _("Offered at"),
    ]
    return Section(_("Edges of other games"), headings, rows, _("The casino sets these. Pitbook does not derive them."))


def alerts(report: NightlyReport) -> Section:
    rows: list[list[Value]] = [
        [
            *(date.fromisoformat(alert["day"]), alert["name"], alert["message"]),
            alert["chance"] and round(1 / alert["chance"]),
            *("; ".join(map(": ".join, alert["evidence"])), review_of(report, alert["id"])),
        ]
        for alert in (*report.alerts, *report.earlier_alerts)
    ]
    headings = [_("Raised"), _("About"), _("Alert"), _("Chance in fair play: 1 in"), _("Evidence"), _("Review")]
    return Section(_("Alerts"), headings, rows)


def findings(report: NightlyReport) -> Section:
    levels = {"fault": _("Fault"), "warning": _("Warning")}
    rows: list[list[Value]] = [
        [levels[each["level"]], each["table"] or _("House"), each["message"], review_of(report, each["id"])]
        for each in report.findings
    ]
    note = _("A fault means that the records contradict each other. A warning means that someone should look.")
    return Section(_("Findings"), [_("Level"), _("Table"), _("Finding"), _("Review")], rows, note)


def reviews(report: NightlyReport) -> Section:
    rows: list[list[Value]] = [
        [item.key if isinstance(item, Month) else item["message"], said]
        for item_id, item in report.items().items()
        if (said := review_of(report, item_id))
    ]
    return Section(_("Reviews"), ["", ""], rows)


def months(report: NightlyReport) -> Iterator[Section]:
    """Yield each month against its base period, and then this month by table and by shift."""
    names = ("drop", "counted_win", "hold_on_drop_pct", "base_hold_on_drop_pct", "variation_points", "luck_points")
    headings = [_("Drop"), _("Counted win"), _("% of drop"), _("Base period %"), _("Variation"), _("Of that, luck")]
    least = report.months.least_base_months

    def wanted(month: Month) -> str:
        if month.base_months is not None and month.base_months < least:
            return _("Base too short: %(has)s of %(least)s months") % {"has": month.base_months, "least": least}
        return _("Needs explaining") if month.beyond_limit and month.complete else ""

    rows: list[list[Value]] = [
        [
            (month.key if month.complete else _("%s so far") % month.key) + " †" * month.brought_in,
            *_cells(month, names),
            review_of(report, month.id) or wanted(month),
        ]
        for month in report.months.rows
    ]
    note = _(
        "A month's base period is the twelve months before it, and only table-days with all their counts are used. "
        "Variation is in percentage points; beyond %s, a whole month needs a written explanation."
    )
    notes = [note % report.months.limit_points]
    if any((month.base_months or 0) < least for month in report.months.rows):
        notes.append(_("No month is flagged until its base has counted drop in %s months.") % least)
    if any(month.brought_in or month.base_brought_in for month in report.months.rows):
        notes.append(_("Base periods, and months marked †, include figures brought in from before Pitbook."))
    if any(month.basis != "exact" or month.base_brought_in for month in report.months.rows):
        notes.append(_("The share of luck leaves out play that has no theoretical win."))
    yield Section(_("Months against base period"), [_("Month"), *headings, _("Explanation")], rows, " ".join(notes))
    for by, listed in report.months.this_month.items():
        if any(row.variation_points is not None for row in listed):
            rows = [[row_name(row.key, by), *_cells(row, names)] for row in listed]
            yield Section(_("Month against base, by %s") % GROUPINGS[by].lower(), [str(GROUPINGS[by]), *headings], rows)


def _by_whom(row: ExceptionRow) -> str | None:
    names = {"by": row.by, "second": row.approved_by}
    return _("%(by)s, approved by %(second)s") % names if row.approved_by else row.by


def exceptions(report: NightlyReport) -> Section:
    rows: list[list[Value]] = [
        [
            *(wording.local_time(report, each.at), each.table, str(wording.EXCEPTIONS[each.kind])),
            *(each.amount, each.corrected_to, _by_whom(each), each.reason),
        ]
        for each in report.exceptions
    ]
    note = _(
        "A voided hand's amount is what the house had won on it, an override's is the stake outside the limits, "
        "and a recount's is what it added."
    )
    if has_rated_play(report):
        note += " " + _("A voided or corrected rating's is its cash in.")
    headings = [_("When"), _("Table"), _("What"), _("Amount"), _("Corrected to"), _("By"), _("Reason")]
    return Section(_("Voids and overrides"), headings, rows, note, entry_ids=[e.entry_id for e in report.exceptions])


def ratings(report: NightlyReport) -> Section:
    names = ("visits", "minutes", "hands", "average_bet", "handle", "theo_win", "actual_win")
    headings = [_("Card"), _("Name"), _("Visits"), _("Minutes"), _("Hands"), _("Average bet")]
    headings += [str(FIGURES[name]) for name in names[-3:]]
    rows: list[list[Value]] = [[row.key, row.name, *_cells(row, names, By.PATRON)] for row in report.ratings]
    note = _("From the real bets, the highest theoretical win first. Wins are the house's.")
    if any(row.basis != "exact" for row in report.ratings):
        headings += [_("Basis"), _("Note")]
        for cells, row in zip(rows, report.ratings, strict=True):
            cells += [_basis(row), _("Closed with its table") if row.closed_with_table else ""]
        note = _(
            "From keyed bets and from ratings, the highest theoretical win first. Wins are the house's. A rated "
            "visit's actual win is what the patron brought and bought less their chips out, and is unknown unless "
            "both were recorded. A rating that was closed with its table may be too long."
        )
    return Section(_("Patron ratings"), headings, rows, note)


def rated_visits(visits: Sequence[RatedVisit], day: date, zone: ZoneInfo) -> Section:
    """List each rating's play under one day's boxes."""
    rows: list[list[Value]] = []
    visits = [visit for visit in visits if visit.parts_on(day)]
    for visit in visits:
        rating, played, won = visit.rating, RatedPlay(visit.parts_on(day)), visit.house_win_on(day)
        estimates = (played.hands, as_amount(played.handle_minor), as_amount(played.theo_win_minor))
        rows.append(
            [
                *(f"{rating.started_at.astimezone(zone):%H:%M}", rating.patron.card if rating.patron else _("Unknown")),
                int(played.time_played.total_seconds()) // 60,
                *(Marked(each, Mark.ESTIMATE) for each in estimates),
                None if won is None else as_amount(won),
                _("Closed with its table") if rating.closed_with_table else "",
            ]
        )
    headings = [_("From"), _("Patron"), _("Minutes"), _("Hands")]
    headings += [*(str(FIGURES[name]) for name in ("handle", "theo_win", "actual_win")), _("Note")]
    note = _("Each is as it was rated. The table's own figures add unrated drop, and follow any calibration.")
    return Section(_("Ratings"), headings, rows, note, entry_ids=[visit.rating.pk for visit in visits])


def cash_list(report: NightlyReport) -> Section:
    def at_cage(row: CashRow) -> str | None:
        if row.paid_at_cage is None:
            return None  # The report is older than the figure.
        paid = row.paid_at_cage.items()
        return "; ".join(f"{shown(amount)} {CageMeans(means).label}" for means, amount in paid)

    cash = report.cash_watch
    rows: list[list[Value]] = [
        [
            *(row.key, row.name, ", ".join(row.tables), row.cash_in, at_cage(row), row.cash_out),
            *(row.chips_away, row.chips_away_estimated, _("Flagged") if row.flagged else ""),
        ]
        for row in cash.rows
    ]
    thresholds = {_("Listed from %s."): cash.listed_from, _("Flagged above %s."): cash.flagged_above}
    notes = [words % shown(amount) for words, amount in thresholds.items() if amount is not None]
    notes += [
        wording.missing_thresholds(cash),
        _("At a rated table, cash in includes that on ratings, and chips away are unknown unless they were recorded.")
        if has_rated_play(report)
        else "",
        _(
            "Cash in is buy-ins, and markers paid or front money deposited in cash. Cash out is front money, rolling "
            "commission and rebates paid in cash. Chips away count on the day of leaving, as declared; "
            "where none were, they are estimated from the whole visit's chips and bets. "
            "This supports a compliance officer, and files nothing."
        ),
    ]
    headings = [_("Card"), _("Name"), _("Tables"), _("Cash in"), _("Markers paid at the cage"), _("Cash out")]
    headings += [_("Chips away"), _("Or, estimated"), _("Flag")]
    return Section(_("Cash in and chips away"), headings, rows, " ".join(filter(None, notes)))


def trips(report: NightlyReport) -> Iterator[Section]:
    """Yield the day's front money and rolling chips, and the trips that were settled, if there were any."""
    if not (day := report.premium):
        return
    rows: list[list[Value]] = [[str(title), getattr(day, name)] for name, title in wording.PREMIUM.items()]
    if any(amount for _title, amount in rows):
        note = _("A marker's draw is in drop. None of these amounts changes counted win.")
        yield Section(str(wording.PARTS["premium"]), [_("Line"), _("Amount")], rows, note)
    rows = [
        [
            *(str(each.trip), each.turnover, estimated_if(each.basis != "exact", each.theo_win), each.actual_win),
            *(_("Agreed") if each.actual_win_agreed else "", each.commission, each.rebate),
        ]
        for each in day.trips
    ]
    headings = [_("Trip"), _("Turnover"), _("Theoretical"), _("Actual win"), _("Note"), _("Commission"), _("Rebate")]
    if rows:
        note = _("These figures are of each whole trip, and wins are the house's.")
        yield Section(_("Trips settled"), headings, rows, note, entry_ids=[each.trip for each in day.trips])


def journal(report: NightlyReport) -> Section:
    rows: list[list[Value]] = [
        [line.day, line.table, wording.account_title(line.account), line.gl_account, line.debit, line.credit]
        for line in report.journal
    ]
    return Section(_("Journal"), [_("Day"), _("Table"), _("Account"), _("Code"), _("Debit"), _("Credit")], rows)


def heads(report: NightlyReport) -> Section:
    rows: list[list[Value]] = [[head.name, head.sequence, head.hash] for head in report.heads]
    advice = _("Keep a copy away from the server: it shows later whether these books have been rewritten.")
    note = f"{advice} {wording.history_checked(report.history)}".strip()
    return Section(_("Chain heads"), [_("Book"), _("Entries"), _("Hash")], rows, note)


def _was_and_now(changed: ChangedFigure) -> list[Value]:
    return [estimated_if(changed.was_estimate, changed.was), estimated_if(changed.now_estimate, changed.now)]


def changes(report: NightlyReport) -> Iterator[Section]:
    """Yield the entries, findings and figures by which this revision differs from an earlier one."""
    if not (changed := report.changes):
        return
    title = _("Entered since signed revision %s") if changed.since_signed else _("Entered since revision %s")
    yield Section(
        title % changed.since_revision,
        [_("What"), _("Table"), _("By"), _("Reason"), _("Gaming day")],
        [
            [each.kind.replace("_", " ").capitalize(), each.table, each.by, each.memo, each.day and str(each.day)]
            for each in changed.entries
        ],
        _("There are %s more.") % changed.more_entries if changed.more_entries else "",
        entry_ids=[each.id for each in changed.entries],
    )
    yield Section(
        _("Findings that changed"),
        [_("Change"), _("Table"), _("Finding")],
        [
            [word, each["table"] or _("House"), each["message"]]
            for word, listed in ((_("New"), changed.findings_added), (_("Gone"), changed.findings_gone))
            for each in listed
        ],
    )
    yield Section(
        _("Figures that changed"),
        [_("Table"), _("Figure"), _("Was"), _("Now")],
        [[each.key or _("Total"), str(FIGURES[each.figure]), *_was_and_now(each)] for each in changed.figures],
    )
    parts, titles = wording.PARTS, wording.CHANGED_FIGURES
    yield Section(
        _("Other figures that changed"),
        [_("Part"), _("Row"), _("Figure"), _("Was"), _("Now")],
        [
            [str(parts[each.part]), each.key or _("Total"), str(titles[each.figure]), *_was_and_now(each)]
            for each in changed.other_figures
        ],
    )

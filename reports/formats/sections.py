"""A report's tables, in a form that the page, the PDF and the workbook can each lay out."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from reports.formats.old_days import progress_in_words
from reports.formats.plain import Report, count_columns
from reports.formats.titles import EXCEPTIONS, FIGURES, GROUPINGS
from reports.formats.values import Edge, Value, shown, typed
from reports.hold.scope import By
from reports.models import Review
from reports.nightly.sections.cash import missing_thresholds
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.models import MarkerPayment

PLAY = ("hands", "handle", "theo_win", "actual_win", "luck", "z", "theo_hold_pct", "actual_hold_pct")


class Section(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: list[list[Value]]
    note: str = ""
    has_total: bool = False
    # For each row, the ledger entry behind it.
    entry_ids: Sequence[int | None] = ()


def row_name(key: str | None, by: str) -> Value:
    if key is None:
        return _("Unknown")
    if by == By.DAY:
        return date.fromisoformat(key)
    return _wager_title(key) if by == By.BET else key


def _wager_title(name: str) -> str:
    wager = (MAIN_BETS | SIDE_BETS).get(name)
    return wager.title if wager else name


def local(report: Report, moment: str) -> datetime:
    return datetime.fromisoformat(moment).astimezone(ZoneInfo(report["time_zone"])).replace(tzinfo=None, microsecond=0)


def grouped(period: Report, by: str) -> Report:
    """A stored period as if it had been asked for by something else."""
    return period if by == period["by"] else period | {"by": by, "rows": period["breakdowns"][by]}


def _with_total(period: Report) -> list[tuple[Value, Report]]:
    return [*((row_name(row["key"], period["by"]), row) for row in period["rows"]), (_("Total"), period["totals"])]


def figures(title: str, period: Report, names: Sequence[str], note: str = "") -> Section:
    """A figure that is newer than a stored report is unknown in it."""
    rows = [[key, *(typed(row.get(name)) for name in names)] for key, row in _with_total(period)]
    return Section(title, [str(GROUPINGS[period["by"]]), *(str(FIGURES[name]) for name in names)], rows, note, True)


def is_counted(period: Report) -> bool:
    return any(row["counted_win"] is not None for row in [period["totals"], *period["rows"]])


def counts(period: Report) -> Section:
    """It has no rows if nothing was counted."""
    names = count_columns(period)
    notes = {
        "adjustments": _("Adjustments are corrections whose chips did not move in this period."),
        "cut_off": _("Cut-off is play between a day's end and its count, and reverses the next day."),
        "imported_win": _("No count covers the imported win."),
        "over_short_while_closed": _("Over/short while closed is an opener less the last closer."),
    }
    section = figures(_("Counts"), period, names, " ".join(note for name, note in notes.items() if name in names))
    return section if names else section._replace(rows=[])


def periods(report: Report) -> dict[str, Report]:
    """Those of a nightly report."""
    return {
        _("The day"): report,
        _("Month to date"): report["month_to_date"],
        _("Year to date"): report["year_to_date"],
    }


def comparison(report: Report) -> Section:
    names = ("handle", "theo_win", "actual_win", "actual_hold_pct", "drop", "counted_win", "hold_on_drop_pct")
    rows: list[list[Value]] = []
    for title, period in (periods(report) if "revision" in report else {_("This period"): report}).items():
        before = period["previous"]
        days = before["from"] if before["from"] == before["to"] else f"{before['from']} – {before['to']}"
        for label, totals in ((title, period["totals"]), (_("vs %s") % days, before["totals"])):
            rows.append([label, *(typed(totals[name]) for name in names)])
    note = _(
        "Hold on handle is what the cards gave, per amount bet. Hold on drop is what was counted, per chips bought."
    )
    return Section(_("Against the previous period"), [_("Period"), *(str(FIGURES[n]) for n in names)], rows, note)


def game_sheet(report: Report) -> Section:
    def line(row: Report) -> list[Value]:
        names = ("opener", "fills", "credits", "drop_cash", "drop_credit", "closer", "counted_win", "hold_on_drop_pct")
        return [typed(row[name]) for name in names]

    headings = [_("Opener"), _("Fills"), _("Credits"), _("Cash drop"), _("Markers, net"), _("Closer"), _("Win")]
    return Section(
        _("Master game sheet"),
        [str(GROUPINGS[report["by"]]), *headings, _("% of drop")],
        [[key, *line(row)] for key, row in _with_total(report)],
        _("Win is closer + credits + cash drop + markers - opener - fills. Markers are net of repayments in chips."),
        True,
    )


def commission_account(report: Report) -> Section:
    def line(row: Report) -> list[Value]:
        opening, added, assessed, collected, written_off, owed, refunds = (
            row[f"commission_{name}"] and Decimal(row[f"commission_{name}"])
            for name in (
                "brought_forward",
                "brought_in",
                "assessed",
                "collected",
                "written_off",
                "outstanding",
                "refunds_owed",
            )
        )
        known = owed is not None and assessed is not None
        elsewhere = opening + added + assessed - collected - written_off - owed + refunds if known else None
        return [opening, added, assessed, collected, elsewhere, written_off, owed, refunds]

    headings = [_("Brought forward"), _("Opening balances"), _("Assessed"), _("Collected"), _("Paid elsewhere")]
    return Section(
        _("Commission account"),
        [str(GROUPINGS[report["by"]]), *headings, _("Written off"), _("Outstanding"), _("Refunds owed")],
        [[key, *line(row)] for key, row in _with_total(report)],
        _("Paid elsewhere is what other tables collected of a table's IOUs, less what it collected of theirs."),
        True,
    )


def edges(report: Report) -> Section:
    def tables(codes: list[str]) -> str:
        return ", ".join(codes) if len(codes) <= 6 else _("%s tables") % len(codes)

    rows: list[list[Value]] = [
        [
            *(_wager_title(edge["bet"]), edge["pays"], edge["decks"]),
            *(Edge(100 * Fraction(edge[name])) for name in ("per_bet", "per_resolved_bet")),
            tables(edge["tables"]),
        ]
        for edge in report["edges"]
    ]
    headings = [_("Bet"), _("Pays"), _("Decks"), _("% per bet placed"), _("% per resolved bet"), _("Offered at")]
    note = _(
        "Theoretical win uses the edge per bet placed, plus any rounding of commission. "
        "The edge per resolved bet leaves pushes out, and is the one usually quoted."
    )
    return Section(_("Edges"), headings, rows, note)


def review_of(report: Report, item: Report) -> str:
    said = report.get("reviews", {}).get(item.get("id"))
    return f"{Review.Verdict(said['verdict']).label}, {said['by']}: {said['note']}" if said else ""


def findings(report: Report) -> Section:
    levels = {"fault": _("Fault"), "warning": _("Warning")}
    rows: list[list[Value]] = [
        [levels[each["level"]], each["table"] or _("House"), each["message"], review_of(report, each)]
        for each in report["findings"]
    ]
    note = _("A fault means that the records contradict each other. A warning means that someone should look.")
    return Section(_("Findings"), [_("Level"), _("Table"), _("Finding"), _("Review")], rows, note)


def months(report: Report) -> Iterator[Section]:
    names = ("drop", "counted_win", "hold_on_drop_pct", "base_hold_on_drop_pct", "variation_points", "luck_points")
    headings = [_("Drop"), _("Counted win"), _("% of drop"), _("Base period %"), _("Variation"), _("Of that, luck")]
    sheet = report["months"]

    def explanation(row: Report) -> str:
        return review_of(report, row) or (_("Needs explaining") if row["beyond_limit"] and row["complete"] else "")

    rows: list[list[Value]] = [
        [
            row["key"] if row["complete"] else _("%s so far") % row["key"],
            *(typed(row[n]) for n in names),
            explanation(row),
        ]
        for row in sheet["rows"]
    ]
    note = _(
        "A month's base period is the twelve months before it, and only table-days with all their counts are used. "
        "Variation is in percentage points; beyond %s, a whole month needs a written explanation."
    )
    yield Section(
        _("Months against base period"),
        [_("Month"), *headings, _("Explanation")],
        rows,
        note % sheet["limit_points"],
    )
    for by, listed in sheet["this_month"].items():
        if any(row["variation_points"] is not None for row in listed):
            rows = [[row_name(row["key"], by), *(typed(row[name]) for name in names)] for row in listed]
            yield Section(_("Month against base, by %s") % GROUPINGS[by].lower(), [str(GROUPINGS[by]), *headings], rows)


def exceptions(report: Report) -> Section:
    listed = report["exceptions"]
    rows: list[list[Value]] = [
        [
            local(report, e["at"]),
            e["table"],
            str(EXCEPTIONS[e["kind"]]),
            typed(e["amount"]),
            typed(e.get("corrected_to")),
            e["by"],
            e["reason"],
        ]
        for e in listed
    ]
    note = _(
        "A voided hand's amount is what the house had won on it, an override's is the stake outside the limits, "
        "and a recount's is what it added."
    )
    headings = [_("When"), _("Table"), _("What"), _("Amount"), _("Corrected to"), _("By"), _("Reason")]
    return Section(_("Voids and overrides"), headings, rows, note, entry_ids=[each["entry_id"] for each in listed])


def ratings(report: Report) -> Section:
    names = ("visits", "minutes", "hands", "average_bet", "handle", "theo_win", "actual_win")
    headings = [_("Card"), _("Name"), _("Visits"), _("Minutes"), _("Hands"), _("Average bet")]
    return Section(
        _("Patron ratings"),
        [*headings, *(str(FIGURES[name]) for name in names[-3:])],
        [[row["key"], row["name"], *(typed(row[name]) for name in names)] for row in report["ratings"]],
        _("From the real bets, the highest theoretical win first. Wins are the house's."),
    )


def cash_watch(report: Report) -> Section:
    def at_cage(row: Report) -> str | None:
        paid = row.get("paid_at_cage")
        if paid is None:
            return None  # The report is older than the figure.
        return "; ".join(f"{shown(typed(paid[means]))} {MarkerPayment.CageMeans(means).label}" for means in paid)

    watch = report["cash_watch"]
    rows: list[list[Value]] = [
        [
            *(row["key"], row["name"], ", ".join(row["tables"]), typed(row["cash_in"]), at_cage(row)),
            *(typed(row["chips_away"]), typed(row["chips_away_estimated"]), _("Flagged") if row["flagged"] else ""),
        ]
        for row in watch["rows"]
    ]
    thresholds = {"listed_from": _("Listed from %s."), "flagged_above": _("Flagged above %s.")}
    notes = [words % shown(typed(watch[name])) for name, words in thresholds.items() if watch[name] is not None]
    notes += [
        missing_thresholds(watch),
        _(
            "Cash in is buy-ins and markers paid in cash. Chips away count on the day of leaving, as declared; "
            "where none were, they are estimated from the whole visit's chips and bets. "
            "This supports a compliance officer, and files nothing."
        ),
    ]
    headings = [_("Card"), _("Name"), _("Tables"), _("Cash in"), _("Markers paid at the cage"), _("Chips away")]
    headings += [_("Or, estimated"), _("Flag")]
    return Section(_("Cash in and chips away"), headings, rows, " ".join(filter(None, notes)))


def journal(report: Report) -> Section:
    rows: list[list[Value]] = [
        [date.fromisoformat(e["day"]), e["table"], e["account"], e["gl_account"], typed(e["debit"]), typed(e["credit"])]
        for e in report["journal"]
    ]
    return Section(_("Journal"), [_("Day"), _("Table"), _("Account"), _("Code"), _("Debit"), _("Credit")], rows)


def heads(report: Report) -> Section:
    rows: list[list[Value]] = [[head["name"], head["sequence"], head["hash"]] for head in report["heads"]]
    note = _("Keep a copy away from the server: it shows later whether these books have been rewritten.")
    return Section(
        _("Chain heads"), [_("Book"), _("Entries"), _("Hash")], rows, f"{note} {progress_in_words(report)}".strip()
    )

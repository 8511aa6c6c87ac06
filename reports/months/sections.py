"""A month's sentences and tables, which the page and every format lay out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from msgspec.structs import astuple

from casino.core.days import Days
from casino.core.text import natural_order
from reports.formats.documents import Document
from reports.formats.sections import Section
from reports.formats.wording import FIGURES, Value, account_title, shown
from reports.hold.report import percent
from reports.months import worksheet
from reports.months.closing import obstacles
from reports.months.schema import SIGNS, AgedDebt, MonthReport, SoFar
from reports.schema import JournalLine, as_amount, as_json, as_minor
from tables.credit.debts import AGE_BANDS, age_band
from tables.models import marker_label

STATUSES = {
    "open": gettext_lazy("Open"),
    "closed": gettext_lazy("Closed"),
    "passed_over": gettext_lazy("Before the first close"),
}
_STATES = {
    "not_ended": gettext_lazy("Not ended"),
    "no_report": gettext_lazy("No report yet"),
    "not_signed": gettext_lazy("Not signed"),
    "out_of_date": gettext_lazy("Out of date"),
    "signed": gettext_lazy("Signed"),
}
_DEBTS = {
    "marker": gettext_lazy("Markers"),
    "commission": gettext_lazy("Commission"),
    "adjustment": gettext_lazy("Chips after a correction"),
}
ROLLED = {
    "opening": gettext_lazy("Opening balance"),
    "brought_in": gettext_lazy("Brought in from another system"),
    "issued": gettext_lazy("Issued"),
    "assessed": gettext_lazy("Assessed"),
    "repaid": gettext_lazy("Repaid"),
    "collected": gettext_lazy("Collected"),
    "written_off": gettext_lazy("Written off, less recoveries"),
    "deposited": gettext_lazy("Deposited"),
    "withdrawn": gettext_lazy("Withdrawn"),
    "drawn": gettext_lazy("Drawn by markers"),
    "adjusted": gettext_lazy("Prior-period adjustments"),
    "closing": gettext_lazy("Closing balance"),
}
_BRIDGE = FIGURES | {
    "game_win": gettext_lazy("Game win in the journal"),
    "commission_collected": gettext_lazy("Commission collected"),
    "commission_on_coupons": gettext_lazy("Commission on coupons, already taken off promotions"),
    "adjustments": gettext_lazy("Corrections whose chips did not move"),
    "imported_win": gettext_lazy("Imported play, not counted"),
}


def _total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, as_amount(0))


def _amounts(title: str, rows: Sequence[tuple[str, object, Value]], note: str) -> Section:
    """Tabulate amounts that lead to a last one. Each row is a key, a label and an amount."""
    cells: list[list[Value]] = [[str(label), amount] for _key, label, amount in rows]
    return Section(title, [_("Line"), _("Amount")], cells, note, has_total=True, keys=[row[0] for row in rows])


def _games(report: MonthReport) -> Section:
    drop, win = report.drop, report.counted_win
    hold = None if drop is None or win is None else percent(as_minor(win), as_minor(drop))
    rows: list[list[Value]] = [
        [each.game, each.drop, each.counted_win, each.hold_on_drop_pct, each.counted_so_far] for each in report.games
    ]
    rows.append([_("Total"), drop, win, hold, _total(each.counted_so_far for each in report.games)])
    headings = [_("Game"), _("Drop"), _("Counted win"), _("% of drop"), _("Counted so far")]
    if win is not None:
        return Section(_("Win by game"), headings[:-1], [row[:-1] for row in rows], has_total=True)
    note = _("Counted so far is the win of the table-days that have all their counts.")
    return Section(_("Win by game"), headings, rows, note, has_total=True)


def _worksheet(report: MonthReport) -> Section:
    titles = {line.figure: line.title for line in worksheet.LINES}
    rows = [
        ("counted_win", _("Counted win"), report.counted_win),
        *((step.figure, titles[step.figure], step.amount) for step in report.worksheet),
        ("adjusted", ROLLED["adjusted"], report.prior_period_adjustments),
        ("", _("Taxable revenue"), report.taxable_revenue),
    ]
    note = _("Counted win is already net of commission that was not collected, and of over/short.")
    return _amounts(_("Tax worksheet"), rows, note)


def _tax(report: MonthReport) -> Section:
    rows: list[list[Value]] = [
        [
            _("%(percent)s%% above %(above)s") % {"percent": tier.percent, "above": shown(tier.above)}
            if tier.above
            else f"{tier.percent}%",
            *(tier.revenue, tier.tax),
        ]
        for tier in report.tax_tiers
    ]
    taxed = None if report.tax is None else _total(tier.revenue for tier in report.tax_tiers if tier.revenue)
    note = _("The casino sets these rates and the worksheet's lines. A loss has no tax, and is not carried forward.")
    rows = rows and [*rows, [_("Total"), taxed, report.tax]]
    return Section(_("Tax"), [_("Rate"), _("Revenue"), _("Tax")], rows, note, has_total=True)


def _roll_forward(report: MonthReport, name: str, title: str, note: str) -> Section:
    rolled = getattr(report, name)
    rows = [
        (each, ROLLED[each], as_amount(SIGNS.get(each, 1) * as_minor(getattr(rolled, each))))
        for each in rolled.__struct_fields__
    ]
    return _amounts(title, rows, note)


def _front_money(report: MonthReport) -> Section:
    title, note = _("Front money rolled forward"), _("It is owed to patrons. A draw is among the markers repaid.")
    if report.front_money and any(astuple(report.front_money)):
        return _roll_forward(report, "front_money", title, note)
    return _amounts(title, [], note)


def _adjustments(report: MonthReport) -> Section:
    rows: list[list[Value]] = [
        [
            *(each.day, str(_STATES[each.state]) if each.state else ""),
            *(each.counted_win, each.taxable_revenue, each.markers, each.commission, each.journal_debits),
        ]
        for each in report.adjustments
    ]
    headings = [
        _("Gaming day"),
        _("Report"),
        _("Counted win"),
        _("Taxable revenue"),
        _("Markers"),
        _("Commission owed"),
    ]
    note = _("Each is the change to a closed day since the last close. The hold reports keep it on its own day.")
    return Section(str(ROLLED["adjusted"]), [*headings, _("Journal's debits")], rows, note, keys=report.adjustments)


def _journal(title: str, lines: list[JournalLine], note: str) -> Section:
    rows: list[list[Value]] = [
        [account_title(line.account), line.gl_account, line.debit, line.credit] for line in lines
    ]
    total: list[Value] = [_("Total"), "", _total(line.debit for line in lines), _total(line.credit for line in lines)]
    headings, keys = [_("Account"), _("Code"), _("Debit"), _("Credit")], [line.account for line in lines]
    return Section(title, headings, rows and [*rows, total], note, has_total=True, keys=keys)


def _bridge(report: MonthReport) -> Section:
    rows: list[tuple[str, object, Value]] = [(each.figure, _BRIDGE[each.figure], each.amount) for each in report.bridge]
    rows = rows and [*rows, ("counted_win", _("Counted win"), report.counted_win)]
    note = _("Cut-off is play between a day's end and its count, and reverses the next day.")
    return _amounts(_("From journal to counted win"), rows, note)


def _days(report: MonthReport) -> Section:
    rows: list[list[Value]] = [
        [each.day, str(_STATES[each.state]), each.revision, each.drop, each.counted_win] for each in report.days
    ]
    rows = rows and [*rows, [_("Total"), "", None, report.drop, report.counted_win]]
    headings = [_("Gaming day"), _("Report"), _("Revision"), _("Drop"), _("Counted win")]
    note = _("The month was closed on these revisions.") if report.closed else ""
    return Section(_("Days"), headings, rows, note, has_total=True, keys=report.days)


def _by_age(title: str, heading: str, report: MonthReport, label: Callable[[AgedDebt], str]) -> Section:
    """Add the debts up by age, with a row for each label. A row's key is its first debt."""
    groups = defaultdict(list)
    for debt in report.debts:
        groups[label(debt)].append(debt)

    def line(name: str, debts: list[AgedDebt]) -> list[Value]:
        bands: dict[str | None, Decimal] = dict.fromkeys([*AGE_BANDS, None], as_amount(0))
        for debt in debts:
            bands[age_band(debt.age_days) if debt.amount > 0 else None] += debt.amount
        return [name, *bands.values(), _total(bands.values())]

    names = sorted(groups, key=natural_order)
    rows = [*(line(name, groups[name]) for name in names), line(_("Total"), report.debts)]
    headings = [heading, _("That day"), *map(capfirst, AGE_BANDS[1:]), _("Owed to patrons"), _("Net")]
    note = _("As at the end of %s.") % report.debts_as_at
    return Section(title, headings, rows, note, has_total=True, keys=[groups[name][0] for name in names])


def _patron(debt: AgedDebt) -> str:
    return debt.patron or _("No card")


def _debts(report: MonthReport) -> Section:
    rows: list[list[Value]] = [
        [
            _("Marker %s") % marker_label(debt.marker, debt.old_number)
            if debt.marker
            else f"{_DEBTS[debt.kind]} {debt.id}",
            *(_patron(debt), debt.table or _("Cage"), debt.since, debt.age_days, debt.amount),
        ]
        for debt in report.debts
    ]
    headings = [_("Debt"), _("Patron"), _("Table"), _("Since"), _("Days"), _("Owed")]
    return Section(_("Each debt"), headings, rows, _("As at the end of %s.") % report.debts_as_at, keys=report.debts)


def sections_of(report: MonthReport) -> dict[str, Section]:
    """Return the report's tables in order, by name."""
    markers = _("Repaid includes recoveries. Each movement is on the gaming day of its entry in the ledger.")
    commission = _("The balances are net of refunds that are owed to patrons.")
    own = _("This is the sum of the month's daily journals. Post either these lines or those, and never both.")
    prior = _("No daily journal has these lines. Post them once, when this month is closed.")
    by_patron = _by_age(_("Debts by patron"), _("Patron"), report, _patron)
    return {
        "games": _games(report),
        "worksheet": _worksheet(report),
        "tax": _tax(report),
        "adjustments": _adjustments(report),
        "markers": _roll_forward(report, "markers", _("Markers rolled forward"), markers),
        "commission": _roll_forward(report, "commission", _("Commission rolled forward"), commission),
        "front_money": _front_money(report),
        "ages": _by_age(_("Debts by age"), _("Debts"), report, lambda debt: str(_DEBTS[debt.kind])),
        "journal": _journal(_("Summary journal"), report.journal, own),
        "prior_period_journal": _journal(_("Prior-period journal"), report.prior_period_journal, prior),
        "bridge": _bridge(report),
        "days": _days(report),
        "patrons": by_patron if report.debts else by_patron._replace(rows=[]),
        "debts": _debts(report),
    }


def _result(figures: MonthReport | SoFar) -> str:
    facts = {name: shown(getattr(figures, name)) for name in ("counted_win", "taxable_revenue", "tax")}
    if figures.taxable_revenue is None:
        return _("Counted win is %(counted_win)s. Taxable revenue and tax wait for a count on a closed day.") % facts
    if figures.tax is None:
        return _("Counted win is %(counted_win)s, and taxable revenue is %(taxable_revenue)s.") % facts
    return _("Counted win is %(counted_win)s, taxable revenue is %(taxable_revenue)s, and tax is %(tax)s.") % facts


def summary_of(report: MonthReport) -> Iterator[str]:
    """Yield the month's result, and then what a reader must know before relying on it."""
    if report.so_far:
        yield _("So far, up to %(day)s: %(result)s") % {"day": report.so_far.last, "result": _result(report.so_far)}
    else:
        yield _("The month's result waits for its first counts.") if report.counted_win is None else _result(report)
    if report.prior_period_adjustments:
        yield _("Taxable revenue includes %s of prior-period adjustments.") % shown(report.prior_period_adjustments)
    if not report.tax_tiers:
        yield _("The tax is unknown, because no rate was set.")
    for step in report.bridge:
        if step.figure == "imported_win" and step.amount:
            yield _("Imported play won %s, which no count covers and the worksheet leaves out.") % shown(-step.amount)
    if report.win_brought_in:
        won = shown(report.win_brought_in)
        yield _("The hold reports also have a win of %s from before Pitbook, which is no part of this report.") % won
    if report.closed:
        when = shown(Days().local(datetime.fromisoformat(report.closed.at)))
        yield _("Closed by %(by)s at %(at)s.") % {"by": report.closed.by, "at": when}
    else:
        yield from [each.message for each in obstacles(report)] or [_("The month is ready for an auditor to close.")]
    yield _("This is the casino's own working. Pitbook files nothing, and no authority has approved it.")


def document_of(report: MonthReport) -> Document:
    summary = list(summary_of(report))
    marks = [_("amounts in %s") % report.currency, STATUSES[report.status].lower()]
    marks += [_("PROVISIONAL")] * report.provisional + [_("SIMULATED PLAY")] * report.simulated
    return Document(
        title=_("Month-end for %s") % report.month,
        casino=report.casino,
        marks=marks,
        summary=summary,
        tiles={
            _("Drop"): report.drop,
            _("Counted win"): report.counted_win,
            _("Taxable revenue"): report.taxable_revenue,
            _("Tax"): report.tax,
        },
        sections=list(sections_of(report).values()),
        data={"summary": summary} | as_json(report),
    )

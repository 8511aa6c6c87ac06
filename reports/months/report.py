"""Building a month's report: from the books while it is open, and from its close afterwards."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Min
from msgspec import structs

from casino.core.days import ONE_DAY, Days
from casino.core.db.database import snapshot
from casino.core.house import currency, house
from casino.core.tax import tax_by_tier
from casino.core.text import natural_order
from ledger.models import Entry
from reports.hold.front_money import held_at_end_of
from reports.hold.history import history_in
from reports.hold.movements import movements_on
from reports.hold.report import percent
from reports.hold.scope import months_before
from reports.models import ClosedMonth
from reports.months import ageing, closed, worksheet
from reports.months.adjustments import PriorPeriods, prior_periods
from reports.months.closed import Month
from reports.months.days import states_of, states_of_days
from reports.months.figures import (
    ACCOUNT,
    CUT_OFFS,
    IN_BOXES,
    Counts,
    Totals,
    added,
    cut_offs_of,
    journal_of,
    known,
    totals_by_day,
)
from reports.months.schema import (
    ROLL_FORWARDS,
    SIGNS,
    Adjustment,
    Close,
    Day,
    FrontMoney,
    GameWin,
    MonthReport,
    SoFar,
    Step,
    TaxTier,
)
from reports.schema import as_amount, as_minor
from tables.kinds import AccountKind
from tables.models import Table


def _amount(minor: int | None) -> Decimal | None:
    return None if minor is None else as_amount(minor)


def _steps(amounts: Mapping[str, int]) -> list[Step]:
    return [Step(figure, as_amount(amount)) for figure, amount in amounts.items()]


def _counted(totals: Totals, *more: str) -> dict[str, Any]:
    return {name: _amount(known(totals, name)) for name in ("drop", "counted_win", *more)}


def _games(counts: Counts) -> list[GameWin]:
    return [
        GameWin(
            game,
            **_counted(totals),
            hold_on_drop_pct=None if totals["uncounted"] else percent(totals["counted_win"], totals["drop"]),
            counted_so_far=as_amount(totals["counted_win"]),
        )
        for game, totals in sorted(counts.by_game.items(), key=lambda item: natural_order(item[0]))
    ]


def _bridge(moved: Totals, counts: Totals) -> list[Step]:
    steps = {
        "game_win": -moved[ACCOUNT + AccountKind.GAME_WIN],
        "commission_collected": moved["commission_collected"],
        **{name: -moved[name] for name in ("promotions_paid", "commission_on_coupons") if moved[name]},
        "adjustments": counts["adjustments"],
        "cut_off": counts["cut_off"],
        "imported_win": -counts["imported_win"],
        "over_short": counts["over_short"],
    }
    return [] if counts["uncounted"] else _steps(steps)


def _tax_fields(moved: Totals, counted_win: int | None, prior: PriorPeriods) -> dict[str, Any]:
    """Work out the worksheet, by the casino's present settings."""
    settings, adjusted = house(), [each.taxable_revenue for each in prior.adjustments]
    lines = worksheet.lines_for(moved, settings.tax_lines)
    of_prior = None if None in adjusted else sum(as_minor(each) for each in adjusted if each)
    revenue = None if counted_win is None or of_prior is None else counted_win + sum(lines.values()) + of_prior
    tiers = list(tax_by_tier(revenue or 0, settings.tax_tiers))

    def if_known(minor: int) -> Decimal | None:
        return None if revenue is None else as_amount(minor)

    return {
        "tax_lines": settings.tax_lines,
        "worksheet": _steps(lines),
        "prior_period_adjustments": _amount(of_prior),
        "taxable_revenue": _amount(revenue),
        "tax_tiers": [
            TaxTier(as_amount(tier.above_minor), Decimal(tier.percent), if_known(part), if_known(tax))
            for tier, part, tax in tiers
        ],
        "tax": if_known(sum(tax for _, _, tax in tiers)) if tiers else None,
    }


def _so_far(counts: Counts, moved_by_day: Mapping[date, Totals], prior: PriorPeriods) -> SoFar | None:
    """Work out the result of the days before the first missing count, if there is one and they have any."""
    days = [day for day in counts.by_day if counts.not_counted and day < counts.not_counted[0].day]
    if not days:
        return None
    last, win = counts.not_counted[0].day - ONE_DAY, sum(counts.by_day[day]["counted_win"] for day in days)
    fields = _tax_fields(added(totals for day, totals in moved_by_day.items() if day <= last), win, prior)
    return SoFar(last, as_amount(win), fields["taxable_revenue"], fields["tax"])


def _front_money(month: Month, moved: Totals, prior: Totals, last_close: MonthReport | None) -> FrontMoney:
    closing, account = held_at_end_of(month.last), ACCOUNT + AccountKind.FRONT_MONEY
    opening = as_minor(last_close.front_money.closing) if last_close and last_close.front_money else None
    return FrontMoney(
        opening=as_amount(closing + moved[account] + prior[account] if opening is None else opening),
        adjusted=as_amount(-prior[account]),
        closing=as_amount(closing),
        **{each: as_amount(moved[f"front_money_{each}"]) for each in ("brought_in", "deposited", "withdrawn", "drawn")},
    )


def _with_states(adjustments: list[Adjustment]) -> list[Adjustment]:
    """Say whether the revised report behind each adjustment is signed, if its day was signed for a close."""
    if not adjustments:
        return []
    first_closed = ClosedMonth.objects.aggregate(last=Min("last_day"))["last"].replace(day=1)
    states = states_of_days([each.day for each in adjustments if each.day >= first_closed])
    return [
        structs.replace(each, state=found[0], revision=found[1]) if (found := states.get(each.day)) else each
        for each in adjustments
    ]


def _first_day_in_the_books(today: date) -> date:
    first: date = Entry.objects.aggregate(first=Min("gaming_day", default=today))["first"]
    return min(first, today)


def build_report(month: Month) -> MonthReport:
    """Work a month out from the books as they stand, as it would be stored if it were closed now."""
    settings, today, last_close = house(), Days().today().day, closed.closed_before(month)
    counts, states, debts = Counts(month), states_of(month), ageing.debts_as_at(month.last)
    moved_by_day = totals_by_day(movements_on(month.first, month.last))
    for day, totals in counts.by_day.items():
        moved_by_day[day].update(cut_offs_of(totals))
    moved = added(moved_by_day.values())
    for name in CUT_OFFS if counts.not_counted else ():
        del moved[name]
    prior = prior_periods(last_close) if last_close else PriorPeriods([], Totals(), [])
    rolled: dict[str, Any] = {}
    for name, (shape, debt_kind, account) in ROLL_FORWARDS.items():
        closing = sum(as_minor(debt.amount) for debt in debts if debt.kind == debt_kind)
        opening = as_minor(getattr(last_close, name).closing) if last_close else closing - moved[ACCOUNT + account]
        amounts = {each: moved[f"{name}_{each}"] for each in shape.__struct_fields__ if each in SIGNS}
        amounts |= {"opening": opening, "adjusted": prior.totals[ACCOUNT + account], "closing": closing}
        rolled[name] = shape(**{each: as_amount(amount) for each, amount in amounts.items()})
    ended, not_counted, due = month.last < today, prior.not_counted + counts.not_counted, closed.next_to_close()
    # A first close any earlier would leave empty months, each of which would need a close of its own.
    earliest_close = months_before(_first_day_in_the_books(today).replace(day=1), 1)
    passed_over_through = closed.closed_through() or earliest_close - ONE_DAY
    adjustments = _with_states(prior.adjustments)
    unsigned = {*(state for state, _ in states.values()), *(each.state for each in adjustments)} - {"signed", None}
    return MonthReport(
        month=str(month),
        first=month.first,
        last=month.last,
        casino=settings.name,
        currency=currency().code,
        simulated=Table.objects.filter(simulated=True).exists(),
        status="passed_over" if month.last <= passed_over_through else "open",
        provisional=not ended or bool(not_counted) or bool(unsigned),
        ended=ended,
        waits_for=str(due) if due and due.first < month.first else None,
        not_counted=not_counted,
        so_far=_so_far(counts, moved_by_day, prior),
        games=_games(counts),
        win_brought_in=as_amount(added(history_in(month).values())["win_brought_in"]),
        front_money=_front_money(month, moved, prior.totals, last_close),
        adjustments=adjustments,
        bridge=_bridge(moved, counts.total),
        gl_accounts=settings.gl_accounts,
        journal=journal_of(moved, month.last, settings.gl_accounts),
        prior_period_journal=journal_of(prior.totals, month.last, settings.gl_accounts),
        days=[
            Day(day=day, state=state, revision=revision, **_counted(counts.by_day[day], *IN_BOXES))
            for day, (state, revision) in states.items()
        ],
        debts_as_at=min(month.last, today),
        debts=debts,
        **_counted(counts.total),
        **_tax_fields(moved, known(counts.total, "counted_win"), prior),
        **rolled,
    )


def read_month(month: Month, *, as_at: date | None = None) -> MonthReport:
    """Return a month's report for people to read. With `as_at`, its debts are that day's, as the books now stand."""
    with snapshot():
        report = closed.closed_report(month) or build_report(month)
        if as_at:
            report = structs.replace(
                report, debts_as_at=min(as_at, Days().today().day), debts=ageing.debts_as_at(as_at)
            )
        return structs.replace(report, debts=ageing.with_cards(report.debts))


class ListedMonth(NamedTuple):
    """A month in the list of months. Only a closed one has its figures there."""

    month: str
    status: str
    closed: Close | None = None
    counted_win: Decimal | None = None
    taxable_revenue: Decimal | None = None
    tax: Decimal | None = None


def list_months() -> list[ListedMonth]:
    """List every month from the first entry's to today's, newest first."""
    reports, today = {report.first: report for report in closed.closed_reports()}, Days().today().day
    earliest = min([_first_day_in_the_books(today), *reports])
    month, listed = Month.of(max([today, *reports])), []
    while month.last >= earliest:
        if report := reports.get(month.first):
            listed.append(ListedMonth(*(getattr(report, name) for name in ListedMonth._fields)))
        else:
            listed.append(
                ListedMonth(str(month), "passed_over" if month.last < max(reports, default=date.min) else "open")
            )
        month = Month.of(month.first - ONE_DAY)
    return listed

"""A month's sums: what the transfers add to each figure and account, and what the counts give."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from functools import cache
from typing import NamedTuple

from casino.core.text import natural_order
from reports.hold.counted import counted_figures
from reports.hold.front_money import movement_of_debit
from reports.hold.movements import Movement
from reports.hold.rollups import Sums
from reports.hold.scope import Scope
from reports.nightly.sections.journal import journal_account
from reports.schema import JournalLine, TableDay, as_amount
from tables.kinds import AccountKind as Kind
from tables.kinds import EntryKind
from tables.models import Table

# Minor units by the name of a figure. The net debit to an account is the figure `account_tray`, and so on.
Totals = Counter[str]
ACCOUNT = "account_"
CREDIT_CUT_OFF, COUPON_CUT_OFF = "markers_cut_off", "promotions_cut_off"


class CutOff(NamedTuple):
    """What moves a worksheet's lines from the day of their entries to the day of their box.

    It is `sign` times the net debit to `account` from `against`, as entered on some days, less that in their boxes.
    """

    account: str
    against: Collection[str]
    sign: int


CUT_OFFS = {
    CREDIT_CUT_OFF: CutOff(Kind.MARKERS, (Kind.TRAY, Kind.DROP_BOX, Kind.FRONT_MONEY), 1),
    COUPON_CUT_OFF: CutOff(Kind.PROMOTIONS, tuple(Kind), -1),
}
# The figures of a day's boxes from which the cut-offs are worked out. A close keeps them for each day.
IN_BOXES = ("net_credit", "front_money_drawn", "promotions_paid")

_LENDING = (EntryKind.MARKER_ISSUED, EntryKind.MARKER_VOIDED)
_WRITING_OFF = (EntryKind.WRITTEN_OFF, EntryKind.WRITE_OFF_VOIDED)
_COMMISSION_AGAINST: dict[str, dict[str, int]] = {
    Kind.OPENING_BALANCES: {"commission_brought_in": 1},
    Kind.COMMISSION_INCOME: {"commission_assessed": 1},
    Kind.PROMOTIONS: {"commission_assessed": 1, "commission_on_coupons": 1},
    Kind.COMMISSION_WRITE_OFFS: {"commission_written_off": -1},
}
_BESIDE_THE_COUNTS = ("adjustments", "cut_off", "imported_win", "over_short")


def _of_marker_debit(entry_kind: str, credit: str) -> dict[str, int]:
    if credit == Kind.OPENING_BALANCES:
        return {"markers_brought_in": 1}
    if credit == Kind.MARKER_WRITE_OFFS:
        # A recovery puts the debt back, and its payment follows as any other does.
        recovery = {} if entry_kind in _WRITING_OFF else {"markers_recovered": 1, "markers_collected": -1}
        return {"markers_written_off": -1} | recovery
    is_lent = entry_kind in _LENDING and credit != Kind.FRONT_MONEY
    return {"markers_issued": 1} if is_lent else {"markers_repaid": -1, "markers_collected": -1}


@cache
def effects_of(entry_kind: str, debit: str, credit: str) -> Mapping[str, int]:
    """Return the figures that a transfer changes, each with 1 if it adds its amount or -1 if it takes it off."""
    effects: Counter[str] = Counter()
    for account, other, sign in ((debit, credit, 1), (credit, debit, -1)):
        of_a_debit = {ACCOUNT + journal_account(account): 1}
        of_a_debit |= {
            name: cut.sign for name, cut in CUT_OFFS.items() if account == cut.account and other in cut.against
        }
        if account == Kind.MARKERS:
            of_a_debit |= _of_marker_debit(entry_kind, other)
        elif account == Kind.PROMOTIONS:
            of_a_debit |= {"promotions_paid": 1}
        elif account == Kind.COMMISSION_DUE:
            of_a_debit |= _COMMISSION_AGAINST.get(other, {"commission_collected": -1})
        elif account == Kind.FRONT_MONEY:
            movement, change = movement_of_debit(entry_kind, other)
            of_a_debit[f"front_money_{movement}"] = change
        elif account in (Kind.REBATES, Kind.ROLLING_COMMISSION):
            of_a_debit[f"{account}_paid"] = 1
        effects.update({figure: sign * each for figure, each in of_a_debit.items()})
    return {figure: sign for figure, sign in effects.items() if sign}


def totals_by_day(moved: Iterable[tuple[date, list[Movement]]]) -> defaultdict[date, Totals]:
    # Every table makes the same few kinds of transfer, so these are added up first.
    alike: defaultdict[tuple[date, str, str, str], int] = defaultdict(int)
    for day, movements in moved:
        for entry_kind, debit, credit, _debt, amount in movements:
            alike[day, entry_kind, debit, credit] += amount
    by_day: defaultdict[date, Totals] = defaultdict(Totals)
    for (day, *kinds), amount in alike.items():
        by_day[day].update({figure: sign * amount for figure, sign in effects_of(*kinds).items()})
    return by_day


def cut_offs_of(boxes: Totals) -> dict[str, int]:
    """Return the part of each cut-off that comes from some boxes' figures. Transfers give the other part."""
    return {CREDIT_CUT_OFF: boxes["front_money_drawn"] - boxes["net_credit"], COUPON_CUT_OFF: boxes["promotions_paid"]}


def added(parts: Iterable[Totals]) -> Totals:
    """Add totals up. Adding counters with `+` would drop the negative figures."""
    total = Totals()
    for part in parts:
        total.update(part)
    return total


def net_debits(totals: Totals) -> dict[str, int]:
    """Return the net debit to each account of the journal that has one."""
    return {name.removeprefix(ACCOUNT): net for name, net in sorted(totals.items()) if net and name.startswith(ACCOUNT)}


def journal_of(totals: Totals, day: date, codes: Mapping[str, str]) -> list[JournalLine]:
    return [
        JournalLine(day, None, account, codes.get(account, account), as_amount(max(0, net)), as_amount(max(0, -net)))
        for account, net in net_debits(totals).items()
    ]


class Counts:
    """The drop and counted win of the table-days that have all their counts, by day and by game.

    `uncounted` in a day's or a game's totals is how many of its table-days lack a count.
    """

    def __init__(self, scope: Scope) -> None:
        self.by_day: defaultdict[date, Totals] = defaultdict(Totals)
        self.by_game: defaultdict[str, Totals] = defaultdict(Totals)
        self.total, self.not_counted = Totals(), list[TableDay]()
        tables = {pk: (code, game) for pk, code, game in Table.objects.values_list("pk", "code", "game")}
        for (table_id, day), amounts in Sums(scope).amounts_by_table_day().items():
            (code, game), counts = tables[table_id], counted_figures(amounts)
            if amounts["uncounted"]:
                self.not_counted.append(TableDay(code, day))
                own = {"uncounted": 1}
            else:
                own = {name: amounts[name] for name in _BESIDE_THE_COUNTS}
                own |= {name: counts[name] for name in ("drop", "counted_win")}
                own["net_credit"] = counts["drop_credit"] - counts["markers_repaid_in_cash"]
                own |= {"front_money_drawn": amounts["drawn_in_box"], "promotions_paid": amounts["promotions_in_box"]}
            has_a_box = amounts["counted"] or amounts["uncounted"]
            for totals in (self.total, self.by_day[day], *([self.by_game[game]] if has_a_box else [])):
                totals.update(own)
        self.not_counted.sort(key=lambda each: (each.day, natural_order(each.table)))


def known(totals: Totals, figure: str) -> int | None:
    """Return a figure that comes from the counts, unless some of them are missing."""
    return None if totals["uncounted"] else totals[figure]

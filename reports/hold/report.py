"""The hold report: theoretical against actual against counted win, as the JSON that every format is made from."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date
from fractions import Fraction
from typing import Any

from casino.core.database import snapshot
from casino.core.days import Days
from casino.core.house import currency
from casino.core.money import round_half_away
from casino.core.text import natural_order
from casino.staff.models import User
from reports.hold.counted import Counted, CountsInScope
from reports.hold.flows import flows_in
from reports.hold.outstanding import IousInScope
from reports.hold.play import Play, PlayInScope
from reports.hold.scope import By, Key, Scope
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.models import Patron, Table

Figures = dict[str, Any]

# What belongs to the day on which it was entered, not to a box.
_DAY_FLOWS = (
    "commission_collected",
    "commission_written_off",
    "commission_brought_in",
    "adjustments",
    "adjustments_written_off",
)
_BALANCES = ("commission_brought_forward", "commission_outstanding", "commission_refunds_owed")


# Every figure, with its type in JSON. Money is a decimal string.
FIGURE_TYPES = (
    dict.fromkeys(("hands", "bets"), "integer")
    | dict.fromkeys(("handle", "theo_win", "actual_win", "luck", "std_dev", "commission_assessed"), "string")
    | dict.fromkeys((*_DAY_FLOWS, *_BALANCES, *Counted().figures()), "string")
    | dict.fromkeys(("theo_hold_pct", "actual_hold_pct", "hold_on_drop_pct", "z"), "number")
)


class Hold:
    """Reads the books once, for any of the groupings given. Use it inside one `snapshot`."""

    def __init__(self, scope: Scope, groupings: Collection[By]) -> None:
        self.scope = scope
        self.play = PlayInScope(scope, groupings)
        self._flows = flows_in(scope, by_patron=By.PATRON in groupings)
        self._counts = CountsInScope(scope, self._flows, self.play.imported_cells)
        self._ious = IousInScope(scope)

    def report(self, by: By) -> dict[str, Any]:
        rows = self._rows(by)
        names = _names(by, rows, self.scope)
        return {
            "from": self.scope.first.isoformat(),
            "to": self.scope.last.isoformat(),
            "by": by.value,
            "currency": currency().code,
            "provisional": self._counts.provisional,
            "day_open": self.scope.last >= Days().today().day,
            "simulated": Table.objects.filter(self.scope.on_table("pk"), simulated=True).exists(),
            "totals": self._rows(None)[None],
            "rows": [{"key": name} | rows[key] for key, name in names.items()],
        }

    def _rows(self, by: By | None) -> dict[Key, Figures]:
        play, counted, moved = self.play.rows(by), self._counts.rows(by), self._moved(by)
        keys = {*play, *counted, *moved} | ({None} if by is None else set())
        balances = self._ious.rows(by, [key for key in keys if isinstance(key, date)])
        return {
            key: _figures(
                play.get(key, Play()),
                moved.get(key, Counter()),
                None if balances is None else balances.get(key, Counter()),
                counted.get(key, Counted()),
                by,
            )
            for key in keys | set(balances or ())
        }

    def _moved(self, by: By | None) -> dict[Key, Counter[str]]:
        rows: defaultdict[Key, Counter[str]] = defaultdict(Counter)
        for flow in self._flows:
            if flow.figure not in _DAY_FLOWS or flow.cell.day not in self.scope:
                continue
            if by is not By.BET:
                rows[flow.patron_id if by is By.PATRON else flow.cell.key(by)][flow.figure] += flow.amount_minor
            elif flow.figure.startswith("commission"):
                rows["banker"][flow.figure] += flow.amount_minor
        return dict(rows)


def hold_report(scope: Scope, by: By = By.TABLE) -> dict[str, Any]:
    with snapshot():
        return Hold(scope, [by]).report(by)


def _percent(part: Fraction | int, whole: int) -> float | None:
    return round(float(Fraction(part * 100, whole)), 6) if whole else None


def _figures(
    play: Play, moved: Counter[str], balances: Counter[str] | None, counted: Counted, by: By | None
) -> Figures:
    theo_minor, variance = round_half_away(play.theo_win), play.variance
    counts = counted.figures()
    amounts: dict[str, int | None] = {
        "handle": play.handle_minor,
        "theo_win": theo_minor,
        "actual_win": play.actual_win_minor,
        # From the rounded figure, so that the bridge closes to the cent.
        "luck": play.actual_win_minor - theo_minor,
        "std_dev": (math.isqrt(int(4 * variance)) + 1) // 2,
        "commission_assessed": play.commission_assessed_minor,
        **{name: None if by is By.BET and name.startswith("adjust") else moved[name] for name in _DAY_FLOWS},
        **{name: None if balances is None else balances[name] for name in _BALANCES},
        **(counts if counted.known else dict.fromkeys(counts)),
    }
    money = currency().text
    return {
        "hands": play.hands,
        "bets": play.bets,
        **{name: None if minor is None else money(minor) for name, minor in amounts.items()},
        "theo_hold_pct": _percent(play.theo_win, play.handle_minor),
        "actual_hold_pct": _percent(play.actual_win_minor, play.handle_minor),
        "hold_on_drop_pct": _percent(counts["counted_win"], counts["drop"]) if counted.known else None,
        "z": round(float(play.actual_win_minor - play.theo_win) / math.sqrt(variance), 6) if variance else None,
    }


def _names(by: By, keys: Collection[Key], scope: Scope) -> dict[Key, str | None]:
    """What each row is called, in the report's order. The unknown dealer, shift or patron comes last."""
    known: list[Any] = [key for key in keys if key is not None]
    names: dict[Key, str | None]
    if by is By.DAY:
        names = {day: day.isoformat() for day in sorted(known)}
    elif by in (By.BET, By.SHIFT):
        usual = [*MAIN_BETS, *SIDE_BETS] if by is By.BET else [s["name"] for s in Days().named(scope.last).shifts]
        names = {name: name for name in [*usual, *sorted(known)] if name in known}
    else:
        model, field = {By.TABLE: (Table, "code"), By.DEALER: (User, "username"), By.PATRON: (Patron, "card")}[by]
        found = {key: getattr(row, field) for key, row in model._default_manager.only(field).in_bulk(known).items()}
        names = dict(sorted(found.items(), key=lambda item: natural_order(item[1])))
    return names | ({None: None} if None in keys else {})

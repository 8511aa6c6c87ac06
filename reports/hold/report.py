"""The hold report: theoretical against actual against counted win, as the JSON that every format is made from."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, date, timedelta
from heapq import nlargest
from typing import Any

from django.utils.functional import cached_property

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.house import currency, house
from casino.core.text import natural_order
from casino.staff.models import User
from reports.hold.counted import is_counted
from reports.hold.daily import Tally
from reports.hold.edges import edges_of
from reports.hold.figures import Figures, figures_of
from reports.hold.luck import luck_test
from reports.hold.outstanding import IousInScope
from reports.hold.scope import By, Key, Scope
from reports.hold.summary import summary_of
from reports.hold.sums import Sums
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.models import Patron, Table

Report = dict[str, Any]


class Hold:
    """Reads the books once, for any of the groupings given. Use it inside one `snapshot`."""

    def __init__(self, scope: Scope, groupings: Collection[By]) -> None:
        self.scope, self.sums = scope, Sums(scope, groupings)

    @cached_property
    def _ious(self) -> IousInScope:
        return IousInScope(self.scope)

    def report(self, by: By, *, previous: Scope | None = None) -> Report:
        scope, total = self.scope, self.sums.total()
        tables = Table.objects.filter(scope.on_table("pk"))
        balances = self._ious.rows(None, [], {}) or {}
        report = _dates(scope) | {
            "by": by.value,
            "casino": house().name,
            "table": tables.get().code if scope.table_ids else None,
            "currency": currency().code,
            "provisional": bool(total.amounts["provisional"]),
            "left_out": [{"table": code, "day": day.isoformat()} for code, day in self.sums.left_out],
            "day_open": scope.last >= Days().today().day,
            "simulated": tables.filter(simulated=True).exists(),
            "totals": figures_of(total, balances.get(None, Counter())),
            "rows": self.rows(by),
            "luck_test": {"chance": None, "method": "left_out"} if total.is_unknown else luck_test(scope, total.play),
            "previous": _totals(previous or scope.previous()),
            "build_up": self._build_up(),
            "edges": edges_of(self.sums.rules_ids()),
        }
        return {"summary": summary_of(report)} | report

    def rows(self, by: By, *, most: int | None = None) -> list[Figures]:
        """With `most`, only so many of those with the most handle."""
        tallies = self.sums.by(by)
        balances = self._ious.rows(by, [key for key in tallies if isinstance(key, date)], self.sums.kinds)
        keys: Collection[Key] = {*tallies, *(balances or ())}
        if most is not None:
            keys = nlargest(most, tallies, key=lambda key: (tallies[key].play.handle, str(key)))
        total_counted = is_counted(self.sums.total().amounts)

        def figures(key: Key) -> Figures:
            owed = None if balances is None else balances.get(key, Counter())
            return figures_of(tallies.get(key) or Tally(), owed, by, total_counted=total_counted)

        return [{"key": name} | figures(key) for key, name in names_of(by, keys, self.scope).items()]

    def _build_up(self) -> list[Figures]:
        """Running totals after each day or, for one day, at the end of each hour."""
        if self.scope.first < self.scope.last:
            steps = [(str(day), tally) for day, tally in self.sums.by(By.DAY).items() if not tally.is_unknown]
            steps.sort(key=lambda step: step[0])
        else:
            days, hours = Days(), self.sums.by_hour()
            start, zone = days.named(self.scope.first).starts_at.astimezone(UTC), days.zone(self.scope.first)
            steps = [
                (f"{(start + timedelta(hours=hour + 1)).astimezone(zone):%H:%M}", hours.get(hour) or Tally())
                for hour in range(min(hours, default=0), max(hours, default=-1) + 1)
            ]
        running, points = Tally(), []
        for label, tally in steps:
            running.play.add(tally.play)
            figures = figures_of(running)
            points.append({"key": label} | {name: figures[name] for name in ("theo_win", "actual_win", "std_dev")})
        return points


def hold_report(scope: Scope, by: By = By.TABLE) -> Report:
    with snapshot():
        return Hold(scope, [by]).report(by)


def _dates(scope: Scope) -> Report:
    return {"from": scope.first.isoformat(), "to": scope.last.isoformat()}


def _totals(scope: Scope) -> Report:
    """A period to compare with. Part of one would mislead, so it is unknown if any of it is damaged."""
    sums = Sums(scope)
    figures = figures_of(sums.total())
    return _dates(scope) | {"totals": dict.fromkeys(figures) if sums.left_out else figures}


def names_of(by: By, keys: Collection[Key], scope: Scope) -> dict[Key, str | None]:
    """What each row is called, in the report's order. The unknown dealer, shift or patron comes last."""
    known: list[Any] = [key for key in keys if key is not None]
    names: dict[Key, str | None]
    if by is By.DAY:
        names = {day: day.isoformat() for day in sorted(known)}
    elif by in (By.BET, By.KIND, By.SHIFT):
        shifts = [shift["name"] for shift in Days().named(scope.last).shifts] if by is By.SHIFT else []
        usual = {By.BET: [*MAIN_BETS, *SIDE_BETS], By.KIND: Table.Kind.values, By.SHIFT: shifts}[by]
        names = {name: name for name in [*usual, *sorted(known)] if name in known}
    else:
        model, field = {By.TABLE: (Table, "code"), By.DEALER: (User, "username"), By.PATRON: (Patron, "card")}[by]
        found = {key: getattr(row, field) for key, row in model._default_manager.only(field).in_bulk(known).items()}
        names = dict(sorted(found.items(), key=lambda item: natural_order(item[1])))
    return names | ({None: None} if None in keys else {})

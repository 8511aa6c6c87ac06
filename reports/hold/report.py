"""Building the hold report, which sets theoretical win against actual and counted win."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, timedelta
from decimal import Decimal
from fractions import Fraction
from heapq import nlargest
from operator import itemgetter
from typing import Any

from msgspec import structs

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.house import currency, house
from casino.core.money import round_half_away
from casino.core.text import natural_order
from casino.staff.models import User
from reports.damage import UNREADABLE, any_damaged
from reports.hold.counted import BROUGHT_IN, DAY_FLOWS, counted_figures, is_counted
from reports.hold.edges import edges_in
from reports.hold.outstanding import BALANCES, IousInScope
from reports.hold.play import BET_FIELDS, BetSums, Play, batches_in, plays_by
from reports.hold.premium import has_rolling_chips, rolling_amounts
from reports.hold.rollups import Sums, Tally
from reports.hold.scope import RATED_PLAY, By, Cut, Key, Scope
from reports.hold.summary import summary_of
from reports.probability import BAND, Spread, normal_tail
from reports.schema import (
    FIGURE_NAMES,
    ONLY_WITH_ROLLING_CHIPS,
    Figures,
    HoldReport,
    Json,
    LuckTest,
    PreviousPeriod,
    Row,
    RunningTotal,
    TableDay,
    as_amount,
    as_json,
)
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.models import Bet, Patron, Table

Report = Json

# Bounds on the log of the factor by which the normal curve may be out.
_CLOSE, _TOLERABLE = 0.15, 0.7
# A range with more bets than this is not read a second time for its real distribution.
_MOST_BETS_REREAD = 100_000


def read_hold_report(scope: Scope, by: By = By.TABLE) -> HoldReport:
    """Build the report from the books as they stand."""
    with snapshot():
        return HoldReader(scope, [by]).report(by)


def hold_report(scope: Scope, by: By = By.TABLE) -> Json:
    """Return the report as JSON."""
    body: Json = as_json(read_hold_report(scope, by))
    return body


class HoldReader:
    """Reads a scope once, and reports on it in any of the groupings given. Use it inside one `snapshot`."""

    def __init__(self, scope: Scope, groupings: Collection[By]) -> None:
        self.scope, self.sums = scope, Sums(scope, groupings)
        self._ious = IousInScope(scope)

    def report(self, by: By, *, previous: Scope | None = None) -> HoldReport:
        scope, total = self.scope, self.sums.total()
        tables = Table.objects.filter(scope.on_table("pk"))
        balances = self._ious.rows(None, [], {}) or {}
        edges, game_edges = edges_in(scope, self.sums.rules_ids(), has_rated_play=bool(total.estimate.table_days))
        report = HoldReport(
            summary=[],
            first=scope.first,
            last=scope.last,
            by=by,
            casino=house().name,
            table=tables.get().code if scope.table_ids else None,
            currency=currency().code,
            provisional=bool(total.amounts["provisional"]),
            left_out=[TableDay(code, day) for code, day in self.sums.left_out],
            day_open=scope.last >= Days().today().day,
            simulated=tables.filter(simulated=True).exists(),
            totals=Figures(**_figures(total, balances.get(None, Counter()))),
            rows=self.rows(by),
            luck_test=LuckTest(None, "left_out") if total.is_unknown else _luck_test(scope, total),
            previous=_previous_period(previous or scope.previous()),
            build_up=self._build_up(total),
            edges=edges,
            game_edges=game_edges,
        )
        by_table = self.sums.by(By.TABLE)
        by_code = {str(code): by_table[key] for key, code in names_of(By.TABLE, by_table, scope).items()}
        return structs.replace(report, summary=list(summary_of(report, by_code)))

    def rows(self, by: By, *, most: int | None = None) -> list[Row]:
        """Return the rows of one grouping. With `most`, keep only that many, choosing those with the most handle."""
        tallies = self.sums.by(by)
        balances = self._ious.rows(by, [key for key in tallies if isinstance(key, date)], self.sums.groups(by))
        keys: Collection[Key] = {*tallies, *(balances or ())}
        if most is not None:
            keys = nlargest(
                most, tallies, key=lambda key: (tallies[key].play.handle + tallies[key].estimate.handle, str(key))
            )
        total = self.sums.total()

        def row(key: Key, name: str | None) -> Row:
            owed = None if balances is None else balances.get(key, Counter())
            return Row(key=name, **_figures(tallies.get(key) or Tally(), owed, by, total=total))

        return [row(key, name) for key, name in names_of(by, keys, self.scope).items()]

    def _build_up(self, total: Tally) -> list[RunningTotal]:
        """Return the running totals after each day or, for a single day, at the end of each hour.

        A rated box's win belongs to no hour, so a single day's rated play is one last step.
        """
        if self.scope.first < self.scope.last:
            steps = [(str(day), tally) for day, tally in self.sums.by(By.DAY).items() if not tally.is_unknown]
            steps = [(day, tally) for day, tally in steps if tally.basis != "brought_in"]
            return _running_totals(sorted(steps, key=itemgetter(0)))
        days, hours = Days(), self.sums.by_hour()
        start, zone = days.named(self.scope.first).starts_at.astimezone(UTC), days.zone(self.scope.first)
        steps = [
            (f"{(start + timedelta(hours=hour + 1)).astimezone(zone):%H:%M}", hours.get(hour, Tally()))
            for hour in range(min(hours, default=0), max(hours, default=-1) + 1)
        ]
        return _running_totals([*steps, (RATED_PLAY, Tally(estimate=total.estimate))])


def build_up_by_hand(table: Table, day: date) -> list[RunningTotal]:
    """Return the running totals after each hand of one table's day."""
    bets = Bet.objects.filter(hand__entry__book=table.pk, hand__entry__gaming_day=day, hand__void__hand=None)
    rows = bets.values_list(*BET_FIELDS, "hand__shoe__rules", "hand__entry__occurred_at")
    zone, hands = Days().zone(day), sorted(plays_by(rows, itemgetter(-1, 0)).items())
    return _running_totals((f"{dealt_at.astimezone(zone):%H:%M}", Tally(play)) for (dealt_at, _), play in hands)


def _running_totals(steps: Iterable[tuple[str, Tally]]) -> list[RunningTotal]:
    """Add up the play that has both a theoretical and an actual win, so that the last gap is the report's luck."""
    so_far, totals = Tally(), []
    for label, step in steps:
        so_far.add(step)
        play, rated = so_far.play, so_far.estimate
        if so_far.has_luck and (label != RATED_PLAY or rated.compared):
            theo_win, std_dev = play.theo_win + rated.compared_theo_win, math.sqrt(play.variance + rated.variance)
            amounts = round_half_away(theo_win), play.actual_win + rated.compared_win, round(std_dev)
            theo, actual, spread = map(as_amount, amounts)
            totals.append(RunningTotal(label, theo, actual, spread, so_far.basis if rated.compared else "exact"))
    return totals


def _previous_period(scope: Scope) -> PreviousPeriod:
    """Total the period to compare with. Part of one would mislead, so it is unknown if any of it is damaged."""
    sums = Sums(scope)
    figures = (
        dict.fromkeys({"basis", *FIGURE_NAMES} - {*ONLY_WITH_ROLLING_CHIPS})
        if sums.left_out
        else _figures(sums.total())
    )
    return PreviousPeriod(scope.first, scope.last, Figures(**figures))


def names_of(by: By, keys: Collection[Key], scope: Scope) -> dict[Key, str | None]:
    """Name each row, in the report's order. The unknown dealer, shift or patron comes last."""
    known: list[Any] = [key for key in keys if key is not None]
    names: dict[Key, str | None]
    if by is By.DAY:
        names = {day: day.isoformat() for day in sorted(known)}
    elif by in (By.PIT, By.GAME):
        names = {name: name for name in sorted(known, key=natural_order)}
    elif by in (By.BET, By.KIND, By.SHIFT):
        shifts = [shift["name"] for shift in Days().named(scope.last).shifts] if by is By.SHIFT else []
        usual = {By.BET: [*MAIN_BETS, *SIDE_BETS], By.KIND: Table.Kind.values, By.SHIFT: shifts}[by]
        names = {name: name for name in [*usual, *sorted(known)] if name in known}
    else:
        model, field = {By.TABLE: (Table, "code"), By.DEALER: (User, "username"), By.PATRON: (Patron, "card")}[by]
        found = {key: getattr(row, field) for key, row in model._default_manager.only(field).in_bulk(known).items()}
        names = dict(sorted(found.items(), key=lambda item: natural_order(item[1])))
    return names | ({None: None} if None in keys else {})


def percent(part: Fraction | int, whole: int) -> float | None:
    return round(float(Fraction(part * 100, whole)), 6) if whole else None


def _as_amounts(amounts: Mapping[str, int | None]) -> dict[str, Decimal | None]:
    return {name: None if minor is None else as_amount(minor) for name, minor in amounts.items()}


def _rolling_and_other(tally: Tally, whole: Mapping[str, int | None]) -> dict[str, Any]:
    """Divide a row's handle and wins between rolling chips and other play."""
    amounts = rolling_amounts(tally.amounts, awaits_count=bool(tally.estimate.unknown_wins))
    for name, of_all in (("handle", "handle"), ("theo_win", "theo_win"), ("win", "actual_win")):
        both, rolling = whole[of_all], amounts[f"rolling_{name}"]
        amounts[f"other_{name}"] = None if both is None or rolling is None else both - rolling
    win, has_theo = amounts["rolling_win"], amounts["rolling_theo_win"] is not None
    expected = percent(tally.amounts["rolling_theo_win"], tally.amounts["expected_turnover"])
    return _as_amounts(amounts) | {
        "rolling_win_pct": None if win is None else percent(win, tally.amounts["rolling_turnover"]),
        "rolling_theo_pct": expected if has_theo else None,
    }


def _figures_of_play(tally: Tally, by: By) -> dict[str, Any]:
    """Work out the figures of a row's keyed and rated play together. Luck covers only what has both wins."""
    play, rated, only_rated = tally.play, tally.estimate, tally.basis == "rated"
    handle, theo = round_half_away(play.handle + rated.handle), play.theo_win + rated.theo_win
    compared_theo, compared_win = play.theo_win + rated.compared_theo_win, play.actual_win + rated.compared_win
    std_dev = math.sqrt(play.variance + rated.variance)
    has_theo, has_luck = not only_rated or rated.with_theo, tally.has_luck
    on_coupons = tally.amounts["commission_on_coupons"]
    hands = play.hands + (round_half_away(rated.hands) if by is By.PATRON else 0)
    amounts = {
        "handle": handle if has_theo else None,
        "theo_win": round_half_away(theo) if has_theo else None,
        "theo_win_estimated": round_half_away(theo) - round_half_away(play.theo_win) if has_theo else None,
        "actual_win": None if rated.unknown_wins else play.actual_win + rated.actual_win,
        "win_without_theo": None if rated.unknown_wins else rated.actual_win - rated.compared_win,
        # From the rounded figure, so that the bridge closes to the cent.
        "luck": compared_win - round_half_away(compared_theo) if has_luck else None,
        "std_dev": round(std_dev) if has_luck else None,
        "commission_assessed": play.commission_assessed + rated.commission_assessed + on_coupons,
        # A rated table's coupons are not recorded, and what they win is inside its own win.
        "promotions_paid": None if only_rated else tally.amounts["promotions_paid"],
    }
    figures = {
        "hands": hands or None if only_rated else hands,
        "bets": None if only_rated else play.bets,
        **_as_amounts(amounts),
        "theo_hold_pct": percent(theo, handle),
        "actual_hold_pct": percent(compared_win, round_half_away(play.handle + rated.compared_handle)),
        "z": round(float(compared_win - compared_theo) / std_dev, 6) if std_dev else None,
        **_rolling_and_other(tally, amounts),
    }
    return {"basis": tally.basis} | (dict.fromkeys(figures) if tally.basis == "brought_in" else figures)


def _figures(
    tally: Tally, balances: Counter[str] | None = None, by: By = By.TABLE, *, total: Tally | None = None
) -> dict[str, Any]:
    """Work out the fields of `Figures`. For a row, give the report's `total` too."""
    cut, total = Cut.behind(by), total or tally
    moved, counted, counts = tally.amounts, is_counted(tally.amounts), counted_figures(tally.amounts)
    amounts: dict[str, int | None] = {
        **{name: moved[name] if cut in cuts else None for name, cuts in DAY_FLOWS.items()},
        **{name: None if balances is None else balances[name] for name in BALANCES},
        **(counts if counted else dict.fromkeys(counts)),
    }
    if not (counted or is_counted(total.amounts)):
        amounts["imported_win"] = None  # It is a step towards a counted win, and there is none.
    if tally.basis == "rated" and not tally.estimate.short_boxes and not counts["over_short"]:
        amounts["over_short"] = None  # Only a box that is short of its recorded cash shows any.
    is_checked = counted and moved["counted"] and tally.basis != "rated"
    amounts["rolling_over_short"] = moved["rolling_over_short"] if is_checked else None
    amounts["unrated_drop"] = tally.estimate.unrated_drop if counted else None
    if counted and not moved["counted"]:
        # The old system's figures say nothing of trays, slips and boxes.
        amounts |= dict.fromkeys((counts.keys() | {"unrated_drop"}) - {"drop", "counted_win", *BROUGHT_IN})
    figures = {
        **_figures_of_play(tally, by),
        **_as_amounts(amounts),
        "hold_on_drop_pct": percent(counts["counted_win"], counts["drop"]) if counted else None,
    }
    if not has_rolling_chips(total.amounts):
        figures = {name: value for name, value in figures.items() if name not in ONLY_WITH_ROLLING_CHIPS}
    # Debts are read from the ledger's balances, which do not depend on the day's records.
    return dict.fromkeys(figures) | {name: figures[name] for name in BALANCES} if tally.is_unknown else figures


def _normal_error(play: Play, z: float) -> float:
    """Estimate the log of the factor by which the normal curve is out, from the start of the Edgeworth series."""
    z = max(abs(z), BAND)
    skew, kurtosis = play.third_cumulant / play.variance**1.5, play.fourth_cumulant / play.variance**2
    return float(abs(skew) * z**3 / 6 + abs(kurtosis) * z**4 / 24)


def _spread(scope: Scope) -> Spread | None:
    """Read the bets again for the real distribution of their win. Return None if their records are damaged."""
    spread = Spread()
    try:
        for batch in batches_in(scope):
            if batch.bets:
                BetSums(batch.rules.table_rules.exposure, batch.bets).add_to(spread)
    except UNREADABLE:
        if not any_damaged(scope.table_days()):
            raise
        return None
    return spread


def _luck_test(scope: Scope, total: Tally) -> LuckTest:
    """Work out the two-sided p-value of the gap between actual and theoretical win."""
    play, rated = total.play, total.estimate
    if rated.variance:
        z = float(play.luck + rated.luck) / math.sqrt(play.variance + rated.variance)
        return LuckTest(float(f"{2 * normal_tail(abs(z)):.3g}"), "estimated")
    if not play.variance:
        return LuckTest(None, "no_bets")
    z = float(play.actual_win - play.theo_win) / math.sqrt(play.variance)
    error = _normal_error(play, z)
    if error > _CLOSE and play.bets <= _MOST_BETS_REREAD and (spread := _spread(scope)):
        chance = spread.chance_of_so_far_out(play.actual_win, above=z > 0)
        return LuckTest(float(f"{chance:.3g}"), "real_distribution")
    if error > _TOLERABLE:
        return LuckTest(None, "too_thin")
    return LuckTest(float(f"{2 * normal_tail(abs(z)):.3g}"), "normal_curve")

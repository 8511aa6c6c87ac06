"""One row of a report, as JSON."""

import math
from collections import Counter
from fractions import Fraction
from typing import Any

from casino.core.house import currency
from casino.core.money import round_half_away
from reports.hold.counted import counted_figures, is_counted
from reports.hold.daily import Tally
from reports.hold.flows import DAY_FLOWS
from reports.hold.outstanding import BALANCES
from reports.hold.scope import By, Cut

Figures = dict[str, Any]

# Every figure, with its type in JSON. Money is a decimal string.
FIGURE_TYPES = (
    dict.fromkeys(("hands", "bets"), "integer")
    | dict.fromkeys(("handle", "theo_win", "actual_win", "luck", "std_dev", "commission_assessed"), "string")
    | dict.fromkeys((*DAY_FLOWS, *BALANCES, *counted_figures(Counter())), "string")
    | dict.fromkeys(("theo_hold_pct", "actual_hold_pct", "hold_on_drop_pct", "z"), "number")
)


def percent(part: Fraction | int, whole: int) -> float | None:
    return round(float(Fraction(part * 100, whole)), 6) if whole else None


def figures_of(
    tally: Tally, balances: Counter[str] | None = None, by: By = By.TABLE, *, total_counted: bool = False
) -> Figures:
    """`total_counted` says that this is a row of a report whose total has a counted win."""
    cut = Cut.behind(by)
    play, moved, counted = tally.play, tally.amounts, is_counted(tally.amounts)
    theo, std_dev, counts = play.theo_win, math.sqrt(play.variance), counted_figures(moved)
    theo_minor = round_half_away(theo)
    amounts: dict[str, int | None] = {
        "handle": play.handle,
        "theo_win": theo_minor,
        "actual_win": play.actual_win,
        # From the rounded figure, so that the bridge closes to the cent.
        "luck": play.actual_win - theo_minor,
        "std_dev": round(std_dev),
        "commission_assessed": play.commission_assessed,
        **{name: moved[name] if cut in cuts else None for name, cuts in DAY_FLOWS.items()},
        **{name: None if balances is None else balances[name] for name in BALANCES},
        **(counts if counted else dict.fromkeys(counts)),
    }
    if not (counted or total_counted):
        amounts["imported_win"] = None  # It is a step towards a counted win, and there is none.
    money = currency().text
    figures = {
        "hands": play.hands,
        "bets": play.bets,
        **{name: None if minor is None else money(minor) for name, minor in amounts.items()},
        "theo_hold_pct": percent(theo, play.handle),
        "actual_hold_pct": percent(play.actual_win, play.handle),
        "hold_on_drop_pct": percent(counts["counted_win"], counts["drop"]) if counted else None,
        "z": round(float(play.actual_win - theo) / std_dev, 6) if std_dev else None,
    }
    # Debts are read from the ledger's balances, which do not depend on the day's records.
    return dict.fromkeys(figures) | {name: figures[name] for name in BALANCES} if tally.is_unknown else figures

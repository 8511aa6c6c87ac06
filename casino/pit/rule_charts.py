"""The rules of the game as look-up tables, so that the console follows them offline without a copy of its own."""

from itertools import product
from typing import Any

from casino.pit.tags import word
from tables import baccarat
from tables.baccarat.cards import UNNAMED_TEN
from tables.rules import OverMaximum, TableRules, Timing

_DIGITS = range(10)
_FACTS: dict[str, tuple[int, ...]] = {
    "player_total": tuple(_DIGITS),
    "banker_total": tuple(_DIGITS),
    "player_card_count": (2, 3),
    "banker_card_count": (2, 3),
    "player_pair": (0, 1),
    "banker_pair": (0, 1),
    "player_perfect_pair": (0, 1),
    "banker_perfect_pair": (0, 1),
}


def drawing_chart() -> dict[str, Any]:
    """Return tables with 1 where a side draws, indexed by Player's total, Banker's total and Player's third card."""
    return {
        "values": {rank: baccarat.Card(rank).value for rank in baccarat.RANKS + UNNAMED_TEN},
        "player": [[int(baccarat.player_draws(p, b)) for b in _DIGITS] for p in _DIGITS],
        "banker_if_player_stood": [[int(baccarat.banker_draws(p, b, None)) for b in _DIGITS] for p in _DIGITS],
        "banker_if_player_drew": [
            [[int(baccarat.banker_draws(p, b, third)) for third in _DIGITS] for b in _DIGITS] for p in _DIGITS
        ],
    }


def _pays(wager: baccarat.Wager) -> dict[str, tuple[int, int]]:
    """Map each ending on which a wager does not lose, keyed like `banker 6 2`, to its payout as a ratio."""
    found = {}
    for winner, *values in product(baccarat.Winner, *(_FACTS[fact] for fact in wager.needs)):
        facts: dict[str, Any] = dict(zip(wager.needs, values, strict=True))
        totals = [facts[name] for name in ("player_total", "banker_total") if name in facts]
        if len(totals) == 2 and baccarat.Winner.between(*totals) is not winner:
            continue
        if line := wager.line_for(baccarat.Ending(baccarat.Winner(str(winner)), **facts)):
            found[" ".join(map(str, (winner, *values)))] = line.pays.as_integer_ratio()
    return found


def _commission(commission: baccarat.Commission | None) -> dict[str, Any] | None:
    if commission is None:
        return None
    return {"rate": commission.rate.as_integer_ratio(), "step": commission.step_minor, "rounding": commission.rounding}


def rules_chart(table_rules: TableRules) -> dict[str, Any]:
    """Return a table's wagers, limits and burn rule, with amounts in minor units."""
    return {
        "wagers": [
            {
                "name": name,
                "title": word(name, "wagers"),
                "min": table_rules.limits_for(name).min_minor,
                "max": table_rules.limits_for(name).max_minor,
                "needs": wager.needs,
                "needs_suits": wager.needs_suits,
                "pays": _pays(wager),
                "commission": _commission(wager.commission),
            }
            for name, wager in table_rules.wagers.items()
        ],
        "settles_at_maximum": table_rules.over_maximum is OverMaximum.SETTLES_AT_MAXIMUM,
        "first_cut_ends_shoe": not table_rules.hands_after_cut_card(first=True),
        "max_difference": table_rules.max_difference_minor,
        "commission_from_payout": table_rules.commission_timing is Timing.PAYOUT,
        "burn": table_rules.burn,
        "cards": baccarat.CardTally(table_rules.decks).cards_left,
    }

"""A report's opening: a few plain sentences."""

from decimal import Decimal
from typing import Any

from casino.core.text import counted
from reports.probability import one_in

ORDINARY_ABOVE, RARE_BELOW = 0.05, 0.001


def _money(amount: Decimal | str) -> str:
    return f"{abs(Decimal(amount)):,f}"


def _won(amount: str) -> str:
    return f"{'lost' if amount.startswith('-') else 'won'} {_money(amount)}"


def _short_or_over(amount: str) -> str:
    return f"{_money(amount)} {'short' if amount.startswith('-') else 'over'}"


def _result(report: dict[str, Any]) -> str:
    totals, who = report["totals"], report["table"] or "The floor"
    if not totals["bets"]:
        return f"{counted(totals['hands'], 'hand')} had no bets." if totals["hands"] else "No hands were dealt."
    return (
        f"{who} {_won(totals['actual_win'])} on {_money(totals['handle'])} wagered in "
        f"{counted(totals['hands'], 'hand')}. On average those bets would have {_won(totals['theo_win'])}."
    )


def _luck(report: dict[str, Any]) -> str:
    luck, chance = report["totals"]["luck"], report["luck_test"]["chance"]
    gap = f"Falling {_money(luck)} behind" if luck.startswith("-") else f"Being {_money(luck)} ahead"
    if report["luck_test"]["method"] == "no_bets":
        return ""
    if chance is None:
        return f"{gap} cannot be judged here: a few large or long-odds bets dominate, so look at shorter ranges."
    if chance > 0.5:
        return f"{gap} is ordinary luck: fair play leaves a larger gap more often than not."
    how_often = f"the chance of so large a gap in fair play is {one_in(chance)}"
    if chance >= ORDINARY_ABOVE:
        return f"{gap} is ordinary luck: {how_often}."
    if chance >= RARE_BELOW:
        return f"{gap} is unusual, but by itself no sign of wrongdoing: {how_often}."
    return f"{gap} is hard to put down to luck: {how_often}."


def _counts(report: dict[str, Any]) -> str:
    totals = report["totals"]
    if totals["counted_win"] is None:
        waiting = report["provisional"] and not report["left_out"]
        return "A count is still to come, so the counted win is not known." if waiting else ""
    over = totals["over_short"]
    unpaid = Decimal(totals["commission_assessed"]) - Decimal(totals["commission_collected"])
    if Decimal(totals["over_short_while_closed"]):
        chips = f"were {_short_or_over(over)} during play" if Decimal(over) else "balanced during play"
    else:
        chips = f"were {_short_or_over(over)}" if Decimal(over) else "were right in total"
    commission = f", and {_money(unpaid)} of the commission has not been collected" if unpaid > 0 else ""
    return f"By the counts the house {_won(totals['counted_win'])}: trays and boxes {chips}{commission}."


def _other_steps(report: dict[str, Any]) -> str:
    """The rest of the way from the actual win to the counted win, so that the opening's figures add up."""
    totals = report["totals"]
    if totals["counted_win"] is None:
        return ""
    steps = {
        "from play between a day's end and its count": Decimal(totals["cut_off"]),
        "from corrections whose chips moved on another day, or have yet to": Decimal(totals["adjustments"]),
        "of earlier commission": max(
            Decimal(0), Decimal(totals["commission_collected"]) - Decimal(totals["commission_assessed"])
        ),
    }
    said = [f"{amount:+,f} {cause}" for cause, amount in steps.items() if amount]
    return f"The counted win also has {', and '.join(said)}." if said else ""


def _while_closed(report: dict[str, Any]) -> str:
    amount = report["totals"]["over_short_while_closed"]
    if not Decimal(amount or 0):
        return ""
    return (
        f"Chips were {'lost' if amount.startswith('-') else 'found'} while a table was closed: openers were "
        f"{_short_or_over(amount)} against the last closers, which is no part of the counted win."
    )


def _imported(report: dict[str, Any]) -> str:
    totals = report["totals"]
    if totals["counted_win"] is None or not Decimal(totals["imported_win"]):
        return ""
    return f"No count covers imported play, on which the house {_won(totals['imported_win'])}."


def _damage(report: dict[str, Any]) -> str:
    where = ", ".join(f"{each['table']} on {each['day']}" for each in report["left_out"][:5])
    more = " and more" if report["left_out"][5:] else ""
    return where and f"These figures leave out {where}{more}, whose records are damaged; run `pitbook reconcile`."


def summary_of(report: dict[str, Any]) -> list[str]:
    if report["totals"]["hands"] is None:
        return [_damage(report)]
    sentences = (say(report) for say in (_damage, _result, _luck, _counts, _other_steps, _while_closed, _imported))
    return [sentence for sentence in sentences if sentence]

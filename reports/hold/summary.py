"""The plain sentences with which a hold report opens: the counted win, and then what is known of luck and leakage."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from casino.core.money import round_half_away
from casino.core.text import counted
from reports.hold.counted import counted_figures, is_counted
from reports.hold.rollups import Tally, total_of
from reports.probability import one_in
from reports.schema import Figures, HoldReport, as_amount, as_minor

_ORDINARY_ABOVE, _RARE_BELOW = 0.05, 0.001
_MOST_NAMED = 5
_OPEN_RATINGS = "An open rating is left out until it closes, or its box comes off the table."

# The tally of each table, by its code.
Tables = Mapping[str, Tally]


def summary_of(report: HoldReport, tables: Tables) -> Iterator[str]:
    """Yield a report's opening sentences. The tallies tell its keyed play from its rated play."""
    total = total_of(tables.values())
    if report.left_out:
        where = _listed([f"{each.table} on {each.day}" for each in report.left_out])
        yield f"These figures leave out {where}, whose records are damaged; run `pitbook reconcile`."
    if total.is_unknown:
        return
    yield from _counted_win(report, tables)
    yield from _brought_in(total)
    yield from _keyed_play(report, total)
    yield from _rated_play(total, tables)
    yield from _unrated_drop(tables)
    yield from _luck(report, total)
    yield from _rolling_play(report.totals)
    yield from _keyed_leakage(report.totals, tables)
    yield from _rolling_leakage(tables)
    yield from _rated_leakage(total, tables)
    yield from _other_steps(report.totals)


def _counted_win(report: HoldReport, tables: Tables) -> Iterator[str]:
    done = {code: tally for code, tally in tables.items() if is_counted(tally.amounts)}
    waiting = [code for code, tally in tables.items() if tally.amounts["provisional"] and not tally.amounts["left_out"]]
    figures = counted_figures(total_of(done.values()).amounts)
    win, drop = figures["counted_win"], figures["drop"]
    result = f"{_won(win)} on a drop of {as_amount(drop):,f}"
    result += f", a hold of {100 * win / drop:,.2f}%" if drop > 0 else ""
    if report.totals.basis == "brought_in":
        yield f"By the figures brought in from before Pitbook, {report.table or 'the floor'} {result}."
    elif report.totals.counted_win is not None:
        yield f"By the counts {report.table or 'the floor'} {result}."
    elif done:
        who = _listed(list(done)) if len(done) == 1 else f"the {len(done):,} tables that are fully counted"
        yield f"By the counts {who} {result}."
    if waiting:
        whose = "the" if report.table else "the whole floor's"
        yield f"A count is still to come at {_listed(waiting)}, so {whose} counted win is not known."


def _brought_in(total: Tally) -> Iterator[str]:
    if total.basis == "brought_in":
        yield "Their theoretical win and luck are not known."
    elif days := total.amounts["days_brought_in"]:
        win, drop = total.amounts["win_brought_in"], total.amounts["drop_brought_in"]
        yield (
            f"On {counted(days, 'table-day')} brought in from before Pitbook, the house {_won(win)} on a drop of "
            f"{_unsigned(drop)}. That is part of the counted win, and has no theoretical win or luck."
        )


def _keyed_play(report: HoldReport, total: Tally) -> Iterator[str]:
    play = total.play
    if play.bets:
        # A rated table's recorded hands are among the hands, and have no bets.
        on = "" if total.basis == "mixed" else f" in {counted(play.hands, 'hand')}"
        yield (
            f"On keyed bets the house {_won(play.actual_win)}, with {_unsigned(play.handle)} wagered{on}. "
            f"On average those bets would have {_won(play.theo_win)}."
        )
    elif total.basis == "exact":
        yield f"{counted(play.hands, 'hand')} had no bets." if play.hands else "No hands were dealt."


def _rated_play(total: Tally, tables: Tables) -> Iterator[str]:
    """Give the rated play that has both wins, and then account for the rest."""
    rated = total.estimate
    if rated.compared_handle:
        which = "rated play" if rated.compared == rated.table_days else "the play that was rated and is counted"
        won = _won(rated.compared_win)
        theo = f"{_signed(rated.compared_theo_win)}, on about {_unsigned(rated.compared_handle)} wagered"
        if any(_has_ratings(each) for each in tables.values() if each.estimate.compared_handle):
            yield f"On {which} the house {won}. Its theoretical win is estimated from ratings at {theo}."
        else:
            yield (
                f"On counted play with no ratings the house {won}. Its theoretical win is estimated at {theo}. "
                "That comes from its drop, and from the game's ratings at other tables or on earlier days."
            )
    if uncounted := round_half_away(rated.theo_win - rated.compared_theo_win):
        yield (
            f"Rated play that awaits a count has an estimated theoretical win of {_signed(uncounted)}, "
            f"and no actual win or luck yet. {_OPEN_RATINGS}"
        )
    elif rated.unknown_wins:
        yield _OPEN_RATINGS
    lacking = {code: each.estimate for code, each in tables.items() if not each.estimate.unknown_wins}
    if lacking := {code: each for code, each in lacking.items() if each.compared < each.table_days}:
        win = sum(each.actual_win - each.compared_win for each in lacking.values())
        yield (
            f"At {_listed(list(lacking))} the house {_won(win)} on play that nobody rated, "
            "which has no theoretical win and so no known luck."
        )


def _has_ratings(tally: Tally) -> bool:
    # The unrated handle is rounded to a minor unit on each day.
    return tally.estimate.handle - tally.estimate.unrated_handle > tally.estimate.table_days


def _unrated_drop(tables: Tables) -> Iterator[str]:
    """Give what bought chips for no rating. Cash that is missing from a box is part of it, but not of the drop."""
    estimated = left_out = missing_estimated = missing_left_out = 0
    for rated in (tally.estimate for tally in tables.values()):
        own = rated.unrated_drop - rated.drop_not_estimated
        estimated, left_out = estimated + own, left_out + rated.drop_not_estimated
        missing_estimated += min(rated.shortage, own)
        missing_left_out += min(max(0, rated.shortage - own), rated.drop_not_estimated)
    if estimated:
        yield _of_no_rating(estimated, missing_estimated, "is taken to play like its game's ratings")
    if left_out:
        outcome = "its game has no rated drop to estimate from, so it adds nothing to theoretical win"
        yield _of_no_rating(left_out, missing_left_out, outcome)


def _of_no_rating(minor: int, missing_minor: int, outcome: str) -> str:
    if not missing_minor:
        return f"{_unsigned(minor)} of drop belongs to no rating, and {outcome}."
    return (
        f"{_unsigned(minor)} belongs to no rating, and {outcome}. That is {_unsigned(minor - missing_minor)} of drop "
        f"and {_unsigned(missing_minor)} of missing cash, which still bought chips."
    )


def _luck(report: HoldReport, total: Tally) -> Iterator[str]:
    method, chance = report.luck_test.method, report.luck_test.chance
    if method == "estimated":
        luck, about, where = report.totals.luck or Decimal(), "about ", " in all" if total.play.bets else ""
    else:
        luck, about = as_amount(total.play.actual_win - round_half_away(total.play.theo_win)), ""
        where = "" if total.basis == "exact" else " on keyed bets"
    side = f"Falling {about}{-luck:,f} behind" if luck < 0 else f"Being {about}{luck:,f} ahead of"
    gap = f"{side} the theoretical win{where}"
    if method == "no_bets":
        return
    if chance is None:
        yield f"{gap} cannot be judged here: a few large or long-odds bets dominate, so look at shorter ranges."
        return
    how_often = f"the chance of so large a gap in fair play is {'estimated at ' if about else ''}{one_in(chance)}"
    # Rated luck may hide a leak, so it is never said to be luck.
    ordinary = "is within ordinary luck" if about else "is ordinary luck"
    if chance > 0.5:
        yield f"{gap} {ordinary}: fair play leaves a larger gap more often than not."
    elif chance >= _ORDINARY_ABOVE:
        yield f"{gap} {ordinary}: {how_often}."
    elif chance >= _RARE_BELOW:
        yield f"{gap} is unusual, but by itself no sign of wrongdoing: {how_often}."
    else:
        yield f"{gap} is hard to put down to luck: {how_often}."


def _rolling_play(totals: Figures) -> Iterator[str]:
    turnover, win, expected = totals.rolling_turnover, totals.rolling_win, totals.rolling_theo_pct
    if turnover and isinstance(win, Decimal):
        against = f", against an expected {expected:,.2f}%" if isinstance(expected, float) else ""
        yield (
            f"On rolling chips the house {_won(as_minor(win))}, which is {totals.rolling_win_pct:,.2f}% of a turnover "
            f"of {turnover:,f}{against}."
        )
    elif turnover:
        yield (
            f"The turnover of rolling chips was {turnover:,f}. The win on them is not known, because a rated table "
            "had other play too."
        )


def _rolling_leakage(tables: Tables) -> Iterator[str]:
    """Give the over/short of rolling chips by itself, since that of cash chips could hide it."""
    if over := sum(tally.amounts["rolling_over_short"] for tally in tables.values() if is_counted(tally.amounts)):
        yield f"Within that, rolling chips were {_short_or_over(as_amount(over))}."


def _keyed_leakage(totals: Figures, tables: Tables) -> Iterator[str]:
    """Say how the counted trays and boxes whose bets were keyed compare with the books."""
    done = [tally for tally in tables.values() if is_counted(tally.amounts) and tally.amounts["counted"]]
    over = sum(tally.amounts["over_short"] + tally.estimate.shortage for tally in done)
    if not over and all(tally.basis == "rated" for tally in done):
        return
    if totals.over_short_while_closed:
        chips = f"were {_short_or_over(as_amount(over))} during play" if over else "balanced during play"
    else:
        chips = f"were {_short_or_over(as_amount(over))}" if over else "were right in total"
    if totals.basis == "exact":
        where = "At the counted tables" if totals.counted_win is None else "Against the books"
    else:
        where = "Where bets were keyed" + (" and the counts are in" if totals.counted_win is None else "")
    yield f"{where}, trays and boxes {chips}."


def _rated_leakage(total: Tally, tables: Tables) -> Iterator[str]:
    """Give what rated boxes were short. That none was is never said, because their buy-ins may not be recorded."""
    rated = total.estimate
    if rated.shortage:
        where = _listed([code for code, tally in tables.items() if tally.estimate.shortage])
        boxes = "a rated box was" if rated.short_boxes == 1 else f"{rated.short_boxes:,} rated boxes were"
        yield f"At {where}, {boxes} {_short_or_over(as_amount(-rated.shortage))} of the cash that was recorded."
    if rated.table_days:
        yield (
            f"{'Other leakage' if rated.shortage else 'Leakage'} at rated tables is not known: their win and luck "
            "include any leak, because a tray there cannot be checked, and a box only against recorded cash."
        )


def _other_steps(totals: Figures) -> Iterator[str]:
    """Name every other step from the actual win to the counted win, so that the summary's figures add up."""
    if totals.promotions_paid:
        yield f"Coupons won {totals.promotions_paid:,f}, which comes off the counted win and is no part of actual win."
    if totals.counted_win is not None:
        unpaid = totals.commission_uncollected
        if unpaid > 0:
            yield f"{unpaid:,f} of the commission has not been collected."
        steps = {
            "from play between a day's end and its count": totals.cut_off,
            "from corrections whose chips moved on another day, or have yet to": totals.adjustments,
            "of earlier commission": max(Decimal(), -unpaid),
        }
        if said := [f"{amount:+,f} {cause}" for cause, amount in steps.items() if amount]:
            yield f"The counted win also has {', and '.join(said)}."
    if closed := totals.over_short_while_closed:
        yield (
            f"Chips were {'lost' if closed < 0 else 'found'} while a table was closed: openers were "
            f"{_short_or_over(closed)} against the last closers, which is no part of the counted win."
        )
    if totals.counted_win is not None and (imported := totals.imported_win):
        yield f"No count covers imported play, on which the house {_won(as_minor(imported))}."


def _listed(names: Sequence[str]) -> str:
    *first, last = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} more"] if names[_MOST_NAMED:] else names
    return f"{', '.join(first)} and {last}" if first else last


def _signed(minor: Fraction | int) -> str:
    return f"{as_amount(round_half_away(Fraction(minor))):,f}"


def _unsigned(minor: Fraction | int) -> str:
    return _signed(abs(Fraction(minor)))


def _won(minor: Fraction | int) -> str:
    return f"{'lost' if minor < 0 else 'won'} {_unsigned(minor)}"


def _short_or_over(amount: Decimal) -> str:
    return f"{abs(amount):,f} {'short' if amount < 0 else 'over'}"

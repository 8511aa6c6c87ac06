"""The figures of premium play in a hold report: rolling chips, apart from other play, and what coupons won."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction

from django.db.models import Count, Sum

from casino.core.money import round_half_away
from reports.hold.counted import COUNTED_CUTS, PREMIUM_BOX_FLOWS, CountsInScope, Flow
from reports.hold.scope import RATED_PLAY, Cell, Cut, RowKey, Scope, cell_fields
from tables.baccarat import Exposure
from tables.kinds import ChipSet
from tables.models import PREMIUM_BETS, Bet, Rules, person_of

# The two expectations are kept in whole parts of a minor unit, so that they add up the same in any order.
_SCALE = 10**12
PREMIUM_AMOUNTS = (
    *("rolling_handle", "rolling_turnover", "rolling_win", "rolling_theo_win", "expected_turnover"),
    *("rolling_over_short", "promotions_paid", "commission_on_coupons", *PREMIUM_BOX_FLOWS),
    # How many rated boxes took rolling chips, and how many of those also had a drop.
    *("rated_rolling_boxes", "boxes_of_both_kinds"),
)


def _expected(exposure: Exposure, wager: str, stake_minor: int) -> tuple[int, int]:
    """Return the house's expected win on a rolling bet, and the chips that it expects to take, times `_SCALE`."""
    wins = exposure.house_wins([(wager, stake_minor)])
    # The house wins something only when the bet loses, since commission never exceeds the winnings.
    theo_win, taken = exposure.scaled_mean(wins), exposure.scaled_mean(max(0, win) for win in wins)
    return round(Fraction(theo_win * _SCALE, exposure.denominator)), round(
        Fraction(taken * _SCALE, exposure.denominator)
    )


def _of_bets(scope: Scope) -> Iterator[tuple[Cell, str, int | None, dict[str, int]]]:
    """Yield the sums of each group of alike premium bets, after its cell, wager and patron."""
    bets = Bet.objects.filter(PREMIUM_BETS, scope.entries("hand__entry__"), hand__void__hand=None)
    fields = ("hand__shoe__rules", "wager", "chip_set", "stake_minor", "net_minor", person_of("position__patron"))
    sums = Count("pk"), Sum("commission_minor"), Sum("coupon_net_minor"), Sum("coupon_commission_minor")
    groups = list(bets.values_list(*cell_fields("hand__entry__"), *fields).annotate(*sums))
    rules = Rules.objects.in_bulk({group[4] for group in groups})
    for group in groups:
        rules_id, wager, chip_set, stake, net, patron_id, count, commission, won, charged = group[4:]
        amounts = {"promotions_paid": won - charged, "commission_on_coupons": charged}
        if chip_set == ChipSet.ROLLING:
            theo_win, turnover = _expected(rules[rules_id].table_rules.exposure, wager, stake)
            amounts |= {
                "rolling_handle": count * stake,
                "rolling_turnover": count * max(0, -net),
                "rolling_win": commission - count * net,
                "rolling_theo_win": count * theo_win,
                "expected_turnover": count * turnover,
            }
        yield Cell._make(group[:4]), wager, patron_id, amounts


def _of_rated_boxes(scope: Scope, flows: Iterable[Flow], counts: CountsInScope) -> Iterator[tuple[int, dict[str, int]]]:
    """Yield the sums of each counted rated box that took rolling chips. With no drop, its whole win is on those."""
    moved = defaultdict[int, Counter[str]](Counter)
    for flow in flows:
        moved[flow.box_id or 0][flow.figure] += flow.amount_minor
    for box_id, amounts in moved.items():
        box = counts.box(box_id) if box_id and amounts["rolling_counted"] else None
        if box and box.is_rated and box.complete and box.cell.day in scope:
            cash = (box.counted_minor or 0) - amounts["markers_repaid_in_cash"] - min(0, amounts["over_short"])
            sums = {
                "rolling_turnover": amounts["rolling_counted"],
                "rolling_win": amounts["rated_win"] + amounts["commission_left_unpaid"],
                "rated_rolling_boxes": 1,
                "boxes_of_both_kinds": int(bool(cash or amounts["markers_issued"])),
            }
            yield box_id, sums


def premium_rows(
    scope: Scope, cuts: Collection[Cut], flows: Iterable[Flow], counts: CountsInScope
) -> dict[RowKey, Counter[str]]:
    """Return the `PREMIUM_AMOUNTS` of each row that has premium play."""
    rows = defaultdict[RowKey, Counter[str]](Counter)
    for cell, wager, patron_id, amounts in _of_bets(scope):
        keys: dict[Cut, object] = {Cut.BET: wager, Cut.PATRON: patron_id}
        for cut in set(cuts) - {Cut.HOUR}:
            rows[cell.row(cut, keys.get(cut))].update(amounts)
    for box_id, amounts in _of_rated_boxes(scope, flows, counts) if counts.has_rated_boxes else ():
        for cut in set(cuts) & {*COUNTED_CUTS, Cut.BET}:
            rows[counts.cell_of_rated(box_id, cut).row(cut, RATED_PLAY if cut is Cut.BET else None)].update(amounts)
    return rows


def has_rolling_chips(amounts: Counter[str]) -> bool:
    """Say whether a row has any rolling play, or a difference in its rolling chips."""
    return bool(amounts["rolling_handle"] or amounts["rated_rolling_boxes"] or amounts["rolling_over_short"])


def rolling_amounts(amounts: Counter[str], *, awaits_count: bool) -> dict[str, int | None]:
    """Return a row's amounts of rolling play. `awaits_count` says that it has rated play with no win yet."""
    all_keyed = not (awaits_count or amounts["rated_rolling_boxes"])
    return {
        "rolling_handle": amounts["rolling_handle"] if all_keyed else None,
        "rolling_theo_win": round_half_away(Fraction(amounts["rolling_theo_win"], _SCALE)) if all_keyed else None,
        "rolling_turnover": None if awaits_count else amounts["rolling_turnover"],
        "rolling_win": None if awaits_count or amounts["boxes_of_both_kinds"] else amounts["rolling_win"],
    }

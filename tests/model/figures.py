"""The hold report and the warnings that the model's floor calls for."""

from collections import Counter
from datetime import timedelta
from fractions import Fraction

from tests.model.rules import expected_house_win

PAPER = ("fills", "credits", "markers_issued", "markers_repaid_in_chips", "markers_repaid_in_cash")
COUNTED = ("drop", "drop_cash", "drop_credit", "box_count", "counted_win", "cut_off", "over_short", *PAPER)


def standing_hands(tables, days):
    return [hand for table in tables for hand in table.hands if hand.day in days and not hand.void]


def of_play(hands, wanted=lambda hand, bet: True):
    bets = [(hand, bet) for hand in hands for bet in hand.bets if wanted(hand, bet)]
    settled = [hand.settle(bet) for hand, bet in bets]
    exact = sum(expected_house_win(hand.shoe.rules, bet.wager, bet.stake) for hand, bet in bets)
    theo, actual = int(exact + Fraction(1, 2)), sum(hand.house_win(bet) for hand, bet in bets)
    return {
        "bets": len(bets),
        "handle": sum(bet.stake for _, bet in bets),
        "theo_win": theo,
        "actual_win": actual,
        "luck": actual - theo,
        "commission_assessed": sum(commission for _, commission in settled),
        "promotions_paid": sum(hand.promotion(bet) for hand, bet in bets),
        "rolling_handle": sum(bet.stake for _, bet in bets if bet.rolling),
        "rolling_turnover": sum(hand.rolling_into_tray(bet) for hand, bet in bets),
    }


def _boxes_needed(table, day):
    """The day's own boxes or, if it has none, those in which its play lies."""
    return [box for box in table.boxes if box.day == day] or [box for played, box, _ in table.play if played == day]


def is_provisional(tables, days):
    return any(not box.complete for table in tables for day in days for box in _boxes_needed(table, day))


def _of_counts(tables, days):
    if is_provisional(tables, days) or not any(_boxes_needed(table, day) for table in tables for day in days):
        return dict.fromkeys(COUNTED)
    boxes = [box for table in tables for box in table.boxes if box.day in days]
    paper = {name: sum(box.paper[name] for box in boxes) for name in PAPER}
    box_count = sum(box.counted for box in boxes)
    cash = box_count - paper["markers_repaid_in_cash"]
    credit = paper["markers_issued"] - paper["markers_repaid_in_chips"]
    tray_gain = sum(box.closer - box.opener for box in boxes)
    play = [each for table in tables for each in table.play]
    return paper | {
        "box_count": box_count,
        "drop": cash + credit,
        "drop_cash": cash,
        "drop_credit": credit,
        "counted_win": tray_gain + paper["credits"] - paper["fills"] + cash + credit,
        "cut_off": sum(amount * ((box.day in days) - (day in days)) for day, box, amount in play),
        "over_short": sum(box.tray_over + box.cash_over for box in boxes),
    }


def of_tables(floor, tables, days):
    """Every figure that the model knows, for these tables over these consecutive days."""
    hands = standing_hands(tables, days)
    ious, adjustments = (
        [debt for debt in floor.debts if debt.kind == kind and debt.table in tables]
        for kind in ("commission", "adjustment")
    )
    at_the_end = [iou.owed_after(days[-1]) for iou in ious]

    def added(counters):
        return sum(counter[day] for counter in counters for day in days)

    def recovered(kind):
        debts = [debt for debt in floor.debts if debt.kind == kind]
        return sum(debt.recovered[day, table] for debt in debts for day in days for table in tables)

    return {
        "hands": len(hands),
        **of_play(hands),
        "commission_collected": added(table.collected for table in tables)
        + sum(hand.kept_from_payout(bet) for hand in hands for bet in hand.bets),
        "commission_written_off": added(iou.written_off for iou in ious) - recovered("commission"),
        "commission_brought_in": added(table.brought_in for table in tables),
        "commission_brought_forward": sum(iou.owed_after(days[0] - timedelta(days=1)) for iou in ious),
        "commission_outstanding": sum(owed for owed in at_the_end if owed > 0),
        "commission_refunds_owed": -sum(owed for owed in at_the_end if owed < 0),
        "adjustments": added(table.adjustments for table in tables),
        "adjustments_written_off": added(debt.written_off for debt in adjustments) - recovered("adjustment"),
        **_of_counts(tables, days),
    }


def warnings(floor, today):
    """How many of each (code, table) reconciliation should raise, but for unpaid commission."""
    found = Counter()
    # This floor has no trips, so the cage has let no rolling chips out.
    found["rolling_chips_unaccounted", None] += bool(
        sum(table.rolling_on_the_books - table.rolling_from_cage for table in floor.tables)
    )
    for table in floor.tables:
        found["opener_differs", table.code] += table.odd_openers.total()
        for box in table.boxes:
            found["over_short", table.code] += box.tray_over + box.cash_over != 0
            found["rolling_over_short", table.code] += box.rolling_over != 0
            found["count_missing", table.code] += box.day < today if box.closer is None else box.counted is None
            found["box_counted_by_pit", table.code] += bool(
                box.count and box.count.by == "boss" and not box.count.signed
            )
        for shoe in table.shoes:
            numbers = {0} | {hand.number for hand in shoe.hands}
            found["hand_missing", table.code] += sum(number - 1 not in numbers for number in numbers - {0})
    found.update(("entered_after_count", code) for code, _, _ in floor.entered_after_count)
    for count in floor.counts:
        found["count_unsigned", count.table.code] += count.of_tray and not count.signed
    for slip in floor.slips:
        found["slip_unfinished", slip.table.code] += slip.status in ("requested", "issued")
    for debt in floor.debts:
        if debt.kind == "adjustment" and debt.owed:
            found["adjustment_open", debt.table.code] += 1
        elif debt.owed < 0:
            found["refund_owed", debt.table.code] += 1
    return +found

"""Voids and corrections, and what becomes of their chips."""

from collections import Counter
from dataclasses import replace

from tests.model import rules
from tests.model.actions.hands import bets_body, cards_body, check_answer, commission_of, some_bets, some_cards
from tests.model.driver import action, cents


def _a_hand(driver):
    telling = driver.pick(
        [
            lambda hand: hand.true_cards,
            lambda hand: hand.revision,
            lambda hand: hand.stretch.counted,
            lambda hand: hand.stretch.counted,
            lambda hand: hand.day < driver.today,
            lambda hand: any(bet.position.visit.iou.written_off.total() for bet in hand.bets),
            lambda hand: any(hand.settle(bet)[1] > bet.position.visit.iou.owed for bet in hand.bets),
        ]
    )
    hands = [hand for table in driver.floor.tables for hand in table.hands]
    return driver.pick(hands, lambda hand: hand.bets and not hand.void and telling(hand))


@action(3.5)
def void_hand(driver):
    _put_to_the_pit(driver, _a_hand(driver), None, "void", {})


@action(5)
def correct_hand(driver):
    hand = _a_hand(driver)
    cards = hand.true_cards or driver.pick([hand.cards, some_cards(driver), some_cards(driver)])
    bets = some_bets(driver, hand.present, hand.shoe) if driver.chance(0.4) else hand.bets
    played = rules.as_played(hand.shoe.rules, bets)
    outside = rules.outside_limits(hand.shoe.rules, played)
    overridden, still_overridden = outside and driver.chance(0.5), hand.overridden and bets == hand.bets
    body = (cards_body(cards, hand.shoe) if cards != hand.cards else {}) | {
        "bets": None if bets is hand.bets else bets_body(driver, bets),
        "override_reason": "Agreed" if overridden else None,
    }
    after = replace(hand, cards=cards, bets=bets, true_cards=None, revision=hand.revision + 1)
    after.overridden = overridden or still_overridden
    after.bets = bets if after.overridden else played
    _put_to_the_pit(
        driver,
        hand,
        after,
        "correct",
        body,
        nothing_to_correct=(cards, bets) == (hand.cards, hand.bets),
        outside_limits=outside and not after.overridden,
    )


def _put_to_the_pit(driver, hand, after, route, body, **refusals):
    table, counted = hand.table, hand.stretch.counted
    changes = [
        (bet.position, sign * each.into_tray(bet), sign * each.rolling_into_tray(bet))
        for each, sign in ((hand, -1), (after, 1))
        for bet in (each.bets if each else ())
    ]
    due_to_tray, rolling_due = Counter(), Counter()
    for position, amount, rolling in changes:
        due_to_tray[position] += amount
        rolling_due[position] += rolling
    have_chips_due = [position for position, amount in due_to_tray.items() if amount or rolling_due[position]]
    stated = driver.pick([None, "put_right", "record_wrong", "pending", *["record_wrong"] * 4 * bool(hand.true_cards)])
    pending = [position for position in due_to_tray if driver.chance(0.15)]
    chips = {position: "pending" if position in pending else stated or "put_right" for position in due_to_tray}
    moves_now = any(chips[position] == "put_right" for position in have_chips_due)
    situations = {
        "a correction after its patron left": any(due and not p.visit.position for p, due in due_to_tray.items()),
        "a correction on a later day": hand.day < driver.today,
        "a correction of a day that was signed off": hand.day in driver.floor.signed_off,
        "a hand corrected twice": after and hand.revision,
    } | {f"{chips[p]} {'after' if counted else 'before'} a count": True for p, due in due_to_tray.items() if due}
    for situation in situations.items():
        driver.aim(*situation)
    for bet in () if after else hand.bets:
        iou = bet.position.visit.iou
        if hand.settle(bet)[1] - hand.kept_from_payout(bet) > iou.owed:
            driver.aim("a write-off taken back" if iou.written_off.total() else "a refund owed")

    answer = driver.post(
        "boss",
        f"/hands/{hand.id}/{route}",
        body | {"reason": "Seen on camera", "chips": stated, "pending": [position.id for position in pending]},
        already_void=hand.void,
        chips_not_stated=counted and stated is None,
        table_not_open=moves_now and not table.is_open,
        **refusals,
    )

    due_to_patrons = {each["position"]: (cents(each["amount"]), cents(each["rolling"])) for each in answer["chips"]}
    assert due_to_patrons == {each.id: (-due_to_tray[each], -rolling_due[each]) for each in have_chips_due}
    hand.void = True
    written_off = sum(debt.written_off.total() for debt in driver.floor.debts)
    driver.floor.rewrite(hand.charges, commission_of(after) if after else [])
    driver.note("a write-off taken back", written_off > sum(debt.written_off.total() for debt in driver.floor.debts))
    if after:
        check_answer(after, answer["replacement"])
    for position, amount, rolling in changes:
        if chips[position] == "record_wrong" or (chips[position] == "put_right" and not counted):
            table.record_play(amount, hand.day, hand.stretch, rolling)
    for position, amount in due_to_tray.items():
        _move_chips(driver, hand, position.visit, amount, rolling_due[position], chips[position])
        _settle_up(driver, position.visit, chips[position])
    for situation in situations.items():
        driver.note(*situation)


def _move_chips(driver, hand, visit, amount, rolling, chips):
    table = hand.table
    if chips == "record_wrong":
        return
    if chips == "put_right" and not hand.stretch.counted:
        table.chips_move(amount, rolling)
        return
    table.adjustments[hand.day] -= amount
    visit.adjustment = visit.adjustment or driver.floor.new_debt("adjustment", table, visit.patron, driver.now, visit)
    if chips == "pending":
        visit.adjustment.changes[hand.day] += amount
    elif amount or rolling:
        table.take_chips(amount, driver.today, rolling)
        table.adjustments[driver.today] += amount


def _settle_up(driver, visit, chips):
    """Nobody is refunded what they never paid."""
    if chips == "pending":
        visit.adjustment.forgive_no_more_than_was_owed()
    driver.note("a refund owed", visit.iou.owed < 0)

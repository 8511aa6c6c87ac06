"""Hands: whole, card by card, and sent late."""

from datetime import timedelta

from tests.model import rules
from tests.model.driver import NotNow, action, cents, money
from tests.model.floor import Bet, Fixed, Hand, HandInProgress

STAKES = (6_00, 11_00, 25_00, 33_33, 100_00, 100_01, 250_00, 700_00)


def some_cards(driver):
    """Banker wins more than its share, since that is where the commission is."""
    cards = rules.deal(driver.rng)
    return cards if cards.ending.winner == "banker" or driver.chance(0.6) else some_cards(driver)


def _maybe_premium(driver, bet):
    kinds = [{"rolling": True}] * 4 + [{"coupon": 25_01}, {"coupon": 10_00, "stake": 0}]
    return bet._replace(**driver.pick(kinds)) if driver.chance(0.4) else bet


def some_bets(driver, positions, shoe):
    wagers = [*["banker"] * 8, "player", "player", "tie", *(shoe.rules.side_bets if shoe else ())]
    bettors = [position for position in positions for _ in range(driver.pick([0, 1, 1, 1, 2]))]
    bets = [_maybe_premium(driver, Bet(position, driver.pick(wagers), driver.pick(STAKES))) for position in bettors]
    if bets and driver.chance(0.15):
        bets.append(Bet(bets[0].position, "banker", driver.pick([4_99, 2500_00])))
    return bets


def bets_body(driver, bets, *, positions=False):
    return [
        {"seat": position.seat, "on": wager, "amount": money(stake)}
        | ({"position": position.id} if positions or position.behind or driver.chance(0.3) else {})
        | ({"chip_set": "rolling"} if rolling else {})
        | ({"coupon": money(coupon)} if coupon else {})
        for position, wager, stake, rolling, coupon in bets
    ]


def cards_body(cards, shoe=None):
    return dict(zip(("player_cards", "banker_cards"), cards.as_sent(shoe and shoe.rules), strict=True))


def _dealt(driver, table, cards, bets, overridden=False, true_cards=None):
    """The hand is played out, and its chips move."""
    table.shoe.dealt += 1
    where = (table, table.shoe, table.shoe.dealt, driver.now, table.stretch, table.dealer, list(table.positions))
    hand = Hand(*where, cards, bets, overridden, true_cards)
    for bet in bets:
        table.chips_move(hand.into_tray(bet, true_cards), hand.rolling_into_tray(bet, true_cards))
    return hand


def check_answer(hand, answer):
    expected = [
        (bet.position.id, "push" if won == 0 else "win" if won > 0 else "lose", max(0, -hand.into_tray(bet)), fee)
        for bet in hand.bets
        for won, fee in [hand.at_face_value(bet)]
    ]
    found = [(bet["position"], bet["result"], cents(bet["payout"]), cents(bet["commission"])) for bet in answer["bets"]]
    assert found == expected
    assert (answer["number"], answer["gaming_day"]) == (hand.number, str(hand.day))
    assert answer["winner"] == hand.cards.ending.winner
    hand.id = answer["id"]
    hand.shoe.hands.append(hand)


def commission_of(hand):
    return [
        Fixed(bet.position.visit.iou, hand.day, hand.settle(bet)[1] - hand.kept_from_payout(bet)) for bet in hand.bets
    ]


def _record(driver, hand, answer):
    check_answer(hand, answer)
    driver.floor.happens(*commission_of(hand), into=hand.charges)
    for bet in hand.bets:
        hand.table.record_play(hand.into_tray(bet), hand.day, hand.stretch, hand.rolling_into_tray(bet))
        driver.note("a bet on suits", bet.wager == "perfect_pair")
        driver.note("a coupon paid", hand.promotion(bet))
        driver.note("rolling chips lost", hand.rolling_into_tray(bet))


def _record_at_once(driver, hand, answer):
    _record(driver, hand, answer)
    if hand.cards.ending.winner == "player":
        hand.table.hand_the_shoe_on(driver.now)


def _table_in_play(driver):
    table = driver.pick(driver.floor.tables, lambda table: table.shoe and table.positions and not table.dealing)
    shoe = table.shoe
    if shoe and shoe.last_hand and shoe.dealt >= shoe.last_hand and not shoe.finished:
        raise NotNow  # The last hand has been dealt, and has yet to be sent.
    return table


def _place_bets(driver, table, route, body, **refusals):
    shoe, bets = table.shoe, some_bets(driver, table.positions, table.shoe)
    played = rules.as_played(shoe.rules, bets) if shoe else bets
    outside, finished = shoe and rules.outside_limits(shoe.rules, played), shoe and shoe.finished
    overridden = bool(outside or finished) and driver.chance(0.4)
    driver.aim("an override", overridden)
    driver.aim("a bet cut to the maximum", played != bets and not overridden)
    driver.aim("a bet on suits", any(bet.wager == "perfect_pair" for bet in bets))
    answer = driver.deal(
        table,
        route,
        body | {"bets": bets_body(driver, bets), "override_reason": "Agreed" if overridden else None},
        by_boss=overridden,
        no_shoe=not shoe,
        hand_in_progress=table.dealing,
        outside_limits=outside and not overridden,
        shoe_finished=finished and not overridden,
        **refusals,
    )
    driver.note("an override", overridden)
    driver.note("a bet cut to the maximum", played != bets and not overridden)
    return bets if overridden else played, overridden, answer


@action(26)
def whole_hand(driver):
    table, cards = _table_in_play(driver), some_cards(driver)
    shoe, illegal, cut_card = table.shoe, driver.chance(0.05), driver.chance(0.03)
    number = shoe.dealt + 1 if shoe and shoe.dealt >= shoe.next_number else None
    body = cards_body(rules.Cards("K92", "45") if illegal else cards, shoe) | {"number": number, "cut_card": cut_card}
    first = cut_card and driver.chance(0.5)
    body |= {"cut_card_first": True} if first else {}
    bets, overridden, answer = _place_bets(
        driver, table, "hands", body, illegal_draw=illegal, cut_card_shown=cut_card and shoe and shoe.last_hand
    )
    hand = _dealt(driver, table, cards, bets, overridden, some_cards(driver) if driver.chance(0.15) else None)
    _record_at_once(driver, hand, answer)
    if cut_card:
        shoe.last_hand = hand.number + (0 if first and shoe.rules.cut_card_first == "last_hand" else 1)


@action(0.5, never_done=True)
def impossible_bet(driver):
    """A pair bet on a card with no rank, a bet that the table does not take, or one from an empty seat."""
    table = driver.pick(table for table in driver.floor.tables if table.shoe and not table.dealing)
    position, seat_empty = driver.pick(table.positions), driver.chance(0.2)
    bet = {"seat": 5} if seat_empty else {"seat": position.seat, "position": position.id}
    offered = "player_pair" in table.shoe.rules.side_bets
    driver.deal(
        table,
        "hands",
        cards_body(rules.Cards("06", "45")) | {"bets": [bet | {"on": "player_pair", "amount": "10"}]},
        seat_empty=seat_empty,
        wager_not_offered=not seat_empty and not offered,
        rank_needed=not seat_empty and offered,
        shoe_finished=table.shoe.finished,
    )


@action(2)
def lock_bets(driver):
    table = _table_in_play(driver)
    if table.shoe and table.shoe.dealt >= table.shoe.next_number:
        raise NotNow  # Its number would be that of a hand still on an offline device.
    bets, overridden, _ = _place_bets(driver, table, "deal/start", {})
    table.dealing = HandInProgress(bets, overridden, some_cards(driver))


def _table_being_dealt(driver):
    table = driver.pick(driver.floor.tables, lambda table: table.dealing)
    return table, table.dealing


@action(25)
def deal_cards(driver):
    table, hand = _table_being_dealt(driver)
    if not hand and driver.chance(0.9):
        raise NotNow
    cards = hand.cards.as_sent(table.shoe.rules).in_deal_order if hand else "A"
    for index in range(hand.shown if hand else 0, len(cards)):
        place = index + 1 + driver.chance(0.03)
        body = {"card": cards[index], "place": place}
        answer = driver.deal(table, "deal/card", body, no_hand_in_progress=not hand, card_out_of_turn=place > index + 1)
        hand.shown += 1
        assert (answer["hand"] is not None) == (hand.shown == len(cards))
        if answer["hand"]:
            table.dealing = None
            _record_at_once(driver, _dealt(driver, table, hand.cards, hand.bets, hand.overridden), answer["hand"])
            driver.note("a hand settled card by card")
        elif driver.chance(0.3):
            return


@action(2)
def take_back_card(driver):
    table, hand = _table_being_dealt(driver)
    driver.deal(table, "deal/undo", no_hand_in_progress=not hand, no_card_dealt=hand and not hand.shown)
    hand.shown -= 1


@action(1.5)
def cancel_hand(driver, table=None):
    table = table or _table_being_dealt(driver)[0]
    driver.deal(table, "deal/cancel", no_hand_in_progress=not table.dealing)
    table.dealing = None


@action(1)
def misdeal(driver):
    table, hand = _table_being_dealt(driver)
    driver.deal(table, "shoe/misdeal", {"reason": "Two at once", "cards": ["9"], "unseen": 1}, no_shoe=not table.shoe)
    table.shoe.discarded += 2 + (hand.shown if hand else 0)
    table.dealing = None


@action(4, recorded=False)
def offline_hand(driver):
    table = _table_in_play(driver)
    bets = some_bets(driver, table.positions, table.shoe)
    if not table.shoe or table.shoe.finished or table.dealing or rules.outside_limits(table.shoe.rules, bets):
        raise NotNow
    driver.floor.offline_hands.append(_dealt(driver, table, some_cards(driver), bets))


@action(2.5)
def late_hand(driver):
    waited = [hand for hand in driver.floor.offline_hands if driver.now - hand.dealt_at > timedelta(minutes=2)]
    hand = driver.pick(waited, lambda hand: hand.id is None and hand.stretch.counted)
    if hand.void and not any(each.number == hand.number and not each.void for each in hand.shoe.hands):
        raise NotNow  # Its number is free again.
    flaw = driver.pick([*[None] * 6, "no number", "in the future"])
    who = driver.pick([hand.dealer or "boss", "boss"])
    if hand.stretch.box.day < hand.day and hand.stretch.box.day in driver.floor.signed_off:
        who = "boss"  # Its chips may change the over/short of the box's day.
    situations = {
        "a late hand after a count": hand.stretch.counted,
        "a late hand after the closer": hand.stretch.box.closer is not None and not hand.table.shoe,
        "a late hand on a later day": hand.day < driver.today,
    }
    for situation in situations.items():
        driver.aim(*situation)
    answer = driver.post(
        who,
        f"/tables/{hand.table.code}/hands",
        cards_body(hand.cards, hand.shoe)
        | {
            "shoe": hand.shoe.number,
            "number": None if flaw == "no number" else hand.number,
            "dealt_at": (driver.now + timedelta(hours=1) if flaw == "in the future" else hand.dealt_at).isoformat(),
            "bets": bets_body(driver, hand.bets, positions=True),
        },
        hand_exists=hand.id,
        shoe_finished=hand.number > (hand.shoe.last_hand or hand.number),
        late_hand_incomplete=flaw == "no number",
        dealt_in_future=flaw == "in the future",
        wrong_role=driver.is_shut_out(who, hand.day),
    )
    _record(driver, hand, answer)
    if hand.stretch.counted and hand.bets:
        driver.floor.entered_after_count.add((hand.table.code, hand.stretch, hand.day))
    if hand.cards.ending.winner == "player":
        hand.table.hand_the_shoe_on(hand.dealt_at, late=True)
    for situation in situations.items():
        driver.note(*situation)

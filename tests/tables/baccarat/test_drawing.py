from itertools import product

import pytest

from tables import baccarat
from tables.baccarat import BaccaratError, Card, parse_cards

# Banker's two-card total, against Player standing and then Player's third card from 0 to 9.
CHART = {
    0: "D DDDDDDDDDD",
    1: "D DDDDDDDDDD",
    2: "D DDDDDDDDDD",
    3: "D DDDDDDDDSD",
    4: "D SSDDDDDDSS",
    5: "D SSSSDDDDSS",
    6: "S SSSSSSDDSS",
    7: "S SSSSSSSSSS",
}


def worth(*values):
    return [Card("KA23456789"[value]) for value in values]


def is_legal(player, banker):
    try:
        baccarat.replay(player, banker)
    except BaccaratError:
        return False
    return True


@pytest.mark.parametrize("banker_total", range(10))
def test_every_cell_of_the_drawing_chart_allows_one_deal_and_refuses_the_rest(banker_total):
    for player_total, third in product(range(10), range(10)):
        natural = max(player_total, banker_total) >= 8
        player_draws = not natural and player_total <= 5
        banker_draws = not natural and CHART[banker_total][2 + third if player_draws else 0] == "D"
        for player_took, banker_took in product((False, True), repeat=2):
            player, banker = worth(0, player_total, *[third] * player_took), worth(banker_total, 0, *[1] * banker_took)
            right = (player_took, banker_took) == (player_draws, banker_draws)
            assert is_legal(player, banker) == right
            if right:
                outcome = baccarat.replay(player, banker)
                assert baccarat.progress(outcome.cards).outcome == outcome
                assert baccarat.replay_deal_order(outcome.cards) == outcome
                assert baccarat.replay_sides(player + banker) == outcome


@pytest.mark.parametrize(
    ("player", "banker", "rule"),
    [
        ("4 5 2", "K 3", "Player has a natural 9, so both stand."),
        ("A 2 3", "K 8", "Banker has a natural 8, so both stand."),
        ("A 4", "K 7", "Player has 5, so Player draws."),
        ("A 5 2", "K 7", "Player has 6, so Player stands."),
        ("A 5", "K 5", "Banker has 5 and Player stood, so Banker draws."),
        ("A 2 8", "K 3 4", "Banker has 3 and Player's third card is worth 8, so Banker stands."),
        ("A", "K 3", "Player takes two or three cards, not 1."),
    ],
)
def test_a_refusal_gives_the_rule(player, banker, rule):
    with pytest.raises(BaccaratError) as refusal:
        baccarat.replay(parse_cards(player), parse_cards(banker))
    assert str(refusal.value) == rule


@pytest.mark.parametrize(
    ("cards", "next_card", "calls"),
    [
        ("", "player", ("Card to Player",)),
        ("A 3 4", "banker", ("Card to Banker",)),
        ("A 3 4 4", "player", ("Player draws",)),
        ("A 3 4 4 K", None, ("Banker stands", "Banker wins 7 to 5")),
        ("A 3 4 K K", "banker", ("Banker draws",)),
        ("A 3 4 K K 2", None, ("Tie at 5",)),
        ("A 3 5 K", "banker", ("Player stands", "Banker draws")),
        ("A 3 6 3", None, ("Player stands", "Banker stands", "Player wins 7 to 6")),
        ("A 3 8 3", None, ("Natural", "Player wins 9 to 6")),
    ],
)
def test_each_card_is_answered_with_what_comes_next(cards, next_card, calls):
    progress = baccarat.progress(parse_cards(cards))
    assert (progress.next_card, progress.calls) == (next_card, calls)


def test_a_card_after_the_last_is_refused():
    with pytest.raises(BaccaratError, match="The hand is over"):
        baccarat.progress(parse_cards("A 3 8 3 5"))


def test_cards_are_read_however_they_are_written():
    assert baccarat.format_cards(parse_cards("1,a 10h hT ♠K q♦️ 11 12C 13 0 Ｋ")) == "A A Th Th Ks Qd J Qc K 0 K"


@pytest.mark.parametrize("text", ["14", "X", "Khh", "h", "-1", "1.0"])
def test_what_is_not_a_card_is_refused(text):
    with pytest.raises(BaccaratError, match="is not a card"):
        baccarat.parse_card(text)


def test_unnamed_tens_count_against_all_the_ten_value_cards():
    tally = baccarat.CardTally(1, parse_cards("K K K K") + parse_cards("0") * 11)
    with pytest.raises(BaccaratError, match="ten-value cards"):
        tally.take(parse_cards("5 Q Q"))
    tally.take(parse_cards("Q"))
    assert tally.cards_left == 36
    assert tally.remaining().by_value == (0, *[4] * 9)

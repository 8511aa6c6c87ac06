from collections import Counter
from fractions import Fraction
from itertools import permutations
from random import Random

import pytest

from tables import baccarat
from tables.baccarat import RANKS, SIDE_BETS, SUITS, BaccaratError, Card, CardTally, Composition, odds_of, parse_cards

PERFECT_PAIR = SIDE_BETS["perfect_pair"]
EDGES = {
    "dragon_bonus_player": "2.651675%",
    "dragon_bonus_banker": "9.373074%",
    "big": "4.345748%",
    "small": "5.282877%",
    "either_pair": "13.709877%",
    "perfect_pair": "13.029391%",
    "small_tiger": "14.332546%",
    "big_tiger": "15.253317%",
    "tiger_tie": "30.735410%",
    "lucky_7": "18.296090%",
    "super_lucky_7": "14.834273%",
}


def pack(decks):
    return [Card(rank, suit) for rank in RANKS for suit in SUITS] * decks


def ending(player, banker):
    return baccarat.replay(parse_cards(player), parse_cards(banker)).ending


def test_enumeration_gives_the_published_edges():
    odds = odds_of(Composition.of_decks(8))
    assert {name: f"{float(odds.edge(SIDE_BETS[name]).per_bet):.6%}" for name in EDGES} == EDGES


@pytest.mark.parametrize(
    ("wager", "player", "banker", "net"),
    [
        ("dragon_bonus_player", "9 K", "K K", 100),
        ("dragon_bonus_player", "K K 9", "K K K", 3000),
        ("dragon_bonus_player", "9 K", "4 5", 0),
        ("dragon_bonus_player", "7 K", "7 K", -100),
        ("dragon_bonus_banker", "K 3 K", "7 K", 100),
        ("dragon_bonus_banker", "K 4 K", "7 K", -100),
        ("big", "K 4 K", "7 K", 54),
        ("small", "6 K", "7 K", 150),
        ("either_pair", "4 4", "4 4", 500),
        ("perfect_pair", "4s 4s", "9h Kd", 2500),
        ("perfect_pair", "4s 4c", "9h Kd", -100),
        ("tiger_tie", "6 K", "6 K", 3500),
        ("super_lucky_7", "7 K", "K K 6", 4000),
    ],
)
def test_a_side_bet_pays_by_its_first_line_that_applies(wager, player, banker, net):
    assert SIDE_BETS[wager].settle(100, ending(player, banker)).net_minor == net


@pytest.mark.parametrize(("player", "code"), [("4s 4", "suit_needed"), ("8s 0s", "rank_needed")])
def test_a_perfect_pair_needs_the_rank_and_suit_of_the_first_four_cards(player, code):
    with pytest.raises(BaccaratError) as refusal:
        PERFECT_PAIR.settle(100, ending(player, "9h Kd"))
    assert refusal.value.code == code


def test_the_odds_with_suits_match_dealing_the_last_few_cards_in_every_order():
    cards, dealt = parse_cards("Ks Ks Ks Kh Qd Qd 3c 3c"), Counter()
    for order in permutations(cards, 6):
        dealt[next(p.outcome for n in (4, 5, 6) if (p := baccarat.progress(order[:n])).outcome).ending] += 1

    odds = odds_of(CardTally(3, (Counter(pack(3)) - Counter(cards)).elements()).remaining())

    assert dict(odds.chances_for([PERFECT_PAIR])) == {end: Fraction(ways, odds.deals) for end, ways in dealt.items()}


@pytest.mark.slow
def test_a_card_seen_without_its_suit_is_as_likely_to_be_any_that_is_left():
    def edge(seen):
        return odds_of(CardTally(2, parse_cards(seen)).remaining()).edge(PERFECT_PAIR).per_bet

    assert edge("5s 5") == (edge("5s 5s") + 6 * edge("5s 5h")) / 7


def test_the_quick_odds_follow_the_suits_that_have_gone():
    cards = pack(8)
    Random(3).shuffle(cards)
    seen = [
        Card("0") if n % 9 == card.value == 0 else card if n % 5 else Card(card.rank)
        for n, card in enumerate(cards[:380])
    ]

    quick = baccarat.QuickOdds([PERFECT_PAIR]).expectations(baccarat.shoe_states(8, seen))[-1, 0]

    assert quick == pytest.approx(-odds_of(CardTally(8, seen).remaining()).edge(PERFECT_PAIR).per_bet, abs=1e-12)

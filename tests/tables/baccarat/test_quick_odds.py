from random import Random

import pytest

from tables.baccarat import (
    BANKER_VARIANTS,
    MAIN_BETS,
    RANKS,
    SIDE_BETS,
    BaccaratError,
    Card,
    CardTally,
    QuickOdds,
    can_deal,
    odds_of,
    shoe_states,
)

WAGERS = [*MAIN_BETS.values(), *BANKER_VARIANTS.values(), *SIDE_BETS.values(), MAIN_BETS["tie"].paying({"win": 9})]


def shuffled(decks):
    pack = [Card(rank) for rank in RANKS] * 4 * decks
    Random(decks).shuffle(pack)
    return pack


@pytest.fixture(scope="module")
def quick():
    return QuickOdds(WAGERS)


@pytest.mark.parametrize(
    ("decks", "seen"),
    [
        pytest.param(8, [], id="fresh"),
        pytest.param(8, shuffled(8)[:200], id="half dealt"),
        pytest.param(8, shuffled(8)[:402], id="at the cut card"),
        pytest.param(1, shuffled(1)[:46], id="six cards left"),
        pytest.param(16, shuffled(16)[:30], id="sixteen decks"),
        pytest.param(1, [Card(rank) for rank in "TJQK"] * 4, id="no tens"),
        pytest.param(2, [Card(rank) for rank in "000KK00Q5"], id="tens of unknown rank"),
    ],
)
def test_every_wager_agrees_with_the_exact_fractions(quick, decks, seen):
    odds = odds_of(CardTally(decks, seen).remaining())
    exact = [float(-odds.edge(wager).per_bet) for wager in WAGERS]
    assert quick.expectations(shoe_states(decks, seen))[-1].tolist() == pytest.approx(exact, abs=1e-12, rel=0)


def test_a_shoe_with_too_few_cards_or_too_many_of_a_rank_is_refused(quick):
    assert can_deal(shoe_states(1, shuffled(1))).tolist() == [True] * 47 + [False] * 6
    with pytest.raises(BaccaratError, match="no count below zero"):
        quick.expectations(shoe_states(1, [Card("5")] * 5))

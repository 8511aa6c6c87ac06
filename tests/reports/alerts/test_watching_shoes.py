from random import Random

import pytest

from reports.alerts import watch_shoes
from reports.models import Alert
from tables.baccarat import RANKS, SUITS, Card, format_cards, progress
from tests.support.cast import run

pytestmark = pytest.mark.usefixtures("db", "clock")

NEW_DECK = [Card(rank, suit) for suit in SUITS for rank in RANKS]


def shuffled(how_many, seed):
    return Random(seed).sample(NEW_DECK * 4, how_many)


def deal_and_watch(game, cards):
    """The alerts that come up after each hand, by its number."""
    raised, in_hand = {}, []
    for card in cards:
        in_hand.append(card)
        if outcome := progress(in_hand).outcome:
            number = game.deal((format_cards(outcome.player_cards), format_cards(outcome.banker_cards)))["number"]
            if new := watch_shoes():
                raised[number] = [alert.body for alert in new]
            in_hand = []
    return raised


@pytest.mark.slow
@pytest.mark.parametrize(("with_suits", "within_hands"), [(True, 2), (False, 3)])
def test_a_new_deck_is_raised_once_while_the_shoe_is_still_being_dealt(game, clock, with_suits, within_hands):
    cards = NEW_DECK if with_suits else [Card(card.rank) for card in NEW_DECK]
    ((number, (alert,)),) = deal_and_watch(game, cards).items()

    assert number <= within_hands
    assert (alert["kind"], alert["name"]) == ("card_run", "BAC-1 shoe 1")
    assert "in the order of a new deck" in alert["message"]
    assert dict(alert["evidence"])["The cards"].startswith(format_cards(cards[:7]))
    assert [hand["number"] for hand in alert["hands"]] == list(range(1, number + 1))

    game.close()
    clock("15 06:10")
    run("nightly")
    assert Alert.objects.count() == 1


@pytest.mark.parametrize(("step", "ending"), [(1, "from shoe 1."), (-1, "from shoe 1, backwards.")])
def test_a_run_from_the_last_shoe_is_raised(game, step, ending):
    cards = shuffled(60, seed=1)
    assert deal_and_watch(game, cards) == {}
    game.do("shoe/end")
    game.do("shoe/start")
    ((number, (alert,)),) = deal_and_watch(game, shuffled(20, seed=2) + cards[10:40][::step]).items()

    assert 5 <= number <= 8
    assert alert["name"] == "BAC-1 shoe 2"
    assert f"that repeat a run {ending}" in alert["message"]


def test_one_hand_keyed_twice_is_not_a_run(game):
    six_cards = [Card(*text) for text in ("As", "2h", "3d", "Kc", "9s", "5h")]
    assert deal_and_watch(game, six_cards * 2 + shuffled(20, seed=3)) == {}


def test_with_nothing_new_it_takes_one_query(game, django_assert_num_queries):
    deal_and_watch(game, shuffled(12, seed=1))
    with django_assert_num_queries(1):
        assert watch_shoes() == []

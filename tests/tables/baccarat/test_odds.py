import json
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import permutations

import pytest
from django.core.management.base import CommandError

from tables import baccarat
from tables.baccarat import BANKER, PLAYER, TIE, Commission, Composition, Rounding, Winner, odds_of, parse_cards
from tests.support.cast import run

EIGHT_DECKS, INFINITE = Composition.of_decks(8), Composition.infinite_deck()


def percent(value):
    return f"{float(value) * 100:.6f}"


@pytest.mark.parametrize(
    ("decks", "counts"),
    [
        ("infinite", (4_826_809, 2_212_744, 2_153_464, 460_601)),
        ("8", (4_998_398_275_503_360, 2_292_252_566_437_888, 2_230_518_282_592_256, 475_627_426_473_216)),
    ],
)
def test_the_command_counts_every_deal(decks, counts):
    odds = json.loads(run("odds", "--decks", decks, "--format", "json"))
    assert (odds["deals"], odds["banker"], odds["player"], odds["tie"]) == counts


@pytest.mark.parametrize(
    ("shoe", "wager", "edge"),
    [
        (INFINITE, BANKER, "1.063999"),
        (INFINITE, PLAYER, "1.228141"),
        (INFINITE, TIE, "14.116987"),
        (INFINITE, TIE.paying({"win": 9}), "4.574430"),
        (EIGHT_DECKS, BANKER, "1.057906"),
        (EIGHT_DECKS, PLAYER, "1.235081"),
        (EIGHT_DECKS, TIE, "14.359629"),
        (EIGHT_DECKS, TIE.paying({"win": 9}), "4.844032"),
        (EIGHT_DECKS, baccarat.BANKER_VARIANTS["three_card_7_pushes"], "1.018301"),
        (EIGHT_DECKS, baccarat.BANKER_VARIANTS["six_pays_half"], "1.458104"),
        (EIGHT_DECKS, baccarat.SIDE_BETS["player_pair"], "10.361446"),
        (EIGHT_DECKS, baccarat.SIDE_BETS["banker_pair"], "10.361446"),
        (EIGHT_DECKS, baccarat.SIDE_BETS["dragon_7"], "7.611334"),
        (EIGHT_DECKS, baccarat.SIDE_BETS["panda_8"], "10.187632"),
        (EIGHT_DECKS, baccarat.SIDE_BETS["lucky_6"], "16.683572"),
    ],
)
def test_each_edge_comes_from_the_definition_that_settles_the_bet(shoe, wager, edge):
    odds = odds_of(shoe)
    settled = sum(chance * wager.settle(100_00, ending).house_win_minor for ending, chance in odds.chances.items())
    assert odds.edge(wager).per_bet == settled / 100_00
    assert percent(odds.edge(wager).per_bet) == edge


def test_the_command_labels_both_conventions():
    edges = json.loads(run("odds", "--tie-pays", "9", "--format", "json"))["edges"]
    assert [percent(Fraction(edges[name]["per_resolved_bet"])) for name in edges] == [
        "1.169158",
        "1.364966",
        "4.844032",
    ]
    lines = [" ".join(line.split()) for line in run("odds").splitlines()]
    assert "House edge per bet placed per resolved bet" in lines
    assert "Banker 19:20 1.057906% 1.169158%" in lines


@pytest.mark.parametrize("arguments", [["--decks", "0"], ["--decks", "x"], ["--decks", "1", "--seen", "K K K K K"]])
def test_the_command_refuses_an_impossible_shoe(arguments):
    with pytest.raises(CommandError, match="deck"):
        run("odds", *arguments)


@pytest.mark.slow
def test_the_odds_of_the_last_few_cards_match_dealing_them_in_every_order():
    cards = parse_cards("K K Q Q T 3 3 6")
    dealt = Counter()
    for order in permutations(cards, 6):
        outcome = next(p.outcome for n in (4, 5, 6) if (p := baccarat.progress(order[:n])).outcome)
        dealt[outcome.ending] += 1

    odds = odds_of(Composition(tuple(sum(card.rank == rank for card in cards) for rank in baccarat.RANKS)))

    assert odds.deals == dealt.total()
    assert dict(odds.chances) == {ending: Fraction(ways, odds.deals) for ending, ways in dealt.items()}

    def pair_edge(seen):
        return (
            odds_of(baccarat.CardTally(1, parse_cards(seen)).remaining())
            .edge(baccarat.SIDE_BETS["player_pair"])
            .per_bet
        )

    left = {"K K K": 2, "K K Q": 12}
    assert pair_edge("K K 0") == sum(pair_edge(seen) * ways for seen, ways in left.items()) / 14


def test_eighty_banker_bets_of_100_should_win_85_give_or_take_829():
    mean, variance = baccarat.Exposure([BANKER], odds_of(EIGHT_DECKS)).moments([("banker", 100)])
    assert (round(80 * mean), round(float(80 * variance) ** 0.5)) == (85, 829)


def test_opposite_bets_on_one_hand_leave_only_the_commission_to_chance():
    odds = odds_of(EIGHT_DECKS)
    banker_wins = Fraction(odds.ways(Winner.BANKER), odds.deals)

    moments = baccarat.Exposure([BANKER, PLAYER], odds).moments([("banker", 100), ("player", 100)])

    assert moments == (5 * banker_wins, 25 * banker_wins * (1 - banker_wins))


@pytest.mark.parametrize(
    ("rounding", "owed"),
    [(Rounding.UP, [50, 75, 125, 10]), (Rounding.DOWN, [25, 50, 125, 0]), (Rounding.NEAREST, [25, 50, 125, 0])],
)
def test_commission_is_rounded_once_to_the_step_and_never_exceeds_the_win(rounding, owed):
    commission = Commission(step_minor=25, rounding=rounding)
    assert [commission.on(win) for win in (6_00, 11_00, 25_00, 10)] == owed


def test_nearest_rounds_a_half_up():
    assert [Commission(rounding=Rounding.NEAREST).on(win) for win in (29, 30)] == [1, 2]


def test_the_game_can_be_imported_without_django():
    code = "import sys, tables.baccarat; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

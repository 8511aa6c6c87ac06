"""A report's opening sentences, for each mix of keyed and rated play."""

import pytest

from tests.support.cast import PLAYER_WINS, RatedTable, hold

DAY = ("--from", "2026-03-14", "--to", "2026-03-14")
OPEN_RATINGS = "An open rating is left out until it closes, or its box comes off the table."
UNKNOWN_LEAKAGE = (
    "at rated tables is not known: their win and luck include any leak, because a tray there cannot be checked, "
    "and a box only against recorded cash."
)


@pytest.fixture
def rated(clock, boss, dealer, cage):
    """BAC-9 at 21:00, after 60 hands at 500.00 on Banker for 4,000.00 in cash."""
    table = RatedTable("BAC-9", boss, dealer, cage)
    clock("14 21:00")
    table.rate("20:00", "21:00", "500", on="banker", cash_in="4000")
    return table


def test_a_mixed_floor_opens_with_its_counted_win_and_then_luck_and_leakage(mixed_floor):
    *play, luck, keyed, short, unknown, commission = hold(*DAY)["summary"]

    assert play == [
        "By the counts the floor won 2,325.00 on a drop of 19,700.00, a hold of 11.80%.",
        "On keyed bets the house won 1,000.00, with 1,000.00 wagered. On average those bets would have won 10.58.",
        "On the play that was rated and is counted the house won 2,700.00. "
        "Its theoretical win is estimated from ratings at 527.37, on about 44,000.00 wagered.",
        "At R-1 the house won 700.00 on play that nobody rated, which has no theoretical win and so no known luck.",
        "1,700.00 of drop belongs to no rating, and its game has no rated drop to estimate from, "
        "so it adds nothing to theoretical win.",
    ]
    assert luck.startswith("Being about 3,162.05 ahead of the theoretical win in all is within ordinary luck")
    assert [keyed, short, unknown, commission] == [
        "Where bets were keyed, trays and boxes were 25.00 short.",
        "At BAC-9, a rated box was 2,000.00 short of the cash that was recorded.",
        f"Other leakage {UNKNOWN_LEAKAGE}",
        "50.00 of the commission has not been collected.",
    ]


def test_a_rated_floor_neither_claims_a_shortage_nor_denies_one(rated):
    rated.close_with("24000", box="5000")

    *play, luck, leakage = hold(*DAY)["summary"]

    assert play == [
        "By the counts the floor lost 1,000.00 on a drop of 5,000.00, a hold of -20.00%.",
        "On rated play the house lost 1,000.00. "
        "Its theoretical win is estimated from ratings at 396.71, on about 37,500.00 wagered.",
        "1,000.00 of drop belongs to no rating, and is taken to play like its game's ratings.",
    ]
    assert luck.startswith("Falling about 1,396.71 behind the theoretical win is within ordinary luck")
    assert leakage == f"Leakage {UNKNOWN_LEAKAGE}"


def test_the_counted_tables_give_their_win_while_others_wait(clock, game, rated, cage):
    game.sit(1, buy_in="500")
    game.deal(PLAYER_WINS, (1, "banker", "100"))
    waiting = "A count is still to come at BAC-1 and BAC-9, so the whole floor's counted win is not known."
    assert hold(*DAY)["summary"][0] == waiting
    game.close()
    cage.post(f"{game.path}/drop", counted="500")

    assert hold(*DAY)["summary"] == [
        "By the counts BAC-1 won 100.00 on a drop of 500.00, a hold of 20.00%.",
        "A count is still to come at BAC-9, so the whole floor's counted win is not known.",
        "On keyed bets the house won 100.00, with 100.00 wagered. On average those bets would have won 1.06.",
        "Rated play that awaits a count has an estimated theoretical win of 317.37, and no actual win or luck yet. "
        + OPEN_RATINGS,
        "Being 98.94 ahead of the theoretical win on keyed bets is ordinary luck: "
        "fair play leaves a larger gap more often than not.",
        "Where bets were keyed and the counts are in, trays and boxes were right in total.",
        f"Leakage {UNKNOWN_LEAKAGE}",
    ]


def test_a_table_with_nothing_but_counts_has_a_win_and_no_luck(clock, boss, dealer, cage):
    RatedTable("R-1", boss, dealer, cage, game="roulette").close_with("29000", box="1700")

    first, *rest = hold(*DAY, "--table", "R-1")["summary"]

    assert first == "By the counts R-1 won 700.00 on a drop of 1,700.00, a hold of 41.18%."
    assert [words for words in ("ahead", "hands", "right", "short") if words in " ".join(rest)] == []


def test_an_open_rating_is_said_to_be_left_out(clock, boss, dealer, cage):
    table = RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
    rating = boss.post(f"{table.path}/ratings", average_bet="100")
    clock("14 21:00")
    assert hold(*DAY)["summary"][1] == OPEN_RATINGS

    boss.post(f"/ratings/{rating['id']}/close")
    assert hold(*DAY)["summary"][1].endswith(f"of 105.00, and no actual win or luck yet. {OPEN_RATINGS}")


def test_a_table_with_no_rating_says_where_its_estimate_comes_from_and_its_drop_adds_up(rated, boss, dealer, cage):
    rated.close_with("26000", box="4000")
    unrated = RatedTable("BAC-8", boss, dealer, cage)
    boss.post(f"{unrated.path}/buy-ins", amount="3000")
    unrated.close_with("28000", box="2700")

    counts, play, drop, *_ = hold(*DAY, "--table", "BAC-8")["summary"]

    assert "on a drop of 2,700.00" in counts
    assert play == (
        "On counted play with no ratings the house won 1,000.00. Its theoretical win is estimated at 238.03, on about "
        "22,500.00 wagered. That comes from its drop, and from the game's ratings at other tables or on earlier days."
    )
    assert drop == (
        "3,000.00 belongs to no rating, and is taken to play like its game's ratings. "
        "That is 2,700.00 of drop and 300.00 of missing cash, which still bought chips."
    )

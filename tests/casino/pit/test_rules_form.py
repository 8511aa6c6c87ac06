"""What the rules form reads, and what it says."""

from fractions import Fraction

import pytest

from tables import rules
from tables.api.rules import RulesChange
from tables.models import Table
from tests.casino.pit.reader import Reader
from tests.support.cast import Game

TABLE = "/floor/tables/BAC-1"
RULES = f"{TABLE}/rules"
ANOTHER_GAME = "/floor/new-table/another-game"
BLACKJACK = {"code": "BJ-1", "game": "Blackjack", "pit": "Main", "min_bet_minor": "10", "max_bet_minor": "500"}
BLACKJACK |= {"hands_per_hour": "70", "house_edge": "1.5", "std_dev": "1,15"}


@pytest.fixture
def pit(boss):
    return Reader(boss)


@pytest.mark.parametrize(("typed", "rate"), [("4", "1/25"), ("4,5 %", "9/200"), ("1/30", "1/30"), ("0.5%", "1/200")])
def test_a_commission_rate_is_a_percentage(pit, game, typed, rate):
    pit.do(RULES, commission_rate=typed, confirm_patron_edge="on")
    assert Table.objects.get().rules.table_rules.commission_rate == Fraction(rate)


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("commission_rate", "0.05", "'0.05' could be 5% or 0.05%; write the one that you mean, with its %."),
        ("commission_rate", "five", "'five' is not a rate; write it like 5%."),
        ("tie-pays-win", "1.000", "'1.000' is not a payout; write it like 8, 1.5 or 3:2."),
        ("tie-pays-win", "8%", "'8%' is not a payout; write it like 8, 1.5 or 3:2."),
        ("cut_card", "1.000", "Enter a whole number, like 20 or 1,200, and not '1.000'."),
        (
            "tie-pays-win",
            "10",
            "Tie favours the patron by 4.67% of each bet. If that is meant, tick the last box of this form.",
        ),
    ],
)
def test_a_refusal_speaks_of_the_form(pit, game, name, typed, cause):
    assert pit.send(pit.open(RULES), **{name: typed}).alerts[-1] == cause
    assert Table.objects.get().rules.version == 1


def test_saving_unchanged_rules_makes_no_version(pit, boss, dealer):
    Game(
        "BAC-1",
        boss,
        dealer,
        side_bets=["lucky_6", "panda_8", "player_pair"],
        commission_rate="1%",
        confirm_patron_edge=True,
    )
    assert "there is no new version" in pit.do(RULES).text
    assert Table.objects.get().rules.version == 1


@pytest.mark.slow
def test_rules_that_wait_for_the_next_shoe_can_be_seen(pit, game):
    pit.do(RULES, min_bet_minor="25", **{"tie-pays-win": "9"})
    waiting = "New rules apply from the next shoe. Minimum bet: from 5.00 to 25.00. Tie pays, to 1: from 8 to 9."
    assert waiting in pit.open(TABLE).text
    assert waiting in pit.open(RULES).text
    game.do("shoe/end"), game.do("shoe/start")
    assert "New rules" not in pit.open(TABLE).text


def test_the_form_and_the_api_offer_every_rule(pit, game, boss):
    by_wager = {"limits": "tie-min", "pay_tables": "tie-pays-win"}
    page = pit.open(RULES)
    (answer,) = boss.get("/tables/BAC-1/rules")["versions"]

    offered = {*page.values, *page.offered, *pit.open(ANOTHER_GAME).values}
    assert {by_wager.get(name, name) for name in rules.RULES} <= offered
    assert {name.removesuffix("_minor") for name in rules.RULES} <= RulesChange().fields.keys()
    assert {name.removesuffix("_minor") for name in rules.RULES.keys() - by_wager} <= answer.keys()


@pytest.mark.slow
def test_another_game_is_asked_only_for_its_own_rules(pit, boss):
    page = pit.follow(pit.open("/floor/new-table"), "Another game")
    assert page.values.keys() - {"csrfmiddlewaretoken", "key", "typed_by"} == BLACKJACK.keys()
    pit.do(ANOTHER_GAME, **BLACKJACK)
    table = boss.get("/tables/BJ-1")
    assert (table["game"], table["pit"], table["tracking"]) == ("blackjack", "Main", "ratings")

    assert "there is no new version" in pit.do("/floor/tables/BJ-1/rules").text
    done = pit.do("/floor/tables/BJ-1/rules", std_dev="1.2", pit="Salon")
    assert "BJ-1 is now in pit Salon. Version 2 of the rules is saved." in done.text
    assert "Standard deviation of a bet of 1: from 1.15 to 1.2." in done.text
    saved = Table.objects.get().rules.table_rules
    assert (saved.house_edge, saved.std_dev, saved.hands_per_hour) == (Fraction(3, 200), Fraction(6, 5), 70)


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("game", "Baccarat", "Baccarat has rules of its own. Choose Baccarat at the top of this page."),
        ("std_dev", "115%", "'115%' is not a plain number; write it like 1.15."),
        ("house_edge", "60", "A house edge is from 0 to 50%; write it like 1.5%."),
    ],
)
def test_another_game_with_a_wrong_rule_is_not_added(pit, name, typed, cause):
    assert pit.send(pit.open(ANOTHER_GAME), **BLACKJACK | {name: typed}).alerts[-1] == cause
    assert not Table.objects.exists()


@pytest.mark.slow
def test_a_change_of_tracking_waits_for_the_next_box(pit, game, boss):
    assert "That applies from the next box." in pit.do(RULES, tracking="ratings").text
    page = pit.open(TABLE)
    assert "The tracking changes from the next box. Tracking: from Every bet" in page.text
    assert "next shoe" not in page.text
    boss.post("/tables/BAC-1/count", chips={"0.01": 3_002_000})
    assert "next box" not in pit.open(TABLE).text


def limits():
    table_rules = Table.objects.get().rules.table_rules
    return {name: tuple(minor // 100 for minor in table_rules.limits_for(name)) for name in table_rules.wagers}


def test_a_new_tables_long_odds_pay_no_more_than_its_maximum_bet(pit):
    typed = {"min_bet_minor": "100", "max_bet_minor": "10,000", "lucky_6-max": "3000"}
    done = pit.do("/floor/new-table", code="VIP-1", side_bets=["big", "lucky_6", "panda_8", "super_lucky_7"], **typed)

    assert "Tie takes up to 1,000.00. Panda 8 takes up to 400.00." in done.text
    even_money = dict.fromkeys(("banker", "player", "big"), (100, 10_000))
    long_odds = {"tie": (100, 1000), "panda_8": (100, 400), "super_lucky_7": (25, 100), "lucky_6": (100, 3000)}
    assert limits() == even_money | long_odds


@pytest.mark.slow
def test_only_a_newly_ticked_side_bet_is_given_limits(pit, boss, dealer):
    Game("BAC-1", boss, dealer, side_bets=["player_pair"])

    done = pit.do(RULES, side_bets=["player_pair", "perfect_pair"])

    assert "Perfect Pair maximum: from nothing to 200.00." in done.text
    assert limits() == dict.fromkeys(("banker", "player", "tie", "player_pair"), (5, 5000)) | {"perfect_pair": (5, 200)}


def test_the_form_shows_the_limits_of_only_the_ticked_side_bets(visit, game, boss):
    page = visit(boss).page
    page.goto(RULES)
    page.get_by_text("Limits of each wager").click()
    page.get_by_label("Panda 8", exact=True).check()

    shown = page.locator('[name$="-max"]:visible').evaluate_all("fields => fields.map(field => field.name)")
    assert shown == ["banker-max", "player-max", "tie-max", "panda_8-max"]

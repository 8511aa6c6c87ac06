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

    assert {by_wager.get(name, name) for name in rules.RULES} <= {*page.values, *page.offered}
    assert {name.removesuffix("_minor") for name in rules.RULES} <= RulesChange().fields.keys()
    assert {name.removesuffix("_minor") for name in rules.RULES.keys() - by_wager} <= answer.keys()

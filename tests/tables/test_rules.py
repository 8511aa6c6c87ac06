import pytest

from tables.baccarat import BANKER_VARIANTS, Rounding
from tables.rules import RULES, Burn, TableRules, Timing
from tests.support.cast import BANKER_WINS, TIE, Game, findings, hand, hold

ALL_SIDE_BETS = ["player_pair", "banker_pair", "dragon_7", "panda_8", "lucky_6"]
THREE_CARD_7 = ("K 6", "2 3 2")
TWO_CARD_6 = ("K 2 3", "K 6")
THREE_CARD_6 = ("K 2 3", "K 2 4")
THREE_CARD_8 = ("K 2 6", "K 7")


def test_a_shoe_keeps_its_rules_and_a_change_applies_from_the_next(game, boss):
    game.sit(1)
    assert boss.post("/tables/BAC-1/rules", tie_pays=9)["version"] == 2

    assert game.deal(TIE, (1, "tie", "100"))["bets"][0]["payout"] == "800.00"
    game.do("shoe/end")
    game.do("shoe/start")
    assert game.deal(TIE, (1, "tie", "100"))["bets"][0]["payout"] == "900.00"

    assert hold()["totals"]["theo_win"] == "19.20"  # 14.3596 and 4.8440
    assert [rules["wagers"][2]["lines"][0]["pays"] for rules in boss.get("/tables/BAC-1/rules")["versions"]] == [
        "9",
        "8",
    ]
    assert findings(level="fault") == []


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"min_bet": "100", "max_bet": "50"}, "is above its maximum"),
        ({"decks": 0}, "1 to 16 decks"),
        ({"tie_pays": 7}, "tie_pays"),
        ({"commission_rate": "5"}, "below 100%"),
        ({"commission_rate": "1/0"}, "not a ratio"),
        ({"commission_step": "0"}, "more than zero"),
        ({"limits": {"dragon_7": {"max_bet": "50"}}}, "does not offer it"),
        ({"pay_tables": {"tie": {"lose": "3"}}}, "no pay line 'lose'"),
        ({"seats": [1, "01"]}, "a label of its own"),
        ({"code": "A/B"}, "web address"),
        ({"code": "bac-1"}, "already a table"),
        ({"kind": "huge"}, "kind"),
    ],
)
def test_rules_that_make_no_sense_are_refused(game, boss, rules, cause):
    problem = boss.refused("/tables", **{"code": "NEW", "kind": "mini", "min_bet": "5", "max_bet": "500"} | rules)
    assert cause in problem["detail"]
    assert len(boss.get("/tables")["tables"]) == 1


def test_a_pay_table_that_favours_the_patron_needs_confirming(game, boss):
    generous = {"side_bets": ["dragon_7"], "pay_tables": {"dragon_7": {"win": "50"}}}

    assert "Dragon 7 favours the patron by 14.92%" in boss.refused("/tables/BAC-1/rules", **generous)["detail"]
    assert boss.refused("/tables/BAC-1/rules", commission_rate="0")["code"] == "patron_edge"
    assert boss.post("/tables/BAC-1/rules", confirm_patron_edge=True, **generous)["version"] == 2


def test_a_step_finer_than_the_smallest_chip_gets_a_warning(game, boss):
    assert game.opener["warnings"] == [
        "Commission is rounded to 0.01, which is finer than the tray's smallest chip, 0.25."
    ]
    assert boss.post("/tables/BAC-1/rules", commission_step="0.25")["warnings"] == []


@pytest.mark.parametrize(
    ("variant", "cards", "wager", "result", "payout"),
    [
        ("three_card_7_pushes", THREE_CARD_7, "banker", "push", "0.00"),
        ("three_card_7_pushes", ("K 6", "K 7"), "banker", "win", "25.01"),
        ("six_pays_half", TWO_CARD_6, "banker", "win", "12.50"),
        ("six_pays_half", BANKER_WINS, "banker", "win", "25.01"),
        ("commission", THREE_CARD_7, "dragon_7", "win", "1000.40"),
        ("commission", ("K 6", "K 7"), "dragon_7", "lose", "0.00"),
        ("commission", THREE_CARD_8, "panda_8", "win", "625.25"),
        ("commission", TWO_CARD_6, "lucky_6", "win", "300.12"),
        ("commission", THREE_CARD_6, "Lucky 6", "win", "500.20"),
        ("commission", ("9 9", "K Q"), "player_pair", "win", "275.11"),
        ("commission", ("9 9", "K Q"), "banker_pair", "lose", "0.00"),
    ],
)
def test_each_wager_pays_by_its_table(boss, dealer, variant, cards, wager, result, payout):
    game = Game("BAC-1", boss, dealer, banker_variant=variant, side_bets=ALL_SIDE_BETS).start()
    game.sit(1)
    (bet,) = game.deal(cards, (1, wager, "25.01"))["bets"]
    assert (bet["result"], bet["payout"], bet["commission"]) == (result, payout, "0.00")


def test_a_side_bet_has_its_own_limits_and_a_pair_needs_ranks(boss, dealer):
    game = Game("BAC-1", boss, dealer, side_bets=["banker_pair"], limits={"banker_pair": {"max_bet": "50"}}).start()
    game.sit(1)

    assert "maximum of 50.00" in game.refused("hands", **hand(TIE, (1, "banker_pair", "55")))["detail"]
    assert "needs the ranks" in game.refused("hands", **hand(("9 9", "0 0"), (1, "banker_pair", "50")))["detail"]
    assert game.deal(("0 9", "K K"), (1, "banker_pair", "50"))["bets"][0]["payout"] == "550.00"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("banker_variant", BANKER_VARIANTS),
        ("commission_rounding", Rounding),
        ("commission_timing", Timing),
        ("burn", Burn),
    ],
)
def test_a_rule_offers_every_value_that_it_can_take(name, values):
    assert list(RULES[name].choices) == list(values)


def test_rules_stored_before_a_rule_existed_take_its_default():
    stored = TableRules(decks=6, burn=Burn.NONE).as_json()
    del stored["burn"]
    read = TableRules.from_json(stored)
    assert (read.decks, read.burn) == (6, Burn.TURNED_CARD)

"""Rated tables and ratings, through the API. Eight decks give Banker 1.057906% and Player 1.235081%."""

import pytest

from ledger.models import Entry
from tables.models import BuyIn
from tests.support.cast import BANKER_WINS, Game, RatedTable, at, give_credit, hold, journal
from tests.tables.ratings.helpers import DAY, codes, figures


def test_a_patron_who_played_60_hands_at_500_has_a_theoretical_win(table):
    rating = table.rate("20:00", "21:00", "500", patron="P1", on="banker")

    assert (rating["hands"], rating["handle"], rating["theo_win"]) == (60, "30000.00", "317.37")
    assert table.rate("20:00", "21:00", "500", on="player")["theo_win"] == "370.52"
    assert table.rate("20:00", "21:00", "500")["theo_win"] == "343.95"
    # Tie's edge is 14.359629%.
    assert table.rate("20:00", "21:00", "500", on="banker", side_bet="10")["theo_win"] == "403.53"


@pytest.mark.slow
def test_an_honest_losing_table_has_a_loss_and_no_shortage(table):
    table.rate("20:00", "21:00", "500", patron="P1", on="banker", cash_in="4000")
    assert figures("basis", "theo_win", "actual_win", "luck") == ["rated", "317.37", None, None]
    assert table.state()["tray"] is None

    closer = table.close_with("17900", box="4000")

    assert (closer["over_short"], closer["expected"]) == (None, None)
    assert figures("counted_win", "actual_win", "luck", "over_short", "cut_off") == [
        *("-8100.00", "-8100.00", "-8417.37", None, "0.00")
    ]
    assert journal("2026-03-14") == {"cage": "-26000.00", "game_win": "8100.00", "tray": "17900.00"}
    assert codes() == []


@pytest.mark.slow
def test_cash_taken_from_a_box_is_missing_only_as_far_as_buy_ins_were_recorded(table, boss, cage):
    table.do("buy-ins", amount="5000")
    table.close_with("26000", box="3000")

    assert figures("over_short", "counted_win", "actual_win") == ["-2000.00", "-1000.00", "1000.00"]
    assert codes() == ["over_short"]

    cage.post(f"{table.path}/drop", counted="5500", box=1, reason="A bundle had fallen.")
    assert figures("over_short", "counted_win", "actual_win") == [None, "1500.00", "1500.00"]
    boss.post(f"/entries/{BuyIn.objects.get().pk}/correct", amount="6000", reason="Mis-keyed.")
    assert figures("over_short", "counted_win", "actual_win") == ["-500.00", "1500.00", "2000.00"]
    assert journal("2026-03-14")["over_short"] == "500.00"
    assert codes() == ["over_short"]


def test_unrated_drop_plays_like_the_games_ratings_or_is_unknown(table, boss, dealer, cage, clock):
    clock("14 20:00")
    other, blackjack = RatedTable("BAC-8", boss, dealer, cage), RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
    clock("14 23:00")
    table.rate("20:00", "21:00", "500", on="banker", cash_in="1000")
    table.close_with("29000", box="1500"), other.close_with("29000", box="2000")
    blackjack.close_with("29000", box="1700")

    assert figures("theo_win", "unrated_drop") == ["476.06", "500.00"]
    assert figures("theo_win", "luck", table="BAC-8") == ["634.74", "365.26"]
    assert hold(*DAY, "--table", "BAC-8")["totals"]["theo_win"] == "634.74"
    assert figures("theo_win", "luck", "actual_win", table="BJ-1") == [None, None, "700.00"]
    totals = hold(*DAY)["totals"]
    assert [totals[name] for name in ("counted_win", "theo_win", "luck", "win_without_theo")] == [
        *("2200.00", "1110.80", "389.20", "700.00")
    ]
    assert [(row["key"], row["counted_win"]) for row in hold(*DAY, "--by", "game")["rows"]] == [
        *(("baccarat", "1500.00"), ("blackjack", "700.00"))
    ]


@pytest.mark.slow
def test_a_ratings_cash_in_books_only_what_the_buy_ins_lack(table, boss):
    table.do("buy-ins", amount="300", patron="P1", occurred_at=at("20:05"))
    rating = table.rate("20:10", "21:00", "100", patron="P1", cash_in="1000")
    table.close_with("30000", box="1000")

    def booked():
        return sum(BuyIn.objects.standing().exclude(rating=None).values_list("amount_minor", flat=True))

    assert booked() == 700_00
    boss.post(f"{table.path}/buy-ins", amount="500", patron="P1", occurred_at=at("20:30"))
    assert (booked(), figures("over_short", "actual_win")) == (200_00, [None, "1000.00"])
    boss.post(f"/entries/{rating['id']}/correct", cash_in="10000", reason="An extra zero.")
    assert (booked(), figures("over_short")) == (9200_00, ["-9000.00"])
    own = BuyIn.objects.standing().exclude(rating=None).last()
    assert boss.refused(f"/entries/{own.pk}/void", reason="No.")["code"] == "entry_final"
    boss.post(f"/entries/{rating['id']}/void", reason="Not this table.")
    assert (booked(), figures("over_short", "actual_win", "theo_win")) == (0, [None, "1000.00", None])
    assert codes() == ["entered_after_count"]


def test_a_rating_is_split_at_a_change_of_box_and_each_part_takes_its_boxs_day(table, boss, clock):
    clock("15 05:00")
    rating = boss.post(f"{table.path}/ratings", average_bet="100", on="banker", patron="P1")
    clock("15 06:00")
    boss.post(f"{table.path}/count", chips={"100": 300})
    assert figures("handle") == ["6000.00"]
    clock("15 08:00")
    assert boss.post(f"/ratings/{rating['id']}/close")["hands"] == 180

    assert (figures("handle"), figures("handle", day="2026-03-15")) == (["6000.00"], ["12000.00"])


@pytest.mark.slow
def test_a_rating_follows_changes_of_bet_pauses_and_a_move(table, boss, dealer, cage, clock):
    blackjack = RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
    rating = f"/ratings/{boss.post(f'{table.path}/ratings', average_bet='100', patron='P1')['id']}"
    assert boss.refused(f"{table.path}/ratings", average_bet="5", patron="P1")["code"] == "rating_open"
    for time, action, body in (("14 23:30", "change", {"average_bet": "300"}), ("15 00:00", "pause", {})):
        clock(time)
        boss.post(f"{rating}/{action}", **body)
    clock("15 01:00")
    assert boss.post(f"{rating}/resume")["average_bet"] == "300.00"
    clock("15 01:10")
    moved = boss.post(f"{rating}/move", table="BJ-1", chips="800")
    clock("15 02:10")
    blackjack.close_with("30000", box="0")

    first, second = boss.get(rating), boss.get(f"/ratings/{moved['id']}")
    assert (first["hands"], first["handle"], first["chips_out"]) == (70, "15000.00", "800.00")
    assert (second["theo_win"], second["closed_with_table"], second["chips_in"]) == ("315.00", True, "800.00")
    assert boss.refused(f"{rating}/pause")["code"] == "rating_closed"
    assert codes() == ["rating_left_open"]


def test_recorded_hands_replace_the_pace_and_carry_no_bets(table, clock):
    table.do("shoe/start")
    table.sit(1)
    for minute in (1, 2, 3):
        clock(f"14 23:0{minute}")
        table.do("hands", winner="banker")
    table.deal(BANKER_WINS)
    clock("14 23:30")

    assert table.rate("23:00", "23:30", "100")["hands"] == 4
    assert table.refused("hands", winner="tie", bets=[{"seat": 1, "on": "tie", "amount": "5"}])["code"] == "table_rated"
    assert table.refused("hands", winner="tie", player_cards="K 6", banker_cards="4 5")["code"] == "wrong_winner"
    assert table.state()["shoe"]["cards_left"] is None
    assert codes() == []


@pytest.mark.slow
def test_a_marker_and_unpaid_commission_need_no_seat(table, boss):
    give_credit("P1", "90000")
    boss.post(f"{table.path}/markers", patron="P1", amount="50000")
    marker = Entry.objects.latest("pk")
    debt = table.do("unpaid-commission", patron="P1", amount="75")
    unpaid = Entry.objects.latest("pk")
    table.close_with("28000", box="0")
    request = boss.asks(f"/entries/{marker.pk}/correct", amount="5000", reason="An extra zero.")
    table.cage.post(f"/approvals/{request}/approve")
    boss.post(f"/entries/{unpaid.pk}/correct", amount="50", reason="Misread.")

    assert debt["kind"] == "commission"
    assert figures("drop", "counted_win", "actual_win", "commission_assessed", "commission_outstanding") == [
        *("5000.00", "3000.00", "3050.00", "50.00", "50.00")
    ]
    assert codes() == ["commission_unpaid"]


@pytest.mark.slow
@pytest.mark.parametrize("records_buy_in", [True, False])
def test_a_keyed_table_that_took_cash_and_keyed_no_bet_is_asked_and_is_not_short(
    clock, game, boss, cage, records_buy_in
):
    game.sit(1, **{"buy_in": "1000"} if records_buy_in else {})
    closer = game.close("17920")
    cage.post(f"{game.path}/drop", counted="1000")

    assert bool(closer["warnings"]) == records_buy_in
    assert figures("basis", "over_short", "actual_win", table="BAC-1") == ["rated", None, "-11100.00"]
    assert ("over_short" in journal("2026-03-14"), codes()) == (False, ["bets_not_keyed"])

    boss.post(f"{game.path}/boxes/1/tracking", tracking="bets")
    assert figures("basis", "over_short", "actual_win", table="BAC-1") == ["exact", "-11100.00", "0.00"]
    assert codes() == ["over_short"]
    boss.post(f"{game.path}/boxes/1/tracking", tracking="ratings")
    assert (figures("actual_win", table="BAC-1"), codes()) == (["-11100.00"], [])


@pytest.mark.slow
def test_bets_that_arrive_late_make_a_box_keyed_again(clock, game, cage):
    position = game.sit(1, buy_in="1000")
    clock("14 22:00")
    game.close("28820")
    cage.post(f"{game.path}/drop", counted="1000")
    game.deal(BANKER_WINS, (1, "banker", "200", position), shoe=1, number=1, dealt_at=at("20:10"))

    assert figures("basis", "over_short", "actual_win", table="BAC-1") == ["exact", "0.00", "-190.00"]
    assert "bets_not_keyed" not in codes()


@pytest.mark.slow
def test_tracking_changes_from_the_next_box_and_a_spot_check_changes_no_figure(clock, game, boss, cage):
    game.sit(1)
    boss.post(f"{game.path}/rules", tracking="ratings", pit="North")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    clock("14 21:00")
    before = hold(*DAY)["rows"]
    spot = boss.post(
        f"{game.path}/ratings", started_at=at("20:00"), ended_at=at("21:00"), average_bet="9", cash_in="50"
    )
    assert (spot["spot_check"], spot["hands"], hold(*DAY)["rows"]) == (True, 1, before)

    assert boss.post(f"{game.path}/count", chips={"1": 29820})["over_short"] == "0.00"
    assert game.state()["tracking"] == "ratings"
    game.close("30000")
    for box in (1, 2):
        cage.post(f"{game.path}/drop", counted="0", box=box)
    (row,) = hold(*DAY, "--by", "pit")["rows"]
    assert [row[name] for name in ("key", "basis", "counted_win", "actual_win")] == [
        "North",
        "mixed",
        "-20.00",
        "-20.00",
    ]
    assert codes() == []


@pytest.mark.parametrize(
    ("start", "end", "code"),
    [
        ("19:00", "21:00", "table_not_open"),
        ("21:00", "20:30", "time_out_of_order"),
        ("21:00", "23:30", "time_in_future"),
    ],
)
def test_a_rating_at_an_impossible_time_is_refused(table, boss, start, end, code):
    body = {"started_at": at(start), "ended_at": at(end), "average_bet": "100"}

    assert boss.refused(f"{table.path}/ratings", **body)["code"] == code


def test_another_game_has_an_edge_and_no_rules_of_play(clock, boss, dealer, cage):
    table = RatedTable("R-1", boss, dealer, cage, game="Roulette")
    usual = {"code": "R-2", "game": "roulette", "house_edge": "2.7%", "hands_per_hour": 38, "std_dev": "5.8"}

    assert [table.state()[name] for name in ("game", "kind", "tracking")] == ["roulette", None, "ratings"]
    assert table.refused("shoe/start")["code"] == "not_baccarat"
    for wrong in ({"kind": "mini"}, {"tracking": "bets"}, {"decks": 6}, {"house_edge": "2.7"}, {"std_dev": None}):
        assert boss.refused("/tables", **usual | wrong)["code"] in ("invalid_request", "invalid_rules")
    Game("BAC-1", boss, dealer)
    assert boss.refused("/tables/BAC-1/rules", house_edge="1%")["code"] == "invalid_rules"

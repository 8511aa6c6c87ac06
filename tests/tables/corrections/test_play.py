"""Buy-ins, hands, shoes and visits that were keyed wrongly, or could not have happened."""

import pytest

from reports.nightly.jobs import run_due_work
from tests.support.cast import BANKER_WINS, PLAYER_WINS, hand, hold, run
from tests.tables.corrections.helpers import correct, figures, journal, last_entry, owed, refusal, void, warned

pytestmark = pytest.mark.usefixtures("clock", "books_reconcile")


def night(clock, auditor, day="2026-03-14"):
    clock("16 07:00")
    run_due_work()
    return auditor.get(f"/reports/nightly/{day}")["report"]


@pytest.mark.slow
@pytest.mark.parametrize("voided_first", [False, True])
def test_a_buy_in_with_an_extra_zero_is_corrected_after_the_close(clock, game, boss, cage, auditor, voided_first):
    game.sit(1, "Mei", buy_in="120000")
    wrong = last_entry(boss, "buy_in")
    game.close("18020")
    cage.post("/tables/BAC-1/drop", counted="12000")
    if voided_first:
        boss.post(f"/buy-ins/{wrong}/void", reason="Too much")
        assert "correct its void" in refusal(boss, wrong, "correct", amount="12000")["detail"]
    answer = correct(boss, last_entry(boss, "buy_in_voided") if voided_first else wrong, amount="12000")

    assert (answer["replacement"]["kind"], answer["replacement"]["corrects"]) == ("buy_in", wrong)
    assert [(row["key"], row["cash_in"], row["flagged"]) for row in night(clock, auditor)["cash_watch"]["rows"]] == [
        ("Mei", "12000.00", True)
    ]
    assert (figures("14", "drop", "over_short"), warned()) == (("12000.00", "0.00"), [])


@pytest.mark.slow
def test_a_void_is_taken_back_once(game, boss):
    game.sit(1)
    first = void(boss, game.deal(BANKER_WINS, (1, "banker", "200"))["id"])["void"]["id"]
    again = void(boss, first)["replacement"]

    assert (boss.get(f"/hands/{again['id']}")["number"], game.owed(), game.tray()) == (1, {1: "10.00"}, "29820.00")
    assert refusal(boss, first, "void")["code"] == "already_replaced"
    second = void(boss, again["id"])["void"]["id"]
    assert refusal(boss, first, "void")["code"] == "already_replaced"
    void(boss, second)
    assert game.owed() == {1: "10.00"}


@pytest.mark.slow
def test_a_hands_time_is_corrected_onto_its_day_and_before_the_count_that_found_it(clock, game, boss, cage, auditor):
    game.sit(1)
    clock("15 06:00")
    boss.post("/tables/BAC-1/count", chips={"100": 301, "20": 1})
    clock("15 06:30")
    dealt = game.deal(BANKER_WINS, (1, "player", "100"))["id"]
    game.close("30120")
    for box in (1, 2):
        cage.post("/tables/BAC-1/drop", box=box, counted="0")
    assert refusal(boss, dealt, "correct", dealt_at="2026-03-14T19:00:00Z")["code"] == "dealt_before_shoe"
    assert refusal(boss, dealt, "correct", dealt_at="2026-03-16T19:00:00Z")["code"] == "dealt_in_future"
    correct(boss, dealt, dealt_at="2026-03-15T05:50:00Z")

    names = ("hands", "actual_win", "counted_win", "over_short", "cut_off")
    assert figures("14", *names) == (1, "100.00", "100.00", "0.00", "0.00")
    assert figures("15", *names) == (0, "0.00", "0.00", "0.00", "0.00")
    assert journal("15") == {}


@pytest.mark.slow
def test_a_voided_hands_number_can_be_entered_again(clock, game, boss):
    position = game.sit(1)
    first, second = (game.deal(BANKER_WINS, (1, "banker", "200"))["id"] for _ in range(2))
    void(boss, second)
    assert game.deal(PLAYER_WINS, number=2)["number"] == 2
    void(boss, first)
    game.deal(PLAYER_WINS, (1, "banker", "200", position), shoe=1, number=1, dealt_at="2026-03-14T20:00:00Z")

    assert (game.state()["shoe"]["hands"], game.tray(), warned()) == (2, "30220.00", [])
    assert game.refused("hands", **hand(PLAYER_WINS, number=2))["code"] == "hand_exists"


def test_a_cut_card_is_taken_back_or_moved(game, boss):
    game.deal(BANKER_WINS, cut_card=True)
    game.deal(BANKER_WINS)
    assert game.refused("hands", **hand(BANKER_WINS))["code"] == "shoe_finished"
    moved = correct(boss, last_entry(boss, "cut_card_shown"), hand=2)["replacement"]["id"]
    assert game.state()["shoe"]["hands_left"] == 1

    void(boss, moved)
    assert game.deal(BANKER_WINS)["hands_left"] is None
    assert game.do("shoe/cut-card")["hands_left"] == 2


def test_a_hand_with_only_a_winner_has_it_corrected(boss, tmp_path):
    (log := tmp_path / "log.csv").write_text("shoe,hand,winner,seat,bet,amount\n1,1,banker,1,banker,200\n")
    run("import_hands", str(log), "--table", "T1", "--day", "2026-03-13")
    answer = correct(boss, last_entry(boss, "hand"), winner="player")

    assert boss.get(f"/hands/{answer['replacement']['id']}")["winner"] == "player"
    assert figures("13", "actual_win", "commission_collected", "commission_outstanding") == ("200.00", "0.00", "0.00")
    assert refusal(boss, last_entry(boss, "patron_sat"), "void")["code"] == "entry_final"
    correct(boss, answer["replacement"]["id"], winner="banker", dealt_at="2026-03-12T20:00:00Z")
    assert (journal("13"), figures("12", "actual_win", "commission_collected")) == ({}, ("-190.00", "10.00"))


def test_a_winner_is_not_corrected_against_the_cards(game, boss):
    problem = refusal(boss, game.deal(BANKER_WINS)["id"], "correct", winner="player")

    assert (problem["code"], problem["detail"]) == (
        "winner_from_cards",
        "This hand's cards say: Banker wins 9 to 6. Correct the cards.",
    )


@pytest.mark.parametrize("late", [{}, {"shoe": 1, "number": 1}])
def test_a_hand_dated_before_its_shoe_is_refused(game, late):
    problem = game.refused("hands", **hand(BANKER_WINS, dealt_at="2026-02-14T20:00:00Z", **late))

    assert problem["code"] == "dealt_before_shoe"
    assert "Shoe 1 was started at 2026-03-14 20:00, after 2026-02-14 20:00" in problem["detail"]


def test_a_hand_after_the_last_needs_a_pit_boss_however_old_it_is(clock, game, boss):
    game.deal(BANKER_WINS, cut_card=True)
    assert game.refused("hands", **hand(BANKER_WINS, number=3))["code"] == "shoe_finished"
    game.deal(BANKER_WINS)
    clock("14 20:10")
    extra = hand(BANKER_WINS, shoe=1, number=3, dealt_at="2026-03-14T20:01:00Z")

    assert game.refused("hands", **extra)["code"] == "shoe_finished"
    game.do("shoe/end")
    assert game.refused("hands", **extra)["code"] == "shoe_finished"
    assert boss.post("/tables/BAC-1/hands", **extra, override_reason="It was dealt")["number"] == 3


@pytest.mark.slow
def test_a_shoe_ended_by_mistake_goes_on_with_its_commission_owed(game, boss):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.do("shoe/end")
    ended = last_entry(boss, "shoe_ended")
    game.do("shoe/start", turned_card="5")
    started = last_entry(boss, "shoe_started")
    assert refusal(boss, ended, "void")["entries"] == [started]
    void(boss, started)
    void(boss, ended)

    assert (game.owed(), game.tray()) == ({1: "10.00"}, "29820.00")
    assert (game.deal(BANKER_WINS)["shoe"], game.state()["shoe"]["next_hand"]) == (1, 3)
    assert game.do("shoe/end")["collected"][0]["amount"] == "10.00"
    assert refusal(boss, boss.get("/tables/BAC-1/shoes")["shoes"][0]["id"], "void")["code"] == "later_entries"


def test_the_wrong_patrons_leaving_is_voided(game, boss):
    game.sit(1, "Mei")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, chips_out="11000")
    left = last_entry(boss, "patron_left")
    newcomer = game.sit(1)
    assert refusal(boss, left, "void")["entries"] == [newcomer]
    void(boss, newcomer)
    void(boss, left)

    assert [(seat["patron"], seat["commission_owed"]) for seat in game.state()["seats"]] == [("Mei", "10.00")]
    assert game.leave(1)["commission_collected"] == "10.00"


@pytest.mark.slow
def test_a_visit_under_the_wrong_card_moves_with_its_play_and_its_debts(clock, game, boss, auditor):
    boss.post("/patrons", patron="Mei", credit_limit="5000")
    boss.post("/tables/BAC-1/opening-ious", patron="Mei", amount="4")
    position = game.sit(1, "Mei", buy_in="4000")
    boss.post("/tables/BAC-1/seats/1/marker", amount="1000")
    game.do("seats/1/move", to=2)
    clock("15 07:00")
    game.deal(BANKER_WINS, (2, "banker", "200"))
    game.leave(2, paid="6", chips_out="0")
    night(clock, auditor)
    assert refusal(boss, position, "correct", patron=None)["code"] == "patron_unknown"
    assert refusal(boss, position, "void")["code"] == "later_entries"
    correct(boss, position, patron="Bo")

    assert owed(boss) == [("Mei", None, "4.00"), ("Bo", 1, "1000.00"), ("Bo", None, "4.00")]
    assert [row["key"] for row in night(clock, auditor)["cash_watch"]["rows"]] == ["Bo"]
    assert [row["key"] for row in night(clock, auditor, "2026-03-15")["ratings"]] == ["Bo"]
    rows = {row["key"]: row for row in hold("--to", "2026-03-15", "--by", "patron")["rows"]}
    assert (rows["Bo"]["handle"], rows["Bo"]["commission_collected"]) == ("200.00", "6.00")


@pytest.mark.slow
def test_commission_taken_as_paid_when_it_was_not_is_owed_again(game, boss):
    game.sit(1, "Mei")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.close("29820")
    payment = last_entry(boss, "commission_collected")
    assert refusal(boss, payment, "correct", amount="10.01")["code"] == "commission_out_of_range"
    correct(boss, payment, amount="0")

    assert (owed(boss), warned()) == ([("Mei", None, "10.00")], ["commission_unpaid", "count_missing"])
    assert "over_short" not in journal("14")


@pytest.mark.slow
def test_only_a_pit_boss_corrects_and_only_with_what_applies(game, boss, dealer, cage, auditor):
    game.sit(1, buy_in="100")
    buy_in = last_entry(boss, "buy_in")

    assert {
        refusal(who, buy_in, action)["status"] for who in (dealer, cage, auditor) for action in ("void", "correct")
    } == {403}
    assert boss.refused(f"/entries/{buy_in}/void")["status"] == 400
    assert refusal(boss, buy_in, "correct", amount="100.00")["code"] == "nothing_to_correct"
    assert refusal(boss, buy_in, "correct", amount="0")["code"] == "invalid_amount"
    assert refusal(boss, buy_in, "correct", seat=2)["code"] == "seat_empty"
    assert refusal(boss, buy_in, "correct", occurred_at="2026-03-14T19:00:00Z")["code"] == "time_out_of_order"
    assert refusal(boss, buy_in, "correct", counted="5")["detail"] == (
        f"counted does not apply to entry {buy_in} (buy in); it takes reason, amount, seat, position, occurred_at."
    )
    assert refusal(boss, game.opener["id"], "correct", chips="pending")["status"] == 400
    assert refusal(boss, 10**9, "void")["code"] == "unknown_entry"
    for kind in ("rules_set", "staff_added", "box_opened"):
        assert refusal(boss, last_entry(boss, kind), "void")["code"] == "entry_final"

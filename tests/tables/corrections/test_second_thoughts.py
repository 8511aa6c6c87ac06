"""Corrections of corrections: voids taken back, entries moved twice, and times that cannot be."""

import pytest

from ledger.journal import Journal
from ledger.models import Entry
from reports.nightly.jobs import run_due_work
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, as_chips
from tests.tables.corrections.helpers import correct, figures, journal, last_entry, owed, refusal, void

pytestmark = pytest.mark.usefixtures("clock", "books_reconcile")


def lend(game, boss, amount):
    boss.post("/patrons", patron="Mei", credit_limit="20000")
    game.sit(1, "Mei")
    boss.post("/tables/BAC-1/seats/1/marker", amount=amount)
    return last_entry(boss, "marker_issued")


def write_off(boss):
    boss.post(f"/debts/{boss.get('/debts')['debts'][0]['id']}/write-off", reason="Gone away")
    return last_entry(boss, "written_off")


def issued_fill(boss, cage, hundreds):
    slip = boss.post("/tables/BAC-1/fills", chips={"100": hundreds})["id"]
    cage.post(f"/slips/{slip}/issue")
    return slip


def report(clock, auditor, day, at):
    clock(at)
    run_due_work()
    return auditor.get(f"/reports/nightly/2026-03-{day}")["report"]


def test_taking_back_a_void_closes_the_debt_that_it_opened(game, boss):
    game.sit(1, "Mei")
    hand = game.deal(BANKER_WINS, (1, "player", "1000"))["id"]
    void(boss, void(boss, hand, chips="pending")["void"]["id"])

    assert (game.tray(), owed(boss)) == ("31020.00", [])


@pytest.mark.slow
def test_chips_handed_back_for_a_void_are_owed_once_it_is_taken_back(game, boss):
    game.sit(1, "Mei")
    hand = game.deal(BANKER_WINS, (1, "player", "1000"))["id"]
    boss.post("/tables/BAC-1/count", chips=as_chips(game.tray()))
    void(boss, void(boss, hand, chips="put_right")["void"]["id"])

    assert (game.tray(), owed(boss)) == ("30020.00", [("Mei", None, "1000.00")])
    assert "over_short" not in journal("14")


@pytest.mark.parametrize("kind", ["patron_sat", "shoe_started"])
def test_a_hand_is_not_put_back_into_what_is_void(game, boss, kind):
    game.sit(1, "Mei")
    hands_void = void(boss, game.deal(BANKER_WINS, (1, "banker", "1000"))["id"])["void"]["id"]
    void(boss, last_entry(boss, kind))

    assert refusal(boss, hands_void, "void")["code"] == "earlier_entry_void"


@pytest.mark.slow
def test_credit_left_follows_a_write_off_that_shrank_and_was_then_corrected(game, boss, cage):
    lend(game, boss, "20000")
    cage.post("/cage/marker-payments", patron="Mei", amount="1000")
    payment, written_off = last_entry(boss, "marker_repaid"), write_off(boss)
    correct(boss, payment, amount="10000")
    correct(boss, written_off, amount="9000")

    assert (owed(boss), boss.get("/patrons/Mei")["credit_left"]) == ([("Mei", 1, "1000.00")], "10000.00")


@pytest.mark.slow
def test_a_marker_moved_to_a_patron_with_no_seat_takes_the_wrong_one_off_the_cash_list(clock, game, boss, auditor):
    marker = lend(game, boss, "20000")
    boss.post("/patrons", patron="Bo")
    game.close()
    correct(boss, marker, patron="Bo")

    assert report(clock, auditor, "14", "15 07:00")["cash_watch"]["rows"] == []


@pytest.mark.slow
def test_a_cut_card_is_voided_in_its_own_shoe_though_a_void_shoe_came_between(game, boss):
    game.deal(BANKER_WINS)
    game.do("shoe/end")
    game.do("shoe/start")
    void(boss, last_entry(boss, "shoe_started"))
    void(boss, last_entry(boss, "shoe_ended"))
    game.do("shoe/cut-card")
    void(boss, last_entry(boss, "cut_card_shown"))

    assert game.deal(PLAYER_WINS)["hands_left"] is None


def test_other_chips_than_the_cage_issued_go_back_to_the_cage(game, boss, cage, dealer):
    slip = correct(boss, issued_fill(boss, cage, 10), chips={"100": 1000})["replacement"]["id"]

    assert dealer.refused(f"/slips/{slip}/receive")["code"] == "slip_requested"


@pytest.mark.slow
def test_a_fill_that_arrived_but_was_voided_is_corrected_to_received(clock, game, boss, cage):
    boss.post(f"/slips/{issued_fill(boss, cage, 200)}/void", reason="So that we can close")
    game.close("50020")
    cage.post("/tables/BAC-1/drop", counted="0")
    clock("16 12:00")
    slips_void = last_entry(boss, "slip_voided")
    assert refusal(boss, slips_void, "void")["code"] == "slip_unfinished"

    page = Reader(boss).do(f"/ledger/entries/{slips_void}/correct", received="on", reason="It came")

    assert "Its chips did move, though no receipt was recorded: yes, not no." in page.text
    assert figures("14", "fills", "counted_win", "over_short") == ("20000.00", "0.00", "0.00")
    correct(boss, last_entry(boss, "fill_received"), chips={"100": 190})
    assert figures("14", "fills", "counted_win", "over_short") == ("19000.00", "1000.00", "1000.00")
    assert not Entry.objects.filter(gaming_day="2026-03-16").exists()


def test_a_slip_voided_by_mistake_waits_again(game, boss, cage, dealer):
    cage.post(f"/slips/{issued_fill(boss, cage, 10)}/void", reason="Wrong table")
    slip = void(boss, last_entry(boss, "slip_voided"))["replacement"]["id"]
    dealer.post(f"/slips/{slip}/receive")

    assert game.tray() == "31020.00"


@pytest.mark.slow
def test_swapped_box_counts_are_put_right_by_way_of_a_void(game, boss, cage):
    game.sit(1, buy_in="1000")
    boss.post("/tables/BAC-1/count", chips=as_chips(game.tray()))
    game.do("seats/1/buy-in", amount="3000")
    game.close()
    first = cage.post("/tables/BAC-1/drop", box=1, counted="3000") and last_entry(boss, "box_counted")
    second = cage.post("/tables/BAC-1/drop", box=2, counted="1000") and last_entry(boss, "box_counted")
    assert refusal(boss, first, "correct", box=2)["entries"] == [second]

    seconds_void = void(boss, second)["void"]["id"]
    correct(boss, first, box=2)
    correct(boss, seconds_void, box=1)

    assert figures("14", "drop", "over_short") == ("4000.00", "0.00")


@pytest.mark.slow
def test_an_old_count_is_not_put_back_over_a_newer_one(game, boss, cage):
    game.close()
    cage.post("/tables/BAC-1/drop", counted="900")
    counts_void = void(boss, last_entry(boss, "box_counted"))["void"]["id"]
    cage.post("/tables/BAC-1/drop", counted="1000")

    assert refusal(boss, counts_void, "void")["code"] == "box_counted"


@pytest.mark.slow
def test_a_counter_signs_a_correction_of_their_count_only_if_its_total_changed(game, boss, cage):
    game.close()
    cage.post("/tables/BAC-1/drop", counted="400")
    same = correct(boss, last_entry(boss, "box_counted"), occurred_at="2026-03-14T20:00:30Z")["replacement"]["id"]
    assert cage.refused(f"/counts/{same}/sign")["code"] == "own_count"

    cage.post(f"/counts/{correct(boss, same, counted='40')['replacement']['id']}/sign")


@pytest.mark.slow
def test_the_exceptions_give_what_an_amount_was_corrected_to(clock, game, boss, cage, auditor):
    lend(game, boss, "20000")
    cage.post("/cage/marker-payments", patron="Mei", amount="1")
    correct(boss, last_entry(boss, "marker_repaid"), amount="20000")

    (listed,) = report(clock, auditor, "14", "15 07:00")["exceptions"]
    assert (listed["amount"], listed["corrected_to"], listed["by"]) == ("1.00", "20000.00", "boss")


@pytest.mark.parametrize(
    ("kind", "time"),
    [
        *(("marker_repaid", "20:30"), ("written_off", "20:30"), ("hand", "20:30"), ("buy_in", "20:30")),
        *(("marker_issued", "20:30"), ("patron_left", "21:30"), ("shoe_ended", "21:30"), ("buy_in", "23:30")),
        *(("patron_sat", "22:30"), ("shoe_started", "22:30"), ("marker_issued", "22:30"), ("hand", "23:30")),
    ],
)
def test_no_time_puts_events_out_of_order(clock, game, boss, cage, kind, time):
    clock("14 21:00")
    lend(game, boss, "2000")
    clock("14 22:00")
    game.do("seats/1/buy-in", amount="100")
    game.deal(BANKER_WINS, (1, "player", "100"))
    cage.post("/cage/marker-payments", patron="Mei", amount="100")
    write_off(boss)
    clock("14 23:00")
    game.leave(1)
    clock("14 23:45")
    game.do("shoe/end")
    when = {"dealt_at" if kind == "hand" else "occurred_at": f"2026-03-14T{time}:00Z"}

    assert refusal(boss, last_entry(boss, kind), "correct", **when)["code"] == "time_out_of_order"


@pytest.mark.slow
def test_an_alert_goes_with_the_miskeyed_closer_and_is_raised_once_for_one_loss(clock, boss, dealer, cage, auditor):
    table = Game("BAC-1", boss, dealer).start({"100": 200})
    closer = table.close("200000")["id"]
    clock("15 07:00")
    table.start({"100": 200}).close()
    (alert,) = report(clock, auditor, "15", "16 07:00")["alerts"]
    correct(boss, table.opener["id"], chips={"100": 100, "25": 400})
    assert report(clock, auditor, "15", "16 08:00")["alerts"] == [alert]

    correct(boss, closer, chips={"100": 200})

    assert report(clock, auditor, "15", "16 09:00")["alerts"] == []
    assert report(clock, auditor, "16", "17 07:00")["earlier_alerts"] == []
    assert auditor.get("/alerts", open="true")["alerts"] == []
    assert "Withdrawn" in Reader(auditor).open(f"/reports/alerts/{alert['id'][1:]}").text


@pytest.mark.slow
def test_a_hand_that_the_first_release_corrected_keeps_its_place_before_a_write_off(game, boss, monkeypatch):
    game.sit(1, "Bo")
    first, second = (game.deal(BANKER_WINS, (1, "banker", stake))["id"] for stake in ("200", "1000"))
    game.leave(1, paid="0")
    write_off(boss)
    with monkeypatch.context() as as_then:
        post = Journal.post
        as_then.setattr(Journal, "post", lambda *args, corrects=None, **more: post(*args, **more))
        correct(boss, second, player_cards=["K", "5"])

    correct(boss, first, bets=[{"seat": 1, "on": "banker", "amount": "100"}])

    assert (owed(boss), figures("14", "commission_written_off")) == ([], ("55.00",))

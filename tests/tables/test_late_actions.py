"""An action that arrives late lands where it would have, with its own time."""

from datetime import date

import pytest

from casino.core.models import GamingDay
from ledger.models import Entry
from reports.nightly.sections.exceptions import exceptions_on
from tables.models import BuyIn, CommissionPayment, Departure, Discard, Shoe
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, Staff, as_chips, at, findings, hand, hold


def figures(*names):
    totals = hold("--from", "2026-03-14", "--to", "2026-03-14")["totals"]
    return [totals[name] for name in names]


def warnings():
    assert findings(level="fault") == []
    return sorted({each["code"] for each in findings()} - {"count_unsigned", "count_missing"})


@pytest.fixture
def game(clock, game):
    game.position = game.sit(1, "P1")
    clock("14 20:05")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    return game


@pytest.mark.slow
def test_a_buy_in_and_commission_that_a_count_found_clear_its_difference(clock, game, boss, cage):
    clock("14 21:00")
    boss.post(f"{game.path}/count", chips=as_chips("29330"), change_box=False)
    clock("14 22:00")
    boss.post(f"{game.path}/count", chips=as_chips("29330"))
    cage.post(f"{game.path}/drop", counted="500")
    clock("15 09:00")
    Staff("relief", "dealer").post(f"{game.path}/dealer")
    buy_in = game.do("seats/1/buy-in", amount="5000", occurred_at=at("20:10"))["buy_in_id"]
    game.do("seats/1/commission", amount="1", occurred_at=at("20:15"))

    entry = Entry.objects.get(pk=buy_in)
    assert (str(entry.gaming_day), entry.custodian.username, game.tray()) == ("2026-03-14", "dealer", "29330.00")
    boss.post(f"/entries/{buy_in}/correct", amount="500", reason="A zero too many")
    boss.post(f"/entries/{CommissionPayment.objects.get().pk}/correct", amount="10", reason="A zero too few")
    late = boss.refused(f"/entries/{BuyIn.objects.latest('pk').pk}/correct", occurred_at=at("21:30"), reason="Later")
    assert (late["code"], game.owed()) == ("time_out_of_order", {1: "0.00"})
    assert "over_short" not in warnings()
    assert (
        Entry.objects.filter(kind="restated", corrects__kind="tray_counted").values("corrects").distinct().count() == 1
    )


@pytest.mark.slow
def test_everything_lands_after_the_table_has_closed(clock, game, boss, cage):
    clock("14 23:00")
    game.do("shoe/end", paid={"1": "0"}), game.leave(1, paid="0")
    game.close(tray="29330")
    cage.post(f"{game.path}/drop", counted="500")
    clock("15 09:00")
    game.do("seats/1/buy-in", amount="500", occurred_at=at("20:10"))
    game.do("shoe/burn", unseen=2, occurred_at=at("20:11"))
    game.do("shoe/misdeal", cards="K 3", reason="Fell", shoe=1, occurred_at=at("20:12"))
    game.do("shoe/cut-card", occurred_at=at("20:13"))
    left = game.do("seats/1/leave", chips_out="690", occurred_at=at("20:20"))

    assert (left["commission_collected"], Shoe.objects.get().last_hand, Discard.objects.count()) == ("10.00", 3, 2)
    departure = Departure.objects.get()
    assert (f"{departure.occurred_at:%H:%M}", departure.chips_out_minor) == ("20:20", 690_00)
    assert figures("drop", "over_short", "commission_collected") == ["500.00", "0.00", "10.00"]
    assert warnings() == ["entered_after_count"]
    boss.post(f"/entries/{CommissionPayment.objects.latest('pk').pk}/correct", amount="4", reason="Paid less")
    assert figures("over_short", "commission_collected") == ["6.00", "4.00"]
    for kind in ("buy_in", "cut_card_shown", "commission_collected"):
        entry = Entry.objects.filter(kind=kind).latest("pk")
        boss.post(f"/entries/{entry.pk}/void", reason="It did not happen")
    assert findings(level="fault") == []


def test_commission_that_someone_else_has_collected_since_leaves_a_refund(clock, game):
    clock("14 21:00")
    game.do("shoe/end")
    game.do("seats/1/commission", amount="10", occurred_at=at("20:10"))

    assert game.state()["seats"][0]["refund_owed"] == "10.00"
    assert game.refused("seats/1/commission", amount="10", occurred_at=at("20:11"))["code"] == "commission_out_of_range"
    assert warnings() == ["refund_owed"]


def test_a_late_action_is_not_charged_to_the_seats_next_patron(clock, game):
    clock("14 21:00")
    game.leave(1), game.sit(1, "P2")
    game.do("seats/1/buy-in", amount="500", occurred_at=at("20:10"))

    assert BuyIn.objects.get().position_id == game.position
    assert game.state()["seats"][0]["chips"] is None


@pytest.mark.parametrize(
    ("action", "body", "time", "code"),
    [
        ("seats/1/buy-in", {"amount": "5"}, "21:30", "dealt_in_future"),
        ("seats/1/buy-in", {"amount": "5"}, "19:00", "table_not_open"),
        ("seats/2/buy-in", {"amount": "5"}, "20:30", "seat_empty"),
        ("seats/1/leave", {}, "20:01", "played_since"),
        ("seats/1/sit", {}, "20:30", "seat_taken"),
        ("shoe/burn", {"unseen": 1, "shoe": 2}, "20:30", "dealt_before_shoe"),
        ("shoe/burn", {"unseen": 1, "shoe": 1}, "20:55", "dealt_after_shoe"),
        ("shoe/end", {}, "20:30", "played_since"),
    ],
)
def test_a_time_that_cannot_be_right_is_refused(clock, game, action, body, time, code):
    clock("14 20:50")
    game.do("shoe/end")
    clock("14 21:00")
    game.do("shoe/start")

    assert game.refused(action, **body, occurred_at=at(time))["code"] == code


def test_only_a_dealer_of_the_table_then_or_now_may_send_one(clock, game):
    clock("14 21:00")
    late = {"amount": "5", "occurred_at": at("20:10")}

    assert Staff("stranger", "dealer").refused(f"{game.path}/seats/1/buy-in", **late)["code"] == "not_your_table"


def test_a_late_hand_or_pass_moves_the_shoe_as_it_would_have(clock, boss, dealer):
    game = Game("BAC-2", boss, dealer, kind="full").start()
    for seat in (2, 5, 9):
        game.sit(seat)
    clock("14 20:30")
    game.leave(2), game.deal(TIE, number=2)
    # It went from 2 to 5 on this hand, so seat 2's leaving did not move it.
    assert game.deal(PLAYER_WINS, shoe=1, number=1, dealt_at=at("20:10"))["shoe_holder"] == 5
    assert game.do("shoe/pass", occurred_at=at("20:15"))["shoe_holder"] == 9
    assert game.deal(PLAYER_WINS, shoe=1, number=3, dealt_at=at("20:20"))["shoe_holder"] == 5


def test_commission_that_was_collected_since_can_be_paid_late_only_once(clock, game):
    clock("14 21:00")
    game.do("shoe/end")
    game.do("seats/1/commission", amount="6", occurred_at=at("20:30"))
    game.do("seats/1/commission", amount="4", occurred_at=at("20:20"))

    assert game.refused("seats/1/commission", amount="1", occurred_at=at("20:10"))["code"] == "commission_out_of_range"
    assert game.state()["seats"][0]["refund_owed"] == "10.00"


@pytest.mark.slow
def test_a_late_hand_that_explains_a_shortage_away_is_an_exception_and_needs_a_review(clock, game, cage):
    clock("14 22:00")
    game.close(tray="28830")
    cage.post(f"{game.path}/drop", counted="0")
    clock("15 03:00")
    game.deal(PLAYER_WINS, (1, "player", "1000", game.position), shoe=1, number=2, dealt_at=at("20:10"))

    assert (figures("over_short"), warnings()) == (["0.00"], ["entered_after_count"])
    listed = [(row.kind, row.by, str(row.amount)) for row in exceptions_on(date(2026, 3, 14))]
    assert listed == [("entered_after_count", "dealer", "-1000.00")]


def test_only_a_pit_boss_restates_the_box_of_a_signed_day(clock, game, boss, cage):
    clock("15 09:00")
    game.close(tray="29330")
    cage.post(f"{game.path}/drop", counted="500")
    GamingDay.objects.filter(day="2026-03-14").update(signed_off=True)
    late = {"amount": "500", "occurred_at": "2026-03-15T08:00:00Z"}

    assert game.refused("seats/1/buy-in", **late)["code"] == "wrong_role"
    assert boss.post(f"{game.path}/seats/1/buy-in", **late)["buy_in_id"]


def test_the_present_dealer_cannot_reach_back_past_a_close(clock, game, boss):
    clock("14 22:00")
    game.close()
    clock("20 20:00")
    boss.post(f"{game.path}/open", chips=as_chips(game.tray()))
    (relief := Staff("relief", "dealer")).post(f"{game.path}/dealer")
    late = hand(PLAYER_WINS, (1, "player", "500", game.position), shoe=1, number=2, dealt_at=at("20:10"))

    assert relief.refused(f"{game.path}/hands", **late)["code"] == "not_your_table"
    assert (
        relief.refused(f"{game.path}/seats/1/buy-in", amount="5", occurred_at=at("20:10"))["code"] == "not_your_table"
    )


def test_a_relieved_dealers_late_entries_neither_show_nor_replace_what_came_after(clock, game, boss):
    clock("14 20:30")
    (relief := Staff("relief", "dealer")).post(f"{game.path}/dealer")
    relief.post(f"{game.path}/seats/2/sit", patron="P2")
    relief.post(f"{game.path}/seats/1/leave", chips_out="200")

    assert game.deal(TIE, shoe=1, number=2, dealt_at=at("20:08"))["seats"] == []
    game.do("seats/1/leave", chips_out="99999", occurred_at=at("20:10"))
    assert Departure.objects.get().chips_out_minor == 200_00


def test_a_late_cut_card_or_move_must_fit_what_happened_since(clock, game):
    game.sit(2, "P2")
    clock("14 20:30")
    game.deal(TIE), game.deal(TIE), game.leave(2)
    clock("14 21:00")

    assert game.refused("shoe/cut-card", occurred_at=at("20:01"))["code"] == "played_since"
    assert game.refused("seats/1/move", to=2, occurred_at=at("20:10"))["code"] == "seat_taken"

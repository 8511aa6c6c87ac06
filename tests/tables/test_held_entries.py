"""What a dealer recorded and the books did not take waits for a pit boss, and is entered at most once."""

from datetime import date

import pytest

from casino.core.models import GamingDay
from ledger.models import Entry
from reports.nightly.sections.exceptions import exceptions_on
from tables.models import BuyIn, Hand, HeldEntry, Position
from tests.support.cast import BANKER_WINS, TIE, Game, Staff, findings, hand, hold

AT = "2026-03-14T20:10:00Z"
BUY_IN = {"amount": "500", "occurred_at": AT}
PROVISIONAL = 2**52 + 7


@pytest.fixture
def game(clock, game):
    game.position = game.sit(1, "P1")
    clock("14 21:00")
    return game


def deliver(game, route, request, *, key="k", by=None, **more):
    body = {"key": key, "route": route, "request": request, "cause": "refused", "detail": "Why"} | more
    return (by or game.dealer).post(f"{game.path}/held-entries", **body)


def decide(game, held, decision, **more):
    return game.boss.post(f"/held-entries/{held['id']}/{decision}", reason="Asked the dealer", **more)


def waiting():
    assert findings(level="fault") == []
    return sum(each["code"] == "entry_held" for each in findings())


@pytest.mark.slow
def test_any_dealer_delivers_it_once_and_a_pit_boss_books_it_after_the_close(clock, game, cage, auditor):
    game.close(tray="29520")
    cage.post(f"{game.path}/drop", counted="500")
    clock("15 09:00")
    held = deliver(game, "seats/1/buy-in", BUY_IN, by=Staff("stranger", "dealer"), keyed_by="dealer")
    assert (deliver(game, "seats/1/buy-in", BUY_IN), HeldEntry.objects.count(), waiting()) == (held, 1, 1)
    (listed,) = auditor.get("/held-entries", waiting="true")["held_entries"]
    facts = [listed[name] for name in ("keyed_by", "delivered_by", "gaming_day", "detail", "request")]
    assert facts == ["dealer", "stranger", "2026-03-14", "Why", BUY_IN]

    booked = decide(game, held, "book")
    assert (booked["state"], booked["result_id"], waiting()) == ("booked", BuyIn.objects.get().pk, 0)
    assert hold("--from", "2026-03-14", "--to", "2026-03-14")["totals"]["over_short"] == "0.00"
    assert [(row.kind, str(row.amount)) for row in exceptions_on(date(2026, 3, 14))] == [("held_booked", "500.00")]
    assert game.boss.refused(f"/held-entries/{held['id']}/book", reason="Again")["code"] == "already_decided"


@pytest.mark.parametrize("arrives", ["before it is held", "before it is booked", "after it is booked"])
def test_a_request_that_does_arrive_is_never_doubled(game, arrives):
    def arrive(when):
        if when == arrives:
            game.dealer.send(f"{game.path}/seats/1/buy-in", BUY_IN, key="k")

    arrive("before it is held")
    held = deliver(game, "seats/1/buy-in", BUY_IN, by=Staff("relief", "dealer"), keyed_by="dealer")
    arrive("before it is booked")
    state = decide(game, held, "book")["state"] if held["id"] else held["state"]
    arrive("after it is booked")

    assert (BuyIn.objects.count(), state) == (1, "booked" if arrives == "after it is booked" else "already_booked")


def test_a_hand_that_another_tablet_entered_too_is_not_held(game):
    same = hand(BANKER_WINS, (1, "banker", "200", game.position), shoe=1, number=1, dealt_at=AT)
    stored = game.do("hands", **same)

    assert deliver(game, "hands", same) == {"id": None, "state": "already_booked", "result_id": stored["id"]}


@pytest.mark.slow
def test_the_reason_covers_a_broken_limit_and_a_taken_number_can_be_changed(game):
    game.deal(TIE), game.do("shoe/end")
    held = deliver(
        game, "hands", hand(BANKER_WINS, (1, "banker", "6000", game.position), shoe=1, number=1, dealt_at=AT)
    )
    assert game.boss.refused(f"/held-entries/{held['id']}/book", reason="Seen")["code"] == "hand_exists"

    decide(game, held, "book", changes={"number": 2})
    assert (Hand.objects.get(number=2).entry.memo, game.owed(), waiting()) == ("Asked the dealer", {1: "300.00"}, 0)


def test_a_dismissed_entry_stays_out_until_it_is_booked_after_all(game):
    held = deliver(game, "seats/1/buy-in", BUY_IN, cause="discarded")
    assert (decide(game, held, "dismiss")["state"], waiting()) == ("dismissed", 0)
    assert game.dealer.send(f"{game.path}/seats/1/buy-in", BUY_IN, key="k").status_code == 422
    assert [row.kind for row in exceptions_on(date(2026, 3, 14))] == ["held_dismissed"]

    assert (decide(game, held, "book")["state"], BuyIn.objects.count()) == ("booked", 1)


@pytest.mark.slow
def test_a_whole_visit_and_shoe_are_booked_into_a_table_that_has_closed(clock, game, cage):
    clock("14 21:10")
    game.do("shoe/end")
    clock("14 23:00")
    game.close(tray="29330")
    cage.post(f"{game.path}/drop", counted="500")
    clock("15 09:00")
    bet = (2, "banker", "200", PROVISIONAL)
    requests = [
        ("seats/2/sit", {"patron": "P2", "buy_in": "500", "occurred_at": "2026-03-14T21:20:00Z"}),
        ("shoe/start", {"occurred_at": "2026-03-14T21:21:00Z"}),
        ("hands", hand(BANKER_WINS, bet, shoe=2, number=1, dealt_at="2026-03-14T21:30:00Z")),
        ("shoe/end", {"shoe": 2, "paid": [{"seat": 2, "position": PROVISIONAL, "amount": "4"}]}),
        ("seats/2/leave", {"position": PROVISIONAL, "paid": "6", "occurred_at": "2026-03-14T21:50:00Z"}),
    ]
    requests[3][1]["occurred_at"] = "2026-03-14T21:40:00Z"
    first = deliver(game, *requests[0], provisional_position=PROVISIONAL)
    others = [deliver(game, *request, key=request[0]) for request in requests[1:]]
    assert game.boss.refused(f"/held-entries/{others[-1]['id']}/book", reason="Seen")["code"] == "earlier_entry_held"
    for held in (first, *others):
        decide(game, held, "book")

    totals = hold("--from", "2026-03-14", "--to", "2026-03-14")["totals"]
    assert [totals[name] for name in ("over_short", "actual_win", "commission_collected")] == [
        "0.00",
        "-190.00",
        "10.00",
    ]
    assert (f"{Position.objects.get(seat='2').departure.occurred_at:%H:%M}", waiting()) == ("21:50", 0)
    assert (game.state()["seats"], game.state()["shoe"]) == ([], None)
    for kind in ("patron_left", "shoe_ended"):
        last = Entry.objects.filter(kind=kind).latest("pk")
        assert game.boss.refused(f"/entries/{last.pk}/void", reason="Stayed on")["code"] == "later_entries"


def test_one_for_an_empty_seat_is_booked_at_the_right_one_though_it_came_under_its_own_key(game):
    delivery = {"key": "k", "route": "seats/4/buy-in", "request": BUY_IN | {"position": 999}, "cause": "refused"}
    held = game.dealer.send(f"{game.path}/held-entries", delivery, key="k").json()
    assert game.boss.refused(f"/held-entries/{held['id']}/book", reason="Seen")["code"] == "position_not_here"

    assert decide(game, held, "book", changes={"seat": 1})["state"] == "booked"
    assert BuyIn.objects.get().position_id == game.position


def test_a_request_that_its_route_cannot_read_is_held_all_the_same(game):
    held = deliver(game, "shoe/burn", {"cards": "X\0\ud800", "unseen": 1.5, "occurred_at": "never"})
    assert game.boss.refused(f"/held-entries/{held['id']}/book", reason="Seen")["status"] in (400, 422)
    assert game.boss.get("/held-entries")["held_entries"][0]["request"]["cards"] == "X\0?"

    assert decide(game, held, "book", changes={"cards": "K", "unseen": 1})["state"] == "booked"
    refusal = game.refused("held-entries", key="other", route="close", request={}, cause="refused")
    assert "not an action that can be held" in refusal["detail"]


def test_a_held_seatings_card_is_not_under_its_seal(game):
    held = deliver(game, "seats/2/sit", {"patron": "CARD-7781", "occurred_at": AT})

    assert "CARD-7781" not in str(HeldEntry.objects.values_list(*HeldEntry.sealed).get())
    assert decide(game, held, "book")["request"]["patron"] == Position.objects.get(seat="2").patron.card == "CARD-7781"


def test_a_strangers_entry_names_them_and_moves_no_shoe(clock, boss, dealer):
    game = Game("BAC-2", boss, dealer, kind="full").start()
    game.sit(2), game.sit(5)
    clock("14 20:30")
    deliver(game, "shoe/pass", {}, by=Staff("stranger", "dealer"), keyed_by="boss")

    assert game.state()["shoe_holder"] == 2
    assert ["keyed by boss and delivered by stranger" in each["message"] for each in findings()].count(True) == 1


def test_one_keyed_on_a_signed_day_is_filed_under_today(clock, game):
    clock("16 12:00")
    GamingDay.objects.filter(day="2026-03-14").update(signed_off=True)
    held = deliver(game, "seats/1/buy-in", BUY_IN)
    assert (str(Entry.objects.get(pk=held["id"]).gaming_day), waiting()) == ("2026-03-16", 1)

    decide(game, held, "book")
    assert str(BuyIn.objects.get().entry.gaming_day) == "2026-03-14"


@pytest.mark.slow
def test_a_shoe_is_booked_after_the_next_one_has_begun(clock, game, boss):
    game.do("shoe/end")
    clock("14 22:00")
    game.do("shoe/start")
    start = deliver(game, "shoe/start", {"occurred_at": "2026-03-14T21:10:00Z"})
    dealt = hand(BANKER_WINS, (1, "banker", "200", game.position), shoe=2, number=1, dealt_at="2026-03-14T21:20:00Z")
    decide(game, start, "book"), decide(game, deliver(game, "hands", dealt, key="hand"), "book")
    game.deal(TIE)

    assert sorted(Hand.objects.values_list("shoe__number", "winner")) == [(2, "tie"), (3, "banker")]
    assert (game.state()["shoe"]["number"], game.owed(), waiting()) == (2, {1: "10.00"}, 0)
    end = Entry.objects.filter(kind="shoe_ended").latest("pk")
    assert boss.refused(f"/entries/{end.pk}/void", reason="Went on")["code"] == "later_entries"


def test_what_follows_a_dismissed_seating_goes_to_whoever_had_the_seat(game):
    seating = deliver(game, "seats/1/sit", {"occurred_at": AT}, provisional_position=PROVISIONAL)
    buy_in = deliver(game, "seats/1/buy-in", BUY_IN | {"position": PROVISIONAL}, key="buy-in")
    decide(game, seating, "dismiss"), decide(game, buy_in, "book")

    assert BuyIn.objects.get().position_id == game.position
    again = deliver(game, "seats/1/sit", {"patron": "p1", "occurred_at": AT}, key="again")
    assert again == {"id": None, "state": "already_booked", "result_id": game.position}


def test_a_hand_that_was_booked_under_another_number_is_not_booked_twice(game):
    game.deal(TIE)
    dealt = hand(BANKER_WINS, (1, "banker", "200", game.position), shoe=1, number=1, dealt_at=AT)
    first, copy = deliver(game, "hands", dealt), deliver(game, "hands", dealt, key="copy")
    decide(game, first, "book", changes={"number": 2})

    assert decide(game, copy, "book", changes={"number": 3})["state"] == "already_booked"


def test_a_booked_leavings_payment_can_be_voided(game):
    game.deal(BANKER_WINS, (1, "banker", "200", game.position), shoe=1, number=1, dealt_at=AT)
    game.leave(1, paid="0")
    held = deliver(game, "seats/1/leave", {"paid": "10", "occurred_at": "2026-03-14T20:20:00Z"})
    payment = decide(game, held, "book")["result_id"]

    game.boss.post(f"/entries/{payment}/void", reason="Not paid")
    assert [debt["amount"] for debt in game.boss.get("/debts")["debts"]] == ["10.00"]


@pytest.mark.parametrize(("decision", "refund"), [("book", "0.00"), ("dismiss", "300.00")])
def test_commission_on_a_kept_hand_does_not_hold_up_the_shoes_end(game, decision, refund):
    game.deal(BANKER_WINS, (1, "banker", "100"))
    over_the_limit = hand(BANKER_WINS, (1, "banker", "6000", game.position), shoe=1, number=2, dealt_at=AT)
    held = deliver(game, "hands", over_the_limit, cause="kept")
    assert game.refused("shoe/end", owed={"1": "306"})["code"] == "commission_changed"

    assert game.do("shoe/end", owed={"1": "305"})["collected"][0]["amount"] == "305.00"
    assert game.refused("seats/1/commission", amount="300")["code"] == "commission_out_of_range"
    decide(game, held, decision)
    assert (game.owed(), game.state()["seats"][0]["refund_owed"], waiting()) == ({1: "0.00"}, refund, 0)

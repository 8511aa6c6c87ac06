"""What the pit boss sees of a held entry, and can change before booking it."""

import pytest

from tables.models import Bet, BuyIn
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, findings, hand


def hold(game, route, request):
    held = game.do("held-entries", key="k", route=route, request=request, cause="kept", detail="Above the maximum.")
    return f"/hands/held/{held['id']}/book"


def test_a_miskeyed_bet_is_put_right_as_its_hand_is_booked(game, boss):
    for seat in (1, 2, 3):
        game.sit(seat)
    bets = (1, "banker", "20000"), (2, "player", "50"), (3, "tie", "5")
    book, pit = hold(game, "hands", hand(BANKER_WINS, *bets, shoe=1, number=1)), Reader(boss)
    assert "Seat 3: 5.00 on Tie. Above the maximum. Reason" in pit.open(book).text

    done = pit.do(book, reason="A zero too many", **{"bet-0": "2,000", "bet-1": "", "bet-2": "5"})

    edits = "Seat 1, Banker: from 20,000.00 to 2,000.00. Seat 2, Player: from 50.00 to nothing."
    assert f"at the time when it happened. {edits} Held entries" in done.text
    assert f"Booked: A zero too many ({edits})" in done.text
    assert list(Bet.objects.order_by("pk").values_list("wager", "stake_minor")) == [("banker", 2000_00), ("tie", 5_00)]
    assert findings(level="fault") == []


def test_a_miskeyed_buy_in_is_put_right_as_its_seating_is_booked(game, boss):
    Reader(boss).do(hold(game, "seats/1/sit", {"buy_in": "50000"}), reason="Two zeros too many", buy_in="500")

    assert BuyIn.objects.get().amount_minor == 500_00


@pytest.mark.parametrize(("action", "name"), [("buy-in", "Buy-in"), ("commission", "Commission")])
def test_a_booking_is_named_by_the_amount_that_was_booked(game, boss, action, name):
    position = game.sit(1)
    game.deal(BANKER_WINS, (1, "banker", "1000"))
    book = hold(game, f"seats/1/{action}", {"position": position, "amount": "500"})

    done = Reader(boss).do(book, reason="Miskeyed " * 55, amount="50")

    assert f"{name} of 50.00 (seat 1) goes into the books" in done.text


def test_a_count_says_that_a_held_entry_may_explain_its_difference(clock, game, boss):
    bet = {"seat": 1, "position": game.sit(1), "on": "banker", "amount": "6000"}
    game.deal(BANKER_WINS, (1, "player", "80"))
    book = hold(game, "hands", hand(BANKER_WINS, shoe=1, number=2) | {"bets": [bet]})
    clock("14 21:00")
    pit = Reader(boss)

    count = pit.send(pit.open("/floor/tables/BAC-1/count"), chips_10000="241")

    assert "which is 6,000.00 short" in count.text
    assert count.alerts[0].startswith("1 held entry is not in the books")
    pit.confirm(count)
    assert "Over/short, BAC-1 +6,000.00 0.00" in pit.send(pit.open(book), reason="Agreed").text

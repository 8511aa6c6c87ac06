"""Correct and Void act on the patrons whom they name."""

import pytest

from tables.credit import debts
from tables.models import Bet, BuyIn
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, Game, hold, run

PLAYER_WON = {"player_cards": "A 7", "banker_cards": "Q 3", "reason": "Misread"}


def adjustments():
    return [(debt.patron, debt.amount_minor) for debt in debts.describe(debts.open_debts_of(kind="adjustment"))]


@pytest.fixture
def full_table(boss, dealer):
    """The address of Correct for a hand on which 14 patrons lost 100 each, and each seat's position."""
    game = Game("BAC-1", boss, dealer, kind="full").start()
    seats = range(1, 15)
    positions = {seat: game.sit(seat, f"P{seat}") for seat in seats}
    hand = game.deal(BANKER_WINS, *((seat, "player", "100") for seat in seats))["id"]
    game.leave(5)
    return f"/hands/{hand}/correct", positions


@pytest.mark.slow
def test_ticking_one_patron_never_opens_debts_with_the_others(boss, full_table):
    url, positions = full_table
    pit = Reader(boss)
    page = pit.send(pit.open(url), **PLAYER_WON, chips="pending", pending=positions[5])
    assert "This would open a debt with every patron" in " ".join(page.alerts)
    assert page.promised is None

    page = pit.send(page, chips="put_right")
    assert "Seat 5 (P5), who has left" in page.text
    assert "Seat 4 (P4) is due 200.00. A debt opens: Seat 5 (P5) is owed 200.00." in page.text
    pit.confirm(page)
    assert adjustments() == [("P5", -200_00)]


@pytest.mark.slow
def test_the_summary_names_every_debt_that_will_open(boss, full_table):
    url, positions = full_table
    pit = Reader(boss)
    page = pit.send(pit.open(url), **PLAYER_WON, chips="record_wrong", pending=positions[2])
    assert "A debt opens: Seat 2 (P2) is owed 200.00." in page.text
    assert page.text.count("A debt opens:") == 1

    page = pit.send(pit.open(url), **PLAYER_WON, chips="pending")
    assert page.text.count("A debt opens:") == 14
    pit.confirm(page)
    assert len(adjustments()) == 14


def test_patrons_at_and_behind_one_seat_are_told_apart(boss, game):
    seated = game.sit(5, "P1001")
    carded, first, second = (game.sit(5, card, behind=True, buy_in="500") for card in ("P2002", None, None))
    bets = [(5, "player", "100", position) for position in (seated, carded, first, second)]
    pit = Reader(boss)
    page = pit.send(pit.open(f"/hands/{game.deal(BANKER_WINS, *bets)['id']}/correct"), **PLAYER_WON)
    assert (
        "Seat 5 (P1001) is due 200.00. Behind seat 5 (P2002) is due 200.00. "
        f"Behind seat 5 (visit {first}) is due 200.00. Behind seat 5 (visit {second}) is due 200.00."
    ) in page.text
    void = pit.open(f"/ledger/entries/{BuyIn.objects.get(position=carded).pk}/void")
    assert "Behind seat 5 (P2002), 500.00" in void.text


@pytest.mark.slow
def test_a_bet_is_moved_between_a_seat_and_a_patron_behind_it(boss, game):
    seated, behind = game.sit(5, "P1001"), game.sit(5, "P2002", behind=True)
    hand = game.deal(BANKER_WINS, (5, "player", "100"))["id"]
    pit = Reader(boss)
    page = pit.do(f"/hands/{hand}/correct", reason="Wrong patron", **{"bet-0-seat": f"5 #{behind}"})
    assert "Taken out: Seat 5 (P1001), 100.00 on Player. Put in: Behind seat 5 (P2002), 100.00 on Player." in page.text
    pit.do(page.link("Correct"), reason="Right the first time", **{"bet-0-seat": "5"})
    assert list(Bet.objects.order_by("pk").values_list("position", flat=True)) == [seated, behind, seated]


@pytest.mark.slow
def test_a_hands_time_is_corrected(clock, boss, game):
    game.sit(1, "P1001")
    clock("14 20:30")
    hand = game.deal(BANKER_WINS, (1, "player", "100"))["id"]
    pit = Reader(boss)
    form = pit.open(f"/hands/{hand}/correct")
    assert "winner" not in form.values
    early = pit.send(form, reason="Slow tablet", dealt_at="2026-02-14 20:10")
    assert "Shoe 1 was started at 2026-03-14 20:00" in " ".join(early.alerts)

    page = pit.do(form.url, reason="Slow tablet", dealt_at="2026-03-14 20:10")
    assert "It was dealt at 2026-03-14 20:10:00, not 2026-03-14 20:30:00." in page.text


@pytest.mark.parametrize("typed", [{"winner": "player"}, PLAYER_WON])
def test_a_hand_with_only_a_winner_is_given_another_or_its_cards(boss, tmp_path, typed):
    (log := tmp_path / "log.csv").write_text("shoe,hand,winner,seat,bet,amount\n1,1,banker,1,banker,200\n")
    run("import_hands", str(log), "--table", "T1", "--day", "2026-03-13")
    page = Reader(boss).do(f"/hands/{Bet.objects.get().hand_id}/correct", **{"reason": "Misread"} | typed)

    assert "Hand 1 now reads: Player wins" in page.text
    assert hold("--from", "2026-03-13", "--to", "2026-03-13")["totals"]["actual_win"] == "200.00"


def test_a_corrected_count_asks_for_one_signature(boss, game):
    boss.post(f"/entries/{game.opener['id']}/correct", reason="Miskeyed", chips={"100": 100})
    assert Reader(boss).open("/floor").text.count("needs a second person's signature") == 1

"""The floor and a table's page."""

from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from casino.pit.views import floor
from tables import setup
from tables.custody import counts, slips
from tables.models import Slip
from tables.rules import TableRules
from tables.transaction import table_transaction
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, hold


def add_tables(boss, numbers):
    """Each is open, with an unsigned count and a fill on order. Every twentieth has play, too."""
    for number in numbers:
        if number % 20 == 0:
            game = Game(f"BAC-{number}", boss, boss).start()
            game.sit(1, f"P{number}", buy_in="500")
            game.deal(BANKER_WINS, (1, "banker", str(10 + number)))
            game.leave(1, paid="0")
            continue
        table = setup.create_table(code=f"BAC-{number}", actor=boss.user, table_rules=TableRules())
        with table_transaction(table, boss.user) as tx:
            counts.open_table(tx, {10_000: 100})
            slips.request_slip(tx, Slip.Kind.FILL, {10_000: 10})


@pytest.mark.slow
def test_the_floor_takes_as_many_queries_with_200_tables_as_with_5(clock, boss):
    reader, queries = Reader(boss), []
    reader.open("/floor")  # The first look also notes that the sign-in is in use.
    for numbers in (range(5), range(5, 200)):
        add_tables(boss, numbers)
        with CaptureQueriesContext(connection) as captured:
            assert f"Tables open {numbers.stop} " in reader.open("/floor").text
        queries.append(len(captured))
    assert queries[0] == queries[1]


def test_refreshes_share_a_reading_for_two_seconds_and_an_opened_page_never_does(boss, auditor, game, monkeypatch):
    timer = SimpleNamespace(monotonic=lambda: seconds)
    monkeypatch.setattr(floor, "time", timer)
    monkeypatch.setattr(floor, "_readings_by_language", {})
    first, second = Reader(boss), Reader(auditor, headers={"HX-Request": "true"})

    for seconds, reader, hand in ((0, first, 1), (1.9, second, 1), (2, second, 3), (2.1, first, 4)):
        game.deal(BANKER_WINS)
        assert f"Shoe 1, hand {hand} " in reader.open("/floor").text, seconds


def test_what_needs_the_pit_boss_comes_first(boss, auditor, cage, game, other_game):
    game.sit(1, "P1001", buy_in="16000")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, paid="0")
    boss.post("/tables/BAC-2/credits", chips={"100": 1})
    cage.post(f"/slips/{boss.post('/tables/BAC-2/fills', chips={'100': 50})['id']}/issue")

    page = Reader(boss).open("/floor")
    in_order = [
        "BAC-2 Fill 1, for 5,000.00, has been issued.",
        "BAC-1 The tray is low: 13,820.00, of 30,020.00 at opening.",
        "BAC-2 Credit 1, for 100.00, is waiting for the cage.",
        "1 IOU was left unpaid: 10.00.",
        "needs a second person's signature",
        "Tables open",
    ]
    assert sorted(in_order, key=page.text.index) == in_order
    assert {"Approve", "Fill"} <= dict(page.links).keys() - dict(Reader(auditor).open("/floor").links).keys()


def test_debts_left_by_a_correction_are_counted_and_listed(boss, game):
    for seat in (1, 2, 3):
        game.sit(seat, f"P{seat}")
    game.deal(BANKER_WINS, (3, "banker", "100"))
    game.leave(3, paid="0")
    wrong = game.deal(PLAYER_WINS, (1, "player", "100"), (2, "banker", "30"))["id"]
    boss.post(f"/hands/{wrong}/void", reason="Misdeal", chips="pending")
    reader = Reader(boss)
    page = reader.open("/floor")
    assert "Corrected hands left 2 debts to settle." in page.text
    listed = reader.open([url for words, url in page.links if words == "Debts"][-1])
    assert [words for words, _url in listed.links if words in ("P1", "P2", "P3")] == ["P1", "P2"]


def test_the_floor_agrees_with_the_report_to_the_cent(boss, game, other_game):
    for each in (game, other_game):
        each.sit(1)
        each.deal(PLAYER_WINS, (1, "player", "20"))  # 0.247 in theory, so the rounded figures add up to 0.50.
    assert hold()["totals"]["theo_win"] == "0.49"
    assert "Win today −40.00 Theoretical 0.49" in Reader(boss).open("/floor").text


def test_the_floor_gives_the_last_hand_by_its_number_even_after_a_void(boss, game):
    first = game.deal(BANKER_WINS)
    game.deal(PLAYER_WINS)
    boss.post(f"/hands/{first['id']}/void", reason="Dealt too soon.")
    assert "Shoe 1, hand 2" in Reader(boss).open("/floor").text


def test_a_table_shows_its_seats_and_its_figures_lead_to_the_ledger(boss, game):
    game.sit(2, "P1001", buy_in="1000")
    hand = game.deal(BANKER_WINS, (2, "banker", "200"))["id"]
    reader = Reader(boss)
    table = reader.follow(reader.open("/floor"), "BAC-1")
    assert "2 P1001 Chips ≈1,200 IOU 10.00" in table.text
    assert "Tray, BAC-1" in reader.follow(table, "28,820.00").text
    assert "Buy-in P1001 dealer – 1,000.00" in reader.follow(table, "1,000.00").text

    shoe = reader.follow(table, "−190.00", "Shoe 1")
    assert "Handle 200.00 Actual win −190.00" in shoe.text
    dealt = next(url for _words, url in shoe.links if url == f"/hands/{hand}")
    assert "Game win, BAC-1 Tray, BAC-1 200.00" in reader.follow(reader.open(dealt), f"Entry {hand}").text


def test_a_tray_below_zero_is_called_a_mistake_and_not_low(boss, game):
    game.sit(1, buy_in="500000")

    page = Reader(boss).open("/floor")

    assert "The books put −469,980.00 in the tray. Look for a miskeyed buy-in" in page.text
    assert "Fill" not in dict(page.links)
    assert "500,000.00" in Reader(boss).follow(page, "Audit trail").text

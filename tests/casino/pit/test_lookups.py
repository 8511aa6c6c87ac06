"""Finding hands, patrons and entries."""

import pytest

from casino.pit.lists import PER_PAGE
from tables.models import BuyIn
from tests.casino.pit.reader import Reader
from tests.casino.pit.scene import Scene
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, Staff, use_calendar


def hands_on(page):
    return [int(url.rpartition("/")[2]) for _words, url in page.links if url.removeprefix("/hands/").isdigit()]


def test_a_dispute_goes_from_a_time_and_seat_to_the_iou(clock, db):
    use_calendar("Asia/Macau", "06:00")
    boss = Staff("boss", "pit_boss")
    game = Game("BAC-1", boss, boss).start()
    game.sit(1, "P1001")
    game.sit(2)
    game.deal(BANKER_WINS, (1, "banker", "100"))
    clock("14 20:30")
    disputed = game.deal(("K 2 8", "3 Q"), (1, "banker", "200"), (2, "player", "50"))["id"]
    game.deal(PLAYER_WINS, (2, "player", "50"))

    reader = Reader(boss)
    found = reader.open("/hands", table="BAC-1", around="2026-03-15T04:25", seat="1")
    assert hands_on(found) == [disputed]
    hand = reader.follow(found, "2026-03-15 04:30:00")
    assert "Player 0 K 2 8 Banker 3 3 Q" in hand.text
    assert "stands" in hand.text
    assert "1 P1001 Banker 200.00 Won 1:1 200.00 10.00" in hand.text
    assert "Commission is 5% of each Banker win, rounded up to a multiple of 0.01." in hand.text
    iou = reader.follow(hand, "IOU, hand by hand").text
    assert "04:00:00 Shoe 1, hand 1 – +5.00 5.00 2026-03-15 04:30:00 Shoe 1, hand 2 – +10.00 15.00" in iou


@pytest.mark.slow
def test_times_are_the_casinos(clock, db, report_folder):
    use_calendar("Asia/Macau", "06:00")
    scene = Scene(clock)
    reader, addresses = Reader(scene.boss), scene.addresses()
    addresses["admin"] = f"/admin/ledger/entry/{scene.hand}/change/"
    for name in ("floor", "table", "cage", "slip", "marker", "hands", "hand", "shoe", "patron", "entries", "entry"):
        text = reader.open(addresses[name]).text
        assert "14:30" in text, name
        assert "06:30" not in text, name
    assert "2:30 p.m." in reader.open(addresses["admin"]).text


def test_a_time_in_the_repeated_hour_finds_the_hands_of_both(clock, boss, dealer):
    use_calendar("America/New_York", "06:00")
    clock("2026-11-01 05:00")
    game, dealt = Game("BAC-1", boss, dealer).start(), []
    for utc in ("05:30", "06:00", "06:30"):
        clock(f"2026-11-01 {utc}")
        dealt.append(game.deal(BANKER_WINS)["id"])
    assert hands_on(Reader(boss).open("/hands", around="2026-11-01T01:30")) == [dealt[2], dealt[0]]


@pytest.mark.parametrize(
    "query",
    [{"around": "soon"}, {"around": "0001-01-01T00:00"}, {"table": "BAC-9"}, {"first": "14/3"}, {"seat": "1" * 201}],
)
def test_a_filter_that_cannot_be_read_says_so_and_lists_nothing(boss, game, query):
    game.deal(BANKER_WINS)
    page = Reader(boss).open("/hands", **query)
    assert (page.status, len(page.alerts), hands_on(page)) == (200, 1, [])
    assert "Nothing matches." in page.text


def test_a_patron_is_found_by_name_or_card_and_rated_from_real_bets(clock, boss, cage, game):
    boss.post("/patrons", patron="P1001", name="Ἀθηνᾶ Test")
    game.sit(1, "P1001")
    game.sit(2, "P2002")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.deal(BANKER_WINS, (1, "player", "100"))
    clock("14 21:05")
    game.leave(1, paid="0")

    reader = Reader(boss)
    for typed in ("ἀθηνᾶ", "p100", "test 1001"):
        found = reader.open("/patrons", q=typed)
        assert "P2002" not in found.text
        patron = reader.follow(found, "P1001")
    assert "Visits 1 1 h 05 min Average bet 150.00 over 2 hands Theoretical win 3.35" in patron.text
    assert "Actual win −90.00" in patron.text
    assert "BAC-1 1 1 h 05 min 2 150.00 3.35 −90.00" in patron.text
    assert "Commission BAC-1 10.00" in patron.text
    assert len(hands_on(reader.follow(patron, "−90.00"))) == 2
    assert "Average bet" not in Reader(cage).open(patron.url).text


def test_the_audit_trail_says_who_did_what_and_why(boss, auditor, game):
    game.sit(3, "P1001", buy_in="500")
    buy_in = BuyIn.objects.get().pk
    boss.post(f"/buy-ins/{buy_in}/void", reason="Keyed twice")
    reader = Reader(auditor)
    assert "BAC-1 Buy-in voided P1001 boss Keyed twice 500.00" in reader.open("/ledger/entries", by="BOSS").text
    entry = reader.open(f"/ledger/entries/{buy_in}").text
    assert "Seat and patron 3, P1001" in entry
    assert "Voided by boss" in entry
    assert "Total 30,020.00 30,020.00" in reader.open("/ledger").text


@pytest.mark.slow
def test_long_lists_come_a_page_at_a_time(boss, cage):
    for number in range(PER_PAGE + 1):
        cage.post("/patrons", patron=f"P{number:03}")
        cage.post("/cage/opening-markers", patron=f"P{number:03}", amount="1")
    reader = Reader(boss)
    for url in ("/patrons", "/patrons/debts"):
        first = reader.open(url)
        assert f"P{PER_PAGE:03}" not in first.text
        assert f"P{PER_PAGE:03}" in reader.open(url + first.link("Next page")).text
        assert [reader.open(url, page=page).status for page in ("0", "x", "9" * 30, "99")] == [200] * 4

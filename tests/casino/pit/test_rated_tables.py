"""The floor, the counts and the cash of tables whose bets are not keyed."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tables.credit.markers import repay_at_table
from tables.models import Box, BuyIn, Marker, MarkerPayment, Patron, Table, TrayCount
from tables.transaction import table_transaction
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, RatedTable, findings, give_credit, hold

TABLE = "/floor/tables/BAC-9"


@pytest.fixture
def rated(clock, boss, dealer, cage):
    clock("14 18:00")
    give_credit("P1001", "50000", name="Mei Chan")
    return RatedTable("BAC-9", boss, dealer, cage, pit="Salon")


@pytest.fixture
def pit(rated, boss):
    return Reader(boss)


def test_the_floor_claims_no_tray_or_win_until_the_counts(pit, rated, boss, cage, clock):
    rated.rate("18:00", None, "100", patron="P1001", on="banker", cash_in="20000")
    rated.do("unpaid-commission", patron="P1001", amount="25")
    clock("14 18:30")
    floor = pit.open("/floor").text
    assert "Win today Not known yet 1 rated table to count" in floor
    # 30 hands of 100, at Banker's edge of 1.0579%.
    assert (
        "1 open rating P1001 100 a hand Tray Unknown until counted Recorded drop 20,000.00 Win Unknown until counted "
        "Theoretical, estimated 31.74"
    ) in floor
    assert "low" not in floor.lower()
    clock("14 18:45")
    assert "Tray Unknown until it is counted" in (table := pit.open(TABLE).text)
    assert "Rated theoretical 47.61 an estimate" in table

    rated.close("12000")
    assert "Tray 12,000.00 Recorded drop 20,000.00 Win Unknown until counted" in pit.open("/floor").text
    cage.post(f"{rated.path}/drop", counted="20500")
    assert hold()["totals"]["actual_win"] == "2525.00"
    assert "Win today +2,525.00 Rated theoretical" in pit.open("/floor").text


def test_the_floor_is_grouped_by_pit_and_keeps_exact_and_estimated_apart(pit, rated, other_game, boss, cage):
    RatedTable("RO-1", boss, boss, cage, game="roulette", pit="Main")
    other_game.sit(1)
    other_game.deal(("A 7", "Q 3"), (1, "player", "20"))
    floor = pit.open("/floor")
    assert "Win known so far −20.00 2 rated tables to count Theoretical 0.25 exact, from keyed bets" in floor.text
    assert "Rated theoretical – an estimate" in floor.text
    in_order = ["Main RO-1", "Salon BAC-9", "In no pit BAC-2"]
    assert sorted(in_order, key=floor.text.rindex) == in_order
    main = pit.follow(floor, "Main")
    assert "BAC" not in main.text
    roulette = pit.follow(main, "RO-1").text
    assert "House edge 1.5%" in roulette
    assert not [word for word in ("hoe", "Roads", "Seats", "Pay table", "ommission") if word in roulette]


@pytest.mark.slow
def test_the_floor_takes_as_many_queries_with_9_rated_tables_as_with_2(pit, boss, cage):
    queries = []
    pit.open("/floor")
    for numbers in (range(2), range(2, 9)):
        for number in numbers:
            table = RatedTable(f"BJ-{number}", boss, boss, cage, game="blackjack", pit=f"Pit {number}")
            table.rate("18:00", None, "25", patron=f"P{number}")
            boss.post(f"{table.path}/count", chips={"100": 299})
            cage.post(f"{table.path}/drop", counted="200")
        with CaptureQueriesContext(connection) as captured:
            assert f"Open ratings {numbers.stop} " in pit.open("/floor").text
        queries.append(len(captured))
    assert queries[0] == queries[1]


@pytest.mark.slow
def test_a_short_box_shows_on_the_floor_and_its_table_until_a_recount_finds_the_cash(pit, rated, boss, cage):
    rated.do("buy-ins", amount="1000")
    boss.post(f"{rated.path}/markers", patron="P1001", amount="2000")
    rated.close("28000")
    assert "short" not in pit.open("/floor").text
    counter = Reader(cage)
    counted = counter.do("/cage/boxes/BAC-9/1", counted="700")
    assert "BAC-9's box 1 of 2026-03-14 is counted at 700.00." in counted.text
    assert "300.00" not in counted.text
    assert [counter.open(url).status for url in ("/floor", TABLE)] == [403, 403]

    assert "Recorded drop 3,000.00 Win +1,000.00 Box short 300.00" in pit.open("/floor").text
    for url in ("/floor", TABLE):
        page = pit.open(url)
        assert "Box short 300.00 not taken off the win" in page.text
        assert "700.00" in pit.follow(page, "300.00").text
    counter.do("/cage/boxes/BAC-9/1", counted="950", reason="Notes stuck together")
    assert "Box short 50.00" in pit.open(TABLE).text
    counter.do("/cage/boxes/BAC-9/1", counted="1100", reason="More were stuck")
    assert "short" not in pit.open("/floor").text


def test_a_box_that_is_over_does_not_hide_one_that_is_short(game, boss, cage):
    game.sit(1, buy_in="500")
    game.deal(BANKER_WINS, (1, "player", "100"))
    for counted in ("400", "150"):
        boss.post("/tables/BAC-1/count", chips={"100": 296, "20": 1})
        cage.post("/tables/BAC-1/drop", counted=counted)
    assert "Box short 100.00" in Reader(boss).open("/floor/tables/BAC-1").text


def test_the_drop_is_net_of_markers_repaid_in_chips(pit, rated, boss):
    boss.post(f"{rated.path}/markers", patron="P1001", amount="2000")
    with table_transaction(Table.objects.get(), boss.user) as tx:
        repay_at_table(tx, Patron.objects.get(), 500_00, means=MarkerPayment.Means.CHIPS)
    for url in ("/floor", TABLE):
        page = pit.open(url)
        assert "Drop so far 1,500.00 as recorded, less markers repaid in chips" in page.text
        behind = pit.follow(page, "1,500.00").text
        assert all(words in behind for words in ("Change in drop", " −500.00", " 2,000.00"))


def test_a_rated_count_never_speaks_of_over_or_short(pit):
    rehearsal = pit.send(pit.open(f"{TABLE}/close"), chips_10000="179")
    assert "The tray holds 17,900.00. Play was rated, so the win is known once the box is counted." in rehearsal.text
    pages = [rehearsal, pit.confirm(rehearsal), pit.open(f"/cage/counts/{TrayCount.objects.latest('pk').pk}")]
    assert not [page.url for page in (*pages, pit.open("/cage/tray-counts")) if "12,100" in page.text]
    assert not [page.url for page in pages if "short" in page.text]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["count", "close"])
@pytest.mark.parametrize(
    ("answer", "promise", "tracking"),
    [("ratings", "Play was rated", Box.Tracking.RATED), ("bets", "which is 1,020.00 short", Box.Tracking.NO_PLAY)],
)
def test_a_count_with_no_keyed_bet_asks_which_it_was(game, boss, form, answer, promise, tracking):
    game.do("shoe/end")
    pit = Reader(boss)
    blank = pit.open(f"/floor/tables/BAC-1/{form}")
    assert "Which was it?" not in blank.text
    assert "as the books say" in pit.send(blank, chips_10000="300", chips_25="80").text

    asked = pit.send(blank, chips_10000="290")
    assert "The tray holds 1,020.00 less than the books say." in asked.text
    assert "Which was it?" in asked.text
    assert (asked.promised, asked.alerts) == (None, [])
    assert "80.00 more than the books say." in pit.send(blank, chips_10000="301").text
    assert promise in pit.confirm(pit.send(asked, tracking=answer)).text
    assert Box.objects.get(number=1).tracking == tracking


def test_a_count_with_keyed_bets_asks_nothing(game, boss):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "player", "100"))
    pit = Reader(boss)
    assert "1,120.00 short" in pit.send(pit.open("/floor/tables/BAC-1/count"), chips_10000="290").text


@pytest.mark.slow
def test_a_box_left_unanswered_needs_attention_and_the_cage_counts_it_blind(game, boss, cage):
    game.sit(1, buy_in="7531")
    game.close("21000")
    counter = Reader(cage)
    rehearsal = counter.send(counter.open("/cage/boxes/BAC-1/1"), counted="7000")
    assert "531" not in rehearsal.text + counter.confirm(rehearsal).text

    pit = Reader(boss)
    floor = pit.open("/floor")
    assert "took cash and has no keyed bet" in floor.text
    done = pit.do(floor.link("Answer"), tracking="ratings")
    assert (done.url, Box.objects.get().tracking) == ("/floor", Box.Tracking.RATED)
    assert "no keyed bet" not in done.text


@pytest.mark.slow
def test_a_dealer_takes_a_buy_in_and_enters_unpaid_commission_with_no_seat(pit, rated, dealer, cage):
    rated.do("dealer")
    rated.rate("18:00", None, "100", patron="P1001")
    at_table = Reader(dealer)
    at_table.confirm(at_table.send(at_table.open(f"{TABLE}/buy-in"), amount="300"))
    at_table.confirm(at_table.send(at_table.open(f"{TABLE}/buy-in"), present="P1001", amount="500"))
    owing = at_table.open(f"{TABLE}/unpaid-commission")
    assert "Say who the patron is." in at_table.send(owing, amount="15").alerts
    assert "but not both" in at_table.send(owing, present="P1001", card="P2", amount="15").alerts[-1]
    at_table.confirm(at_table.send(owing, card="%P1001?", amount="15"))

    assert "BAC-9 Unknown patron 300.00" in pit.open("/cage/buy-ins").text
    assert "300.00" not in (theirs := pit.open("/cage/buy-ins", patron="Mei").text)
    assert "BAC-9 P1001 500.00" in theirs
    assert "P1001 Commission BAC-9 15.00" in Reader(cage).open("/patrons/debts").text
    trail = pit.open("/ledger/entries", patron="P1001").text
    assert all(f"BAC-9 {what}" in trail for what in ("Rating", "Buy-in", "Commission left unpaid"))


def test_a_dealer_elsewhere_is_refused_and_sees_no_patron(rated, game, dealer):
    rated.rate("18:00", None, "100", patron="P1001")
    page = Reader(dealer).open(f"{TABLE}/buy-in")
    assert page.alerts == ["You are dealing at BAC-1; take BAC-9 first."]
    assert "P1001" not in page.html


def test_a_marker_needs_no_seat_and_promises_nothing_of_the_tray(pit):
    rehearsal = pit.send(pit.open(f"{TABLE}/marker"), card="P1001", amount="40000")
    assert "Tray, BAC-9 −40,000.00 –" in rehearsal.text
    slip = pit.confirm(rehearsal)
    assert "Table BAC-9" in slip.text
    assert "before Pitbook" not in slip.text
    assert "P1001 Mei Chan BAC-9" in pit.open("/cage/markers").text


@pytest.mark.slow
def test_what_has_no_seat_can_be_corrected_and_voided(pit, rated, boss):
    rated.do("buy-ins", patron="P1001", amount="500")
    boss.post(f"{rated.path}/markers", patron="P1001", amount="1000")
    rated.do("unpaid-commission", patron="P1001", amount="25")
    rated.close_with("29000", box="500")
    unpaid = boss.get("/entries", kind="unpaid_commission")["entries"][0]["id"]
    for entry, patron in ((BuyIn.objects.get().pk, ""), (Marker.objects.get().pk, "P1001"), (unpaid, "P1001")):
        page = pit.open(f"/ledger/entries/{entry}")
        assert "Patron P1001" in page.text
        fixed = pit.do(page.link("Correct"), patron=patron, amount_minor="50", reason="Miskeyed")
        assert "Amount: 50.00, not" in fixed.text
        assert "as if it had never been made" in pit.do(fixed.link("Void"), reason="Never happened").text
    assert findings(level="fault") == []
    assert hold()["totals"]["actual_win"] == "-500.00"


def test_a_rated_shoe_claims_no_handle(pit, rated):
    rated.do("shoe/start")
    hand = pit.open(f"/hands/{rated.do('hands', winner='banker')['id']}")
    assert "its bets were not keyed" in hand.text
    assert "0.00" not in pit.follow(hand, "Shoe 1").text


def test_the_first_run_leads_a_rated_table_to_its_supervisor(pit):
    assert pit.open("/floor").link("Go to the supervisor's page") == "/rate"

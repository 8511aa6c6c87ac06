import pytest

from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, RatedTable


def page_of(reader, card):
    return reader.follow(reader.open("/patrons"), card)


@pytest.mark.slow
def test_the_cage_runs_a_trip_from_deposit_to_settlement_sheet(clock, boss, cage):
    table, clerk = RatedTable("BAC-9", boss, boss, cage), Reader(cage)
    cage.post("/patrons", patron="Mei")
    slip = clerk.do(page_of(clerk, "Mei").link("Take front money"), amount="200,000", means="wire")
    assert "Front money held after this 200,000.00" in slip.text

    form = clerk.follow(slip, "Patron", "Open a trip")
    assert clerk.send(form, rolling_commission="3%").alerts[0].endswith("tick the box.")
    trip = clerk.follow(clerk.do(form.url, rolling_commission="1.1%"), "Trip")
    marker = Reader(boss).do("/floor/tables/BAC-9/marker", card="Mei", amount="100000")
    assert "Paid at once from front money 100,000.00" in marker.text
    clerk.do(trip.link("Sell rolling chips"), amount="450000")
    assert "Turnover after this 400,000.00" in clerk.do(trip.link("Take rolling chips back"), amount="50000").text
    clock("14 20:10")
    table.rate("20:00", "20:10", "5000", patron="Mei", on="banker")
    assert "Actual win – not known unless agreed Earned back so far 4,400.00" in clerk.open(trip.url).text

    sheet = clerk.do(trip.link("Settle"), actual_win="30000")

    assert "Turnover 400,000.00 The patron lost, as agreed 30,000.00 Rolling commission 4,400.00" in sheet.text
    trip = clerk.follow(sheet, "Trip")
    assert "House's net 25,600.00" in trip.text
    assert "This trip is inside that range. The range is an estimate." in trip.text
    assert "held after this 0.00" in clerk.do(page_of(clerk, "Mei").link("Return front money")).text
    assert "Cash today, net −100,000.00" in clerk.open("/cage/front-money").text


def test_the_cage_is_told_what_a_patron_owes_before_it_pays_them(clock, game, boss, cage):
    clerk = Reader(cage)
    game.sit(1, "Mei")
    trip = f"/cage/trips/{cage.post('/trips', patron='Mei', rolling_commission='1%')['id']}"
    assert "No bet has been keyed or rated on this trip yet." in clerk.open(trip).text
    cage.post("/cage/deposits", patron="Mei", amount="3000")
    marker = Reader(boss).send(Reader(boss).open("/floor/tables/BAC-1/marker"), amount="1000")
    assert "Front money, Mei −1,000.00 2,000.00" in marker.text
    game.deal(BANKER_WINS, (1, "banker", "1000"))

    for form in (clerk.open(f"{trip}/settle"), clerk.follow(page_of(clerk, "Mei"), "Return front money")):
        assert clerk.send(form).alerts == ["This patron owes 50.00 in Banker commission."]


@pytest.mark.slow
def test_a_large_rebate_waits_and_a_pit_boss_corrects_the_trip_from_its_pages(clock, game, boss, cage):
    clerk, pit_boss = Reader(cage), Reader(boss)
    game.sit(1, "Mei")
    trip = f"/cage/trips/{cage.post('/trips', patron='Mei', loss_rebate='20%')['id']}"
    hands = [game.deal(PLAYER_WINS, (1, "banker", "5000"))["id"] for _ in range(11)]
    assert "This trip is outside that range." in clerk.open(trip).text

    waiting = clerk.do(f"{trip}/settle")
    assert "pay 11,000.00 on a keyed loss of 55,000.00" in waiting.text
    assert "Waiting for a second person" in clerk.open(trip).text
    assert trip in dict(clerk.follow(clerk.open(trip), "View").links).values()
    boss.post(f"/approvals/{boss.get('/approvals')['approvals'][0]['id']}/approve")
    assert "Approved by boss" in clerk.follow(clerk.open(trip), "Settlement sheet").text

    boss.post(f"/hands/{hands[0]}/correct", player_cards=BANKER_WINS[0], banker_cards=BANKER_WINS[1], reason="Camera")
    done = pit_boss.do(pit_boss.open(trip).link("Correct the settlement"), reason="The hand was corrected")
    assert "then pays 9,050.00, not 11,000.00" in done.text
    done = pit_boss.do(pit_boss.open(trip).link("Correct"), loss_rebate="10%", reason="As agreed")
    assert "Paid back 4,525.00" in done.text

"""What the lists, slips and receipts say once an entry has been voided, corrected or written off."""

import pytest

from ledger.models import Entry
from tables.models import BoxCount, BuyIn, Marker, MarkerPayment, Patron, TrayCount, WriteOff
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS


@pytest.fixture
def teller(cage):
    return Reader(cage)


@pytest.fixture
def first_marker(clock, boss, game):
    """Mei has Marker 1 for 1,000 and Marker 2 for 2,000, against a limit of 5,000."""
    boss.post("/patrons", patron="P1001", name="Mei", credit_limit="5000")
    game.sit(1, "P1001")
    for amount in ("1000", "2000"):
        boss.post(f"{game.path}/seats/1/marker", amount=amount)
    return Marker.objects.get(number=1).pk


def pay(cage, amount, **more):
    cage.post("/cage/marker-payments", patron="P1001", amount=amount, **more)
    return MarkerPayment.objects.latest("pk").pk


def correct(boss, entry, **changes):
    return boss.post(f"/entries/{entry}/correct", reason="Mis-keyed", **changes)["replacement"]["id"]


@pytest.mark.slow
def test_a_voided_payment_is_marked_void_and_never_added_up(teller, boss, cage, first_marker):
    pay(cage, "100")
    wrong = pay(cage, "1300")
    Reader(boss).do(Reader(boss).open(f"/cage/payments/{wrong}").link("Void"), reason="Cheque was not signed")
    receipt = teller.open(f"/cage/payments/{wrong}").text
    assert "VOID boss, 2026-03-14 20:00:00: Cheque was not signed" in receipt
    assert "Marker 1 900.00 Marker 2 400.00" in receipt
    assert "Still owed" not in receipt
    payments = teller.open("/cage/payments").text
    assert "Cash today 100.00 " in payments
    assert "cage Void 1,300.00" in payments
    marker = teller.open(f"/cage/markers/{first_marker}").text
    assert "Paid 100.00 Balance 900.00" in marker
    assert "cage Void 900.00" in marker


@pytest.mark.slow
def test_a_corrected_payment_has_a_new_receipt(teller, boss, cage, first_marker):
    wrong, later = pay(cage, "1500"), pay(cage, "200")
    right = correct(boss, wrong, amount="150")
    receipt = teller.follow(teller.open(f"/cage/payments/{wrong}"), "This was corrected. Open what replaced it.")
    assert receipt.url == f"/cage/payments/{right}"
    assert (
        "Marker 1 850.00 150.00 Total, USD150.00 Still owed on all markers after this payment 2,850.00" in receipt.text
    )
    assert "Paid Marker 1 650.00 200.00 Total" in teller.open(f"/cage/payments/{later}").text
    assert f"Receipt {later}" not in teller.open("/cage/payments", marker=2).text
    assert "Cash today 350.00" in teller.open("/cage/payments").text


def test_payments_follow_a_corrected_marker(teller, boss, cage, first_marker):
    payment = pay(cage, "1500")
    right = correct(boss, first_marker, amount="100")
    markers = teller.open("/cage/markers").text
    assert "Balance of those found 600.00" in markers
    assert "Paid Corrected 100.00 0.00" in markers
    assert "Void 1,000.00 0.00" in markers
    assert "cage 100.00" in teller.open(f"/cage/markers/{right}").text
    assert "Marker 1 0.00 100.00 Marker 2 600.00 1,400.00" in teller.open(f"/cage/payments/{payment}").text
    was = teller.open(f"/cage/markers/{first_marker}")
    assert ("VOID" in was.text, "Settle" in dict(was.links)) == (True, False)
    assert "This marker is void" in teller.open(f"/cage/markers/{first_marker}/repay").text


@pytest.mark.slow
def test_an_overpaid_marker_is_refunded_from_its_row(teller, boss, cage, first_marker):
    pay(cage, "3000")
    correct(boss, first_marker, amount="100")
    assert "Settle" not in dict(teller.open("/cage/markers").links)
    pit = Reader(boss)
    assert "P1001 is paid 900.00" in pit.do(pit.open("/cage/markers", only="overpaid").link("Settle")).text


@pytest.mark.slow
def test_a_written_off_marker_uses_the_limit_and_can_be_recovered(teller, boss, cage, first_marker):
    pit, url = Reader(boss), f"/patrons/{Patron.objects.get().pk}"
    pay(cage, "2000", marker=2)
    pit.do(pit.open(url).link("Write off"), reason="Gone abroad")
    patron = teller.open(url)
    assert "Markers 0.00 owed Written off 1,000.00 and not recovered Credit left 4,000.00" in patron.text
    assert "4,000.00 of credit left" in pit.open("/floor/tables/BAC-1/marker").text
    assert teller.open(patron.link("Take a marker payment")).values["amount"] == ["1,000.00"]

    receipt = teller.do(teller.follow(patron, "1,000.00").link("Settle"), amount="300", means="wire").text
    assert "Marker 1 Recovery of 300.00 that was written off 700.00 300.00" in receipt
    assert "after this payment 700.00 Of which written off 700.00" in receipt
    marker = teller.open(f"/cage/markers/{first_marker}").text
    assert "Paid 300.00 Written off 700.00 Balance 0.00" in marker
    assert "Recovery of 300.00 300.00" in marker
    assert "700.00 written off" in teller.open("/cage/markers", only="written_off").text
    assert "Credit left 4,300.00" in teller.open(url).text


def test_a_written_off_iou_can_be_settled(boss, game):
    game.sit(1, "P1001")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, paid="0")
    pit = Reader(boss)
    pit.do(pit.open("/patrons/debts").link("Write off"), reason="Goodwill")
    done = pit.do(pit.open("/patrons/debts", written_off="on").link("Settle"))
    assert "P1001 pays 10.00 into the tray of BAC-1. 10.00 of it had been written off" in done.text
    assert "Nothing matches." in done.text


def test_a_count_shows_its_over_short_as_restated(boss, game):
    game.sit(1, "P1001", buy_in="1200")
    boss.post(f"{game.path}/count", chips={"100": 299}, tracking="bets")
    pit, url = Reader(boss), f"/cage/counts/{TrayCount.objects.latest('pk').pk}"
    assert "Against the books +1,080.00" in pit.open(url).text
    correct(boss, BuyIn.objects.get().pk, amount="100")
    assert "Against the books −20.00" in pit.open(url).text
    assert "29,900.00 −20.00" in pit.open("/cage/tray-counts").text
    assert "−20.00 29,900.00" in pit.open("/floor/tables/BAC-1").text
    buy_ins = pit.open("/cage/buy-ins").text
    assert "Corrected 100.00" in buy_ins
    assert "Void 1,200.00" in buy_ins


def test_a_voided_recount_leaves_the_first_count_standing(teller, boss, cage, game):
    game.close()
    for counted in ("10", "20"):
        cage.post(f"{game.path}/drop", counted=counted, box=1)
    recount = BoxCount.objects.latest("pk").pk
    boss.post(f"/entries/{recount}/void", reason="Wrong box")
    counts = teller.open("/cage/counts").text
    assert "Void 20.00" in counts
    assert "Unsigned 10.00" in counts
    slip = Reader(boss).open(f"/cage/counts/{recount}")
    assert "VOID" in slip.text
    assert not {"Sign", "Recount", "Void", "Correct"} & dict(slip.links).keys()


def test_a_corrected_slip_keeps_its_number(teller, boss, cage, game):
    wrong = boss.post(f"{game.path}/fills", chips={"100": 50})["id"]
    cage.post(f"/slips/{wrong}/issue")
    right = correct(boss, wrong, chips={"100": 5})
    slips = teller.open("/cage/slips", number=1).text
    assert "Requested Corrected 500.00" in slips
    assert "Void 5,000.00" in slips
    was = teller.open(f"/cage/slips/{wrong}")
    assert ("VOID" in was.text, was.link("This was corrected. Open what replaced it.")) == (
        True,
        f"/cage/slips/{right}",
    )
    assert f"Void Replaced by entry {right}" in Reader(boss).open("/ledger/entries", number=wrong).text


@pytest.mark.slow
def test_the_audit_trail_links_an_entry_to_its_void_and_its_replacement(clock, boss, auditor, game):
    game.sit(1, "P1001", buy_in="1200")
    game.sit(2, "P2002", buy_in="77")
    wrong = BuyIn.objects.earliest("pk").pk
    clock("14 21:00")
    right = correct(boss, wrong, amount="120")
    void, reader = Entry.objects.get(reverses=wrong).pk, Reader(auditor)

    for query in ({"number": right}, {"patron": "P1001"}, {"about": "drop"}):
        trail = reader.open("/ledger/entries", **query).text
        assert f"1,200.00 Void Replaced by entry {right}" in trail
        assert f"Mis-keyed {'−' if 'about' in query else ''}1,200.00 Voids entry {wrong}" in trail
        assert f"120.00 Corrects entry {wrong}" in trail
        assert ("77.00" in trail) == ("about" in query)
    assert "Corrects entry" not in reader.open("/ledger/entries", why="mis-KEYED").text

    page = reader.open(f"/ledger/entries/{wrong}")
    assert "Voided by boss at 2026-03-14 21:00:00: Mis-keyed" in page.text
    assert page.link(f"The void, entry {void}") == f"/ledger/entries/{void}"
    replacement = reader.follow(page, f"Replaced by entry {right}")
    assert "Voided by" not in replacement.text
    assert [replacement.link(str(id)) for id in (wrong, void)] == [f"/ledger/entries/{id}" for id in (wrong, void)]


def test_a_change_to_a_write_off_is_not_taken_for_its_replacement(boss, first_marker):
    debt = boss.get("/debts", kind="marker")["debts"][0]["id"]
    boss.post(f"/debts/{debt}/write-off", reason="Gone abroad")
    write_off = WriteOff.objects.get().pk
    correct(boss, first_marker, amount="100")
    boss.post(f"/entries/{write_off}/void", reason="Wrong patron")
    page = Reader(boss).open(f"/ledger/entries/{write_off}").text
    assert "Voided by boss" in page
    assert "Replaced by" not in page


@pytest.mark.slow
def test_a_correction_says_what_it_does_to_over_short_and_leads_to_its_replacement(clock, boss, game):
    closer = game.close("300020")["id"]
    clock("15 20:00")
    game.start()
    pit = Reader(boss)
    form = pit.follow(pit.open(f"/cage/counts/{closer}"), "Correct")
    chips = {name: "" for name in form.values if name and name.startswith("chips_")}
    page = pit.send(form, reason="A zero", **chips | {"chips_10000": "300", "chips_100": "20"})

    assert "Over/short on 2026-03-14 changes by -270,000.00." in page.text.replace("−", "-")
    assert "Over/short while closed on 2026-03-15 changes by +270,000.00." in page.text
    assert f"Corrects entry {closer}" in pit.confirm(page).text


@pytest.mark.slow
def test_a_write_off_is_voided_from_its_marker_and_a_new_limit_says_what_it_frees(boss, first_marker):
    boss.post(f"/debts/{boss.get('/debts')['debts'][0]['id']}/write-off", reason="Gone away")
    pit = Reader(boss)
    marker = pit.follow(pit.open("/cage/markers"), "Marker 1")
    details = pit.open(f"{marker.link('Patron')}/details")
    assert "written off still uses the limit. Any change of the limit frees that" in details.text
    assert "written off no longer uses it." in pit.do(details.url, credit_limit_minor="900").text

    assert "Write-offs" not in pit.do(marker.link("Void this write-off"), reason="Wrong marker").text


def test_a_range_of_days_that_ends_before_it_starts_is_named(boss):
    page = Reader(boss).open("/cage/payments", first="2026-03-15", last="2026-03-14")
    assert page.alerts == ["This is before the first day."]

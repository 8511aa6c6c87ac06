"""The cage's markers, payments, receipts and counts."""

import pytest

from tables.models import BoxCount, MarkerPayment, Patron
from tests.casino.pit.reader import Reader
from tests.casino.pit.test_roles import crawl
from tests.support.cast import BANKER_WINS, Staff


@pytest.fixture
def teller(cage):
    return Reader(cage)


@pytest.fixture
def patron(clock, boss, game):
    """The page of Mei, who has Marker 1 for 1,000 and Marker 2 for 2,000, against a limit of 5,000."""
    boss.post("/patrons", patron="P1001", name="Mei", credit_limit="5000")
    game.sit(1, "P1001")
    for amount in ("1000", "2000"):
        boss.post(f"{game.path}/seats/1/marker", amount=amount)
    return f"/patrons/{Patron.objects.get().pk}"


def balances(reader):
    return {debt["marker"]: debt["amount"] for debt in reader.get("/debts", kind="marker")["debts"]}


def links(page, words):
    return [url for text, url in page.links if text == words]


@pytest.mark.parametrize(("where", "row"), [("patron", 1), ("/patrons/debts", 1), ("/cage/markers", 0)])
def test_settle_on_marker_2_pays_marker_2(teller, cage, patron, where, row):
    form = teller.open(links(teller.open(patron if where == "patron" else where), "Settle")[row])
    assert ("Marker 2, P1001" in form.text, form.values["amount"]) == (True, ["2,000.00"])
    assert "owes 2,000.00 on marker 2" in teller.send(form, amount="2,500").alerts[0]
    assert "500.00 is paid in cash at the cage: 500.00 to marker 2." in teller.do(form.url, amount="500").text
    assert balances(cage) == {1: "1000.00", 2: "1500.00"}


@pytest.mark.slow
def test_settle_and_write_off_at_a_table_act_on_their_own_row(boss, patron):
    pit = Reader(boss)
    pit.do(links(pit.open(patron), "Settle")[1], amount="500")
    write_off = links(pit.open(patron), "Write off")[1]
    assert "Marker 2, BAC-1, P1001" in pit.open(write_off).text
    pit.do(write_off, amount="300", reason="Goodwill")
    assert balances(boss) == {1: "1000.00", 2: "1200.00"}


def test_a_payment_leads_to_a_receipt_that_reads_the_same_when_reprinted(teller, cage, patron):
    receipt = teller.do(teller.open(patron).link("Take a marker payment"), amount="1,400", means="cheque")
    assert receipt.url == f"/cage/payments/{MarkerPayment.objects.get(cage_means='cheque').pk}"
    cage.post("/cage/marker-payments", patron="P1001", amount="600")
    for page in (receipt, teller.open(receipt.url)):
        assert "Time 2026-03-14 20:00:00 Received from P1001, Mei Paid By cheque at the cage Taken by cage" in page.text
        assert "Marker 1 0.00 1,000.00 Marker 2 1,600.00 400.00 Total, USD1,400.00" in page.text
        assert "Still owed on all markers after this payment 1,600.00" in page.text


def test_a_marker_shows_its_balance_and_its_part_of_each_payment(teller, cage, patron):
    cage.post("/cage/marker-payments", patron="P1001", amount="700", means="wire")
    cage.post("/cage/marker-payments", patron="P1001", amount="800")
    first, second = (f"Receipt {payment.pk}" for payment in MarkerPayment.objects.order_by("pk"))
    markers = teller.open("/cage/markers")
    assert "Balance of those found 1,500.00" in markers.text
    assert "Unpaid 2,000.00 1,500.00" in markers.text
    assert "Paid 1,000.00 0.00" in markers.text

    page = teller.follow(markers, "Marker 2")
    assert "Paid 500.00 Balance 1,500.00" in page.text
    assert f"{second} 2026-03-14 20:00:00 In cash at the cage cage 500.00" in page.text
    assert first not in page.text

    payments = teller.open("/cage/payments")
    assert "Cash today 800.00 Wire transfer today 700.00" in payments.text
    assert "In cash at the cage cage Marker 1, Marker 2 800.00" in payments.text
    assert first not in teller.open("/cage/payments", marker=2).text
    assert second not in teller.open("/cage/payments", only="wire").text


@pytest.mark.slow
def test_the_cage_is_not_told_that_a_payment_put_cash_into_a_box(teller, boss, game, patron):
    game.do("marker-payments", patron="P1001", amount="640", means="cash")
    receipt = f"/cage/payments/{MarkerPayment.objects.get().pk}"
    assert "In cash at the table, BAC-1" in Reader(boss).open(receipt).text
    assert "BAC-1" not in teller.open(receipt).text
    assert "At a table" in teller.open("/cage/payments", table="BAC-9").text
    assert [page.url for _name, page in crawl(teller) if "cash at the table" in page.text] == []


def test_a_dealer_sees_the_receipts_of_their_own_payments_alone(cage, dealer, patron):
    reader = Reader(dealer)
    assert "Still owed on all markers after this payment 2,900.00" in reader.do(f"{patron}/repay", amount="100").text
    cage.post("/cage/marker-payments", patron="P1001", amount="50")
    assert reader.open(f"/cage/payments/{MarkerPayment.objects.latest('pk').pk}").status == 403


@pytest.mark.slow
def test_box_counts_say_which_are_unsigned_or_superseded(teller, cage, game, other_game):
    count_room = Staff("count room", "cage")
    for each in (game, other_game):
        each.close()
        count_room.post(f"{each.path}/drop", counted="10")
    count_room.post(f"{game.path}/drop", counted="20", box=1)

    def counts(only):
        page = teller.open("/cage/counts", only=only)
        ids = [url.rpartition("/")[2] for _words, url in page.links if url.removeprefix("/cage/counts/").isdigit()]
        return [
            (count.box.table.code, count.counted_minor) for count in BoxCount.objects.filter(pk__in=ids).order_by("pk")
        ]

    assert counts("superseded") == [("BAC-1", 10_00)]
    assert counts("unsigned") == [("BAC-2", 10_00), ("BAC-1", 20_00)]
    page = teller.do(teller.open("/cage/counts").link("Sign"))
    assert "Signed by cage Recount 20.00" in page.text
    assert "Unsigned 10.00 Sign" in page.text
    assert "Superseded 10.00" in page.text
    assert counts("unsigned") == [("BAC-2", 10_00)]


def test_an_unpaid_ious_finding_leads_to_the_debt(clock, boss, teller, game):
    game.sit(1, "P1001")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, paid="4")
    pit = Reader(boss)
    debt = pit.follow(pit.open("/reports/findings", day="2026-03-14"), "Debt")
    assert "Commission due, BAC-1, seat 1, P1001" in debt.text
    assert "Shoe 1, hand 1 – +10.00 10.00 2026-03-14 20:00:00 Commission collected – −4.00 6.00" in debt.text

    after = pit.do(debt.link("Settle"), amount="1")
    assert (after.url, "Owed 5.00" in after.text) == (debt.url, True)
    at_the_cage = teller.follow(teller.open("/patrons/debts"), "Commission")
    assert "Owed 5.00" in at_the_cage.text
    assert "hand 1" not in at_the_cage.text


def test_unknown_debtors_at_one_seat_are_told_apart(boss, game):
    seated, behind = game.sit(5), game.sit(5, behind=True)
    game.deal(BANKER_WINS, (5, "banker", "100", seated), (5, "banker", "200", behind))
    pit = Reader(boss)
    page = pit.open("/patrons/debts", running="on")
    assert f"Unknown, seat 5, visit {seated} Commission BAC-1 5.00" in page.text
    assert f"Unknown, behind seat 5, visit {behind} Commission BAC-1 10.00" in page.text
    done = pit.do(links(page, "Write off")[1], reason="Goodwill")
    assert f"The unknown patron (behind seat 5, visit {behind}) has 10.00 written off." in done.text


def test_a_count_waits_for_a_second_persons_signature_on_the_cages_first_page(clock, game, teller, cage):
    game.close("30000")
    cage.post(f"{game.path}/drop", counted="0")
    colleague = Reader(Staff("colleague", "cage"))
    assert "second signature" not in teller.open("/cage").text
    assert "1 box count needs a second signature." in colleague.open("/cage").text

    colleague.do(colleague.follow(colleague.open("/cage"), "Counts to sign").link("Sign"))

    assert "second signature" not in colleague.open("/cage").text


@pytest.mark.parametrize(
    ("chips", "in_a_list", "in_words"),
    [
        ({"chips": {"100": 5}}, "boss 500.00", "500.00"),
        ({"rolling_chips": {"100": 5}}, "boss Rolling 500.00", "500.00 in rolling chips"),
        (
            {"chips": {"100": 2}, "rolling_chips": {"100": 5}},
            "boss Part rolling 700.00",
            "200.00 in cash chips and 500.00 in rolling chips",
        ),
    ],
)
def test_a_waiting_fill_says_whether_it_is_for_rolling_chips(game, boss, teller, chips, in_a_list, in_words):
    boss.post(f"{game.path}/fills", **chips)

    assert in_a_list in teller.open("/cage").text
    assert f"for {in_words}, is waiting for the cage." in Reader(boss).open("/floor").text

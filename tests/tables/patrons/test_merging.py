"""Two cards that are one person's."""

import pytest

from ledger.models import Entry
from reports.nightly.jobs import run_due_work
from tables.models import BuyIn, Patron
from tables.patrons.duplicates import all_duplicates
from tests.support.cast import BANKER_WINS, RatedTable, explain_everything, findings, hold

pytestmark = pytest.mark.usefixtures("clock")
DAY = "2026-03-14"


@pytest.fixture
def cards(cage):
    cage.post("/patrons", patron="A", name="Mei Chan", credit_limit="5000")
    cage.post("/patrons", patron="B", name="M Chan", credit_limit="4000", date_of_birth="1980-02-03")


def merge(staff, card="B", into="A"):
    return staff.post(f"/patrons/{card}/merge", into=into, reason="Showed one passport")


def unmerge(staff, card="B"):
    return staff.post(f"/patrons/{card}/unmerge", reason="They are sisters")


def owed(staff):
    return {debt["marker"]: debt["amount"] for debt in staff.get("/debts", kind="marker")["debts"]}


@pytest.fixture
def markers(cards, game, boss):
    """Marker 1 is B's, for 3,000, and marker 2 is A's, for 1,000."""
    game.sit(1, "A")
    game.sit(2, "B")
    boss.post(f"{game.path}/seats/2/marker", amount="3000")
    boss.post(f"{game.path}/seats/1/marker", amount="1000")
    return list(Entry.objects.filter(kind="marker_issued").order_by("pk").values_list("pk", flat=True))


@pytest.mark.slow
def test_merged_cards_share_one_limit_and_no_entry_is_rewritten(markers, game, boss, dealer):
    before = list(Entry.objects.order_by("pk").values())

    account = merge(boss)

    assert account == boss.get("/patrons/A") == dealer.get("/patrons/B")
    assert (account["patron"], account["cards"], account["credit_limit"]) == ("A", ["A", "B"], "5000.00")
    assert (account["markers_owed"], account["credit_left"]) == ("4000.00", "1000.00")
    assert boss.refused(f"{game.path}/seats/2/marker", amount="1001")["code"] == "over_credit_limit"
    assert boss.post(f"{game.path}/seats/2/marker", amount="1000")["credit_left"] == "0.00"
    assert [debt["patron"] for debt in boss.get("/debts", patron="A")["debts"]] == ["B", "A", "B"]
    assert list(Entry.objects.order_by("pk").values())[: len(before)] == before
    assert boss.post("/patrons", patron="B", credit_limit="6000") == boss.get("/patrons/A")
    assert findings(level="fault") == []


@pytest.mark.slow
def test_undoing_gives_back_the_limit_and_details_and_leaves_a_payment_where_it_went(markers, boss, cage):
    merge(boss)
    assert cage.get("/patrons/A/identity")["date_of_birth"] == "1980-02-03"
    cage.post("/cage/marker-payments", patron="A", amount="500")

    account = unmerge(boss)

    assert (account["name"], account["credit_limit"], account["markers_owed"]) == ("M Chan", "4000.00", "2500.00")
    assert [cage.get(f"/patrons/{card}/identity")["date_of_birth"] for card in "AB"] == [None, "1980-02-03"]
    assert boss.refused("/patrons/B/unmerge", reason="Again")["code"] == "not_merged"
    assert findings(level="fault") == []


@pytest.mark.slow
def test_a_correction_shares_out_each_payment_among_the_cards_that_were_then_one_persons(markers, boss, cage):
    cage.post("/cage/marker-payments", patron="A", amount="100")
    merge(boss)
    cage.post("/cage/marker-payments", patron="A", amount="2900")
    crossed = Entry.objects.latest("pk").pk
    unmerge(boss)
    cage.post("/cage/marker-payments", patron="A", amount="200")
    assert owed(boss) == {1: "100.00", 2: "700.00"}

    boss.post(f"/entries/{markers[0]}/correct", amount="2500", reason="Mis-keyed")
    assert owed(boss) == {2: "300.00"}

    boss.post(f"/entries/{crossed}/correct", amount="2000", reason="Mis-keyed")
    assert owed(boss) == {1: "500.00", 2: "700.00"}
    assert findings(level="fault") == []


def test_a_merge_does_not_free_the_limit_that_a_write_off_uses(markers, boss):
    debt = boss.get("/debts", patron="B")["debts"][0]["id"]
    boss.post(f"/debts/{debt}/write-off", reason="Gone abroad")
    boss.post("/patrons", patron="A", credit_limit="5000")

    assert merge(boss)["credit_left"] == "1000.00"
    assert boss.post("/patrons", patron="A", credit_limit="5000")["credit_left"] == "4000.00"


def test_commission_left_on_one_card_is_collected_once_from_a_person_with_two_seats(cards, game, other_game, boss):
    other_game.sit(1, "B")
    other_game.deal(BANKER_WINS, (1, "banker", "200"))
    other_game.leave(1, paid="0")
    game.sit(1, "A")
    game.sit(2, "B")
    merge(boss)
    game.deal(BANKER_WINS, (1, "banker", "100"), (2, "banker", "20"))

    assert game.owed() == {1: "15.00", 2: "1.00"}
    assert game.leave(1)["commission_collected"] == "15.00"
    (row,) = hold("--to", DAY, "--by", "patron")["rows"]
    assert (row["key"], row["hands"], row["handle"], row["commission_outstanding"]) == ("A", 2, "320.00", "1.00")


@pytest.mark.slow
def test_undoing_one_of_several_merges_takes_along_the_cards_that_came_with_it(cards, boss):
    boss.post("/patrons/B/cards", card="B2")
    boss.post("/patrons/B2/cards", card="B3")
    assert merge(boss, "B2")["cards"] == ["A", "B", "B2", "B3"]

    assert unmerge(boss, "B3")["cards"] == ["B3"]
    assert unmerge(boss)["cards"] == ["B", "B2"]
    assert boss.get("/patrons/A")["cards"] == ["A"]
    assert findings(level="fault") == []


def test_what_cannot_be_merged_is_refused_by_name(cards, boss):
    boss.post("/patrons", patron="C", date_of_birth="1990-01-01")
    tried = [("A", "a"), ("B", "C"), ("A", "Z"), ("Z", "A")]

    codes = [boss.refused(f"/patrons/{card}/merge", into=into, reason="Alike")["code"] for card, into in tried]

    assert codes == ["same_patron", "birth_dates_differ", "unknown_patron", "unknown_patron"]
    assert boss.refused("/patrons/A/cards", card="b")["code"] == "card_in_use"
    assert not Patron.objects.exclude(merged_into=None).exists()


@pytest.mark.slow
def test_a_merge_and_its_undoing_each_revise_the_cash_list_of_a_signed_day(
    cards, game, other_game, cage, auditor, clock
):
    boss = game.boss
    for table, card in ((game, "A"), (other_game, "B")):
        table.sit(1, card, buy_in="6000")
        table.deal(BANKER_WINS, (1, "player", "100"))
        table.close()
        cage.post(f"{table.path}/drop", counted="6000")

    def report():
        run_due_work()
        return auditor.get(f"/reports/nightly/{DAY}")["report"]

    def cash(body):
        return [(row["key"], row["cash_in"], row["flagged"]) for row in body["cash_watch"]["rows"]]

    clock("15 07:00")
    apart = cash(report())
    assert apart == [("A", "6000.00", False), ("B", "6000.00", False)]
    explain_everything(auditor, DAY)
    auditor.post(f"/reports/nightly/{DAY}/sign-off", revision=1)
    assert cage.refused("/patrons/B/merge", into="A", reason="One passport")["code"] == "wrong_role"

    merge(boss)
    assert auditor.get(f"/reports/nightly/{DAY}")["out_of_date"]
    merged = report()
    assert (merged["revision"], cash(merged)) == (2, [("A", "12000.00", True)])
    assert [(row["key"], row["visits"], row["handle"]) for row in merged["ratings"]] == [("A", 2, "200.00")]
    assert findings(level="fault") == []

    unmerge(boss)
    assert auditor.get(f"/reports/nightly/{DAY}")["out_of_date"]
    assert cash(report()) == apart
    assert findings(level="fault") == []


@pytest.mark.slow
def test_cash_on_one_cards_rating_and_the_others_buy_in_counts_once(cards, boss, dealer, cage):
    table = RatedTable("BAC-9", boss, dealer, cage)
    table.do("buy-ins", patron="B", amount="1000")
    boss.post(f"{table.path}/ratings", patron="A", average_bet="100", cash_in="1500")

    def bought():
        return sum(BuyIn.objects.standing().values_list("amount_minor", flat=True))

    assert bought() == 2500_00
    merge(boss)
    assert (bought(), findings(level="fault")) == (1500_00, [])
    table.do("buy-ins", patron="B", amount="200")
    assert (bought(), len(boss.get("/ratings", patron="B")["ratings"])) == (1500_00, 1)
    unmerge(boss)
    assert (bought(), findings(level="fault")) == (2700_00, [])


def test_a_person_has_one_open_rating_at_a_table_whichever_card_they_show(cards, boss, dealer, cage):
    ratings = f"{RatedTable('BAC-9', boss, dealer, cage).path}/ratings"
    merge(boss)
    boss.post(ratings, patron="A", average_bet="100")

    assert boss.refused(ratings, patron="B", average_bet="100")["code"] == "rating_open"


def test_likely_duplicates_are_offered_with_their_cause_until_they_are_told_apart(boss):
    for card, name, born, document in (
        ("1042", "José Smith", "1980-02-03", "E 123-4567"),
        ("D", "Someone Else", None, "e1234567"),
        ("N", "SMITH, Jose", "1980-02-03", None),
        ("S", "Jose Smyth", "1980-02-03", None),
        ("00-1042", "", None, None),
        ("L", "Josie Smith", None, None),
        ("older", "José Smith", "1950-02-03", None),
        ("twin", "Maria Alvarez", "1980-02-03", None),
        ("1043", "", None, None),
    ):
        boss.post("/patrons", patron=card, name=name, date_of_birth=born, document=document)

    def offered():
        return {each["patron"]: each["sign"] for each in boss.get("/patrons/1042/duplicates")["duplicates"]}

    assert offered() == {
        "D": "same_document",
        "N": "same_name_and_birth",
        "S": "similar_name_same_birth",
        "00-1042": "near_card",
        "L": "similar_name",
    }
    boss.post("/patrons/D/tell-apart", other="1042")
    merge(boss, "N", "1042")
    assert list(offered()) == ["S", "00-1042", "L"]
    assert {frozenset((each.patron.card, each.other.card)) for each in all_duplicates()} == {
        frozenset(("1042", other)) for other in ("S", "00-1042")
    }

"""Asking for approval and giving it, on the pages."""

import pytest
from django.urls import reverse

from casino.core.house import house
from casino.staff import accounts
from ledger.journal import house_journal
from tables.models import Patron
from tables.patrons.limits import set_limits
from tests.casino.pit.reader import Reader
from tests.casino.pit.test_entrance import FIRST
from tests.casino.simulation.test_simulator import reseed_the_house
from tests.support.cast import RatedTable, findings, give_credit, run
from tests.tables.approvals.helpers import account, lend
from tests.tables.files.records.office import upload

WAITS = "Another pit boss or cage clerk is asked to approve this"


def test_one_pit_boss_cannot_raise_a_limit_lend_and_write_it_off(visit, boss, dealer, cage):
    table = RatedTable("BAC-9", boss, dealer, cage)
    boss.post("/patrons", patron="P1001", name="Mei Chan", credit_limit="5000")
    pit, clerk, patron = visit(boss), visit(cage), f"/patrons/{Patron.objects.get().pk}"

    pit.page.goto(f"{patron}/details")
    pit.fill({"Credit limit": "9,000,000"})
    pit.press("Save")
    pit.sees(WAITS)
    pit.press("View")
    assert pit.page.get_by_role("link", name="Approve", exact=True).count() == 0
    pit.page.goto(f"{pit.page.url}/approve")
    pit.press("Approve")
    pit.sees("Your own request needs another pit boss or cage clerk.")
    pit.page.goto(f"/floor{table.path}/marker?card=P1001&amount=150000")
    pit.press("Continue")
    pit.sees("against a limit of 5,000.00, so cannot have 150,000.00 more")

    # With the cage's approval the marker is lent at once, but writing it off takes two people again.
    clerk.page.reload()
    clerk.sees("boss asks for approval: Change the credit limit of P1001 from 5,000.00 to 9,000,000.00.")
    assert clerk.flaws() == []
    for button in ("Decide", "Approve", "Approve"):
        clerk.press(button)
    clerk.sees("Approved by")
    pit.confirms("gets 150,000.00 in chips")
    pit.page.goto(f"/patrons/debts/{account(boss, 'P1001')['debts'][0]['id']}/write-off")
    pit.fill({"Reason": "A friend of the house"})
    pit.confirms("Write off 150,000.00")
    pit.sees(WAITS)
    clerk.page.goto("/")
    clerk.press("Decide")
    clerk.press("Decline")
    clerk.fill({"Note": "She can pay"})
    clerk.press("Decline")

    pit.page.goto("/")
    pit.sees("Your request was declined by cage: Write off 150,000.00")
    assert (account(boss, "P1001")["markers_owed"], findings(level="fault")) == ("150000.00", [])


@pytest.mark.slow
def test_a_correction_says_that_it_will_wait_and_its_entries_name_who_approved(clock, boss, dealer, cage, auditor):
    marker, _ = lend(RatedTable("BAC-9", boss, dealer, cage), "Mei", "50000")
    pit, clerk, audit = Reader(boss), Reader(cage), Reader(auditor)

    rehearsal = pit.send(pit.open(f"/ledger/entries/{marker}/correct"), amount_minor="500", reason="Mis-keyed")
    assert (WAITS in rehearsal.text, boss.get("/approvals")["approvals"]) == (True, [])
    assert f"Sent for approval. {WAITS}" in pit.confirm(rehearsal).text
    assert "Your request waits for a second person: Correct entry" in pit.open("/floor").text
    assert "Approve" not in [words for words, _ in audit.follow(audit.open("/floor"), "View").links]

    clerk.do(clerk.open("/cage/approvals").link("Approve"))

    assert account(boss)["markers_owed"] == "500.00"
    assert "Approved by cage" in audit.open(f"/ledger/entries/{boss.get('/entries')['entries'][1]['id']}").text
    assert "Your request was approved by cage" in pit.open("/floor").text
    clock("15 20:01")
    assert "Your request" not in pit.open("/floor").text


def test_the_form_says_as_it_opens_why_a_request_cannot_be_approved(boss, cage):
    request = cage.asks("/patrons", patron="Mei", credit_limit="50000")
    give_credit("Mei", "100")
    pit, clerk = Reader(boss), Reader(cage)

    assert "limit has been set since" in pit.follow(pit.open("/"), "Decide", "Approve").alerts[0]

    assert "Withdrawn by cage" in clerk.do(f"/cage/approvals/{request}/withdraw").text
    assert "asks for approval" not in pit.open("/").text


def test_someone_who_is_barred_from_approving_is_told_why_and_may_only_decline(boss, cage):
    request = cage.asks("/patrons", patron="Mei", credit_limit="50000")
    accounts.issue_token(user=cage.user, actor=boss.user)
    pit = Reader(boss)

    for url in ("/floor", "/cage", "/cage/approvals", f"/cage/approvals/{request}"):
        page = pit.open(url)
        assert "Change the credit limit of Mei" in page.text
        assert not {"Approve", "Decide"} & {words for words, _ in page.links}

    assert "boss made or reset cage's account" in page.text
    assert "Declined by boss" in pit.do(page.link("Decline")).text


def test_an_uploads_request_lists_its_limits(boss, cage):
    for card in ("Bo", "Mei"):
        give_credit(card, "100", name=f"{card} Chan")
    with house_journal() as journal:
        ids = Patron.objects.order_by("pk").values_list("pk", flat=True)
        set_limits(journal, dict(zip(ids, (20000_00, 30000_00), strict=True)), actor=boss.user)
    clerk = Reader(cage)

    page = clerk.follow(clerk.open("/"), "Decide")

    assert page.text.index("Mei Chan") < page.text.index("100.00 30,000.00") < page.text.index("Bo Chan")


@pytest.mark.django_db(transaction=True)
def test_the_page_that_undoes_an_import_of_patrons_opens_with_no_transaction_around_it(boss):
    upload("patrons", "patron,name\nP1,Mei", boss)

    assert Reader(boss).open(reverse("undo-import", args=[boss.get("/imports")["imports"][0]["id"]])).status == 200


def test_undoing_an_import_of_large_markers_waits(boss, cage):
    upload("markers", "number,patron,amount\nA1,Mei,60000", cage)

    page = Reader(boss).do(reverse("undo-import", args=[boss.get("/imports")["imports"][0]["id"]]), reason="Wrong file")

    assert (WAITS in page.text, account(boss)["markers_owed"]) == (True, "60000.00")


def test_the_floor_asks_for_an_approval_limit_and_raising_it_there_waits(boss, cage):
    run("house", "--approval-above", "")
    pit = Reader(boss)
    assert "Ask whoever manages staff to set one." in pit.open("/").text
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)

    form = pit.follow(pit.open("/"), "Set it")
    assert WAITS not in pit.send(form, approval_above_minor="20,000").text
    assert "No approval limit" not in pit.open("/").text

    for typed in ("20,001", ""):
        assert WAITS in pit.send(pit.open(form.url), approval_above_minor=typed).text
    assert (house().approval_above_minor, len(cage.get("/approvals")["approvals"])) == (20000_00, 2)


@pytest.mark.parametrize(("currency", "offered"), [("USD", "10,000.00"), ("EUR", "")])
def test_first_run_asks_for_the_approval_limit(db, settings, currency, offered):
    reseed_the_house(settings, PITBOOK_CURRENCY=currency)
    reader = Reader(HTTP_HOST="localhost")
    form = reader.open("/welcome")
    assert form.values["approval_above_minor"] == [offered]

    reader.send(form, **FIRST, approval_above_minor="25,000")

    assert (house().approval_above_minor, findings(level="fault")) == (25000_00, [])


def test_a_call_to_a_table_stands_above_the_requests_that_wait(boss, cage, game):
    cage.asks("/patrons", patron="Mei", credit_limit="50000")
    boss.post("/patrons/Mei/exclusions", reason="Self-excluded")
    game.refused("seats/1/sit", patron="Mei")

    text = Reader(boss).open("/floor").text

    assert text.index("You are called") < text.index("asks for approval")


def test_a_request_names_a_marker_by_its_old_number(boss, cage):
    cage.post("/cage/opening-markers", number="M-2207", patron="Mei", amount="18000")

    boss.asks(f"/debts/{account(boss)['debts'][0]['id']}/write-off", reason="Bankrupt")

    assert "all of marker M-2207 of Mei" in Reader(cage).open("/cage").text

"""Credit limits, and the casino's approval limit itself."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from casino.core.errors import Forbidden
from casino.core.house import house
from casino.staff import accounts
from ledger.journal import house_journal
from ledger.seals import seal_of
from tables.approvals.approval_limit import set_approval_limit
from tables.approvals.requests import withdraw_if_waiting
from tables.models import Patron
from tables.patrons import merging
from tables.patrons.limits import set_limits
from tables.patrons.removal import remove_identities
from tests.support.cast import give_credit, run
from tests.tables.approvals.helpers import account, approve, lend, refusal


def test_a_large_limit_waits_for_a_second_person_and_the_name_does_not(boss, cage, auditor):
    assert boss.post("/patrons", patron="Mei", credit_limit="10000")["credit_limit"] == "10000.00"

    request = boss.asks("/patrons", patron="Mei", name="Mei Chan", credit_limit="10000.01")
    assert (account(boss)["name"], account(boss)["credit_limit"]) == ("Mei Chan", "10000.00")
    (waiting,) = auditor.get("/approvals", waiting="true")["approvals"]
    assert (waiting["id"], waiting["state"], waiting["asked_by"], waiting["patron"]) == (
        request,
        "waiting",
        "boss",
        "Mei",
    )
    assert waiting["summary"] == "Change the credit limit of Mei from 10,000.00 to 10,000.01."

    decision = approve(cage, request)["decision"]
    assert account(boss)["credit_limit"] == "10000.01"
    changed = boss.get("/entries", kind="patron_changed")["entries"][0]
    assert (decision["by"], decision["entries"], changed["by"]) == ("cage", [changed["id"]], "boss")
    assert auditor.get("/approvals", waiting="true")["approvals"] == []
    assert auditor.get(f"/approvals/{request}")["limits"] == [
        {"patron": "Mei", "credit_limit": "10000.01", "was": "10000.00"}
    ]


def test_lowering_a_large_limit_and_lending_within_it_never_wait(table, boss):
    give_credit("Mei", "900000")
    assert boss.post("/patrons", patron="Mei", credit_limit="200000")["credit_limit"] == "200000.00"
    assert boss.post("/patrons", patron="Mei", credit_limit="200000")["credit_limit"] == "200000.00"
    assert boss.post(f"{table.path}/markers", patron="Mei", amount="150000")["credit_left"] == "50000.00"


def test_setting_a_limit_again_does_not_free_a_large_write_off(table, boss, cage):
    _, debt = lend(table, "Mei", "40000", limit="50000")
    approve(cage, boss.asks(f"/debts/{debt}/write-off", reason="Gone"))

    request = boss.asks("/patrons", patron="Mei", credit_limit="50000")
    assert "frees 40,000.00 written off" in boss.get(f"/approvals/{request}")["summary"]
    boss.asks("/patrons", patron="Mei", credit_limit="45000")
    assert account(boss)["credit_left"] == "10000.00"

    approve(cage, request)
    assert account(boss)["credit_left"] == "50000.00"


def test_taking_credit_away_does_not_wait_and_giving_it_back_that_day_counts_what_was_freed(table, boss, clock):
    _, debt = lend(table, "Mei", "9000", limit="9000")
    boss.post(f"/debts/{debt}/write-off", reason="Gone")
    boss.post("/patrons", patron="Mei", credit_limit="0")

    boss.asks("/patrons", patron="Mei", credit_limit="9000")

    clock("15 20:00")
    assert boss.post("/patrons", patron="Mei", credit_limit="9000")["credit_left"] == "9000.00"


@pytest.mark.slow
def test_a_merge_is_not_undone_alone_to_free_a_limit_that_was_lent_under(table, boss, cage):
    give_credit("Bo", "200000")
    give_credit("Mei", "0")
    boss.post("/patrons/Mei/merge", into="Bo", reason="One person")
    boss.post(f"{table.path}/markers", patron="Mei", amount="150000")

    first = boss.asks("/patrons/Mei/unmerge", reason="Two people")
    assert account(boss, "Bo")["credit_left"] == "50000.00"
    boss.post(f"{table.path}/markers", patron="Mei", amount="100")
    assert "More has been lent" in refusal(cage, first)["detail"]

    approve(cage, boss.asks("/patrons/Mei/unmerge", reason="Two people"))
    assert (account(boss, "Bo")["credit_left"], account(boss)["markers_owed"]) == ("200000.00", "150100.00")


def set_again(mei):
    give_credit("Mei", "100")


def erase(mei):
    with house_journal() as journal:
        remove_identities([mei], Patron.Removal.ERASED, journal)
        journal.log("patron_changed", "Erased.", actor_id=None)


def merge(mei):
    give_credit("Bo", "0")
    merging.merge(mei, Patron.objects.get(card="Bo"), actor=None, reason="One person")


@pytest.mark.parametrize(("change", "cause"), [(set_again, "set since"), (erase, "erased"), (merge, "merged")])
def test_a_limit_is_not_approved_once_its_patron_has_changed(boss, cage, change, cause):
    request = boss.asks("/patrons", patron="Mei", credit_limit="50000")
    change(Patron.objects.get())

    problem = refusal(cage, request)

    assert (problem["code"], cause in problem["detail"]) == ("approval_out_of_date", True)
    assert not Patron.objects.filter(credit_limit_minor=50000_00).exists()
    assert cage.post(f"/approvals/{request}/decline")["state"] == "declined"


def upload(staff, limits):
    with house_journal() as journal:
        cards = [f"P{number}" for number in range(len(limits))]
        patrons = Patron.objects.bulk_create(Patron(card=card, key=card.lower()) for card in cards)
        journal.seal(*map(seal_of, patrons))
        journal.log("patron_changed", "Added.", actor_id=None)
        with CaptureQueriesContext(connection) as queries:
            done = set_limits(
                journal, {p.pk: n for p, n in zip(patrons, limits, strict=True)}, actor=staff and staff.user
            )
        assert len(queries) < 40
    return done


def stored_limits():
    return list(Patron.objects.order_by("pk").values_list("credit_limit_minor", flat=True))


def test_one_approval_covers_an_upload_and_leaves_out_a_patron_who_has_changed(boss, cage):
    done = upload(boss, [5000_00, 20000_00, 0, 30000_00] * 100)
    assert (done.applied, done.waiting, stored_limits()) == (100, 200, [5000_00, 0, 0, 0] * 100)
    (waiting,) = cage.get("/approvals")["approvals"]
    assert waiting["summary"] == "Set 200 credit limits, which come to 5,000,000.00. The highest is 30,000.00."
    boss.post("/patrons", patron="P1", credit_limit="100")

    assert approve(cage, done.approval.pk)["decision"]["reason"].endswith("changed since: 1 of 200.")

    assert stored_limits() == [5000_00, 100_00, 0, 30000_00, *[5000_00, 20000_00, 0, 30000_00] * 99]


def test_an_upload_on_the_server_needs_no_approval():
    assert (upload(None, [20000_00]).approval, stored_limits()) == (None, [20000_00])


def test_an_uploads_request_can_be_withdrawn_by_whoever_undoes_it(boss, other_boss, cage):
    request = upload(boss, [20000_00] * 2).approval.pk
    for _twice in range(2):
        with house_journal() as journal:
            withdraw_if_waiting(journal, request, other_boss.user, reason="Wrong file")

    assert refusal(cage, request)["detail"] == f"Request {request} has been withdrawn already, by other boss."


@pytest.mark.parametrize("asked", [10000_01, None])
def test_raising_or_removing_the_approval_limit_needs_approval(boss, cage, asked):
    with pytest.raises(Forbidden):
        set_approval_limit(asked, actor=boss.user)
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)

    request = set_approval_limit(asked, actor=boss.user).pk
    assert house().approval_above_minor == 10000_00
    assert refusal(boss, request)["code"] == "own_request"

    approve(cage, request)
    assert house().approval_above_minor == asked


def test_lowering_the_approval_limit_needs_nobody_and_outdates_a_request_to_raise_it(boss, cage):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    request = set_approval_limit(50000_00, actor=boss.user).pk

    assert set_approval_limit(500_00, actor=boss.user) is None

    boss.asks("/patrons", patron="Mei", credit_limit="501")
    assert refusal(cage, request)["code"] == "approval_out_of_date"


def test_the_command_sets_and_removes_the_approval_limit_at_once(boss):
    assert "Approval above        10,000.00" in run("house")
    assert "Approval above        25,000.00" in run("house", "--approval-above", "25000")
    boss.post("/patrons", patron="Mei", credit_limit="25000")

    assert "Approval above        (not set)" in run("house", "--approval-above", "")
    assert boss.post("/patrons", patron="Mei", credit_limit="9000000")["credit_limit"] == "9000000.00"

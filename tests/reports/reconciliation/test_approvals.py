"""Approvals in the nightly report, and what `reconcile` says of a large sum that had none."""

import pytest

from casino.staff import accounts
from reports.nightly.jobs import run_due_work
from tables.approvals import requests
from tables.approvals.approval_limit import set_approval_limit
from tests.support.cast import RatedTable, findings, run
from tests.tables.approvals.helpers import approve, lend

DAY = "2026-03-14"


@pytest.fixture
def table(clock, boss, dealer, cage):
    return RatedTable("BAC-9", boss, dealer, cage)


def missing(*arguments):
    faults = findings(*arguments, level="fault")
    assert {fault["code"] for fault in faults} <= {"approval_missing"}
    return [fault["message"].split(" ", 2)[2].partition(" ")[2] for fault in faults]


@pytest.mark.slow
def test_reconcile_finds_each_large_sum_that_had_no_approval(table, boss, clock):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    (_, mei), (bo, _) = lend(table, "Mei", "6000"), lend(table, "Bo", "6000")
    # As if a fault in the program had let these through.
    with requests.approved():
        boss.post(f"/debts/{mei}/write-off", reason="Gone")
        boss.post(f"/entries/{bo}/void", reason="Gone")
        boss.post("/patrons", patron="Lee", credit_limit="9000000")
        set_approval_limit(None, actor=boss.user)
    clock("15 20:00")

    assert (
        missing()
        == missing("--day", DAY)
        == [
            "one person gave up 12,000.00 of debts in a day, and nobody approved it.",
            "a credit limit to 9,000,000.00, and nobody approved it.",
            "or removed the approval limit, and nobody approved it.",
        ]
    )
    assert missing("--day", "2026-03-15") == []


def test_an_entry_is_judged_by_the_approval_limit_of_its_own_time(table, boss):
    run("house", "--approval-above", "")
    boss.post("/patrons", patron="Bo", credit_limit="9000000")
    boss.post(f"/debts/{lend(table, 'Mei', '50000')[1]}/write-off", reason="Gone")
    run("house", "--approval-above", "100")
    boss.post("/patrons", patron="Bo", credit_limit="8000000")

    assert missing() == []


def test_an_approval_between_two_accounts_that_one_person_reset_that_day_is_a_warning(boss, cage, auditor, clock):
    def approve_a_limit(card):
        approve(cage, boss.asks("/patrons", patron=card, credit_limit="50000"))

    accounts.issue_token(user=boss.user, actor=auditor.user)
    approve_a_limit("Only one was reset")
    accounts.issue_token(user=cage.user, actor=auditor.user)
    approve_a_limit("Both were")
    clock("15 20:00")
    approve_a_limit("A day later")

    (found,) = findings()
    assert (found["level"], found["code"], found["day"]) == ("warning", "approval_accounts_linked", DAY)
    assert found["message"].startswith("auditor made or reset the accounts of both boss and cage")


@pytest.mark.slow
def test_the_nightly_report_names_who_approved(table, boss, cage, auditor, clock, settings, tmp_path):
    settings.PITBOOK_HOME = tmp_path
    approve(cage, boss.asks(f"/debts/{lend(table, 'Mei', '50000')[1]}/write-off", reason="Gone"))
    approve(boss, cage.asks("/patrons", patron="Bo", credit_limit="20000"))
    boss.post(f"/debts/{lend(table, 'Lee', '50')[1]}/write-off", reason="Small")
    clock("15 07:00")
    run_due_work()

    report = auditor.get(f"/reports/nightly/{DAY}")
    assert not report["out_of_date"]
    listed = report["report"]["exceptions"]
    assert [(row["kind"], row["amount"], row["by"], row["approved_by"], row["reason"]) for row in listed] == [
        ("written_off", "50000.00", "boss", "cage", "Gone"),
        (
            "credit_limit_raised",
            "20000.00",
            "cage",
            "boss",
            "Change the credit limit of Bo from 0.00 to 20,000.00.",
        ),
        ("written_off", "50.00", "boss", None, "Small"),
    ]

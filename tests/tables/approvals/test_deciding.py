"""Who may decide a request, and that it is decided once."""

import pytest
from axes.models import AccessAttempt

from casino.staff import accounts, sign_in
from casino.staff.roles import Role
from tests.support.cast import Staff
from tests.tables.approvals.helpers import account, approve, refusal


def ask(staff):
    return staff.asks("/patrons", patron="Mei", credit_limit="50000")


def test_nobody_decides_their_own_request_and_only_they_withdraw_it(boss, cage, dealer):
    request = ask(boss)
    assert [refusal(boss, request, action)["code"] for action in ("approve", "decline")] == ["own_request"] * 2
    assert refusal(cage, request, "withdraw")["code"] == "not_your_request"
    assert refusal(dealer, request, "withdraw")["code"] == "unknown_approval"
    assert dealer.client.get(f"/api/v1/approvals/{request}").status_code == 404

    assert boss.post(f"/approvals/{request}/withdraw")["state"] == "withdrawn"

    assert (refusal(cage, request)["code"], account(boss)["credit_limit"]) == ("already_decided", "0.00")


def test_a_repeat_finds_the_request_that_waits_and_a_declined_one_can_be_asked_again(boss, other_boss, cage):
    request = ask(boss)
    assert ask(boss) == ask(other_boss) == request

    declined = cage.post(f"/approvals/{request}/decline", reason="No bank reference")
    assert (declined["state"], declined["decision"]["reason"]) == ("declined", "No bank reference")
    assert refusal(other_boss, request)["detail"] == f"Request {request} has been declined already, by cage."
    assert account(boss)["credit_limit"] == "0.00"

    assert ask(boss) > request


def test_a_resent_request_gets_its_first_answer(boss, cage):
    body = {"patron": "Mei", "credit_limit": "50000"}
    first = boss.send("/patrons", body, key="k")
    approve(cage, first.json()["approval"])

    again = boss.send("/patrons", body, key="k")

    assert (again.status_code, again.json()) == (202, first.json())


@pytest.mark.parametrize("change", [{"role": None, "active": False}, {"role": Role.DEALER, "active": None}])
def test_a_request_lapses_with_its_requesters_account(boss, other_boss, cage, change):
    request = ask(boss)
    accounts.change_staff(user=boss.user, **change)

    assert refusal(cage, request)["code"] == "approval_out_of_date"

    assert approve(cage, ask(other_boss))["id"] > request


def enable(user, actor):
    accounts.change_staff(user=user, role=None, active=False)
    accounts.change_staff(user=user, role=None, active=True, actor=actor)


def change_role(user, actor):
    accounts.change_staff(user=user, role=Role.CAGE, active=None, actor=actor)


def set_password(user, actor):
    accounts.set_password(user=user, password="nine-beats-eight", actor=actor)


def issue_token(user, actor):
    accounts.issue_token(user=user, actor=actor)


def remove_authenticator(user, actor):
    sign_in.new_authenticator(user, "ab" * 20).save()
    sign_in.forget_authenticator(user=user, actor=actor)


def unlock(user, actor):
    AccessAttempt.objects.create(username=user.key, failures_since_start=10)
    sign_in.unlock(user=user, actor=actor)


def go_through_another(user, actor):
    set_password(user, accounts.add_staff(name="go-between", role=Role.AUDITOR, is_admin=True, actor=actor))


@pytest.mark.parametrize(
    "reset", [enable, change_role, set_password, issue_token, remove_authenticator, unlock, go_through_another]
)
def test_resetting_an_account_bars_approval_both_ways_for_that_day(boss, other_boss, cage, clock, reset):
    reset(other_boss.user, boss.user)
    other_boss.token = accounts.issue_token(user=other_boss.user)
    mine, theirs = ask(boss), other_boss.asks("/patrons", patron="Bo", credit_limit="50000")

    assert refusal(other_boss, mine)["code"] == refusal(boss, theirs)["code"] == "account_not_separate"

    # Whoever reset the account may have made its request, however long ago that was.
    clock("15 20:00")
    assert refusal(boss, theirs)["code"] == "account_not_separate"
    assert approve(cage, theirs)["state"] == approve(other_boss, mine)["state"] == "approved"


def test_an_account_made_after_the_request_cannot_approve_it(boss, clock):
    request = ask(boss)
    clock("15 20:00")
    made = Staff.__new__(Staff)
    made.user = accounts.add_staff(name="new", role=Role.CAGE, actor=boss.user)
    made.token = accounts.issue_token(user=made.user)

    assert refusal(made, request)["detail"].startswith("boss made or reset new's account")


def test_changing_ones_own_password_or_having_a_third_person_reset_both_bars_nothing(boss, cage, auditor):
    for staff in (boss, cage):
        set_password(staff.user, auditor.user)
        set_password(staff.user, staff.user)

    assert approve(cage, ask(boss))["state"] == "approved"

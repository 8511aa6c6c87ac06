"""The console books only the commission that its dialog listed."""

import pytest
from playwright.sync_api import expect

from tables.models import CommissionPayment
from tests.casino.pit.console import Console, wait_for_answers
from tests.support.cast import BANKER_WINS


@pytest.fixture(autouse=True)
def _patient_forms(monkeypatch):
    wait_for_answers(monkeypatch)


def paid():
    return list(CommissionPayment.objects.order_by("pk").values_list("position__seat", "owed_minor", "paid_minor"))


def test_end_shoe_lists_a_debt_that_arose_while_it_was_open(visit, game, dealer):
    game.sit(1, "P1"), game.sit(2, "P2")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    visitor = visit(dealer)
    console = Console(visitor).open()
    console.press("End shoe")
    console.fill({"Paid by Seat 1": "4"})
    game.deal(BANKER_WINS, (2, "banker", "1000"))

    console.dialog.locator("button.primary").click()

    expect(console.dialog.get_by_role("alert")).to_contain_text("What is owed has changed")
    expect(console.dialog).to_contain_text("54.00")
    assert (paid(), game.state()["shoe"]["number"]) == ([], 1)
    # A second click this soon could be taken for a double tap, which must not accept a list that nobody has read.
    console.dialog.locator("button.primary").press("Enter")
    expect(console.dialog).to_have_count(0)
    assert paid() == [("1", 10_00, 4_00), ("2", 50_00, 50_00)]
    visitor.errors.clear()


def test_leave_takes_what_it_showed_and_says_what_is_left(visit, game, dealer):
    game.sit(1, "P1")
    console = Console(visit(dealer)).open()
    console.at_seat(1, "Leave")
    game.deal(BANKER_WINS, (1, "banker", "200"))

    console.submit()

    expect(console.notices).to_contain_text("left 10.00 unpaid")
    assert paid() == [("1", 10_00, 0)]


def test_a_shoe_ends_only_if_what_is_owed_is_as_the_caller_was_shown(game):
    game.sit(1, "P1")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    for shown in ({}, {"1": "5"}):
        assert game.refused("shoe/end", owed=shown)["code"] == "commission_changed"
    assert game.do("shoe/end", owed={"1": "10"})["collected"][0]["amount"] == "10.00"

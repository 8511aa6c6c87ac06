"""Corrections of seatings, markers and payments give each record to the same patron in whichever order they come."""

from itertools import permutations

import pytest
from django.db import transaction

from tables.models import BuyIn, Marker, MarkerPayment
from tests.support.cast import findings
from tests.tables.corrections.helpers import correct, last_entry, owed, refusal, void

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture(autouse=True)
def _patrons(boss):
    for card in ("Mei", "Bo", "Cy"):
        boss.post("/patrons", patron=card, credit_limit="20000")


def lend(boss, seat, amount):
    boss.post(f"/tables/BAC-1/seats/{seat}/marker", amount=amount)
    return last_entry(boss, "marker_issued")


def standing(model, first):
    return next(each for each in model.objects.standing() if each.entry.original_id == first)


def in_every_order(*steps):
    for order in permutations(steps):
        with transaction.atomic():
            for step in order:
                step()
            yield
            assert [each for each in findings() if each["level"] == "fault"] == []
            transaction.set_rollback(True)


@pytest.fixture
def give(boss):
    """`give(model, entry, card)` is a step that corrects the patron of the entry's latest version."""
    return lambda model, first, card: lambda: correct(boss, standing(model, first).pk, patron=card)


@pytest.mark.slow
@pytest.mark.parametrize("really", ["Cy", None])
def test_a_corrected_marker_and_its_draw_do_not_follow_a_seat_that_had_the_wrong_card(game, boss, cage, give, really):
    for card in ("Bo", "Cy"):
        cage.post("/cage/deposits", patron=card, amount="300")
    keyed_at, seating = game.sit(1, "Mei"), game.sit(2, "Bo")
    marker = lend(boss, 1, "1000")

    for _ in in_every_order(give(Marker, marker, "Bo"), lambda: correct(boss, seating, patron=really)):
        assert owed(boss) == [("Bo", 1, "700.00")]
        assert [boss.get(f"/patrons/{card}")["front_money"] for card in ("Bo", "Cy")] == ["0.00", "300.00"]
        assert standing(Marker, marker).position_id == keyed_at


@pytest.mark.slow
def test_a_corrected_marker_goes_to_the_seat_that_turns_out_to_be_its_patrons(game, boss, give):
    game.sit(1, "Mei")
    seating, marker = game.sit(2, "Cy"), lend(boss, 1, "1000")

    for _ in in_every_order(give(Marker, marker, "Bo"), lambda: correct(boss, seating, patron="Bo")):
        assert (owed(boss), standing(Marker, marker).position_id) == ([("Bo", 1, "1000.00")], seating)


@pytest.mark.slow
def test_a_corrected_marker_does_not_hold_up_the_void_of_a_seating_that_it_joined(game, boss, give):
    game.sit(1, "Mei")
    seating, marker = game.sit(2, "Bo"), lend(boss, 1, "1000")

    for _ in in_every_order(give(Marker, marker, "Bo"), lambda: void(boss, seating)):
        assert owed(boss) == [("Bo", 1, "1000.00")]


@pytest.mark.slow
def test_a_marker_that_shows_the_right_patron_by_luck_can_be_kept_with_them(game, boss, give):
    seating, theirs = game.sit(1, "Bo"), game.sit(2, "Bo")
    marker = lend(boss, 1, "1000")

    for _ in in_every_order(give(Marker, marker, "Bo"), lambda: correct(boss, seating, patron="Mei")):
        now = standing(Marker, marker)
        assert (owed(boss), now.position_id) == ([("Bo", 1, "1000.00")], theirs)
        assert refusal(boss, now.pk, "correct", patron="Bo")["code"] == "nothing_to_correct"


@pytest.mark.slow
def test_a_marker_whose_amount_was_corrected_or_that_was_put_back_still_follows_its_seat(game, boss):
    seating = game.sit(1, "Mei")
    correct(boss, lend(boss, 1, "1000"), patron="Mei", amount="100")
    voided = void(boss, lend(boss, 1, "500"))["void"]["id"]

    for _ in in_every_order(lambda: void(boss, voided), lambda: correct(boss, seating, patron="Bo")):
        assert owed(boss) == [("Bo", 1, "100.00"), ("Bo", 2, "500.00")]


def test_a_payment_stays_with_the_patron_whom_a_correction_named(game, boss, cage, give):
    seating, _ = game.sit(1, "Mei"), game.sit(2, "Cy")
    lend(boss, 1, "1000"), lend(boss, 2, "500")
    cage.post("/cage/marker-payments", patron="Cy", amount="200")
    payment = last_entry(boss, "marker_repaid")
    give(MarkerPayment, payment, "Mei")()
    correct(boss, seating, patron="Bo")

    assert standing(MarkerPayment, payment).patron.card == "Mei"
    assert [each for each in findings() if each["level"] == "fault"] == []


@pytest.mark.slow
def test_a_payment_comes_back_once_its_patron_has_their_own_marker(game, boss, cage, give):
    seating, _ = game.sit(1, "Mei"), game.sit(2, "Cy")
    _, hers = lend(boss, 1, "1000"), lend(boss, 2, "500")
    cage.post("/cage/marker-payments", patron="Mei", amount="200")
    payment = last_entry(boss, "marker_repaid")

    for _ in in_every_order(give(Marker, hers, "Mei"), lambda: correct(boss, seating, patron="Bo")):
        assert owed(boss) == [("Bo", 1, "1000.00"), ("Mei", 2, "300.00")]
        assert standing(MarkerPayment, payment).patron.card == "Mei"


@pytest.mark.slow
def test_a_buy_in_belongs_to_its_seat_whoever_sat_there(game, boss):
    game.sit(1, "Mei")
    seating = game.sit(2, "Bo")
    game.do("seats/1/buy-in", amount="600")
    buy_in = last_entry(boss, "buy_in")

    for _ in in_every_order(lambda: correct(boss, buy_in, seat=2), lambda: correct(boss, seating, patron="Cy")):
        assert standing(BuyIn, buy_in).position.patron.card == "Cy"

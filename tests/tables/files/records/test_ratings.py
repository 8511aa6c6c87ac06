"""Files of ratings, from before Pitbook and from tables that have boxes."""

import json

import pytest
from django.urls import reverse

from tables.models import Patron
from tests.support.cast import RatedTable, findings, hold, journal, run

HEADER = "table,patron,started_at,ended_at,average_bet,cash_in,chips_out\n"
OLD = f"{HEADER}BJ-1,P1,2026-02-10 20:00,2026-02-10 22:00,100,1000,400"


@pytest.fixture
def blackjack(clock, boss, dealer, cage):
    table = RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
    clock("14 23:00")
    return table


def test_a_rating_from_before_pitbook_feeds_its_patrons_history_and_no_tables_figures(office, blackjack, boss, pages):
    year = ("--from", "2026-01-01", "--to", "2026-03-14")
    before = hold(*year), journal("2026-03-14")
    assert "in patrons' histories but in no table's figures: 1 rating" in office.imports("ratings", OLD)
    assert "Already stored: 1 rating" in office.adds_nothing("ratings", OLD)
    assert (hold(*year), journal("2026-03-14")) == before

    # Two hours at 70 hands an hour, of 100 each, at 1.5%.
    (rating,) = boss.get("/ratings", patron="P1")["ratings"]
    assert (rating["brought_in"], rating["hands"], rating["theo_win"]) == (True, 140, "210.00")
    assert json.loads(run("patron_statement", "P1", *year, "--format", "json"))["win_loss"] == "-600.00"
    client = pages(boss)
    assert client.get(reverse("patron", args=[Patron.objects.get().pk])).context["rated"].theo_win_minor == 210_00
    assert "brought in from before Pitbook" in client.get(reverse("rating", args=[rating["id"]])).text
    assert not findings(level="fault")


@pytest.mark.slow
def test_a_rating_under_a_box_is_what_its_route_would_have_made_and_is_undone_whole(office, blackjack, boss):
    text = f"{OLD}\nBJ-1,P2,2026-03-14 21:00,2026-03-14 22:00,200,500,"
    office.imports("ratings", text)
    blackjack.close_with("29800", box="500")
    totals = hold()["totals"]
    assert (totals["theo_win"], totals["drop"], totals["unrated_drop"]) == ("210.00", "500.00", "0.00")

    office.undo(boss)
    assert boss.get("/ratings")["ratings"] == []
    assert hold()["totals"]["unrated_drop"] == "500.00"
    assert not Patron.objects.filter(removed="").exists()
    assert "Imported 2 ratings" in office.imports("ratings", text)
    assert hold()["totals"] == totals
    assert not findings(level="fault")


def test_a_rating_that_cannot_be_right_or_would_count_play_twice_is_a_bad_row(office, blackjack):
    office.imports("ratings", OLD)
    rows = [
        "BJ-1,P1,2026-02-10 20:00,2026-02-10 22:00,150,,",
        "BJ-1,P1,2026-02-10 20:05,2026-02-10 22:00,100,,",
        "BJ-1,P1,2026-02-11 20:00,2026-02-11 19:00,100,,",
        "BJ-1,P1,2026-03-14 10:00,2026-03-14 11:00,100,,",
        "BJ-1,P1,2026-03-20 10:00,2026-03-20 11:00,100,,",
    ]
    said = office.refused("ratings", HEADER + "\n".join(rows), "--dry-run")
    assert "is stored with the average_bet 100.00, and not 150.00." in said
    assert "line 3: It covers the same patron, table and time as rating" in said
    assert "line 4: The rating ends at 2026-02-11 19:00, before it starts" in said
    assert "line 5: BJ-1 was not open at 2026-03-14 10:00." in said
    assert "line 6:" in said


def test_times_take_a_date_column_and_two_unknown_patrons_may_be_alike(office, blackjack, boss):
    text = "Table,Date,Time in,Time out,Avg bet\n" + "BJ-1,13/02/2026,11:30 PM,0:30,50\n" * 2
    assert "Imported 2 ratings" in office.imports("ratings", text)
    assert "Already stored: 2 ratings" in office.adds_nothing("ratings", text)
    assert {rating["ended_at"] for rating in boss.get("/ratings")["ratings"]} == {"2026-02-14T00:30:00+00:00"}


def test_a_rating_that_was_brought_in_can_be_corrected_or_voided_but_not_moved_under_a_box(office, blackjack, boss):
    office.imports("ratings", OLD)
    entry = f"/entries/{boss.get('/ratings')['ratings'][0]['id']}"
    boss.post(f"{entry}/correct", average_bet="200", cash_in="5", reason="Misread")
    assert boss.get("/ratings")["ratings"][0]["theo_win"] == "420.00"
    tonight = {"started_at": "2026-03-14T21:00:00Z", "ended_at": "2026-03-14T22:00:00Z"}
    assert boss.refused(f"{entry}/correct", **tonight, reason="Tonight")["code"] == "rating_brought_in"
    boss.post(f"{entry}/void", reason="Never played")
    assert boss.get("/ratings")["ratings"] == []
    assert not findings(level="fault")


def test_a_rating_that_was_brought_in_is_listed_under_its_own_day_and_stays_void(office, blackjack, boss, pages):
    office.imports("ratings", OLD)
    (rating,) = boss.get("/ratings")["ratings"]
    link, client = reverse("rating", args=[rating["id"]]), pages(boss)
    for day, is_listed in (("2026-02-09", False), ("2026-02-10", True), ("2026-03-14", False)):
        assert (link in client.get(reverse("ratings"), {"first": day, "last": day}).text) == is_listed
    boss.post(f"/entries/{rating['id']}/void", reason="Another patron's")
    assert "then voided is not brought back" in office.adds_nothing("ratings", OLD)

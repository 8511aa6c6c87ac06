"""Each check of rated play fires, whether the books were changed behind Pitbook's back or Pitbook itself went wrong."""

from unittest.mock import patch

import pytest
from django.db import transaction

from ledger.models import Account, Transfer
from reports.models import DailyFigures
from tables.kinds import AccountKind
from tables.models import Table
from tests.support.cast import BANKER_WINS, RatedTable, findings
from tests.support.full_day import play_a_rated_day
from tests.support.tampering import drop_guards


@pytest.fixture
def table(clock, boss, dealer, cage):
    """Rated baccarat, open since 20:00 with 30,000.00. It is now 23:00."""
    table = RatedTable("BAC-9", boss, dealer, cage)
    clock("14 23:00")
    return table


def messages(code):
    return [each["message"] for each in findings() if each["code"] == code]


@pytest.mark.slow
@pytest.mark.usefixtures("blank_documents")
def test_what_rated_play_stores_beside_its_records_is_watched(clock, boss, cage):
    play_a_rated_day(clock, boss, cage)
    assert findings(level="fault") == []
    drop_guards()
    nine = Table.objects.get(code="BAC-9")
    tables, won = Table.objects.filter(pk=nine.pk), Account.objects.get(book=nine.pk, kind=AccountKind.RATED_WIN)
    figures = DailyFigures.objects.filter(book=nine.pk).exclude(rated=None)
    trials = [
        (tables, {"game": "craps"}, "record_changed"),
        (tables, {"pit": "South"}, "record_changed"),
        (tables, {"rated": True}, "state_wrong"),
        (figures, {"rated": figures.earliest("pk").rated | {"actual_win": 1}}, "daily_figures_wrong"),
        (Transfer.objects.filter(credit=won), {"amount_minor": 1}, "chain_broken"),
        (Account.objects.filter(pk=won.pk), {"balance_minor": 1}, "balance_mismatch"),
    ]
    for rows, values, code in trials:
        with transaction.atomic():
            assert rows.update(**values)
            assert code in {fault["code"] for fault in findings(level="fault")}, values
            transaction.set_rollback(True)


def test_a_rated_trays_change_that_is_posted_as_over_short_is_a_fault(table):
    with patch("tables.custody.counts.tray_difference_goes_to", return_value=AccountKind.OVER_SHORT):
        closer = table.close_with("29000", box="0")

    assert messages("count_wrong") == [
        f"Count {closer['id']} has 1,000.00 wrongly divided between game win and over/short."
    ]


def test_a_keyed_trays_shortage_that_is_posted_as_game_win_is_a_fault(game):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "player", "100"))
    with patch("tables.custody.counts.tray_difference_goes_to", return_value=AccountKind.RATED_WIN):
        game.close("30100")

    (message,) = messages("count_wrong")
    assert "20.00 wrongly divided" in message


def test_keyed_bets_under_a_rated_box_are_a_fault(table):
    table.do("shoe/start")
    table.sit(1)
    with patch("tables.play.settlement.require_keyed"):
        table.deal(BANKER_WINS, (1, "player", "100"))

    assert messages("state_wrong") == ["Box 1 is rated, but has keyed bets."]


def test_a_rating_that_has_not_booked_its_cash_is_a_fault(table):
    with patch("tables.ratings.cash.book_in", return_value=False):
        rating = table.rate("20:00", "21:00", "100", patron="P1", cash_in="700")

    assert messages("rating_cash_wrong") == [
        f"Rating {rating['id']} booked 0.00 into box 1, where its cash in calls for 700.00."
    ]


def test_a_box_that_was_only_taken_as_rated_is_asked_about(clock, game):
    game.sit(1, buy_in="1000")
    game.close("20000")

    (message,) = messages("bets_not_keyed")
    assert message.startswith("Box 1 of 2026-03-14 took cash and has no keyed bet")


@pytest.mark.slow
def test_a_rating_that_nobody_closed_is_named_until_its_end_is_given(table, clock, boss):
    rating = table.rate("22:00", None, "100")["id"]
    assert messages("rating_left_open") == []

    clock("16 12:00")
    assert ["is still open" in message for message in messages("rating_left_open")] == [True]
    table.close("30000")
    assert ["closed with its table" in message for message in messages("rating_left_open")] == [True]
    boss.post(f"/entries/{rating}/correct", ended_at="2026-03-14T23:00:00Z", reason="From the card.")
    assert messages("rating_left_open") == []


def test_each_rating_inside_a_longer_one_of_the_same_patron_is_named(table):
    times = [("20:00", "22:00"), ("20:10", "20:20"), ("21:00", "21:10"), ("21:50", "22:30")]
    long, first, second, _ = (table.rate(*each, "100", patron="P1")["id"] for each in times)
    table.rate("20:00", "22:00", "100", patron="P2")

    assert [message.partition(" cover")[0] for message in messages("ratings_overlap")] == [
        *(f"Ratings {long} and {first}", f"Ratings {long} and {second}")
    ]

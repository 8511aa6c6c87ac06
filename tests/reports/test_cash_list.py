"""Who is on the nightly cash list, and for how much."""

import pytest

from casino.core.models import House
from reports.formats import sections
from reports.schema import NightlyReport
from tests.support.cast import BANKER_WINS, PLAYER_WINS, give_credit
from tests.support.tampering import tamper


def listed(report):
    names = ("key", "cash_in", "chips_away", "chips_away_estimated", "flagged")
    return [tuple(row[name] for name in names) for row in report["cash_watch"]["rows"]]


@pytest.fixture
def winner(clock, game):
    """P1001 buys in for 500.00, and has won 27,000.00 at BAC-1 ten minutes before 14 March ends."""
    clock("15 05:50")
    game.sit(1, "P1001", buy_in="500")
    for _ in range(6):
        game.deal(PLAYER_WINS, (1, "player", "4500"))


@pytest.fixture
def debtor(clock, game, boss, cage):
    """P1001 owes 20,000.00 on a marker from before Pitbook."""
    give_credit("P1001", "50000")
    cage.post("/cage/opening-markers", patron="P1001", amount="20000")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("declares", "row"),
    [
        ({}, ("P1001", "0.00", "0.00", "27690.00", True)),
        ({"chips_out": "27690"}, ("P1001", "0.00", "27690.00", None, True)),
    ],
)
def test_a_winner_who_leaves_just_after_the_days_end_is_on_the_next_list(winner, clock, game, night, declares, row):
    clock("15 06:02")
    game.do("seats/1/move", to="2")
    game.deal(BANKER_WINS, (2, "banker", "200"))
    game.leave(2, **declares)

    assert listed(night()) == []
    assert listed(night("16 07:00")) == [row]
    assert listed(night("17 07:00")) == []


@pytest.mark.slow
@pytest.mark.parametrize("declares", [{}, {"chips_out": "27500"}])
def test_chips_carried_to_another_table_over_the_days_end_count_once(winner, clock, game, other_game, night, declares):
    game.leave(1, **declares)
    other_game.sit(1, "P1001", chips_in="27500")
    clock("15 06:02")
    other_game.leave(1)

    assert listed(night()) == []
    assert listed(night("16 07:00")) == [("P1001", "0.00", "0.00", "27500.00", True)]


def test_an_earlier_loss_does_not_hide_a_later_win(clock, game, night):
    game.sit(1, "P1001")
    for _ in range(3):
        game.deal(BANKER_WINS, (1, "player", "5000"))
    game.leave(1)
    game.sit(1, "P1001", buy_in="1000")
    for _ in range(3):
        game.deal(PLAYER_WINS, (1, "player", "5000"))
    game.leave(1)

    assert listed(night()) == [("P1001", "1000.00", "0.00", "16000.00", True)]


@pytest.mark.slow
def test_chips_handed_back_for_a_marker_were_not_taken_away(debtor, game, boss, night):
    game.sit(1, "P1001")
    boss.post("/tables/BAC-1/seats/1/marker", amount="15000")
    game.do("marker-payments", patron="P1001", amount="11000", means="chips")
    game.leave(1)

    assert listed(night()) == [("P1001", "0.00", "0.00", "4000.00", False)]


@pytest.mark.slow
def test_cash_at_the_cage_adds_to_cash_at_the_tables_and_other_means_do_not(debtor, game, boss, cage, night):
    game.sit(1, "P1001", buy_in="2000")
    mistake = game.do("seats/1/buy-in", amount="9000")
    boss.post(f"/buy-ins/{mistake['buy_in_id']}/void", reason="Keyed at the wrong table")
    game.do("marker-payments", patron="P1001", amount="1000", means="cash")
    cage.post("/cage/marker-payments", patron="P1001", amount="7500")
    cage.post("/cage/marker-payments", patron="P1001", amount="6000", means="wire")

    report = night()

    assert listed(report) == [("P1001", "10500.00", "0.00", None, True)]
    assert report["cash_watch"]["rows"][0]["paid_at_cage"] == {"cash": "7500.00", "wire": "6000.00"}
    assert "7,500.00 cash; 6,000.00 wire transfer" in sections.cash_list(NightlyReport.from_json(report)).rows[0]


@pytest.mark.slow
@pytest.mark.parametrize(("means", "flagged"), [("cash", 1), ("", 1), ("chips", 0), ("cheque", 0), ("wire", 0)])
def test_a_patron_who_only_pays_at_the_cage_is_listed_if_it_may_be_cash(debtor, cage, night, means, flagged):
    cage.post("/cage/marker-payments", patron="P1001", amount="20000", means=means or "cash")
    if not means:
        tamper("UPDATE tables_markerpayment SET cage_means = ''")  # As release 0.1.0 stored it.

    assert listed(night()) == [("P1001", "20000.00", "0.00", None, True)] * flagged


@pytest.mark.slow
@pytest.mark.parametrize(
    ("listed_from", "rows", "words"),
    [
        (None, [], "The cash thresholds are not set"),
        (3000_00, [("P1001", "10500.00", "0.00", None, False)], "threshold for flagging is not set"),
    ],
)
def test_without_a_threshold_nobody_is_flagged_and_the_report_says_why(clock, game, night, listed_from, rows, words):
    House.objects.update(cash_listed_from_minor=listed_from, cash_flagged_above_minor=None)
    game.sit(1, "P1001", buy_in="10500")

    report = night()

    assert (listed(report), report["cash_watch"]["flagged_above"]) == (rows, None)
    assert words in " ".join(report["summary"])
    assert words in sections.cash_list(NightlyReport.from_json(report)).note

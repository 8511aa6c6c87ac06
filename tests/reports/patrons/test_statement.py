"""A person's win and loss statement, and the totals on their page."""

import csv
import io
import json
import subprocess

import pytest
from django.core.management.base import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook

from reports.models import DailyFigures
from tables.models import Patron
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, at, run

pytestmark = pytest.mark.usefixtures("blank_documents", "clock")
MARCH = ("--from", "2026-03-01", "--to", "2026-03-31")


def statement(card, *days):
    return json.loads(run("patron_statement", card, *(days or MARCH), "--format", "json"))


def figures(card, *names):
    return [statement(card)[name] for name in names or ("win_loss", "rated_visits", "visits_without_result")]


def page_of(boss, card):
    return Reader(boss).open(f"/patrons/{Patron.objects.get(card=card).pk}").text


def test_keyed_bets_are_exact_after_commission_and_void_hands_do_not_count(game, boss, auditor):
    game.sit(1, "P1")
    game.sit(2, "P10")
    game.deal(BANKER_WINS, (1, "banker", "200"), (1, "tie", "10"), (2, "banker", "500"))
    game.deal(PLAYER_WINS, (1, "banker", "50"))
    game.deal(TIE, (1, "banker", "50"))
    boss.post(f"/hands/{game.deal(PLAYER_WINS, (1, 'player', '999'))['id']}/void", reason="Keyed twice")

    assert figures("P1", "win_loss", "hands", "staked", "commission", "basis") == [
        "130.00",
        3,
        "310.00",
        "10.00",
        "exact",
    ]
    assert auditor.get("/patrons/P1/statement", **{"from": "2026-03-01", "to": "2026-03-31"}) == statement("P1")
    assert statement("P1", "--from", "2026-03-15", "--to", "2026-03-31")["rows"] == []
    assert [row["key"] for row in statement("P1", "--from", "1990-01-01")["rows"]] == ["2026-03"]


@pytest.mark.slow
def test_kept_sums_give_what_the_bets_give_and_a_late_correction_shows_at_once(game, boss, clock, night):
    game.sit(1, "P1")
    first = game.deal(BANKER_WINS, (1, "banker", "200"))
    game.deal(PLAYER_WINS, (1, "banker", "1000"))
    game.leave(1)
    from_the_bets = statement("P1")["rows"], page_of(boss, "P1")
    assert "Theoretical win 12.69 for the house Actual win 810.00" in from_the_bets[1]

    night()
    assert DailyFigures.objects.filter(grouping="patron", bets=2).exists()
    assert (statement("P1")["rows"], page_of(boss, "P1")) == from_the_bets

    game.sit(1, "P1")
    game.deal(PLAYER_WINS, (1, "player", "25"))
    boss.post(f"/hands/{first['id']}/void", reason="Never dealt", chips="record_wrong")
    rows = statement("P1")["rows"]
    assert [(row["key"], row["win_loss"]) for row in rows] == [("2026-03-14", "-1000.00"), ("2026-03-15", "25.00")]
    assert "Actual win 975.00" in page_of(boss, "P1")


@pytest.mark.slow
def test_a_statement_covers_every_card_of_a_person_until_the_merge_is_undone(game, boss, night):
    game.sit(1, "P1")
    game.sit(2, "Q2")
    game.deal(PLAYER_WINS, (1, "player", "100"), (2, "banker", "30"))
    night()

    boss.post("/patrons/Q2/merge", into="P1", reason="One passport")
    assert figures("Q2", "patron", "cards", "win_loss", "hands") == ["P1", ["P1", "Q2"], "70.00", 1]
    assert "P1, Q2" in Reader(boss).open("/patrons", q="q2").text
    night("15 08:00")
    assert figures("P1", "win_loss", "hands") == ["70.00", 1]

    boss.post("/patrons/Q2/unmerge", reason="Two sisters")
    assert [statement(card)["win_loss"] for card in ("P1", "Q2")] == ["100.00", "-30.00"]


def test_a_statement_makes_no_more_queries_for_more_ratings(rated):
    def queries_after(*hours):
        for hour in hours:
            rated.rate(f"{hour}:10", f"{hour}:40", "100", patron="P1", cash_in="100", chips_out="50")
        with CaptureQueriesContext(connection) as queries:
            statement("P1")
        return len(queries)

    assert queries_after(20) == queries_after(21, 22)
    assert figures("P1") == ["-150.00", 3, 0]


def test_the_page_makes_no_more_queries_for_a_longer_history(game, boss):
    def queries_after(visits):
        for _ in range(visits):
            game.sit(1, "P1")
            game.deal(PLAYER_WINS, (1, "player", "25"))
            game.leave(1)
        with CaptureQueriesContext(connection) as queries:
            page_of(boss, "P1")
        return len(queries)

    queries_after(1)
    assert queries_after(1) == queries_after(5)


@pytest.mark.slow
def test_rated_play_is_an_estimate_that_agrees_with_the_nightly_report(mixed_floor, boss, night):
    assert figures("MEI-1", "win_loss", "rated_win_loss", "basis") == ["-3000.00", "-3000.00", "rated"]
    assert figures("RAJ-1", "win_loss", "rated_win_loss", "visits_without_result") == [None, None, 1]
    tiles = "Rated bet 500.00 over about 60 hands Rated theoretical 317.37"
    assert tiles in page_of(boss, "MEI-1")

    won = {row["key"]: row["actual_win"] for row in night()["ratings"]}

    assert won == {"MEI-1": "3000.00", "RAJ-1": None, "KIM-1": "1000.00"}
    assert [statement(card)["win_loss"] for card in won] == [value and f"-{value}" for value in won.values()]
    assert tiles in page_of(boss, "MEI-1")


def test_a_spot_check_adds_nothing_to_the_bets_that_it_watched(game, boss, clock):
    game.sit(1, "P1", buy_in="1000")
    game.deal(PLAYER_WINS, (1, "banker", "100"))
    clock("14 21:00")
    times = {"started_at": at("20:00"), "ended_at": at("21:00")}
    boss.post(f"{game.path}/ratings", patron="P1", average_bet="100", chips_in="1000", chips_out="900", **times)

    assert figures("P1") == ["-100.00", 0, 0]


def test_a_rating_that_overlaps_another_is_not_added_again(rated):
    rated.rate("20:00", "22:00", "100", patron="P1", chips_in="1000", chips_out="1500")
    rated.rate("20:30", "22:00", "100", patron="P1", chips_in="1000", chips_out="1500")

    assert figures("P1", "win_loss", "known_win_loss", "visits_without_result") == [None, "500.00", 1]


def test_chips_bought_with_no_rating_leave_the_total_unknown(rated):
    rated.rate("20:00", "21:00", "100", patron="P1", cash_in="1000", chips_out="400")
    rated.do("buy-ins", amount="700", patron="P1")
    rated.do("buy-ins", amount="300", patron="P1")

    assert figures("P1", "win_loss", "known_win_loss", "visits_without_result") == [None, "-600.00", 1]
    text = " ".join(run("patron_statement", "P1", *MARCH).split())
    assert "1 rated visit came to a loss of 600.00. This is an estimate" in text
    assert "The result of 1 visit to a rated table is not known, so neither is the total." in text


def test_a_rating_counts_its_markers_and_falls_on_the_day_of_its_last_box(rated, boss, cage, clock):
    cage.post("/patrons", patron="P1", credit_limit="5000")
    clock("15 05:00")
    rating = boss.post(f"{rated.path}/ratings", patron="P1", average_bet="100", cash_in="1000")["id"]
    boss.post(f"{rated.path}/markers", patron="P1", amount="2000")
    clock("15 06:00")
    boss.post(f"{rated.path}/count", chips={"100": 270})
    assert figures("P1") == [None, 1, 1]
    clock("15 07:00")
    rated.do("marker-payments", patron="P1", amount="500", means="chips")
    boss.post(f"/ratings/{rating}/close", chips_out="3100")

    assert [(row["key"], row["win_loss"]) for row in statement("P1")["rows"]] == [("2026-03-15", "600.00")]

    boss.post(f"/entries/{rating}/correct", reason="Left sooner", ended_at="2026-03-15T05:30:00Z")
    assert [(row["key"], row["win_loss"]) for row in statement("P1")["rows"]] == [("2026-03-14", "100.00")]


def test_a_rating_over_a_keyed_box_and_a_rated_one_counts_only_its_bets(game, boss, clock):
    game.sit(1, "P1")
    rating = boss.post(f"{game.path}/ratings", patron="P1", average_bet="100", chips_in="1000")["id"]
    game.deal(PLAYER_WINS, (1, "banker", "100"))
    boss.post(f"{game.path}/rules", tracking="ratings")
    game.do("shoe/end")
    clock("14 22:00")
    boss.post(f"{game.path}/count", chips={"100": 301, "1": 20})
    clock("14 23:00")
    boss.post(f"/ratings/{rating}/close", chips_out="900")

    assert figures("P1", "win_loss", "known_win_loss", "basis") == [None, "-100.00", "mixed"]


def test_every_format_has_the_figures_and_keeps_text_as_text(counted_evening, real_documents, tmp_path):
    def saved(ending):
        run("patron_statement", "=1+1", *MARCH, "--output", tmp_path / f"statement.{ending}")
        return tmp_path / f"statement.{ending}"

    printed = subprocess.run(["pdftotext", saved("pdf"), "-"], capture_output=True, text=True, check=True).stdout
    cells = [cell for sheet in load_workbook(saved("xlsx")) for row in sheet for cell in row]
    lines = list(csv.DictReader(io.StringIO(saved("csv").read_text("utf-8-sig"))))

    assert "a loss of 810.00 after 10.00 of commission" in " ".join(printed.split())
    assert {"For 陈大文, card =1+1.", -810} <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}
    assert (lines[-1]["row"], lines[-1]["column"], lines[-1]["value"]) == ("Total", "Win or loss", "-810.00")


def test_an_unknown_card_and_a_backward_range_are_refused(game, boss):
    game.sit(1, "P1")
    with pytest.raises(CommandError, match="No patron has the card 'P2'"):
        statement("P2")
    with pytest.raises(CommandError, match="starts on 2026-03-02, after its end"):
        statement("P1", "--from", "2026-03-02", "--to", "2026-03-01")
    page = Reader(boss).open(f"/patrons/{Patron.objects.get().pk}/statement", first="2026-03-02", last="2026-03-01")
    assert page.alerts == ["The range starts on 2026-03-02, after its end on 2026-03-01."]

"""Chips that are lost or found between a closer and the next opener."""

import csv
import gzip
import io
import json
from decimal import Decimal
from importlib import import_module

import openpyxl
import pytest
from django.apps import apps
from django.urls import reverse

from reports import formats, tasks
from reports.formats import sections
from reports.models import DailyFigures
from reports.nightly.jobs import run_due_work
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, as_chips, findings, hold, run
from tests.support.paths import STORED_RELEASES

pytestmark = pytest.mark.usefixtures("blank_documents")

FIGURE = "over_short_while_closed"
SECOND_DAY = ("--from", "2026-03-15", "--to", "2026-03-15")


@pytest.fixture
def closed(clock, boss, dealer, cage):
    """BAC-1, closed on 14 March with 20,000.00. It is now noon on the 15th."""
    game = Game("BAC-1", boss, dealer).start(as_chips("20000"))
    game.close()
    cage.post("/tables/BAC-1/drop", counted="0")
    clock("15 12:00")
    return game


def play_and_count(game, cage, tray):
    """The house wins 100.00."""
    game.sit(1, "P1001", buy_in="100")
    game.deal(PLAYER_WINS, (1, "banker", "100"))
    game.close(tray)
    cage.post("/tables/BAC-1/drop", counted="100")


def journal_over_short(*days):
    lines = csv.DictReader(io.StringIO(run("journal", *days)))
    return sum(Decimal(line["credit"]) - Decimal(line["debit"]) for line in lines if line["account"] == "over_short")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("opener", "closer", "while_closed", "over_short", "words"),
    [
        ("15000", "15000", "-5000.00", "0.00", "lost while a table was closed: openers were 5,000.00 short"),
        ("15000", "14975", "-5000.00", "-25.00", "trays and boxes were 25.00 short during play"),
        ("20300", "20000", "300.00", "-300.00", "found while a table was closed: openers were 300.00 over"),
    ],
)
def test_the_report_agrees_with_the_journal(closed, cage, night, opener, closer, while_closed, over_short, words):
    play_and_count(closed.start(as_chips(opener)), cage, closer)
    live = hold(*SECOND_DAY)

    for report in (live, night("16 07:00"), hold(*SECOND_DAY), hold("--from", "2026-03-01", "--to", "2026-03-31")):
        assert (report["totals"][FIGURE], report["totals"]["over_short"]) == (while_closed, over_short)
        assert words in " ".join(report["summary"])
        assert "right in total" not in " ".join(report["summary"])
    assert journal_over_short(*SECOND_DAY) == Decimal(while_closed) + Decimal(over_short)
    assert findings(level="fault") == []


def test_it_belongs_to_the_day_and_shift_that_opened_and_to_no_dealer_bet_or_patron(closed, cage):
    play_and_count(closed.start(as_chips("15000")), cage, "15000")

    def by(grouping):
        report = hold("--from", "2026-03-14", "--to", "2026-03-15", "--by", grouping)
        assert report["totals"][FIGURE] == "-5000.00"
        return {row["key"]: row[FIGURE] for row in report["rows"]}

    assert by("day") == {"2026-03-14": "0.00", "2026-03-15": "-5000.00"}
    assert by("shift") == {"day": "-5000.00", "swing": "0.00"}
    assert (by("table"), by("kind")) == ({"BAC-1": "-5000.00"}, {"mini": "-5000.00"})
    assert {*by("dealer").values(), *by("bet").values(), *by("patron").values()} == {None}


def test_a_loss_is_reported_while_the_days_counts_are_still_to_come(closed):
    closed.start(as_chips("15000"))

    report = hold(*SECOND_DAY)

    assert (report["provisional"], report["totals"]["over_short"], report["totals"][FIGURE]) == (True, None, "-5000.00")
    assert "5,000.00 short" in " ".join(report["summary"])
    lines = [" ".join(line.split()) for line in run("hold_report", *SECOND_DAY).splitlines()]
    assert "BAC-1 - - - 0.00 - - -5,000.00" in lines
    assert next(csv.DictReader(io.StringIO(run("hold_report", *SECOND_DAY, "--format", "csv"))))[FIGURE] == "-5000.00"


@pytest.mark.slow
def test_figures_kept_before_this_one_existed_are_not_used(closed, cage, night):
    play_and_count(closed.start(as_chips("15000")), cage, "15000")
    night("16 07:00")
    DailyFigures.objects.update(over_short_while_closed=0)

    import_module("reports.migrations.0002_release_0_2").check_affected_days_again(apps, None)

    assert (hold(*SECOND_DAY)["totals"][FIGURE], findings(level="fault")) == ("-5000.00", [])
    run_due_work()
    assert DailyFigures.objects.get(day="2026-03-15", grouping="table").over_short_while_closed == -5000_00


@pytest.mark.slow
def test_one_loss_raises_one_alert_within_the_minute(closed, auditor, night):
    closed.start(as_chips("15000"))

    tasks.watch_shoes()
    tasks.watch_shoes()

    (alert,) = auditor.get("/alerts")["alerts"]
    assert (alert["kind"], alert["table"], alert["chance"]) == ("lost_while_closed", "BAC-1", None)
    assert "lost 5,000.00 in chips while it was closed" in alert["message"]
    assert [each["id"] for each in night("16 07:00")["alerts"]] == [alert["id"]]


@pytest.mark.slow
@pytest.mark.parametrize(("opener", "alerts"), [("19974.99", 1), ("19975", 0), ("25000", 0)])
def test_the_night_raises_a_loss_beyond_the_tolerance(closed, night, opener, alerts):
    run("house", "--tolerance", "25")
    closed.start(as_chips(opener))
    assert len(night("16 07:00")["alerts"]) == alerts


@pytest.mark.slow
def test_chips_found_earlier_in_the_day_do_not_hide_a_loss(closed, night):
    closed.start(as_chips("25000")).close()
    closed.start(as_chips("20000"))
    report = night("16 07:00")
    assert (report["totals"][FIGURE], len(report["alerts"])) == ("0.00", 1)


@pytest.mark.slow
@pytest.mark.usefixtures("real_documents")
def test_the_pages_and_files_show_the_loss_and_its_alert(closed, auditor, night, client, report_folder):
    closed.start(as_chips("15000"))
    (alert,) = night("16 07:00")["alerts"]
    client.force_login(auditor.user)

    def page(name, *args):
        return client.get(reverse(name, args=args)).content.decode()

    assert "Over/short while closed</dt><dd>−5,000.00" in page("night", "2026-03-15")
    assert reverse("count", args=[closed.opener["id"]]) in page("alert", alert["id"][1:])
    assert alert["message"] in page("alerts")
    assert "lost 5,000.00 in chips" in (report_folder / "hold-2026-03-15-r1.txt").read_text()
    book = openpyxl.load_workbook(report_folder / "hold-2026-03-15-r1.xlsx")
    headings, row, _ = book["The day by table"].values
    assert dict(zip(headings, row, strict=False))["Over/short while closed"] == -5000
    assert (report_folder / "hold-2026-03-15-r1.pdf").exists()


@pytest.mark.parametrize("form", list(formats.FORMATS))
@pytest.mark.usefixtures("real_documents")
def test_a_report_stored_by_the_first_release_shows_the_figure_as_unknown(db, form):
    stored = STORED_RELEASES / "0.1.0" / "sqlite.json.gz"
    report = json.loads(gzip.decompress(stored.read_bytes()))["nightly"]["report"]

    assert formats.as_file(report, form, stem="old").content
    counts = sections.counts(report)
    assert (counts.headings[-1], {row[-1] for row in counts.rows}) == ("Over/short while closed", {None})


def test_the_opening_names_the_cut_off_so_that_its_figures_add_up(clock, game, cage):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "player", "100"))
    clock("15 06:05")
    game.deal(BANKER_WINS, (1, "player", "605"))
    game.close()
    cage.post("/tables/BAC-1/drop", counted="0")

    assert hold("--from", "2026-03-14", "--to", "2026-03-14")["summary"][-2:] == [
        "Against the books, trays and boxes were right in total.",
        "The counted win also has +605.00 from play between a day's end and its count.",
    ]

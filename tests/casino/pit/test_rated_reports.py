"""The report pages of a floor with keyed and rated tables."""

from datetime import date
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.urls import reverse

from reports.hold.scope import By
from reports.hold.sources import FROM_COUNTS
from reports.nightly import statement
from reports.nightly.jobs import run_due_work
from tests.casino.pit.reader import Reader
from tests.support.mixed_floor import play_a_mixed_evening


@pytest.fixture
def reader(clock, boss, dealer, cage, auditor, settings, tmp_path):
    settings.PITBOOK_HOME = tmp_path
    play_a_mixed_evening(clock, boss, dealer, cage)
    clock("15 07:00")
    return Reader(auditor)


@pytest.mark.slow
def test_the_entries_behind_a_rated_rows_figures_add_up_to_them(reader):
    traced = set()
    for by in By:
        for words, url in reader.open("/reports", by=by.value).links:
            query = dict(parse_qsl(urlsplit(url).query))
            is_row = by is By.TABLE or "grouping" in query
            if is_row and query.get("figure", "drop") not in FROM_COUNTS and words != "0.00":
                assert f"In all {words.removesuffix('*')} " in reader.open(url).text, url
                traced.add((by, query["figure"], words))
    assert traced > {
        (By.TABLE, "rated_win", "3,050.00"),
        (By.PIT, "over_short", "−2,025.00*"),
        (By.SHIFT, "rated_win", "700.00"),
        (By.BET, "commission_assessed", "50.00"),
        (By.PATRON, "commission_assessed", "50.00"),
        (By.DEALER, "over_short", "−2,000.00*"),
    }


def test_a_rated_tables_day_lists_its_ratings(reader):
    page = reader.follow(reader.open("/reports"), "BAC-9")

    assert "20:00 MEI-1 60 est. 60 est. 30,000.00 est. 317.37 3,000.00" in page.text
    assert "No hands were dealt" not in page.text
    ratings = reader.follow(reader.open("/reports", by="pit"), "South").text
    assert ("RAJ-1" in ratings, "MEI-1" in ratings) == (True, False)


@pytest.mark.slow
def test_the_nightly_page_gives_the_floor_by_pit_game_and_shift_with_estimates_marked(reader):
    run_due_work()

    text = reader.open(reverse("night", args=[date(2026, 3, 14)])).text

    assert "North Mixed 14,000.00 1,975.00 14.11 est. 327.95 est. 3,722.05 −2,025.00*" in text
    for name in ("No pit", "roulette", "Across shifts"):
        assert f"{name} Rated 1,700.00 700.00 41.18 – – –" in text
    assert "marks an estimate from ratings" in text
    assert "est. 45,000.00 est. 537.95 4,400.00 2,325.00" in reader.open(reverse("nights")).text


@pytest.mark.slow
def test_a_revision_with_no_pits_offers_none_and_says_so_if_asked(reader, monkeypatch):
    monkeypatch.setattr(statement, "_BREAKDOWNS", (By.KIND, By.SHIFT, By.DEALER, By.BET, By.PATRON))
    run_due_work()
    monkeypatch.undo()
    address = reverse("night", args=[date(2026, 3, 14)])

    page = reader.open(address)

    assert (page.status, "Out of date" in page.text, "by pit" in page.text) == (200, False, False)
    for query in ({}, {"download": "csv"}):
        refusal = reader.open(address, by="pit", **query)
        assert (refusal.status, "no figures by pit" in refusal.text) == (404, True)

"""Imported hands add to the figures of play, and leave the counted ones alone."""

from decimal import Decimal
from importlib import import_module

import msgspec
import pytest
from django.apps import apps

from reports.formats import sections
from reports.models import DailyFigures
from reports.schema import Figures
from tests.support.cast import PLAYER_WINS, as_chips, findings, hold, run

COUNTED = ("drop", "counted_win", "hold_on_drop_pct", "cut_off", "over_short")
MARCH = ("--from", "2026-03-01", "--to", "2026-03-31")


@pytest.fixture
def import_hand(tmp_path):
    """Imports a Banker bet of 400.00 that wins, so the house loses 380.00."""

    def store(table="BAC-1", at="2026-03-14 20:30:00"):
        log = tmp_path / "log.csv"
        log.write_text(
            "time,table,dealer,player_cards,banker_cards,seat,patron,bet,amount\n"
            f"{at},{table},dealer,K 6,4 5,1,P7,banker,400\n"
        )
        run("import_hands", str(log))

    return store


def counted(row):
    return {name: row[name] for name in COUNTED}


def bridge(row):
    return sections.bridge(msgspec.convert(row, Figures))


def closes(row):
    *steps, (_, counted_win) = bridge(row)
    return sum(amount for _, amount in steps) == counted_win


@pytest.mark.slow
@pytest.mark.parametrize("by", ["table", "day", "shift", "dealer"])
def test_an_imported_hand_leaves_a_counted_day_counted(counted_evening, import_hand, night, by):
    before = hold("--by", by)
    import_hand()
    live = hold("--by", by)
    night()

    for report in (live, hold("--by", by)):
        for row, was in zip((report["totals"], *report["rows"]), (before["totals"], *before["rows"]), strict=True):
            assert counted(row) == counted(was)
            assert (row["counted_win"], row["actual_win"], row["imported_win"]) == ("775.00", "430.00", "-380.00")
            assert closes(row)
    assert ("Imported play, not counted", Decimal(380)) in bridge(live["totals"])
    assert "No count covers imported play, on which the house lost 380.00." in live["summary"]
    assert findings(level="fault") == []


def test_a_range_covers_what_was_counted_and_a_log_alone_has_no_counted_figures(counted_evening, import_hand):
    before = hold(*MARCH)["totals"]
    import_hand(at="2026-03-10 20:00:00")
    import_hand(table="BAC-9")

    for by, log_alone in (("table", "BAC-9"), ("day", "2026-03-10")):
        report = hold(*MARCH, "--by", by)
        assert (counted(report["totals"]), report["totals"]["imported_win"]) == (counted(before), "-760.00")
        assert closes(report["totals"])
        assert sum(Decimal(row["imported_win"]) for row in report["rows"]) == -760
        assert not report["provisional"]
        assert [counted(row) for row in report["rows"] if row["key"] == log_alone] == [dict.fromkeys(COUNTED)]


@pytest.mark.slow
def test_the_months_and_their_luck_are_as_they_were(clock, game, cage, import_hand, night):
    game.close()
    cage.post("/tables/BAC-1/drop", counted="500")
    clock("2026-04-14 20:00")
    game.start(as_chips("30020")).sit(1, buy_in="1000")
    game.deal(PLAYER_WINS, (1, "banker", "300"))
    game.close()
    cage.post("/tables/BAC-1/drop", counted="1000")
    before = night("2026-04-15 07:00")["months"]

    import_hand(at="2026-04-14 20:30:00")

    assert before["rows"][-1]["luck_points"] == pytest.approx(29.68, abs=0.01)
    assert night("2026-04-15 08:00")["months"] == before


@pytest.mark.slow
def test_figures_kept_when_imports_hid_the_counts_are_not_used(counted_evening, import_hand, night):
    import_hand()
    night()
    DailyFigures.objects.filter(counted=1).update(uncounted=1, imported_win=0, imported_luck=0)

    import_module("reports.migrations.0002_release_0_2").check_affected_days_again(apps, None)

    assert (hold()["totals"]["counted_win"], findings(level="fault")) == ("775.00", [])

"""A day is reported under the settings that it had."""

from datetime import date
from importlib import import_module

import pytest
from django.apps import apps

from casino.staff.house_settings import SettingsHistory
from casino.staff.models import PastSettings
from ledger.journal import log_house_event
from tests.support.cast import run
from tests.support.tampering import tamper


def change_every_setting():
    run("house", "--cash-flagged-above", "90000", "--cash-listed-from", "50000", "--tolerance", "100")
    run("house", "--hold-variation", "9", "--gl-account", "game_win=4200", "--gl-account", "tray=1000")


def judged(report):
    return {
        "flagged": [row["flagged"] for row in report["cash_watch"]["rows"]],
        "short": "over_short" in {each["code"] for each in report["findings"]},
        "limit": report["months"]["limit_points"],
        "game_win": [line["gl_account"] for line in report["journal"] if line["account"] == "game_win"],
    }


AS_ON_THE_DAY = {"flagged": [True], "short": True, "limit": 5, "game_win": ["4100"]}


@pytest.mark.slow
def test_a_revision_keeps_its_days_settings(counted_evening, night, auditor):
    run("house", "--gl-account", "game_win=4100")
    assert judged(night()) == AS_ON_THE_DAY
    change_every_setting()

    run("nightly", "--redo", "2026-03-14")

    report = auditor.get("/reports/nightly/2026-03-14")["report"]
    assert (report["revision"], judged(report), report["journal_to_post"]) == (2, AS_ON_THE_DAY, [])


@pytest.mark.slow
def test_a_day_first_reported_late_has_them_too(counted_evening, clock, night, auditor):
    run("house", "--gl-account", "game_win=4100")
    clock("15 12:00")
    change_every_setting()

    next_day = night("16 07:00")

    report = auditor.get("/reports/nightly/2026-03-14")["report"]
    assert judged(report) == AS_ON_THE_DAY
    assert "1000" in {line["gl_account"] for line in report["journal"]}, "It had no code of its own on the day."
    assert (next_day["cash_watch"]["flagged_above"], next_day["months"]["limit_points"]) == ("90000.00", 9)


def test_a_day_from_before_pitbook_was_used_takes_todays(clock, game):
    change_every_setting()
    assert SettingsHistory().on(date(2025, 1, 1)).cash_flagged_above_minor == 90000_00


def test_changes_made_under_the_first_release_are_read_from_its_audit_trail(clock, game):
    for moment, memo in (
        ("15 12:00", "The over/short tolerance is 1,050.00."),
        ("16 12:00", "Cash and chips are listed from 5,000.00, and flagged above 20,000.00."),
        ("17 12:00", "The over/short tolerance is 20.00."),
    ):
        clock(moment)
        log_house_event("settings_changed", memo, actor_id=None)
    tamper("UPDATE core_house SET over_short_tolerance_minor = 2000, cash_flagged_above_minor = 2000000")
    assert not PastSettings.objects.exists()

    import_module("casino.staff.migrations.0002_release_0_2").read_the_audit_trail(apps, None)

    days = [SettingsHistory().on(date(2026, 3, day)) for day in (14, 15, 16, 17)]
    assert [each.over_short_tolerance_minor for each in days] == [0, 1050_00, 1050_00, 20_00]
    assert [each.cash_flagged_above_minor for each in days] == [10000_00, 10000_00, 20000_00, 20000_00]


def test_chips_lost_while_closed_are_judged_by_their_days_tolerance(clock, game, night):
    game.close()
    game.start({"1": 30_000})
    clock("15 12:00")
    run("house", "--tolerance", "100")
    assert len(night("15 13:00")["alerts"]) == 1

"""An error is put down to damaged records only when they really are damaged."""

import pytest
from django.db import connection
from django.urls import reverse

from reports import formats
from reports.alerts import watch_shoes
from reports.models import StoredReport
from reports.reconciliation.books import reconcile
from tests.support.cast import BANKER_WINS, TIE, findings, hold, run
from tests.support.tampering import tamper

pytestmark = pytest.mark.usefixtures("blank_documents")

NONSENSE_BET = "UPDATE tables_bet SET wager = 'x'"


def bug(*args, **kwargs):
    raise AttributeError("Our own mistake")


def bug_in_a_check(*args, **kwargs):
    yield bug()


@pytest.mark.slow
@pytest.mark.parametrize(
    "where",
    [
        "reports.hold.rollups.flows_in",
        "reports.hold.play.BetSums",
        "reports.hold.report.BetSums",
        "reports.alerts.services.evidence_of",
        "reports.alerts.services.examine",
        "reports.reconciliation.hands.postings",
        "reports.reconciliation.custody.counted_figures",
    ],
)
def test_a_bug_stops_the_nightly_report_until_it_is_mended(counted_evening, night, monkeypatch, where):
    with monkeypatch.context() as patched:
        patched.setattr(where, bug)
        with pytest.raises(AttributeError, match="Our own mistake"):
            night()
    assert not StoredReport.objects.exists()

    assert night()["totals"]["counted_win"] == "775.00"


@pytest.mark.parametrize(
    ("where", "broken", "action"),
    [
        ("reports.hold.play.BetSums", bug, hold),
        ("reports.reconciliation.debts.check_debts", bug_in_a_check, reconcile),
        ("tables.models.Rules.table_rules", property(bug), reconcile),
        ("reports.alerts.card_runs.evidence", bug, watch_shoes),
    ],
)
def test_a_bug_fails_a_command_or_task(clock, game, monkeypatch, where, broken, action):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "player", "50"))
    monkeypatch.setattr(where, broken)
    with pytest.raises(AttributeError, match="Our own mistake"):
        action()


def test_damage_on_one_day_does_not_excuse_a_bug_on_another(clock, game, monkeypatch):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "player", "50"))
    game.close()
    tamper(NONSENSE_BET)
    clock("15 20:00")
    game.start().sit(1)
    game.deal(BANKER_WINS, (1, "player", "50"))
    monkeypatch.setattr("reports.hold.play.BetSums", bug)

    with pytest.raises(AttributeError, match="Our own mistake"):
        hold("--from", "2026-03-14", "--to", "2026-03-15")


@pytest.mark.slow
@pytest.mark.usefixtures("real_documents")
def test_a_damaged_day_is_unknown_and_its_report_provisional(counted_evening, night, client, auditor):
    tamper(NONSENSE_BET)

    for report in (hold(), night()):
        assert (report["provisional"], report["rows"][0]["key"]) == (True, "BAC-1")
        for row in (report["totals"], *report["rows"]):
            assert {row[name] for name in ("hands", "handle", "actual_win", "drop", "over_short")} == {None}
        assert report["summary"][0].startswith("These figures leave out BAC-1 on 2026-03-14")
        assert "No hands were dealt." not in report["summary"]
        assert all(formats.as_file(report, form, stem="hold").content for form in formats.FORMATS)
    assert "PROVISIONAL: damaged records are left out" in run("hold_report")
    assert hold("--from", "2026-03-15", "--to", "2026-03-15")["previous"]["totals"]["handle"] is None
    client.force_login(auditor.user)
    for page in (["reports"], ["night", "2026-03-14"], ["table-day", "BAC-1", "2026-03-14"]):
        assert b"Provisional: damaged records are left out" in client.get(reverse(page[0], args=page[1:])).content


@pytest.mark.slow
def test_the_floors_counted_win_is_unknown_without_a_damaged_table(counted_evening, other_game, cage):
    other_game.deal(TIE)
    other_game.close()
    cage.post("/tables/BAC-2/drop", counted="0")
    tamper(NONSENSE_BET)

    report = hold()

    assert [row["counted_win"] for row in (*report["rows"], report["totals"])] == [None, "0.00", None]


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE tables_rules SET stored_terms = '{}'",
        "UPDATE tables_hand SET player_cards = 'x' WHERE entry_id = (SELECT MIN(entry_id) FROM tables_hand)",
    ],
)
def test_damage_to_an_earlier_days_records_does_not_stop_a_later_report(clock, game, night, statement):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "player", "50"))
    night()
    game.do("shoe/end")
    game.do("shoe/start")
    game.deal(BANKER_WINS, (1, "player", "50"))
    tamper(statement)

    assert watch_shoes() == []
    assert night("16 07:00")["to"] == "2026-03-15"
    assert "record_changed" in {finding["code"] for finding in findings()}


@pytest.mark.slow
@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite stores a date that does not exist.")
def test_a_row_that_cannot_be_read_at_all_is_a_fault(counted_evening):
    tamper("UPDATE ledger_entry SET occurred_at = '2026-13-45 20:00:00' WHERE kind = 'hand'")
    assert "record_unreadable" in {finding["code"] for finding in findings()}

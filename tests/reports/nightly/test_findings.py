"""A review holds for as long as a finding's facts do, whatever its wording."""

import hashlib
from datetime import date

import pytest

from casino.core import sentences
from ledger.findings import Result, finding_id, in_readers_language, warning
from reports.models import BookDay, StoredReport
from reports.nightly import compose
from reports.nightly.findings import id_from_facts
from reports.nightly.review import as_reviewed
from reports.reconciliation import custody
from tests.support.cast import explain_everything, run

DAY = "/reports/nightly/2026-03-14"


def open_codes(auditor):
    stored = auditor.get(DAY)
    return sorted(each["code"] for each in stored["report"]["findings"] if each["id"] in stored["open_items"])


def reword(monkeypatch):
    monkeypatch.setattr(sentences, "translate", lambda template: f"«{template}»")


@pytest.mark.slow
def test_a_stored_finding_is_worded_again_when_it_is_read(counted_evening, night, monkeypatch):
    stored = night()["findings"]
    assert [in_readers_language(each) for each in stored] == stored
    reword(monkeypatch)

    [short] = [each for each in as_reviewed(StoredReport.objects.get()).findings if each["code"] == "over_short"]

    assert short["message"] == (
        "«Box 1 of 2026-03-14 is «25.00 short»: the tray is «25.00 short», and the box is «right».»"
    )
    without_template = {name: short[name] for name in short.keys() - {"template", "params"}}
    assert in_readers_language(without_template)["message"] == short["message"]


def test_braces_in_a_patrons_card_are_not_taken_for_a_parameter():
    stored = warning("commission_unpaid", "Patron {card} owes.", date(2026, 3, 14), card="{x}").as_stored()
    assert in_readers_language(stored)["message"] == "Patron {x} owes."


@pytest.mark.slow
def test_a_reworded_finding_keeps_its_review(counted_evening, night, auditor, monkeypatch):
    before = night()["findings"]
    explain_everything(auditor, "2026-03-14")
    reword(monkeypatch)

    run("nightly", "--redo", "2026-03-14")

    after = auditor.get(DAY)["report"]["findings"]
    assert [each["message"] for each in after] != [each["message"] for each in before]
    assert [each["id"] for each in after] == [each["id"] for each in before]
    assert open_codes(auditor) == []


@pytest.mark.slow
def test_a_shortage_that_grows_needs_a_new_review(counted_evening, night, auditor, boss):
    night()
    explain_everything(auditor, "2026-03-14")
    boss.post("/tables/BAC-1/drop", box=1, counted="7000", reason="A bundle was counted twice.")
    night("15 09:00")
    assert "over_short" in open_codes(auditor)


@pytest.mark.slow
def test_findings_with_the_same_facts_are_still_reviewed_apart(counted_evening, night, monkeypatch):
    def two_warnings(table, scope):
        return [warning("box_not_changed", message, scope.first) for message in ("One.", "Another.", "One.")]

    monkeypatch.setattr(custody, "check_days_without_a_box", two_warnings)
    ids = [each["id"] for each in night()["findings"] if each["code"] == "box_not_changed"]
    assert len(ids) == len(set(ids)) == 2


@pytest.mark.slow
def test_a_review_under_an_id_of_the_first_release_holds_in_later_revisions(
    counted_evening, night, auditor, boss, monkeypatch
):
    short = "Box 1 of 2026-03-14 is 25.00 short: the tray is 25.00 short, and the box is right."
    findings_of = compose.findings_of

    def as_first_release(day, more):
        [found] = [each | {"message": short} for each in findings_of(day, more) if each["code"] == "over_short"]
        identity = repr([found[name] for name in ("table", "code", "entry_id", "message")])
        return [found | {"id": "F" + hashlib.sha256(identity.encode()).hexdigest()[:12]}]

    with monkeypatch.context() as patch:
        patch.setattr(compose, "findings_of", as_first_release)
        [old] = night()["findings"]
    explain_everything(auditor, "2026-03-14")
    reword(monkeypatch)

    for _ in range(2):
        run("nightly", "--redo", "2026-03-14")
        assert list(auditor.get(DAY)["reviews"]) == [old["id"]]

    # A book that has not been checked again still has its findings as 0.1.0 kept them.
    check = BookDay.objects.get(book__table__code="BAC-1")
    check.findings = [{name: value for name, value in old.items() if name != "id"}]
    check.save()
    assert [each["id"] for each in findings_of(check.day, Result())] == [old["id"]]

    boss.post("/tables/BAC-1/drop", box=1, counted="7000", reason="A bundle was counted twice.")
    night("15 09:00")
    assert "over_short" in open_codes(auditor)


@pytest.mark.parametrize(
    ("code", "message", "facts"),
    [
        ("count_unsigned", "The closer of 27,965.00 on 2026-03-14 (count 7) has no second signature.", ()),
        ("count_missing", "Box 1 of 2026-03-14 has not been counted.", ()),
        (
            "count_missing",
            "Box 1 of 2026-03-14 is still on the table, so its day has no closing count.",
            ("on_table",),
        ),
        (
            "over_short",
            "Box 1 of 2026-03-14 is 1,035 over: the tray is 1,035 over, and the box is not counted yet.",
            (1035, None),
        ),
        (
            "opener_differs",
            "The opener of 15,000.00 on 2026-03-15 (count 7) is 5,000.00 short against the last closer.",
            (-5000_00,),
        ),
        ("commission_unpaid", "Patron 12 owes 15.00 in commission (debt 28, since 2026-03-14).", (15_00, 28)),
        ("refund_owed", "Patron 12 is owed a refund of 5.00 in commission (debt 9, since 2026-03-14).", (-5_00, 9)),
        (
            "adjustment_open",
            "The unknown patron of seat 2 is owed 400.00 in chips after a correction (debt 3, since 2026-03-14).",
            (-400_00, 3),
        ),
        ("slip_unfinished", "Fill 3, for 1,000.00, was issued but never received.", ("issued",)),
        ("hand_missing", "Shoe 2 has no hand 4.", (4, 4)),
        ("hand_missing", "Shoe 2 has no hands 4 to 6.", (4, 6)),
        ("bridge_open", "On 2026-03-14, -1,000.00 of the counted win is unexplained.", ("2026-03-14", -1000_00)),
    ],
)
def test_facts_are_read_from_the_wording_of_the_first_release(code, message, facts):
    finding = {"table": "BAC-1", "code": code, "entry_id": 7, "message": message}
    assert id_from_facts(finding) == finding_id("BAC-1", code, 7, *facts)

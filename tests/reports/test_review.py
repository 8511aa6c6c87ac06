import pytest

from tests.support.cast import explain_everything, findings, run
from tests.support.tampering import tamper

DAY = "/reports/nightly/2026-03-14"


def ids_by_code(report):
    return {finding["code"]: finding["id"] for finding in report["findings"]}


@pytest.mark.slow
def test_a_day_is_signed_only_once_each_finding_has_been_reviewed(counted_evening, night, auditor, boss):
    short = ids_by_code(night())["over_short"]
    review = {"items": [short], "verdict": "explained", "note": "A mispay, seen on camera."}
    assert boss.refused(f"{DAY}/reviews", **review)["status"] == 403
    assert auditor.refused(f"{DAY}/reviews", **review | {"items": [short, "F1"]})["code"] == "unknown_item"

    left = auditor.post(f"{DAY}/reviews", **review)["open_items"]

    refusal = auditor.refused(f"{DAY}/sign-off", revision=1)
    assert (refusal["code"], refusal["items"], len(left)) == ("items_open", left, 3)
    assert auditor.get(DAY)["reviews"][short]["note"] == "A mispay, seen on camera."
    auditor.post(f"{DAY}/reviews", items=left, verdict="cleared", note="Seen to.")
    assert auditor.post(f"{DAY}/sign-off", revision=1)["signed_off_by"] == "auditor"
    assert findings(level="fault") == []


@pytest.mark.slow
def test_a_revision_keeps_the_reviews_of_findings_that_did_not_change(counted_evening, night, auditor, boss):
    night()
    explain_everything(auditor, "2026-03-14")
    auditor.post(f"{DAY}/sign-off", revision=1)
    boss.post("/tables/BAC-1/drop", box=1, counted="11900", reason="A note was counted twice.")

    codes = ids_by_code(night("15 09:00"))

    stored = auditor.get(DAY)
    assert (stored["revision"], stored["signed_off_by"]) == (2, None)
    assert set(stored["open_items"]) == {codes["over_short"], codes["box_counted_by_pit"]}


@pytest.mark.slow
def test_a_fault_can_be_explained_but_not_cleared(counted_evening, night, auditor):
    tamper("UPDATE tables_hand SET player_cards = 'Q 6' WHERE number = 1")
    report = night()
    review = {"items": [ids_by_code(report)["record_changed"]], "note": "Reported to the regulator."}

    assert report["summary"][-1].startswith("Needs attention: 1 fault in the books")
    assert auditor.refused(f"{DAY}/reviews", verdict="cleared", **review)["code"] == "fault_not_cleared"
    assert review["items"][0] not in auditor.post(f"{DAY}/reviews", verdict="explained", **review)["open_items"]


def test_nobody_signs_off_a_day_on_which_they_moved_money(counted_evening, night, boss):
    night()
    run("change_staff", "boss", "--role", "auditor")
    explain_everything(boss, "2026-03-14")
    assert boss.refused(f"{DAY}/sign-off", revision=1)["code"] == "own_day"


@pytest.mark.slow
def test_the_cage_can_count_a_box_of_a_signed_day_but_not_recount_it(clock, game, night, auditor, cage):
    game.close()
    night()
    explain_everything(auditor, "2026-03-14")
    auditor.post(f"{DAY}/sign-off", revision=1)

    cage.post("/tables/BAC-1/drop", counted="0")

    assert cage.refused("/tables/BAC-1/drop", box=1, counted="5")["code"] == "wrong_role"
    assert [each["code"] for each in night("15 08:00")["changes"]["findings_gone"]] == ["count_missing"]

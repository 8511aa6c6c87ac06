"""A stored report, and the daily figures behind it, follow ratings that come late or are corrected."""

import pytest

from reports.formats import sections
from reports.formats.wording import shown
from reports.hold.scope import By
from reports.models import BookDay
from reports.nightly.jobs import run_due_work
from reports.schema import NightlyReport
from tests.support.cast import explain_everything, findings, hold

NIGHT = "/reports/nightly/2026-03-14"


def every_report():
    return [hold("--from", "2026-03-14", "--to", "2026-03-15", "--by", by) for by in By]


@pytest.mark.slow
def test_kept_figures_give_the_same_reports_as_the_books(mixed_floor, night):
    night()
    kept = every_report()
    BookDay.objects.update(figures_kept=False)
    assert every_report() == kept
    BookDay.objects.update(figures_kept=True)

    # It is the first rating of roulette, so it also gives that table's unrated drop a theoretical win.
    mixed_floor.roulette.rate("20:00", "21:00", "37", cash_in="850")
    live = every_report()
    run_due_work()

    assert (kept[0]["rows"][-1]["theo_win"], live[0]["rows"][-1]["theo_win"]) == (None, "140.00")
    assert every_report() == live
    assert findings(level="fault") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "changed"),
    [
        ("late", ["R-1", "Theoretical win", "–", "est. 70.00"]),
        ("average_bet", ["BAC-9", "Theoretical win", "est. 317.37", "est. 634.74"]),
        ("chips_out", ["MEI-1", "Actual win", "3,000.00", "11,000.00"]),
    ],
)
def test_a_late_or_corrected_rating_outdates_the_signed_report_and_is_revised(
    mixed_floor, night, boss, auditor, mistake, changed
):
    night()
    explain_everything(auditor, "2026-03-14")
    auditor.post(f"{NIGHT}/sign-off", revision=1)
    boss.post("/tables/BJ-1/rules", pit="North")
    assert not auditor.get(NIGHT)["out_of_date"]

    if mistake == "late":
        mixed_floor.roulette.rate("20:00", "21:00", "37", patron="P1")
    else:
        boss.post(f"/entries/{mixed_floor.rating['id']}/correct", reason="Misread", **{mistake: "1000"})

    assert auditor.get(NIGHT)["out_of_date"]
    revised = NightlyReport.from_json(night("15 08:00"))
    assert (revised.revision, auditor.get(NIGHT)["out_of_date"]) == (2, False)
    assert changed in [list(map(shown, row[-4:])) for section in sections.changes(revised) for row in section.rows]

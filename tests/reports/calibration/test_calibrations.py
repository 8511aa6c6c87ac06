import pytest
from django.core.management.base import CommandError

from reports.calibration import measuring
from reports.models import AdoptedCalibration
from reports.nightly.jobs import run_due_work
from tests.casino.pit.reader import Reader
from tests.support.cast import RatedTable, findings, hold, run
from tests.support.tampering import tamper


def measured(boss):
    return {"measurement": boss.get("/calibrations/measured", to="2026-03-14")["measurement"]}


@pytest.fixture
def enough(keyed, monkeypatch):
    monkeypatch.setattr(measuring, "FEWEST_HANDS", 10)
    monkeypatch.setattr(measuring, "FEWEST_VISITS", 1)


def test_the_measured_values_are_those_worked_by_hand(enough, auditor):
    found = auditor.get("/calibrations/measured")

    assert [found[name] for name in ("table_days", "hands", "visits_with_card", "visits_without_card")] == [1, 10, 2, 1]
    assert {each["name"]: each["measured"] for each in found["values"]} == pytest.approx(
        {
            "hands_played": 2600 / 3000,
            "pace": 0.5,
            "edge": 1,
            # The squares of the stakes come to 500,000, and so do those of ten hands at each average.
            "bet_spread": 3000 / 2600,
            "same_side_following": 1600 / 2000,
            "opposite_following": None,
            "other_following": None,
            "drop_without_card": 1000 / 5000,
            "unrated_play": (500 / 1000) / (2600 / 4000),
            "unrated_bets": (25_000 / 500) / (500_000 / 2600),
            # A box is taken to last at least an hour, which is three times this one.
            "unrated_following": 3 * (2 * 50 * 2600) / (10 * (u := 300 * 500 / 2600) * (2 * 300 + u)),
            "rating_bias": None,
            "rating_error": None,
            "shared_error": 0.05,
        },
        abs=1e-3,
    )


def test_too_little_play_is_refused_and_says_how_much_there_is(keyed, boss):
    refusal = boss.client.get("/api/v1/calibrations/measured").json()

    assert refusal["code"] == "too_little_play"
    assert "These days have 10 and 2" in refusal["detail"]
    assert "These days have 10 and 2" in Reader(boss).open("/reports/calibration?first=2026-03-14").text
    with pytest.raises(CommandError, match="needs 2,000 keyed hands"):
        run("calibrate", "--adopt")


@pytest.mark.slow
def test_a_calibration_changes_baccarat_from_its_day_on_and_no_earlier_report(enough, clock, boss, dealer, cage):
    baccarat, blackjack = (
        RatedTable("BAC-9", boss, dealer, cage),
        RatedTable("BJ-1", boss, dealer, cage, game="blackjack"),
    )

    def an_hour_at_500(day):
        clock(f"{day} 23:00")
        for table in (baccarat, blackjack):
            times = {"started_at": f"2026-03-{day}T21:00:00Z", "ended_at": f"2026-03-{day}T22:00:00Z"}
            boss.post(f"{table.path}/ratings", average_bet="500", **times)
            table.close_with("30000", box="0")

    def handles(day):
        return [row["handle"] for row in hold("--from", day, "--to", day)["rows"] if row["key"] != "BAC-1"]

    an_hour_at_500(14)
    clock("15 20:00")
    run_due_work()
    assert boss.refused("/calibrations", **measured(boss), applies_from="2026-03-14")["code"] == "calibration_backdated"
    adopted = boss.post("/calibrations", **measured(boss))
    for table in (baccarat, blackjack):
        boss.post(f"{table.path}/open", chips={"100": 300})
    an_hour_at_500(15)

    assert (adopted["applies_from"], adopted["adopted_by"]) == ("2026-03-15", boss.user.username)
    # 60 hands at half the pace, of which patrons bet on 86.67%.
    assert (handles("2026-03-14"), handles("2026-03-15")) == (["30000.00", "35000.00"], ["13000.50", "35000.00"])
    assert boss.get("/calibrations")["current"] == adopted["values"]
    assert findings(level="fault") == []


def test_the_command_stores_nothing_unless_it_is_told_to_adopt(enough, boss):
    assert "Real pace, over the table's setting 0.500 1.000 1.000" in " ".join(run("calibrate").split())
    assert not AdoptedCalibration.objects.exists()

    assert "Adopted from 2026-03-20." in run("calibrate", "--adopt", "--applies-from", "2026-03-20")
    listed = boss.get("/calibrations")
    assert (listed["current"]["pace"], listed["calibrations"][0]["values"]["pace"]) == (1, 0.5)


def test_a_pit_boss_measures_and_adopts_on_the_page(enough, boss):
    reader = Reader(boss)
    assert "Measure a range of days first" in reader.open("/reports/calibration/adopt").text
    page = reader.open("/reports/calibration?first=2026-03-14")
    assert "Hands: 10. Visits with a card: 2" in page.text

    done = reader.send(reader.follow(page, "Adopt the measured values"))

    assert "estimated with the measured values from 2026-03-14" in done.text
    assert AdoptedCalibration.objects.get().values["pace"] == 0.5


def test_only_values_that_were_measured_can_be_adopted(enough, boss):
    assert boss.refused("/calibrations", measurement="x" + measured(boss)["measurement"])["code"] == "not_measured"


@pytest.mark.slow
def test_a_calibration_that_was_tampered_with_is_a_fault_and_stops_no_report(enough, boss):
    adopted = boss.post("/calibrations", **measured(boss))
    tamper("UPDATE reports_adoptedcalibration SET text = '{'")

    assert adopted["id"] in {each["entry_id"] for each in findings(level="fault")}
    assert boss.get("/calibrations")["current"]["pace"] == 1

import csv
import io
import json

import pytest
from django.core.management.base import CommandError

from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, hold, run

FIGURES = [
    "hands",
    "bets",
    "handle",
    "theo_win",
    "actual_win",
    "luck",
    "std_dev",
    "commission_assessed",
    "commission_collected",
    "commission_written_off",
    "commission_outstanding",
    "drop",
    "counted_win",
    "adjustments",
    "cut_off",
    "over_short",
    "theo_hold_pct",
    "actual_hold_pct",
    "hold_on_drop_pct",
    "z",
]


@pytest.fixture
def evening(clock, game, other_game):
    game.sit(1, "P1001", buy_in="1000")
    game.sit(2)
    game.deal(BANKER_WINS, (1, "banker", "200"), (2, "tie", "25"))
    game.deal(TIE)
    clock("15 01:00")
    other_game.sit(1, "=1+1")
    other_game.deal(PLAYER_WINS, (1, "banker", "1000"))


def by(grouping, figure):
    return {row["key"]: row[figure] for row in hold("--by", grouping)["rows"]}


def test_the_figures_of_an_evening_worked_by_hand(evening):
    report = hold()

    assert (report["from"], report["to"], report["currency"], report["provisional"]) == (
        "2026-03-14",
        "2026-03-14",
        "USD",
        True,
    )
    assert report["totals"].keys() >= set(FIGURES)
    expected = {
        "key": "BAC-1",
        "hands": 2,
        "bets": 2,
        "handle": "225.00",
        "theo_win": "5.71",  # 200 × 1.057906% + 25 × 14.359629%
        "actual_win": "-165.00",  # 25 − 200 + 10
        "luck": "-170.71",
        # The house nets −165, +225 or −200, with chances .458597, .446247 and .095156.
        "std_dev": "197.10",
        "commission_outstanding": "10.00",
        "drop": None,
        "over_short": None,
        "hold_on_drop_pct": None,
    }
    row = report["rows"][0]
    assert {name: row[name] for name in expected} == expected
    assert (row["z"], row["actual_hold_pct"]) == (pytest.approx(-170.71 / 197.10, abs=1e-4), pytest.approx(-73.333333))


@pytest.mark.slow
def test_every_grouping_has_the_same_totals(evening):
    assert by("day", "handle") == {"2026-03-14": "1225.00"}
    assert by("shift", "hands") == {"swing": 2, "grave": 1}
    assert by("bet", "handle") == {"banker": "1200.00", "tie": "25.00"}
    assert by("bet", "commission_outstanding") == {"banker": "10.00", "tie": "0.00"}
    assert by("patron", "actual_win") == {"=1+1": "1000.00", "P1001": "-190.00", None: "25.00"}
    assert by("dealer", "bets") == {"dealer": 2, "other dealer": 1}
    assert (
        len({json.dumps(hold("--by", each)["totals"]) for each in ("table", "day", "shift", "dealer", "bet", "patron")})
        == 1
    )


def test_counted_figures_wait_for_every_count_and_never_exist_by_bet(evening, game, other_game, cage):
    game.close()
    cage.post("/tables/BAC-1/drop", counted="1000")
    assert by("table", "counted_win") == {"BAC-1": "-165.00", "BAC-2": None}
    assert hold()["totals"]["counted_win"] is None

    other_game.close()
    cage.post("/tables/BAC-2/drop", counted="0")

    assert (hold()["provisional"], hold()["totals"]["counted_win"], hold()["totals"]["hold_on_drop_pct"]) == (
        False,
        "835.00",
        83.5,
    )
    assert set(by("bet", "drop").values()) == {None}


def test_the_api_gives_the_commands_report_to_supervisors_only(evening, auditor, dealer, cage):
    assert auditor.get("/reports/hold", **{"from": "", "to": "", "by": "bet"}) == hold("--by", "bet")
    assert [staff.client.get("/api/v1/reports/hold").status_code for staff in (dealer, cage)] == [403, 403]
    assert auditor.client.get("/api/v1/reports/hold?from=14/03/2026").status_code == 400


def test_the_csv_lists_every_row_and_keeps_a_formula_as_text(evening):
    rows = list(csv.DictReader(io.StringIO(run("hold_report", "--by", "patron", "--format", "csv"))))
    assert [(row["key"], row["actual_win"]) for row in rows] == [
        ("'=1+1", "1000.00"),
        ("P1001", "-190.00"),
        ("", "25.00"),
        ("Total", "835.00"),
    ]


def test_the_text_says_what_is_provisional(evening):
    lines = [" ".join(line.split()) for line in run("hold_report").splitlines()]
    assert "PROVISIONAL" in lines[0]
    assert "BAC-1 2 225.00 5.71 -165.00 -170.71 -0.87 2.54 -73.33" in lines


def test_a_file_takes_its_format_from_its_name(evening, tmp_path):
    assert run("hold_report", "--output", str(tmp_path / "hold.json")) == ""
    assert json.loads((tmp_path / "hold.json").read_text()) == hold()
    with pytest.raises(CommandError, match="cannot be written"):
        run("hold_report", "--output", str(tmp_path / "missing" / "hold.csv"))


def test_no_play_gives_zeros_over_as_much_as_ten_years(db):
    report = hold("--from", "2016-01-01", "--to", "2025-12-31")
    assert (report["rows"], report["totals"]["hands"], report["totals"]["theo_win"], report["totals"]["z"]) == (
        [],
        0,
        "0.00",
        None,
    )


@pytest.mark.parametrize(
    ("first", "last", "cause"),
    [
        ("2026-03-15", "2026-03-14", "after its end"),
        ("2010-01-01", "2026-01-01", "ten years"),
        ("2026-02-30", "2026-03-01", "not a date"),
    ],
)
def test_a_bad_range_is_refused(db, first, last, cause):
    with pytest.raises(CommandError, match=cause):
        hold("--from", first, "--to", last)


def test_a_hand_entered_while_the_clock_was_ahead_does_not_move_the_default_day(evening, clock, game):
    clock("2026-04-14 20:00")
    game.deal(TIE)
    clock("15 02:00")
    assert (hold()["to"], hold("--to-date", "month")["from"]) == ("2026-03-14", "2026-03-01")

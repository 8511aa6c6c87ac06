"""A mixed floor's report in each format: estimates are marked, unknown figures are not zero, and the sums close."""

import csv
import gzip
import io
import json
import zipfile
from decimal import Decimal

import openpyxl
import pytest

from casino.core.errors import NotFound
from reports import formats
from reports.formats import charts, sections
from reports.hold.scope import By
from reports.nightly.without_patrons import without_patrons
from reports.schema import HoldReport, NightlyReport
from tests.reports.test_files import rows_of, text_of
from tests.support.cast import RatedTable, hold, run
from tests.support.paths import STORED_RELEASES

DAY = ("--from", "2026-03-14", "--to", "2026-03-14")


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.slow
def test_drop_win_and_hold_by_table_pit_game_and_shift(mixed_floor, auditor):
    def by(grouping):
        report = hold(*DAY, "--by", grouping)
        assert auditor.get("/reports/hold", by=grouping, **{"from": DAY[1], "to": DAY[3]}) == report
        for row in HoldReport.from_json(report).rows:
            *steps, (_, counted_win) = sections.bridge(row)
            assert sum(amount for _, amount in steps) == counted_win
        return [(row["key"], row["basis"], row["drop"], row["counted_win"]) for row in report["rows"]]

    mixed, blackjack, roulette = (
        ("mixed", "14000.00", "1975.00"),
        ("rated", "4000.00", "-350.00"),
        ("rated", "1700.00", "700.00"),
    )
    assert by("table")[:2] == [("BAC-1", "exact", "4000.00", "975.00"), ("BAC-9", "rated", "10000.00", "1000.00")]
    assert by("pit") == [("North", *mixed), ("South", *blackjack), (None, *roulette)]
    assert by("game") == [("baccarat", *mixed), ("blackjack", *blackjack), ("roulette", *roulette)]
    assert by("shift") == [("swing", "mixed", "18000.00", "1625.00"), (None, *roulette)]
    assert sections.bridge(HoldReport.from_json(hold(*DAY)).totals) == [
        (label, Decimal(amount))
        for label, amount in {
            "Theoretical, estimated": "537.95",
            "Luck and leaks, estimated": "3162.05",
            "Win with no theoretical": "700",
            "Commission not collected": "-50",
            "Adjustments": "0",
            "Cut-off": "0",
            "Known over/short": "-2025",
            "Counted win": "2325",
        }.items()
    ]
    assessed = {row["key"]: row["commission_assessed"] for row in hold(*DAY, "--by", "patron")["rows"]}
    assert assessed == {"KIM-1": "0.00", "MEI-1": "50.00", "RAJ-1": "0.00", None: "0.00"}


@pytest.mark.slow
def test_other_games_have_no_row_of_commission(mixed_floor):
    for by, kept in {"table": ["BAC-1", "BAC-9", "Total"], "game": ["baccarat", "Total"]}.items():
        report = HoldReport.from_json(hold(*DAY, "--by", by))
        assert [row[0] for row in sections.commission_account(report).rows] == kept
        tables = formats.as_file(report, "text").content.decode().split("\n\n")
        _, *rows = next(table for table in tables if table.startswith("Commission")).splitlines()
        assert [row.split()[0] for row in rows] == kept
    kinds = HoldReport.from_json(hold(*DAY, "--by", "kind"))
    assert "Other games" not in [row[0] for row in sections.commission_account(kinds).rows]
    blackjack = HoldReport.from_json(hold(*DAY, "--table", "BJ-1"))
    assert [table.title for table in sections.of_rows(blackjack)] == ["Counts", "Play"]


@pytest.mark.slow
def test_every_file_of_the_night_tells_estimates_from_exact_figures(mixed_floor, night, report_folder):
    report = night()
    stem = report_folder / "hold-2026-03-14-r1"

    text = lines(stem.with_suffix(".txt").read_text())
    assert text[3] == report["summary"][0]
    assert "North Mixed 14,000.00 1,975.00 14.11 ~327.95 ~3,722.05 -2,025.00*" in text
    assert {f"{name} Rated 1,700.00 700.00 41.18 - - -" for name in ("(no pit)", "roulette", "(across shifts)")} < {
        *text
    }
    assert "A ~ marks an estimate" in " ".join(text)

    pdf = text_of(stem.with_suffix(".pdf"))
    for words in (
        "North Mixed 14,000.00 1,975.00 14.11 est. 327.95 est. 3,722.05 -2,025.00*",
        "Across shifts Rated 1,700.00 700.00 41.18 – – –",
        "BAC-1 1 1,000.00 10.58 1,000.00",
        "marks an estimate from ratings",
        "A starred over/short covers only keyed",
        "Rated play – est. 44,000.00",
        "Other games – est. 14,000.00",
        "roulette 2.7027 70 5.80 R-1",
        "Closed with its table",
    ):
        assert words in pdf

    book = openpyxl.load_workbook(stem.with_suffix(".xlsx"))
    sheet = book["The day by table"]
    assert [(row["Basis"], row["Theoretical win"]) for row in rows_of(sheet)[:5]] == [
        *(("Exact", 10.58), ("Rated", 317.37), ("Rated", 210), ("Rated", None), ("Mixed", 537.95))
    ]
    assert [cell.number_format for cell in sheet["E"][1:3]] == ["#,##0.00", '"est. "#,##0.00;"est. "-#,##0.00']
    assert "marks an estimate" in sheet.cell(sheet.max_row, 1).value
    assert [row["Pit"] for row in rows_of(book["The day by pit"])[:3]] == ["North", "South", "No pit"]
    assert rows_of(book["Edges of other games"])[0]["House edge %"] == 1.5

    exact, rated, _, unrated, total = csv.DictReader(io.StringIO(stem.with_suffix(".csv").read_text()))
    assert (exact["basis"], exact["estimated"], exact["note"]) == ("exact", "", "")
    assert rated["estimated"].split()[:3] == ["handle", "theo_win", "luck"]
    assert [unrated[name] for name in ("basis", "theo_win", "over_short", "estimated")] == ["rated", "", "", ""]
    assert (total["basis"], total["note"]) == ("mixed", "rated_trays_unchecked")
    for by, first in {"pit": "North", "game": "baccarat", "shift": "swing"}.items():
        row = next(csv.DictReader(io.StringIO((report_folder / f"{stem.name}-by-{by}.csv").read_text())))
        assert (row["key"], row["row_type"], row["basis"]) == (first, by, "mixed")

    withheld = without_patrons(NightlyReport.from_json(report))
    for form in ("json", "text", "csv"):
        content = formats.as_file(withheld, form).content.decode()
        assert [name for name in ("MEI-1", "Mei Chan", "RAJ-1", "KIM-1") if name in content] == []
    assert "was left open, and closed with its table" in formats.as_file(withheld, "text").content.decode()


def test_the_running_totals_end_at_the_reports_luck_and_the_charts_say_what_they_leave_out(
    mixed_floor, clock, boss, dealer, cage
):
    clock("15 20:00")
    uncounted = RatedTable("BJ-2", boss, dealer, cage, game="blackjack")
    rating = boss.post(f"{uncounted.path}/ratings", average_bet="100")
    clock("15 21:00")
    boss.post(f"/ratings/{rating['id']}/close")

    day, both = (HoldReport.from_json(hold("--from", "2026-03-14", "--to", f"2026-03-{last}")) for last in (14, 15))

    assert [(step.key, step.basis) for step in day.build_up] == [("20:00", "exact"), ("rated", "mixed")]
    assert (day.totals.theo_win, both.totals.theo_win) == (Decimal("537.95"), Decimal("642.95"))
    for report in (day, both):
        last = report.build_up[-1]
        assert (last.actual_win - last.theo_win, last.std_dev) == (report.totals.luck, report.totals.std_dev)
        assert "leaves out rated play that has no theoretical win" in charts.win_chart(report).note
        chart = charts.row_chart(report)
        assert [shape.text for shape in chart.shapes if shape.form == "end"] == ["BAC-1", "est. BAC-9", "est. BJ-1"]
        assert "leaves out" in chart.note


@pytest.mark.slow
def test_the_export_has_ratings_games_pits_and_what_needs_no_seat(mixed_floor, boss, clock, tmp_path):
    boss.post("/patrons", patron="LEE-1", credit_limit="9000")
    table = mixed_floor.baccarat
    boss.post(f"{table.path}/open", chips={"100": 210})
    boss.post(f"{table.path}/markers", patron="LEE-1", amount="3000")
    rating = boss.post(f"{table.path}/ratings", average_bet="100", patron="ANA-1")
    clock("14 23:45")
    boss.post(f"/ratings/{rating['id']}/change", average_bet="250")

    run("export", *DAY, "--output", str(tmp_path / "records.zip"))

    def sheet(name, *columns):
        with zipfile.ZipFile(tmp_path / "records.zip") as archive:
            rows = csv.DictReader(io.StringIO(archive.read(f"{name}.csv").decode("utf-8-sig")))
            return [tuple(row[column] for column in columns) for row in rows]

    assert sheet("ratings", "patron", "average_bet", "cash_in", "bet_changes") == [
        ("RAJ-1", "100.00", "4000.00", ""),
        ("MEI-1", "500.00", "12000.00", ""),
        ("ANA-1", "100.00", "", "2026-03-14 23:45:00+00:00 250.00"),
    ]
    assert sheet("buy_ins", "patron", "seat", "amount")[:2] == [("KIM-1", "1", "4000.00"), ("MEI-1", "", "5000.00")]
    assert sheet("markers", "table", "patron", "seat", "amount") == [("BAC-9", "LEE-1", "", "3000.00")]
    assert sheet("tables", "table", "game", "pit")[2:] == [("BJ-1", "blackjack", "South"), ("R-1", "roulette", "")]
    assert {"ANA-1", "RAJ-1", "LEE-1"} < {card for (card,) in sheet("patrons", "patron")}
    assert sheet("hold_by_day", "basis") == [("mixed",)] * 2


def test_a_report_of_the_first_release_is_exact_and_has_no_pits(db):
    stored = json.loads(gzip.decompress((STORED_RELEASES / "0.1.0" / "sqlite.json.gz").read_bytes()))
    report = NightlyReport.from_json(stored["nightly"]["report"])

    assert {row.basis for row in (report.totals, *report.rows, *report.ratings)} == {"exact"}
    assert sections.wins_across_the_floor(report) == []
    assert [mark for mark in ("~", "*", "Basis") if mark in formats.as_file(report, "text").content.decode()] == []
    assert "too short" not in str(next(sections.months(report)))
    with pytest.raises(NotFound, match="no figures by pit"):
        report.view(by=By.PIT)

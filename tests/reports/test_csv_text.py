"""What users typed stays text, on whichever separator a spreadsheet splits the file."""

import csv
import io
import zipfile

import pytest

from reports.formats.delimited import inert
from tests.support.cast import BANKER_WINS, Game, run

DAY = ("--from", "2026-03-14", "--to", "2026-03-14")


def formulas(text):
    readings = (csv.reader(io.StringIO(text, newline=""), delimiter=separator) for separator in ",;\t")
    return [cell for rows in readings for row in rows for cell in row if cell.lstrip(' "').startswith(("=", "+", "@"))]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("a;=1+1", "a;'=1+1"),
        ("a\t@SUM(A1);-2", "a\t'@SUM(A1);'-2"),
        ('a; "+1', "a;' \"+1"),
        ("a\n=1", "a\n'=1"),
        (" =1", "' =1"),
        ("BAC-1; a=b", "BAC-1; a=b"),
    ],
)
def test_an_apostrophe_goes_wherever_a_formula_could_start(typed, written):
    assert inert(typed) == written


def test_no_file_has_a_formula(clock, boss, dealer, tmp_path):
    game = Game("a;=1+1", boss, dealer, seats=["1", ";=4"]).start()
    run("house", "--gl-account", "game_win=4;+1")
    boss.post("/patrons", patron="b;@A1", name='c,;"=2')
    game.sit(1, "b;@A1", buy_in="500")
    hands = [game.deal(BANKER_WINS, (1, "banker", "200"))["id"] for _ in range(2)]
    boss.post(f"/hands/{hands[0]}/void", reason="wrong; =3")
    run("export", *DAY, "--output", str(tmp_path / "export.zip"))

    files = [run("hold_report", *DAY, "--by", by, "--format", "csv") for by in ("table", "patron")]
    files.append(run("journal", *DAY))
    with zipfile.ZipFile(tmp_path / "export.zip") as archive:
        files += [archive.read(name).decode("utf-8-sig") for name in archive.namelist() if name.endswith(".csv")]

    assert "a;'=1+1" in files[0]
    assert [cell for text in files for cell in formulas(text)] == []

"""The PDF and the workbook, read back."""

import io
from datetime import datetime

import openpyxl
import pytest
from pypdf import PdfReader
from reportlab.platypus import SimpleDocTemplate, Spacer

from reports.formats.pdf import fonts, parts
from reports.formats.sections import Section
from tests.support.cast import run


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def rows_of(sheet):
    headings, *rows = sheet.iter_rows(values_only=True)
    return [dict(zip(headings, row, strict=False)) for row in rows]


@pytest.fixture
def no_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)


@pytest.mark.slow
def test_the_workbook_has_real_numbers_and_dates_and_no_formula(counted_evening, night, report_folder):
    night()
    book = openpyxl.load_workbook(report_folder / "hold-2026-03-14-r1.xlsx")

    table = rows_of(book["The day by table"])[0]
    assert [table[name] for name in ("Table", "Handle", "Theoretical win", "Over/short")] == ["BAC-1", 1200, 12.69, -25]
    game = rows_of(book["Master game sheet"])[0]
    assert [game[name] for name in ("Opener", "Cash drop", "Closer", "Win")] == [30020, 12000, 18795, 775]
    account = rows_of(book["Commission account"])[0]
    assert [account[name] for name in ("Assessed", "Collected", "Paid elsewhere", "Outstanding")] == [10, 0, 0, 10]
    void = rows_of(book["Voids and overrides"])[0]
    assert (void["When"], void["Reason"]) == (datetime(2026, 3, 14, 21, 30), "=SUM(A1) <b>keyed twice</b>")  # noqa: DTZ001
    rating = rows_of(book["Patron ratings"])[0]
    assert (rating["Card"], rating["Name"]) == ("=1+1", "陈大文")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "d"}


@pytest.mark.slow
def test_the_pdf_reads_from_the_answer_to_the_signature(counted_evening, night, report_folder):
    report = night()
    text = text_of(report_folder / "hold-2026-03-14-r1.pdf")

    order = [*report["summary"], "From theoretical to counted win", "Findings", "Master game sheet"]
    order += ["=SUM(A1) <b>keyed twice</b>", "1.0579 1.1692", report["heads"][1]["hash"], "Not yet signed off"]
    assert sorted(order, key=text.index) == order


@pytest.mark.parametrize("rows_at_once", [400, 12])
def test_a_total_is_never_alone_on_a_page(monkeypatch, rows_at_once):
    monkeypatch.setattr(parts, "_ROWS_AT_ONCE", rows_at_once)
    rows = [*([f"BAC-{number}", number] for number in range(1, 13)), ["Total", 78]]
    sheet, splits = Section("Master game sheet", ["Table", "Win"], rows, has_total=True), 0
    for space in range(430, 520, 6):
        out = io.BytesIO()
        SimpleDocTemplate(out).build([Spacer(0, space), *parts.table(sheet)])
        first, *rest = (page.extract_text().split() for page in PdfReader(out).pages)
        assert {"BAC-11", "BAC-12", "Total"} <= {*(rest[-1] if rest else first)}
        splits += "BAC-1" in first and bool(rest)
    assert splits


@pytest.mark.slow
def test_a_chinese_name_is_printed_where_there_is_a_font(counted_evening, night, report_folder):
    if fonts.runs("陈")[0].font == fonts.REGULAR:
        pytest.skip("This machine has no font for Chinese.")
    night()
    assert "陈大文" in text_of(report_folder / "hold-2026-03-14-r1.pdf")


@pytest.mark.slow
def test_a_name_with_no_font_is_spelt_out(counted_evening, night, report_folder, no_fonts, settings, tmp_path):
    (tmp_path / "broken.ttf").write_text("not a font")
    settings.PITBOOK_PDF_FONTS = [str(tmp_path / "broken.ttf")]
    night()
    assert "[U+9648][U+5927][U+6587]" in text_of(report_folder / "hold-2026-03-14-r1.pdf").replace(" ", "")


@pytest.mark.parametrize("by", ["table", "kind", "day", "shift", "dealer", "bet", "patron"])
def test_any_grouping_comes_as_pdf_and_xlsx(counted_evening, tmp_path, by):
    for ending in ("pdf", "xlsx"):
        run("hold_report", "--from", "2026-03-01", "--by", by, "--output", str(tmp_path / f"hold.{ending}"))

    assert "1,200.00 12.69 810.00" in text_of(tmp_path / "hold.pdf")
    assert rows_of(openpyxl.load_workbook(tmp_path / "hold.xlsx").worksheets[1])[-1]["Actual win"] == 810


def test_a_range_with_no_play_still_has_its_files(db, tmp_path):
    for ending in ("pdf", "xlsx"):
        run("hold_report", "--output", str(tmp_path / f"hold.{ending}"))

    assert "No hands were dealt." in text_of(tmp_path / "hold.pdf")
    assert openpyxl.load_workbook(io.BytesIO((tmp_path / "hold.xlsx").read_bytes())).active["A2"].value == (
        "No hands were dealt."
    )


@pytest.mark.slow
def test_a_pdf_lists_every_row_however_many_pages_that_takes(clock, game, tmp_path):
    cards = [f"P{number:03}" for number in range(60)]
    for card in cards:
        game.sit(1, card)
        game.deal(("0 6", "4 5") if card < "P030" else ("0 7", "A 8"), (1, "player", "10"))
        game.leave(1)
    run("hold_report", "--by", "patron", "--output", str(tmp_path / "hold.pdf"))

    text = text_of(tmp_path / "hold.pdf")
    assert [card for card in cards if f"{card} 1 10.00" not in text] == []


@pytest.mark.slow
def test_a_reason_longer_than_a_page_is_printed(clock, game, boss, night, report_folder, no_fonts):
    boss.post(f"/hands/{game.deal(('0 6', '4 5'))['id']}/void", reason="🎲" * 500)
    night()
    assert text_of(report_folder / "hold-2026-03-14-r1.pdf").count("+") >= 500


@pytest.mark.slow
def test_a_file_of_the_same_name_from_other_books_is_kept(counted_evening, night, report_folder):
    report_folder.mkdir()
    (report_folder / "hold-2026-03-14-r1.json").write_text("from before the restore")
    night()
    assert [path.read_text() for path in report_folder.glob("*replaced*")] == ["from before the restore"]

"""A workbook's cells are read as they are shown, or are bad; and a huge one is refused before it is read."""

import io
import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from tables.files.sheets import limits
from tables.models import Patron
from tests.tables.files.logs import STAND_INS, as_csv, stored_play, workbook

NAMES = ["shoe", "hand", "dealer", "winner", "patron", "bet", "amount"]
ROW = ["A", 1, "Ana", "B", "Mei", "banker", 100]


def with_cell(field, value):
    return [NAMES, ROW, [value if name == field else cell for name, cell in zip(NAMES, ROW, strict=True)]]


def formatted(rows, cell, number_format, *, epoch=None):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Log=rows)))
    book.active[cell].number_format = number_format
    book.epoch = epoch or book.epoch
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def edited(book, part, old, new):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as before, zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as after:
        assert old in before.read(part)
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new, name == part))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("number", "number_format", "card"),
    [(4217, "000000", "004217"), (4217, '"P"00-000', "P04-217"), (1234567, "0000", "1234567"), (4217, "#,##0", "4217")],
)
def test_a_card_number_keeps_the_digits_that_its_cell_shows(clerk, number, number_format, card):
    rows = [NAMES, ["A", 1, "", "B", card, "banker", 100], ["A", 2, "", "B", number, "banker", 100]]
    clerk.imports(formatted(rows, "E3", number_format), *STAND_INS)
    assert list(Patron.objects.values_list("card", flat=True)) == [card]


@pytest.mark.parametrize("save", [as_csv, lambda rows: workbook(Log=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize(("field", "error"), [("patron", "#N/A"), ("dealer", "#REF!"), ("shoe", "#WERT!")])
def test_a_spreadsheets_error_is_a_bad_cell(clerk, save, field, error):
    run = clerk.is_refused(save(with_cell(field, error)), *STAND_INS)
    assert run.bad_rows == {3: f"'{field}' holds '{error}', which is a spreadsheet's error."}


def test_skipping_a_bet_whose_shoe_is_an_error_leaves_out_its_hand(clerk):
    clerk.imports(as_csv([*with_cell("shoe", "#REF!"), ["A", 2, "", "P"]]), *STAND_INS, "--skip-bad")
    assert [hand[1] for hand in stored_play()] == [2]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("bet", '=IF(1,"banker")', "a formula with no saved value"), ("patron", 4111111111111111, "over 15 digits")],
)
def test_a_value_that_the_workbook_does_not_hold_is_a_bad_cell(clerk, field, value, cause):
    assert cause in clerk.is_refused(workbook(Log=with_cell(field, value)), *STAND_INS).bad_rows[3]


def test_a_formula_gives_its_saved_value(clerk):
    book = workbook(Log=[NAMES, [*ROW[:2], '=""', *ROW[3:6], "=50+50"]])
    sheet = "xl/worksheets/sheet1.xml"
    book = edited(book, sheet, b"<f>50+50</f><v />", b"<f>50+50</f><v>100</v>")
    clerk.imports(edited(book, sheet, b'<c r="C2">', b'<c r="C2" t="str">'), *STAND_INS)
    assert stored_play()[0][5] == [("1", "Mei", "banker", 100_00, 100_00, 5_00)]


@pytest.mark.parametrize("format_id", [b"31", b"0"])
def test_a_workbook_that_counts_from_1904_gives_the_right_date(clerk, format_id):
    serial = (date(2026, 3, 14) - MAC_EPOCH.date()).days
    book = formatted([["date", "winner"], [serial, "B"]], "A2", "0.00", epoch=MAC_EPOCH)
    clerk.imports(edited(book, "xl/styles.xml", b'<xf numFmtId="2"', b'<xf numFmtId="%s"' % format_id), "--table", "T1")
    assert clerk.imports("date,winner\n2026-03-14,B\n", "--table", "T1").out.startswith("Imported 0 hands")


def test_cards_that_a_spreadsheet_took_for_a_date_are_named_as_such(clerk):
    book = workbook(Log=[["player_cards", "banker_cards"], ["K-6", date(2026, 4, 5)]])
    assert "is a date, which a spreadsheet has made of some cards" in clerk.is_refused(book, *STAND_INS).bad_rows[2]


@pytest.mark.slow
def test_a_row_of_a_million_empty_cells_is_refused_before_it_is_held(clerk):
    book = edited(workbook(Log=[NAMES, ROW]), "xl/worksheets/sheet1.xml", b"</row>", b"<c/>" * 10**6 + b"</row>")
    tracemalloc.start()
    try:
        assert "more than 256 columns" in clerk.is_refused(book, *STAND_INS).err
        assert tracemalloc.get_traced_memory()[1] < 50 * limits.MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("part", "end", "filler", "message"),
    [
        ("xl/styles.xml", b"</cellXfs>", b" " * (limits.LARGEST_WORKBOOK_PART + 1), "expands to more than 8 MB"),
        ("xl/styles.xml", b"</cellXfs>", b"<xf/>" * 200_000, "holds too much"),
        ("xl/worksheets/sheet1.xml", b"</t>", b"x" * 2 * limits.MEGABYTE, "longer than 65,536 characters"),
    ],
    ids=["bytes", "tags", "one cell"],
)
def test_a_workbook_that_expands_too_far_is_refused_unread(clerk, part, end, filler, message):
    assert message in clerk.is_refused(edited(workbook(Log=[NAMES, ROW]), part, end, filler + end), *STAND_INS).err


@pytest.mark.parametrize("number_format", ["000000;@", "[$-409]000000", "000000_ ", "#000000"])
def test_padding_is_seen_whatever_else_its_format_says(clerk, number_format):
    rows = [["winner", "patron", "bet", "amount"], ["B", 4217, "banker", 100]]
    clerk.imports(formatted(rows, "B2", number_format), *STAND_INS)
    assert stored_play()[0][5][0][1] == "004217"


def test_an_unread_column_of_unsaved_formulas_is_asked_about(clerk):
    book = workbook(Log=[["winner", "Remark"], ["B", '=IF(1,"VOID","")']])
    assert "formulas with no saved values" in clerk.is_refused(book, *STAND_INS).err

"""The empty files in which a casino can enter its records. They have no example row, which might be imported too."""

import io

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.styles.numbers import FORMAT_GENERAL, FORMAT_TEXT
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from casino.core.errors import Malformed
from reports.formats import FORMATS, File
from tables.files.records import Kind
from tables.files.records.fields import Amount, Day, Field, Moment

# Every other column is text, so that a spreadsheet keeps a card's leading zeros and its sixteenth digit.
_NUMBER_FORMATS: dict[type[Field], str] = {Amount: FORMAT_GENERAL, Day: "yyyy-mm-dd", Moment: "yyyy-mm-dd hh:mm"}
_COLUMN_WIDTH, _LONGEST_PROMPT = 20, 255


def template_file(kind: Kind, file_format: str) -> File:
    usual = kind.usual_fields
    if file_format == "csv":
        # Without a byte-order mark, Excel would save the names that are typed into it in a local encoding.
        header = ",".join(field.name for field in usual) + "\r\n"
        return File(f"{kind.name}.csv", header.encode("utf-8-sig"), "text/csv; charset=utf-8")
    if file_format == "xlsx":
        return File(f"{kind.name}.xlsx", _workbook(kind.name, usual), FORMATS["xlsx"].media_type)
    raise Malformed("unknown_format", "There is no such format.")


def _workbook(title: str, fields: list[Field]) -> bytes:
    book, out = Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = title, "A2"
    for number, field in enumerate(fields, 1):
        letter = get_column_letter(number)
        sheet.cell(1, number, field.name).font = Font(bold=True)
        column = sheet.column_dimensions[letter]
        column.width = _COLUMN_WIDTH
        column.number_format = next(
            (form for of, form in _NUMBER_FORMATS.items() if isinstance(field, of)), FORMAT_TEXT
        )
        prompt = str(field.help)[:_LONGEST_PROMPT]
        sheet.add_data_validation(DataValidation(sqref=f"{letter}1:{letter}2", prompt=prompt, showInputMessage=True))
    book.save(out)
    return out.getvalue()

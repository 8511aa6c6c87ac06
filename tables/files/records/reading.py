"""Reading a file of records into rows of values, and checking them against each other and against its totals."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from casino.core.days import Days
from casino.core.errors import DomainError, quoted
from casino.core.house import currency
from casino.core.sentences import Sentence
from casino.core.typed_numbers import require_currency
from tables.files.records.fields import Amount, Conventions, Moment, Row
from tables.files.records.kind import Kind
from tables.files.sheets.dates import zone_named
from tables.files.sheets.findings import BadRow, Notes, compare_total, too_large, unreadable
from tables.files.sheets.headers import Layout
from tables.files.sheets.options import ReadOptions
from tables.files.sheets.reader import SheetRow, Source, open_sheet
from tables.files.sheets.times import Times
from tables.files.sheets.values import Amounts

_LIKE_A_CARD = re.compile(r"[^\s:]*[0-9][^\s:]*|[0-9 ]+|[A-Za-z]{1,3} [0-9 ]+")


@dataclass
class RecordFile:
    """A file's distinct records, and its rows that are bad whatever is stored."""

    sha256: str
    rows: list[Row] = field(default_factory=list)
    # Rows that say exactly what an earlier one does.
    repeats: list[Row] = field(default_factory=list)
    bad: list[BadRow] = field(default_factory=list)


def read_records(kind: Kind, source: Source, options: ReadOptions, notes: Notes) -> RecordFile:
    with open_sheet(source, kind.vocabulary, options, notes) as sheet:
        sheet_rows = [_prepared(kind, row) for row in islice(sheet.rows(), kind.most_rows + 1)]
    if len(sheet_rows) > kind.most_rows:
        raise too_large(
            "A file holds up to {most:,} {rows}; split it.", most=kind.most_rows, rows=kind.vocabulary.rows_are
        )
    if not sheet_rows:
        raise unreadable("The file has a header, but no {rows}.", rows=kind.vocabulary.rows_are)
    if kind.vocabulary.key_field == "patron":
        sheet_rows = list(_without_captions(kind, sheet_rows, notes))
    conventions, file = _conventions(kind, sheet.layout, sheet_rows, options), RecordFile(sheet.sha256)
    first_of: dict[Hashable, Row] = {}
    for sheet_row in sheet_rows:
        row, causes = _values(kind, sheet_row, conventions)
        if causes:
            file.bad.append(BadRow.of(row.line, *causes))
        elif (first := first_of.setdefault(kind.identity(row), row)) is row:
            file.rows.append(row)
        elif differing := _a_difference(kind, row, first):
            cause = Sentence(
                "Line {line} has the same {noun}, but differs in its {field}.",
                line=first.line,
                noun=kind.noun,
                field=differing,
            )
            file.bad.append(BadRow.of(row.line, cause))
        else:
            file.repeats.append(row)
            notes.add("A row that repeats an earlier one is counted once", row.line)
    if not file.bad:
        file.bad += _compare_totals(kind, [*file.rows, *file.repeats], sheet.remarks, conventions, notes)
    return file


def _without_captions(kind: Kind, rows: Sequence[SheetRow], notes: Notes) -> Iterator[SheetRow]:
    """Catch headings and footers, which would pass for cards, in a file whose real cards are numbered."""
    card, name = map(kind.vocabulary.fields.index, ("patron", "name"))
    numbered = [row for row in rows if _LIKE_A_CARD.fullmatch(row.cells[card])]
    lines, all_have_names = {row.line for row in numbered}, all(row.cells[name] for row in numbered)
    for row in rows:
        if 2 * len(numbered) <= len(rows) or row.line in lines or row.fault or not row.cells[card] or row.cells[name]:
            yield row
        elif not any(text for column, text in enumerate(row.cells) if column != card):
            notes.add("Words that are unlike the file's cards were passed over", row.line)
        elif all_have_names:
            text = "{text} is unlike the other cards, and has no name. Give it one, or take the row out."
            yield row._replace(fault=Sentence(text, text=quoted(row.cells[card])))
        else:
            yield row


def _a_difference(kind: Kind, row: Row, other: Row) -> str | None:
    return next((each.name for each in reversed(kind.fields) if row.get(each.name) != other.get(each.name)), None)


def _prepared(kind: Kind, row: SheetRow) -> SheetRow:
    cells = dict(zip(kind.vocabulary.fields, row.cells, strict=True))
    kind.prepare(cells)
    return row._replace(cells=tuple(cells.values()), unread=())


def _conventions(kind: Kind, layout: Layout, rows: Sequence[SheetRow], options: ReadOptions) -> Conventions:
    file = Conventions(Amounts(currency(), options.decimal), Times(options, Days()), options)
    for column, each in enumerate(kind.fields):
        unit = layout.unit(each.name)
        if unit and isinstance(each, Amount):
            require_currency(unit, currency())
        if unit and isinstance(each, Moment):
            file.times.zone = file.times.zone or zone_named(unit)
        for row in rows if each.name in layout.columns else ():
            each.observe(row.cells[column], row.line, file)
    return file


def _values(kind: Kind, sheet_row: SheetRow, file: Conventions) -> tuple[Row, list[Sentence]]:
    row, causes = Row(sheet_row.line), []
    if sheet_row.fault:
        return row, [sheet_row.fault]
    for each, text in zip(kind.fields, sheet_row.cells, strict=False):
        try:
            if text:
                row[each.name] = each.clean(each.read(text, file))
            elif each.required:
                causes.append(Sentence("The row has no {field}.", field=each.name))
        except DomainError as refusal:
            causes.append(refusal.sentence)
    try:
        for sign in filter(None, sheet_row.cells[len(kind.fields) :]):
            require_currency(sign, currency())
        if not causes:
            kind.finish_row(row)
    except DomainError as refusal:
        causes.append(refusal.sentence)
    return row, causes


def _compare_totals(
    kind: Kind, rows: Sequence[Row], remarks: Sequence[tuple[int, dict[str, str]]], file: Conventions, notes: Notes
) -> Iterator[BadRow]:
    """Refuse a file whose own total, or else the sum of its subtotals, is not what its rows add up to."""
    for each in kind.vocabulary.totalled:
        stated = {}
        for line, cells in remarks:
            try:
                if cells[each.name] and kind.vocabulary.is_total(cells):
                    stated[line] = file.amounts.read(cells[each.name], allow_zero=True, allow_negative=True)
            except DomainError:
                notes.add("A total could not be read, and was not compared", line)
        total = sum(row.get(each.name, 0) for row in rows)
        yield from (BadRow.of(*wrong) for wrong in compare_total(stated, [total], each.total, notes))

"""Comparing a log's own Total rows with the stakes in its other rows."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from casino.core.errors import DomainError
from tables.files.logs.columns import STAKE_FIELDS, Cells
from tables.files.logs.play import KEYS_PER_LINE
from tables.files.logs.reading import Scan
from tables.files.logs.spool import Spool
from tables.files.sheets.findings import Notes, compare_total
from tables.files.sheets.headers import TOTALS
from tables.files.sheets.values import is_zero

_AMOUNT = Cells._fields.index("amount")


def check_total(remarks: Sequence[tuple[int, Mapping[str, str]]], scan: Scan, spool: Spool, notes: Notes) -> None:
    """Make a total that the stakes do not add up to a bad row. It may count the void rows, or leave them out."""

    def added(amounts: Iterable[str]) -> int:
        return sum(scan.amounts.read(text) for text in amounts if not is_zero(text))

    stated = {}
    for line, cells in remarks:
        stakes = [cells[name] for name in ("amount", *STAKE_FIELDS) if cells[name]]
        if stakes and any(map(TOTALS.match, cells.values())):
            try:
                stated[line] = added(stakes)
            except DomainError:
                notes.add("A total could not be read, and was not compared", line)
    if stated and not spool.count_bad_rows():
        total = added(row[1][_AMOUNT] for chunk in spool.chunks() for row in chunk)
        sums = [total]
        with suppress(DomainError):
            sums.append(total + added(scan.void_amounts.elements()))
        for line, cause in compare_total(stated, sums, "stakes", notes):
            spool.refuse(line * KEYS_PER_LINE, cause)

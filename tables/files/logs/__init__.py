"""Importing hand logs, from the file that someone saved to entries in a table's book.

1. Read: `reading` takes the rows from the sheet, by the fields in `columns`.
2. Parse: `parsing` turns their cells into `values`, and `shoes` sorts the rows into hands and shoes.
3. Check: `checking` applies the rules, with `matching` for earlier imports and `live_play` for hands dealt live.
4. Store: `storing` enters what was approved, and `undoing` can take it back.

The steps pass the types in `play` to each other through the `spool`. `check_log` does the first three:

    with check_log(file, Options(table="BAC-1")) as log:
        if not log.bad_row_count:
            added = store_log(log, actor=pit_boss)
"""

from tables.files.logs.checking import CheckedLog, check_log
from tables.files.logs.play import Options, Tally
from tables.files.logs.storing import store_log

__all__ = ["CheckedLog", "Options", "Tally", "check_log", "store_log"]

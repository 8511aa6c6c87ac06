"""Importing hand logs, from the file that someone saved to entries in a table's book.

`check_log` runs `scanning`, `reading`, `shoes` and `matching` in that order, and stores nothing. Then `store_log`
stores what was approved:

    with check_log(file, Options(table="BAC-1")) as log:
        if not log.bad_row_count:
            added = store_log(log, actor=pit_boss)
"""

from tables.files.checking import CheckedLog, check_log
from tables.files.findings import BadRow, Tally
from tables.files.options import Options
from tables.files.storing import store_log

__all__ = ["BadRow", "CheckedLog", "Options", "Tally", "check_log", "store_log"]

"""Importing hand logs, from the file that someone saved to entries in a table's book.

`check_log` runs `scanning`, `reading`, `shoes`, `matching` and `live_play` in that order, and stores nothing. Then
`store_log` stores what was approved, and `undoing` can take it back:

    with check_log(file, Options(table="BAC-1")) as log:
        if not log.bad_row_count:
            added = store_log(log, actor=pit_boss)
"""

from tables.files.logs.checking import CheckedLog, check_log
from tables.files.logs.options import Options
from tables.files.logs.play import Tally
from tables.files.logs.storing import store_log

__all__ = ["CheckedLog", "Options", "Tally", "check_log", "store_log"]

"""Bringing in a casino's records from its spreadsheets, such as its tables, patrons, markers and past days.

    checked = check_records(KINDS["patrons"], file, ReadOptions(), actor)
    if not checked.bad_rows:
        tally = store_records(checked, actor, file_name="patrons.csv")

Each kind is a subclass of `Kind` in a module of its own, and is listed in `KINDS`.
"""

from tables.files.records.exclusions import Exclusions
from tables.files.records.history import History
from tables.files.records.importing import CheckedRecords, Tally, check_records, store_records
from tables.files.records.kind import Kind
from tables.files.records.markers import Markers
from tables.files.records.patrons import Patrons
from tables.files.records.ratings import Ratings
from tables.files.records.staff import Staff
from tables.files.records.tables import Tables

__all__ = ["KINDS", "CheckedRecords", "Kind", "Tally", "check_records", "store_records"]

# In the order in which a casino brings them in, since later kinds name the earlier ones.
KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (Tables(), Staff(), Patrons(), Exclusions(), Markers(), History(), Ratings())
}

"""Files of past days' drop and win, with a row for each table and gaming day."""

from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import date

from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.core.text import lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from tables.custody import history
from tables.files.imports.register import OpenPart
from tables.files.records.fields import Amount, Day, Row
from tables.files.records.kind import Kind, Match, void_moneyless, voided_since_import
from tables.files.records.tables import TABLE_FIELD, by_table
from tables.kinds import EntryKind
from tables.models import ImportPart, PastDay
from tables.transaction import table_transaction

_ENOUGH_ROWS, _FAR_DAYS = 10, 180


def _stray_days(rows: Sequence[Row]) -> set[date]:
    """Return the days of single rows that are so far from all the others that their year is probably mistyped."""
    counts = Counter(row["day"] for row in rows)
    days = sorted(counts)
    ends = (days[:2], days[:-3:-1]) if len(days) > 1 and len(rows) >= _ENOUGH_ROWS else ()
    return {end for end, nearest in ends if counts[end] == 1 and abs((end - nearest).days) > _FAR_DAYS}


class History(Kind):
    name = "history"
    title = _("Past days' drop and win")
    noun, total = "table-day", "win"
    permission = May.IMPORT_FILES
    most_rows = 100_000
    fields = (
        Day(
            "day",
            "gamingday gamingdate businessday businessdate date 日期",
            _("The gaming day."),
            "2025-11-03",
            required=True,
        ),
        TABLE_FIELD,
        Amount(
            "drop",
            "totaldrop tabledrop statisticaldrop statdrop",
            _("The day's drop: cash, and markers less those repaid in chips."),
            "48200",
            required=True,
            total="drop",
            allow_zero=True,
        ),
        Amount(
            "win",
            "countedwin winloss winlose netwin tablewin totalwin actualwin statisticalwin statwin wl result",
            _("What the house won, or a negative amount if it lost."),
            "7350",
            required=True,
            total=total,
            allow_zero=True,
            allow_negative=True,
        ),
    )
    doubts = {"^shift": "a day that is split into shifts must be added up first"}
    harmless = "^hold|pct$|percent"

    def identity(self, row: Row) -> Hashable:
        return lookup_key(row["table"]), row["day"]

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        today, tables = Days().today().day, by_table(rows, found)
        counted = history.days_counted_here([(table.pk, row["day"]) for table in tables for row in tables[table]])
        strays = _stray_days(rows)
        voided = set(voided_since_import(PastDay).values_list("table", "day", "drop_minor", "win_minor"))
        for table, its_rows in tables.items():
            past_days = table.past_days.standing().values_list("day", "drop_minor", "win_minor")
            stored = {day: {"drop": drop, "win": win} for day, drop, win in past_days}
            for row in its_rows:
                if (day := row["day"]) in stored:
                    self.contradicts(row, stored[day], found, f"{day} at {table}")
                elif (table.pk, day, row["drop"], row["win"]) in voided:
                    found.leave_void(row)
                elif day in strays:
                    text = "{day} is far from all the other days. Correct it, or import the row in a file of its own."
                    found.refuse(row, text, day=day)
                elif day >= today:
                    found.refuse(row, "{day} has not ended yet, and history is of past days.", day=day)
                elif (table.pk, day) in counted:
                    found.refuse_for(row, history.already_counted(table.code, day))
                else:
                    found.new.append(row)

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Sequence[str]:
        for table, rows in by_table(found.new, found).items():
            with table_transaction(table, actor) as tx:
                days = [PastDay(table=table, day=r["day"], drop_minor=r["drop"], win_minor=r["win"]) for r in rows]
                history.bring_in_days(tx, days)
        return ()

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        void_moneyless(part, PastDay.objects.all(), EntryKind.HISTORY_VOIDED, actor, reason)

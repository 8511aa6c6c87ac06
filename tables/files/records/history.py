"""Files of past days' drop and win, with a row for each table and gaming day."""

from collections.abc import Hashable, Sequence

from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.core.text import lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from tables.custody import history
from tables.files.imports.register import OpenPart
from tables.files.records.fields import Amount, Day, Row
from tables.files.records.kind import Kind, Match, void_moneyless
from tables.files.records.tables import TABLE_FIELD, by_table
from tables.kinds import EntryKind
from tables.models import ImportPart, PastDay
from tables.transaction import table_transaction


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
        for table, its_rows in tables.items():
            past_days = table.past_days.standing().values_list("day", "drop_minor", "win_minor")
            stored = {day: {"drop": drop, "win": win} for day, drop, win in past_days}
            for row in its_rows:
                if (day := row["day"]) in stored:
                    self.contradicts(row, stored[day], found, f"{day} at {table}")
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

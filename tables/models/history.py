"""The record of a table's drop and win on a day before Pitbook counted it."""

from django.db import models

from tables.kinds import EntryKind
from tables.models.corrections import Revised
from tables.models.setup import Table


class PastDay(Revised):
    """One table's figures for one gaming day, as the old system had them. It moves no money.

    Its entry is filed under the day on which it was brought in, so that `day` needs no nightly report.
    """

    entry_kinds = (EntryKind.HISTORY_BROUGHT_IN,)
    sealed = ("table_id", "day", "drop_minor", "win_minor")

    table = models.ForeignKey(Table, models.PROTECT, db_index=False, related_name="past_days")
    day = models.DateField(db_index=True)
    drop_minor = models.BigIntegerField()
    # Negative when the house lost.
    win_minor = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "day", "revision"], name="one_past_day_per_table")]

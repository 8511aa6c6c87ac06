from django.db import models

from ledger.models import Record


class ClosedMonth(Record):
    """An auditor's close of a month, with the month's report as it then stood. The auditor is the entry's actor."""

    entry_kinds = ("month_closed",)
    sealed = ("last_day", "text")

    last_day = models.DateField(unique=True)
    # A `MonthReport` as JSON, kept as the very text that was sealed.
    text = models.TextField()

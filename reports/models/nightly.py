import json
from typing import Any

from django.db import models
from django.utils.functional import cached_property

from ledger.models import Book, Record
from tables.patrons.mentions import json_with_cards


class BookCursor(models.Model):
    """How far the nightly job has looked into a book for days that need work."""

    book = models.OneToOneField(Book, models.PROTECT, primary_key=True, related_name="cursor")
    seen_sequence = models.BigIntegerField(default=0)


class Job(models.Model):
    """Background work that is due while `wanted` exceeds `done`. A lease keeps two workers from doing it at once."""

    wanted = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=-1)
    leased_until = models.DateTimeField(null=True)

    class Meta:
        abstract = True


DUE = models.Q(wanted__gt=models.F("done"))


class BookDay(Job):
    """The job of reconciling one book for one gaming day. `wanted` and `done` are sequence numbers in that book."""

    book = models.ForeignKey(Book, models.PROTECT, related_name="+")
    day = models.DateField()
    findings = models.JSONField(default=list)
    faults = models.PositiveIntegerField(default=0)
    # What the alerts need to know of this table's day.
    evidence = models.JSONField(default=dict)
    # The day's net change to each IOU, as [account, its book, its patron, amount]. Most are cleared the same day.
    iou_changes = models.JSONField(default=list)
    # The ids of the versions of the rules that were dealt.
    rules = models.JSONField(default=list)
    # A table's transfers, added up as `Movement`s. None if an earlier release checked the day.
    movements = models.JSONField(null=True)
    # Whether it has its `DailyFigures`, and the lists above. Damaged records may leave it without.
    figures_kept = models.BooleanField(default=False)
    # The gaming days on which it was last checked, and on which it is to be checked again though nothing is added.
    checked_on = models.DateField(null=True)
    recheck_on = models.DateField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "book"], name="one_check_per_book_and_day")]
        indexes = [models.Index(fields=["day"], condition=DUE, name="book_day_due")]


class HistoryFault(models.Model):
    """A fault that was found by checking an old day again, for the report of `night`."""

    night = models.DateField()
    finding_id = models.CharField(max_length=32)
    finding = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["night", "finding_id"], name="one_history_fault_a_night")]


class Night(Job):
    """The job of building one gaming day's report. `wanted` rises whenever the day gets new entries."""

    day = models.DateField(primary_key=True)


class StoredReport(Record):
    """One revision of a day's report. It never changes; a correction makes another."""

    entry_kinds = ("report_stored",)
    sealed = ("day", "revision", "text")
    changeable = ("published",)

    day = models.DateField()
    revision = models.PositiveIntegerField()
    # JSON, kept as the very text that was sealed.
    text = models.TextField()
    # Whether its files in the data folder are written, and show its reviews, signature and standing.
    published = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "revision"], name="one_report_per_revision")]
        indexes = [models.Index(fields=["day"], condition=models.Q(published=False), name="report_unpublished")]

    @cached_property
    def body(self) -> dict[str, Any]:
        """The report as it is read. `text` has patrons' ids where this has their cards and names."""
        body: dict[str, Any] = json.loads(json_with_cards(self.text))
        return body


class Staleness(models.TextChoices):
    """How a stored report differs from the books."""

    NONE = ""
    # Only in what it says of earlier days: the day before, the month and year to date, and the months.
    TO_DATE = "to_date"
    DAY = "day"
    # It was stored before its day had ended.
    PREMATURE = "premature"


class Comparison(Job):
    """The job of comparing a day's latest revision with the books.

    `wanted` rises when that day or an earlier one gets entries.
    """

    report = models.OneToOneField(StoredReport, models.PROTECT, primary_key=True, related_name="comparison")
    staleness = models.CharField(max_length=9, choices=Staleness, blank=True)
    # [book, sequence] of each book's last entry when `staleness` was found. None if it must be found afresh.
    heads = models.JSONField(null=True)
    revision_requested = models.BooleanField(default=False)


class Delivery(models.Model):
    """The emailing of one stored report to one address."""

    report = models.ForeignKey(StoredReport, models.PROTECT, db_index=False, related_name="deliveries")
    address = models.CharField(max_length=254)
    attempts = models.PositiveSmallIntegerField(default=0)
    # None once it has been sent, or given up.
    due_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["report", "address"], name="one_delivery_per_address")]
        indexes = [models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="delivery_due")]

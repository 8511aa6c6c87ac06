"""The ledger's tables: books, accounts, entries, transfers and seals."""

from datetime import datetime
from typing import ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan, LessThan

from casino.core.db.guards import Guarded


class Book(Guarded):
    """One hash chain of entries. Whoever writes to it first locks this row."""

    changeable = ("name", "last_sequence", "head")

    name = models.CharField(max_length=160, unique=True)
    last_sequence = models.BigIntegerField(default=0)
    head = models.BinaryField(default=b"")


class Account(Guarded):
    """One balance in a book. Debits raise it and credits lower it.

    `holder` is 0 for a book's one account of a kind; otherwise it is the id of the record whose
    account this is, such as a patron's position. `party` is the id of the outsider who owes or is owed.
    """

    changeable = ("balance_minor", "party")

    book = models.ForeignKey(Book, models.PROTECT, db_index=False, related_name="accounts")
    kind = models.CharField(max_length=32)
    holder = models.BigIntegerField(default=0)
    party = models.BigIntegerField(null=True)
    balance_minor = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["book", "holder", "kind"], name="one_account_per_holder")]
        indexes = [
            models.Index(fields=["party"], condition=~models.Q(balance_minor=0), name="account_unsettled"),
        ]


class Entry(Guarded):
    """One event. Entries are the audit trail too, so many have no transfers."""

    book = models.ForeignKey(Book, models.PROTECT, db_index=False, related_name="entries")
    sequence = models.BigIntegerField()
    kind = models.CharField(max_length=32)
    # Who recorded it; nobody for a command run on the server.
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, db_index=False, related_name="+")
    # Who had the book's money in hand at the time.
    custodian = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, db_index=False, related_name="+")
    recorded_at = models.DateTimeField()
    occurred_at = models.DateTimeField()
    gaming_day = models.DateField(db_index=True)
    shift = models.CharField(max_length=16, blank=True)
    # The counting period in which its money moved, by the id of the entry that began that period.
    period = models.BigIntegerField(null=True)
    reverses = models.ForeignKey("self", models.PROTECT, null=True, db_index=False, related_name="+")
    # On a void, a replacement or a restatement: the entry as it was first made.
    corrects = models.ForeignKey("self", models.PROTECT, null=True, db_index=False, related_name="+")
    memo = models.TextField(blank=True)
    digest = models.BinaryField()
    hash_version = models.PositiveSmallIntegerField()
    hash = models.BinaryField()

    class Meta:
        verbose_name_plural = "entries"
        constraints = [
            models.UniqueConstraint(fields=["book", "sequence"], name="one_entry_per_sequence"),
            models.UniqueConstraint(
                fields=["reverses"], condition=models.Q(reverses__isnull=False), name="reversed_once"
            ),
        ]
        indexes = [
            models.Index(fields=["book", "gaming_day", "sequence"], name="entry_by_day"),
            models.Index(fields=["period"], name="entry_by_period"),
            models.Index(fields=["corrects"], condition=models.Q(corrects__isnull=False), name="entry_by_original"),
        ]

    @property
    def original_id(self) -> int:
        """Return the id of the entry as it was first made. That id is this entry's place in the order of events."""
        return self.corrects_id or self.reverses_id or self.pk


def original_id(through: str = "") -> Coalesce:
    """Express `Entry.original_id` in a query, perhaps through a relation such as `entry__`."""
    fields = (f"{through}corrects", f"{through}reverses", f"{through}id")
    return Coalesce(*fields, output_field=models.BigIntegerField())


# It is plain SQL because nearly every query has it, and the ORM is slow to write a subquery.
_IS_VOID = "EXISTS (SELECT 1 FROM ledger_entry reversal WHERE reversal.reverses_id = %(expressions)s)"


def is_void(entry: str = "pk") -> models.Func:
    """Whether the entry whose id is in this field has been reversed."""
    return models.Func(entry, template=_IS_VOID, output_field=models.BooleanField())


def stands_sql(table: str) -> str:
    """Return the plain SQL for `standing()`, given the name or alias of a table of records."""
    return "NOT " + _IS_VOID % {"expressions": f"{table}.entry_id"}


class Transfer(Guarded):
    """A positive amount from one account to another, so that the books balance by construction."""

    entry = models.ForeignKey(Entry, models.PROTECT, related_name="transfers")
    debit = models.ForeignKey(Account, models.PROTECT, db_index=False, related_name="debits")
    credit = models.ForeignKey(Account, models.PROTECT, db_index=False, related_name="credits")
    amount_minor = models.BigIntegerField()
    # Each account's balance after this transfer, in recording order.
    debit_balance_minor = models.BigIntegerField()
    credit_balance_minor = models.BigIntegerField()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(amount_minor__gt=0), name="transfer_is_positive"),
            models.CheckConstraint(condition=~models.Q(debit=models.F("credit")), name="transfer_has_two_sides"),
        ]
        indexes = [
            models.Index(fields=["debit", "id"], name="transfer_by_debit"),
            models.Index(fields=["credit", "id"], name="transfer_by_credit"),
        ]


class Seal(Guarded):
    """The values that an entry gave to fields of a `Sealed` row. The entry's hash covers all but the salt."""

    changeable = ("salt",)

    entry = models.ForeignKey(Entry, models.PROTECT, related_name="seals")
    # The row's model, such as `tables.patron`, and its id.
    subject = models.CharField(max_length=64)
    subject_id = models.BigIntegerField()
    values = models.JSONField()
    salt = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["subject", "subject_id"], name="seal_by_subject")]


AnyRecord = TypeVar("AnyRecord", bound="Record")


class Records(models.QuerySet[AnyRecord]):
    def standing(self) -> Self:
        """Leave out the records that have been voided, or replaced by a correction."""
        return self.filter(~is_void())

    def in_order(self) -> Self:
        """Sort records in the order of events, in which a replacement has its original's place."""
        return self.order_by(original_id("entry__"))

    def originals(self) -> Self:
        """Keep the records that replace no other, newest first. Each has its own id for its place."""
        return self.filter(entry__corrects=None, entry__reverses=None).order_by("-pk")

    def recent(self, count: int = 1) -> Self:
        """Leave out old records that cannot be among the last `count` in the order of events, which has no index.

        No record has a place later than its own id, so none of those is older than the last `count` originals.
        """
        return self.filter(pk__gte=min(self.originals().values_list("pk", flat=True)[count - 1 : count], default=0))

    def before(self, place: int) -> Self:
        return self.filter(LessThan(original_id("entry__"), place))

    def after(self, place: int) -> Self:
        return self.filter(GreaterThan(original_id("entry__"), place), pk__gt=place)


class Record(Guarded):
    """The details of one entry, such as a hand. It shares the entry's id, and the entry's hash covers `sealed`."""

    # The kinds of entry that have this record.
    entry_kinds: ClassVar[tuple[str, ...]]
    # Part of the hash: changing a list that has been released needs a new hash version.
    sealed: ClassVar[tuple[str, ...]]
    # Sealed by name, and only when not empty, so that a field can join this list and old digests still hold.
    sealed_if_set: ClassVar[tuple[str, ...]] = ()

    entry = models.OneToOneField(Entry, models.PROTECT, primary_key=True, related_name="+")

    objects = Records.as_manager()

    class Meta:
        abstract = True

    @property
    def occurred_at(self) -> datetime:
        return self.entry.occurred_at

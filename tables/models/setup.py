"""A table, with its running totals and the records of its rules and dealers."""

from django.conf import settings
from django.db import models
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from casino.core.db.guards import Guarded, Sealed
from ledger.models import Book, Record
from tables.kinds import EntryKind
from tables.rules import TableRules, Tracking

BACCARAT = "baccarat"


class Table(Guarded, Sealed):
    """A table, and what is going on at it now. Its history is in its book, whose id it shares."""

    class Kind(models.TextChoices):
        MINI = "mini", _("mini")
        MIDI = "midi", _("midi")
        FULL = "full", _("full")

    changeable = ("rules", "box", "shoe", "dealer", "shoe_holder", "pit", "rated", "code", "key", "withdrawn")
    sealed_fields = ("code", "key", "kind", "seats", "simulated", "game", "pit", "withdrawn")

    book = models.OneToOneField(Book, models.PROTECT, primary_key=True, related_name="table")
    code = models.CharField(max_length=32, unique=True)
    key = models.TextField(unique=True)
    game = models.CharField(max_length=24, default=BACCARAT)
    pit = models.CharField(max_length=32, blank=True, default="")
    # Only a baccarat table has a kind.
    kind = models.CharField(max_length=8, choices=Kind, blank=True)
    # The seats' labels, in the order in which they sit round the table.
    seats = models.JSONField()
    simulated = models.BooleanField(default=False)
    # The import that created it was undone. It has given up its code, and only the audit trail shows it.
    withdrawn = models.BooleanField(default=False, db_default=False)

    # The rules that the next shoe will start with.
    rules = models.ForeignKey("Rules", models.PROTECT, db_index=False, related_name="+")
    # A table is open exactly while it has a drop box.
    box = models.ForeignKey("Box", models.PROTECT, null=True, db_index=False, related_name="+")
    # Whether that box is rated, so that a hand need not read it.
    rated = models.BooleanField(default=False)
    shoe = models.ForeignKey("Shoe", models.PROTECT, null=True, db_index=False, related_name="+")
    dealer = models.OneToOneField(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="table")
    # At a full table, the seat that holds the shoe.
    shoe_holder = models.CharField(max_length=16, blank=True)

    def __str__(self) -> str:
        return self.code

    @property
    def is_open(self) -> bool:
        return self.box_id is not None

    @property
    def is_baccarat(self) -> bool:
        return self.game == BACCARAT

    @property
    def tracking(self) -> Tracking:
        """How play is known under the box that is on the table or, if it is closed, under the next."""
        if self.is_open:
            return Tracking.RATINGS if self.rated else Tracking.BETS
        return self.rules.table_rules.tracking


class DayTotals(models.Model):
    """A table's running figures for one gaming day, so that the floor page need not add up its bets."""

    table = models.ForeignKey(Table, models.PROTECT, db_index=False, related_name="day_totals")
    day = models.DateField()
    win_minor = models.BigIntegerField()
    # In minor units, and approximate. Reports work it out exactly.
    theo_win = models.FloatField()
    # Buy-ins and markers, less markers repaid in chips: what the count should show.
    drop_minor = models.BigIntegerField()

    class Meta:
        verbose_name_plural = "day totals"
        constraints = [models.UniqueConstraint(fields=["table", "day"], name="one_total_a_day")]


class Rules(Record):
    """One version of a table's rules."""

    entry_kinds = (EntryKind.RULES_SET,)
    sealed = ("table_id", "version", "stored_terms")

    table = models.ForeignKey(Table, models.PROTECT, db_index=False, related_name="rule_versions")
    version = models.PositiveIntegerField()
    stored_terms = models.JSONField()

    class Meta:
        verbose_name_plural = "rules"
        constraints = [models.UniqueConstraint(fields=["table", "version"], name="one_rules_per_version")]

    @cached_property
    def table_rules(self) -> TableRules:
        return TableRules.from_json(self.stored_terms)


class DealerChange(Record):
    """A change of a table's dealer. With no `dealer`, the table was left unattended."""

    entry_kinds = (EntryKind.DEALER_CHANGED,)
    sealed = ("table_id", "dealer_id")

    table = models.ForeignKey(Table, models.PROTECT, related_name="dealer_changes")
    dealer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

"""Patrons, and the records of where they sit."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from casino.core.db.guards import Guarded, Sealed
from tables.kinds import EntryKind
from tables.models.corrections import Amended
from tables.models.setup import Table


class Patron(Guarded, Sealed):
    """One card of a patron. Records name the card that was shown, and a person's further cards name their main one.

    The main card's row holds the person's details and credit limit. A merge therefore rewrites no record.
    """

    class Removal(models.TextChoices):
        ERASED = "erased", _("erased")
        UNDONE = "undone", _("import undone")

    private_fields = ("card", "key", "name", "name_key")
    changeable = sealed_fields = (*private_fields, "credit_limit_minor", "limit_set_by", "merged_into_id", "removed")

    card = models.CharField(max_length=64, unique=True)
    key = models.TextField(unique=True)
    name = models.CharField(max_length=200, blank=True)
    # The name in the form that searches compare, which SQLite cannot work out beyond ASCII.
    name_key = models.TextField(blank=True)
    credit_limit_minor = models.BigIntegerField(default=0)
    # The id of the entry that last set the limit. Markers written off since then still use it.
    limit_set_by = models.BigIntegerField(default=0)
    # The person's main card, which is never itself merged into another.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="other_cards")
    # Why the row has a stand-in for its card and no details, if so.
    removed = models.CharField(max_length=8, choices=Removal, blank=True, default="")

    def __str__(self) -> str:
        return self.card

    @property
    def person(self) -> "Patron":
        """The row of this person's main card."""
        return self.merged_into or self

    def card_ids(self) -> list[int]:
        """Return the ids of all this person's cards, with the main one first."""
        main = self.merged_into_id or self.pk
        return [main, *Patron.objects.filter(merged_into=main).order_by("pk").values_list("pk", flat=True)]


class Position(Amended):
    """One patron's time at one seat. Its IOU is the `commission_due` account that it holds."""

    entry_kinds = (EntryKind.PATRON_SAT,)
    sealed = ("table_id", "seat", "behind", "patron_id", "chips_in_minor", "imported", "origin_id")
    changeable = ("patron", "chips_in_minor", "corrected_time")

    table = models.ForeignKey(Table, models.PROTECT, related_name="positions")
    seat = models.CharField(max_length=16)
    # Standing behind the seat's own patron, and betting in the same place.
    behind = models.BooleanField(default=False)
    patron = models.ForeignKey(Patron, models.PROTECT, null=True, related_name="positions")
    chips_in_minor = models.BigIntegerField(null=True)
    imported = models.BooleanField(default=False)
    # After a change of seat: the patron's first position of this visit, which goes on holding the IOU.
    origin = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")


class Departure(Amended):
    """A patron's leaving a seat, which ends their position."""

    entry_kinds = (EntryKind.PATRON_LEFT,)
    sealed = ("position_id", "chips_out_minor")
    changeable = ("chips_out_minor", "corrected_time")

    position = models.OneToOneField(Position, models.PROTECT, related_name="departure")
    chips_out_minor = models.BigIntegerField(null=True)


class Occupancy(models.Model):
    """A position whose patron is at the table now."""

    position = models.OneToOneField(Position, models.PROTECT, primary_key=True, related_name="occupancy")
    table = models.ForeignKey(Table, models.PROTECT, related_name="occupancies")
    # The id under which the position's accounts are held.
    holder = models.BigIntegerField(unique=True)
    # Only an estimate, since chips are bearer items. Unknown with no buy-in and no declared chips.
    chips_minor = models.BigIntegerField(null=True)

    class Meta:
        verbose_name_plural = "occupancies"

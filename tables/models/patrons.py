"""Patrons, and the records of where they sit."""

from collections.abc import Collection

from django.db import models
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from casino.core.db.guards import Guarded, Sealed
from tables.kinds import EntryKind
from tables.models.corrections import Amended
from tables.models.setup import Table

# How the stand-in for a card begins, on the row of an excluded person who has none.
NO_CARD = "(no card "


def card_stem() -> models.Func:
    """Express a card number without its spaces, hyphens and leading zeros."""
    template = "ltrim(replace(replace(%(expressions)s, '-', ''), ' ', ''), '0')"
    return models.Func("key", template=template, output_field=models.TextField())


class Patron(Guarded, Sealed):
    """One card of a patron. Records name the card that was shown, and a person's further cards name their main one.

    The main card's row holds the person's details and credit limit. A merge therefore rewrites no record.
    """

    class Removal(models.TextChoices):
        ERASED = "erased", _("erased")
        UNDONE = "undone", _("import undone")

    private_fields = ("card", "key", "name", "name_key", "born_on", "document", "document_key", "name_stem")
    changeable = (*private_fields, "credit_limit_minor", "limit_set_by", "merged_into_id", "removed")
    # The stem only suggests duplicates, and an upgrade fills it in.
    sealed_fields = tuple(field for field in changeable if field != "name_stem")

    card = models.CharField(max_length=64, unique=True)
    key = models.TextField(unique=True)
    name = models.CharField(max_length=200, blank=True)
    # The name in the form that searches compare, which SQLite cannot work out beyond ASCII.
    name_key = models.TextField(blank=True)
    # What is left of the name without its order, accents and vowels, which similar names share.
    name_stem = models.TextField(blank=True, default="", db_default="")
    born_on = models.DateField(null=True, blank=True)
    # The number of an identity document, as typed and in the form that is compared.
    document = models.CharField(max_length=64, blank=True, default="", db_default="")
    document_key = models.TextField(blank=True, default="", db_default="")
    credit_limit_minor = models.BigIntegerField(default=0)
    # The id of the entry that last set the limit. Markers written off since then still use it.
    limit_set_by = models.BigIntegerField(default=0)
    # The person's main card, which is never itself merged into another.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="other_cards")
    # Why the row has a stand-in for its card and no details, if so.
    removed = models.CharField(max_length=8, choices=Removal, blank=True, default="")

    class Meta:
        indexes = [
            models.Index(fields=["born_on"], name="patron_by_birth"),
            models.Index(fields=["document_key"], name="patron_by_document"),
            models.Index(fields=["name_stem"], name="patron_by_name_stem"),
            models.Index(card_stem(), name="patron_by_card_stem"),
        ]

    def __str__(self) -> str:
        return self.card

    @property
    def person(self) -> "Patron":
        """The row of this person's main card."""
        return self.merged_into or self

    @property
    def has_card(self) -> bool:
        return not self.card.startswith(NO_CARD)

    @property
    def person_id(self) -> int:
        return self.merged_into_id or self.pk

    def card_ids(self) -> list[int]:
        """Return the ids of all this person's cards, with the main one first."""
        main = self.person_id
        return [main, *Patron.objects.filter(merged_into=main).order_by("pk").values_list("pk", flat=True)]


def person_of(patron: str = "patron") -> Coalesce:
    """Express the id of the main card of the patron in a relation such as `position__patron`, to group by person."""
    return Coalesce(f"{patron}__merged_into", patron, output_field=models.BigIntegerField())


def main_cards(patron_ids: Collection[int]) -> dict[int, int]:
    """Map each of these cards' ids to the id of its person's main card."""
    merged = Patron.objects.filter(pk__among=patron_ids, merged_into__isnull=False) if patron_ids else None
    return {pk: pk for pk in patron_ids} | dict(merged.values_list("pk", "merged_into") if merged is not None else ())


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

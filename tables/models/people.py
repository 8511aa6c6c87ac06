"""What the casino knows of patrons as people: which cards are one person's, and who may not play."""

from datetime import date

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from casino.core.db.guards import Guarded, Sealed
from tables.models.patrons import Patron
from tables.models.setup import Table


class Merge(Guarded, Sealed):
    """The joining of one card, with any that had been joined to it, to another person's."""

    private_fields = ("reason", "undo_reason")
    changeable = (*private_fields, "undone_by")
    sealed_fields = ("patron_id", "into_id", "filled", "made_by", *changeable)

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="merges")
    into = models.ForeignKey(Patron, models.PROTECT, related_name="+")
    # The names of the details that `into` lacked and took from `patron`.
    filled = models.JSONField(default=list)
    # The ids of the entries that made it and undid it.
    made_by = models.BigIntegerField(db_index=True)
    undone_by = models.BigIntegerField(null=True, db_index=True)
    reason = models.TextField(blank=True)
    undo_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["patron"], condition=models.Q(undone_by=None), name="merged_once")
        ]


class Lookalike(Guarded, Sealed):
    """Two cards that look like one person's, and that a member of staff has found to be two people's."""

    sealed_fields = ("patron_id", "other_id")

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="+")
    other = models.ForeignKey(Patron, models.PROTECT, related_name="+")


class Exclusion(Guarded, Sealed):
    """A time during which a person may not play, on any of their cards."""

    class State(models.TextChoices):
        TO_COME = "to_come", _("yet to begin")
        IN_FORCE = "in_force", _("in force")
        ENDED = "ended", _("ended")
        LIFTED = "lifted", _("lifted")
        WITHDRAWN = "withdrawn", _("withdrawn")

    private_fields = ("reason", "lift_reason")
    changeable = (*private_fields, "lifted_at", "lifted_by", "withdrawn")
    sealed_fields = ("patron_id", "since", "starts_at", "until", "made_by", *changeable)

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="exclusions")
    # Its first gaming day, and the moment in that day from which it applies.
    since = models.DateField()
    starts_at = models.DateTimeField()
    # Its last gaming day. With none, it lasts until it is lifted.
    until = models.DateField(null=True)
    reason = models.TextField(blank=True)
    lifted_at = models.DateTimeField(null=True)
    lift_reason = models.TextField(blank=True)
    # Lifted because it was entered by mistake, so that it never applied.
    withdrawn = models.BooleanField(default=False)
    # The ids of the entries that made it and lifted it.
    made_by = models.BigIntegerField(db_index=True)
    lifted_by = models.BigIntegerField(null=True, db_index=True)

    def state(self, today: date) -> "Exclusion.State":
        if self.lifted_at:
            return self.State.WITHDRAWN if self.withdrawn else self.State.LIFTED
        if self.since > today:
            return self.State.TO_COME
        return self.State.ENDED if self.until and self.until < today else self.State.IN_FORCE

    def can_be_lifted(self, today: date) -> bool:
        return self.state(today) in (self.State.IN_FORCE, self.State.TO_COME)


class PitCall(models.Model):
    """A call for the pit boss about a patron who may not play. It stays open until it is answered."""

    class Wanted(models.TextChoices):
        SEAT = "seat", _("a seat")
        RATING = "rating", _("a rating")
        CHIPS = "chips", _("chips")
        CREDIT = "credit", _("credit")
        DEPOSIT = "deposit", _("to deposit front money")
        TRIP = "trip", _("a trip")

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="+")
    # None at the cage.
    table = models.ForeignKey(Table, models.PROTECT, null=True, db_index=False, related_name="+")
    wanted = models.CharField(max_length=8, choices=Wanted)
    # The entry came late, so it was kept and not refused.
    was_served = models.BooleanField(default=False)
    called_at = models.DateTimeField()
    answered_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, db_index=False, related_name="+"
    )

    class Meta:
        indexes = [models.Index(fields=["called_at"], condition=models.Q(answered_by=None), name="pit_call_open")]

    def __str__(self) -> str:
        return f"Call {self.pk}"

    @property
    def what_happened(self) -> str:
        text = _("was given %s in a late entry") if self.was_served else _("was refused %s")
        return text % self.get_wanted_display()

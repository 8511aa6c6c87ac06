import json
from typing import Any

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from ledger.models import Entry, Record
from tables.kinds import EntryKind
from tables.models.setup import Table


class HeldEntry(Record):
    """A dealer's request that was not booked, held for a pit boss. Its entry has the time of keying, and why."""

    class Cause(models.TextChoices):
        REFUSED = "refused", _("refused")
        KEPT = "kept", _("kept for the pit boss")
        UNANSWERED = "unanswered", _("sent and never answered")
        DISCARDED = "discarded", _("discarded by the dealer")

    entry_kinds = (EntryKind.ENTRY_HELD,)
    sealed = (
        *("table_id", "key", "route", "request", "cause", "keyed_by_id", "sent_by_id"),
        *("patron_id", "provisional_position", "passes_shoe", "commission"),
    )

    table = models.ForeignKey(Table, models.PROTECT, db_index=False, related_name="held_entries")
    # The request's Idempotency-Key, its route under the table, and its body as JSON.
    key = models.CharField(max_length=255)
    route = models.CharField(max_length=200)
    request = models.TextField()
    # A seating's card is kept out of `request`, whose seal would stop it from ever being erased.
    patron = models.ForeignKey("tables.Patron", models.PROTECT, null=True, db_index=False, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause)
    keyed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False, related_name="+")
    sent_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False, related_name="+")
    # For a seating or a move: the number by which the device's later requests name the new position.
    provisional_position = models.BigIntegerField(null=True)
    # The shoe went on to the next patron, whatever is decided about the money.
    passes_shoe = models.BooleanField(default=False)
    # For a hand: [position, minor units] of the commission that it will add to each IOU once it is booked.
    commission = models.JSONField(default=list)

    class Meta:
        verbose_name_plural = "held entries"
        constraints = [models.UniqueConstraint(fields=["table", "key"], name="held_once")]

    @property
    def body(self) -> dict[str, Any]:
        """The request's body, as it was sent."""
        body: dict[str, Any] = json.loads(self.request)
        return body | {"patron": self.patron.card} if self.patron else body


class HeldDecision(Record):
    """What a pit boss did with a held entry. Its entry has the held entry's gaming day, and the reason."""

    class Outcome(models.TextChoices):
        BOOKED = "booked", _("booked")
        ALREADY_BOOKED = "already_booked", _("already in the books")
        DISMISSED = "dismissed", _("dismissed")

    entry_kinds = (EntryKind.HELD_BOOKED, EntryKind.HELD_DISMISSED)
    sealed = ("held_id", "outcome", "result_id")

    held = models.ForeignKey(HeldEntry, models.PROTECT, db_index=False, related_name="decisions")
    outcome = models.CharField(max_length=14, choices=Outcome)
    # The entry that the request made, if it made one.
    result = models.ForeignKey(Entry, models.PROTECT, null=True, db_index=False, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["held", "outcome"], name="each_outcome_once")]

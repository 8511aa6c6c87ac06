import json
from typing import Any

from django.db import models
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from ledger.models import Record
from reports.models.nightly import StoredReport
from tables.patrons.mentions import data_with_cards


class Alert(Record):
    """Something that fair play is very unlikely to produce. It is raised once, and is open until reviewed."""

    entry_kinds = ("alert_raised",)
    sealed = ("day", "kind", "subject", "text")
    changeable = ("withdrawn",)

    day = models.DateField()
    kind = models.CharField(max_length=32)
    # By id, such as `dealer 7` or `shoe 1042`.
    subject = models.CharField(max_length=64)
    # JSON, kept as the very text that was sealed.
    text = models.TextField()
    # A correction has shown that the loss which it reports never happened, or the import of its hands was undone.
    withdrawn = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["day", "kind", "subject"], condition=models.Q(withdrawn=False), name="one_alert_a_day"
            )
        ]

    @property
    def as_sealed(self) -> dict[str, Any]:
        """The alert with a patron's id where `body` has their card."""
        return {"id": f"A{self.pk}", "day": self.day.isoformat(), "kind": self.kind, **json.loads(self.text)}

    @cached_property
    def body(self) -> dict[str, Any]:
        body: dict[str, Any] = data_with_cards(self.as_sealed)
        return body


class Review(Record):
    """An auditor's verdict on one item of a day's report. The note is the entry's memo. The latest review counts."""

    class Verdict(models.TextChoices):
        EXPLAINED = "explained", _("Explained")
        CLEARED = "cleared", _("Cleared")

    entry_kinds = ("item_reviewed",)
    sealed = ("day", "item", "verdict", "alert_id")

    day = models.DateField(db_index=True)
    # The `id` of a finding, an alert or a month's variation. It outlasts a revision that leaves the item as it was.
    item = models.CharField(max_length=32)
    verdict = models.CharField(max_length=9, choices=Verdict)
    alert = models.ForeignKey(Alert, models.PROTECT, null=True, related_name="reviews")


class SignOff(Record):
    """An auditor's signature on one revision. The auditor is the entry's actor."""

    entry_kinds = ("day_signed_off",)
    sealed = ("report_id",)

    report = models.OneToOneField(StoredReport, models.PROTECT, related_name="sign_off")

"""The record of a payment of commission."""

from django.db import models

from tables.kinds import EntryKind
from tables.models.corrections import Countable
from tables.models.patrons import Position


class CommissionPayment(Countable):
    """The commission that a patron owed when asked, and what they paid. Its transfers say which IOUs it went to."""

    class Occasion(models.TextChoices):
        EARLY = "early"
        SHOE_END = "shoe_end"
        LEAVING = "leaving"

    entry_kinds = (EntryKind.COMMISSION_COLLECTED,)
    sealed = ("position_id", "occasion", "owed_minor", "paid_minor")

    position = models.ForeignKey(Position, models.PROTECT, related_name="commission_payments")
    occasion = models.CharField(max_length=8, choices=Occasion)
    owed_minor = models.BigIntegerField()
    paid_minor = models.BigIntegerField()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(paid_minor__gte=0, paid_minor__lte=models.F("owed_minor")),
                name="paid_at_most_owed",
            )
        ]

    @property
    def unpaid_minor(self) -> int:
        return self.owed_minor - self.paid_minor

"""The record of a supervisor's rating of a patron's play."""

from datetime import datetime, timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _

from ledger.models import Record
from tables.kinds import EntryKind
from tables.models.patrons import Patron
from tables.models.setup import Table

# One that is left open counts for no longer than this.
LONGEST_RATING = timedelta(hours=24)


class Rating(Record):
    """One patron's play at one table, as a supervisor saw it. Each change to it is sealed in an `Amendment`."""

    class Side(models.TextChoices):
        BANKER = "banker", _("Banker")
        PLAYER = "player", _("Player")
        MIXED = "mixed", _("Mixed")

    entry_kinds = (EntryKind.RATING_OPENED,)
    changeable = (
        *("patron", "started_at", "ended_at", "average_bet_minor", "bet_changes", "side", "side_bet_minor"),
        *("side_wager", "cash_in_minor", "chips_in_minor", "chips_out_minor", "closed_with_table"),
    )
    sealed = ("table_id", "moved_from_id", "patron_id", *changeable[1:])
    sealed_if_set = ("brought_in",)

    table = models.ForeignKey(Table, models.PROTECT, db_index=False, related_name="ratings")
    # The rating that ended when the patron moved to this table.
    moved_from = models.ForeignKey("self", models.PROTECT, null=True, db_index=False, related_name="+")
    patron = models.ForeignKey(Patron, models.PROTECT, null=True, related_name="ratings")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    average_bet_minor = models.BigIntegerField()
    # [[time in ISO 8601, the average bet from then on], …], in order. An average of 0 is a pause.
    bet_changes = models.JSONField(default=list)
    # The side that the patron usually backs. Only baccarat has one, or a side bet.
    side = models.CharField(max_length=6, choices=Side, blank=True)
    side_bet_minor = models.BigIntegerField(default=0)
    side_wager = models.CharField(max_length=24, blank=True)
    # The visit's total, whether or not its buy-ins were recorded as well.
    cash_in_minor = models.BigIntegerField(null=True)
    chips_in_minor = models.BigIntegerField(null=True)
    chips_out_minor = models.BigIntegerField(null=True)
    closed_with_table = models.BooleanField(default=False)
    # From before Pitbook had a box on the table. It is part of its patron's history, and of no table's figures.
    brought_in = models.BooleanField(default=False, db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["table", "started_at"], name="rating_by_start"),
            models.Index(fields=["started_at"], name="latest_ratings"),
            models.Index(fields=["table"], condition=models.Q(ended_at=None), name="rating_open"),
        ]

    @property
    def person_id(self) -> int | None:
        """The id of its patron's main card."""
        return self.patron.person_id if self.patron else None

    @property
    def bets(self) -> list[tuple[datetime, int]]:
        """Each average bet, with the time from which it applied."""
        later = [(datetime.fromisoformat(at), amount_minor) for at, amount_minor in self.bet_changes]
        return [(self.started_at, self.average_bet_minor), *later]

    @property
    def latest_bet_minor(self) -> int:
        return [amount_minor for _, amount_minor in self.bets if amount_minor][-1]

    @property
    def is_paused(self) -> bool:
        return self.ended_at is None and not self.bets[-1][1]

    @property
    def latest_end(self) -> datetime:
        """When it ended or, while it is open, when it stops counting."""
        return self.ended_at or self.started_at + LONGEST_RATING

from django.db import models

from ledger.models import Book


class DailyFigures(models.Model):
    """One row of one table's report for one day, kept so that a long range need not read its bets again.

    It is only a copy: `reconcile` checks it, and a day with newer entries is read from the books instead.
    """

    book = models.ForeignKey(Book, models.PROTECT, db_index=False, related_name="+")
    day = models.DateField()
    grouping = models.CharField(max_length=6)
    # The hour, shift or wager, or the id of the dealer or patron. Empty where unknown, and for the whole table.
    key = models.CharField(max_length=24, blank=True)

    hands = models.BigIntegerField()
    bets = models.BigIntegerField()
    handle = models.BigIntegerField()
    actual_win = models.BigIntegerField()
    commission_assessed = models.BigIntegerField()
    # Exactly theo_whole + (theo_high × 10⁹ + theo_low) / denominator, in parts that SQL can add without overflow.
    # A day whose rules changed may need several denominators, and so several rows.
    denominator = models.BigIntegerField()
    theo_whole = models.BigIntegerField()
    theo_high = models.BigIntegerField()
    theo_low = models.BigIntegerField()
    # The second, third and fourth cumulants of the win: statistics, not amounts.
    variance = models.FloatField()
    third_cumulant = models.FloatField()
    fourth_cumulant = models.FloatField()
    imported_luck = models.FloatField()

    commission_collected = models.BigIntegerField()
    commission_written_off = models.BigIntegerField()
    commission_brought_in = models.BigIntegerField()
    adjustments = models.BigIntegerField()
    adjustments_written_off = models.BigIntegerField()
    imported_win = models.BigIntegerField()
    over_short_while_closed = models.BigIntegerField()

    # Each is 1 or 0: whether the row has its counts, lacks some, or lacks some that are still to come.
    counted = models.SmallIntegerField()
    uncounted = models.SmallIntegerField()
    provisional = models.SmallIntegerField()
    opener = models.BigIntegerField()
    closer = models.BigIntegerField()
    box_count = models.BigIntegerField()
    cut_off = models.BigIntegerField()
    fills = models.BigIntegerField()
    credits = models.BigIntegerField()
    markers_issued = models.BigIntegerField()
    markers_repaid_in_chips = models.BigIntegerField()
    markers_repaid_in_cash = models.BigIntegerField()
    over_short = models.BigIntegerField()
    # The part of `opener` that was also the closer of an earlier day, and that day.
    carried = models.BigIntegerField()
    carried_from = models.DateField(null=True)
    # The `RatedSums` of the row's rated boxes, if it has any.
    rated = models.JSONField(null=True)
    # Those of the row's `PREMIUM_AMOUNTS` that are not zero, if any.
    premium = models.JSONField(null=True)

    class Meta:
        verbose_name_plural = "daily figures"
        constraints = [
            models.UniqueConstraint(fields=["grouping", "day", "book", "key", "denominator"], name="one_daily_row")
        ]
        indexes = [
            models.Index(fields=["key", "day"], condition=models.Q(grouping="patron"), name="daily_by_patron"),
            models.Index(fields=["grouping", "day"], condition=models.Q(premium__isnull=False), name="daily_premium"),
        ]

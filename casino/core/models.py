from datetime import date

from django.db import models

from casino.core.db.guards import Guarded, Sealed


class House(Guarded, Sealed):
    """The casino's own settings. This table has exactly one row."""

    changeable = (
        "name",
        "over_short_tolerance_minor",
        "approval_above_minor",
        "cash_listed_from_minor",
        "cash_flagged_above_minor",
        "hold_variation_points",
        "patron_retention_years",
        "report_recipients",
        "patron_data_recipients",
        "gl_accounts",
        "tax_lines",
        "tax_tiers",
        "chip_denominations_minor",
        "two_step_roles",
        "scanner_codes",
        "minimum_age",
    )
    sealed_fields = ("currency", "currency_digits", *changeable)

    name = models.CharField(max_length=100, default="", blank=True)
    currency = models.CharField(max_length=3)
    # Stored, so that a later edition of ISO 4217 cannot change what a stored amount means.
    currency_digits = models.PositiveSmallIntegerField()
    installed_at = models.DateTimeField()
    over_short_tolerance_minor = models.BigIntegerField(default=0)
    # A credit limit or write-off above this needs a second person. With None, nothing does.
    approval_above_minor = models.BigIntegerField(null=True, blank=True)
    # For a known patron's cash in, or chips away, in one gaming day. None until the casino sets them.
    cash_listed_from_minor = models.BigIntegerField(null=True, blank=True)
    cash_flagged_above_minor = models.BigIntegerField(null=True, blank=True)
    # How many percentage points a month's hold on drop may stray from its base period before it needs explaining.
    hold_variation_points = models.PositiveSmallIntegerField(default=5)
    # How long after a patron's last activity their name, cards and documents must be kept.
    patron_retention_years = models.PositiveSmallIntegerField(default=7, db_default=7)
    report_recipients = models.JSONField(default=list, blank=True)
    # Those of the recipients whose mail names patrons and has the cash list.
    patron_data_recipients = models.JSONField(default=list, blank=True)
    # The general ledger's own code for a kind of account.
    gl_accounts = models.JSONField(default=dict, blank=True)
    # The names of the tax worksheet's lines that are switched on, and the rate as a list of `tax.Tier`.
    tax_lines = models.JSONField(default=list, blank=True)
    tax_tiers = models.JSONField(default=list, blank=True)
    # Largest first. While it is empty, the currency's usual denominations are offered.
    chip_denominations_minor = models.JSONField(default=list, blank=True)
    # The roles that must sign in with an authenticator.
    two_step_roles = models.JSONField(default=list, blank=True)
    # The card for each code that a barcode scanner types at the console.
    scanner_codes = models.JSONField(default=dict, blank=True)
    # A patron whose date of birth makes them younger may not play.
    minimum_age = models.PositiveSmallIntegerField(default=21)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_house")]
        verbose_name = verbose_name_plural = "casino"

    def __str__(self) -> str:
        return self.name or "The casino"


class Calendar(Guarded, Sealed):
    """The zone and shifts of gaming days from `first_day` on. Where several rows cover a day, the newest applies."""

    sealed_fields = ("first_day", "time_zone", "shifts")

    first_day = models.DateField()
    time_zone = models.CharField(max_length=64)
    # [{"name": "day", "starts": "06:00"}, …]. The first shift starts the gaming day.
    shifts = models.JSONField()

    def __str__(self) -> str:
        return f"Calendar from {'the beginning' if self.first_day == date.min else self.first_day}"


class GamingDay(Guarded):
    """A day's bounds, stored when it is first used so that new zone rules cannot move them."""

    changeable = ("signed_off",)

    day = models.DateField(primary_key=True)
    starts_at = models.DateTimeField(db_index=True)
    ends_at = models.DateTimeField()
    time_zone = models.CharField(max_length=64)
    # [{"name": "day", "after_seconds": 0}, …], counted from `starts_at`.
    shifts = models.JSONField()
    signed_off = models.BooleanField(default=False)

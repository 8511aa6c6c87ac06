"""The casino's settings as they were on a past gaming day."""

from copy import copy
from datetime import date

from django.utils import timezone

from casino.core.days import Days
from casino.core.house import house
from casino.core.models import House
from casino.staff.models import PastSettings
from ledger.models import Entry

_KEPT = (
    "over_short_tolerance_minor",
    "cash_listed_from_minor",
    "cash_flagged_above_minor",
    "hold_variation_points",
    "gl_accounts",
)


def keep_current() -> PastSettings:
    """Call it just before a setting changes."""
    return PastSettings.objects.create(replaced_at=timezone.now(), values=House.objects.values(*_KEPT).get())


class SettingsHistory:
    """Reads the history once, for any number of days."""

    def __init__(self) -> None:
        self._current, self._days = house(), Days()
        # A change dated in the future was made under a wrong clock, and is in force already.
        self._past = list(PastSettings.objects.filter(replaced_at__lte=timezone.now()).order_by("-pk"))
        self._first_used_at = Entry.objects.order_by("pk").values_list("recorded_at", flat=True).first()

    def on(self, day: date) -> House:
        """Return an unsaved copy as of the day's end. A day from before Pitbook was in use gets today's settings."""
        settings, ends_at = copy(self._current), self._days.named(day).ends_at
        if self._first_used_at and self._first_used_at < ends_at:
            for past in self._past:
                if past.replaced_at >= ends_at:
                    for name, value in past.values.items():
                        setattr(settings, name, value)
        return settings

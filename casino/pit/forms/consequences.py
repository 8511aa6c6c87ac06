"""What a void or correction does beyond its own entry, in words for its form."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from django.utils.translation import gettext as _

from casino.core.days import Days
from casino.pit.tags import signed
from ledger.models import Entry, Transfer
from tables.kinds import AccountKind


def over_short_and_signatures(entries: Sequence[Entry]) -> Iterator[str]:
    """Given all that a correction posted: the over/short that it moves, and the signed days that it reopens."""
    change: Counter[tuple[date, bool]] = Counter()
    for side, sign in (("credit", 1), ("debit", -1)):
        moved = Transfer.objects.filter(entry__in=entries, **{f"{side}__kind": AccountKind.OVER_SHORT})
        for day, box, amount_minor in moved.values_list("entry__gaming_day", "entry__period", "amount_minor"):
            change[day, box is None] += sign * amount_minor
    for (day, while_closed), amount_minor in sorted(change.items()):
        if amount_minor and while_closed:
            yield _("Over/short while closed on %(day)s changes by %(by)s.") % {"day": day, "by": signed(amount_minor)}
        elif amount_minor:
            yield _("Over/short on %(day)s changes by %(by)s.") % {"day": day, "by": signed(amount_minor)}
    days, calendar = sorted({entry.gaming_day for entry in entries}), Days()
    if signed_off := [day.isoformat() for day in days if calendar.named(day).signed_off]:
        yield _("Already signed off, and to be signed again: %s.") % ", ".join(signed_off)
        yield _("Later reports whose figures to date change go out of date too.")

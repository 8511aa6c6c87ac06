"""The check of the casino's rolling chips. With no trip open, each should be in the cage or a tray."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from django.db.models import Exists, Max, OuterRef, Sum

from casino.core.days import LATEST_DAY, Days
from ledger.findings import Finding, money, warning
from ledger.models import Account, Transfer
from tables.kinds import AccountKind
from tables.models import RATED_TRACKING, Roll, Table, Trip, TripSettlement, time_of


def _taken_by_day(last: date) -> Counter[date]:
    """Return the rolling chips that the trays gained from anywhere but the cage, on each day up to `last`."""
    trays = Account.objects.filter(book__in=Table.objects.values("pk"), holder=0, kind=AccountKind.ROLLING_TRAY)
    ids, taken = list(trays.values_list("pk", flat=True)), Counter[date]()
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)) if ids else ():
        moved = Transfer.objects.filter(**{f"{side}__among": ids}, entry__gaming_day__lte=last)
        by_day = moved.exclude(**{f"{other}__kind": AccountKind.CAGE}).values_list("entry__gaming_day")
        taken.update({day: sign * total for day, total in by_day.annotate(Sum("amount_minor"))})
    return taken


def check_rolling_chips(day: date | None) -> Iterator[Finding]:
    """Compare the chips that the cage has let out with those that tables have taken, at the end of a day or now.

    A difference belongs to the last day on which a trip was settled or a tray took rolling chips.
    """
    last = day or LATEST_DAY
    settlements = TripSettlement.objects.standing().filter(entry__gaming_day__lte=last)
    unsettled = Trip.objects.standing().filter(~Exists(settlements.filter(trip=OuterRef("pk"))))
    if (unsettled.alias(at=time_of()).filter(at__lt=Days().named(day).ends_at) if day else unsettled).exists():
        return
    rolls, taken = Roll.objects.standing().filter(entry__gaming_day__lte=last), _taken_by_day(last)
    let_out = rolls.aggregate(net=Sum("amount_minor", default=0))["net"]
    if not (missing := let_out - taken.total()):
        return
    settled = settlements.aggregate(day=Max("entry__gaming_day"), at=Max("entry__occurred_at"))
    if missing > 0 and settled["at"]:
        # A rated tray may hold them, and nobody knows until it is counted.
        still_on = Table.objects.filter(box__tracking__in=RATED_TRACKING, box__day__lte=last)
        if still_on.filter(box__entry__occurred_at__lte=settled["at"]).exists():
            return
    since = max([settled["day"] or date.min, *(each for each, amount in taken.items() if amount)])
    text = "No trip is open, but {amount} in rolling chips is in neither the cage nor a tray. "
    if missing < 0:
        text = "No trip is open, and the tables have taken {amount} more in rolling chips than the cage let out. "
    text += "In all, patrons have rolled {let_out} after returns, and the tables have taken {taken}."
    amounts = {"amount": money(abs(missing)), "let_out": money(let_out), "taken": money(taken.total())}
    yield warning("rolling_chips_unaccounted", text, since, facts=(missing,), **amounts)

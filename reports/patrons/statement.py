"""A person's win and loss statement for a range of gaming days. Wins are the patron's, and a loss is negative."""

from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from django.db.models import Sum
from django.utils import timezone
from msgspec import Struct

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.errors import AgainstRules
from casino.core.house import currency, house
from reports.hold.front_money import held_at_end_of
from reports.hold.scope import Scope
from reports.patrons.play import PersonsPlay
from reports.patrons.rated_results import rated_results
from reports.schema import Basis, as_amount
from tables.models import Patron, Table, TripSettlement
from tables.premium.turnover import open_trips

# A longer statement has a row for each month.
MOST_DAYS_LISTED = 62


class WinLoss(Struct, frozen=True, kw_only=True):
    basis: Basis
    # None if any visit has no result. `known_win_loss` then has all the rest.
    win_loss: Decimal | None
    known_win_loss: Decimal
    # Exact, from keyed bets. The commission has been taken off `keyed_win_loss`, whether or not it has been paid.
    hands: int
    staked: Decimal
    commission: Decimal
    keyed_win_loss: Decimal
    # Estimated, from the chips that supervisors saw. It is None if there are rated visits and none has a result.
    rated_visits: int
    rated_win_loss: Decimal | None
    visits_without_result: int


class Period(WinLoss, frozen=True):
    """The play of one day or month, which `key` names."""

    key: str


class Statement(WinLoss, frozen=True, kw_only=True, rename={"first": "from", "last": "to"}):
    patron: str
    name: str
    cards: list[str]
    first: date
    last: date
    casino: str
    currency: str
    made_at: str
    day_open: bool
    simulated: bool
    by: Literal["day", "month"]
    rows: list[Period]
    # What trips that were settled on these days paid, which `win_loss` leaves out.
    rolling_commission: Decimal
    rebates: Decimal
    # What the cage held as the last day ended, and the id of the trip that is open now.
    front_money: Decimal
    open_trip: int | None


def _figures(sums: Counter[str]) -> dict[str, Any]:
    known, visits, unknown = as_amount(sums["keyed"] + sums["rated"]), sums["visits"], sums["unknown"]
    return {
        "basis": "exact" if not visits else "mixed" if sums["hands"] else "rated",
        "win_loss": None if unknown else known,
        "known_win_loss": known,
        "hands": sums["hands"],
        "staked": as_amount(sums["staked"]),
        "commission": as_amount(sums["commission"]),
        "keyed_win_loss": as_amount(sums["keyed"]),
        "rated_visits": visits,
        "rated_win_loss": None if visits and unknown == visits else as_amount(sums["rated"]),
        "visits_without_result": unknown,
    }


def statement_range(first: date | None, last: date | None) -> Scope:
    """Check the days that a user asked for. By default they end today, and start with the year of their last."""
    last = last or Days().today().day
    first = first or last.replace(month=1, day=1)
    if first > last:
        text = "The range starts on {first}, after its end on {last}."
        raise AgainstRules("invalid_range", text, first=first, last=last)
    return Scope(first, last)


def statement_of(patron: Patron, scope: Scope) -> Statement:
    """Work out the statement of the person who holds a card, over all their cards, from the books as they stand."""
    by_day = (scope.last - scope.first).days < MOST_DAYS_LISTED
    periods, total = defaultdict[str, Counter[str]](Counter), Counter[str]()

    def add(day: date, **amounts: int) -> None:
        periods[day.isoformat()[: 10 if by_day else 7]].update(amounts)

    with snapshot():
        card_ids, days = patron.card_ids(), Days()
        for day, hands, staked, commission, house_win in PersonsPlay(card_ids, scope).keyed_days():
            add(day, hands=hands, staked=staked, commission=commission, keyed=-house_win)
        for day, won_minor in rated_results(card_ids, scope):
            add(day, visits=1, unknown=int(won_minor is None), rated=won_minor or 0)
        for sums in periods.values():
            total.update(sums)
        cards = Patron.objects.in_bulk(card_ids)
        settled = TripSettlement.objects.standing().filter(scope.entries("entry__"), trip__patron__in=card_ids)
        paid = settled.aggregate(commission=Sum("commission_minor", default=0), rebates=Sum("rebate_minor", default=0))
        return Statement(
            **_figures(total),
            patron=patron.person.card,
            name=patron.person.name,
            cards=[cards[pk].card for pk in card_ids],
            first=scope.first,
            last=scope.last,
            casino=house().name,
            currency=currency().code,
            made_at=days.local(timezone.now()).isoformat(timespec="seconds"),
            day_open=scope.last >= days.today().day,
            simulated=Table.objects.filter(simulated=True).exists(),
            by="day" if by_day else "month",
            rows=[Period(key=key, **_figures(sums)) for key, sums in sorted(periods.items())],
            rolling_commission=as_amount(paid["commission"]),
            rebates=as_amount(paid["rebates"]),
            front_money=as_amount(held_at_end_of(scope.last, card_ids)),
            open_trip=open_trips().filter(patron__in=card_ids).values_list("pk", flat=True).first(),
        )

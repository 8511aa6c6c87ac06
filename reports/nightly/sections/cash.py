"""The cash that patrons brought in on one day, and the chips that they took away, for a compliance officer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import F, Sum

from casino.core.models import GamingDay, House
from ledger.models import original_id
from reports.hold.ratings import Visit
from reports.schema import CashList, CashRow, as_amount
from tables.models import Bet, BuyIn, Marker, MarkerPayment, Patron

# A known patron's id, or else None and a visit's id: an unknown patron can be followed only through one visit.
Who = tuple[int | None, int | None]


@dataclass
class _PatronDay:
    visits: list[Visit] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)
    seat: str = ""
    cash_in_minor: int = 0
    # Payments of markers, by their means.
    paid_at_cage_minor: Counter[str] = field(default_factory=Counter)


def _who(patron_id: int | None, visit_id: int) -> Who:
    return (patron_id, None) if patron_id else (None, visit_id)


def _patron_days(day: GamingDay, visits: Iterable[Visit]) -> dict[Who, _PatronDay]:
    """Gather each patron's visits, buy-ins and payments of markers on one day."""
    people = defaultdict[Who, _PatronDay](_PatronDay)
    for visit in visits:
        person = people[_who(visit.patron_id, visit.holder)]
        person.visits.append(visit)
        person.tables.add(visit.table)
        person.seat = visit.seats[-1]
    buy_ins = BuyIn.objects.standing().filter(entry__gaming_day=day.day)
    for patron_id, origin, position, table, seat, amount in buy_ins.values_list(
        "position__patron", "position__origin", "position", "position__table__code", "position__seat", "amount_minor"
    ):
        person = people[_who(patron_id, origin or position)]
        person.cash_in_minor += amount
        person.tables.add(table)
        person.seat = person.seat or seat
    payments = MarkerPayment.objects.standing().filter(entry__gaming_day=day.day)
    for patron_id, table, means, cage_means, amount in payments.exclude(means=MarkerPayment.Means.CHIPS).values_list(
        "patron", "entry__book__table__code", "means", "cage_means", "amount_minor"
    ):
        person = people[patron_id, None]
        # Where the cage was not asked for the means, the payment may have been cash.
        paid_in = cage_means or MarkerPayment.CageMeans.CASH.value
        person.cash_in_minor += amount if paid_in == MarkerPayment.CageMeans.CASH else 0
        if means == MarkerPayment.Means.CAGE:
            person.paid_at_cage_minor[paid_in] += amount
        else:
            person.tables.add(table)
    return people


def _chips_by_the_records(visits: Sequence[Visit]) -> dict[int, int]:
    """Work out the chips with which each of these finished visits should have ended, over all the days of its play."""
    chips = {visit.holder: visit.chips_in_minor for visit in visits}
    visit_of = {position: visit.holder for visit in visits for position in visit.position_ids}
    gains = (
        (BuyIn.objects.standing(), Sum("amount_minor")),
        (Marker.objects.standing().filter(patron=F("position__patron")), Sum("amount_minor")),
        (Bet.objects.filter(hand__void__hand=None), Sum("net_minor") - Sum("commission_minor")),
    )
    for records, total in gains:
        for position, gain in records.filter(position__among=visit_of).values_list("position").annotate(gain=total):
            chips[visit_of[position]] += gain
    repaid = MarkerPayment.objects.standing().filter(
        means=MarkerPayment.Means.CHIPS,
        patron__among={visit.patron_id for visit in visits},
        pk__gt=min(chips, default=0),
    )
    for patron_id, table, place, amount in repaid.values_list(
        "patron", "entry__book__table__code", original_id("entry__"), "amount_minor"
    ):
        there = (v for v in visits if (v.patron_id, v.table) == (patron_id, table) and not v.imported)
        if during := next((visit for visit in there if visit.holder < place < (visit.departure_id or 0)), None):
            chips[during.holder] -= amount
    return chips


def _chips_away(day: GamingDay, visits: Sequence[Visit], undeclared: Mapping[int, int]) -> int:
    """Follow one patron's chips from table to table, so that those carried to the next count once.

    `undeclared` has the chips to assume for a visit that ended with none declared.
    """
    live = [visit for visit in visits if not visit.imported]
    steps = [(visit.arrived_at, visit.holder, visit) for visit in live if visit.began_on(day)]
    steps += [
        (visit.left_at or visit.arrived_at, visit.departure_id or 0, visit) for visit in live if visit.ended_on(day)
    ]
    away = 0
    for _, entry_id, visit in sorted(steps, key=lambda step: step[:2]):
        if entry_id == visit.holder:
            away = max(0, away - visit.chips_in_minor)
        else:
            away += undeclared.get(visit.holder, 0) if visit.chips_out_minor is None else visit.chips_out_minor
    # A log declares no chips and starts a visit with every shoe, so only its net result says anything.
    return max(0, away) + max(0, sum(undeclared.get(visit.holder, 0) for visit in visits if visit.imported))


def cash_list(day: GamingDay, visits: Sequence[Visit], settings: House) -> CashList:
    """List the patrons who reach a threshold, the largest amount first. Chips count on the day that a patron leaves."""
    listed_from, flagged_above = settings.cash_listed_from_minor, settings.cash_flagged_above_minor
    people, rows = _patron_days(day, visits), []
    patrons = Patron.objects.in_bulk([patron_id for patron_id, _ in people if patron_id])
    undeclared = _chips_by_the_records(
        [visit for visit in visits if visit.patron_id and visit.ended_on(day) and visit.chips_out_minor is None]
    )
    for (patron_id, _), person in people.items():
        declared = _chips_away(day, person.visits, {})
        must_estimate = any(visit.holder in undeclared for visit in person.visits)
        estimate = _chips_away(day, person.visits, undeclared) if must_estimate else None
        largest, patron = max(person.cash_in_minor, declared, estimate or 0), patrons.get(patron_id or 0)
        row = CashRow(
            key=patron.card if patron else None,
            name=patron.name if patron else f"Unknown, seat {person.seat}",
            tables=sorted(person.tables),
            cash_in=as_amount(person.cash_in_minor),
            paid_at_cage={means: as_amount(amount) for means, amount in sorted(person.paid_at_cage_minor.items())},
            chips_away=as_amount(declared),
            chips_away_estimated=None if estimate is None else as_amount(estimate),
            flagged=flagged_above is not None and largest > flagged_above,
        )
        if largest and (row.flagged or (listed_from is not None and largest >= listed_from)):
            rows.append((-largest, str(row), row))
    return CashList(
        listed_from=None if listed_from is None else as_amount(listed_from),
        flagged_above=None if flagged_above is None else as_amount(flagged_above),
        rows=[row for _, _, row in sorted(rows, key=lambda item: item[:2])],
    )

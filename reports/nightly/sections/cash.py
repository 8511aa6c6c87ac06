"""The cash that patrons brought in on one day, and the chips that they took away, for a compliance officer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import F, Q, Sum
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact

from casino.core.models import GamingDay, House
from ledger.models import original_id
from reports.hold.rated_visits import RatedVisit
from reports.hold.ratings import Visit
from reports.schema import CashList, CashRow, as_amount
from tables.kinds import ChipSet
from tables.models import (
    Bet,
    BuyIn,
    CageMeans,
    FrontMoneySlip,
    Marker,
    MarkerPayment,
    Patron,
    Roll,
    TripSettlement,
    buying_person,
    person_of,
)
from tables.patrons.people import card_ids_of

# The id of a known patron's main card, or else None and the id of an unknown one's visit, rating or buy-in.
Who = tuple[int | None, int | None]


class _Step(NamedTuple):
    """A patron's arrival at a table or their leaving it, in the order of events, with the chips if they are known."""

    at: datetime
    entry_id: int
    leaves: bool
    chips_minor: int | None
    # The visit to a seat, if no rating stands for it.
    holder: int | None = None
    is_rated: bool = False


@dataclass
class _PatronDay:
    visits: list[Visit] = field(default_factory=list)
    rated: list[RatedVisit] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)
    seat: str = ""
    # Whether they bought chips with neither a seat nor a rating, so that nobody saw them leave.
    had_no_seat: bool = False
    cash_in_minor: int = 0
    cash_out_minor: int = 0
    # Payments of markers, by their means.
    paid_at_cage_minor: Counter[str] = field(default_factory=Counter)

    @property
    def name_if_unknown(self) -> str:
        if self.seat:
            return f"Unknown, seat {self.seat}"
        return f"Unknown, rating {self.rated[0].rating.pk}" if self.rated else "Unknown, no seat"


def _who(patron_id: int | None, visit_id: int) -> Who:
    return (patron_id, None) if patron_id else (None, visit_id)


def _whose_ratings(rated: Sequence[RatedVisit]) -> dict[int, Who]:
    """Say whose each rating is. An unknown patron is followed from table to table, and to the seat that bought in."""
    bought = [pk for visit in rated if not visit.rating.patron_id for pk in visit.buy_in_ids]
    at_seats = BuyIn.objects.filter(pk__among=bought, position__isnull=False)
    seat_of = dict(at_seats.values_list("pk", Coalesce("position__origin", "position"))) if bought else {}
    whose: dict[int, Who] = {}
    for visit in sorted(rated, key=lambda visit: visit.rating.pk):
        rating, seat = visit.rating, next((seat_of[pk] for pk in visit.buy_in_ids if pk in seat_of), None)
        whose[rating.pk] = _who(rating.person_id, seat or rating.pk)
        if not (rating.patron_id or seat) and whose.get(rating.moved_from_id or 0, (0, 0))[0] is None:
            whose[rating.pk] = whose[rating.moved_from_id or 0]
    return whose


def _patron_days(day: GamingDay, visits: Iterable[Visit], rated: Sequence[RatedVisit]) -> dict[Who, _PatronDay]:
    """Gather each patron's visits, ratings, buy-ins, payments of markers and cash at the cage on one day.

    A rating's cash in is read through the buy-ins that it booked or accounts for, so no cash counts twice.
    """
    people, whose, claimed = defaultdict[Who, _PatronDay](_PatronDay), _whose_ratings(rated), dict[int, Who]()
    for visit in visits:
        person = people[_who(visit.patron_id, visit.holder)]
        person.visits.append(visit)
        person.tables.add(visit.table)
        person.seat = visit.seats[-1]
    for each in rated:
        claimed |= {pk: whose[each.rating.pk] for pk in each.buy_in_ids if pk not in claimed}
        if each.rating.started_at < day.ends_at and each.rating.latest_end >= day.starts_at:
            people[whose[each.rating.pk]].rated.append(each)
            people[whose[each.rating.pk]].tables.add(each.table)
    buy_ins = BuyIn.objects.standing().filter(entry__gaming_day=day.day)
    for pk, patron_id, holder, table, seat, amount in buy_ins.values_list(
        *("pk", buying_person(), Coalesce("position__origin", "position")),
        *("entry__book__table__code", "position__seat", "amount_minor"),
    ):
        person = people[_who(patron_id, holder) if patron_id or holder else claimed.get(pk, (None, pk))]
        person.cash_in_minor += amount
        person.tables.add(table)
        person.seat = person.seat or seat or ""
        person.had_no_seat |= not (holder or person.rated)
    payments = MarkerPayment.objects.standing().filter(entry__gaming_day=day.day)
    for patron_id, table, means, cage_means, amount in payments.exclude(means=MarkerPayment.Means.CHIPS).values_list(
        person_of(), "entry__book__table__code", "means", "cage_means", "amount_minor"
    ):
        person = people[patron_id, None]
        # Where the cage was not asked for the means, the payment may have been cash.
        paid_in = cage_means or CageMeans.CASH.value
        person.cash_in_minor += amount if paid_in == CageMeans.CASH else 0
        if means == MarkerPayment.Means.CAGE:
            person.paid_at_cage_minor[paid_in] += amount
        else:
            person.tables.add(table)
    in_cash = {"entry__gaming_day": day.day, "means": CageMeans.CASH}
    for patron_id, amount in (
        FrontMoneySlip.objects.standing().filter(**in_cash).values_list(person_of(), "amount_minor")
    ):
        people[patron_id, None].cash_in_minor += max(0, amount)
        people[patron_id, None].cash_out_minor += max(0, -amount)
    for paid in TripSettlement.objects.standing().filter(**in_cash).select_related("trip__patron"):
        people[paid.trip.patron.person_id, None].cash_out_minor += paid.paid_minor
    return people


def _chips_by_the_records(visits: Sequence[Visit]) -> dict[int, int]:
    """Work out the cash chips with which each of these finished visits should have ended, over all its days."""
    if not (chips := {visit.holder: visit.chips_in_minor for visit in visits}):
        return {}
    visit_of = {position: visit.holder for visit in visits for position in visit.position_ids}
    won = F("net_minor") + F("coupon_net_minor") - F("commission_minor") - F("coupon_commission_minor")
    in_cash_chips = Q(chip_set=ChipSet.CASH) | Q(net_minor__gt=0)
    gains = (
        (BuyIn.objects.standing(), Sum("amount_minor")),
        (Marker.objects.standing().filter(Exact(person_of(), person_of("position__patron"))), Sum("amount_minor")),
        (Bet.objects.filter(hand__void__hand=None), Sum(won, filter=in_cash_chips, default=0)),
    )
    for records, total in gains:
        for position, gain in records.filter(position__among=visit_of).values_list("position").annotate(gain=total):
            chips[visit_of[position]] += gain
    cards, first = card_ids_of({visit.patron_id for visit in visits if visit.patron_id}), min(chips)
    repaid = MarkerPayment.objects.standing().filter(means=MarkerPayment.Means.CHIPS, patron__among=cards, pk__gt=first)
    rolled = Roll.objects.standing().filter(trip__patron__among=cards, pk__gt=first)
    fields = "entry__book__table__code", original_id("entry__"), "amount_minor"
    # A roll is made at the cage, so it has no table.
    for patron_id, table, place, amount in (
        *repaid.values_list(person_of(), *fields),
        *rolled.values_list(person_of("trip__patron"), *fields),
    ):
        there = (v for v in visits if v.patron_id == patron_id and table in (v.table, None) and not v.imported)
        if during := next((visit for visit in there if visit.holder < place < (visit.departure_id or 0)), None):
            chips[during.holder] -= amount
    return chips


def _steps(day: GamingDay, person: _PatronDay) -> list[_Step]:
    """List a patron's comings and goings on one day.

    Where a seat and ratings cover the same time, the seat's chips stand, and the ratings' only where it has none.
    """
    steps, covered = [], set[int]()
    for visit in (visit for visit in person.visits if not visit.imported):
        same = [each.rating for each in person.rated if visit.overlaps(each)]
        covered |= {rating.pk for rating in same}
        chips_in, chips_out = visit.chips_in_minor, visit.chips_out_minor
        if same:
            chips_in = chips_in or same[0].chips_in_minor or 0
            chips_out = same[-1].chips_out_minor if chips_out is None else chips_out
        if visit.began_on(day):
            steps.append(_Step(visit.arrived_at, visit.holder, leaves=False, chips_minor=chips_in))
        # A seat that nobody cleared does not hide the chips with which its patron's rating ended.
        left_at = visit.left_at or (same[-1].ended_at if same else None)
        if left_at and day.starts_at <= left_at < day.ends_at:
            entry_id = visit.departure_id or same[-1].pk
            steps.append(_Step(left_at, entry_id, True, chips_out, visit.holder, visit.is_rated))
    for rating in (each.rating for each in person.rated if each.rating.pk not in covered):
        if rating.started_at >= day.starts_at:
            steps.append(_Step(rating.started_at, rating.pk, leaves=False, chips_minor=rating.chips_in_minor))
        if rating.ended_at and rating.ended_at < day.ends_at:
            steps.append(_Step(rating.ended_at, rating.pk, True, rating.chips_out_minor, is_rated=True))
    return sorted(steps, key=lambda step: step[:3])


def _chips_away(person: _PatronDay, steps: Sequence[_Step], undeclared: Mapping[int, int]) -> int:
    """Follow one patron's chips from table to table, so that those carried to the next count once.

    `undeclared` has the chips to assume for a visit that ended with none declared.
    """
    away = 0
    for step in steps:
        if not step.leaves:
            away = max(0, away - (step.chips_minor or 0))
        else:
            away += undeclared.get(step.holder or 0, 0) if step.chips_minor is None else step.chips_minor
    # A log declares no chips and starts a visit with every shoe, so only its net result says anything.
    return max(0, away) + max(0, sum(undeclared.get(visit.holder, 0) for visit in person.visits if visit.imported))


def cash_list(day: GamingDay, visits: Sequence[Visit], rated: Sequence[RatedVisit], settings: House) -> CashList:
    """List the patrons who reach a threshold, the largest amount first. Chips count on the day that a patron leaves."""
    listed_from, flagged_above = settings.cash_listed_from_minor, settings.cash_flagged_above_minor
    people, rows = _patron_days(day, visits, rated), []
    patrons = Patron.objects.in_bulk([patron_id for patron_id, _ in people if patron_id])
    ended = (visit for visit in visits if visit.patron_id and visit.ended_on(day) and not visit.is_rated)
    undeclared = _chips_by_the_records([visit for visit in ended if visit.chips_out_minor is None])
    for (patron_id, _), person in people.items():
        steps = _steps(day, person)
        declared = _chips_away(person, steps, {})
        must_estimate = any(visit.holder in undeclared for visit in person.visits)
        estimate = _chips_away(person, steps, undeclared) if must_estimate else None
        # With no bets to go by, chips that nobody recorded cannot even be estimated.
        leavings = [step for step in steps if step.leaves]
        is_unknown = leavings[-1].is_rated and leavings[-1].chips_minor is None if leavings else person.had_no_seat
        largest, patron = (
            max(person.cash_in_minor, person.cash_out_minor, declared, estimate or 0),
            patrons.get(patron_id or 0),
        )
        row = CashRow(
            key=patron.card if patron else None,
            name=patron.name if patron else person.name_if_unknown,
            tables=sorted(person.tables),
            cash_in=as_amount(person.cash_in_minor),
            paid_at_cage={means: as_amount(amount) for means, amount in sorted(person.paid_at_cage_minor.items())},
            cash_out=as_amount(person.cash_out_minor),
            chips_away=None if is_unknown and not declared else as_amount(declared),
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

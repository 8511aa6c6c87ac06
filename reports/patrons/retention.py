"""When a person may be erased: the casino's retention period, and what else can stand in the way."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from casino.core.days import ONE_DAY, Days
from casino.core.errors import WrongState
from casino.core.house import house
from casino.core.text import counted
from ledger.models import Account, Entry, Seal
from reports.hold.scope import months_before
from tables.models import (
    BuyIn,
    DebtSettlement,
    Departure,
    Exclusion,
    FrontMoneySlip,
    HeldEntry,
    Marker,
    MarkerPayment,
    Occupancy,
    OpeningIou,
    Patron,
    Position,
    Rating,
    Trip,
    TripSettlement,
    WriteOff,
)
from tables.patrons.people import with_same_identity
from tables.premium.turnover import open_trips
from tables.ratings.play import open_ratings

# Some rows, and the lookup that gives each one's patron.
Rows = tuple[QuerySet[Any], str]


def _activity() -> Iterator[Rows]:
    """Yield all that counts as a patron's activity, with its `active_on` day.

    That is being added, playing, any movement of their money, and the end of an exclusion.
    """
    added = Seal.objects.filter(subject=Patron._meta.label_lower, values__has_key="card")
    own = (Position, Rating, BuyIn, Marker, MarkerPayment, OpeningIou, HeldEntry, FrontMoneySlip, Trip)
    entered: list[Rows] = [
        (added.exclude(entry__kind="records_sealed"), "subject_id"),
        *((model.objects.all(), "patron") for model in own),
        (TripSettlement.objects.all(), "trip__patron"),
        (Departure.objects.all(), "position__patron"),
        (DebtSettlement.objects.all(), "account__party"),
        (WriteOff.objects.all(), "account__party"),
    ]
    yield from ((rows.annotate(active_on=F("entry__gaming_day")), path) for rows, path in entered)
    over = Exclusion.objects.filter(Q(lifted_by__isnull=False) | Q(until__lt=Days().today().day), withdrawn=False)
    lifted_on = Subquery(Entry.objects.filter(pk=OuterRef("lifted_by")).values("gaming_day"))
    yield over.annotate(active_on=Coalesce(lifted_on, "until")), "patron"


def _obstacles() -> dict[str, tuple[str, Rows]]:
    """Return what else keeps a patron from being erased, by the code of its refusal."""
    not_over = Q(until=None) | Q(until__gte=Days().today().day)
    return {
        "patron_seated": ("They are seated at a table.", (Occupancy.objects.all(), "position__patron")),
        "rating_open": ("They have a rating that is still open.", (open_ratings(), "patron")),
        "trip_open": ("They have a trip that is not settled.", (open_trips(), "patron")),
        "money_owed": ("They owe money, or are owed some.", (Account.objects.exclude(balance_minor=0), "party")),
        "exclusion_in_force": (
            "They have an exclusion that has not ended, and it could not be enforced without their details.",
            (Exclusion.objects.filter(not_over, lifted_at=None), "patron"),
        ),
    }


def _last_day_out_of_retention() -> date:
    return months_before(Days().today().day, 12 * house().patron_retention_years) - ONE_DAY


def _installed_on() -> date:
    return Days().at(house().installed_at).day


def last_active_on(main_ids: Sequence[int]) -> dict[int, date]:
    """Return the gaming day of each person's last activity on any card, by the id of their main card.

    A patron whom release 0.1.0 added may have none, and was then added no earlier than Pitbook was installed.
    """
    main_of = {pk: pk for pk in main_ids}
    main_of.update(Patron.objects.filter(merged_into__among=main_ids).values_list("pk", "merged_into"))
    days: dict[int, date] = {}
    for rows, path in _activity():
        for pk, day in rows.filter(**{f"{path}__among": main_of}).values_list(path).annotate(day=Max("active_on")):
            days[main_of[pk]] = max(day, days.get(main_of[pk], day))
    return dict.fromkeys(main_ids, _installed_on()) | days


def obstacles_to_erasing(card_ids: Sequence[int]) -> list[WrongState]:
    """Return every refusal that erasing the person with these cards would meet. The main card comes first."""
    # An exclusion also covers anyone with the same document, or the same name and date of birth.
    covered = {"exclusion_in_force": with_same_identity(card_ids)}
    found = [
        WrongState(code, sentence)
        for code, (sentence, (rows, path)) in _obstacles().items()
        if rows.filter(**{f"{path}__in": covered.get(code, card_ids)}).exists()
    ]
    if (last := last_active_on(card_ids[:1])[card_ids[0]]) > _last_day_out_of_retention():
        years = house().patron_retention_years
        text = "They were last active on {last}, and the casino keeps patrons for {years}, which is through {until}."
        facts = {"last": last, "years": counted(years, "year"), "until": months_before(last, -12 * years)}
        found.append(WrongState("retention_not_over", text, **facts))
    return found


def _has(rows: QuerySet[Any], path: str) -> Q:
    """Match the cards that have any of these rows."""
    if path.endswith("party") or rows.model is HeldEntry:
        # No index leads from a patron to these few rows, so they are read once.
        return Q(pk__in=rows.filter(**{f"{path}__isnull": False}).values(path))
    return Q(Exists(rows.filter(**{path: OuterRef("pk")})))


def due_for_erasure() -> QuerySet[Patron]:
    """Select the main card of each person who may be erased today."""
    cutoff = _last_day_out_of_retention()
    recent = [(rows.filter(active_on__gt=cutoff), path) for rows, path in _activity()]
    reasons = [_has(*each) for each in (*recent, *(rows for _, rows in _obstacles().values()))]
    kept = Patron.objects.filter(Q(*reasons, _connector=Q.OR), merged_into=OuterRef("pk"))
    due = Patron.objects.filter(*(~reason for reason in reasons), ~Exists(kept), merged_into=None, removed="")
    if _installed_on() > cutoff:
        any_activity = Q(*(_has(*each) for each in _activity()), _connector=Q.OR)
        due = due.filter(any_activity | Exists(Patron.objects.filter(any_activity, merged_into=OuterRef("pk"))))
    return due


class DuePatron(NamedTuple):
    id: int
    card: str
    name: str
    last_active_on: date


def with_last_activity(people: Iterable[Patron]) -> list[DuePatron]:
    """Describe a page of people, each given by their main card."""
    people = list(people)
    days = last_active_on([person.pk for person in people])
    return [DuePatron(person.pk, person.card, person.name, days[person.pk]) for person in people]

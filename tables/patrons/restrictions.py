"""Who may not play, because they are excluded or under age, and refusing them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime
from functools import partial
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.functional import cached_property

from casino.core.days import Days
from casino.core.db.queries import among_sql, fetch_all, id_list
from casino.core.errors import AgainstRules
from casino.core.house import house
from casino.staff.house_settings import SettingsHistory
from ledger.seals import upgraded_at
from tables.models import Exclusion, Patron, PitCall
from tables.patrons.identity import age_on
from tables.patrons.people import cards_of, same_by_details
from tables.transaction import BookTransaction, TableTransaction

Wanted = PitCall.Wanted

# Release 0.1.0 had no minimum age, and the casino cannot set one for the past.
_AGE_BEFORE_UPGRADE = 18
_has_happened = ContextVar("has_happened", default=False)


class Restriction(NamedTuple):
    """Why a person may not play: an exclusion or, with none, their age."""

    exclusion: Exclusion | None


class Restrictions:
    """The exclusions and ages of the people who hold some cards.

    A person is held to those of anyone with the same document, or the same name and date of birth, merged or not.
    """

    def __init__(self, patron_ids: Collection[int], days: Days | None = None) -> None:
        self._days, self._minimum_ages = days or Days(), dict[date, int]()
        cards = cards_of(patron_ids)
        self._same = same_by_details(cards)
        cards += cards_of(set[int]().union(*self._same.values()))
        self.person_of = {card.pk: card.person_id for card in cards}
        self._born_on = {card.pk: card.born_on for card in cards if card.born_on and not card.merged_into_id}
        self._exclusions = defaultdict(list)
        clauses = f"WHERE patron_id {among_sql()} AND NOT withdrawn ORDER BY id"
        for exclusion in fetch_all(Exclusion, clauses, id_list(self.person_of)) if cards else ():
            self._exclusions[self.person_of[exclusion.patron_id]].append(exclusion)

    def _people(self, patron_id: int) -> list[int]:
        person = self.person_of[patron_id]
        return [person, *sorted(self._same.get(person, ()))]

    def exclusions(self, patron_id: int) -> list[Exclusion]:
        return [each for person in self._people(patron_id) for each in self._exclusions.get(person, ())]

    def born_on(self, patron_id: int) -> date | None:
        """Return the latest date of birth that any of the person's cards or identities has."""
        return max(filter(None, map(self._born_on.get, self._people(patron_id))), default=None)

    @cached_property
    def _settings(self) -> SettingsHistory:
        return SettingsHistory()

    @cached_property
    def _upgraded_at(self) -> datetime | None:
        return upgraded_at()

    def _minimum_age(self, day: date) -> int:
        if day not in self._minimum_ages:
            self._minimum_ages[day] = self._settings.on(day).minimum_age
        return self._minimum_ages[day]

    def may_be_under_age(self, patron_id: int, since: date) -> bool:
        """Whether the patron can have been too young on any day from this one on."""
        born_on = self.born_on(patron_id)
        return born_on is not None and age_on(since, born_on) < self._settings.highest("minimum_age")

    def at(self, patron_id: int, moment: datetime, until: datetime | None = None) -> Restriction | None:
        """Return what forbade a patron to play at a moment, or at any time from then until a later one."""
        exclusions, born_on = self.exclusions(patron_id), self.born_on(patron_id)
        if not (exclusions or born_on):
            return None
        day = self._days.at(moment).day
        for each in exclusions:
            has_ended = day > (each.until or day) or (each.lifted_at and each.lifted_at <= max(moment, each.starts_at))
            if each.starts_at <= (until or moment) and not has_ended:
                return Restriction(each)
        return Restriction(None) if born_on and self._is_too_young(born_on, moment, day) else None

    def _is_too_young(self, born_on: date, moment: datetime, day: date) -> bool:
        age = age_on(self._days.local(moment).date(), born_on)
        if age >= self._minimum_age(day):
            return False
        return age < _AGE_BEFORE_UPGRADE or moment >= (self._upgraded_at or moment)


def restriction_now(patron_id: int) -> Restriction | None:
    return Restrictions([patron_id]).at(patron_id, timezone.now())


def restrictions_now(patron_ids: Collection[int]) -> dict[int, Restriction]:
    """Return why each of these patrons may not play now, if so. Most of a full floor is cleared in one query."""
    now = timezone.now()
    # A year to spare covers any time zone. A merged card's person may have anything on another card.
    doubtful = (
        Q(born_on__gte=date(now.year - house().minimum_age - 1, 1, 1))
        | Q(merged_into__isnull=False)
        | Exists(Patron.objects.filter(merged_into=OuterRef("pk")))
        | Exists(Exclusion.objects.filter(patron=OuterRef("pk")))
    )
    others = Patron.objects.filter(doubtful)
    same_document = ~Q(document_key="") & Exists(others.filter(document_key=OuterRef("document_key")))
    same_birth = Exists(others.filter(born_on=OuterRef("born_on"), name_stem=OuterRef("name_stem")))
    found = Patron.objects.filter(doubtful | same_document | same_birth, pk__among=patron_ids)
    restrictions = Restrictions(ids := list(found.values_list("pk", flat=True)))
    return {pk: restriction for pk in ids if (restriction := restrictions.at(pk, now))}


@contextmanager
def after_the_fact() -> Iterator[None]:
    """Let the block record play that has already happened, however recently, whoever's it was."""
    token = _has_happened.set(True)
    try:
        yield
    finally:
        _has_happened.reset(token)


def require_may_play(tx: BookTransaction, patron_id: int | None, wanted: Wanted) -> None:
    """Refuse a patron who may not play, in words that do not say why, and call the pit boss.

    What is entered late has happened, so it is let through. The pit boss is still called.
    """
    if patron_id is None or _has_happened.get():
        return
    at_table = tx if isinstance(tx, TableTransaction) else None
    restrictions = Restrictions([patron_id], tx.days)
    call = partial(_call_pit_boss, patron_id, at_table.table.pk if at_table else None, wanted)
    if at_table and at_table.backdated and not at_table.backdated.just_now:
        # Up to now, so that dating it before an exclusion began does not hide it.
        if restrictions.at(patron_id, tx.action_time, until=tx.now):
            call(was_served=True)
    elif restrictions.at(patron_id, tx.now):
        refusal = AgainstRules("patron_excluded", "This patron cannot be served. The pit boss has been called.")
        refusal.afterwards = call
        raise refusal


def _call_pit_boss(patron_id: int, table_id: int | None, wanted: Wanted, *, was_served: bool = False) -> None:
    call = {"patron_id": patron_id, "table_id": table_id, "was_served": was_served, "answered_by": None}
    latest = {"wanted": wanted, "called_at": timezone.now()}
    if not PitCall.objects.filter(**call).update(**latest):
        PitCall.objects.create(**call, **latest)

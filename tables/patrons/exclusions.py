"""Excluding a patron, lifting an exclusion, and answering the call that a refusal makes."""

import secrets
from collections.abc import Sequence
from datetime import date

from django.db.models import QuerySet
from django.utils import timezone

from casino.core.days import Days
from casino.core.db.queries import first_or_404
from casino.core.errors import AgainstRules, WrongState
from casino.core.text import clean_reason
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal
from ledger.seals import seal_of
from tables.models import NO_CARD, Exclusion, Patron, PitCall
from tables.patrons.cards import mention, require_not_removed
from tables.patrons.people import with_same_identity
from tables.patrons.restating import changing_who_may_play


def exclusions_of(patron: Patron) -> QuerySet[Exclusion]:
    """Return the exclusions on all a person's cards, and on those of anyone with the same identity, newest first."""
    return Exclusion.objects.filter(patron__in=with_same_identity([patron.pk])).select_related("patron").order_by("-pk")


def draft_exclusion(*, reason: str, since: date | None = None, until: date | None = None, days: Days) -> Exclusion:
    """Check an exclusion's details, and return it unsaved. It starts now, or with the gaming day `since`."""
    now = timezone.now()
    first = days.named(since) if since else days.at(now)
    if until and until < first.day:
        text = "The exclusion would end on {until}, before it begins on {since}."
        raise AgainstRules("invalid_day", text, until=until, since=first.day)
    return Exclusion(
        reason=clean_reason(reason), since=first.day, starts_at=first.starts_at if since else now, until=until
    )


def store_exclusion(exclusion: Exclusion, journal: Journal, actor: User | None) -> None:
    """Store a draft that has its patron. Call it inside `restating_breaches`."""
    exclusion.made_by = journal.next_entry_id()
    exclusion.save()
    journal.seal(seal_of(exclusion))
    until = f"to {exclusion.until}" if exclusion.until else "with no end"
    memo = f"Exclusion {exclusion.pk}: {mention(exclusion.patron_id)}, from {exclusion.since} {until}."
    journal.log("patron_excluded", memo, actor_id=actor.pk if actor else None)


def stand_in_for_card() -> str:
    """Return what takes the place of the card of a person who is known only by their details."""
    return f"{NO_CARD}{secrets.token_hex(5)})"


def exclude(
    patron: Patron, *, actor: User | None, reason: str, since: date | None = None, until: date | None = None
) -> Exclusion:
    May.EXCLUDE_PATRONS.require(actor)
    require_not_removed(patron)
    exclusion = draft_exclusion(reason=reason, since=since, until=until, days=Days())
    exclusion.patron = patron
    with changing_who_may_play([patron.pk], actor), house_journal() as journal:
        store_exclusion(exclusion, journal, actor)
    return exclusion


def find_exclusion(exclusion_id: int) -> Exclusion:
    found = Exclusion.objects.select_related("patron").filter(pk=exclusion_id)
    return first_or_404(found, "unknown_exclusion", "There is no exclusion {exclusion_id}.", exclusion_id=exclusion_id)


def lift(exclusion_id: int, *, actor: User | None, reason: str, withdraw: bool = False) -> Exclusion:
    """End an exclusion now or, if it was entered by mistake, `withdraw` it as one that never applied."""
    May.LIFT_EXCLUSION.require(actor)
    with changing_who_may_play([find_exclusion(exclusion_id).patron_id], actor), house_journal() as journal:
        exclusion, today = find_exclusion(exclusion_id), Days().today().day
        require_not_removed(exclusion.patron)
        if exclusion.withdrawn or not (withdraw or exclusion.can_be_lifted(today)):
            state = exclusion.state(today).label
            raise WrongState("exclusion_over", "Exclusion {id} is already {state}.", id=exclusion_id, state=state)
        store_lifting([exclusion], journal, actor, reason=reason, withdraw=withdraw)
    return exclusion


def store_lifting(
    exclusions: Sequence[Exclusion], journal: Journal, actor: User | None, *, reason: str, withdraw: bool
) -> None:
    """Lift or withdraw some exclusions in one entry. Call it inside `restating_breaches`."""
    values = {"lifted_at": timezone.now(), "lifted_by": journal.next_entry_id()}
    values |= {"lift_reason": clean_reason(reason), "withdrawn": withdraw}
    Exclusion.objects.filter(pk__among=[each.pk for each in exclusions]).update(**values)
    for exclusion in exclusions:
        vars(exclusion).update(values)
        journal.seal(seal_of(exclusion, *values))
    first, how = exclusions[0], "withdrawn as a mistake" if withdraw else "lifted"
    what = f"{len(exclusions):,} exclusions" if exclusions[1:] else f"Exclusion {first.pk}: {mention(first.patron_id)}"
    journal.log("exclusion_lifted", f"{what}, {how}.", actor_id=actor.pk if actor else None)


def open_calls() -> QuerySet[PitCall]:
    return PitCall.objects.filter(answered_by=None).select_related("patron", "table").order_by("called_at")


def find_call(call_id: int) -> PitCall:
    found = open_calls().filter(pk=call_id)
    return first_or_404(found, "unknown_call", "Call {call_id} is not waiting for an answer.", call_id=call_id)


def answer_call(call_id: int, *, actor: User) -> int:
    """Take a call off the floor page, and return the id of the entry that says who answered it."""
    May.ANSWER_CALL.require(actor)
    with house_journal() as journal:
        call = find_call(call_id)
        call.answered_by = actor
        call.save(update_fields=["answered_by"])
        facts = f"{call.table or 'the cage'}, {Days().local(call.called_at):%Y-%m-%d %H:%M}"
        memo = f"{mention(call.patron_id)} {call.what_happened} at {facts}."
        return journal.log("call_answered", memo, actor_id=actor.pk)

"""Setting credit limits, one or many at a time. One that is raised above the casino's approval limit waits."""

from collections.abc import Collection, Mapping
from copy import copy
from typing import NamedTuple

from django.db.models.functions import Coalesce

from casino.core.days import Days
from casino.core.house import currency
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal
from ledger.models import Seal
from ledger.seals import seal_of
from tables.approvals.requests import ApprovalKind, Draft, approvals_of, ask, limit_for, out_of_date
from tables.credit.markers import owed_minor, written_off_against_limit_minor
from tables.kinds import AccountKind
from tables.models import ApprovalRequest, Patron, WriteOff, main_cards
from tables.patrons.cards import mention
from tables.patrons.people import locked_cards

FIELDS = ("credit_limit_minor", "limit_set_by")


class Raise(NamedTuple):
    """One limit that waits, with what it was asked against."""

    patron_id: int
    limit_minor: int
    was_minor: int
    was_set_by: int
    # What has been written off against the old limit, and would be lent again under the new one.
    freed_minor: int


class LimitsSet(NamedTuple):
    """The entry that set the limits which needed no approval, and the one request that holds the rest."""

    entry_id: int | None
    applied: int
    approval: ApprovalRequest | None
    waiting: int


def _locked(patron_ids: Collection[int]) -> dict[int, Patron]:
    return locked_cards(patron_ids).only("merged_into", "removed", *FIELDS).in_bulk()


def _freed_minor(people: Mapping[int, Patron]) -> dict[int, int]:
    """Return what setting a limit would free, for those of these people who have ever had a marker written off."""
    cards = WriteOff.objects.filter(account__kind=AccountKind.MARKERS).values("account__party")
    lost = Patron.objects.filter(pk__in=cards).values_list(Coalesce("merged_into", "pk"), flat=True)
    return {pk: written_off_against_limit_minor(people[pk]) for pk in people.keys() & set(lost)}


def _freed_today_minor(person: Patron) -> int:
    """Return what setting a limit would free, with what one person alone has already freed in this gaming day."""
    today, earlier = Days().today(), copy(person)
    seals = Seal.objects.filter(subject=Patron._meta.label_lower, subject_id=person.pk, values__has_key="limit_set_by")
    for seal in seals.select_related("entry").order_by("-entry"):
        earlier.limit_set_by = seal.values["limit_set_by"]
        if seal.entry.recorded_at < today.starts_at or not seal.entry.actor_id or approvals_of([seal.entry_id]):
            break
    return written_off_against_limit_minor(earlier)


def raises_among(limits_minor: Mapping[Patron, int], actor: User | None) -> list[Raise]:
    """Return those of these people's new limits that need a second person.

    Setting a limit frees what was written off against it, so that counts as part of the new limit.
    """
    if (most_minor := limit_for(actor)) is None:
        return []
    freed, found = _freed_minor({person.pk: person for person in limits_minor}), []
    for person, limit_minor in limits_minor.items():
        freed_minor = freed.get(person.pk, 0)
        gives_more = limit_minor > max(0, person.credit_limit_minor - freed_minor)
        if gives_more and limit_minor + (_freed_today_minor(person) if person.pk in freed else 0) > most_minor:
            found.append(Raise(person.pk, limit_minor, person.credit_limit_minor, person.limit_set_by, freed_minor))
    return found


def overdrawn(patron_id: int, actor: User | None) -> str | None:
    """Say so if a patron has more credit in use than both their own limit and what this person may allow alone."""
    if (most_minor := limit_for(actor)) is None:
        return None
    person, money = Patron.objects.get(pk=patron_id).person, currency().grouped
    used_minor, limit_minor = owed_minor(person) + written_off_against_limit_minor(person), person.credit_limit_minor
    if used_minor <= max(most_minor, limit_minor):
        return None
    return f"The patron then has {money(used_minor)} in use, against a limit of {money(limit_minor)}."


def _change_in_words(was_minor: int, limit_minor: int) -> str:
    was, now = currency().grouped(was_minor), currency().grouped(limit_minor)
    return f"credit limit set again at {now}" if was == now else f"credit limit from {was} to {now}"


def assign(person: Patron, limit_minor: int, journal: Journal) -> str:
    """Give a locked row its new `FIELDS`, as set by the journal's next entry, and return the change in words."""
    words = _change_in_words(person.credit_limit_minor, limit_minor)
    person.credit_limit_minor, person.limit_set_by = limit_minor, journal.next_entry_id()
    return words


def ask_for(journal: Journal, actor: User | None, raises: list[Raise]) -> ApprovalRequest | None:
    """Put these limits, if there are any, under one request."""
    if not raises:
        return None
    money, first = currency().grouped, raises[0]
    total_minor, freed_minor = sum(each.limit_minor for each in raises), sum(each.freed_minor for each in raises)
    if len(raises) > 1:
        highest = money(max(each.limit_minor for each in raises))
        summary = f"Set {len(raises):,} credit limits, which come to {money(total_minor)}. The highest is {highest}."
    else:
        what, was, now = f"the credit limit of {mention(first.patron_id)}", money(first.was_minor), money(total_minor)
        summary = f"Set {what} again at {now}." if was == now else f"Change {what} from {was} to {now}."
    summary += f" That frees {money(freed_minor)} written off, to be lent again." if freed_minor else ""
    patron_id = None if len(raises) > 1 else first.patron_id
    draft = Draft(ApprovalKind.CREDIT_LIMIT, {"limits": sorted(raises)}, summary, total_minor, patron_id)
    return ask(journal, actor, draft)


def raises_in(request: ApprovalRequest) -> list[Raise]:
    return list(map(Raise._make, request.terms["limits"])) if request.kind == ApprovalKind.CREDIT_LIMIT else []


def _store(journal: Journal, actor: User | None, limits_minor: Mapping[Patron, int]) -> int | None:
    if not limits_minor:
        return None
    changes = [f"{mention(p.pk)}: {assign(p, limit_minor, journal)}." for p, limit_minor in limits_minor.items()]
    journal.seal(*(seal_of(person, *FIELDS) for person in limits_minor))
    journal.rows.update(Patron, ("id", *FIELDS), [(p.pk, p.credit_limit_minor, p.limit_set_by) for p in limits_minor])
    total = currency().grouped(sum(limits_minor.values()))
    memo = f"{len(changes):,} credit limits were set, which come to {total}." if changes[1:] else changes[0]
    return journal.log("patron_changed", memo, actor_id=actor.pk if actor else None)


def set_limits(journal: Journal, limits_minor: Mapping[int, int], *, actor: User | None) -> LimitsSet:
    """Set many limits in the house's journal, each by the id of any card of its patron. An unchanged one is skipped.

    Those that need a second person wait under one request, which `requests.withdraw_if_waiting` takes back.
    """
    May.EDIT_PATRONS.require(actor)
    for limit_minor in set(limits_minor.values()):
        currency().check(limit_minor, allow_zero=True)
    main_card = main_cards(limits_minor)
    by_person = {main_card[pk]: limit_minor for pk, limit_minor in limits_minor.items()}
    people = _locked(by_person)
    changed = {people[pk]: limit for pk, limit in by_person.items() if limit != people[pk].credit_limit_minor}
    raises = raises_among(changed, actor)
    for each in raises:
        del changed[people[each.patron_id]]
    return LimitsSet(_store(journal, actor, changed), len(changed), ask_for(journal, actor, raises), len(raises))


def _changed_since(asked: Raise, person: Patron, freed_minor: int) -> str | None:
    if person.removed:
        return "The patron has been erased or removed."
    if person.merged_into_id:
        return "The patron has been merged into another."
    if person.limit_set_by != asked.was_set_by:
        return "The patron's limit has been set since."
    return "More of the patron's markers have been written off since." if freed_minor > asked.freed_minor else None


def carry_out(request: ApprovalRequest) -> str | None:
    """Set each limit whose patron is as they were when it was asked for, and say how many were left out."""
    actor, raises = request.entry.actor, raises_in(request)
    May.EDIT_PATRONS.require(actor)
    with house_journal() as journal:
        people = _locked([each.patron_id for each in raises])
        freed = _freed_minor(people)
        causes = {each: _changed_since(each, people[each.patron_id], freed.get(each.patron_id, 0)) for each in raises}
        due = {people[each.patron_id]: each.limit_minor for each, cause in causes.items() if cause is None}
        if not due:
            raise out_of_date("Each of its patrons has changed since." if raises[1:] else str(causes[raises[0]]))
        _store(journal, actor, due)
    if left_out := len(raises) - len(due):
        return f"Left out, because the patron or their limit has changed since: {left_out:,} of {len(raises):,}."
    return None

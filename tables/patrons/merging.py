"""Joining cards into one person and parting them again. Every record goes on naming the card that was shown."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy

from django.db import transaction
from django.db.models import Q

from casino.core.days import Days
from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal, lock_house_book
from ledger.models import Transfer
from ledger.seals import seal_of
from tables.approvals.requests import ApprovalKind, ApprovalNeeded, Draft, out_of_date
from tables.kinds import AccountKind
from tables.models import ApprovalRequest, BuyIn, Exclusion, Lookalike, Marker, MarkerPayment, Merge, Patron, Rating
from tables.patrons.cards import clean_card, mention, patron_with_card, require_not_removed, store_changes
from tables.patrons.exclusions import store_exclusion
from tables.patrons.identity import set_detail
from tables.patrons.limits import overdrawn
from tables.patrons.people import card_ids_of, lock_people, told_apart
from tables.patrons.restating import changing_who_may_play, days_of, restate_days
from tables.premium.turnover import open_trips, overlapping_trips
from tables.ratings import actions, cash
from tables.transaction import table_transaction

_DETAILS = ("name", "born_on", "document")


@contextmanager
def _regrouping(moved: Collection[int], staying: Collection[int], actor: User | None, memo: str) -> Iterator[Journal]:
    """Lock all that a block needs to move some cards to or from a person, and then restate those cards' days."""
    days = days_of(moved)
    with changing_who_may_play([*moved, *staying], actor, also_lock={book for book, _ in days}):
        lock_people(*moved, *staying)
        with house_journal() as journal:
            yield journal
        restate_days(days_of(moved), actor, memo, even_if_signed=False)
        _book_cash_again(moved, staying, actor, memo)


def _book_cash_again(moved: Collection[int], staying: Collection[int], actor: User | None, memo: str) -> None:
    """Book afresh each rating whose cash in may have been keyed as a buy-in on one of the other cards."""
    for rated, bought in ((moved, staying), (staying, moved)):
        keyed = BuyIn.objects.standing().filter(
            Q(patron__among=bought) | Q(position__patron__among=bought), rating=None
        )
        buy_ins = list(keyed.values_list("entry__book", "entry__occurred_at"))
        ratings = Rating.objects.standing().filter(patron__among=rated, cash_in_minor__gt=0)
        for rating in ratings.filter(table__among={table for table, _ in buy_ins}).order_by("pk"):
            since, until = rating.started_at - cash.LEAD, rating.latest_end + cash.LEEWAY
            if any(table == rating.table_id and since <= at <= until for table, at in buy_ins):
                with table_transaction(rating.table, actor) as tx:
                    actions.follow_change(tx, rating, actions.spans_under(rating, tx.now), memo, cash_changed=True)


def _move(patron_ids: Collection[int], main: Patron, journal: Journal) -> None:
    for card in Patron.objects.filter(pk__among=patron_ids).order_by("pk"):
        card.merged_into = None if card == main else main
        store_changes(card, ["merged_into_id"], journal)


def _require_mergeable(patron: Patron, into: Patron) -> None:
    if patron == into:
        raise WrongState("same_patron", "Those cards are already one patron's.")
    require_not_removed(patron, into)
    if not into.has_card:
        raise AgainstRules("no_card", "That person has no card. Merge them into the patron who has one.")
    # Otherwise the open trip would pay again on the other's play.
    for one, other in ((patron, into), (into, patron)):
        for trip in open_trips().filter(patron__in=one.card_ids()):
            if overlapping_trips(trip, other.card_ids()):
                text = "{other} has been on another trip since trip {trip} was opened. Settle trip {trip} first."
                raise WrongState("trip_open", text, other=other, trip=trip.pk)
    if patron.born_on and into.born_on and patron.born_on != into.born_on:
        text = (
            "{patron} and {into} have different dates of birth. If they are one person, correct the wrong date first."
        )
        raise AgainstRules("birth_dates_differ", text, patron=patron, into=into)


@transaction.atomic
def merge(patron: Patron, into: Patron, *, actor: User | None, reason: str) -> Merge:
    """Give all one person's cards to another, who keeps their own limit and takes any details that they lack."""
    May.MERGE_PATRONS.require(actor)
    lock_house_book()
    patron, into = (Patron.objects.get(pk=each.pk).person for each in (patron, into))
    _require_mergeable(patron, into)
    made, moved = Merge(patron=patron, into=into, reason=clean_reason(reason)), patron.card_ids()
    memo = f"{mention(patron.pk)} was merged into {mention(into.pk)}."
    with _regrouping(moved, into.card_ids(), actor, memo) as journal:
        made.filled = [field for field in _DETAILS if getattr(patron, field) and not getattr(into, field)]
        store_changes(
            into, [key for field in made.filled for key in set_detail(into, field, getattr(patron, field))], journal
        )
        _move(moved, into, journal)
        made.made_by = journal.next_entry_id()
        made.save()
        journal.seal(seal_of(made))
        journal.log("patron_merged", memo, actor_id=actor.pk if actor else None)
    return made


@transaction.atomic
def add_card(patron: Patron, card: str, *, actor: User | None) -> Merge:
    """Give a person a card that nobody has had. It is a merge, and is undone like one."""
    May.MERGE_PATRONS.require(actor)
    with house_journal() as journal:
        if Patron.objects.filter(key=lookup_key(clean_card(card))).exists():
            text = "The card {card} is in use. If it is this person's, merge it into them."
            raise WrongState("card_in_use", text, card=clean_card(card))
        new = patron_with_card(card, journal)
        journal.log("patron_changed", f"{mention(new.pk)}: added.", actor_id=actor.pk if actor else None)
    pair = (new, patron) if patron.person.has_card else (patron, new)
    return merge(*pair, actor=actor, reason="A new card.")


def standing_merge(patron: Patron) -> Merge:
    found = patron.merges.filter(undone_by=None).select_related("patron", "into").first()
    if found is None:
        text = "{patron} is not merged into another card. Give the card that was merged."
        raise WrongState("not_merged", text, patron=patron)
    return found


def cards_brought_by(made: Merge) -> list[int]:
    """Return the ids of a standing merge's card and of the cards that had been merged into it."""
    cards = new = [made.patron_id]
    while new := list(Merge.objects.filter(into__in=new, undone_by=None).values_list("patron", flat=True)):
        cards = [*cards, *new]
    return cards


def crossed_payments(made: Merge) -> list[MarkerPayment]:
    """Return the payments that were made on one side of a standing merge, and went to a marker of the other."""
    cards, brought = made.patron.card_ids(), set(cards_brought_by(made))
    payments = MarkerPayment.objects.standing().filter(patron__in=cards, pk__gt=made.made_by).in_bulk()
    paid = Transfer.objects.filter(entry__among=payments, credit__kind=AccountKind.MARKERS)
    crossed = {
        pk
        for pk, debtor in paid.values_list("entry", "credit__party")
        if (debtor in brought) != (payments[pk].patron_id in brought)
    }
    return [payments[pk] for pk in sorted(crossed)]


@transaction.atomic
def undo_merge(patron: Patron, *, actor: User | None, reason: str) -> Merge:
    """Make a merged card its own person again, with the details and the limit that it had.

    Payments stay on the debts that they paid. An exclusion entered since the merge goes on applying to both people.
    """
    May.MERGE_PATRONS.require(actor)
    lock_house_book()
    made = standing_merge(patron)
    require_not_removed(made.patron)
    patron, main, moved = made.patron, made.patron.person, cards_brought_by(made)
    staying = [pk for pk in main.card_ids() if pk not in moved]
    made.undo_reason, memo = clean_reason(reason), f"{mention(patron.pk)} was parted from {mention(main.pk)}."
    with _regrouping(moved, staying, actor, memo) as journal:
        _take_back_details(made, journal)
        _move(moved, patron, journal)
        _require_within_own_limit(made, moved, actor)
        made.undone_by = journal.next_entry_id()
        made.save(update_fields=["undone_by", "undo_reason"])
        journal.seal(seal_of(made, "undone_by", "undo_reason"))
        journal.log("merge_undone", memo, actor_id=actor.pk if actor else None)
        shared = Exclusion.objects.filter(patron__among=[*moved, *staying], made_by__gt=made.made_by, lifted_at=None)
        for exclusion in shared.exclude(until__lt=Days().today().day).order_by("pk"):
            other = copy(exclusion)
            other.pk, other.patron = None, main if exclusion.patron_id in moved else patron
            store_exclusion(other, journal, actor)
    return made


def _lent_since_minor(made: Merge, card_ids: Collection[int]) -> int:
    lent = Marker.objects.standing().filter(patron__among=card_ids, entry__period__isnull=False).after(made.made_by)
    return sum(lent.values_list("amount_minor", flat=True))


def _require_within_own_limit(made: Merge, moved: Collection[int], actor: User | None) -> None:
    """Keep one person from lending under another patron's limit, and then parting the two to free that limit."""
    if (lent_minor := _lent_since_minor(made, moved)) and (why := overdrawn(made.patron_id, actor)):
        parting = f"Undo the merge of {mention(made.patron_id)} into {mention(made.into_id)}"
        summary = f"{parting}, after {currency().grouped(lent_minor)} was lent under the other's limit. {why}"
        terms = {"merge": made.pk}
        draft = Draft(ApprovalKind.UNDO_MERGE, terms, summary, lent_minor, made.patron_id, made.undo_reason)
        raise ApprovalNeeded("Undoing this merge needs a second person. {why}", why=why, draft=draft)


def carry_out(request: ApprovalRequest) -> None:
    """Undo a merge that a second person has approved undoing."""
    made = Merge.objects.get(pk=request.terms["merge"])
    if made.undone_by:
        raise out_of_date("The merge has been undone already.")
    undo_merge(made.patron, actor=request.entry.actor, reason=request.reason)
    if _lent_since_minor(made, cards_brought_by(made)) > (request.amount_minor or 0):
        raise out_of_date("More has been lent to the patron since.")


def _take_back_details(made: Merge, journal: Journal) -> None:
    """Clear the details that a merge copied, and that later merges copied on, unless they have been changed since."""
    step: Merge | None = made
    copied, blank = set(made.filled), Patron()
    while step and (copied := copied & set(step.filled)):
        into = step.into
        same = [field for field in sorted(copied) if getattr(into, field) == getattr(made.patron, field)]
        store_changes(into, [key for field in same for key in set_detail(into, field, getattr(blank, field))], journal)
        step = into.merges.filter(undone_by=None).first()


def tell_apart(patron: Patron, other: Patron, *, actor: User | None) -> int:
    """Record that two patrons who look alike are two people, and return the entry's id.

    Neither is then offered for merging with the other, or held to the other's exclusions.
    """
    May.LIFT_EXCLUSION.require(actor)
    with changing_who_may_play([patron.pk, other.pk], actor), house_journal() as journal:
        patron, other = (Patron.objects.get(pk=each.pk).person for each in (patron, other))
        if patron == other:
            raise WrongState("same_patron", "Those cards are one patron's. Undo their merge instead.")
        if {patron.pk, other.pk} in told_apart(card_ids_of([patron.pk])):
            raise WrongState("told_apart", "They are already known to be two people.")
        journal.seal(seal_of(Lookalike.objects.create(patron=patron, other=other)))
        memo = f"{mention(patron.pk)} and {mention(other.pk)} are two people."
        return journal.log("patrons_told_apart", memo, actor_id=actor.pk if actor else None)

"""Having past days worked out again when a change to a patron alters what their reports say."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import date

from django.db import transaction
from django.db.models import Q

from casino.core.days import Days
from casino.core.errors import Forbidden
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import lock_house_book
from ledger.models import Entry, Transfer
from tables.corrections.debtors import accounts_with
from tables.credit.debts import KIND_NAMES
from tables.kinds import EntryKind
from tables.models import Bet, Box, BuyIn, Departure, FrontMoneySlip, Marker, Position, Rating, TripSettlement
from tables.patrons.breaches import breaches_by
from tables.patrons.people import with_same_identity
from tables.patrons.restrictions import Restrictions
from tables.transaction import book_transaction, locked_tables

# A book's id, and a gaming day.
BookDays = set[tuple[int, date]]


def days_of(patron_ids: Collection[int]) -> BookDays:
    """Return the days of each book on which these cards played, or their debts moved."""
    accounts = list(accounts_with(patron_ids, KIND_NAMES).values_list("pk", flat=True))
    records = [
        *(model.objects.filter(patron__among=patron_ids).values("pk") for model in (Position, Rating, BuyIn)),
        *(model.objects.filter(position__patron__among=patron_ids).values("pk") for model in (Departure, BuyIn)),
        FrontMoneySlip.objects.filter(patron__among=patron_ids).values("pk"),
        TripSettlement.objects.filter(trip__patron__among=patron_ids).values("pk"),
    ]
    moved = (Transfer.objects.filter(**{f"{side}__among": accounts}).values("entry") for side in ("debit", "credit"))
    conditions = [
        *(
            Q(pk__in=ids)
            for ids in (*records, *moved, Bet.objects.filter(position__patron__among=patron_ids).values("hand"))
        ),
        # A correction or a change of box carries a record into other days.
        *(Q(corrects__in=ids) for ids in records),
    ]
    fields = ("book", "gaming_day", "period")
    filed = {row for where in conditions for row in Entry.objects.filter(where).values_list(*fields).distinct()}
    boxes = Box.objects.filter(pk__among={period for _, _, period in filed if period})
    return {(book, day) for book, day, _ in filed} | set(boxes.values_list("table", "day"))


def restate_days(days: Iterable[tuple[int, date]], actor: User | None, memo: str, *, even_if_signed: bool) -> None:
    """Put an entry into each of these days, so that it is checked again and its report goes out of date."""
    by_book = defaultdict(list)
    for book_id, day in sorted(days):
        by_book[book_id].append(day)
    for book_id, some in by_book.items():
        with book_transaction(book_id, actor) as tx:
            for day in some:
                stamp = tx.stamp(day=day)._replace(custodian_id=None, period=None)
                tx.post(EntryKind.PATRON_RESTATED, stamp=stamp, memo=memo, completes_day=even_if_signed)


@contextmanager
def restating_breaches(patron_ids: Collection[int], actor: User | None) -> Iterator[None]:
    """Restate the days whose breaches a block changes. It may add to `patron_ids`. Lock the house's book first."""
    cards = with_same_identity(patron_ids)
    before = breaches_by(cards).keys()
    yield
    after = breaches_by(cards | with_same_identity(patron_ids)).keys()
    # A merge gives a breach to another person, and that clears nothing.
    was, now = ({breach._replace(person_id=0) for breach in each} for each in (before, after))
    if was - now and not May.LIFT_EXCLUSION.allows(actor):
        raise Forbidden("wrong_role", "This would clear a warning about the patron's play, so a pit boss must do it.")
    memo = "A patron's exclusions or details were changed."
    restate_days({breach[:2] for breach in before ^ after}, actor, memo, even_if_signed=True)


@contextmanager
def changing_who_may_play(
    patron_ids: Collection[int], actor: User | None, *, also_lock: Iterable[int] = ()
) -> Iterator[None]:
    """Open a transaction for `restating_breaches`, and lock these patrons' tables and any in `also_lock`.

    Only someone who may lift an exclusion can free a card from one or from the minimum age, as by undoing a merge or
    changing a document or a date of birth.
    """
    with transaction.atomic():
        lock_house_book()
        cards, tables = with_same_identity(patron_ids), set(also_lock)
        for model, table in ((Position, "table"), (Rating, "table"), (BuyIn, "entry__book"), (Marker, "entry__book")):
            tables.update(model.objects.filter(patron__among=cards).values_list(table, flat=True).distinct())
        list(locked_tables().filter(pk__among=tables))
        had = {} if May.LIFT_EXCLUSION.allows(actor) else _restrictions_of(cards)
        with restating_breaches(patron_ids, actor):
            yield
        for pk, (is_excluded, born_on) in _restrictions_of(had).items():
            if is_excluded < had[pk][0] or born_on < had[pk][1]:
                text = "This would ease a card's exclusion or age limit, so a pit boss must do it."
                raise Forbidden("wrong_role", text)


def _restrictions_of(patron_ids: Collection[int]) -> dict[int, tuple[bool, date]]:
    """Say of each card whether it has an exclusion that is not over, and give its date of birth if it is under age."""
    restrictions, today = Restrictions(patron_ids), Days().today().day
    return {
        pk: (
            any(each.can_be_lifted(today) for each in restrictions.exclusions(pk)),
            (restrictions.may_be_under_age(pk, today) and restrictions.born_on(pk)) or date.min,
        )
        for pk in patron_ids
    }

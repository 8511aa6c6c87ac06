"""Which cards are one person's: now, at an earlier entry, or to judge by their details."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from casino.core.db.queries import among_sql, fetch_all, id_list
from casino.core.text import lookup_key
from tables.models import Lookalike, Merge, Patron, main_cards
from tables.patrons.identity import name_words


def cards_of(patron_ids: Collection[int]) -> list[Patron]:
    """Return every card of the people who hold these cards. Every seating reads them, so this is plain SQL."""
    # With no join, since a plan for one that was made on an empty table would read every patron.
    clauses = f"WHERE id {among_sql()} OR merged_into_id {among_sql()}"
    cards = list(fetch_all(Patron, clauses, *[id_list(patron_ids)] * 2)) if patron_ids else []
    if not (people := {card.person_id for card in cards}) <= set(patron_ids):
        cards = list(fetch_all(Patron, clauses, *[id_list(people)] * 2))
    return sorted(cards, key=lambda card: card.pk)


def card_ids_of(patron_ids: Collection[int]) -> list[int]:
    return [card.pk for card in cards_of(patron_ids)]


def card_ids_with(card: str) -> list[int]:
    """Return the ids of all the cards of whoever has this one, if anyone has."""
    return card_ids_of(list(Patron.objects.filter(key=lookup_key(card)).values_list("pk", flat=True)))


def with_other_cards(patrons: QuerySet[Patron]) -> QuerySet[Patron]:
    """Widen a query of cards to all the cards of the same people."""
    main = patrons.order_by().values(main=Coalesce("merged_into", "pk"))
    return Patron.objects.filter(Q(pk__in=main) | Q(merged_into__in=main))


def locked_cards(patron_ids: Collection[int]) -> QuerySet[Patron]:
    """Select some cards so that reading them locks them, in the order that everyone uses."""
    return Patron.objects.select_for_update(no_key=True).filter(pk__among=patron_ids).order_by("pk")


def lock_people(*patron_ids: int) -> dict[int, Patron]:
    """Lock all these people's cards, and return them by id. No merge can then change whose they are."""
    locked: dict[int, Patron] = {}
    # A merge may add cards while the first lock is awaited.
    while not (wanted := set(card_ids_of(patron_ids))) <= locked.keys():
        locked |= {row.pk: row for row in locked_cards(wanted)}
    return locked


def lock_person(patron_id: int) -> Patron:
    """Lock a person's cards, so that two tables cannot each lend the last of one limit, and return the main one."""
    locked = lock_people(patron_id)
    return locked[locked[patron_id].person_id]


class MergeHistory:
    """The merges, undone or not, that have ever linked some cards to others."""

    def __init__(self, patron_ids: Iterable[int]) -> None:
        self.card_ids: set[int] = set()
        self._merges: defaultdict[int, set[Merge]] = defaultdict(set)
        new = set(patron_ids)
        while new:
            self.card_ids |= new
            found = list(Merge.objects.filter(Q(patron__among=new) | Q(into__among=new)))
            for merge in found:
                self._merges[merge.patron_id].add(merge)
            new = {pk for merge in found for pk in (merge.patron_id, merge.into_id)} - self.card_ids

    def person_at(self, patron_id: int | None, place: int) -> int | None:
        """Return the id of a card's main card at a place in the order of events."""
        for merge in self._merges.get(patron_id or 0, ()):
            if merge.made_by < place < (merge.undone_by or place + 1):
                return self.person_at(merge.into_id, place)
        return patron_id

    def cards_at(self, patron_id: int, place: int) -> list[int]:
        """Return the ids of the cards that were one person's with this one, at a place in the order of events."""
        person = self.person_at(patron_id, place)
        return [pk for pk in self.card_ids if self.person_at(pk, place) == person]


def identities(patron: Patron) -> Iterator[tuple[object, ...]]:
    """Yield what identifies a card's holder apart from the card: a document, and a name with a date of birth."""
    if patron.document_key:
        yield (patron.document_key,)
    if patron.born_on and (words := name_words(patron.name)):
        yield (patron.born_on, *words)


def told_apart(patron_ids: Collection[int]) -> set[frozenset[int]]:
    """Return the pairs of people, by their main cards, whom staff have told apart and who hold any of these cards."""
    pairs = Lookalike.objects.filter(Q(patron__among=patron_ids) | Q(other__among=patron_ids))
    found = list(pairs.values_list("patron", "other"))
    main = main_cards({pk for pair in found for pk in pair})
    return {frozenset((main[one], main[other])) for one, other in found}


def same_by_details(cards: Collection[Patron]) -> dict[int, set[int]]:
    """Map the people who hold these cards to any others with the same identity, all by their main cards."""
    holders = defaultdict(set)
    for card in cards:
        for identity in identities(card):
            holders[identity].add(card.person_id)
    if not holders:
        return {}
    ids, same = [card.pk for card in cards], defaultdict(set)
    own = Patron.objects.filter(pk__among=ids)
    for field in ("document_key", "born_on"):
        for other in Patron.objects.filter(
            **{f"{field}__in": own.exclude(**{field: getattr(Patron(), field)}).values(field)}
        ):
            for identity in identities(other):
                for person in holders.get(identity, set()) - {other.person_id}:
                    same[person].add(other.person_id)
    apart = told_apart(ids) if same else set()
    return {person: {each for each in others if {person, each} not in apart} for person, others in same.items()}


def with_same_identity(patron_ids: Collection[int]) -> set[int]:
    """Return the ids of all these people's cards, and of the cards of anyone with the same identity."""
    cards = cards_of(patron_ids)
    return {*(card.pk for card in cards), *card_ids_of(set[int]().union(*same_by_details(cards).values()))}

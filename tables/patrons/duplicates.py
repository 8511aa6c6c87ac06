"""Finding the patrons who are likely to be one person with two cards."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import combinations
from typing import NamedTuple

from django.db import models
from django.db.models import Count, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from tables.models import Patron, card_stem
from tables.patrons.identity import name_words
from tables.patrons.people import cards_of, told_apart

# A common name can have thousands of holders, and nobody would read through them.
_MOST_COMPARED = 50
_MOST_GROUPS = 1000
_ALIKE = 0.8


class Sign(models.TextChoices):
    """Why two cards may be one person's, with the strongest sign first."""

    DOCUMENT = "same_document", _("Same identity document")
    NAME_AND_BIRTH = "same_name_and_birth", _("Same name and date of birth")
    SIMILAR_NAME_AND_BIRTH = "similar_name_same_birth", _("Similar name and same date of birth")
    CARD = "near_card", _("Nearly the same card number")
    NAME = "similar_name", _("Same or similar name")


class Duplicate(NamedTuple):
    """Two people, by their main cards."""

    patron: Patron
    other: Patron
    sign: Sign


def _stem(card: Patron) -> str:
    """Return what `card_stem` expresses."""
    return card.key.replace("-", "").replace(" ", "").lstrip("0")


def _sign(one: Patron, other: Patron) -> Sign | None:
    if one.document_key and one.document_key == other.document_key:
        return Sign.DOCUMENT
    if one.born_on and other.born_on and one.born_on != other.born_on:
        return None
    names = [" ".join(name_words(each.name)) for each in (one, other)]
    is_alike = all(names) and SequenceMatcher(a=names[0], b=names[1]).ratio() >= _ALIKE
    if one.born_on and other.born_on and all(names) and (is_alike or one.name_stem == other.name_stem):
        return Sign.NAME_AND_BIRTH if names[0] == names[1] else Sign.SIMILAR_NAME_AND_BIRTH
    if _stem(one) == _stem(other):
        return Sign.CARD
    return Sign.NAME if is_alike else None


def _patrons() -> QuerySet[Patron]:
    return Patron.objects.filter(removed="").annotate(stem=card_stem())


def _duplicates(pairs: Iterable[tuple[Patron, Patron]]) -> list[Duplicate]:
    """Keep the pairs of cards that look alike, as pairs of people, once each and the likeliest first."""
    signs = [
        (one, other, sign) for one, other in pairs if one.person_id != other.person_id and (sign := _sign(one, other))
    ]
    cards = {card.pk: card for card in cards_of({card.pk for *pair, _sign in signs for card in pair})}
    seen, found = told_apart(cards) if cards else set(), []
    for one, other, sign in sorted(signs, key=lambda each: (list(Sign).index(each[2]), each[0].pk, each[1].pk)):
        if (people := frozenset((one.person_id, other.person_id))) not in seen:
            seen.add(people)
            found.append(Duplicate(cards[one.person_id], cards[other.person_id], sign))
    return found


def duplicates_of(patron: Patron) -> list[Duplicate]:
    """Return the people who may be this one. Each lookup is by an index."""

    def pairs() -> Iterator[tuple[Patron, Patron]]:
        for card in cards_of([patron.pk]) if not patron.removed else ():
            keys = {"stem": _stem(card)} | {key: getattr(card, key) for key in ("document_key", "born_on", "name_stem")}
            for key, value in keys.items():
                yield from (
                    (card, other) for other in (_patrons().filter(**{key: value})[:_MOST_COMPARED] if value else ())
                )

    return _duplicates(pairs())


def all_duplicates() -> list[Duplicate]:
    """Return the pairs that share a document, a card number's stem, or a date of birth and a name's stem."""

    def pairs() -> Iterator[tuple[Patron, Patron]]:
        for keys, known in (
            (["document_key"], {"document_key__gt": ""}),
            (["stem"], {"stem__gt": ""}),
            (["born_on", "name_stem"], {"born_on__isnull": False, "name_stem__gt": ""}),
        ):
            people = Count(Coalesce("merged_into", "pk"), distinct=True)
            shared = _patrons().filter(**known).values(*keys).annotate(people=people).filter(people__gt=1)
            groups: dict[tuple[object, ...], list[Patron]] = {
                row: [] for row in shared.values_list(*keys)[:_MOST_GROUPS]
            }
            for card in _patrons().filter(**{f"{keys[0]}__in": {row[0] for row in groups}}).order_by("-pk"):
                groups.get(tuple(getattr(card, key) for key in keys), []).append(card)
            for cards in groups.values():
                yield from combinations(cards[:_MOST_COMPARED], 2)

    return _duplicates(pairs())

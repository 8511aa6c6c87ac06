"""Turning the ids by which hashed text names patrons into their cards and names, and finding those in other text."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from ledger.models import Entry
from tables.models import Patron

MENTION = re.compile(r"\[(name of )?patron ([0-9]{1,18})\]")
_STAND_IN = re.compile(rf"\((?:{'|'.join(Patron.Removal.values)}) [0-9]+\)")


def mention_name(patron_id: int) -> str:
    """Return what a stored report holds in place of a patron's name, as `mention` does for their card."""
    return f"[name of patron {patron_id}]"


def is_stand_in(card: object) -> bool:
    """Say whether this is what a patron's row has in place of a card that was removed."""
    return isinstance(card, str) and bool(_STAND_IN.fullmatch(card))


def _resolver(
    texts: Iterable[str], write: Callable[[str], str] = str, only: Collection[int] | None = None
) -> Callable[[str], str]:
    """Look up every patron in these texts at once, and return the function that rewrites any one of them."""
    ids = {int(pk) for text in texts for _, pk in MENTION.findall(text)}
    ids = ids if only is None else ids & set(only)
    rows = Patron.objects.filter(pk__among=ids).values_list("pk", "card", "name", "merged_into__name") if ids else ()
    known = {pk: (card, main_name or name) for pk, card, name, main_name in rows}

    def word(found: re.Match[str]) -> str:
        patron = known.get(int(found[2]))
        return write(patron[bool(found[1])]) if patron else found[0]

    return lambda text: MENTION.sub(word, text)


def with_cards(text: str, *, only: Collection[int] | None = None) -> str:
    """Return a memo as it is read, with each patron's card in place of their id, or `only` those of some patrons."""
    return _resolver([text], only=only)(text)


def json_with_cards(text: str) -> str:
    """Return JSON text with the card or name of each patron whom its strings mention."""
    return _resolver([text], lambda word: json.dumps(word, ensure_ascii=False)[1:-1])(text)


def data_with_cards(data: Any) -> Any:
    """Return a copy of some lists and dicts, with the card or name of each patron whom their strings mention."""
    return json.loads(json_with_cards(json.dumps(data)))


def put_cards_in_memos(entries: Iterable[Entry]) -> list[Entry]:
    """Make the memos of these loaded entries ready to show, in one query at most."""
    entries = list(entries)
    resolve = _resolver(entry.memo for entry in entries)
    for entry in entries:
        entry.memo = resolve(entry.memo)
    return entries


def whole_words(words: Iterable[str]) -> re.Pattern[str]:
    """Match any of these cards or names in any case, except as part of a longer word or number: P1 is not in P10."""
    choices = "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![0-9a-z_-])(?<![0-9][.,:])(?:{choices})(?![0-9a-z_-]|[.,:][0-9])", re.IGNORECASE)

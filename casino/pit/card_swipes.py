"""Reading what a magnetic card reader types: the tracks of a patron's card, as ISO/IEC 7813 lays them out."""

import re
from typing import NamedTuple

from casino.core.errors import Malformed
from tables.patrons.cards import clean_card

_TRACKS = re.compile(r"(?:%(?P<first>[^?]*)\?)?\s*(?:;(?P<second>[^?]*)\?)?\s*(?:[;+][^?]*\?)?")
# What a reader types in place of a track that it could not read.
_UNREAD = ("", "E")


class Swipe(NamedTuple):
    card: str
    name: str


def read_swipe(text: str) -> Swipe | None:
    """Return the card number and any name from a reader's text, or None if the text is not a swipe."""
    text = text.strip()
    if not text.startswith(("%", ";")) or not (tracks := _TRACKS.fullmatch(text)):
        return None
    number, _, rest = (tracks["first"] or "").partition("^")
    # Where a name follows, the number has a format code before it, which is one letter.
    on_first = re.sub("^[A-Za-z]", "", number) if rest else number
    on_second = (tracks["second"] or "").partition("=")[0]
    card = next((each.strip() for each in (on_second, on_first) if each.strip().upper() not in _UNREAD), None)
    if card is None:
        raise Malformed("card_not_read", "The card was not read. Swipe it again.")
    return Swipe(clean_card(card), " ".join(rest.partition("^")[0].replace("/", " ").split()))


def read_card(text: str) -> str:
    """Return a card's number, whether it was typed or swiped."""
    return swipe.card if (swipe := read_swipe(text)) else clean_card(text)

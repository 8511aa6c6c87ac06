"""Reading one cell, or a hand's cards, however they were written."""

import re
import unicodedata
from functools import lru_cache

from casino.core.errors import quoted
from casino.core.text import clean_label
from casino.staff.accounts import clean_name
from tables import baccarat
from tables.files.charsets import require_decoded
from tables.files.columns import Cells
from tables.files.findings import unreadable
from tables.files.play import Deal
from tables.patrons.cards import clean_card
from tables.setup import clean_code, clean_seat

_WHOLE = re.compile(r"#?\s*([0-9]{1,18})(?:[.,]0{1,2})?|([1-9][0-9]{0,2}(?:[, ][0-9]{3}){1,5})")
_POINT_ZERO = re.compile(r"([0-9]+)[.,]0{1,2}")
_AS_FORMULA = re.compile(r'="(.*)"')
_ROUNDED_BY_A_SPREADSHEET = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")
NO_DEAL = Deal("", "", "")


def _name(text: str) -> str:
    """Return a label without the `.0` or formula quoting that spreadsheets add to text that looks like a number."""
    require_decoded(text)
    if _ROUNDED_BY_A_SPREADSHEET.fullmatch(text):
        raise unreadable(
            "{text} is a long number that a spreadsheet has rounded; export it as text.", text=quoted(text)
        )
    plain = _POINT_ZERO.fullmatch(text) or _AS_FORMULA.fullmatch(text)
    return plain[1] if plain else text.replace("\xa0", " ")


def _keyword(text: str) -> str:
    require_decoded(text)
    return unicodedata.normalize("NFKC", text).removesuffix(".") or text


@lru_cache(maxsize=1024)
def table_code(text: str) -> str:
    return clean_code(_name(text))


@lru_cache(maxsize=1024)
def shoe_label(text: str) -> str:
    return clean_label(_name(text), what="shoe's label", longest=64)


@lru_cache(maxsize=1024)
def dealer(text: str) -> str:
    return clean_name(_name(text)) if text else ""


@lru_cache(maxsize=1024)
def seat(text: str) -> str:
    return clean_seat(_name(text)) if text else ""


@lru_cache(maxsize=4096)
def patron(text: str) -> str:
    return clean_card(_name(text)) if text else ""


@lru_cache(maxsize=1024)
def wager(text: str) -> str:
    return baccarat.parse_wager(_keyword(text))


def whole_number(text: str, what: str) -> int:
    if not text:
        raise unreadable("The {what} is empty.", what=what)
    match = _WHOLE.fullmatch(_keyword(text))
    if not match:
        raise unreadable("The {what} {text} is not a whole number.", what=what, text=quoted(text))
    return int(match[1] or re.sub("[, ]", "", match[2]))


def deal(cells: Cells, card_order: str) -> Deal:
    """Read a row's cards and winner. They are empty if the row leaves them to another row of its hand."""
    winner = baccarat.parse_winner(_keyword(cells.winner)) if cells.winner else None
    if cells.player_cards or cells.banker_cards:
        outcome = baccarat.replay(_cards(cells.player_cards), _cards(cells.banker_cards))
    elif cells.cards:
        outcome = _replay_in_order(_cards(cells.cards), card_order)
    else:
        # Totals are not read here: programs fill them with zeros where they saw no cards.
        return Deal.of(baccarat.Outcome.without_cards(winner)) if winner else NO_DEAL

    is_one_column = not cells.player_cards and card_order == "deal"
    hint = " If Player's cards all come first, say --card-order sides." if is_one_column else ""
    if winner and winner is not outcome.winner:
        raise unreadable(
            "The winner is given as {winner}, but the cards say: {call}.{hint}",
            winner=winner.title(),
            call=outcome.call,
            hint=hint,
        )
    ending = outcome.ending
    for side, text, total in (
        ("Player", cells.player_total, ending.player_total),
        ("Banker", cells.banker_total, ending.banker_total),
    ):
        if text and whole_number(text, f"{side} total") != total:
            raise unreadable(
                "{side}'s total is given as {text}, but the cards make {total}.{hint}",
                side=side,
                text=text,
                total=total,
                hint=hint,
            )
    return Deal.of(outcome)


def _cards(text: str) -> tuple[baccarat.Card, ...]:
    require_decoded(text)
    return baccarat.parse_cards(text)


def _replay_in_order(cards: tuple[baccarat.Card, ...], card_order: str) -> baccarat.Outcome:
    replays = {"deal": baccarat.replay_deal_order, "sides": baccarat.replay_sides}
    try:
        return replays.pop(card_order)(cards)
    except baccarat.BaccaratError as refusal:
        other_order, replay = replays.popitem()
        try:
            replay(cards)
        except baccarat.BaccaratError:
            raise refusal from None
        raise unreadable(
            "{cause} The cards would fit --card-order {other_order}.", cause=refusal.sentence, other_order=other_order
        ) from None

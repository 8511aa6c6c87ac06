"""Reading a hand log's cells: its labels, and a hand's cards and winner, however they were written."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

from casino.core.errors import DomainError, quoted
from casino.core.text import clean_label
from casino.staff.accounts import clean_name
from tables import baccarat
from tables.files.logs.play import Deal
from tables.files.sheets.findings import unreadable
from tables.files.sheets.headers import VOID_WORDS
from tables.files.sheets.values import keyword, label, whole_number
from tables.patrons.cards import clean_card
from tables.setup import clean_code, clean_seat

NO_DEAL = Deal("", "", "")
TAKES_BACK_A_BET = "This row seems to take back the bet on another row. Mark that row as void, and take this one out."

_CARD_BREAKS = re.compile(r"[-–/|;+\[\]()'\"]")
# Such as `K-6/4-5`, where the stronger mark divides Player's cards from Banker's.
_BOTH_SIDES = re.compile(r"([^/|;]+?[-, ][^/|;]+?)(?:\s*[/|;]\s*|\s+(?:-|vs?\.?)\s+)([^/|;]+[-, ][^/|;]+)")
_CARDS_AS_A_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[-/.][^\W\d]{3}\.?|[^\W\d]{3}[-/][0-9]{1,2}")
_WIN_WORDS = re.compile(
    r"\b(?:wins?|won|winner|the|is|it'?s|a|game|hand|natural|with|gana|gagne|gewinnt)\b"
    r"|[赢贏胜勝]|승리?$|[!:.()]",
    re.IGNORECASE,
)
# As in `Banker wins 9 to 6` and `Tie (8)`. `Banker: 8` is likelier to be a count of wins.
_SCORE = re.compile(r"(?<![:\s])[\s,(]+[0-9](?:\s*(?:[-–:]|to|over)\s*[0-9])?\)?[.!]?$")
_SIDE_WORDS = re.compile(r"\b(?:banker|player|tie|banco|punto)\b", re.IGNORECASE)
_RUN_BREAKS = re.compile(r"[-\s,;|/]")
_STANDING_WORDS = frozenset(
    re.split(
        " ",
        "ok valid normal settled resolved complete completed closed finished done paid accepted confirmed success "
        "active posted final w win won winner l lose loss lost loser push t tie 正常 有效 已结算 已結算",
    )
)
_YES, _NO = frozenset(("1", "y", "yes", "true", "x", "是")), frozenset(("0", "n", "no", "false", "否"))


class Result(Protocol):
    """The cells that say how a hand ended."""

    @property
    def player_cards(self) -> str: ...
    @property
    def banker_cards(self) -> str: ...
    @property
    def cards(self) -> str: ...
    @property
    def winner(self) -> str: ...
    @property
    def player_total(self) -> str: ...
    @property
    def banker_total(self) -> str: ...


@lru_cache(maxsize=1024)
def table_code(text: str) -> str:
    return clean_code(label(text))


@lru_cache(maxsize=1024)
def shoe_label(text: str) -> str:
    return clean_label(label(text), what="shoe's label", longest=64)


@lru_cache(maxsize=1024)
def dealer(text: str) -> str:
    return clean_name(label(text)) if text else ""


@lru_cache(maxsize=1024)
def seat(text: str) -> str:
    return clean_seat(label(text)) if text else ""


@lru_cache(maxsize=4096)
def patron(text: str) -> str:
    return clean_card(label(text)) if text else ""


@lru_cache(maxsize=1024)
def wager(text: str) -> str:
    return baccarat.parse_wager(keyword(text))


def is_void(status: str, void: str) -> bool:
    """Return whether a row's status, or its flag for a void, says that it does not count."""
    word, flag = keyword(status).casefold(), keyword(void).casefold()
    if word == "reversal":
        raise unreadable(TAKES_BACK_A_BET)
    if VOID_WORDS.fullmatch(word) or VOID_WORDS.fullmatch(flag) or flag in _YES:
        return True
    if (word and word not in _STANDING_WORDS) or (flag and flag not in _NO):
        text = "The status {text} does not say whether the row counts; write settled or void."
        raise unreadable(text, text=quoted(status if word and word not in _STANDING_WORDS else void))
    return False


@lru_cache(maxsize=1024)
def winner(text: str) -> baccarat.Winner:
    """Read a side, alone or in a call such as `Banker wins!`."""
    with suppress(baccarat.BaccaratError):
        return baccarat.parse_winner(_WIN_WORDS.sub(" ", _SCORE.sub("", keyword(text).replace("_", " "))))
    return baccarat.parse_winner(text)


@lru_cache(maxsize=1024)
def is_winner(text: str) -> bool:
    with suppress(baccarat.BaccaratError):
        return bool(winner(text))
    return False


def names_a_side(text: str) -> bool:
    return bool(_SIDE_WORDS.search(text))


def run_of_winners(text: str) -> list[str]:
    """Return each hand's winner from a shoe written as `BPPBT`, or nothing if the text is not one."""
    letters = list(_RUN_BREAKS.sub("", text))
    return letters if all(map(is_winner, letters)) else []


@lru_cache(maxsize=4096)
def cards_in(text: str) -> tuple[baccarat.Card, ...]:
    if _CARDS_AS_A_DATE.fullmatch(text):
        cause = "{text} is a date, which a spreadsheet has made of some cards; keep that column as text."
        raise unreadable(cause, text=quoted(text))
    return baccarat.parse_cards(_CARD_BREAKS.sub(" ", text))


def are_cards(text: str) -> bool:
    with suppress(DomainError):
        return bool(cards_in(text))
    return False


def deal(cells: Result, card_order: str, *, totals_alone: bool) -> Deal:
    """Read a row's cards and winner. They are empty if the row leaves them to another row of its hand.

    `totals_alone` says that the log has no cards or winners, so that two zeros are a tie and not filler.
    """
    named = winner(cells.winner) if cells.winner else None
    sides = _BOTH_SIDES.fullmatch(cells.cards)
    if cells.player_cards or cells.banker_cards or sides:
        texts = sides.groups() if sides and not cells.player_cards else (cells.player_cards, cells.banker_cards)
        return _checked(baccarat.replay(*map(cards_in, texts)), named, cells)
    if cells.cards:
        return _in_one_column(cells, named, card_order)
    by_totals = _winner_by_totals(cells, zeros_are_filler=not totals_alone, is_needed=named is None)
    if named and by_totals and named is not by_totals:
        text = "The winner is given as {winner}, but Player has {player} and Banker has {banker}."
        raise unreadable(text, winner=named.title(), player=cells.player_total, banker=cells.banker_total)
    side = named or by_totals
    return Deal.of(baccarat.Outcome.without_cards(side)) if side else NO_DEAL


def _winner_by_totals(cells: Result, *, zeros_are_filler: bool, is_needed: bool) -> baccarat.Winner | None:
    given = {"Player": cells.player_total, "Banker": cells.banker_total}
    if not (any(given.values()) if is_needed else all(given.values())):
        return None
    totals = [whole_number(text, f"{side} total") for side, text in given.items()]
    if max(totals) > 9:
        raise unreadable("A total is from 0 to 9, not {total}.", total=max(totals))
    # Programs fill the totals with zeros where they saw no cards.
    return None if zeros_are_filler and not any(totals) else baccarat.Winner.between(*totals)


def _checked(outcome: baccarat.Outcome, named: baccarat.Winner | None, cells: Result) -> Deal:
    if named and named is not outcome.winner:
        text = "The winner is given as {winner}, but the cards say: {call}."
        raise unreadable(text, winner=named.title(), call=outcome.call)
    for side, text, total in (
        ("Player", cells.player_total, outcome.ending.player_total),
        ("Banker", cells.banker_total, outcome.ending.banker_total),
    ):
        if text and whole_number(text, f"{side} total") != total:
            cause = "{side}'s total is given as {text}, but the cards make {total}."
            raise unreadable(cause, side=side, text=text, total=total)
    return Deal.of(outcome)


def _in_one_column(cells: Result, named: baccarat.Winner | None, card_order: str) -> Deal:
    """Replay cards in the order given. If they fit only the other order, the refusal suggests that."""
    cards, replays = cards_in(cells.cards), {"deal": baccarat.replay_deal_order, "sides": baccarat.replay_sides}
    try:
        return _checked(replays.pop(card_order)(cards), named, cells)
    except DomainError as refusal:
        other_order, replay = replays.popitem()
        try:
            _checked(replay(cards), named, cells)
        except DomainError:
            raise refusal from None
        text = "{cause} The cards would fit with --card-order {order}."
        raise unreadable(text, cause=refusal.sentence, order=other_order) from None

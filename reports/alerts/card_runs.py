"""Detects a run of cards in the order of a new deck, or repeated from this shoe or one of the table's last few."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reports.alerts.detection import Case, Detector, TestResult
from reports.alerts.table_day import EARLIER_SHOES as EARLIER_SHOES
from reports.alerts.table_day import ShoeRecord, TableDay
from reports.probability import SMALLEST_CHANCE
from tables.baccarat import RANKS, SUITS, Card, format_cards
from tables.baccarat.cards import UNNAMED_TEN

# Longer than any hand, so that a hand keyed twice is not enough.
SHORTEST_RUN = 7
# No floor's threshold is above this, so a likelier run is not kept.
_WORTH_KEEPING = 0.002
_MOST_CARDS_WEIGHED = 26
_VALUES = {rank: Card(rank).value for rank in RANKS + UNNAMED_TEN}


class _Source(NamedTuple):
    """Cards that a run may copy. `keys` has the values of each `SHORTEST_RUN` of them, as the digits of a number."""

    shoe_number: int | None  # None for new decks.
    backwards: bool
    cards: Sequence[Card]
    keys: NDArray[np.int64]


def _both_ways(shoe_number: int | None, cards: Sequence[Card]) -> list[_Source]:
    if len(cards) < SHORTEST_RUN:
        return []
    values, digits = np.array([_VALUES[rank] for rank, _ in cards]), 10 ** np.arange(SHORTEST_RUN)
    return [
        _Source(shoe_number, False, cards, np.convolve(values, digits, "valid")),
        _Source(shoe_number, True, cards[::-1], np.convolve(values[::-1], digits, "valid")),
    ]


@cache
def _new_decks() -> list[_Source]:
    """Return every order that a new deck may have. Makers differ in the order of suits and ranks, and on the ace."""
    up, ace_high = RANKS, RANKS[1:] + RANKS[0]
    joins = [(up, up), (up, up[::-1]), (up[::-1], up), (ace_high, ace_high)]
    cards = [
        Card(rank, suit)
        for orders in joins
        for suits in permutations(SUITS, 2)
        for ranks, suit in zip(orders, suits, strict=True)
        for rank in ranks
    ]
    return _both_ways(None, cards)


def _chance_of_match(card: Card, other: Card) -> float:
    """Return the chance that two random cards match as closely as these two do, or 0 if these differ."""
    if UNNAMED_TEN in (card.rank, other.rank):
        chance = 4 / 13 if card.value == other.value else 0
    else:
        chance = 1 / 13 if card.rank == other.rank else 0
    if card.suit and other.suit:
        return chance / 4 if card.suit == other.suit else 0
    return chance


def _starts(own: _Source, sources: Sequence[_Source]) -> Iterator[tuple[int, _Source, int]]:
    """Yield where each possible copied run starts: its index in the shoe, its source, and its index there."""
    keys = np.concatenate([source.keys for source in sources])
    offsets = np.cumsum([0, *(len(source.keys) for source in sources)])
    ordered = np.sort(keys)
    # A place always agrees with itself.
    copies = ordered.searchsorted(own.keys, "right") - ordered.searchsorted(own.keys)
    for start in np.flatnonzero(copies > 1).tolist():
        for place in np.flatnonzero(keys == own.keys[start]).tolist():
            which = int(offsets.searchsorted(place, "right")) - 1
            source, at = sources[which], place - int(offsets[which])
            dealt_at = len(source.cards) - 1 - at if source.backwards else at
            if source.shoe_number != own.shoe_number or dealt_at < start:
                yield start, source, at


def _chances_along(cards: Sequence[Card], copied: Sequence[Card], size: int, tries: int) -> list[float]:
    """Return the chance of the run so far, after each card that agrees with the copied cards."""
    chance, chances = float(tries), list[float]()
    for card, other in zip(cards[:_MOST_CARDS_WEIGHED], copied, strict=False):
        if not (match := _chance_of_match(card, other)):
            break
        chance *= match * size / max(1, size - len(chances))
        chances.append(min(1.0, chance))
    return chances


def _strongest_run(shoe: ShoeRecord, own: list[_Source], earlier: list[_Source]) -> dict[str, Any] | None:
    sources, size = [*_new_decks(), *own, *earlier], 52 * shoe.table_rules.decks
    # Counting every place in a whole shoe as tried means that a look after each hand adds no false alarms.
    tries = size * (2 * size + sum(len(source.keys) for source in (*_new_decks(), *earlier)))
    runs = [
        (start, source, chances)
        for start, source, at in _starts(own[0], sources)
        if len(chances := _chances_along(shoe.cards[start:], source.cards[at:], size, tries)) >= SHORTEST_RUN
        and chances[-1] < _WORTH_KEEPING
    ]
    if not runs:
        return None
    start, source, chances = min(runs, key=lambda run: max(SMALLEST_CHANCE, run[2][-1]))
    end = start + len(chances)
    # The auditor needs every hand of a long run, so runs that overlap it carry it on. They add nothing to the odds.
    for later, other, more in runs:
        if later < end and other.shoe_number == source.shoe_number:
            end = max(end, later + len(more))
    chances += chances[-1:] * (end - start - len(chances))
    # A run among discards alone shows with the next hand.
    hands = [hand for hand in shoe.hands if hand.end > start]
    hands = hands[: 1 + sum(hand.end < end for hand in hands)]
    return {
        "number": shoe.number,
        "copies": source.shoe_number,
        "backwards": source.backwards,
        "cards": format_cards(shoe.cards[start:end]),
        # The chance as it stood after each hand.
        "hands": [[hand.id, hand.number, chances[min(hand.end, end) - start - 1]] for hand in hands],
    }


def evidence(day: TableDay) -> dict[str, dict[str, Any]]:
    """Return each shoe's least likely run. A shoe with none is listed too, so that it is counted as tested."""
    shoes = sorted((s for s in (*day.earlier_shoes, *day.shoes) if s.counts_cards), key=lambda shoe: shoe.number)
    sources = [_both_ways(shoe.number, shoe.cards) for shoe in shoes]
    found = {}
    for index, shoe in enumerate(shoes):
        if shoe.hands and sources[index]:
            earlier = [source for pair in sources[max(0, index - EARLIER_SHOES) : index] for source in pair]
            found[f"shoe {shoe.id}"] = _strongest_run(shoe, sources[index], earlier) or {}
    return found


def _test(case: Case) -> TestResult | None:
    run = case.window[-1].figures
    showing = [number for _, number, chance in run.get("hands", ()) if chance <= case.threshold]
    return TestResult(run["hands"][-1][2], run | {"showed_at": showing[0]}) if showing else None


DETECTOR = Detector(kind="card_run", windows=(1,), budget={"shoe": 0.05}, prepare=lambda _: _test)

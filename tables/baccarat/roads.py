"""The five roads of a scorecard. They record a shoe, and predict nothing."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from tables.baccarat.outcomes import Winner

ROWS = 6

Colour = Literal["red", "blue"]


class Bead(NamedTuple):
    column: int
    row: int
    winner: Winner


class BigRoadCell(NamedTuple):
    column: int
    row: int
    winner: Winner
    ties: int


class Mark(NamedTuple):
    column: int
    row: int
    colour: Colour


class Roads(NamedTuple):
    """Each road's cells in order of play, with columns and rows from 0."""

    bead_plate: list[Bead]
    big_road: list[BigRoadCell]
    big_eye_boy: list[Mark]
    small_road: list[Mark]
    cockroach_pig: list[Mark]


def roads_of(winners: Iterable[Winner]) -> Roads:
    """The roads of a shoe whose hands had these winners."""
    results = list(map(Winner, winners))
    decided: list[Winner] = []
    ties = [0] * len(results)
    for winner in results:
        if winner is Winner.TIE:
            ties[max(0, len(decided) - 1)] += 1
        else:
            decided.append(winner)
    streaks = [len(list(streak)) for _, streak in groupby(decided)]
    return Roads(
        [Bead(*divmod(index, ROWS), winner) for index, winner in enumerate(results)],
        [BigRoadCell(*place, decided[index], ties[index]) for index, place in enumerate(_lay_out(decided))],
        *(_derived_road(streaks, looking_back) for looking_back in (1, 2, 3)),
    )


def _lay_out(values: Sequence[object]) -> Iterator[tuple[int, int]]:
    """Each streak opens the next free column and runs down, moving right where it cannot."""
    taken: set[tuple[int, int]] = set()
    start = 0
    for _, streak in groupby(values):
        while (start, 0) in taken:
            start += 1
        column, row = start, 0
        for _ in streak:
            taken.add((column, row))
            yield column, row
            if row + 1 < ROWS and (column, row + 1) not in taken:
                row += 1
            else:
                column += 1


def _derived_road(streaks: Sequence[int], looking_back: int) -> list[Mark]:
    """From the streaks' lengths, never from the drawing, in which a long streak bends."""
    colours: list[Colour] = []
    for index, length in enumerate(streaks):
        if index > looking_back:
            colours.append("red" if streaks[index - 1] == streaks[index - 1 - looking_back] else "blue")
        if index >= looking_back:
            for depth in range(1, length):
                colours.append("blue" if streaks[index - looking_back] == depth else "red")
    return [Mark(*place, colour) for place, colour in zip(_lay_out(colours), colours, strict=True)]

"""The five roads of a scorecard. They record a shoe, and predict nothing."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from tables.baccarat.outcomes import Ending, Winner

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


class Pair(NamedTuple):
    """The mark for one side's pair, on the road's cell at this column and row."""

    column: int
    row: int
    side: Winner  # Banker or Player.


class Pairs(NamedTuple):
    bead_plate: list[Pair]
    big_road: list[Pair]


def roads_of(winners: Iterable[Winner]) -> Roads:
    """Return the roads of a shoe whose hands had these winners."""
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


def pairs_of(endings: Sequence[Ending]) -> Pairs:
    """Return the pair marks of a shoe's roads. On the big road, a tie's pair goes on the cell that counts the tie."""
    roads = roads_of(ending.winner for ending in endings)
    beads, big_road = [], []
    decided = 0
    for ending, bead in zip(endings, roads.bead_plate, strict=True):
        decided += ending.winner is not Winner.TIE
        for side, paired in ((Winner.BANKER, ending.banker_pair), (Winner.PLAYER, ending.player_pair)):
            if paired:
                beads.append(Pair(bead.column, bead.row, side))
                if roads.big_road:
                    cell = roads.big_road[max(0, decided - 1)]
                    big_road.append(Pair(cell.column, cell.row, side))
    return Pairs(beads, list(dict.fromkeys(big_road)))


def _lay_out(values: Sequence[object]) -> Iterator[tuple[int, int]]:
    """Yield each value's column and row. A streak opens the next free column and runs down, or else to the right."""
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
    """Work a derived road out from the streaks' lengths, and not from the big road, where a long streak bends."""
    colours: list[Colour] = []
    for index, length in enumerate(streaks):
        if index > looking_back:
            colours.append("red" if streaks[index - 1] == streaks[index - 1 - looking_back] else "blue")
        if index >= looking_back:
            for depth in range(1, length):
                colours.append("blue" if streaks[index - looking_back] == depth else "red")
    return [Mark(*place, colour) for place, colour in zip(_lay_out(colours), colours, strict=True)]

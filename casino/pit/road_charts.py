"""The geometry of a shoe's roads and their pair marks, for templates to draw as SVG."""

from collections.abc import Sequence
from typing import NamedTuple

from tables import baccarat
from tables.baccarat.roads import ROWS, Bead, BigRoadCell, Mark, Pair, pairs_of

_SQUARE = 20
_COLUMNS_ON_SCREEN = {"bead_plate": 15, "big_road": 36, "big_eye_boy": 24, "small_road": 24, "cockroach_pig": 24}
_COLUMNS_ON_PAPER = 48


class Cell(NamedTuple):
    x: int
    y: int
    kind: str  # A winner, or red or blue.
    ties: int
    pairs: list[baccarat.Winner]


class Road(NamedTuple):
    cells: list[Cell]
    width: int
    used_width: int  # Up to the last column that has a mark.
    height: int
    gaps: list[int]  # The top of each blank row between two strips.


def draw_roads(endings: Sequence[baccarat.Ending], *, whole: bool = False) -> dict[str, Road]:
    """Lay out each road. One that outgrows its grid shows its end or, if `whole`, goes on in a strip below."""
    pairs = pairs_of(endings)._asdict()
    drawn = {}
    for name, cells in baccarat.roads_of(ending.winner for ending in endings)._asdict().items():
        used = max((cell.column + 1 for cell in cells), default=1)
        columns = _COLUMNS_ON_PAPER if whole else _COLUMNS_ON_SCREEN[name]
        drawn[name] = _draw(cells, pairs.get(name, []), first=0 if whole else max(0, used - columns), columns=columns)
    return drawn


def _draw(cells: Sequence[Bead | BigRoadCell | Mark], pairs: Sequence[Pair], *, first: int, columns: int) -> Road:
    strip_height = _SQUARE * (ROWS + 1)
    marked, placed, strips = set(pairs), [], 1
    for cell in cells:
        if cell.column < first:
            continue
        strip, column = divmod(cell.column - first, columns)
        strips = max(strips, strip + 1)
        sides = [side for side in baccarat.Winner if Pair(cell.column, cell.row, side) in marked]
        ties = cell.ties if isinstance(cell, BigRoadCell) else 0
        placed.append(Cell(_SQUARE * column, strip_height * strip + _SQUARE * cell.row, cell[2], ties, sides))
    gaps = [strip_height * strip - _SQUARE for strip in range(1, strips)]
    used_width = max((cell.x for cell in placed), default=0) + _SQUARE
    return Road(placed, _SQUARE * columns, used_width, strip_height * strips - _SQUARE, gaps)

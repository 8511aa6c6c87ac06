"""The geometry of the roads, for templates to draw as SVG."""

from typing import NamedTuple

from tables import baccarat
from tables.baccarat.roads import ROWS


class Cell(NamedTuple):
    x: int
    y: int
    kind: str  # A winner, or red or blue.
    ties: int


class Road(NamedTuple):
    cells: list[Cell]
    width: int
    height: int


def draw_roads(roads: baccarat.Roads, *, whole: bool = False) -> dict[str, Road]:
    """Each road on a grid of 20-unit squares. Unless `whole`, a road too long for its grid shows its end."""
    usual_columns = {"bead_plate": 15, "big_road": 36, "big_eye_boy": 24, "small_road": 24, "cockroach_pig": 24}
    drawn = {}
    for title, cells in roads._asdict().items():
        used = max((cell.column + 1 for cell in cells), default=0)
        columns = max(usual_columns[title], used if whole else 0)
        first = max(0, used - columns)
        drawn[title] = Road(
            [
                Cell(20 * (c.column - first), 20 * c.row, c[2], getattr(c, "ties", 0))
                for c in cells
                if c.column >= first
            ],
            20 * columns,
            20 * ROWS,
        )
    return drawn

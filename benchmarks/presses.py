"""How many presses a hand takes at the console, by touch, on the simulator's play."""

import json
import statistics
import sys

from benchmarks.results import show
from benchmarks.rig import Books, Rig, run

TABLES, SEED = 5, 1
# One hand in this many is keyed in the browser.
ONE_IN = 20
TARGET = 16


def _figures(presses: list[int]) -> str:
    ninetieth = statistics.quantiles(presses, n=10, method="inclusive")[-1]
    return f"median {statistics.median(presses):g}, 90th percentile {ninetieth:.0f}, over {len(presses)} hands"


def presses(rig: Rig) -> None:
    books = Books(rig.folder / "presses")
    books.pitbook("simulate", "--tables", TABLES, "--days", 1, "--seed", SEED)
    command = [sys.executable, "-m", "benchmarks.replay", str(min(100, round(ONE_IN / rig.scale)))]
    by_table: dict[str, list[int]] = json.loads(run(command, books.environment).output)
    for table, counts in by_table.items():
        show(f"Presses a hand, {table}", _figures(counts))
    counts = [count for each in by_table.values() for count in each]
    verdict = "met" if statistics.median(counts) <= TARGET else "MISSED"
    show("Presses a hand, all tables", f"{_figures(counts)}; target {TARGET} or fewer: {verdict}")

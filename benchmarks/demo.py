"""The wait for `make demo`, from a new data folder to last night's report."""

import statistics

from benchmarks.results import memory, show
from benchmarks.rig import Rig, run
from benchmarks.timing import require
from tests.casino.ops.installation import PITBOOK

TARGET_SECONDS = 16


def demo(rig: Rig) -> None:
    runs = [run([*PITBOOK, "demo", "--no-serve"], folder=rig.folder) for _ in range(rig.scaled(3))]
    require(all("SIMULATED PLAY" in each.output for each in runs), "the demo printed no report")
    seconds = statistics.median(each.seconds for each in runs)
    verdict = f"target {TARGET_SECONDS} s or less: {'met' if seconds <= TARGET_SECONDS else 'MISSED'}"
    show("The demo, up to its report", f"{seconds:.1f} s, {memory(max(each.megabytes for each in runs))}", verdict)

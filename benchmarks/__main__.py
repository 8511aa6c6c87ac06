import argparse
import os
import platform
import sys
import time
import traceback

from benchmarks import demo, embedded, hands, history, months, odds, pages, patrons, presses, records
from benchmarks.rig import Rig

CASES = {
    "service": hands.service,
    "http": hands.http,
    "import": history.importing,
    "load": hands.load,
    "reconcile": history.reconciling,
    "report": months.reporting,
    "pages": pages.pages,
    "growth": history.growth,
    "demo": demo.demo,
    "odds": odds.odds,
    "offers": odds.offers,
    "records": records.records,
    "embedded": embedded.embedded,
    "patrons": patrons.patrons,
    "presses": presses.presses,
}

parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Measure Pitbook beside its peers.")
# The count of presses is the same on every machine, so it runs only when it is asked for.
parser.add_argument("--only", nargs="+", choices=CASES, default=[name for name in CASES if name != "presses"])
parser.add_argument("--scale", type=float, default=1.0, help="shrink every size, for a quick look")
options = parser.parse_args()
if not 0 < options.scale <= 1:
    parser.error("--scale must be above 0 and at most 1")

machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
print(f"{machine}, scale {options.scale:g}", flush=True)
failed = []
with Rig(options.scale) as rig:
    for name in options.only:
        started = time.perf_counter()
        try:
            CASES[name](rig)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        outcome = "FAILED after" if name in failed else "took"
        print(f"[{name} {outcome} {time.perf_counter() - started:.0f} s]\n", flush=True)
if failed:
    sys.exit(f"These cases failed: {', '.join(failed)}.")

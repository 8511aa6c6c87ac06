import argparse
import os
import platform

from benchmarks import embedded, hands, history, odds, patrons, presses, records
from benchmarks.rig import Rig

CASES = {
    "service": hands.service,
    "http": hands.http,
    "odds": odds.odds,
    "offers": odds.offers,
    "import": history.importing,
    "load": hands.load,
    "reconcile": history.reconciling,
    "report": history.reporting,
    "growth": history.growth,
    "patrons": patrons.patrons,
    "records": records.records,
    "embedded": embedded.embedded,
    "presses": presses.presses,
}

parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Measure Pitbook beside its peers.")
parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
parser.add_argument("--scale", type=float, default=1.0, help="shrink every size, for a quick look")
options = parser.parse_args()
if not 0 < options.scale <= 1:
    parser.error("--scale must be above 0 and at most 1")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, scale {options.scale:g}")
with Rig(options.scale) as rig:
    for name in options.only:
        CASES[name](rig)

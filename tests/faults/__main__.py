"""Play hands through HTTP while Pitbook's processes are killed, then check the books against a model."""

import argparse
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from tests.faults import drill
from tests.faults.kills import HANG
from tests.faults.setups import SETUPS

_PROBLEMS_SHOWN = 12


def _options():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--setup", choices=SETUPS)
    what.add_argument("--check-again", type=Path, metavar="FOLDER", help="only check what a failed run left there")
    for name, default in {"hands": 100_000, "kills": 500, "seed": 1, "tables": 12, "days": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    parser.add_argument("--careless", action="store_true", help="resend requests under new keys, which must fail")
    options = parser.parse_args()
    if min(options.tables, options.days) < 1 or options.hands < options.tables * options.days:
        parser.error("every table needs a hand on every day")
    if not 0 <= options.kills <= options.hands // 10:
        parser.error("there can be one kill for every ten hands at most")
    return options


def _listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items())) or "none"


def _print(outcome):
    requests, faults = outcome.requests, outcome.faults.copy()
    retries = Counter({key[1]: count for key, count in requests.items() if key[0] == "retry"})
    hangs = faults.pop(HANG, 0)
    print(f"Entries: {outcome.entries.total():,} ({_listed(outcome.entries)}).")
    print(f"Among them: {_listed(outcome.situations)}.")
    print(f"Kills: {faults.total()} ({_listed(faults)}). Hangs of the database: {hangs}.")
    print(f"Kills timed to land while a worker held a nightly job: {outcome.kills_in_night_work}.")
    print(f"Retries: {retries.total():,} ({_listed(retries)}).")
    print(f"Replays of an action whose answer was lost to a fault: {requests['replayed after a kill']}.")
    print(f"Answers dropped on purpose and asked for again: {requests['answers dropped']}.")
    print(f"Hands over the limit, sent on purpose and refused: {requests['refused']}.")
    for check in outcome.checks:
        print(f"{'FAIL' if check.problems else 'ok':<5}{check.name}: {check.counts}")
        for problem in check.problems[:_PROBLEMS_SHOWN]:
            print(f"       {problem}")
    if outcome.failed:
        print(f"The books and the logs are kept in {outcome.folder}.")


def _run(options, began):
    print(
        f"Set-up {options.setup}, seed {options.seed}: "
        f"{options.hands:,} hands on {options.tables} tables over {options.days} gaming days.",
        flush=True,
    )
    return drill.run(
        setup_name=options.setup,
        hands=options.hands,
        kill_count=options.kills,
        seed=options.seed,
        table_count=options.tables,
        day_count=options.days,
        careless=options.careless,
        keep=not options.careless,
        note=lambda text: print(f"{time.monotonic() - began:5.0f} s  {text}", file=sys.stderr),
    )


def main():
    options, began = _options(), time.monotonic()
    # As for Ctrl-C, so that the servers are stopped and the folder is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    outcome = drill.check_again(options.check_again) if options.check_again else _run(options, began)
    _print(outcome)
    print(f"{'FAILED' if outcome.failed else 'Passed'} in {time.monotonic() - began:.0f} s.")
    return bool(outcome.failed)


if __name__ == "__main__":
    sys.exit(main())

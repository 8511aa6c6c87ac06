"""Random sequences of everything that staff can do, against a model that shares no code with Pitbook.

With MODEL_SEEDS set, trays, seats, debts, every day's report and `reconcile` are compared after every action, refused
ones too. That takes about half a second an action:

    MODEL_SEEDS=100-103 MODEL_STEPS=300 pytest tests/model/test_random_floor.py -s

The default run is quicker. It compares trays, seats and debts after every action that is not refused, and the reports
and `reconcile` after every so many; MODEL_REPORT_EVERY=20 does the same for other seeds. Every sequence ends with the
tables closed, the boxes counted and everything compared. `-s` prints how often each thing happened.
"""

import os
from collections import Counter

from django.db import transaction

from tables.models import Box
from tests.model import actions, checks, goals, rules
from tests.model.driver import Driver

# (seed, actions, how often the reports are compared)
QUICK_RUN = [(3, 390, 40)]
# Played only while a goal is unmet, as one may be once a change to the actions has reshuffled the quick run.
SPARE = [(seed, 300, 40) for seed in range(1001, 1011)]


def sequences(seen):
    if "MODEL_SEEDS" in os.environ:
        first, _, last = os.environ["MODEL_SEEDS"].partition("-")
        steps, report_every = int(os.environ.get("MODEL_STEPS", 300)), int(os.environ.get("MODEL_REPORT_EVERY", 1))
        yield from ((seed, steps, report_every) for seed in range(int(first), int(last or first) + 1))
    else:
        yield from QUICK_RUN
        yield from (spare for spare in SPARE if goals.not_yet_seen(seen))


def say_that_nobody_played(driver):
    """This floor keys every bet. A box whose hands have all been voided is taken as rated until the pit boss says."""
    for code, number in Box.objects.filter(tracking=Box.Tracking.UNKEYED).values_list("table__code", "number"):
        driver.staff["boss"].post(f"/tables/{code}/boxes/{number}/tracking", tracking="bets")


def play(driver, steps, report_every):
    checked = 0
    for _ in range(steps):
        before = driver.posts
        driver.step()
        say_that_nobody_played(driver)
        if driver.posts > before or report_every == 1:
            checked += 1
            checks.check_tables(driver)
            checks.check_debts(driver)
            if checked % report_every == 0:
                checks.check_reports(driver, checked // report_every)
    actions.custody.close_the_floor(driver)
    say_that_nobody_played(driver)
    checks.check_tables(driver)
    checks.check_debts(driver)
    checks.check_everything(driver)


def test_the_books_agree_with_the_floor_whatever_happens_on_it(db, time_machine):
    seen = Counter()
    for seed, steps, report_every in sequences(seen):
        with transaction.atomic():
            driver = Driver(seed, time_machine, seen)
            try:
                play(driver, steps, report_every)
            except Exception as error:
                error.add_note("\n".join([f"Seed {seed}, after:", *driver.log[-25:]]))
                raise
            transaction.set_rollback(True)
        print(f"Seed {seed}: {steps} actions, {len(driver.log)} requests and unrecorded events.")

    print(*(f"{times:6} {what}" for what, times in sorted(seen.items())), sep="\n")
    assert "MODEL_SEEDS" in os.environ or goals.not_yet_seen(seen) == []


def test_the_models_own_rules_give_the_published_odds():
    ways = Counter()
    for ending, count in rules.ways_to_end().items():
        ways[ending.winner] += count

    assert ways == {"banker": 2_292_252_566_437_888, "player": 2_230_518_282_592_256, "tie": 475_627_426_473_216}

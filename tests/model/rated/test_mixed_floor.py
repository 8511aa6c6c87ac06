"""Random sequences on a floor of keyed and rated tables, against a model that shares no code with Pitbook.

Other sequences, compared more often, are played like this:

    MODEL_SEEDS=100-103 MODEL_STEPS=200 MODEL_REPORT_EVERY=5 pytest tests/model/rated -s
"""

import os
from collections import Counter

import pytest
from django.db import transaction

from tests.model.rated import actions, checks

# (seed, actions, how often everything is compared)
RUN = [(1, 200, 25)]
# Played only while a goal is unmet.
SPARE = [(seed, 150, 25) for seed in range(2, 12)]
GOALS = [
    *(do.__name__ for do in actions.ACTIONS),
    *(f"refusal {code}" for code in ("rating_open", "table_not_open", "table_not_rated", "table_rated")),
    *(f"a {kind} {how}" for kind in ("buy_in", "marker", "unpaid", "box_count") for how in ("corrected", "voided")),
    *(f"a day that is {basis}" for basis in ("rated", "mixed")),
    "a buy-in after its box was counted",
    "a hand with only its winner",
    "a rated box short",
    "a rating across two days",
    "a rating after its box was counted",
    "a rating closed with its table",
    "a recount",
    "a spot check",
    "an unkeyed box",
    "an unkeyed box answered",
    "ratings that overlap",
    "tracking changed between boxes",
    "unrated drop estimated",
]


def sequences(seen):
    if "MODEL_SEEDS" in os.environ:
        first, _, last = os.environ["MODEL_SEEDS"].partition("-")
        steps, check_every = int(os.environ.get("MODEL_STEPS", 200)), int(os.environ.get("MODEL_REPORT_EVERY", 1))
        yield from ((seed, steps, check_every) for seed in range(int(first), int(last or first) + 1))
    else:
        yield from RUN
        yield from (spare for spare in SPARE if not all(seen[goal] for goal in GOALS))


@pytest.mark.exhaustive
def test_the_books_agree_with_a_mixed_floor_whatever_happens_on_it(db, time_machine, monkeypatch):
    monkeypatch.setattr("reports.nightly.jobs.publish_reports", lambda: None)
    seen = Counter()
    for seed, steps, check_every in sequences(seen):
        with transaction.atomic():
            driver = actions.Driver(seed, time_machine, seen)
            try:
                for step in range(1, steps + 1):
                    driver.step()
                    if step % check_every == 0:
                        checks.check_all_so_far(driver)
                actions.close_the_floor(driver)
                checks.check_all_so_far(driver)
                checks.check_closed_floor(driver)
            except Exception as error:
                error.add_note("\n".join([f"Seed {seed}, after:", *driver.log[-40:]]))
                raise
            transaction.set_rollback(True)
        print(f"Seed {seed} leaves {[goal for goal in GOALS if not seen[goal]]}.")

    assert "MODEL_SEEDS" in os.environ or [goal for goal in GOALS if not seen[goal]] == []

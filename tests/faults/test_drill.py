from tests.faults import drill


def test_a_short_drill_loses_nothing_and_repeats_nothing(setup_name):
    kinds = {"embedded": 4, "postgres": 5}[setup_name]

    outcome = drill.run(setup_name=setup_name, hands=200, kill_count=kinds + 1, seed=1, table_count=3, day_count=2)

    assert [check for check in outcome.checks if check.problems] == []
    assert (len(outcome.kills), outcome.entries["hand"]) == (kinds, 200)
    assert outcome.requests["answers dropped"] > 0


def test_the_drill_catches_a_client_that_resends_a_hand_under_a_new_key(setup_name):
    outcome = drill.run(
        setup_name=setup_name, hands=60, kill_count=0, seed=1, table_count=2, day_count=1, careless=True
    )

    # The books agree with themselves, so only the model can tell.
    assert outcome.failed == [
        "acknowledged actions",
        "ledger entries",
        "hands, with their bets",
        "live totals",
        "reported totals",
        "answers",
    ], [check for check in outcome.checks if check.problems]

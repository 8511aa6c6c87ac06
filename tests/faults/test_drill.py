from tests.faults import checks, drill
from tests.faults.kills import HANG

KINDS = {
    *("hand_voided", "buy_in_voided", "fill_received", "fill_reversed", "credit_received", "restated", "amended"),
    *("marker_issued", "marker_repaid", "marker_voided", "written_off", "debt_settled"),
    *("rating_opened", "rating_changed", "rating_voided", "unpaid_commission", "import_finished"),
    *("approval_given", "approval_declined", "approval_withdrawn"),
    *("front_money_deposited", "front_money_withdrawn", "deposit_voided"),
    *("trip_opened", "chips_rolled", "chips_returned", "trip_settled"),
}
SITUATIONS = {
    *("corrections after the count", "corrections after the day's report", "shoes across a day's end"),
    *("bets in rolling chips", "importers killed part-way"),
}


def test_a_short_drill_loses_nothing_and_repeats_nothing(setup_name):
    kinds = {"embedded": 4, "postgres": 5}[setup_name]

    outcome = drill.run(setup_name=setup_name, hands=180, kill_count=kinds + 1, seed=1, table_count=3, day_count=2)

    assert [check for check in outcome.checks if check.problems] == []
    assert (len(outcome.faults), outcome.faults[HANG]) == (kinds + 1, 1)
    assert KINDS - outcome.entries.keys() == set()
    assert SITUATIONS - (+outcome.situations).keys() == set()
    assert outcome.requests["answers dropped"] > 0


def test_the_drill_catches_clients_that_resend_under_new_keys_and_a_log_imported_under_another_table(setup_name):
    outcome = drill.run(
        setup_name=setup_name, hands=60, kill_count=0, seed=1, table_count=2, day_count=1, careless=True
    )

    # The books agree with themselves, so only the model can tell.
    passed = [check.name for check in outcome.checks if not check.problems]
    assert passed == ["reconcile", "nightly reports", "journal lines", "answers", "services"], outcome.checks


def test_the_drill_catches_a_revision_that_would_post_its_journal_twice():
    lines = [{"day": "2026-03-14", "table": "BAC-1", "account": "tray", "debit": "25.00", "credit": "0.00"}]
    first = {"to": "2026-03-14", "journal": lines, "journal_to_post": lines}

    assert checks.journals([first, first | {"journal_to_post": []}]).problems == []
    assert checks.journals([first, first]).problems != []

"""Which tests each command runs, and in which order. A test is named here by the start of its id."""

import pytest

MARKERS = {
    "exhaustive": "the drill, outages, races, deployment, fuzzing and sweeps, which only `make test-all` runs",
    "slow": "needs a browser or more than half a second, so only `make test-all` runs it",
    "one_database": "cannot differ between databases or brokers, so CI does not repeat it on PostgreSQL and Redis",
}

_EXHAUSTIVE = (
    # The drill, outages and races.
    "tests/faults/",
    "tests/casino/pit/test_console_outbox.py",
    "tests/casino/pit/test_offline_reload.py",
    "tests/reports/nightly/test_races.py",
    "tests/tables/test_races.py",
    # Deployment. So is any test that starts an installation's own processes.
    "tests/casino/ops/test_deployment.py",
    "tests/casino/pit/test_webkit.py",
    # Fuzzing.
    "tests/casino/api/test_schema.py::test_schemathesis",
    "tests/casino/pit/test_awkward_input.py::test_every_",
    "tests/casino/pit/test_awkward_input.py::test_the_",
    "tests/casino/pit/test_awkward_input.py::test_first_run",
    "tests/casino/pit/test_console_machine.py",
    "tests/model/test_random_floor.py::test_the_books_agree",
    "tests/tables/corrections/test_law.py::test_a_floor_with_its_mistakes",
    # Sweeps of every page, link, figure or entry, and long runs.
    "tests/casino/pit/test_figure_links.py::test_the_entries_behind_every_figure",
    "tests/casino/pit/test_in_a_browser.py::test_every_page",
    "tests/casino/pit/test_on_a_phone.py::test_nothing_is_cut",
    "tests/casino/pit/test_roles.py::test_no_link",
    "tests/casino/pit/test_whole_shift.py::test_a_whole_shift",
    "tests/casino/simulation/test_trials.py::test_a_month",
    "tests/reports/nightly/test_old_days.py::test_a_changed_card",
    "tests/tables/corrections/test_every_entry.py",
)
_INSTALLATION_FIXTURES = {"embedded", "spare"}
# A browser test is about what the browser does, except for these, which are also about what the server stores.
_STORED_THROUGH_A_BROWSER = (
    "tests/casino/pit/test_console.py",
    "tests/casino/pit/test_console_commission.py",
    "tests/casino/pit/test_console_outbox.py",
    "tests/casino/pit/test_whole_shift.py",
)
_DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "configured", "spare", "setup_name"}


def _may_differ_on_postgres(item):
    if "browser" in item.fixturenames or item.nodeid.startswith("tests/casino/pit/test_webkit.py"):
        return item.nodeid.startswith(_STORED_THROUGH_A_BROWSER)
    # A `skipif` may be waiting for PostgreSQL.
    is_marked = item.get_closest_marker("django_db") or item.get_closest_marker("skipif")
    return is_marked or not _DATABASE_FIXTURES.isdisjoint(item.fixturenames)


def mark(item):
    if item.nodeid.startswith(_EXHAUSTIVE) or not _INSTALLATION_FIXTURES.isdisjoint(item.fixturenames):
        item.add_marker(pytest.mark.exhaustive)
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.slow)
    if not _may_differ_on_postgres(item):
        item.add_marker(pytest.mark.one_database)


def longest_first(item):
    """A sort key, so that no worker is left alone with a long test at the end, and each starts the browser once."""
    kinds = item.get_closest_marker("exhaustive"), "embedded" in item.fixturenames, "browser" in item.fixturenames
    return [not kind for kind in kinds]

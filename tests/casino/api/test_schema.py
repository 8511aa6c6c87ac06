"""The API against its own OpenAPI schema."""

import json
import os
from collections import Counter
from uuid import uuid4

import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks

from tests.support.cast import findings
from tests.support.full_day import DAY, import_a_hand, play_a_full_day
from tests.support.paths import DOCS

COMMITTED = DOCS / "openapi.json"
# For each operation, both of requests that fit the schema and of those that do not.
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "5"))
CONFORMANCE = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


def test_the_committed_schema_is_the_one_that_is_served(client):
    """After adding to the API, run `make schema`. Whatever its diff removes or narrows breaks someone's program."""
    assert json.loads(COMMITTED.read_text()) == client.get("/api/v1/schema").json()


def real_parts(floor):
    """For each part of a route, values that exist, so that a request gets past the lookup."""
    boss, fill = floor.boss, floor.boss.post("/tables/BAC-2/fills", chips={"100": 1})["id"]
    boss.post("/tables/BAC-2/ratings", patron="P1001", average_bet="100")
    kinds = {"entries": "", "hands": "hand", "buy-ins": "buy_in", "counts": "tray_counted"}
    kinds |= {"held-entries": "entry_held", "ratings": "rating_opened"}
    floor.cage.asks("/patrons", patron="P1001", credit_limit="60000")
    import_a_hand("BAC-7", boss)
    kinds |= {"approvals": "approval_asked", "imports": "import_begun", "trips": "trip_opened"}
    ids = {name: [entry["id"] for entry in boss.get("/entries", kind=kind)["entries"]] for name, kind in kinds.items()}
    ids |= {"slips": [fill], "debts": [debt["id"] for debt in boss.get("/debts")["debts"]]}
    boss.post("/patrons", patron="P9")
    ids["exclusions"] = [boss.post("/patrons/P9/exclusions", reason="Self-excluded")["id"]]
    floor.two.refused("seats/5/sit", patron="P9")
    ids["pit-calls"] = [call["id"] for call in boss.get("/pit-calls")["calls"]]
    ids["month"] = ["2026-02", "2026-03"]
    return ids | {"code": ["BAC-2", "BAC-1"], "seat": ["1", "2"], "number": [1], "card": ["P1001"], "day": [DAY]}


def test_schemathesis_finds_no_error_and_no_mismatch(clock, db, request, settings, tmp_path):
    settings.PITBOOK_HOME, settings.ALLOWED_HOSTS, settings.PITBOOK_RATE_LIMIT = tmp_path, ["*"], 10**6
    floor = play_a_full_day(clock)
    known, statuses = real_parts(floor), Counter()
    # As Django's own test client does, so that the test's transaction outlasts each request.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
        request.addfinalizer(lambda signal=signal: signal.connect(close_old_connections))
    load_all_checks()
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema", WSGIHandler())
    schema.config.generation.update(with_security_parameters=False)

    for result in schema.get_all_operations():
        operation = result.ok()
        roles = operation.definition.raw["description"].rpartition("Roles:")[2]
        staff = floor.boss if "pit boss" in roles else floor.cage if "cage" in roles else floor.auditor
        # Each operation starts from the same floor, and must leave books that reconcile.
        with transaction.atomic():
            before = statuses.copy()
            for mode in GenerationMode:
                try_out(operation, mode, staff, known, statuses)
            if operation.method == "post" and (statuses - before).keys() & {200, 201}:
                assert findings("--day", "2026-03-15", level="fault") == [], operation.label
            transaction.set_rollback(True)

    print(f"{statuses.total()} requests: {sorted(statuses.items())}")
    assert statuses.keys() >= {200, 400, 404, 409, 422}


def try_out(operation, mode, staff, known, statuses):
    @seed(int(os.environ.get("FUZZ_SEED", "1")))
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode), st.data())
    def check(case, data):
        for name in case.path_parameters or ():
            values = known[operation.path.split("/")[3] if name == "id" else name]
            if data.draw(st.integers(0, 4)) < 4:
                case.path_parameters[name] = data.draw(st.sampled_from(values))
        response = case.call(headers={"Authorization": f"Bearer {staff.token}", "Idempotency-Key": str(uuid4())})
        statuses[response.status_code] += 1
        case.validate_response(response, checks=CHECKS.get_by_names(CONFORMANCE))

    try:
        check()
    except Unsatisfiable:
        assert mode is GenerationMode.NEGATIVE  # An operation that takes nothing cannot be asked wrongly.

import json
import re
from datetime import timedelta

import pytest
from django.core.management.base import CommandError
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from casino.staff import idempotency
from casino.staff.models import ApiToken, IdempotencyKey
from tests.support.cast import BANKER_WINS, PLAYER_WINS, hand, run

pytestmark = pytest.mark.django_db

HANDS = "/tables/BAC-1/hands"


def me(token):
    return Client().get("/api/v1/me", headers={"Authorization": f"Bearer {token}"})


def test_add_staff_prints_a_working_token_and_stores_only_its_hash():
    token = run("add_staff", "陈美", "--role", "dealer").splitlines()[-1]

    assert me(token).json().items() >= {"name": "陈美", "role": "dealer"}.items()
    assert token not in str(list(ApiToken.objects.values()))


def test_a_name_is_taken_in_any_letter_case(dealer):
    with pytest.raises(CommandError, match="already a member of staff"):
        run("add_staff", "DEALER", "--role", "pit_boss")


def test_a_rotated_token_and_a_disabled_account_stop_at_once(dealer):
    fresh = run("change_staff", "dealer", "--new-token").strip()
    assert (me(dealer.token).status_code, me(fresh).status_code) == (401, 200)
    run("change_staff", "dealer", "--disable")
    assert me(fresh).status_code == 401


def test_a_stranger_gets_a_problem_and_a_challenge(client):
    response = client.get("/api/v1/tables")
    assert (response.status_code, response["Content-Type"]) == (401, "application/problem+json")
    assert response["WWW-Authenticate"].startswith("Bearer")
    assert response.json().keys() >= {"type", "title", "status", "detail", "code"}


def test_a_repeated_request_changes_nothing_and_gets_the_first_answer(game, dealer):
    game.sit(1)
    body = hand(BANKER_WINS, (1, "banker", "200"))
    first = dealer.send(HANDS, body, key="tablet-1")
    game.deal(BANKER_WINS, (1, "banker", "100"))

    again = dealer.send(HANDS, dict(reversed(body.items())), key="tablet-1")

    assert (again.status_code, again.content) == (201, first.content)
    assert again["Idempotent-Replayed"] == "true"
    assert game.owed() == {1: "15.00"}


def test_a_key_belongs_to_one_request_of_one_member_of_staff(game, dealer, boss):
    dealer.send(HANDS, hand(BANKER_WINS), key="k")

    assert dealer.send(HANDS, hand(PLAYER_WINS), key="k").json()["code"] == "idempotency_key_reused"
    assert dealer.send("/tables/BAC-1/shoe/end", key="k").status_code == 422
    assert boss.send(HANDS, hand(PLAYER_WINS), key="k").json()["number"] == 2


def test_a_refusal_does_not_use_up_its_key(game, dealer):
    body = hand(BANKER_WINS, (1, "banker", "200"))
    assert dealer.send(HANDS, body, key="k").status_code == 422
    game.sit(1)
    assert dealer.send(HANDS, body, key="k").status_code == 201


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": ""}, {"Idempotency-Key": "k" * 256}])
def test_a_post_needs_a_key(game, dealer, headers):
    response = dealer.client.post(
        f"/api/v1{HANDS}", hand(BANKER_WINS), content_type="application/json", headers=headers
    )
    assert response.status_code == 400
    assert game.state()["shoe"]["hands"] == 0


def test_a_hand_whose_key_cannot_be_stored_is_not_stored_either(game, dealer):
    def fail(execute, sql, *rest):
        if f"INSERT INTO {IdempotencyKey._meta.db_table}" in sql:
            raise OperationalError("the disk is full")
        return execute(sql, *rest)

    with connection.execute_wrapper(fail):
        assert dealer.send(HANDS, hand(BANKER_WINS)).status_code == 503
    assert game.state()["shoe"]["hands"] == 0


def test_after_30_days_a_repeat_gets_the_id_and_still_changes_nothing(game, dealer, time_machine):
    hand_id = dealer.send(HANDS, hand(BANKER_WINS), key="k").json()["id"]
    time_machine.move_to(timezone.now() + timedelta(days=31))
    idempotency.forget_old_answers()

    again = dealer.send(HANDS, hand(BANKER_WINS), key="k")

    assert (again.status_code, again.json()["result_id"]) == (409, hand_id)
    assert not IdempotencyKey.objects.exclude(answer=None).exists()
    assert game.state()["shoe"]["hands"] == 1


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 400, "not JSON"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        ("[]", 400, "must be a JSON object"),
        ('{"paid": "1", "paid": "2"}', 400, "'paid' is given twice"),
        ('{"payed": "1"}', 400, "'payed' is not a field here; the fields are: position, occurred_at, paid, chips_out"),
        ('{"paid": null}', 400, "paid: This field may not be null"),
        ('{"position": 1e999999999}', 400, "position"),
        ('{"position": Infinity}', 400, "position"),
        ('{"a":' * 9 + "1" + "}" * 9, 400, "nested more than 8"),
        ("[" * 100_000, 400, "nested more than 8"),
        (json.dumps({"paid": "1" * 300_000}), 413, "at most 262,144 bytes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_body_is_refused_with_its_cause(game, dealer, body, status, cause):
    game.sit(1)
    response = dealer.client.post(
        "/api/v1/tables/BAC-1/seats/1/leave", body, content_type="application/json", headers={"Idempotency-Key": "k"}
    )
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert game.owed() == {1: "0.00"}


@pytest.mark.parametrize("patron", ["a\0b", "\ud800", "", "x" * 65, "a\x1b[2Jb"])
def test_text_that_cannot_be_stored_is_refused(game, patron):
    assert game.refused("seats/1/sit", patron=patron)["status"] == 400


@pytest.mark.parametrize("path", ["/tables/NONE", "/tables/%00", "/hands/1" + "0" * 30, "/tables/", "/nothing"])
def test_what_is_not_there_is_a_problem_too(boss, path):
    response = boss.client.get(f"/api/v1{path}")
    assert (response.status_code, response["Content-Type"]) == (404, "application/problem+json")


def test_the_health_check_needs_no_token(client):
    assert client.get("/healthz").json() == {"status": "ok"}


@pytest.mark.slow
def test_the_schema_is_valid_and_its_page_loads_nothing_from_the_internet(client, tmp_path):
    run("spectacular", "--validate", "--fail-on-warn", "--file", str(tmp_path / "schema"))
    post_hand = client.get("/api/v1/schema").json()["paths"]["/api/v1/tables/{code}/hands"]["post"]
    assert "Idempotency-Key" in [parameter["name"] for parameter in post_hand["parameters"]]

    loaded = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/v1/docs").text)

    assert len(loaded) >= 3
    assert all(url.startswith("/") and client.get(url).status_code == 200 for url in loaded)

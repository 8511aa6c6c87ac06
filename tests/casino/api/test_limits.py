"""Size and rate. Other limits are tested beside what they limit."""

import io

import pytest

from tests.support.cast import BANKER_WINS, hand


class Unread(io.BytesIO):
    def read(self, *arguments):
        raise AssertionError("The body was read.")


def test_one_account_over_its_rate_waits_and_others_do_not(clock, settings, boss, dealer):
    settings.PITBOOK_RATE_LIMIT = 2
    answers = [boss.client.get("/api/v1/me") for _ in range(41)]

    assert [answer.status_code for answer in answers] == [200] * 40 + [429]
    assert (answers[-1].json()["code"], answers[-1]["Retry-After"]) == ("too_many_requests", "1")
    assert dealer.get("/me")["name"] == "dealer"
    clock("14 20:00:01")
    assert boss.get("/me")["name"] == "boss"


def test_strangers_are_limited_by_address_and_staff_at_that_address_are_not(clock, client, dealer, monkeypatch):
    monkeypatch.setattr("casino.staff.rate_limits.STRANGERS_A_SECOND", 1)
    guesses = [client.get("/api/v1/me", headers={"Authorization": f"Bearer {n}"}).status_code for n in range(21)]

    assert guesses == [401] * 20 + [429]
    assert client.get("/sign-in").status_code == 429
    assert client.get("/sign-in", REMOTE_ADDR="127.0.0.2").status_code == 200
    assert client.get("/sign-in", headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 429
    assert client.get("/healthz").status_code == 200
    assert dealer.get("/me")["name"] == "dealer"


@pytest.mark.parametrize(
    ("path", "length", "words"),
    [
        ("/api/v1/tables", 262_145, "262,144 bytes"),
        ("/floor/import", 21 * 2**20, "20 MB"),
        ("/sign-in", 10**30, "20 MB"),
    ],
)
def test_a_body_that_is_too_large_is_refused_unread(boss, path, length, words):
    answer = boss.client.generic("POST", path, CONTENT_LENGTH=str(length), **{"wsgi.input": Unread()})
    assert (answer.status_code, words in answer.text) == (413, True)


def test_a_body_sent_in_chunks_is_refused_and_not_taken_for_an_empty_one(game, dealer):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "banker", "200"))
    headers = {"Transfer-Encoding": "chunked", "Idempotency-Key": "k"}

    answer = dealer.client.generic("POST", "/api/v1/tables/BAC-1/seats/1/leave", headers=headers)

    assert (answer.status_code, game.owed()) == (411, {1: "10.00"})


def test_bets_a_hand_amounts_and_ranges_have_limits(game, boss):
    game.sit(1)
    assert "200" in game.refused("hands", **hand(BANKER_WINS, *[(1, "banker", "5")] * 201))["detail"]
    assert "100,000,000,000.00" in game.refused("seats/1/buy-in", amount="100000000000.01")["detail"]
    assert "ten years" in boss.client.get("/api/v1/reports/hold?from=2000-01-01&to=2026-01-01").json()["detail"]

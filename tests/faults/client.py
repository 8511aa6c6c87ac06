"""A tablet that sends each request again, with the same key, until it has an answer."""

import http.client
import json
import random
import time
from collections import Counter
from typing import NamedTuple

# Only a failure waits this long. One tablet may meet several kills in a row on a busy machine.
PATIENCE_SECONDS = 300
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 0.5
_PAGE = 200
# What a careless tablet sends once more when play is over, besides the hands that it resends.
_REPEATED = ("patrons", "deposits", "trips", "roll", "ratings", "marker-payments")


class Stopped(Exception):
    """Something else has failed, or time is up."""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: dict


class Client:
    """It loses `drop_share` of its answers, as on a bad network. A `careless` one resends hands under new keys."""

    def __init__(self, name, port, tokens, *, seed=0, drop_share=0.0, careless=False):
        self._name, self._tokens, self._drop_share, self._careless = name, tokens, drop_share, careless
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        self._rng, self._keys_made = random.Random(f"{seed} {name} network"), 0
        self.acknowledged_keys, self.server_errors, self.tally = [], [], Counter()
        self._firsts, self.stopped = {}, False

    def close(self):
        self._connection.close()

    def send(self, staff, path, body=None, key=None):
        """One attempt: a POST if it has a key. None if the connection failed."""
        headers = {"Authorization": f"Bearer {self._tokens[staff]}"}
        try:
            if key:
                headers |= {"Idempotency-Key": key, "Content-Type": "application/json"}
                self._connection.request("POST", f"/api/v1{path}", json.dumps(body).encode(), headers)
            else:
                self._connection.request("GET", f"/api/v1{path}", headers=headers)
            response = self._connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException):
            self.close()
            return None
        is_json = "json" in response.headers.get("Content-Type", "")
        return Reply(response.status, response.headers, json.loads(text) if is_json else {"detail": text})

    def get(self, staff, path):
        reply = self._until_answered(staff, path, None, lambda: None)
        assert reply.status == 200, f"GET {path} got {reply.body}"
        return reply.body

    def get_all(self, staff, name):
        """Every page of a list."""
        found = page = self.get(staff, f"/{name}?limit={_PAGE}")[name]
        while len(page) == _PAGE:
            page = self.get(staff, f"/{name}?limit={_PAGE}&before={page[-1]['id']}")[name]
            found = found + page
        return found

    def post(self, staff, path, **body):
        return self._post(staff, path, body, (200, 201))

    def ask(self, staff, path, **body):
        """The id of the request, which must wait for a second person."""
        return self._post(staff, path, body, (202,))["approval"]

    def repeat_carelessly(self):
        for staff, path, body in (self._firsts[route] for route in _REPEATED if route in self._firsts):
            self.send(staff, path, body, self._new_key())

    def _post(self, staff, path, body, statuses):
        key = self._new_key()
        self._firsts.setdefault(path.rpartition("/")[2], (staff, path, body))

        def key_for_attempt():
            nonlocal key
            key = self._new_key() if self._careless and path.endswith("/hands") else key
            return key

        reply = self._until_answered(staff, path, body, key_for_attempt)
        assert reply.status in statuses, f"POST {path} {body} got {reply.status} {reply.body}"
        if self._rng.random() < self._drop_share:
            first, reply = reply, self._until_answered(staff, path, body, key_for_attempt, dropped=True)
            self.tally["answers dropped"] += 1
            self.tally["answers changed"] += (reply.status, reply.body) != (first.status, first.body)
        self.acknowledged_keys.append(key)
        return reply.body

    def is_refused(self, staff, path, **body):
        key = self._new_key()
        reply = self._until_answered(staff, path, body, lambda: key)
        assert reply.status == 422, f"POST {path} {body} should be refused, and got {reply.body}"
        self.tally["refused"] += 1

    def _new_key(self):
        self._keys_made += 1
        return f"{self._name}/{self._keys_made}"

    def _until_answered(self, staff, path, body, key_for_attempt, *, dropped=False):
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, _PAUSE_SECONDS
        while cause := self._cause_to_retry(reply := self.send(staff, path, body, key_for_attempt()), path):
            self.tally["retry", cause] += 1
            assert time.monotonic() < deadline, f"{path} had no answer in {PATIENCE_SECONDS} s; last: {cause}."
            if self.stopped:
                raise Stopped
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self.tally["replayed after a kill"] += "Idempotent-Replayed" in reply.headers and not dropped
        return reply

    def _cause_to_retry(self, reply, path):
        if reply is None:
            return "no connection"
        if reply.status >= 500 and reply.status != 503:
            self.server_errors.append(f"{path} got {reply.status}: {reply.body}")
        if reply.status >= 500 or reply.status == 429 or reply.body.get("code") == "request_in_flight":
            return f"{reply.status} {reply.body.get('code')}"
        return None

"""Dealers and pit bosses, over HTTP on loopback. Each run stops by itself."""

import http.client
import json
import random
import threading
import time
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from benchmarks import play
from benchmarks.timing import require

FLOOR_REFRESH_SECONDS = 4


def _connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=60)


class Dealer:
    """A tablet, which keeps its connection."""

    def __init__(self, code: str, token: str) -> None:
        self._code, self._token, self._requests = code, token, play.requests_of(random.Random(code))
        self._next, self._lock, self._link = next(self._requests), threading.Lock(), _connect(0)

    def connect(self, port: int) -> None:
        self._link.close()
        self._link = _connect(port)

    def deal(self) -> float | None:
        """Sends its next request. Returns when a hand was acknowledged; None for a change of shoe."""
        with self._lock:
            path, body = self._next
            headers = {"Authorization": self._token, "Idempotency-Key": str(uuid.uuid4())}
            headers["Content-Type"] = "application/json"
            self._link.request("POST", f"/api/v1/tables/{self._code}/{path}", json.dumps(body).encode(), headers)
            answer = self._link.getresponse()
            text, at = answer.read(), time.perf_counter()
            require(answer.status < 300, f"{self._code} got {answer.status}: {text[:300]!r}")
            self._next = next(self._requests)
            return at if path == "hands" else None


def dealers_of(tokens: dict[str, str]) -> list[Dealer]:
    return [Dealer(code, token) for code, token in tokens.items()]


def flat_out(port: int, dealers: list[Dealer], seconds: float) -> float:
    """Hands a second, with every dealer sending back to back, after two seconds' warm-up."""
    start = time.perf_counter() + 2

    def deal(dealer: Dealer) -> int:
        dealer.connect(port)
        dealt = 0
        while time.perf_counter() < start + seconds:
            dealt += start <= (dealer.deal() or 0) < start + seconds
        return dealt

    with ThreadPoolExecutor(len(dealers)) as pool:
        return sum(pool.map(deal, dealers)) / seconds


class Waits(NamedTuple):
    hands: list[float]
    pages: list[float]


def _watch_floor(port: int, cookie: str, first: float, until: float) -> list[tuple[float, float]]:
    looks, due = [], first
    with closing(_connect(port)) as link:
        while due < until:
            time.sleep(max(0, due - time.perf_counter()))
            link.request("GET", "/floor", headers={"Cookie": cookie, "HX-Request": "true"})
            answer = link.getresponse()
            require(answer.status == 200 and b"Tables open" in answer.read(), "the floor page failed")
            looks.append((due, time.perf_counter() - due))
            due += FLOOR_REFRESH_SECONDS
    return looks


def paced(
    port: int, dealers: list[Dealer], *, rate: float, seconds: float, evenly: bool, cookie: str = "", pages: int = 0
) -> Waits:
    """Hands fall due `evenly` or at random, whether or not earlier ones are done. A wait runs from when it was due."""
    chance, begun = random.Random(1), time.perf_counter()
    hands: list[tuple[float, Future[float | None]]] = []
    start = begun + 2 * FLOOR_REFRESH_SECONDS
    for dealer in dealers:
        dealer.connect(port)
    with ThreadPoolExecutor(pages + 50) as pool:
        firsts = [begun + FLOOR_REFRESH_SECONDS * page / pages for page in range(pages)]
        watchers = [pool.submit(_watch_floor, port, cookie, first, start + seconds) for first in firsts]
        due = begun
        while (due := due + (1 / rate if evenly else chance.expovariate(rate))) < start + seconds:
            time.sleep(max(0, due - time.perf_counter()))
            hands.append((due, pool.submit(dealers[len(hands) % len(dealers)].deal)))
    answered = [(due, future.result()) for due, future in hands]
    return Waits(
        [at - due for due, at in answered if at and due >= start],
        [wait for watcher in watchers for due, wait in watcher.result() if due >= start],
    )

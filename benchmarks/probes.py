"""What is measured from inside Pitbook: `python -m benchmarks.probes NAME JSON`. Prints JSON."""

import json
import random
import sys
import tracemalloc
import uuid
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

import django

django.setup()

from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402

from benchmarks import play  # noqa: E402
from benchmarks.timing import Work, median_seconds, rate_of, require, seconds_for  # noqa: E402
from casino.core.days import Days  # noqa: E402
from casino.staff import (  # noqa: E402
    accounts,
    idempotency,
)
from casino.staff.models import User  # noqa: E402
from casino.staff.roles import Role  # noqa: E402
from reports.models import Night  # noqa: E402
from reports.nightly import jobs, schedule  # noqa: E402
from tables import overview  # noqa: E402
from tables.api.hands import deal_hand  # noqa: E402
from tables.models import Patron, Table  # noqa: E402
from tables.play import shoes  # noqa: E402
from tables.play.hands import BetRequest  # noqa: E402
from tables.transaction import find_table, table_transaction  # noqa: E402


def _client(user: User) -> Client:
    return Client(headers={"Authorization": f"Bearer {accounts.issue_token(user=user)}", "Host": "127.0.0.1"})


def _post(client: Client, path: str, **body: Any) -> Any:
    answer = client.post(f"/api/v1{path}", body, "application/json", headers={"Idempotency-Key": uuid.uuid4().hex})
    require(answer.status_code < 300, answer.content.decode())
    return answer.json()


def open_floor(tables: int) -> dict[str, Any]:
    """Tables T1, T2… each with a dealer, seven known patrons and a shoe. Returns the tokens and a sign-in."""
    boss = accounts.add_staff(name="boss", role=Role.PIT_BOSS)
    pit, tokens = _client(boss), {}

    for code in (f"T{number}" for number in range(1, tables + 1)):
        if not Table.objects.filter(code=code).exists():
            _post(pit, "/tables", code=code, kind="mini", min_bet="5", max_bet="5000")
        opener = _post(pit, f"/tables/{code}/open", chips={"1000": 5000})
        dealer = _client(accounts.add_staff(name=f"dealer of {code}", role=Role.DEALER))
        _post(dealer, f"/counts/{opener['id']}/sign")
        for seat in range(1, play.SEATS + 1):
            _post(dealer, f"/tables/{code}/seats/{seat}/sit", patron=f"{code}-{seat}", buy_in="100000")
        _post(dealer, f"/tables/{code}/shoe/start")
        tokens[code] = dealer.defaults["HTTP_AUTHORIZATION"]
    pit.force_login(boss)
    return {"tokens": tokens, "cookie": f"sessionid={pit.cookies['sessionid'].value}"}


def _hands(code: str, *, bets: int = play.SEATS) -> Iterator[Work]:
    """Each as the API's own handler enters it, under an idempotency key."""
    dealer, chance = accounts.find_staff(f"dealer of {code}"), random.Random(1)

    def enter(player: Any, banker: Any, placed: list[BetRequest]) -> None:
        def act() -> idempotency.Answer:
            done = deal_hand.handler(dealer, code, player_cards=player, banker_cards=banker, bets=placed)
            return idempotency.Answer({"id": done.entry_id}, done.entry_id)

        idempotency.once(user=dealer, key=str(uuid.uuid4()), request=[player, banker, placed], act=act)

    while True:
        with table_transaction(code, dealer) as tx:
            shoes.end_shoe(tx)
            shoes.start_shoe(tx)
        for player, banker, _ in play.shoe_of(chance):
            wanted = play.bets_of(chance, bets)
            yield partial(enter, player, banker, [BetRequest(str(1 + s % 7), w, 100 * x) for s, w, x in wanted])


def hand_rate(seconds: float) -> float:
    return rate_of(_hands("T1"), seconds)


def queries_a_hand(bets: int) -> int:
    """The most in a shoe, BEGIN and COMMIT included, after the first hand has read what a process keeps."""
    counts = []
    for _, enter in zip(range(play.HANDS_A_SHOE), _hands("T1", bets=bets), strict=False):
        with CaptureQueriesContext(connection) as queries:
            enter()
        counts.append(len(queries))
    return max(counts[1:])


def balance() -> float:
    return median_seconds(partial(overview.tray_minor, find_table("T1")), 1000)


def one_night() -> float:
    """The last day of the imported history, checked and reported afresh."""
    schedule.redo(Night.objects.filter(done__gt=0).latest("day").day)
    return seconds_for(lambda: require(len(jobs.run_due_work()) == 1, "the night gave no report"))


def regular_at_play(card: str) -> None:
    """Deal a shoe to the patrons of T1, and rate one of them at a new table, R1, as well."""
    for _, enter in zip(range(play.HANDS_A_SHOE), _hands("T1"), strict=False):
        enter()
    pit = _client(accounts.find_staff("boss"))
    _post(pit, "/tables", code="R1", kind="mini", tracking="ratings", min_bet="5", max_bet="5000")
    _post(pit, "/tables/R1/open", chips={"1000": 5000})
    _post(pit, "/tables/R1/buy-ins", patron=card, amount="1000")
    _post(pit, "/tables/R1/ratings", patron=card, average_bet="100")


def patron_pages(regular: str, casual: str) -> dict[str, Any]:
    """Each page's median time, and the most that Python allocates for it, with the regular's whole statement."""
    pit = Client(headers={"Host": "127.0.0.1"})
    pit.force_login(accounts.find_staff("boss"))
    long, short = (Patron.objects.get(card=card) for card in (regular, casual))
    year_ago = Days().today().day - timedelta(days=365)
    pages = {
        "Search for a name": f"/patrons?q={short.name}",
        "Search that most match": "/patrons?q=a",
        "Search that nobody matches": "/patrons?q=nobody",
        "A supervisor's search": "/rate/find?q=a",
        "A casual patron's page": f"/patrons/{short.pk}",
        "The regular's page": f"/patrons/{long.pk}",
        "A casual patron's statement, for all time": f"/patrons/{short.pk}/statement?first=2000-01-01",
        "The regular's statement, for a year": f"/patrons/{long.pk}/statement?first={year_ago}",
        "The regular's statement, for all time": f"/patrons/{long.pk}/statement?first=2000-01-01",
    }
    found = {"statement": pit.get(f"/api/v1/patrons/{regular}/statement?from=2000-01-01").json()}
    for work, url in pages.items():
        require(pit.get(url).status_code == 200, f"{url} did not open")
        seconds = median_seconds(partial(pit.get, url), 5)
        tracemalloc.start()
        pit.get(url)
        found[work] = seconds, tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
    return found


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))

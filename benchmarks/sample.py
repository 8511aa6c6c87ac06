"""Playing a mixed floor's day, and measuring on its copies: `python -m benchmarks.sample NAME JSON`. Prints JSON.

The clock is set, so that every run has the same play and the same months.
"""

import json
import sys
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

import django
import time_machine

django.setup()

from django.conf import settings  # noqa: E402
from django.db import connection, connections, transaction  # noqa: E402
from django.db.models import Count  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402

from benchmarks import copying  # noqa: E402
from benchmarks.addresses import DAY, addresses  # noqa: E402
from benchmarks.timing import seconds_for  # noqa: E402
from casino.core.db.database import make_ready  # noqa: E402
from casino.simulation import demo  # noqa: E402
from casino.simulation.floor import SimulatedFloor  # noqa: E402
from casino.staff import accounts, rate_limits  # noqa: E402
from reports import floor as overviews  # noqa: E402
from reports.hold.report import hold_report  # noqa: E402
from reports.hold.scope import Scope  # noqa: E402
from reports.months.closed import Month  # noqa: E402
from reports.months.report import read_month  # noqa: E402
from reports.nightly.jobs import run_due_work  # noqa: E402
from reports.schema import as_json  # noqa: E402
from tables.credit import debts  # noqa: E402
from tables.models import Patron  # noqa: E402
from tests.support.cast import Game, Staff  # noqa: E402
from tests.support.full_day import play_a_full_day  # noqa: E402
from tests.tables.files.records.office import upload  # noqa: E402

_ROLES = ("pit_boss", "cage", "auditor")
_ROUNDS, _ROUNDS_IF_OVER = 3, 10
_ROWS_READ = """
SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class WHERE relnamespace = 'public'::regnamespace"""

settings.ALLOWED_HOSTS = ["testserver"]
_clock = time_machine.travel(0).start()


def _move_to(moment: str) -> None:
    """Set the clock as the tests' stories do, which are in March 2026."""
    _clock.move_to(datetime.fromisoformat(f"2026-03-{moment}").replace(tzinfo=UTC))


def _morning_after(day: str, hour: int = 12) -> None:
    _clock.move_to(datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(days=1, hours=hour))


def _simulated(day: str, **floor: Any) -> SimulatedFloor:
    _morning_after(day, -18)
    make_ready(migrate=True)
    copying.start_ids_at(connection.connection, copying.FIRST_ID)
    _morning_after(day, 6)
    simulated = SimulatedFloor(days=1, seed=1, **floor)
    simulated.play()
    return simulated


def play_one_day(day: str, floor: dict[str, int]) -> None:
    _simulated(day, **floor)
    run_due_work()


def month_and_year(day: str) -> dict[str, Any]:
    _morning_after(day)
    last = date.fromisoformat(day)
    month, year = partial(read_month, Month.of(last)), partial(hold_report, Scope(last.replace(month=1, day=1), last))
    found = {"journal": as_json(month().journal), "totals": year()["totals"]}
    return found | {"month": min(seconds_for(month) for _ in range(2)), "year": seconds_for(year)}


def play_every_kind() -> dict[str, str]:
    """Play a day that leaves every kind of record, open the next, and return the address of each page."""
    floor = _simulated(DAY, tables=1, rated=1, other_games=2, premium=1, hands_a_day=150)
    _move_to("14 19:00")
    clerk = Staff("clerk", "pit_boss")
    for debt in debts.open_debts().filter(party=None, balance_minor__gt=0):
        clerk.post(f"/debts/{debt.pk}/write-off", reason="Unknown")
    upload("patrons", "patron,name\n" + "".join(f"NEW{n},New {chr(65 + n) * 4}\n" for n in range(10)), clerk)
    clerk.post("/patrons/NEW0/exclusions", reason="Asked to be")
    cast = play_a_full_day(_move_to)
    run_due_work()

    # What follows is under way, and so is not copied.
    copying.start_ids_at(connection.connection, 2 * copying.FIRST_ID)
    _morning_after(DAY)
    boss, cage = cast.boss, cast.cage
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    demo.add_people(floor.staff)
    demo.LiveFloor(floor)
    visits = Patron.objects.filter(credit_limit_minor__gt=0, card__startswith="SIM").annotate(n=Count("positions"))
    card = visits.latest("n", "pk").card
    Game("SPARE", boss, boss).start().close()
    cage.post("/cage/opening-markers", patron=card, amount="100")
    cage.post(f"/slips/{boss.post('/tables/SIM-2/fills', chips={'100': 8})['id']}/issue")
    boss.post("/tables/BAC-1/opening-ious", patron=card, amount="15")
    cast.two.do("held-entries", key="waits", route="shoe/burn", request={"unseen": 1}, cause="unanswered")
    cast.two.do("deal/start", bets=[{"seat": 1, "on": "banker", "amount": "10"}])
    cast.two.refused("seats/3/sit", patron="SIM-X1")
    boss.post("/tables/SIM-2/ratings", patron="P1001", average_bet="100")
    cage.post(f"/trips/{cage.post('/trips', patron=card, rolling_commission='1.1%')['id']}/roll", amount="900")
    cage.asks("/patrons", patron=card, credit_limit="9000000")
    return addresses(card)


class _Reader:
    """Opens pages on one database, as the first role that may."""

    def __init__(self, database: str) -> None:
        self._connection = connections.create_connection("default")
        self._connection.settings_dict = self._connection.settings_dict | {"NAME": database}
        self._clients = [Client(raise_request_exception=False) for _ in _ROLES]
        self._turn()
        for client, role in zip(self._clients, _ROLES, strict=True):
            client.force_login(user := accounts.find_staff(role))
            client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {accounts.issue_token(user=user)}"

    def _turn(self) -> None:
        connections["default"] = self._connection
        rate_limits.forget_all()
        # As if every table had dealt a hand since the last look.
        overviews._last_seen.clear()

    def first_look(self, address: str) -> dict[str, Any]:
        """Count a page's queries and the rows that they read, or give the status with which it `failed`."""
        for client in self._clients:
            self._client = client
            self._turn()
            if (answer := self._client.get(address)).status_code != 403:
                break
        if answer.status_code not in (200, 302):
            return {"failed": answer.status_code}
        self._turn()
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL max_parallel_workers_per_gather = 0")
            (before,) = cursor.execute(_ROWS_READ).fetchone()
            with CaptureQueriesContext(self._connection) as queries:
                self._client.get(address)
            return {"queries": len(queries), "rows": cursor.execute(_ROWS_READ).fetchone()[0] - before}

    def seconds(self, address: str) -> float:
        self._turn()
        return seconds_for(partial(self._client.get, address))


def time_pages(addresses: dict[str, str], longer: str, target: float) -> dict[str, list[dict[str, Any]]]:
    """Open each page on both databases in turn, and keep its best time. One near the target gets more turns."""
    _morning_after(DAY)
    readers, found = [_Reader(connection.settings_dict["NAME"]), _Reader(longer)], {}
    for route, address in addresses.items():
        looks, laps = [reader.first_look(address) for reader in readers], list[list[float]]()
        found[f"/{route}"] = looks
        if any("failed" in look for look in looks):
            continue
        while len(laps) < _ROUNDS_IF_OVER:
            laps.append([reader.seconds(address) for reader in readers])
            short, long = map(min, zip(*laps, strict=True))
            if len(laps) >= _ROUNDS and long / short < (1 + target) / 2:
                break
        found[f"/{route}"] = [look | {"seconds": best} for look, best in zip(looks, (short, long), strict=True)]
    return found


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))

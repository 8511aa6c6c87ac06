"""In each story the gaming day turns during the outage, so that both the dealer and the nightly job meet it."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from threading import Event

import psutil
import psycopg
import pytest
import redis

from casino.core.db.postgresql.base import WatchedConnection
from tests.casino.ops.installation import get
from tests.faults import checks, disks
from tests.faults.client import Client
from tests.faults.clock import day_after
from tests.faults.services import Postgres
from tests.faults.setups import SETUPS, OnPostgres, scratch_folder
from tests.faults.table import Table, staff_for

UNAVAILABLE = "retry", "503 database_unavailable"
NIGHT_WORK_FAILED = "raised unexpected|Message Error|could not be written"


@contextmanager
def after_one_day(setup):
    with setup:
        setup.start(staff_for(["BAC-1"]))
        with closing(Client("BAC-1", setup.port, setup.tokens)) as client:
            table = Table("BAC-1", client, seed=1)
            table.play_day(day_after(0), hands=5)
            # The worker has been at work, so that the outage breaks connections that exist.
            setup.worker.until(lambda: setup.query("SELECT 1 FROM reports_bookcursor"))
            yield table


@pytest.fixture
def folder():
    with scratch_folder() as folder:
        yield folder


@pytest.fixture
def on_postgres(setup_name, folder):
    if setup_name != "postgres":
        pytest.skip("It runs when DATABASE_URL names PostgreSQL.")
    return OnPostgres(folder)


@contextmanager
def down(service):
    service.kill()
    try:
        yield
    finally:
        service.start()


@contextmanager
def stopped(process):
    """The process and its children hang, while the kernel still acknowledges their packets."""
    process.suspend()
    family = [process, *process.children()]
    try:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.suspend()
        yield
    finally:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.resume()


@contextmanager
def worker_holding_messages(setup):
    """Its processes wait for a lock, so the messages that follow stay with it, unacknowledged."""
    with psycopg.connect(setup.database.url) as database, redis.Redis.from_url(setup.broker.url) as broker:
        database.execute("LOCK TABLE reports_bookcursor")
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
        setup.worker.until(lambda: len(setup.query(waiting)) == 2 and broker.hlen("unacked"))
        yield


def deal_through(outage, setup, table, meanwhile=lambda: None):
    """Play the second day. The outage ends once the dealer has had a 503 and the nightly job has failed."""
    over = Event()

    def play():
        table.open(day_after(1))
        while not over.is_set():
            table.play_hand()
        table.close()

    with ThreadPoolExecutor(1) as pool:
        try:
            with outage:
                setup.clock.begin(day_after(1))
                playing = pool.submit(play)
                setup.web.until(lambda: table.client.tally[UNAVAILABLE] or playing.done())
                setup.worker.until(lambda: re.search(NIGHT_WORK_FAILED, setup.worker.log()))
                meanwhile()
        finally:
            over.set()
        playing.result()
    assert retries_of(table) == {UNAVAILABLE}


def retries_of(table):
    return {key for key in table.client.tally if key[0] == "retry"}


def problems_after_two_days(setup, table):
    days = [day_after(0), day_after(1)]
    setup.clock.begin(day_after(2))
    setup.worker.until(lambda: checks.night_work_is_done(setup, days[-1]))
    return [check for check in checks.check_all(setup, [table], days) if check.problems]


def test_dealers_keep_dealing_while_the_broker_is_down_and_the_report_follows(on_postgres):
    setup = on_postgres
    with after_one_day(setup) as table:
        with worker_holding_messages(setup):
            setup.broker.kill()
            setup.worker.until(lambda: "Cannot connect to redis" in setup.worker.log())

        setup.clock.begin(day_after(1))
        table.play_day(day_after(1), hands=20)
        assert retries_of(table) == set()
        assert get(setup.port, "/healthz")[0] == 200

        setup.broker.start()
        assert problems_after_two_days(setup, table) == []


def test_with_the_database_down_the_api_says_to_retry_and_all_recovers_unaided(on_postgres):
    setup = on_postgres

    def answers_are_clear():
        with closing(Client("another tablet", setup.port, setup.tokens)) as client:
            reply = client.send("boss", "/tables/BAC-1/shoe/end", {}, key="never acknowledged")
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
        assert "Send the request again, with the same key." in reply.body["detail"]
        setup.web.until(lambda: get(setup.port, "/healthz")[0] == 503)

    with after_one_day(setup) as table:
        deal_through(down(setup.database), setup, table, answers_are_clear)
        assert problems_after_two_days(setup, table) == []


SLOW_COMMITS = """
CREATE TABLE slow AS SELECT 1;
CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    WHILE EXISTS (SELECT FROM slow) LOOP PERFORM pg_sleep(0.1); END LOOP;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON tables_hand INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION linger()
"""
LONG_COMMIT = (
    "SELECT 1 FROM pg_stat_activity WHERE query = 'COMMIT' AND now() - query_start > '12s' AND state = 'active'"
)


def test_with_the_database_hung_the_api_says_to_retry_and_a_commit_with_no_answer_is_booked_once(on_postgres):
    setup = on_postgres

    def ask(number):
        with closing(Client(f"tablet {number}", setup.port, setup.tokens)) as client:
            return client.send("boss", "/tables/BAC-1/shoe/end", {}, key=f"never acknowledged {number}").status

    with after_one_day(setup) as table, ThreadPoolExecutor(101) as pool:
        setup.clock.begin(day_after(1))
        table.open(day_after(1))
        with psycopg.connect(setup.database.url, autocommit=True) as database:
            database.execute(SLOW_COMMITS)
            dealing = pool.submit(table.play_hand)
            setup.web.until(lambda: database.execute(LONG_COMMIT).fetchall())
            assert retries_of(table) == set(), "Slow work was taken for a hang."

            with stopped(setup.database.process):
                setup.web.until(lambda: table.client.tally[UNAVAILABLE])
                # There are eight threads. If each request waited for the database in turn, these would time out.
                assert set(pool.map(ask, range(400))) == {503}
                assert [get(setup.port, path)[0] for path in ("/healthz", "/readyz", "/livez")] == [503, 503, 200]
                setup.worker.until(lambda: "raised unexpected: OperationalError" in setup.worker.log())
            database.execute("DELETE FROM slow")

        dealing.result()
        assert table.client.tally["replayed after a kill"] == 1
        setup.web.until(lambda: get(setup.port, "/healthz")[0] == 200)
        table.close()
        assert problems_after_two_days(setup, table) == []


def test_a_connection_that_alone_hangs_is_given_up_but_slow_work_on_a_full_server_is_not(on_postgres, monkeypatch):
    monkeypatch.setattr(WatchedConnection, "patience_seconds", 0)
    with closing(Postgres(on_postgres.folder / "postgres", on_postgres.folder)) as server:
        server.start()
        with closing(WatchedConnection.open(conninfo=server.url)) as connection:
            connection.autocommit = True
            connection.execute("CREATE ROLE lone LOGIN CONNECTION LIMIT 1")
            with closing(WatchedConnection.open(conninfo=server.url, user="lone")) as lone:
                assert lone.execute("SELECT 1 FROM pg_sleep(5)").fetchall() == [(1,)]

            with stopped(psutil.Process(connection.info.backend_pid)), pytest.raises(psycopg.OperationalError):
                connection.execute("SELECT 1")
            assert connection.closed


def test_with_the_disk_full_the_api_says_to_retry_and_all_recovers_once_there_is_room(setup_name, folder):
    with disks.small_disk(folder / "disk") as disk:
        if not disk and (setup_name == "postgres" or not hasattr(psutil, "RLIMIT_FSIZE")):
            pytest.skip("It needs the right to mount a tmpfs.")
        setup = SETUPS[setup_name](folder, disk)

        def health():
            return get(setup.port, "/healthz")[0]

        with after_one_day(setup) as table:
            outage = disks.filled(disk) if disk else disks.files_limited(setup.web)
            deal_through(outage, setup, table, lambda: setup.web.until(lambda: health() == 503))
            setup.web.until(lambda: health() == 200)
            assert problems_after_two_days(setup, table) == []

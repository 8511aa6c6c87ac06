import json
import shelve
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.casino.ops.installation import eventually, free_port, get, is_alive, post
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, PLAYER_WINS, TIE, hand

ONE_HAND = "time,table,player_cards,banker_cards,seat,bet,amount\n2026-03-14 20:01:10,BAC-1,K 6,4 5,1,banker,200.00\n"


def import_one_hand(installation):
    (installation.folder / "hands.csv").write_text(ONE_HAND)
    installation.output("import_hands", "hands.csv")
    return installation.home / "reports" / "hold-2026-03-14-r1.json"


def test_beat_and_a_worker_make_the_report_with_nobody_asking_and_sigterm_leaves_nothing(configured):
    report = import_one_hand(configured.migrated())
    assert not report.exists()

    server = configured.serve()
    server.until(report.exists)
    totals = json.loads(report.read_text())["totals"]
    assert (totals["hands"], totals["actual_win"], totals["commission_assessed"]) == (1, "-190.00", "10.00")

    port, family = server.port(), server.descendants()
    assert all(server.child(name) for name in ("gunicorn", "worker", "beat"))
    assert server.stop() == 0
    eventually(lambda: not any(map(is_alive, family)))
    assert get(port, "/healthz") is None
    assert "starting it again" not in server.notes()
    assert "Traceback" not in server.notes()
    assert sorted(path.name for path in configured.folder.iterdir()) == ["hands.csv", "home"]


def test_killed_children_are_restarted_and_none_outlives_a_killed_supervisor(configured):
    # This is also the test of a first start, at which `serve` migrates either kind of database.
    server = configured.serve()
    port = server.port()
    assert get(port, "/healthz")[0] == 200

    for name in ("worker", "gunicorn"):
        killed = server.child(name)
        its_own = killed.children(recursive=True)
        killed.kill()
        server.until(lambda name=name, killed=killed: server.child(name) not in (None, killed))
        server.until(lambda its_own=its_own: not any(map(is_alive, its_own)))
    assert "The worker was ended by signal 9" in server.notes()
    assert get(port, "/healthz")[0] == 200

    family = server.descendants()
    server.process.kill()
    eventually(lambda: not any(map(is_alive, family)))
    assert get(port, "/healthz") is None


def test_the_web_server_serves_while_the_broker_is_down(embedded):
    # Bound but not listening, so that nothing else can take the port.
    with socket.socket() as broker:
        broker.bind(("127.0.0.1", 0))
        server = embedded.migrated().serve(CELERY_BROKER_URL=f"redis://127.0.0.1:{broker.getsockname()[1]}/0")
        server.until_it_says("Cannot connect to redis")
        assert get(server.port(), "/healthz")[0] == 200
        assert get(server.port(), "/healthz", Host="elsewhere.example")[0] == 400
        assert server.stop() == 0


def test_gunicorn_the_worker_and_beat_run_on_their_own_past_broken_files(embedded):
    queue = embedded.home / "broker"
    queue.mkdir(parents=True)
    (queue / "1_empty.celery.msg").touch()
    (queue / "2_half.celery.msg").write_text('{"body": "W1tdLCB7')
    with shelve.open(str(embedded.home / "beat-schedule")) as schedule:
        schedule.dict[b"entries"] = b""
    port, celery = free_port(), (sys.executable, "-m", "celery", "--app", "casino.celery")

    web = embedded.start(sys.executable, "-m", "gunicorn", "casino.wsgi", f"-b127.0.0.1:{port}", "--no-control-socket")
    assert web.until(lambda: get(port, "/healthz"))[0] == 200
    report = import_one_hand(embedded)
    embedded.start(*celery, "beat")
    worker = embedded.start(*celery, "worker", "--concurrency=1")

    worker.until(report.exists)
    assert worker.notes().count("Dropped a message that could not be read.") == 2


def test_a_taken_port_is_named_before_any_database_is_made(embedded):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bind = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"{bind} is already in use" in embedded.refusal("serve", "--bind", bind)
    assert not (embedded.home / "pitbook.sqlite3").exists()


@pytest.mark.parametrize("command", ["serve", "demo"])
def test_a_malformed_bind_is_answered_with_an_example(embedded, command):
    result = embedded.run(command, "--bind", "8000")
    assert result.returncode == 2
    assert "'8000' is not HOST:PORT; write it like 127.0.0.1:8000" in result.stderr


def test_two_servers_with_a_worker_each_share_one_database_and_agree_with_one(configured, spare):
    if "DATABASE_URL" not in configured.environment:
        pytest.skip("This needs DATABASE_URL to be PostgreSQL.")

    def play(installation, homes):
        """Each table's requests go to the servers in turn, and every one is sent to them all."""
        token = installation.migrated().output("add_staff", "boss", "--role", "pit_boss").split()[-1]
        log = "".join(f"2026-03-{day} 20:00,LOG-{n},K 6,4 5,1,banker,{n}0\n" for day in (13, 14) for n in range(1, 7))
        (installation.folder / "hands.csv").write_text(ONE_HAND.splitlines(keepends=True)[0] + log)
        installation.output("import_hands", "hands.csv")
        servers = [installation.serve(PITBOOK_HOME=home) for home in homes]
        ports = [server.port() for server in servers]

        def deal(code):
            requests = [("/tables", {"code": code, "kind": "mini", "min_bet": "5", "max_bet": "500"})]
            requests += [(f"/tables/{code}/open", {"chips": OPENING_CHIPS}), (f"/tables/{code}/shoe/start", {})]
            requests += [(f"/tables/{code}/seats/1/sit", {"patron": "P1001"})]
            for n, cards in enumerate([BANKER_WINS, PLAYER_WINS, TIE] * 5):
                requests.append((f"/tables/{code}/hands", hand(cards, (1, "banker", f"{10 + n}"))))
            for n, (path, body) in enumerate([*requests, (f"/tables/{code}/shoe/end", {})]):
                answers = [post(ports[(n + k) % len(ports)], token, path, body, f"{code} {n}") for k in range(2)]
                assert answers[0] == answers[1]

        with ThreadPoolExecutor(4) as dealers:
            list(dealers.map(deal, "ABCD"))

        def read(path):
            return json.loads(get(ports[-1], f"/api/v1/reports/{path}", Authorization=f"Bearer {token}")[1])

        servers[0].until(lambda: len(read("nightly")["reports"]) >= 2)
        nights = [read(f"nightly/2026-03-{day}")["report"] for day in (13, 14)]
        assert ": 0 faults" in installation.output("reconcile", "--workers", "2")
        installation.stop()
        return read_rows(installation), [(night["revision"], night["rows"], night["findings"]) for night in nights]

    def read_rows(installation):
        return json.loads(installation.output("hold_report", "--from", "2026-01-01", "--format", "json"))["rows"]

    together = play(configured, ["one", "two"])
    assert together == play(spare, ["one"])
    assert sum(row["hands"] for row in together[0]) == 12 + 4 * 15

"""The files in deploy/: the database roles, the service units' commands and the proxy, run together on loopback."""

import configparser
import http.client
import json
import os
import re
import shlex
import shutil
import ssl
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

import psycopg
import pytest

from tests.casino.ops.installation import CHECKOUT, PITBOOK, eventually, free_port, get
from tests.casino.ops.test_serve import ONE_HAND

DEPLOY = CHECKOUT / "deploy"
SERVER = os.environ.get("DATABASE_URL", "")
PASSWORD = "nine over eight"

pytestmark = pytest.mark.skipif(not SERVER.startswith("postgres"), reason="This needs DATABASE_URL to be PostgreSQL.")


@pytest.fixture
def production(configured):
    """Migrated by the owner, and configured to run as the service's own role."""
    name = f"test_pitbook_{uuid4().hex[:12]}"
    variables = [f"--variable={each}" for each in (f"database={name}", "owner_password=own", "password=serve")]
    subprocess.run(["psql", SERVER, "--quiet", *variables, f"--file={DEPLOY / 'postgres.sql'}"], check=True)
    place = f"{urlsplit(SERVER).netloc.rpartition('@')[2]}/{name}"
    configured.output("migrate", DATABASE_URL=f"postgres://{name}_owner:own@{place}")
    example = dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / "pitbook.env").read_text(), re.MULTILINE))
    configured.environment = example | configured.environment
    configured.environment |= {"DATABASE_URL": f"postgres://{name}:serve@{place}", "WEB_CONCURRENCY": "2"}
    yield configured
    configured.stop()
    with psycopg.connect(SERVER, autocommit=True) as server:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
        server.execute(f"DROP ROLE {name}, {name}_owner")


def command_of(unit, **places):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(DEPLOY / f"pitbook-{unit}.service")
    return shlex.split(
        moved(parser["Service"]["ExecStart"], {"/opt/pitbook/bin": Path(sys.executable).parent} | places)
    )


def moved(text, places):
    for old, new in places.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


def start_proxy(installation, web_port):
    """Returns its two ports, and a TLS context that trusts it. Like Debian's, it logs all that the site lets it."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not nginx:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This needs nginx.")
    folder, plain_port, port = installation.folder, free_port(), free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=pitbook"
    subprocess.run([*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, capture_output=True)
    places = {"127.0.0.1:8000": f"127.0.0.1:{web_port}", "/etc/ssl/pitbook": folder, "/var/log/nginx": folder}
    places |= {"listen 80": f"listen 127.0.0.1:{plain_port}", "listen 443": f"listen 127.0.0.1:{port}"}
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    site = moved((DEPLOY / "nginx.conf").read_text(), places)
    main = "daemon off; pid pid; error_log error.log; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log access.log; {scratch}\n{site} }}")
    installation.start(nginx, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr")
    return plain_port, port, ssl.create_default_context(cafile=folder / "certificate.pem")


def test_the_services_role_can_neither_lift_a_guard_nor_change_a_record(production):
    production.output("add_staff", "boss", "--role", "pit_boss")
    with psycopg.connect(production.environment["DATABASE_URL"], autocommit=True) as database:
        for statement in (
            "DROP TRIGGER ledger_entry_no_update ON ledger_entry",
            "ALTER TABLE ledger_entry DISABLE TRIGGER USER",
            "DROP FUNCTION pitbook_refuse CASCADE",
            "SET session_replication_role = replica",
            "TRUNCATE ledger_entry CASCADE",
            "CREATE TABLE stray (id int)",
            "CREATE TEMPORARY TABLE ledger_entry (id int)",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                database.execute(statement)
        with pytest.raises(psycopg.errors.RestrictViolation):
            database.execute("UPDATE ledger_entry SET memo = ''")


def test_the_units_commands_serve_report_and_back_up_behind_the_proxy(production, tmp_path):
    (production.folder / "hands.csv").write_text(ONE_HAND)
    production.output("import_hands", "hands.csv")
    add_boss = [*PITBOOK, "add_staff", "boss", "--role", "pit_boss", "--password"]
    subprocess.run(add_boss, input=PASSWORD, text=True, cwd=production.folder, env=production.environment, check=True)
    web_port = free_port()
    web = production.start(*command_of("web", **{"127.0.0.1:8000": f"127.0.0.1:{web_port}"}))
    worker, beat = (production.start(*command_of(unit)) for unit in ("worker", "beat"))
    plain_port, port, trust = start_proxy(production, web_port)
    assert web.until(lambda: get(web_port, "/readyz"))[0] == 200
    worker.until((production.home / "reports" / "hold-2026-03-14-r1.json").exists)

    def ask(method, path, body=None, **headers):
        with suppress(ConnectionError), closing(http.client.HTTPSConnection("127.0.0.1", port, context=trust)) as link:
            link.request(method, path, body, headers)
            answer = link.getresponse()
            cookies = answer.headers.get_all("Set-Cookie", [])
            assert all("Secure" in cookie for cookie in cookies)
            return answer, "; ".join(cookie.partition(";")[0] for cookie in cookies), answer.read().decode()

    page, cookie, html = web.until(lambda: ask("GET", "/sign-in"))
    assert page.headers["Strict-Transport-Security"].startswith("max-age=31536000")
    form = {"username": "boss", "password": PASSWORD}
    form["csrfmiddlewaretoken"] = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', html)[1]
    headers = {"Origin": f"https://127.0.0.1:{port}", "Content-Type": "application/x-www-form-urlencoded"}
    _, cookie, _ = ask("POST", "/sign-in", urlencode(form), Cookie=cookie, **headers)
    assert json.loads(ask("GET", "/api/v1/reports/hold", Cookie=cookie)[2])["totals"]["actual_win"] == "-190.00"
    assert ask("GET", "/static/pit/pit.css")[0].status == 200

    assert production.start(*command_of("backup", **{"/var/backups/pitbook": tmp_path})).process.wait() == 0
    assert ": 0 faults" in production.output("reconcile")
    assert next(tmp_path.glob("pitbook-*.dump")).stat().st_size > 10_000
    assert [each.stop() for each in (web, worker, beat)] == [0, 0, 0]
    assert "Traceback" not in web.notes() + worker.notes() + beat.notes()
    assert page.headers["X-Request-ID"] in web.notes()
    assert page.headers["X-Request-ID"] in (production.folder / "pitbook.log").read_text()

    # With the web server down, and over plain HTTP, as a scoreboard that keeps asking would find it.
    search = {"Referer": "https://127.0.0.1/patrons?q=SECRET"}
    assert ask("GET", "/scoreboard/SECRET", **search)[0].status == 502
    assert ask("POST", "/patrons?q=SECRET", **search, **{"Content-Length": "99999999"})[0].status == 413
    assert get(plain_port, "/scoreboard/SECRET", **search)[0] == 301
    eventually(lambda: " 301 " in (production.folder / "pitbook.log").read_text())
    assert [log.name for log in production.folder.glob("*.log") if "SECRET" in log.read_text()] == []

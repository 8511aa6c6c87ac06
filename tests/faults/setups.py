"""Pitbook's two set-ups, each in a scratch folder, and what can be killed in each."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from tests.casino.ops.installation import CHECKOUT, PATIENCE_SECONDS, eventually, get
from tests.faults import clock
from tests.faults.script import APPROVAL_LIMIT, money
from tests.faults.services import Postgres, Redis, Service, children_of, frozen, lasting_port

PITBOOK = (sys.executable, "-m", "tests.faults.pitbook")

# One process adds everybody, since each start of Django takes a second.
_ADD_STAFF = """
from io import StringIO
from django.core.management import call_command
call_command("house", "--approval-above", "{approval_limit}", stdout=StringIO())
for name, role in {staff!r}.items():
    call_command("add_staff", name, role=role)
"""


@contextmanager
def scratch_folder(keep=lambda: False):
    # Not under TMPDIR, which the postgres user may be unable to enter.
    folder = Path(tempfile.mkdtemp(prefix="pitbook-drill-", dir="/tmp"))
    folder.chmod(0o711)
    try:
        yield folder
    finally:
        if not keep():
            shutil.rmtree(folder)


class Victim:
    """`find` gives the processes of this kind that are up. `revive` is for those that Pitbook does not restart.

    `weight` is its share of the kills. Those that are in the path of a dealer's request have more.
    """

    def __init__(self, find, *, revive=lambda: None, does_night_work=False, weight=1):
        self.find, self.revive, self.does_night_work, self.weight = find, revive, does_night_work, weight

    @classmethod
    def whole(cls, service, **traits):
        def revive():
            service.kill()
            service.start()

        return cls(lambda: service.until(lambda: [service.process]), revive=revive, **traits)


class SetUp:
    """The books and Pitbook's data folder go on `disk`; logs and the clock stay in `folder`."""

    def __init__(self, folder, disk=None, port=None):
        self.folder, self.disk, self.port = folder, disk or folder, port or lasting_port()
        self.home, self.clock = self.disk / "home", clock.Clock(folder / "clock")
        if not self.clock.path.exists():
            self.clock.begin(clock.FIRST_DAY)
        ours = ("PITBOOK_", "CELERY_", "DATABASE_URL", "DJANGO_", "PYTHONDONTWRITEBYTECODE")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)} | {
            "DJANGO_SETTINGS_MODULE": "tests.faults.settings",
            "PITBOOK_HOME": str(self.home),
            "PYTHONPATH": str(CHECKOUT),
            "TMPDIR": str(folder),
            "WEB_CONCURRENCY": "2",
            clock.VARIABLE: str(self.clock.path),
        }
        self.services, self.tokens, self._closing = [], {}, ExitStack()

    def __reduce__(self):
        """It is unpickled with nothing running. `start` then serves the same books."""
        return type(self), (self.folder, self.disk, self.port)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._closing.close()

    def run(self, *arguments, **variables):
        command, environment = [*PITBOOK, *arguments], self.environment | variables
        return subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True)

    def output(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def stored_reports(self):
        """Each report as its file should have it, with patrons' cards and names in place of their ids."""
        words = {}
        for pk, card, name in self.query("SELECT id, card, name FROM tables_patron"):
            words |= {f"[patron {pk}]": card, f"[name of patron {pk}]": name}
        texts = self.query("SELECT text FROM reports_storedreport ORDER BY entry_id")
        return [json.loads(re.sub(r"\[(name of )?patron \d+\]", lambda id: words[id[0]], text)) for (text,) in texts]

    def _install(self, staff):
        if self.home.exists():
            return
        self.output("migrate")
        script = _ADD_STAFF.format(staff=staff, approval_limit=money(APPROVAL_LIMIT))
        printed = self.output("shell", "--no-imports", "--command", script)
        self.tokens = dict(zip(staff, printed.split(), strict=True))

    def _start(self, service):
        self.services.append(service)
        self._closing.callback(service.close)
        service.start()
        return service

    def _start_pitbook(self, name, *command):
        return self._start(Service(name, command, logs=self.folder, env=self.environment, cwd=self.folder))

    def _is_serving(self):
        return (get(self.port, "/healthz") or [None])[0] == 200


class Embedded(SetUp):
    """`pitbook serve` with nothing configured."""

    def start(self, staff):
        self._install(staff)
        self.web = self.worker = self._start_pitbook("serve", *PITBOOK, "serve", f"--bind=127.0.0.1:{self.port}")
        self.web.until(self._is_serving)

    def _children(self, parent, argument):
        """Those that have this argument. Each program's tether is a child of it too, and is left out."""
        found = []
        for child in children_of(parent):
            with suppress(psutil.NoSuchProcess):
                found += [child] if argument in child.cmdline() and "-I" not in child.cmdline() else []
        return found

    def victims(self):
        def program(argument):
            return self._children(self.web.process, argument)

        def web_workers():
            return [worker for master in program("gunicorn") for worker in self._children(master, "gunicorn")]

        return {
            "web worker": Victim(web_workers, weight=7),
            "Celery worker": Victim(lambda: program("worker"), does_night_work=True),
            "beat": Victim(lambda: program("beat")),
            "all of serve": Victim.whole(self.web, does_night_work=True),
        }

    @contextmanager
    def database_hung(self):
        """This process takes SQLite's write lock, and does nothing with it."""
        with closing(sqlite3.connect(self.home / "pitbook.sqlite3", timeout=PATIENCE_SECONDS)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def query(self, sql):
        """It is read-only and short-lived, so that recovery after a kill is left to Pitbook. It waits for that."""
        address, errors = f"file:{self.home}/pitbook.sqlite3?mode=ro", []

        def attempt():
            try:
                with closing(sqlite3.connect(address, uri=True, timeout=20)) as database:
                    return [database.execute(sql).fetchall()]
            except sqlite3.OperationalError as error:
                errors.append(error)

        return eventually(attempt, lambda: errors[-1])[0]


class OnPostgres(SetUp):
    """PostgreSQL and Redis, with gunicorn, a worker and beat each run on its own as in production."""

    def start(self, staff):
        self.database = self._start(Postgres(self.disk / "postgres", self.folder))
        self.broker = self._start(Redis(self.folder))
        self.environment |= {"DATABASE_URL": self.database.url, "CELERY_BROKER_URL": self.broker.url}
        self._install(staff)
        gunicorn = (
            sys.executable,
            "-m",
            "gunicorn",
            "casino.wsgi",
            "--preload",
            "--keep-alive=75",
            "--no-control-socket",
        )
        celery = (sys.executable, "-m", "celery", "--skip-checks", "--app=casino.celery")
        self.web = self._start_pitbook("gunicorn", *gunicorn, "--threads=4", f"--bind=127.0.0.1:{self.port}")
        self.worker = self._start_pitbook("worker", *celery, "worker", "--concurrency=2")
        self._start_pitbook("beat", *celery, "beat")
        self.web.until(self._is_serving)

    def _pool(self):
        """Not while the worker starts: Celery then exits on purpose, for its service manager to start it again."""
        log = self.worker.log()
        return children_of(self.worker.process) if log.rfind(" ready.") > log.rfind("[queues]") >= 0 else []

    def victims(self):
        return {
            "web worker": Victim(lambda: children_of(self.web.process), weight=4),
            "Celery pool process": Victim(self._pool),
            "Celery worker": Victim.whole(self.worker, does_night_work=True),
            "Redis": Victim.whole(self.broker),
            "PostgreSQL": Victim.whole(self.database, does_night_work=True, weight=3),
        }

    def database_hung(self):
        return frozen(self.database.process)

    def query(self, sql):
        with psycopg.connect(self.database.url) as database:
            return database.execute(sql).fetchall()


SETUPS = {"embedded": Embedded, "postgres": OnPostgres}

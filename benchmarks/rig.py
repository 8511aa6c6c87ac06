"""A PostgreSQL with fsync on and a Redis, both on loopback, and the installations of Pitbook that use them."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from django.utils.functional import cached_property

from benchmarks.timing import require
from tests.casino.ops.installation import CHECKOUT, PITBOOK, get
from tests.faults.services import Postgres, Redis, Service, lasting_port
from tests.faults.setups import scratch_folder

# A child inherits its parent's peak memory, so each command gets a small parent of its own, which prints the peak.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", usage.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(command: list[str], environment: dict[str, str] | None = None, *, folder: Path = CHECKOUT) -> Run:
    started, launch = time.perf_counter(), [sys.executable, "-I", "-S", "-c", _LAUNCHER, *command]
    done = subprocess.run(launch, env=environment, cwd=folder, capture_output=True, text=True)
    require(done.returncode == 0, f"{' '.join(command)[:200]} failed: {done.stdout[-1000:]}{done.stderr[-2000:]}")
    return Run(time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024, done.stdout)


class Books:
    """One installation. With no URL, it is on the embedded database."""

    def __init__(self, folder: Path, url: str = "", broker: str = "") -> None:
        folder.mkdir()
        self.folder, self.url = folder, url
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PITBOOK_")} | {
            "DJANGO_SETTINGS_MODULE": "casino.settings",
            "PITBOOK_HOME": str(folder),
            "PITBOOK_SECRET_KEY": "only for benchmarks",
            "PITBOOK_BROKER_PREFIX": folder.name,
            "DATABASE_URL": url,
            "CELERY_BROKER_URL": broker,
        }

    def pitbook(self, *arguments: object) -> Run:
        return run([*PITBOOK, *map(str, arguments)], self.environment)

    def probe(self, name: str, *, of: str = "probes", **arguments: object) -> Any:
        """Call a function of one of the benchmark's modules, in a process of this installation."""
        command = [sys.executable, "-m", f"benchmarks.{of}", name, json.dumps(arguments)]
        return json.loads(run(command, self.environment).output)

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.url, autocommit=True)

    def settle(self) -> None:
        """So that what one measurement leaves to vacuum or write out does not fall on the next."""
        with self.connect() as database:
            database.execute("VACUUM ANALYZE")
            database.execute("CHECKPOINT")

    @contextmanager
    def _running(self, port: int, *command: str) -> Iterator[int]:
        server = Service("server", command, logs=self.folder, env=self.environment, cwd=CHECKOUT)
        server.start()
        try:
            server.until(lambda: get(port, "/healthz"))
            yield port
        finally:
            server.kill()
        require("Traceback" not in server.log(), server.log()[-2000:])

    def web_server(self, application: str = "casino.wsgi") -> Any:
        """Gunicorn alone, as `serve` runs it on two cores. It gives its port."""
        port = lasting_port()
        options = ("--workers=2", "--threads=4", "--preload", "--keep-alive=75", "--no-control-socket")
        return self._running(port, sys.executable, "-m", "gunicorn", application, f"-b127.0.0.1:{port}", *options)

    def serve(self) -> Any:
        port = lasting_port()
        return self._running(port, *PITBOOK, "serve", "--bind", f"127.0.0.1:{port}")


class Rig(ExitStack):
    """`scale` shrinks every size and duration, for a quick look."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale, self.folder = scale, self.enter_context(scratch_folder())
        self._postgres, self._redis = Postgres(self.folder / "postgres", self.folder), Redis(self.folder)

    def __enter__(self) -> "Rig":
        for service in (self._postgres, self._redis):
            self.callback(service.close)
            service.start()
        return self

    def scaled(self, full: int, *, least: int = 1) -> int:
        return max(least, round(full * self.scale))

    def database(self, name: str, *, copy_of: Books | None = None) -> Books:
        with psycopg.connect(self._postgres.url, autocommit=True) as server:
            template = copy_of.folder.name if copy_of else "template1"
            # From PostgreSQL 15, the default is to write the whole copy to the log as well.
            strategy = "STRATEGY FILE_COPY" if server.info.server_version >= 150000 else ""
            server.execute(f"CREATE DATABASE {name} TEMPLATE {template} {strategy}")
        return Books(self.folder / name, f"{self._postgres.url.rpartition('/')[0]}/{name}", self._redis.url)

    def installation(self, name: str) -> Books:
        return self.database(name, copy_of=self._migrated)

    @cached_property
    def _migrated(self) -> Books:
        books = self.database("migrated")
        books.pitbook("migrate")
        return books

    def peer(self, name: str, **arguments: object) -> Any:
        python = str(CHECKOUT / ".venv-peers" / "bin" / "python")
        return json.loads(run([python, "-m", "benchmarks.peers", name, json.dumps(arguments)]).output)

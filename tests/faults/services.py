"""Programs that the drill starts, kills and starts again."""

import os
import pwd
import random
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import redis

from tests.casino.ops.installation import PATIENCE_SECONDS, eventually, is_alive


def lasting_port():
    """A free port below those that the system hands out, so that nothing takes it while its server is dead."""
    while True:
        port = random.randrange(20_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def children_of(process):
    try:
        return sorted(filter(is_alive, process.children()), key=lambda child: child.pid)
    except psutil.NoSuchProcess:
        return []


def _freeze(process):
    """SIGSTOP a process and its descendants, and return them. It looks again for any that were born meanwhile."""
    family, newcomers = [], [process]
    while newcomers:
        family += newcomers
        for member in newcomers:
            with suppress(psutil.NoSuchProcess):
                member.suspend()
        try:
            newcomers = [child for child in process.children(recursive=True) if child not in family]
        except psutil.NoSuchProcess:
            break
    return family


@contextmanager
def frozen(process):
    """A process and its descendants answer nothing, and keep their connections open."""
    family = _freeze(process)
    try:
        yield
    finally:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.resume()


def kill_family(process):
    """SIGKILL a process and its descendants. All are frozen first, so that none can tidy up after another."""
    family = _freeze(process)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    eventually(lambda: not any(map(is_alive, family)))


class Service:
    """Nothing restarts it but a call to `start`, so one that dies of another's death is noticed."""

    def __init__(self, name, command, *, logs, **options):
        self.name, self._command, self._options = name, [str(part) for part in command], options
        self._log, self._popen = logs / f"{name}.log", None

    @property
    def process(self):
        return psutil.Process(self._popen.pid)

    @property
    def is_running(self):
        return self._popen is not None and self._popen.poll() is None

    def log(self):
        return self._log.read_text(errors="replace") if self._log.exists() else ""

    def is_ready(self):
        return True

    def until(self, condition):
        def last_words():
            return f"The log of {self.name} ends:\n{self.log()[-3000:]}"

        def checked():
            assert self.is_running, f"{self.name} has stopped by itself. {last_words()}"
            return condition()

        return eventually(checked, last_words)

    def start(self):
        with self._log.open("ab") as log:
            self._popen = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self._options
            )
        self.until(self.is_ready)

    def kill(self):
        if self.is_running:
            kill_family(self.process)
            self._popen.wait()

    def close(self):
        self.kill()


class Redis(Service):
    """It keeps nothing on disk, so each kill loses every message."""

    def __init__(self, logs):
        port = lasting_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__("Redis", command, logs=logs, cwd=logs)

    def is_ready(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url, retry=None) as server:
            return server.ping()
        return False


def _postgres_programs():
    """Debian keeps the server off PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    assert initdb, "PostgreSQL's server is not installed."
    return Path(initdb).parent


class Postgres(Service):
    def __init__(self, folder, logs):
        port, programs, options = lasting_port(), _postgres_programs(), {"cwd": folder}
        self.url = f"postgres://postgres@127.0.0.1:{port}/postgres"
        folder.mkdir(exist_ok=True)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            owner = pwd.getpwnam("postgres")
            os.chown(folder, owner.pw_uid, owner.pw_gid)
            options |= {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}
        initdb = [programs / "initdb", "--pgdata=.", "--username=postgres", "--auth=trust", "--encoding=UTF8"]
        if not any(folder.iterdir()):
            subprocess.run([*initdb, "--no-locale", "--no-sync"], check=True, stdout=subprocess.DEVNULL, **options)
        settings = [f"--port={port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=on"]
        super().__init__("PostgreSQL", [programs / "postgres", "-D", ".", *settings], logs=logs, **options)

    def is_ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False

    def close(self):
        """Only a server that is asked to stop gives its shared memory back."""
        if not self.is_running:
            self.start()
        self._popen.send_signal(signal.SIGQUIT)
        self._popen.wait(PATIENCE_SECONDS)

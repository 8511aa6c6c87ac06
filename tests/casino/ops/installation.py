"""A Pitbook installation in a folder of its own, driven through real processes."""

import http.client
import json
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit
from uuid import uuid4

import psutil

from tests.support import databases
from tests.support.paths import CHECKOUT

PITBOOK = [sys.executable, str(CHECKOUT / "manage.py")]
# Only a failure waits this long.
PATIENCE_SECONDS = 120


def eventually(condition, explain=lambda: ""):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"It never happened.\n{explain()}"
        time.sleep(0.1)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def get(port, path, **headers):
    """The status and the body, or None while nothing listens."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as connection:
        try:
            connection.request("GET", path, headers=headers)
        except ConnectionRefusedError:
            return None
        response = connection.getresponse()
        return response.status, response.read().decode()


def post(port, token, path, body, key=None):
    """The API's answer, which must be a success."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as connection:
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key or str(uuid4())}
        connection.request("POST", f"/api/v1{path}", json.dumps(body), headers)
        response = connection.getresponse()
        answer = json.load(response)
        assert response.status in (200, 201), answer
        return answer


class Running:
    """A process in the background."""

    def __init__(self, command, folder, environment, logs):
        self._out, self._err = logs.with_suffix(".out"), logs.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            # A test run in the background ignores Ctrl-C, which its children would inherit. A handler is not.
            before = signal.signal(signal.SIGINT, signal.default_int_handler)
            self.process = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=err)
            signal.signal(signal.SIGINT, before)

    def output(self):
        return self._out.read_text()

    def notes(self):
        return self._err.read_text()

    def until(self, condition):
        def checked():
            assert self.process.poll() is None, self.notes()
            return condition()

        return eventually(checked, self.notes)

    def until_it_says(self, pattern):
        return self.until(lambda: re.search(pattern, self.notes()))

    def port(self):
        return int(self.until_it_says(r"http://127\.0\.0\.1:(\d+)/")[1])

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, argument):
        """The supervisor's own child that has this argument, if it is running."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if argument in child.cmdline():
                    return child
        return None

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)


class Installation:
    """On the embedded database and the folder broker, until `environment` says otherwise."""

    def __init__(self, folder):
        self.folder, self.home, self._logs = folder / "work", folder / "work" / "home", folder
        self.folder.mkdir(parents=True)
        self.environment = databases.clean_environment() | {"PITBOOK_HOME": "home"}
        self._started = []

    def migrated(self):
        """Give it a database as `migrate` would, but by copying one. For tests that are not about a first start."""
        self.home.mkdir(mode=0o700, exist_ok=True)
        if url := self.environment.get("DATABASE_URL"):
            databases.copy_migrated_postgres(urlsplit(url).path[1:], datetime.now(UTC))
        else:
            (self.home / "pitbook.sqlite3").touch(mode=0o600)
            databases.copy_migrated_sqlite(self.home / "pitbook.sqlite3", datetime.now(UTC))
        return self

    def run(self, *arguments, stdout=subprocess.PIPE, **variables):
        return subprocess.run(
            [*PITBOOK, *arguments],
            cwd=self.folder,
            env=self.environment | variables,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def output(self, *arguments, **variables):
        result = self.run(*arguments, **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, *arguments, **variables):
        """The one line with which a command fails."""
        result = self.run(*arguments, **variables)
        assert result.returncode == 1, result.stderr
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr

    def start(self, *command, **variables):
        logs = self._logs / f"process-{len(self._started)}"
        self._started.append(Running(command, self.folder, self.environment | variables, logs))
        return self._started[-1]

    def serve(self, **variables):
        return self.start(*PITBOOK, "serve", "--bind", "127.0.0.1:0", **variables)

    def stop(self):
        for running in self._started:
            running.process.terminate()
        for running in self._started:
            try:
                running.process.wait(PATIENCE_SECONDS)
            finally:
                running.process.kill()

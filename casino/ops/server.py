"""What `pitbook serve` runs: a listening socket, the web server, a Celery worker and beat."""

import errno
import http.client
import os
import re
import socket
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from django.conf import settings
from django.db import connection

from casino.core.errors import Malformed, WrongState, quoted
from casino.ops import demo_home, environment, parent_watchdog
from casino.ops.supervisor import Note, Program, supervise

WEB_THREADS = 4
MOST_PROCESSES = 4
_BIND = re.compile(r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<name>[A-Za-z0-9.-]{1,253})):(?P<port>[0-9]{1,5})")
_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_BACKLOG = 2048


def _as_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


class Address(NamedTuple):
    host: str
    port: int  # 0 asks for any free port.

    def __str__(self) -> str:
        return f"{_as_in_url(self.host)}:{self.port}"

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _BIND.fullmatch(text.strip())
        if not match or int(match["port"]) > 65535:
            raise Malformed(
                "invalid_bind",
                "{text} is not HOST:PORT; write it like 127.0.0.1:8000 or [::1]:8000.",
                text=quoted(text),
            )
        return cls((match["v6"] or match["name"]).lower(), int(match["port"]))

    @property
    def local(self) -> "Address":
        """The address at which this machine reaches a server that listens here."""
        return self._replace(host=_LOOPBACK_FOR_WILDCARD.get(self.host, self.host))

    def allowed_hosts(self) -> list[str]:
        """Return PITBOOK_ALLOWED_HOSTS if it is set, and otherwise this machine's names for the address."""
        if listed := environment.read_list("PITBOOK_ALLOWED_HOSTS"):
            return listed
        hosts = [*environment.LOOPBACK_HOSTS, _as_in_url(self.local.host)]
        if self.host in _LOOPBACK_FOR_WILDCARD:
            hosts += [
                _as_in_url(each.address.partition("%")[0])
                for interface in psutil.net_if_addrs().values()
                for each in interface
                if each.family in (socket.AF_INET, socket.AF_INET6)
            ]
        if _as_in_url(self.host) not in environment.LOOPBACK_HOSTS:
            name = socket.gethostname().lower()
            hosts += [name, f"{name.partition('.')[0]}.local"]
        return list(dict.fromkeys(hosts))


DEFAULT_ADDRESS = Address("127.0.0.1", 8000)


class Listener:
    """The listening socket. The supervisor keeps it, so requests wait while the web server restarts."""

    def __init__(self, address: Address) -> None:
        self.socket = _listen(address)
        self.address = address._replace(port=self.socket.getsockname()[1])

    @property
    def url(self) -> str:
        return f"http://{self.address.local}"

    def answers(self) -> bool:
        host = self.address.allowed_hosts()[0].lstrip(".*") or "localhost"
        with closing(http.client.HTTPConnection(*self.address.local, timeout=2)) as connection:
            try:
                connection.request("GET", "/livez", headers={"Host": host})
                return connection.getresponse().status < 500
            except (OSError, http.client.HTTPException):
                return False


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WrongState(
                "port_taken", "{address} is already in use; choose another with --bind.", address=address
            ) from error
        template = (
            "Pitbook cannot listen on {address}: the port needs more privileges."
            if error.errno == errno.EACCES
            else "Pitbook cannot listen on {address}: it is not an address of this machine."
        )
        raise WrongState("cannot_listen", template, address=address) from error


def _child_environment(listener: Listener, web_processes: int) -> dict[str, str]:
    """Return the programs' environment. They run in another folder, so every path in it is absolute."""
    variables = {"WEB_CONCURRENCY": str(web_processes), **os.environ}
    if connection.vendor == "sqlite":
        variables["DATABASE_URL"] = environment.sqlite_url(Path(connection.settings_dict["NAME"]))
    return variables | {
        "PITBOOK_HOME": str(settings.PITBOOK_HOME),
        "PITBOOK_ALLOWED_HOSTS": ",".join(listener.address.allowed_hosts()),
    }


def _programs(listener: Listener, metrics_folder: str) -> list[Program]:
    processes = max(2, min(os.cpu_count() or 1, MOST_PROCESSES))
    # SQLite's writers take turns anyway, and a pool that is fed from a folder stalls between batches.
    one_at_a_time = connection.vendor == "sqlite" or settings.CELERY_BROKER_URL == environment.FOLDER_BROKER
    pool = ["--pool=solo"] if one_at_a_time else ["--pool=prefork", f"--concurrency={processes}"]
    socket = listener.socket.fileno()
    web = [
        *(sys.executable, "-m", "gunicorn", "casino.wsgi", f"--bind=fd://{socket}", "--preload"),
        *("--worker-class=gthread", f"--threads={WEB_THREADS}", "--keep-alive=75"),
        *(f"--graceful-timeout={parent_watchdog.GRACE_SECONDS - 5}", "--log-level=warning", "--no-control-socket"),
    ]
    celery = [sys.executable, "-m", "celery", "--quiet", "--skip-checks", "--app=casino.celery"]
    worker = [*celery, "worker", *pool, "--without-gossip", "--without-mingle", "--without-heartbeat"]
    variables, folder = _child_environment(listener, processes), environment.CODE_FOLDER
    return [
        Program("web server", web, variables | {"PROMETHEUS_MULTIPROC_DIR": metrics_folder}, folder, [socket]),
        Program("worker", worker, variables, folder, low_priority=connection.vendor != "sqlite"),
        Program("scheduler", [*celery, "beat"], variables, folder),
    ]


def serve(listener: Listener, *, note: Note, on_ready: Callable[[], None]) -> None:
    """Run until stopped. The database must be up to date."""
    connection.close()
    # Not in the data folder: writing to a mapped file on a full disk would kill the web server.
    with demo_home.kept_from_demos(settings.PITBOOK_HOME), TemporaryDirectory(prefix="pitbook-metrics-") as metrics:
        supervise(_programs(listener, metrics), note=note, is_ready=listener.answers, on_ready=on_ready)
    note("Pitbook has stopped.")

"""The three programs of `serve`: the web server, a Celery worker and beat."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from django.conf import settings
from django.db import connection

import casino
from casino.ops import demo_home, environment, parent_watchdog
from casino.ops.address import Listener
from casino.ops.supervisor import Note, Program, supervise

WEB_THREADS = 4
MOST_PROCESSES = 4


def _environment(listener: Listener, web_processes: int) -> dict[str, str]:
    """The children run in another folder, so every path is made absolute."""
    variables = {"WEB_CONCURRENCY": str(web_processes), **os.environ}
    if connection.vendor == "sqlite":
        variables["DATABASE_URL"] = f"sqlite:///{quote(str(Path(connection.settings_dict['NAME']).resolve()))}"
    return variables | {
        "PITBOOK_HOME": str(settings.PITBOOK_HOME),
        "PITBOOK_ALLOWED_HOSTS": ",".join(listener.address.allowed_hosts()),
    }


def programs(listener: Listener, metrics_folder: str) -> list[Program]:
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
    # Both programs import from their folder first, where a stranger's tables.py must not be.
    variables, folder = _environment(listener, processes), Path(casino.__file__).parent.parent
    return [
        Program("web server", web, variables | {"PROMETHEUS_MULTIPROC_DIR": metrics_folder}, folder, [socket]),
        Program("worker", worker, variables, folder, gives_way=connection.vendor != "sqlite"),
        Program("scheduler", [*celery, "beat"], variables, folder),
    ]


def serve(listener: Listener, *, note: Note, on_ready: Callable[[], None]) -> None:
    """Run until stopped. The database must be up to date."""
    connection.close()
    # Not in the data folder: writing to a mapped file on a full disk would kill the web server.
    with demo_home.kept_from_demos(settings.PITBOOK_HOME), TemporaryDirectory(prefix="pitbook-metrics-") as metrics:
        supervise(programs(listener, metrics), note=note, is_ready=listener.answers, on_ready=on_ready)
    note("Pitbook has stopped.")

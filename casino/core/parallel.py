"""Sharing a command's work among forked processes, each with a connection of its own."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from django.db import connections

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end if it is killed. Otherwise a worker would wait for work for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def in_parallel(work: Callable[[Item], Answer], items: Iterable[Item], workers: int) -> list[Answer]:
    """Return the answer for each item, in order. With one worker, the work is done in this process."""
    items = list(items)
    if workers == 1:
        return list(map(work, items))
    connections.close_all()
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker) as pool:
        return list(pool.map(work, items))

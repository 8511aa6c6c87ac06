"""Keeps programs running until told to stop, and leaves none behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from casino.ops import parent_watchdog

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30.0
# A program that ran this long was not failing to start, so its back-off begins afresh.
STEADY_SECONDS = 60
_POLL_SECONDS = 0.1
_STANDARD_ERROR = 2

Note = Callable[[str], None]


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    folder: Path
    inherited_files: Sequence[int] = ()
    low_priority: bool = False


class Child:
    """One program, and the process that runs it at the moment."""

    def __init__(self, program: Program, note: Note) -> None:
        self._program, self._note = program, note
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at = self._start_at = self._delay = 0.0

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def keep_running(self, now: float) -> None:
        if self._process is None:
            if now >= self._start_at:
                self._start(now)
        elif (status := self._process.poll()) is not None:
            self.kill()
            self._back_off(now, f"was ended by signal {-status}" if status < 0 else f"exited with status {status}")

    def _start(self, now: float) -> None:
        program, self._started_at = self._program, now
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", parent_watchdog.__file__, *program.command],
                stdin=subprocess.PIPE,
                stdout=_STANDARD_ERROR,
                env=program.environment,
                cwd=program.folder,
                pass_fds=program.inherited_files,
                # Ctrl-C then reaches the supervisor alone, and a child's own children can be found.
                start_new_session=True,
            )
        except OSError as error:
            self._back_off(now, f"could not be started ({error.strerror})")
        if self._process and program.low_priority:
            # Linux may share the cores out by session, and then a process's own niceness counts only within its own.
            with suppress(OSError):
                Path(f"/proc/{self._process.pid}/autogroup").write_text("19")

    def _back_off(self, now: float, what_happened: str) -> None:
        doubled = 2 * self._delay if now - self._started_at < STEADY_SECONDS else 0
        self._delay = min(max(doubled, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)
        self._start_at = now + self._delay
        self._note(f"The {self._program.name} {what_happened}; starting it again in {self._delay:g} s.")

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def kill(self) -> None:
        """End the process and all that it started."""
        if process := self._process:
            # macOS answers "not permitted" for a group that holds only the dead.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            self._process = None


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Yield a list that collects the signals which ask for a stop."""
    received: list[int] = []
    wanted = [signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        wanted.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda number, frame: received.append(number)) for number in wanted}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def supervise(
    programs: Sequence[Program], *, note: Note, is_ready: Callable[[], bool], on_ready: Callable[[], None]
) -> None:
    """Run until a signal asks for a stop. `on_ready` is called once, when `is_ready` first holds."""
    children, ready = [Child(program, note) for program in programs], False
    with _stop_requests() as requests:
        try:
            while not requests:
                for child in children:
                    child.keep_running(time.monotonic())
                if not ready and (ready := is_ready()):
                    on_ready()
                time.sleep(_POLL_SECONDS)
        finally:
            _stop(children)


def _stop(children: Sequence[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + parent_watchdog.GRACE_SECONDS
    while any(child.is_running for child in children) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    for child in children:
        child.kill()

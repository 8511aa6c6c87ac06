"""Ends a program when its supervisor dies.

`python parent_watchdog.py PROGRAM ARGUMENT…` becomes that program, and stops it once standard input closes.
The supervisor holds the pipe's other end, and the system closes it however the supervisor dies.
Start this as the leader of a process group: whatever is left in the group is killed too.
"""

import os
import signal
import sys
import time

GRACE_SECONDS = 20


def _watch(program: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while os.read(0, 1):
        pass
    if os.getppid() == program:
        os.kill(program, signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    while os.getppid() == program and time.monotonic() < deadline:
        time.sleep(0.05)
    os.killpg(program, signal.SIGKILL)


def main(command: list[str]) -> None:
    program = os.getpid()
    if os.fork() == 0:
        _watch(program)
    else:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])

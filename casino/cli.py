"""The `pitbook` command, which is also manage.py."""

import os
import signal
import sys


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "casino.settings"
    try:
        try:
            # Imported here, so that Ctrl-C is quiet while Django loads too.
            from casino.ops import command_line, startup

            with startup.failing_in_one_line():
                command_line.run(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would report the closed pipe then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        print("\npitbook: Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)

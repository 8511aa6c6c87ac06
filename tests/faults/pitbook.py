"""The `pitbook` command, but with the settings that the environment names."""

import sys

from casino.ops import command_line, startup

if __name__ == "__main__":
    with startup.failing_in_one_line():
        command_line.run(sys.argv[1:])

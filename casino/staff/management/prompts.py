import sys
from getpass import getpass

from django.core.management.base import CommandError


def ask_password() -> str:
    """From the terminal or standard input; never from an argument, which other users could see."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if password != getpass("Again: "):
        raise CommandError("The two passwords differ.")
    return password

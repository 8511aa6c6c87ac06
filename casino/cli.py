"""The `pitbook` command, which is also manage.py."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from casino import environment


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "casino.settings"
    try:
        if sys.argv[1:2] not in ([], ["odds"], ["help"], ["--help"]):
            environment.prepare_home()
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"pitbook: {error}")

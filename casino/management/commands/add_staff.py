from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from casino.core.commands import PitbookCommand, ask_password
from casino.staff import accounts
from casino.staff.roles import Role
from tables.devices import table_for_device


class Command(PitbookCommand):
    help = "Add a member of staff or a device, and print their API token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--table", metavar="CODE", help="for a device, the table whose play it sends")
        parser.add_argument("--admin", action="store_true", help="let them manage staff and set-up from the pages")
        parser.add_argument(
            "--password", action="store_true", help="also set a password for the pages, typed or piped in"
        )

    def handle(self, *, name: str, role: str, table: str | None, password: bool, **options: Any) -> None:
        if (role == Role.DEVICE) != (table is not None):
            raise CommandError("Give --role device and --table together.")
        code = "" if table is None else table_for_device(table)
        typed = ask_password() if password else None
        with transaction.atomic():
            user = accounts.add_staff(name=name, role=Role(role), is_admin=options["admin"], device_table=code)
            if typed is not None:
                accounts.set_password(user=user, password=typed)
            token = accounts.issue_token(user=user)
        self.note(f"Added {user.username} as {Role(role).label}. The API token is shown only this once:")
        self.stdout.write(token)

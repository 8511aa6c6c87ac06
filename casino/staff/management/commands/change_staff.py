from argparse import BooleanOptionalAction
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from casino.core.commands import PitbookCommand, ask_password
from casino.staff import accounts, sign_in
from casino.staff.roles import PEOPLE, Role


class Command(PitbookCommand):
    help = "Change a member of staff's role, password or token, or disable their account."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", choices=[role.value for role in PEOPLE])
        parser.add_argument("--password", action="store_true", help="set a password, typed or piped in")
        parser.add_argument("--admin", action=BooleanOptionalAction, help="whether they manage staff and set-up")
        parser.add_argument("--unlock", action="store_true", help="after too many wrong passwords")
        parser.add_argument("--forget-authenticator", action="store_true", help="after a lost phone")
        tokens = parser.add_mutually_exclusive_group()
        tokens.add_argument("--new-token", action="store_true", help="revoke their tokens and print a new one")
        tokens.add_argument("--revoke-tokens", action="store_true")
        state = parser.add_mutually_exclusive_group()
        state.add_argument("--disable", dest="active", action="store_false", default=None)
        state.add_argument("--enable", dest="active", action="store_true", default=None)

    def handle(self, *, name: str, role: str | None, active: bool | None, **options: Any) -> None:
        revoke = options["new_token"] or options["revoke_tokens"]
        asked = role or revoke or any(options[flag] for flag in ("password", "unlock", "forget_authenticator"))
        if not asked and active is None and options["admin"] is None:
            raise CommandError("Say what to change; --help lists the options.")
        user = accounts.find_staff(name)
        typed = ask_password() if options["password"] else None
        with transaction.atomic():
            accounts.change_staff(
                user=user, role=Role(role) if role else None, active=active, is_admin=options["admin"]
            )
            if typed is not None:
                accounts.set_password(user=user, password=typed)
            if options["unlock"]:
                sign_in.unlock(user=user)
            if options["forget_authenticator"]:
                sign_in.forget_authenticator(user=user)
            if revoke:
                accounts.revoke_tokens(user=user)
            token = accounts.issue_token(user=user) if options["new_token"] else None
        self.note(f"Changed {user.username}.")
        if token:
            self.stdout.write(token)

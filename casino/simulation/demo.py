"""The demo casino's name, settings and staff."""

import secrets
from typing import NamedTuple

from django.db import transaction

from casino.simulation.plans import unit_minor
from casino.staff import accounts, house_settings
from casino.staff.roles import Role

NAME = "Demo Casino (simulated)"
# In the simulated "1" chips. Honest mispays seldom come to more in a shift.
TOLERANCE = 75
_USERNAMES = {Role.PIT_BOSS: "boss", Role.DEALER: "dealer", Role.CAGE: "cage", Role.AUDITOR: "auditor"}
# Passwords are typed on a tablet, so they have no capitals and no two characters that look alike.
_PASSWORD_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"


class Account(NamedTuple):
    role: Role
    name: str
    password: str
    token: str


def set_up_house() -> None:
    house_settings.rename(NAME)
    house_settings.set_tolerance(TOLERANCE * unit_minor())


def _password() -> str:
    return "-".join("".join(secrets.choice(_PASSWORD_CHARACTERS) for _ in range(4)) for _ in range(3))


@transaction.atomic
def add_accounts() -> list[Account]:
    """One for each role."""
    added = []
    for role, name in _USERNAMES.items():
        user, password = accounts.add_staff(name=name, role=role, is_admin=role is Role.PIT_BOSS), _password()
        accounts.set_password(user=user, password=password)
        added.append(Account(role, name, password, accounts.issue_token(user=user)))
    return added

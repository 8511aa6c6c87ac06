"""Giving many new members of staff their first passwords at once."""

import secrets
from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from casino.core.errors import Forbidden
from casino.staff.accounts import store_password
from casino.staff.models import User
from casino.staff.roles import PEOPLE
from ledger.journal import lock_house_book

# Each takes about a third of a second to hash, and a request must not last minutes.
MOST_AT_ONCE = 100
# No two of these look alike on paper.
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_GROUPS, _GROUP_LENGTH = 3, 4


def require_manager(actor: User) -> None:
    if not actor.is_admin:
        raise Forbidden("wrong_role", "Only those who manage staff may give passwords.")


def staff_without() -> QuerySet[User]:
    """Select the people whose accounts are enabled, but have no password."""
    return User.objects.filter(is_active=True, role__in=PEOPLE, password__startswith="!").order_by("role", "key")


def give(keys: Collection[str], *, actor: User) -> list[tuple[User, str]]:
    """Give a random password to each of these people who has none, and return them. Nobody's password is replaced."""
    require_manager(actor)
    drawn = [(user, _random_password()) for user in staff_without() if user.key in keys][:MOST_AT_ONCE]
    # Hashing is slow, so it comes before the lock.
    for user, password in drawn:
        user.set_password(password)
    with transaction.atomic():
        lock_house_book()
        lacking = set(staff_without().values_list("pk", flat=True))
        given = [(user, password) for user, password in drawn if user.pk in lacking]
        for user, _password in given:
            store_password(user, actor)
    return given


def _random_password() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(_GROUP_LENGTH)) for _ in range(_GROUPS))

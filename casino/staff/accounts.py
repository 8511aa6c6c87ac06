"""Staff accounts and their API tokens."""

import hashlib
import secrets
from collections import defaultdict
from datetime import datetime

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.dispatch import Signal
from django.utils import timezone

from casino.core.days import Days
from casino.core.db.queries import fetch_one, first_or_404
from casino.core.errors import AgainstRules, WrongState, quoted
from casino.core.text import clean_label, lookup_key
from casino.staff.models import ApiToken, User
from casino.staff.roles import Role
from ledger.journal import Journal, lock_house_book, log_house_event
from ledger.models import Seal
from ledger.seals import NewSeal, seal_naming, seal_of

# Sent with `user` and `actor`, inside the transaction that changes an account's role or state.
staff_changed = Signal()

_TOKEN_PREFIX = "pit_"


def clean_name(name: str) -> str:
    return clean_label(name, what="name", longest=64)


def find_staff(name: str) -> User:
    found = User.objects.filter(key=lookup_key(clean_name(name)), withdrawn=False)
    return first_or_404(found, "unknown_staff", "No member of staff is called {name}.", name=quoted(name))


def _log(kind: str, memo: str, actor: User | None, *seals: NewSeal) -> None:
    log_house_event(kind, memo, actor_id=actor.pk if actor else None, seals=seals)


def check_account(*, role: str, device_table: str, is_admin: bool = False, has_password: bool = False) -> None:
    """Refuse an account that is partly a device's and partly a person's."""
    if role != Role.DEVICE:
        if device_table:
            raise AgainstRules("invalid_account", "Only a device belongs to a table, and it keeps its role.")
    elif not device_table:
        raise AgainstRules("invalid_account", "A device needs a table, and so a new account of its own.")
    elif is_admin or has_password:
        raise AgainstRules("invalid_account", "A device has only a token: it has no password and manages no staff.")


@transaction.atomic
def add_staff(
    *, name: str, role: Role, is_admin: bool = False, device_table: str = "", actor: User | None = None
) -> User:
    """Add an account that has no password and no token yet. `device_table` is the exact code of a device's table."""
    name = clean_name(name)
    check_account(role=role, device_table=device_table, is_admin=is_admin)
    user = User.objects.filter(key=lookup_key(name)).first() or User(username=name)
    if user.pk and (device_table or not is_placeholder(user)):
        raise WrongState("staff_exists", "{username} is already a member of staff.", username=user.username)
    user.role, user.is_admin, user.is_active, user.device_table = role, is_admin, True, device_table
    user.set_unusable_password()
    user.save()
    more = f" of {device_table}" if device_table else ", managing staff" if is_admin else ""
    memo = f"{name} was added as {role.label}{more}."
    _log("staff_added", memo, actor, seal_of(user))
    return user


def is_placeholder(user: User) -> bool:
    """Return whether nobody has ever been able to use this account, as with one that `named_staff` made."""
    return not (user.is_active or user.is_device or user.has_usable_password() or user.tokens.exists())


@transaction.atomic
def change_staff(
    *, user: User, role: Role | None, active: bool | None, is_admin: bool | None = None, actor: User | None = None
) -> None:
    """Change an account's role, state or right to manage staff. An argument of None leaves that as it is."""
    lock_house_book()
    user.refresh_from_db(fields=["role", "is_active", "is_admin"])
    check_account(role=role or user.role, device_table=user.device_table, is_admin=bool(is_admin))
    if role is not None and role != user.role:
        memo, user.role = f"{user.username} changed from {Role(user.role).label} to {role.label}.", role
        _log("role_changed", memo, actor, seal_of(user, "role"))
    if active is not None and active != user.is_active:
        user.is_active = active
        _log("staff_enabled" if active else "staff_disabled", user.username, actor, seal_of(user, "is_active"))
        if not active:
            revoke_tokens(user=user, actor=actor)
            sign_out_everywhere(user)
    if is_admin is not None and is_admin != user.is_admin:
        memo, user.is_admin = f"{user.username} {'now manages' if is_admin else 'no longer manages'} staff.", is_admin
        _log("role_changed", memo, actor, seal_of(user, "is_admin"))
    user.save(update_fields=["role", "is_active", "is_admin"])
    staff_changed.send(User, user=user, actor=actor)


def sign_out_everywhere(user: User) -> None:
    User.objects.filter(pk=user.pk).update(sign_in_version=F("sign_in_version") + 1)
    user.refresh_from_db(fields=["sign_in_version"])


def named_staff(name: str, journal: Journal, *, role: Role = Role.DEALER) -> User:
    """Return the member of staff whom a hand log or the simulator names.

    An unknown name gets an account that cannot sign in, which the journal's next entry seals.
    """
    name = clean_name(name)
    defaults = {"username": name, "role": role, "is_active": False, "password": "!"}
    user, is_new = User.objects.get_or_create(key=lookup_key(name), defaults=defaults)
    if is_new:
        journal.seal(seal_of(user))
    return user


@transaction.atomic
def set_password(*, user: User, password: str, actor: User | None = None) -> None:
    check_account(role=user.role, device_table=user.device_table, has_password=True)
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise AgainstRules("weak_password", " ".join(error.messages)) from error
    user.set_password(password)
    store_password(user, actor)


def store_password(user: User, actor: User | None) -> None:
    """Save a password that has been checked and hashed already."""
    user.save(update_fields=["password"])
    _log("password_set", f"{user.username}'s password was set.", actor, seal_naming(user))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@transaction.atomic
def issue_token(*, user: User, actor: User | None = None) -> str:
    """Create and return an API token. Only its hash is stored, so it cannot be shown again."""
    if not user.is_active:
        raise WrongState(
            "staff_disabled",
            "{username}'s account is disabled; enable it before issuing a token.",
            username=user.username,
        )
    token = _TOKEN_PREFIX + secrets.token_urlsafe(32)
    stored = ApiToken.objects.create(user=user, sha256=_hash(token), prefix=token[: len(_TOKEN_PREFIX) + 4])
    _log("token_issued", f"Token {stored.prefix}… was issued to {user.username}.", actor, seal_naming(user))
    return token


@transaction.atomic
def revoke_tokens(*, user: User, actor: User | None = None) -> int:
    revoked = user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
    if revoked:
        _log("tokens_revoked", f"{user.username}'s tokens were revoked.", actor)
    return revoked


def accounts_set_up(*, since: datetime, before_entry: int | None = None) -> defaultdict[int, set[int]]:
    """Map each account to the others that it has made or reset since a time, itself or through those that it set up.

    Whatever could give someone the use of an account must seal or name that account in its entry.
    """
    # An entry dated after today was made under a wrong clock, and must not count until that date comes.
    lately = Seal.objects.filter(
        subject=User._meta.label_lower, entry__recorded_at__range=(since, Days().today().ends_at)
    )
    lately = lately.filter(entry__lt=before_entry) if before_entry else lately
    links = set(lately.exclude(entry__kind="staff_disabled").values_list("entry__actor", "subject_id"))
    set_up = defaultdict[int, set[int]](set)
    for first in {by for by, account in links if by not in (None, account)}:
        found = {first}
        while more := {account for by, account in links if by in found} - found:
            found |= more
        set_up[first] = found - {first}
    return set_up


def user_for_token(token: str) -> User | None:
    holder = "SELECT user_id FROM staff_apitoken WHERE sha256 = %s AND revoked_at IS NULL"
    return fetch_one(User, f"WHERE is_active AND id = ({holder})", _hash(token))

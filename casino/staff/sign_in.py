"""Signing in to the pages: the password, the authenticator's code, the lock-out and the session."""

import hashlib
from collections.abc import Mapping
from copy import copy
from datetime import timedelta
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.handlers.proxy import AxesProxyHandler
from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.signals import user_login_failed
from django.contrib.sessions.backends import db
from django.db import transaction
from django.http import HttpRequest, QueryDict
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_otp.plugins.otp_totp.models import TOTPDevice

from casino.core.errors import AgainstRules, Forbidden
from casino.core.house import house
from casino.core.text import lookup_key
from casino.staff.accounts import sign_out_everywhere
from casino.staff.models import User
from ledger.journal import log_house_event
from ledger.seals import seal_naming

# How far two servers' clocks may differ.
_CLOCK_SKEW = timedelta(minutes=1)


class StaffBackend(ModelBackend):
    """Checks the password and the code. Both fail alike, so a guesser cannot tell which was wrong."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        user = super().authenticate(request, username, password)
        return user if user and not user.is_device and accepts_code(user, kwargs.get("code", "")) else None


def name_tried(request: HttpRequest, credentials: Mapping[str, Any] | None) -> str:
    """Return the name under which failed sign-ins are counted, which is the same for `Mei` and `MEI`.

    A name that nobody has may be a password in the wrong box, so it becomes a digest under the secret key.
    """
    key = lookup_key((credentials or request.POST).get("username") or "")
    if "\0" not in key and User.objects.filter(key=key).exists():
        return key
    return salted_hmac(__name__, key, algorithm="sha256").hexdigest()


def is_own_password(request: HttpRequest, user: User, password: str) -> bool:
    """Check a signed-in user's password. A wrong one counts towards a lock-out, during which every check fails."""
    credentials = {"username": user.username}
    if not AxesProxyHandler.is_allowed(request, credentials):
        request.axes_locked_out = True  # type: ignore[attr-defined]
    elif user.check_password(password):
        return True
    user_login_failed.send(__name__, credentials=credentials, request=request)
    return False


class LockOutHandler(AxesDatabaseHandler):
    """Counts failures, and keeps nothing of what was typed."""

    def user_login_failed(self, sender: Any, credentials: dict[str, Any], request: Any = None, **kwargs: Any) -> None:
        """Count a failure. django-axes would store the form and the query string, so it is given neither."""
        bare = copy(request)
        bare.GET = bare.POST = QueryDict()
        super().user_login_failed(sender, credentials, bare, **kwargs)
        request.axes_locked_out, request.axes_credentials = bare.axes_locked_out, credentials

    def get_failures(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> int:
        """Forget failures dated in the future, or a clock that was ahead would prolong a lock-out by as much."""
        if (misdated := AccessAttempt.objects.filter(attempt_time__gt=timezone.now() + _CLOCK_SKEW)).exists():
            misdated.delete()
        return int(super().get_failures(request, credentials))


def is_locked(user: User) -> bool:
    window = timezone.now() - settings.AXES_COOLOFF_TIME, timezone.now() + _CLOCK_SKEW
    recent = AccessAttempt.objects.filter(username=user.key, attempt_time__range=window)
    return bool(sum(recent.values_list("failures_since_start", flat=True)) >= settings.AXES_FAILURE_LIMIT)


def has_authenticator(user: User) -> bool:
    return bool(TOTPDevice.objects.filter(user=user, confirmed=True).exists())


def two_steps_are_required(user: User) -> bool:
    return user.role in house().two_step_roles


def lacks_required_authenticator(user: User) -> bool:
    """Return whether the user's role needs an authenticator that they lack. If so, they can only set one up."""
    return two_steps_are_required(user) and not has_authenticator(user)


@transaction.atomic
def accepts_code(user: User, code: str) -> bool:
    """Check and use up a code from the user's authenticator. Someone with no authenticator needs no code."""
    device = TOTPDevice.objects.select_for_update().filter(user=user, confirmed=True).first()
    if device is None:
        return True
    # The last code was used while the clock was ahead, so every code until then would count as used.
    if (device.last_t - device.drift - device.tolerance) * device.step > (timezone.now() + _CLOCK_SKEW).timestamp():
        device.last_t, device.drift = -1, 0
    return bool(device.verify_token("".join(code.split())))


def new_authenticator(user: User, key: str) -> TOTPDevice:
    """Return an authenticator with this hexadecimal key. It is not stored until it is confirmed."""
    return TOTPDevice(user=user, key=key, confirmed=True, name="authenticator")


@transaction.atomic
def confirm_authenticator(*, user: User, key: str, code: str) -> None:
    TOTPDevice.objects.filter(user=user).delete()
    device = new_authenticator(user, key)
    device.save()
    if not device.verify_token("".join(code.split())):
        raise AgainstRules("wrong_code", "That is not the code that the app should show. Check the phone's clock.")
    # Otherwise a sign-in that was made elsewhere, with the password alone, would pass for one with two steps.
    sign_out_everywhere(user)
    log_house_event("authenticator_set", f"{user.username} now signs in with an authenticator.", actor_id=user.pk)


@transaction.atomic
def forget_authenticator(*, user: User, actor: User | None = None) -> None:
    if actor == user and two_steps_are_required(user):
        raise Forbidden("two_step_required", "Your role must use two-step sign-in, so you cannot turn it off.")
    if has_authenticator(user):
        memo = f"{user.username}'s authenticator was removed."
        log_house_event("authenticator_removed", memo, actor_id=actor.pk if actor else None, seals=[seal_naming(user)])
    TOTPDevice.objects.filter(user=user).delete()


@transaction.atomic
def unlock(*, user: User, actor: User | None = None) -> None:
    if reset(username=user.key):
        log_house_event(
            "staff_unlocked", user.username, actor_id=actor.pk if actor else None, seals=[seal_naming(user)]
        )


def _hash(session_key: str) -> str:
    return hashlib.sha256(session_key.encode()).hexdigest()[:40]  # The width of Django's column.


class SessionStore(db.SessionStore):
    """Django's database sessions, stored under a hash of their key, so that a backup holds no sign-in cookie."""

    def _get_session_from_db(self) -> Any:
        rows = self.model.objects.filter(session_key=_hash(self.session_key or ""), expire_date__gt=timezone.now())
        if (row := rows.first()) is None:
            self._session_key = None
        return row

    def exists(self, session_key: str) -> bool:
        return super().exists(_hash(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        row = super().create_model_instance(data)
        row.session_key = _hash(row.session_key)
        return row

    def delete(self, session_key: str | None = None) -> None:
        if key := session_key or self.session_key:
            super().delete(_hash(key))

"""Limiting the rate of requests. Each process counts for itself, so that no request waits for Redis.

DRF's throttles store the time of every recent request, which at these rates would cost up to milliseconds each.
"""

import ipaddress
import threading
import time
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from casino.core.errors import TooMany

STRANGERS_A_SECOND = 50
# An allowance that goes unused builds up for this long.
BURST_SECONDS = 20
_MOST_REMEMBERED = 10_000

# Each request moves its caller's time on by 1 / rate. A caller who is over BURST_SECONDS ahead is refused.
_spent_until: dict[int | str, float] = {}
_lock = threading.Lock()


def address_of(request: HttpRequest) -> str:
    """Return the caller's IP address. Of X-Forwarded-For, only the part that the proxy added can be trusted."""
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.PITBOOK_HTTPS else ""
    try:
        return str(ipaddress.ip_address(forwarded.rpartition(",")[2].strip()))
    except ValueError:
        return str(request.META.get("REMOTE_ADDR") or "0.0.0.0")


def admit(request: HttpRequest, user: Any, *, cost: int = 1) -> None:
    """Count a request against a member of staff, or else against its address, and refuse it if that is too many."""
    is_staff = bool(user and user.is_authenticated)
    caller, rate = (user.pk, settings.PITBOOK_RATE_LIMIT) if is_staff else (address_of(request), STRANGERS_A_SECOND)
    request.staff_name = user.username if is_staff else None  # type: ignore[attr-defined]
    with _lock:
        now = time.time()
        spent = _spent_until.get(caller, now)
        # It lies further ahead only if the clock has been put back.
        until = (spent if now < spent <= now + BURST_SECONDS else now) + cost / rate
        if until > now + BURST_SECONDS:
            raise TooMany("too_many_requests", "That is too many requests. Wait a moment, and try again.")
        if len(_spent_until) >= _MOST_REMEMBERED:
            forget_all()
        _spent_until[caller] = until


def forget_all() -> None:
    _spent_until.clear()

"""What every request passes through: its id and log line, the limits on size and rate, and the idle timer."""

import logging
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase, UpdateError
from django.core.signals import request_finished
from django.db import DatabaseError, InterfaceError, OperationalError
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from casino.core.errors import TooMany
from casino.ops import metrics
from casino.ops.logs import request_id, route_of
from casino.ops.views import answer_to_outage, is_api, refusal
from casino.staff import rate_limits

# Room for 50,000 patrons with every detail, even in UTF-16.
LARGEST_UPLOAD = 20 * 1024 * 1024
_MONITORING_PATHS = ("/livez", "/healthz", "/readyz", "/metrics")
# Checking a password takes as long as this many other requests.
_COST_OF_A_SIGN_IN = 25
_IDLE_TIMER_STEP_SECONDS = 30
_USABLE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")

logger = logging.getLogger("casino.requests")


class RequestLogMiddleware:
    """Gives each request an id and a log line, and counts it in the metrics."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started, given = time.perf_counter(), request.META.get("HTTP_X_REQUEST_ID", "")
        own_id = given if _USABLE_ID.fullmatch(given) else secrets.token_hex(8)
        request_id.set(own_id)
        response = self._get_response(request)
        response["X-Request-ID"] = own_id
        route = route_of(request)
        method = request.method if request.method in ("GET", "HEAD", "POST") else "other"
        seconds = time.perf_counter() - started
        metrics.count_request(method, route, response.status_code, seconds)
        if logger.isEnabledFor(logging.INFO):
            facts = {"method": method, "route": route, "status": response.status_code, "ms": round(1000 * seconds, 1)}
            logger.info("Handled a request.", extra=facts | {"staff": getattr(request, "staff_name", None)})
        return response


@receiver(request_finished)
def _forget_id(**kwargs: object) -> None:
    """Clear the request id once the request has finished, since Django logs errors after the middleware returns."""
    request_id.set(None)


def _is_a_person_acting(request: HttpRequest) -> bool:
    """Return False for a page that refreshes itself, which must not keep a sign-in alive."""
    return "HX-Request" not in request.headers and request.GET.get("format") != "json"


def _restart_idle_timer(session: SessionBase) -> None:
    """Save the session to postpone its expiry. A database that takes no writes must not fail the page for that."""
    now = int(time.time())
    if session.modified or session.is_empty():
        return
    if abs(now - session.get("active_at", 0)) > _IDLE_TIMER_STEP_SECONDS:
        session["active_at"], session.modified = now, False
        with suppress(UpdateError, DatabaseError, InterfaceError):
            session.save()


class RequestLimitsMiddleware:
    """Refuses requests that are too large or too many, keeps active sign-ins alive, and answers outages with 503."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._refuse_null_in_url(request) or self._refuse_body(request) or self._get_response(request)
        if response.status_code == 503:
            return response  # Saving the session would wait for the same lock again.
        if request.session.accessed and getattr(request, "staff_name", None) and _is_a_person_acting(request):
            _restart_idle_timer(request.session)
        return response

    def _refuse_null_in_url(self, request: HttpRequest) -> HttpResponse | None:
        """Refuse a NUL in a page's URL, as PostgreSQL cannot search for one. Forms and the API check their own."""
        if is_api(request) or not ("\0" in request.path or "%00" in request.META.get("QUERY_STRING", "")):
            return None
        message = _("This address holds a null character, which no name or search can. Type it again.")
        return refusal(request, 400, "invalid_request", message)

    def _refuse_body(self, request: HttpRequest) -> HttpResponse | None:
        length, largest = request.META.get("CONTENT_LENGTH") or "", settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if "HTTP_TRANSFER_ENCODING" in request.META and not length:
            # Django would read such a body as empty, and for some routes an empty body means "all of it".
            message = _("Send the body with a Content-Length, and not in chunks.")
            return refusal(request, 411, "length_required", message)
        if not length.isdecimal() or (len(length) < 19 and int(length) <= largest):
            return None
        if is_api(request):
            message = _("A request's body may be at most {largest:,} bytes.")
            return refusal(request, 413, "body_too_large", message.format(largest=largest))
        if len(length) >= 19 or int(length) > LARGEST_UPLOAD + largest:
            message = _("An upload may be at most %s MB. Go back, and send the file in parts.")
            return refusal(request, 413, "body_too_large", message % (LARGEST_UPLOAD // 2**20))
        return None

    def process_view(self, request: HttpRequest, view: Any, args: Any, route: Any) -> HttpResponse | None:
        # The API counts its own requests, once it has read their token.
        if request.path in _MONITORING_PATHS or hasattr(getattr(view, "cls", None), "operations"):
            return None
        name = request.resolver_match.url_name if request.resolver_match else None
        try:
            # A floor's scoreboards may all share one address.
            if name not in ("scoreboard", "scorecard"):
                is_sign_in = name == "sign-in" and request.method == "POST"
                rate_limits.admit(
                    request, None if is_sign_in else request.user, cost=_COST_OF_A_SIGN_IN if is_sign_in else 1
                )
        except TooMany as error:
            return refusal(request, error.status, error.code, error.message)
        except (OperationalError, InterfaceError) as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return answer_to_outage(request, error)

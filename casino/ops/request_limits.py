"""What every request meets before its view: limits of size and rate, and the clock on an idle sign-in."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase, UpdateError
from django.db import DatabaseError, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from casino.core.errors import TooMany
from casino.ops.views import answer_to_outage, is_api, refusal
from casino.staff import rates

# A larger log would outlast the request; `pitbook import_hands` takes it.
LARGEST_UPLOAD = 5 * 1024 * 1024
_PROBES = ("/livez", "/healthz", "/readyz", "/metrics")
# Checking a password takes as long as this many other requests.
_COST_OF_A_SIGN_IN = 25
_NOTE_ACTIVITY_SECONDS = 30


def _is_a_person_acting(request: HttpRequest) -> bool:
    """A page that refreshes itself does not keep a sign-in alive."""
    return "HX-Request" not in request.headers and request.GET.get("format") != "json"


def _note_activity(session: SessionBase) -> None:
    """Saving a session starts its time afresh. A database that takes no writes must not fail the page for that."""
    now = int(time.time())
    if not (session.modified or session.is_empty()) and abs(now - session.get("active_at", 0)) > _NOTE_ACTIVITY_SECONDS:
        session["active_at"], session.modified = now, False
        with suppress(UpdateError, DatabaseError, InterfaceError):
            session.save()


class RequestLimitsMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._refuse_address(request) or self._refuse_body(request) or self._get_response(request)
        if response.status_code == 503:
            return response  # Saving the session would wait for the same lock again.
        if request.session.accessed and getattr(request, "admitted_as", None) and _is_a_person_acting(request):
            _note_activity(request.session)
        return response

    def _refuse_address(self, request: HttpRequest) -> HttpResponse | None:
        """PostgreSQL cannot even search for a NUL. Forms and the API refuse one in their own fields."""
        if is_api(request) or not ("\0" in request.path or "%00" in request.META.get("QUERY_STRING", "")):
            return None
        message = _("This address holds a null character, which no name or search can. Type it again.")
        return refusal(request, 400, "invalid_request", message)

    def _refuse_body(self, request: HttpRequest) -> HttpResponse | None:
        length, largest = request.META.get("CONTENT_LENGTH") or "", settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if "HTTP_TRANSFER_ENCODING" in request.META and not length:
            # Django would read such a body as empty, and for some routes an empty body means "all of it".
            return refusal(request, 411, "length_required", "Send the body with a Content-Length, and not in chunks.")
        if not length.isdecimal() or (len(length) < 19 and int(length) <= largest):
            return None
        if is_api(request):
            return refusal(request, 413, "body_too_large", f"A request's body may be at most {largest:,} bytes.")
        if len(length) >= 19 or int(length) > LARGEST_UPLOAD + largest:
            message = _("An upload may be at most %s MB. `pitbook import_hands` takes larger logs.")
            return refusal(request, 413, "body_too_large", message % (LARGEST_UPLOAD // 2**20))
        return None

    def process_view(self, request: HttpRequest, view: Any, args: Any, route: Any) -> HttpResponse | None:
        # The API admits its own callers, once it has read their token.
        if request.path in _PROBES or hasattr(getattr(view, "cls", None), "operations"):
            return None
        name = request.resolver_match.url_name if request.resolver_match else None
        try:
            # A floor's scoreboards may all share one address.
            if name not in ("scoreboard", "scorecard"):
                is_sign_in = name == "sign-in" and request.method == "POST"
                rates.admit(request, None if is_sign_in else request.user, cost=_COST_OF_A_SIGN_IN if is_sign_in else 1)
        except TooMany as error:
            return refusal(request, error.status, error.code, error.message)
        except (OperationalError, InterfaceError) as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return answer_to_outage(request, error)

"""Giving each request an id, a log line and a place in the metrics."""

import logging
import re
import secrets
import time
from collections.abc import Callable

from django.core.signals import request_finished
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse

from casino.ops import metrics
from casino.ops.logs import request_id, route_of

_USABLE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")

logger = logging.getLogger("casino.requests")


class RequestLogMiddleware:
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
        metrics.note_request(method, route, response.status_code, seconds)
        if logger.isEnabledFor(logging.INFO):
            facts = {"method": method, "route": route, "status": response.status_code, "ms": round(1000 * seconds, 1)}
            logger.info("Handled a request.", extra=facts | {"staff": getattr(request, "admitted_as", None)})
        return response


@receiver(request_finished)
def _forget_id(**kwargs: object) -> None:
    """Not sooner, since Django logs an error after the middleware has returned."""
    request_id.set(None)

"""Answers to errors that arise outside any view: a problem for the API, and a page for a browser."""

import sys

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults

from casino.api.problems import database_unavailable, log_outage, outage_behind, problem


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def refusal_page(request: HttpRequest, message: str, status: int) -> HttpResponse:
    return render(request, "pit/refused.html", {"message": message}, status=status)


def refusal(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    """Return an error response without touching the database, which may be what has failed."""
    if is_api(request):
        response: HttpResponse = problem(status, code, message)
    else:
        response = HttpResponse(render_to_string("500.html", {"message": message}), status=status)
    if status in (429, 503):
        response["Retry-After"] = "1"
    return response


def answer_to_outage(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """Return a 503 if the error means that the database is unavailable, and otherwise None."""
    if not (outage := outage_behind(error)):
        return None
    log_outage(outage)
    if is_api(request):
        return database_unavailable()
    message = _("The database is unavailable. Reload this page to try again: nothing will be done twice.")
    return refusal(request, 503, "database_unavailable", message)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if unavailable := answer_to_outage(request, exception):
        return unavailable
    if isinstance(exception, DisallowedHost):
        return problem(400, "unknown_host", "This host name is not listed in PITBOOK_ALLOWED_HOSTS.")
    if is_api(request):
        return problem(400, "invalid_request", "The request could not be read.")
    message = _("Pitbook cannot read this address or form. Go back, reload the page and try again.")
    return refusal(request, 400, "invalid_request", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request):
        hint = "Routes have no trailing slash." if request.path.endswith("/") else "/api/v1/docs lists them."
        return problem(404, "not_found", f"There is no such route. {hint}")
    return refusal_page(request, _("There is no such page."), 404)


def server_error(request: HttpRequest) -> HttpResponse:
    if unavailable := answer_to_outage(request, sys.exception()):
        return unavailable
    if is_api(request):
        return problem(500, "server_error", "Pitbook failed. The request is safe to send again, with the same key.")
    return defaults.server_error(request)

"""The API's own description, and errors that arise outside any view."""

import sys
from functools import cache

from csp.decorators import csp_update
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularSwaggerSplitView

from casino.api.problems import database_unavailable, log_outage, outage_behind, problem

# Swagger UI styles itself inline.
api_docs = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(title="Pitbook API")
)


@cache
def openapi() -> bytes:
    """Made once, since it takes a while and anyone may ask for it."""
    described = SchemaGenerator().get_schema(request=None, public=True)
    return bytes(OpenApiJsonRenderer().render(described, renderer_context={"indent": 1}))


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(openapi(), content_type="application/json")


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def refusal_page(request: HttpRequest, message: str, status: int) -> HttpResponse:
    return render(request, "pit/refused.html", {"message": message}, status=status)


def refusal(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if is_api(request):
        response: HttpResponse = problem(status, code, message)
    else:
        response = HttpResponse(render_to_string("500.html", {"message": message}), status=status)
    if status in (429, 503):
        response["Retry-After"] = "1"
    return response


def answer_to_outage(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """Return a 503 if the error is the database's, and may pass."""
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
    return HttpResponse(render_to_string("500.html", {"message": message}), status=400)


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

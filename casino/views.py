"""The health check, and errors that arise outside any view."""

from django.core.exceptions import DisallowedHost
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views import defaults

from casino.core.models import House
from casino.pit.access import refusal_page
from casino.staff.api.problems import database_unavailable, problem


def healthz(request: HttpRequest) -> HttpResponse:
    """200 whenever hands can be taken, for which the broker is not needed."""
    try:
        ready = House.objects.exists()
    except (DatabaseError, InterfaceError):
        ready = False
    return JsonResponse({"status": "ok"}) if ready else database_unavailable()


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return problem(400, "unknown_host", "This host name is not listed in PITBOOK_ALLOWED_HOSTS.")
    if _is_api(request):
        return problem(400, "invalid_request", "The request could not be read.")
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_api(request):
        hint = "Routes have no trailing slash." if request.path.endswith("/") else "/api/v1/docs lists them."
        return problem(404, "not_found", f"There is no such route. {hint}")
    return refusal_page(request, _("There is no such page."), 404)


def server_error(request: HttpRequest) -> HttpResponse:
    if _is_api(request):
        return problem(500, "server_error", "Pitbook failed. The request is safe to send again, with the same key.")
    return defaults.server_error(request)

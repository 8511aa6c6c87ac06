"""Health checks. None needs a token, or the broker, without which dealers keep dealing."""

from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from casino.core import database
from casino.core.errors import DomainError
from casino.core.models import House
from casino.staff.api.problems import database_unavailable, problem


def livez(request: HttpRequest) -> HttpResponse:
    """200 while the web server answers at all. Restarting it would not bring a database back."""
    return JsonResponse({"status": "ok"})


def healthz(request: HttpRequest) -> HttpResponse:
    """200 whenever hands can be taken."""
    try:
        return livez(request) if House.objects.exists() else database_unavailable()
    except (DatabaseError, InterfaceError):
        return database_unavailable()


def _is_read_only() -> bool:
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute("SHOW transaction_read_only")
        return bool(cursor.fetchone()[0] == "on")


def readyz(request: HttpRequest) -> HttpResponse:
    """200 if this server should be sent traffic: its database takes writes, and has this release's schema."""
    try:
        if database.needs_migrating():
            return problem(503, "not_migrated", "The database is not up to date; run `pitbook migrate`.")
        if _is_read_only():
            return problem(503, "database_read_only", "The database takes no writes.")
    except DomainError as error:
        return problem(503, error.code, error.message)
    except (DatabaseError, InterfaceError):
        return database_unavailable()
    return livez(request)

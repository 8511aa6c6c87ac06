"""Turning errors into the API's answers, which are RFC 9457 problems."""

import logging
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.exceptions import SessionInterrupted
from django.db import InterfaceError, OperationalError
from django.http import JsonResponse
from psycopg.errors import ReadOnlySqlTransaction
from rest_framework import exceptions, serializers

from casino.core.errors import DomainError, TooMany

MEDIA_TYPE = "application/problem+json"
_MOST_FIELD_ERRORS = 20

logger = logging.getLogger(__name__)


class FieldError(serializers.Serializer):
    field = serializers.CharField()
    message = serializers.CharField()


class Problem(serializers.Serializer):
    """An RFC 9457 problem. A refused request has changed nothing."""

    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable, for programs.")
    detail = serializers.CharField(help_text="The cause, for people.")
    errors = FieldError(many=True, required=False)  # type: ignore[assignment]
    result_id = serializers.IntegerField(required=False, allow_null=True)


def problem(status: int, code: str, detail: str, **extra: object) -> JsonResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return JsonResponse(body | {"code": code, "detail": detail} | extra, status=status, content_type=MEDIA_TYPE)


def handle_exception(error: Exception, context: Mapping[str, Any]) -> JsonResponse | None:
    """Answer an error that a route raised. Returning None leaves it to Django, as a 500."""
    if isinstance(error, DomainError):
        response = problem(error.status, error.code, error.message, **error.details)
        if isinstance(error, TooMany):
            response["Retry-After"] = "1"
        return response
    if isinstance(error, exceptions.ValidationError):
        errors = list(_field_errors(error.detail, ""))[:_MOST_FIELD_ERRORS]
        detail = " ".join(f"{field}: {message}" if field else message for field, message in errors)
        listed = [{"field": field, "message": message} for field, message in errors]
        return problem(400, "invalid_request", detail, errors=listed)
    if isinstance(error, exceptions.APIException):
        detail = str(error.detail)
        if isinstance(error, exceptions.NotAuthenticated):
            detail = "Send your token in a header: Authorization: Bearer TOKEN."
        response = problem(error.status_code, error.default_code, detail)
        if challenge := getattr(error, "auth_header", None):
            response["WWW-Authenticate"] = challenge
        return response
    if outage := outage_behind(error):
        log_outage(outage)
        return database_unavailable()
    return None


def is_read_only(error: BaseException) -> bool:
    return isinstance(error.__cause__, ReadOnlySqlTransaction)


def outage_behind(error: BaseException | None) -> BaseException | None:
    """Return the database's error if it is down, full, locked or read-only, so that a retry may succeed."""
    # Django reports any failure to save a session as if the session had been deleted.
    while isinstance(error, SessionInterrupted | UpdateError):
        error = error.__context__
    return error if error and (isinstance(error, OperationalError | InterfaceError) or is_read_only(error)) else None


def log_outage(error: BaseException) -> None:
    # PostgreSQL's further lines quote the statement, and with it any search.
    logger.error("The database is unavailable: %s", str(error).partition("\n")[0])


def database_unavailable() -> JsonResponse:
    response = problem(
        503, "database_unavailable", "The database is unavailable. Send the request again, with the same key."
    )
    response["Retry-After"] = "1"
    return response


def _field_errors(detail: Any, path: str) -> Iterator[tuple[str, str]]:
    """Flatten DRF's nested errors into pairs of a path, such as `bets[0].amount`, and a message."""
    if isinstance(detail, dict):
        for name, inner in detail.items():
            step = f"[{name}]" if isinstance(name, int) else "" if name == "non_field_errors" else f".{name}"
            yield from _field_errors(inner, path + step)
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _field_errors(inner, path if isinstance(inner, str) else f"{path}[{index}]")
    else:
        yield path.lstrip("."), str(detail)

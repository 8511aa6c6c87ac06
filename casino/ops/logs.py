"""How log lines are written. None holds an API token, or anything of a request's path, query or body."""

import logging
import re
import traceback
from contextvars import ContextVar
from typing import Any

from django.http import HttpRequest
from pythonjsonlogger import json

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_TOKEN = re.compile(r"pit_[A-Za-z0-9_-]{40,}")
_AFTER_A_HOST = re.compile(r"(://[^/?#\s]*)[/?#].*", re.DOTALL)
# Only this much of gunicorn's message is kept, because the rest quotes the request.
_GUNICORN_COMPLAINT = re.compile(r"Error handling request|Invalid request from ip=\S* [\w -]*")
# These errors keep their messages, which name code and not data.
_ERRORS_OF_CODE = (AttributeError, ImportError, NameError, TypeError)


def route_of(request: HttpRequest) -> str:
    """Return the request's route, which is logged because its path may hold a patron's card or a scoreboard's key."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "unknown"


def _traceback_without_data(error: BaseException) -> str:
    """Format a traceback without the exceptions' messages, which may quote a search, a form or a row."""
    chain = [error]
    while (cause := chain[0].__cause__ or chain[0].__context__) and cause not in chain:
        chain.insert(0, cause)
    return "\n\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(each.__traceback__))}"
        f"{type(each).__qualname__}{f': {each}' if isinstance(each, _ERRORS_OF_CODE) else ''}"
        for each in chain
    )


def _django_message(record: logging.LogRecord, request: HttpRequest) -> str:
    """Return Django's message about a request, with the route in place of the path and only the host of a Referer."""
    if not record.args:
        # The message is that of a suspicious request's exception, after which the logger is named.
        return record.getMessage() if record.name.endswith(".DisallowedHost") else f"Refused: {route_of(request)}"
    path = request.path.encode("unicode_escape").decode()
    return str(record.msg) % tuple(
        route_of(request) if each == path else _AFTER_A_HOST.sub(r"\1/[hidden]", str(each)) for each in record.args
    )


class WithoutRequestData(logging.Filter):
    """Takes what a caller sent out of Django's and gunicorn's lines, and out of a request's tracebacks."""

    def filter(self, record: logging.LogRecord) -> bool:
        complaint = record.name == "gunicorn.error" and _GUNICORN_COMPLAINT.match(str(record.msg))
        request = vars(record).pop("request", None)
        if complaint:
            record.msg, record.args = complaint[0], ()
        elif isinstance(request, HttpRequest):
            record.msg, record.args = _django_message(record, request), ()
        if (complaint or request or request_id.get()) and record.exc_info and (error := record.exc_info[1]):
            record.exc_info, record.exc_text = None, _traceback_without_data(error)
        return True


class PlainFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return super().formatMessage(record) + (f" [{request_id.get()}]" if request_id.get() else "")

    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("pit_[hidden]", super().format(record))


class JsonFormatter(json.JsonFormatter):
    def __init__(self) -> None:
        super().__init__(
            ["levelname", "name"], rename_fields={"levelname": "level", "name": "logger"}, timestamp="time"
        )

    def add_fields(self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]) -> None:
        super().add_fields(log_data, record, message_dict)
        log_data.update(message=record.getMessage(), request_id=request_id.get())

    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("pit_[hidden]", super().format(record))

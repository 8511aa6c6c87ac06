"""How log lines are written. Neither form lets an API token through."""

import logging
import re
from contextvars import ContextVar
from typing import Any

from pythonjsonlogger.json import JsonFormatter

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_TOKEN = re.compile(r"pit_[A-Za-z0-9_-]{40,}")


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return super().formatMessage(record) + (f" [{request_id.get()}]" if request_id.get() else "")

    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("pit_[hidden]", super().format(record))


class Json(JsonFormatter):
    def __init__(self) -> None:
        super().__init__(
            ["levelname", "name"], rename_fields={"levelname": "level", "name": "logger"}, timestamp="time"
        )

    def add_fields(self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]) -> None:
        super().add_fields(log_data, record, message_dict)
        # Django attaches the whole request to some lines, and with it the query string.
        log_data.pop("request", None)
        log_data.update(message=record.getMessage(), request_id=request_id.get())

    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("pit_[hidden]", super().format(record))

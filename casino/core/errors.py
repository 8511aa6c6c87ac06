"""Refusals. Each has a stable code for programs and a sentence for people."""

from collections.abc import Callable


class DomainError(Exception):
    """An action was refused, and nothing was changed. `details` go into the API's answer."""

    status = 422
    # Work that the refusal calls for, such as queueing a job. It runs once the request has been rolled back.
    afterwards: Callable[[], None] | None = None

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = details

    def __str__(self) -> str:
        return self.message


class Malformed(DomainError):
    status = 400


class Forbidden(DomainError):
    status = 403


class NotFound(DomainError):
    status = 404


class WrongState(DomainError):
    status = 409


class TooLarge(DomainError):
    status = 413


class AgainstRules(DomainError):
    status = 422


class TooMany(DomainError):
    status = 429


def quoted(value: object, *, longest: int = 40) -> str:
    """Someone's input, cut short and with control characters escaped, for use in a message."""
    text = str(value)
    return repr(text if len(text) <= longest else text[:longest] + "…")

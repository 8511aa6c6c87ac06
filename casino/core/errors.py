"""Refusals. Each has a stable code for programs and a sentence for people."""

from collections.abc import Callable
from typing import Self

from casino.core.sentences import Sentence


class DomainError(Exception):
    """An action was refused, and nothing was changed. `template` and `params` are those of its `Sentence`."""

    status = 422
    # Work that the refusal calls for, such as queueing a job. It runs once the request has been rolled back.
    afterwards: Callable[[], None] | None = None

    def __init__(self, code: str, template: str, /, **params: object) -> None:
        super().__init__(code, template)
        self.code = code
        self.sentence = Sentence(template, **params)
        self.details: dict[str, object] = {}

    @property
    def message(self) -> str:
        return str(self.sentence)

    def with_details(self, **details: object) -> Self:
        """Add fields to the API's answer, such as the ids of the entries that are in the way."""
        self.details = details
        return self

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

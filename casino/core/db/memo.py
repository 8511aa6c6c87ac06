"""Answers that are kept for the length of a `snapshot`, in which the database cannot change."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")

_answers: ContextVar[dict[Any, Any] | None] = ContextVar("answers", default=None)


@contextmanager
def keeping_answers() -> Iterator[None]:
    token = _answers.set({} if _answers.get() is None else _answers.get())
    try:
        yield
    finally:
        _answers.reset(token)


def once_per_snapshot(read: Callable[Parameters, Answer]) -> Callable[Parameters, Answer]:
    """Share a read's answer among its callers in one snapshot, who must not change it. Elsewhere it is read afresh."""

    @wraps(read)
    def shared(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Answer:
        if (answers := _answers.get()) is None:
            return read(*args, **kwargs)
        if (key := (read, args, *kwargs.items())) not in answers:
            answers[key] = read(*args, **kwargs)
        answer: Answer = answers[key]
        return answer

    return shared

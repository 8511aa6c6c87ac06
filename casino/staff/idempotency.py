"""Idempotency keys, by which a request takes effect once however often it is sent."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from casino.core.db.database import try_lock
from casino.core.db.queries import fetch_one
from casino.core.db.writer import BatchWriter
from casino.core.errors import AgainstRules, DomainError, Malformed, WrongState
from casino.staff.models import IdempotencyKey, User

ANSWERS_KEPT_FOR = timedelta(days=30)
_FORGET_AT_ONCE = 2000
_FIELDS = ("user_id", "key", "fingerprint", "result_id", "status", "answer", "created_at")


class Answer(NamedTuple):
    body: Any
    result_id: int | None = None  # The entry that the request made.
    status: int = 200
    replayed: bool = False
    text: str = ""  # The body as the JSON that is stored, which `once` fills in.


def require_key(key: str | None) -> str:
    if not key:
        raise Malformed("idempotency_key_missing", "Every POST needs an Idempotency-Key header, such as a UUID.")
    if len(key) > 255 or "\0" in key:
        raise Malformed("idempotency_key_invalid", "An Idempotency-Key is 1 to 255 characters of text.")
    return key


def once(*, user: User, key: str, request: object, act: Callable[[], Answer]) -> Answer:
    """Run `act` and store its answer in one transaction, or return the stored answer for this key.

    `request` is any JSON value that tells one request from another. A refusal stores nothing.
    """
    fingerprint = hashlib.sha256(json.dumps(request, sort_keys=True, default=repr).encode()).digest()
    try:
        return _once(user, key, fingerprint, act)
    except DomainError as refusal:
        if refusal.afterwards:
            refusal.afterwards()
        raise


def _once(user: User, key: str, fingerprint: bytes, act: Callable[[], Answer]) -> Answer:
    with transaction.atomic():
        if not try_lock(f"idempotency {user.pk} {key}"):
            raise WrongState("request_in_flight", "A request with this key is still being handled; ask again.")
        if earlier := fetch_one(IdempotencyKey, "WHERE user_id = %s AND key = %s", user.pk, key):
            return _replay(earlier, fingerprint)
        answer = act()
        text = json.dumps(answer.body, separators=(",", ":"), ensure_ascii=False)
        row = (user.pk, key, fingerprint, answer.result_id, answer.status, text, timezone.now())
        with BatchWriter() as writer:
            writer.add(IdempotencyKey, _FIELDS, [row])
        return answer._replace(text=text)


def _replay(earlier: IdempotencyKey, fingerprint: bytes) -> Answer:
    if bytes(earlier.fingerprint) != fingerprint:
        raise AgainstRules("idempotency_key_reused", "This Idempotency-Key was already used for another request.")
    if earlier.answer is None or earlier.created_at < timezone.now() - ANSWERS_KEPT_FOR:
        raise WrongState(
            "answer_expired",
            "This request took effect on {created_at:%Y-%m-%d}, and its answer is no longer kept.",
            created_at=earlier.created_at,
        ).with_details(result_id=earlier.result_id)
    return Answer(json.loads(earlier.answer), earlier.result_id, earlier.status, replayed=True, text=earlier.answer)


def forget_old_answers() -> None:
    """Delete stored answers that have expired, in short transactions. Their keys are kept for ever."""
    old = IdempotencyKey.objects.filter(answer__isnull=False, created_at__lt=timezone.now() - ANSWERS_KEPT_FOR)
    while ids := list(old.values_list("id", flat=True)[:_FORGET_AT_ONCE]):
        IdempotencyKey.objects.filter(id__in=ids).update(answer=None)

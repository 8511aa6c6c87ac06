"""Django's database sessions, stored under a hash of their key, so that a backup holds no sign-in cookie."""

import hashlib
from typing import Any

from django.contrib.sessions.backends import db
from django.utils import timezone

_COLUMN_WIDTH = 40


def _hash(session_key: str) -> str:
    return hashlib.sha256(session_key.encode()).hexdigest()[:_COLUMN_WIDTH]


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Any:
        rows = self.model.objects.filter(session_key=_hash(self.session_key or ""), expire_date__gt=timezone.now())
        if (row := rows.first()) is None:
            self._session_key = None
        return row

    def exists(self, session_key: str) -> bool:
        return super().exists(_hash(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        row = super().create_model_instance(data)
        row.session_key = _hash(row.session_key)
        return row

    def delete(self, session_key: str | None = None) -> None:
        if key := session_key or self.session_key:
            super().delete(_hash(key))

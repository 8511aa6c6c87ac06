from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class LedgerConfig(AppConfig):
    name = "ledger"

    def ready(self) -> None:
        from casino.core.db.database import steps_after_migrating

        steps_after_migrating.append(_upgrade_is_unsealed)
        post_migrate.connect(_open_house_book, sender=self)
        post_migrate.connect(_seal_what_was_upgraded, sender=self)


def _open_house_book(**kwargs: Any) -> None:
    from ledger.journal import HOUSE_BOOK
    from ledger.models import Book

    if Book._meta.db_table in connection.introspection.table_names():
        Book.objects.get_or_create(name=HOUSE_BOOK)


def _upgrade_is_unsealed() -> bool:
    """Whether these books began with hash version 1, which had no seals, and their rows have yet to be sealed."""
    from ledger.models import Entry
    from ledger.seals import upgraded_at

    began_with = Entry.objects.order_by("pk").values_list("hash_version", flat=True).first()
    return began_with == 1 and upgraded_at() is None


def _seal_what_was_upgraded(**kwargs: Any) -> None:
    from casino.core.db.database import has_migrations_to_run
    from ledger.journal import log_house_event
    from ledger.seals import sealed_models, seals_of_all

    if not has_migrations_to_run() and _upgrade_is_unsealed():
        memo = "Patrons, staff, tables and settings, as they stood at the upgrade."
        log_house_event("records_sealed", memo, actor_id=None, seals=seals_of_all(sealed_models()))

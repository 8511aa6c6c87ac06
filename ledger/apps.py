from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class LedgerConfig(AppConfig):
    name = "ledger"

    def ready(self) -> None:
        post_migrate.connect(_finish_migration, sender=self)


def _finish_migration(**kwargs: Any) -> None:
    """Take the last steps of `migrate`, which follow those of casino.core."""
    from casino.core.db import database
    from ledger.journal import HOUSE_BOOK, log_house_event
    from ledger.models import Book, Entry
    from ledger.seals import sealed_models, seals_of_all, upgraded_at

    if database.has_migrations_to_run():
        return
    Book.objects.get_or_create(name=HOUSE_BOOK)
    # Hash version 1 had no seals.
    began_with = Entry.objects.order_by("pk").values_list("hash_version", flat=True).first()
    if began_with == 1 and upgraded_at() is None:
        memo = "Patrons, staff, tables and settings, as they stood at the upgrade."
        log_house_event("records_sealed", memo, actor_id=None, seals=seals_of_all(sealed_models()))
    database.end_migrating()

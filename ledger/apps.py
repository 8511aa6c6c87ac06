from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class LedgerConfig(AppConfig):
    name = "ledger"

    def ready(self) -> None:
        post_migrate.connect(_open_house_book, sender=self)
        post_migrate.connect(_seal_what_was_upgraded, sender=self)


def _open_house_book(**kwargs: Any) -> None:
    from ledger.journal import HOUSE_BOOK
    from ledger.models import Book

    if Book._meta.db_table in connection.introspection.table_names():
        Book.objects.get_or_create(name=HOUSE_BOOK)


def _seal_what_was_upgraded(**kwargs: Any) -> None:
    """Hash version 1 had no seals, so the first entry of version 2 takes every row as it then stands."""
    from casino.core.database import needs_migrating
    from ledger.journal import log_house_event
    from ledger.models import Entry
    from ledger.seals import sealed_models, seals_of_all

    if not needs_migrating() and Entry.objects.order_by("pk").values_list("hash_version", flat=True).last() == 1:
        memo = "Patrons, staff, tables and settings, as they stood at the upgrade."
        log_house_event("records_sealed", memo, actor_id=None, seals=seals_of_all(sealed_models()))

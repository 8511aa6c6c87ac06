from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class LedgerConfig(AppConfig):
    name = "ledger"

    def ready(self) -> None:
        post_migrate.connect(_open_house_book, sender=self)


def _open_house_book(**kwargs: Any) -> None:
    from ledger.journal import HOUSE_BOOK
    from ledger.models import Book

    if Book._meta.db_table in connection.introspection.table_names():
        Book.objects.get_or_create(name=HOUSE_BOOK)

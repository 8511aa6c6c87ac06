from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.translation import gettext

from casino.core import sentences


class CoreConfig(AppConfig):
    name = "casino.core"
    verbose_name = "Settings"

    def ready(self) -> None:
        from casino.core.db import database

        sentences.translate = gettext
        connection_created.connect(database.set_up_planner)
        pre_migrate.connect(database.begin_migrating, sender=self)
        post_migrate.connect(_finish_migration, sender=self)


def _finish_migration(**kwargs: Any) -> None:
    from casino.core import house
    from casino.core.db import guards

    # SQLite drops a table's triggers whenever a migration remakes the table.
    guards.install()
    house.seed()

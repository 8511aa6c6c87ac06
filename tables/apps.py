from django.apps import AppConfig


class TablesConfig(AppConfig):
    name = "tables"

    def ready(self) -> None:
        from casino.staff.accounts import staff_changed
        from tables.dealers import release_if_unfit

        staff_changed.connect(release_if_unfit)

from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "reports"

    def ready(self) -> None:
        from reports.undone_imports import withdraw_alerts
        from tables.models.imports import import_undone

        import_undone.connect(withdraw_alerts)

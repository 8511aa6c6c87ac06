from importlib import import_module

from django.apps import AppConfig


class CasinoConfig(AppConfig):
    name = "casino"

    def ready(self) -> None:
        # Shared tasks bind to this Celery app. Loading it here keeps `import casino` free of Celery.
        import_module("casino.celery")

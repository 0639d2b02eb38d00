from importlib import import_module

from django.apps import AppConfig


class ImpastoConfig(AppConfig):
    name = "impasto"

    def ready(self) -> None:
        import_module("impasto.celery")

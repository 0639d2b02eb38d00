from importlib import import_module

from django.apps import AppConfig


class MlConfig(AppConfig):
    name = "ml"

    def ready(self) -> None:
        import_module("ml.tasks")
        import_module("ml.inference.forgetting")

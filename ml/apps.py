"""The receivers import nothing until they are called, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig

from jobs.waking import wake


class MlConfig(AppConfig):
    name = "ml"

    def ready(self) -> None:
        from datasets import changes

        changes.outlines_owed.connect(wake_outliner)
        changes.pixels_changed.connect(forget_guesses)


def wake_outliner(**kwargs: Any) -> None:
    wake("ml.tasks.sweep")


def forget_guesses(image: Any, **kwargs: Any) -> None:
    from ml.inference import forgetting

    forgetting.forget_guesses(image)

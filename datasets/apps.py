from django.apps import AppConfig
from django.db.models.signals import post_migrate


class DatasetsConfig(AppConfig):
    name = "datasets"

    def ready(self) -> None:
        from datasets.projects.used_ids import skip_used_ids

        post_migrate.connect(skip_used_ids, sender=self)

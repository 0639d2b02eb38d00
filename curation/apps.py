from django.apps import AppConfig
from django.db.models.signals import post_migrate

from common.query_plans import describe_tables


class CurationConfig(AppConfig):
    name = "curation"

    def ready(self) -> None:
        post_migrate.connect(describe_tables, sender=self)

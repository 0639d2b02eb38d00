from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from common.commands import BaseCommand
from impasto.processes import deployment, roles


class Command(BaseCommand):
    help = "Deployed: run one queue process, a Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        queues = settings.QUEUES
        parser.add_argument(
            "queues", metavar="QUEUE", nargs="+", choices=queues, help=", ".join(queues)
        )

    def run(self, *, queues: list[str], **options: Any) -> None:
        deployment.require_shared_services()
        roles.work(queues)

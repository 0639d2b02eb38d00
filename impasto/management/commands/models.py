from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand
from impasto.processes import deployment, roles, supervisor


class Command(BaseCommand):
    help = "Deployed: run the model service, which shows outlines while people click."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", metavar="HOST:PORT", default="127.0.0.1:8001")

    def run(self, *, bind: str, **options: Any) -> None:
        deployment.require_shared_services()
        roles.serve_models(supervisor.listen_at(bind))

from argparse import ArgumentParser
from typing import Any

from django.db import connection

from common.commands import BaseCommand, count
from datasets.projects import lifecycle
from impasto.processes import deployment, supervisor
from impasto.server.running import serve


class Command(BaseCommand):
    help = "Deployed: run only the web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", metavar="HOST:PORT", default="127.0.0.1:8000")
        parser.add_argument("--processes", metavar="N", type=count, default=2, help="default: 2")

    def run(self, *, bind: str, **options: Any) -> None:
        deployment.require_shared_services()
        lifecycle.operator()
        connection.close()
        serve(supervisor.listen_at(bind), processes=max(1, options["processes"]))

from typing import Any

from impasto import deployment, processes
from jobs.commands import BaseCommand


class Command(BaseCommand):
    help = "Deployed: run the scheduler, which has the workers look for work that is owed."

    def run(self, **options: Any) -> None:
        deployment.require_shared_services()
        processes.schedule()

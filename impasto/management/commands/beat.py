from typing import Any

from common.commands import BaseCommand
from impasto.processes import deployment, roles
from jobs import pulses


class Command(BaseCommand):
    help = "Deployed: run the scheduler, which has the queue processes look for work that is owed."

    def run(self, **options: Any) -> None:
        deployment.require_shared_services()
        pulses.start_pulse(lambda: [pulses.BEAT])
        roles.schedule()

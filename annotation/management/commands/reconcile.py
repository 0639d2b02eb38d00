from argparse import ArgumentParser
from typing import Any

from annotation.ledger.reconciling import reconcile
from common.commands import BaseCommand, Outcome
from datasets.projects.lifecycle import require_project


class Command(BaseCommand):
    help = "Compare a project's ledger with the marketplaces. Exits with 1 if they differ."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")

    def run(self, *, name: str, **options: Any) -> Outcome:
        project = require_project(name, removed_too=True)
        campaigns = project.campaigns.remote().order_by("id")
        differences = []
        for campaign in campaigns:
            with self.progress(f"Campaign {campaign.pk}") as progress:
                differences += reconcile(campaign, progress)
        summary = f"Campaigns compared: {len(campaigns)}. Differences: {len(differences)}."
        return Outcome(
            {"campaigns": len(campaigns), "differences": differences},
            "\n".join([*differences, summary]),
            failed=bool(differences),
        )

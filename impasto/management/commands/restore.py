from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.models import Campaign
from common.commands import BaseCommand, Outcome
from impasto.backups import key_mark
from impasto.backups.restoring import restore


class Command(BaseCommand):
    help = "Fill an empty site from a backup."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="FILE", type=Path)

    def run(self, *, path: Path, **options: Any) -> Outcome:
        with self.phases() as progress:
            manifest = restore(path, progress)
        held = Campaign.objects.filter(is_restored=True).count()
        text = f"Restored the site as of {manifest['made_at']}. Sign in with `impasto link`."
        if held:
            text += f" Campaigns held until they are reconciled on their pages: {held}."
        if not (links_work := manifest["key"] == key_mark()):
            text += (
                "\nThis site has another secret key, so workers' old links do not work. To keep "
                "them, copy `secret-key` from the old home, or set IMPASTO_SECRET_KEY as it was."
            )
        return Outcome(manifest | {"campaigns_held": held, "links_work": links_work}, text)

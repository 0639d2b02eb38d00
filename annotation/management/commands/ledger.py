from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.campaigns.tables import ledger_table
from common.commands import BaseCommand, Outcome
from common.errors import Refusal
from common.wording import count_of
from datasets.exporters.tables import write_csv
from datasets.projects.lifecycle import require_project


class Command(BaseCommand):
    help = "Write a project's ledger as CSV. It names workers, so keep it out of what you publish."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("--out", metavar="FILE", type=Path, required=True)

    def run(self, *, name: str, out: Path, **options: Any) -> Outcome:
        table = ledger_table(require_project(name, removed_too=True))
        if out.exists():
            raise Refusal(f"{out} is already there, and was kept. Choose another name.")
        with out.open("x", encoding="utf-8", newline="") as file:
            rows = write_csv(table, file)
        return Outcome({"rows": rows}, f"Wrote {count_of(rows, 'row')} to {out}.")

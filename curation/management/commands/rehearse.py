from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict, fields
from decimal import Decimal
from pathlib import Path
from re import fullmatch
from typing import Any

from annotation.rehearsal.reporting import describe_rehearsal, totals
from annotation.rehearsal.running import Script, rehearse
from common.commands import BaseCommand, Outcome, count
from datasets.projects.lifecycle import require_project

COUNTS = {
    "careful": "workers who are 90%% right",
    "sloppy": "workers who are 70%% right",
    "spammers": "workers who answer at random, always yes or always no",
    "leavers": "careful workers who abandon three pages in ten",
    "pages": "the most that one worker does in a stage; default: no limit",
    "images": "the size of the study, repeating the truth; default: the project's",
    "gold": "gold questions for each material and answer",
    "seed": "for a run that can be repeated",
}


def amount(text: str) -> Decimal:
    if not fullmatch(r"[0-9]{1,7}(\.[0-9]{1,2})?", text):
        raise ArgumentTypeError("give an amount such as 12.50")
    return Decimal(text)


class Command(BaseCommand):
    help = "Run the study with a simulated crowd, in a copy that is thrown away."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("--truth", metavar="COCO.json", type=Path, required=True)
        for option, meaning in COUNTS.items():
            default = getattr(Script, option)
            text = meaning if default is None else f"{meaning}; default: {default}"
            parser.add_argument(f"--{option}", metavar="N", type=count, default=default, help=text)
        parser.add_argument(
            "--hourly-wage",
            type=amount,
            default=Script.hourly_wage,
            help="in any currency; default: %(default)s",
        )

    def run(self, *, name: str, truth: Path, **options: Any) -> Outcome:
        script = Script(**{field.name: options[field.name] for field in fields(Script)})
        with self.progress("Settling") as progress:
            result = rehearse(require_project(name), truth, script, progress)
        return Outcome(asdict(result) | totals(result), describe_rehearsal(result, script))

from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.images import repairs
from datasets.images.repairs import Trouble
from datasets.models import Image
from datasets.projects.lifecycle import require_project

OUTCOMES = {
    Trouble.LOST: "made again; its files were lost",
    Trouble.MISREAD: "made again; it had been shown wrongly, so look over its labels",
    Trouble.NO_ORIGINAL: "its original is missing; import the file again, or restore a backup",
    Trouble.DAMAGED: "its original cannot be read; remove the image, and import a sound copy",
}


class Command(BaseCommand):
    help = "Make lost, blank or spoilt pictures again from their originals. Labels are kept."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT", nargs="?", help="default: every project")

    def run(self, *, name: str | None, **options: Any) -> Outcome:
        images = (require_project(name).images if name else Image.objects).all()
        with self.phases() as progress:
            faults = repairs.repair(images, progress)
        data: dict[str, Any] = {"repaired": [], "not_repaired": []}
        lines = []
        for fault, slug, source_name in repairs.named(faults, images):
            entry = {"project": slug, "source_name": source_name, "trouble": fault.trouble}
            data["repaired" if fault.is_mendable else "not_repaired"].append(entry)
            lines.append(f"{slug}: {source_name}: {OUTCOMES[fault.trouble]}.")
        text = "\n".join(lines) or "Every picture is sound."
        return Outcome(data, text, failed=bool(data["not_repaired"]))

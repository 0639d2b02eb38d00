import sys
from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand, Outcome
from common.errors import Refusal
from common.wording import some_of
from curation.removing import finishing, starting, targets
from curation.removing.effects import Effects, survey
from curation.removing.targets import Target
from datasets.models import Project
from datasets.projects import lifecycle


class Command(BaseCommand):
    help = "Remove images, an import or a whole project. It shows what goes with them, and asks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        part = parser.add_mutually_exclusive_group()
        image_help = "only this image, by its file's name or as id:NUMBER; may be repeated"
        part.add_argument("--image", metavar="NAME", action="append", help=image_help)
        import_help = "only what this import brought: `last`, its source or its number"
        part.add_argument("--import", metavar="IMPORT", dest="imported", help=import_help)
        parser.add_argument("--yes", action="store_true", help="do not ask")

    def run(self, *, name: str, yes: bool, **options: Any) -> Outcome:
        try:
            target = _target(lifecycle.require_project(name), options["image"], options["imported"])
        except lifecycle.AlreadyRemoved:
            project = lifecycle.find_project(name, removed_too=True)
            if not (yes and project and finishing.is_unfinished(project)):
                raise
            # They repeat a command that was cut off.
            self.finish(project)
            return Outcome({"removed": True}, "Finished a removal that had been cut off.")

        slug, seen = target.project.slug, None
        if not yes:
            effects = survey(target)
            preview = _describe(effects, f"To remove {effects.subject} takes, for good:")
            if not sys.stdin.isatty():
                data = {"project": slug, "removed": False, **effects.document()}
                return Outcome(data, f"{preview}\nNothing was removed. To remove it, add --yes.")
            if not self.is_agreed(preview, "Remove it?"):
                raise Refusal("Nothing was removed.")
            seen = effects.seen
        effects = starting.start(target, seen=seen, curator=lifecycle.operator())
        self.finish(target.project)
        data = {"project": slug, "removed": True, **effects.document()}
        summary = f"Removed {effects.subject}"
        return Outcome(data, _describe(effects, f"{summary}:") if yes else f"{summary}.")

    def finish(self, project: Project) -> None:
        with self.phases() as progress:
            finishing.finish_here(project, progress)


def _target(project: Project, images: list[str] | None, imported: str | None) -> Target:
    if images is not None:
        return Target.of_images(project, targets.images_named(project, images))
    if imported is not None:
        return Target.of_import(targets.import_named(project, imported))
    return Target.of_project(project)


def _describe(effects: Effects, heading: str) -> str:
    going = effects.what_goes
    if names := effects.first_images:
        going[0] += ": " + some_of(names, len(names), total=effects.going["images"])
    staying = ["These stay:", *(f"  {line}" for line in effects.what_stays)]
    lines = [heading, *(f"  {line}" for line in going), *effects.what_happens]
    return "\n".join(lines + staying if effects.what_stays else lines)

from argparse import ArgumentParser
from typing import Any

from django.db.models import Q

from common.commands import BaseCommand, Outcome, count
from common.errors import Refusal
from common.wording import count_of
from curation.filters.arguments import add_filter_arguments, filters_from
from curation.filters.queries import read_query
from curation.search import ranking, saving
from datasets.models import Image, Project
from datasets.projects import saved_subsets
from datasets.projects.lifecycle import require_project
from datasets.subsets import Subset
from ml.inference.queries import InThisProcess


class Command(BaseCommand):
    help = "Rank a project's images by words or by likeness. The results are a model's guesses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("words", metavar="TEXT", nargs="?", default="", help="what they show")
        parser.add_argument("--like", metavar="NAME", help="an image's file name")
        parser.add_argument("--box", metavar="X0,Y0,X1,Y1", default="", help="only that part of it")
        parser.add_argument("--regions", action="store_true", help="rank regions, not images")
        parser.add_argument("--limit", metavar="N", type=count, default=20, help="default: 20")
        parser.add_argument("--save", metavar="SUBSET", help="keep the results under this name")
        add_filter_arguments(parser)

    def run(
        self, *, name: str, like: str | None, limit: int, save: str | None, **options: Any
    ) -> Outcome:
        project, of = require_project(name), "regions" if options["regions"] else "images"
        example = {"like": _image_named(project, like).pk} if like else {}
        if not (query := read_query({"words": options["words"], "box": options["box"], **example})):
            raise Refusal("Give some words to look for, or --like and an image's name.")
        rows = saving.chosen(project, of, filters_from(project, options), None)
        whole = Subset.whole(project)
        found = ranking.rank(rows, query, visible=whole, embedder=InThisProcess(), count=limit)
        document = found.document()
        lines = [f"{hit['score']:.3f}  {hit['source_name']}" for hit in document["results"]]
        if found.missing:
            missing = count_of(found.missing, of.removesuffix("s"))
            lines.append(f"{missing} could not be searched. `impasto index` adds them.")
        if save is not None:
            ids = [hit.found.pk for hit in found.hits]
            saved_subsets.save(project, save, saving.chosen(project, of, {}, ids))
        return Outcome(document, "\n".join(lines) or "The filters choose nothing.")


def _image_named(project: Project, name: str) -> Image:
    found = list(project.images.filter(Q(source_name=name) | Q(aliases__name=name)).distinct()[:2])
    if len(found) != 1:
        raise Refusal(
            f"{project.name} has {'several images' if found else 'no image'} named “{name}”."
        )
    return found[0]

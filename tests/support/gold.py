"""Studies with gold, and workers of known accuracy."""

from annotation.models import Gold
from annotation.pipeline import catch_up
from annotation.quality import gold
from annotation.stages import STAGES
from curation.quality.offers import find_basis
from datasets.projects import lifecycle
from tests.support.study import know, lease, make_project, submit


def make_gold_project(*, images=0, yes=0, no=0, quality=None, **rules):
    """The paper's rules for wood, with `images` to ask about and gold on further images."""
    quality = {"gold_rate": 0.15} | (quality or {})
    # Tests answer faster than anyone could look.
    rules["presence"] = {"min_seconds": 0} | rules.get("presence", {})
    project = make_project("paper", images=images, quality=quality, **rules)
    add_gold(project, yes=yes, no=no)
    return project


def add_gold(project, *, yes=0, no=0):
    material = project.materials.get()
    for state in ["present"] * yes + ["absent"] * no:
        name = f"gold {project.images.count()}"
        image = project.images.create(sha256=name, source_name=name, width=800, height=600)
        know(image, material, state)
        presence_gold(image, material)
    catch_up(project)


def truths(page):
    """For each position: the right answer if it is gold, else None."""
    golds = Gold.objects.in_bulk(filter(None, page.gold_ids))
    return [pk and golds[pk].truth["present"] for pk in page.gold_ids]


def do_page(worker, *, mistakes=0):
    """Says no to real questions, and is right on all but so many of the gold ones."""
    page, contents = lease(worker, "presence"), []
    for truth in truths(page):
        is_wrong = truth is not None and mistakes > 0
        mistakes -= is_wrong
        contents.append({"present": bool(truth) != is_wrong})
    return submit(page, contents)


def standing(worker, stage="presence"):
    return worker.standings.get(stage=stage)


def history(worker):
    return [event.what for event in worker.events.exclude(stage="").order_by("id")]


def presence_gold(image, material):
    row = find_basis(image.project, image=image.pk, material=material)
    return gold.from_label(STAGES["presence"], row, curator=lifecycle.operator())


def region_gold(stage, region):
    return gold.from_label(STAGES[stage], region, curator=lifecycle.operator())

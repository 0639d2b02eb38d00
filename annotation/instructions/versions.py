"""What workers are told in a stage: its text, and its labels' descriptions and examples.

A version is numbered when it is first given to a worker. Whatever can change it raises the
project's `study_revision`, so a lease need only compare that.
"""

from typing import Any

from django.db.models import QuerySet, Sum

from annotation.instructions import examples
from annotation.models import InstructionsVersion, Page
from annotation.stages.base import Stage
from annotation.stages.fine import FineStage
from datasets.models import FineLabel, Project

CONTENT = ("text", "labels", "examples")


def as_it_stands(project: Project, stage: Stage) -> InstructionsVersion:
    """Not saved, and with no number."""
    rules, is_fine = project.rules, isinstance(stage, FineStage)
    labels = [
        {"label": row.name, "fine_label": "", "description": row.description}
        for row in project.materials.live()
    ]
    if is_fine:
        kinds = FineLabel.objects.live().filter(material__in=project.materials.live())
        labels += [
            {"label": row.material.name, "fine_label": row.name, "description": row.description}
            for row in kinds.select_related("material").order_by("material__position", "position")
        ]
    # An experiment measures how people see, which an example would sway.
    has_examples = stage.sets_labels or stage.is_on(rules)
    shown = examples.live(project).filter(fine_label__isnull=not is_fine) if has_examples else ()
    return InstructionsVersion(
        project=project,
        stage=stage.name,
        text=stage.rules_in(rules).instructions,
        labels=labels,
        examples=list(map(examples.describe, shown)),
        study_revision=project.study_revision,
    )


def current(project_id: int, stage: Stage) -> InstructionsVersion:
    """The latest version, or a new one if anything in it has changed."""
    stored = InstructionsVersion.objects.filter(project=project_id, stage=stage.name)
    latest = stored.order_by("-number").first()
    # Read after that, so that a lease which began before a change cannot bring the old words back.
    now = as_it_stands(Project.objects.get(pk=project_id), stage)
    if latest and content_of(latest) == content_of(now):
        behind = stored.filter(pk=latest.pk, study_revision__lt=now.study_revision)
        behind.update(study_revision=now.study_revision)
        return latest
    return stored.get_or_create(
        project_id=project_id,
        stage=stage.name,
        number=latest.number + 1 if latest else 1,
        defaults=content_of(now) | {"study_revision": now.study_revision},
    )[0]


def content_of(version: InstructionsVersion) -> dict[str, Any]:
    return {name: getattr(version, name) for name in CONTENT}


def for_page(
    version: InstructionsVersion, items: list[dict[str, Any]], pictures_path: str
) -> dict[str, Any]:
    """With the examples of these items' labels."""
    asked = {item["material"]["name"] for item in items}
    return {
        "version": version.number,
        "text": version.text,
        "html": version.html,
        "examples": [
            example | {"picture": f"{pictures_path}{example['key']}.jpg"}
            for example in version.examples
            if example["label"] in asked
        ],
    }


def count_answers(versions: QuerySet[InstructionsVersion]) -> dict[int, int]:
    """By the version's id."""
    pages = Page.objects.filter(instructions__in=versions, saved_answers__gt=0)
    return dict(pages.values_list("instructions").annotate(Sum("saved_answers")))

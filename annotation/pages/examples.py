"""A page to look at before taking a task. It reserves nothing and holds no gold."""

from typing import Any

from annotation.models import Question
from annotation.models.experiments import second_image
from annotation.stages.base import Stage
from annotation.stages.experiment import is_of_a_whole_image
from annotation.workers import tokens
from datasets.models import IN_STUDY, Project

# Always the same few, since anyone with the address can see them.
MAX_ITEMS = 8
# If these have enough questions, a large project's others need not be sorted.
EARLY_IMAGES = 30


def example_page(project: Project, stage: Stage) -> dict[str, Any] | None:
    """Shaped like a leased page. None if the stage has no question yet."""
    shown = project.questions.filter(
        IN_STUDY | is_of_a_whole_image(),
        ~second_image(on_hold=True),
        stage=stage.name,
        image__on_hold=False,
        golds=None,
    ).exclude(state=Question.State.CANCELLED)
    early_ids = project.images.order_by("id").values_list("id", flat=True)[:EARLY_IMAGES]
    early = shown.filter(image__in=list(early_ids))
    shown = early if early[MAX_ITEMS - 1 :].exists() else shown
    first = shown.order_by("id").first()
    if first is None:
        return None
    if stage.one_material_per_page:
        shown = shown.filter(material=first.material_id)
    size = min(MAX_ITEMS, stage.rules_in(project.rules).page_size)
    questions = list(shown.select_related("image", "material").order_by("id")[:size])
    return {
        "stage": stage.name,
        "kind": "example",
        "items": stage.show(questions, project.rules),
        "media": tokens.example_media_path([question.pk for question in questions]),
    }

"""A question with its votes, and a curator's last word on it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet

from annotation.consensus.rules import YES
from annotation.learning import fits
from annotation.models import Question
from annotation.models.questions import DOUBTED_UNDER
from annotation.quality import gold
from annotation.questions import agreement
from annotation.stages import voted_stages
from annotation.stages.voted import Option
from common.errors import Refusal
from common.progress import Progress
from curation.review.decisions import deciding
from datasets.images.tiles import describe_pyramid
from datasets.labels.history import Decider
from datasets.models import Project
from jobs.kinds import job_kind
from jobs.models import Job

OPTION_KEYS = "123456789"


def settleable(project: Project) -> QuerySet[Question]:
    return project.questions.filter(stage__in=voted_stages())


def question_context(question: Question) -> dict[str, Any]:
    stage, region = voted_stages()[question.stage], question.region
    names, options = stage.choice_names(question.project), stage.options_for(question.material)
    answers = question.answers.filter(gold=None).select_related("worker").order_by("id")
    return {
        "question": question,
        "prompt": stage.prompt.replace("{material}", question.material.name),
        "label": stage.label_of(stage.row_of(question)),
        "is_doubted": (question.probability or 1) < DOUBTED_UNDER,
        "options": [
            asdict(option) | {"key": key, "votes": question.tally.get(option.id, 0)}
            for option, key in zip(options, _keys(options), strict=True)
        ],
        "votes": [(answer, names.get(answer.choice, answer.choice)) for answer in answers],
        "view": {
            "pyramid": describe_pyramid(question.image.size_wh),
            "box": region and region.box_xyxy,
        },
    }


def settle(question: Question, choice: str, *, as_gold: bool, by: Decider) -> Option:
    stage = voted_stages()[question.stage]
    option = next((it for it in stage.options_for(question.material) if it.id == choice), None)
    if option is None:
        raise Refusal("That label has left the study. Choose again.")
    with deciding(by, [question.image_id], is_undoable=not as_gold):
        if as_gold and stage.can_be_gold(choice):
            gold.make(question, stage.content_for(choice), curator=by.curator)
        else:
            stage.settle(question, stage.content_for(choice), by.curator)
    return option


def _keys(options: Sequence[Option]) -> list[str]:
    """Not the worker's own letters, which may mean something else on this page."""
    numbers = [OPTION_KEYS[at : at + 1] for at in range(len(options) - 1)]
    return [*(["y"] if options[0].id == YES else numbers), "n"]


@job_kind("doubts", queue="bulk", exclusive=True)
def fit_job(job: Job, progress: Progress) -> dict[str, Any]:
    """A fit that a curator has asked for."""
    project = Project.objects.get(pk=job.project_id)
    fits.ask_for_fit(project)
    fits.catch_up(project)
    return {"doubted": agreement.disputed(project).count()}


def start_fit(project: Project) -> None:
    fit_job.jobs(project.pk).exclude(finished_at=None).delete()
    fit_job.start(project.pk, "Weighing the answers")

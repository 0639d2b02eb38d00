"""A question with its votes, and a curator's last word on it."""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotation.consensus.rules import NO, YES
from annotation.models import Page, Question
from annotation.models.questions import DOUBTED_FROM
from annotation.quality import gold
from annotation.questions import agreement
from annotation.stages.fine import NOT_MATERIAL, options_for
from common.errors import Refusal
from common.progress import Progress
from curation.common.cards import choice_names
from curation.review.decisions import deciding
from datasets.images.tiles import describe_pyramid
from datasets.labels import review
from datasets.labels.history import Decider
from datasets.models import Project
from jobs.kinds import job_kind
from jobs.models import Job

ANALYSE_AT_MOST_EVERY = timedelta(minutes=30)
OPTION_KEYS = "123456789"


@dataclass(frozen=True)
class Option:
    id: str
    name: str
    description: str
    key: str


def options(question: Question) -> list[Option]:
    if question.region is None:
        return [Option(YES, "Present", "", "y"), Option(NO, "Absent", "", "n")]
    return [
        Option(**option, key="n" if option["id"] == NOT_MATERIAL else OPTION_KEYS[at : at + 1])
        for at, option in enumerate(options_for(question.material))
    ]


def question_context(question: Question) -> dict[str, Any]:
    names, region = choice_names(question.project), question.region
    answers = question.answers.filter(gold=None).select_related("worker").order_by("id")
    if region:
        label, origin = region.fine_label or region.get_fine_state_display(), region.fine_origin
    else:
        known = question.image.presences.filter(material=question.material)
        label, origin = known.values_list("state", "origin").first() or ("unknown", "")
    return {
        "question": question,
        "label": label,
        "origin": origin,
        "is_doubted": question.doubt >= DOUBTED_FROM,
        "options": [
            asdict(option) | {"votes": question.tally.get(option.id, 0)}
            for option in options(question)
        ],
        "votes": [(answer, names.get(answer.choice, answer.choice)) for answer in answers],
        "view": {
            "pyramid": describe_pyramid(question.image.size_wh),
            "box": region and region.box_xyxy,
        },
    }


def settle(question: Question, choice: str, *, as_gold: bool, by: Decider) -> Option:
    option = next((option for option in options(question) if option.id == choice), None)
    if option is None:
        raise Refusal("That label has left the study. Choose again.")
    with deciding(by, [question.image_id], is_undoable=not as_gold):
        _apply(question, choice, as_gold, by.curator)
    return option


def _apply(question: Question, choice: str, as_gold: bool, curator: User) -> None:
    if question.region is None:
        image, material = question.image, question.material
        review.decide_presence(image, material, present=choice == YES, curator=curator)
        if as_gold:
            gold.make_presence_gold(image, material, curator=curator)
    elif choice == NOT_MATERIAL:
        review.decide_fine_label(question.region, None, curator=curator)
    else:
        label = question.material.fine_labels.get(pk=choice)
        review.decide_fine_label(question.region, label, curator=curator)
        if as_gold:
            gold.make_fine_gold(question.region, curator=curator)


@job_kind("doubts", queue="bulk", exclusive=True)
def doubts_job(job: Job, progress: Progress) -> dict[str, Any]:
    return {"doubted": agreement.find_doubts(Project.objects.get(pk=job.project_id), progress)}


def start_analysis(project: Project) -> None:
    doubts_job.jobs(project.pk).exclude(finished_at=None).delete()
    doubts_job.start(project.pk, "Looking for doubtful labels")


def analyse_busy_projects() -> None:
    """Those with invited workers, where answers have come in since the last analysis."""
    submitted = Page.objects.filter(worker__project=OuterRef("pk"), worker__user=None)
    for project in Project.objects.filter(Exists(submitted)):
        last = doubts_job.jobs(project.pk).first()
        if last is None or (
            last.created_at < timezone.now() - ANALYSE_AT_MOST_EVERY
            and project.workers.filter(standings__last_page_at__gt=last.created_at).exists()
        ):
            start_analysis(project)

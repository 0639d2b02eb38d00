"""How far the labels can be trusted: agreement, and the labels most in doubt."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.consensus import rules as consensus
from annotation.consensus.agreement import krippendorff_alpha
from annotation.consensus.dawid_skene import dawid_skene
from annotation.models import Answer, Question
from annotation.models.questions import DOUBTED_FROM, IS_SPLIT_OR_DOUBTED
from annotation.questions import tallies as counting
from annotation.questions.recounts import BATCH_SIZE
from annotation.stages import VOTED_STAGE_NAMES
from common.progress import Progress, no_progress
from datasets.models import IN_STUDY, Origin, Presence, Project, Region

# With fewer answers a worker's error rates are noise, and so would the doubts be.
MIN_VOTES_TO_ANALYSE = 100
# The vote that a presence label stands for.
PRESENCE_CHOICES = {
    consensus.PRESENT: consensus.YES,
    consensus.DOUBTFUL: consensus.NO,
    consensus.ABSENT: consensus.NO,
}


@dataclass(frozen=True)
class Agreement:
    name: str
    questions: int
    alpha: float | None


def agreement(project: Project, stage: str) -> list[Agreement]:
    """For the stage and then each material, on the questions that were given all their votes."""
    sample = project.questions.filter(
        IN_STUDY, stage=stage, gets_all_votes=True, state=Question.State.DECIDED, votes__gt=1
    )
    tallies: dict[str, list[consensus.Tally]] = defaultdict(list)
    for name, tally in sample.order_by("material__position").values_list("material__name", "tally"):
        tallies[name].append(tally)
    everything = [tally for its in tallies.values() for tally in its]
    groups = [("All materials", everything), *tallies.items()]
    return [Agreement(name, len(its), krippendorff_alpha(its)) for name, its in groups]


def labelled_by_votes() -> Q:
    """Questions whose label is still the voters': no curator has overruled or withdrawn it."""
    presence = Presence.objects.filter(
        image=OuterRef("image"), material=OuterRef("material"), origin=Origin.WORKER
    )
    region = Region.objects.filter(pk=OuterRef("region"), fine_origin=Origin.WORKER).exportable()
    return (Q(stage="presence") & Q(Exists(presence))) | Q(Exists(region))


def disputed(project: Project) -> QuerySet[Question]:
    """Split or doubted votes that no curator has settled, the most doubtful first."""
    return project.questions.filter(IS_SPLIT_OR_DOUBTED, labelled_by_votes(), IN_STUDY).order_by(
        "-doubt", "-dissent", "id"
    )


def find_doubts(project: Project, progress: Progress = no_progress) -> int:
    """Run Dawid-Skene, and record how far it disbelieves each outcome. It changes no label.

    Returns how many are doubted.
    """
    counted = Answer.objects.filter(
        worker__project=project, status=Answer.Status.COUNTED, question__stage__in=VOTED_STAGE_NAMES
    )
    # Yes and no mean the same for every material; each material's fine labels are its own.
    pools = [counted.filter(question__stage="presence")]
    pools += [
        counted.exclude(question__stage="presence").filter(question__material=material)
        for material in project.materials.live()
    ]
    doubts: dict[int, tuple[str, float]] = {}
    for done, pool in enumerate(pools):
        progress(done, len(pools))
        doubts |= _doubts(pool)
    _store(project, doubts)
    return sum(doubt >= DOUBTED_FROM for _, doubt in doubts.values())


def _doubts(answers: QuerySet[Answer]) -> dict[int, tuple[str, float]]:
    """By question: its outcome, and the posterior that this is wrong, where that is over half."""
    rows = list(answers.values_list("question_id", "worker_id", "choice", "question__outcome"))
    if len(rows) < MIN_VOTES_TO_ANALYSE:
        return {}
    (question_ids, items), (_, workers), (choices, labels) = (
        np.unique([row[column] for row in rows], return_inverse=True) for column in range(3)
    )
    posteriors = dawid_skene(items, workers, labels).posteriors
    outcomes = {row[0]: row[3] for row in rows}
    doubts = {}
    for question_id, posterior in zip(question_ids.tolist(), posteriors.tolist(), strict=True):
        outcome = outcomes[question_id]
        belief = dict(zip(choices.tolist(), posterior, strict=True))
        doubt = 1 - belief.get(PRESENCE_CHOICES.get(outcome, outcome), 1)
        if doubt > 0.5:
            doubts[question_id] = outcome, doubt
    return doubts


def _store(project: Project, doubts: dict[int, tuple[str, float]]) -> None:
    ids = sorted({*doubts, *project.questions.filter(doubt__gt=0).values_list("id", flat=True)})
    for start in range(0, len(ids), BATCH_SIZE):
        with transaction.atomic():
            questions = counting.lock_questions(ids[start : start + BATCH_SIZE])
            for pk, question in questions.items():
                outcome, doubt = doubts.get(pk, ("", 0))
                question.doubt = doubt if outcome == question.outcome else 0
            counting.save_questions(questions.values())

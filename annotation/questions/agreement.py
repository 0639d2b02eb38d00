"""How far the labels can be trusted: agreement, and the labels most in doubt."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.consensus import rules as consensus
from annotation.consensus.agreement import krippendorff_alpha
from annotation.consensus.dawid_skene import dawid_skene
from annotation.models import Answer, Question
from annotation.models.questions import DOUBTED_FROM, IS_SPLIT_OR_DOUBTED
from annotation.questions import tallies as counting
from annotation.questions.recounts import BATCH_SIZE
from annotation.stages import voted_stages
from annotation.stages.voted import VotedStage
from common.progress import Progress, no_progress
from datasets.models import IN_STUDY, Project

# With fewer answers a worker's error rates are noise, and so would the doubts be.
MIN_VOTES_TO_ANALYSE = 100


@dataclass(frozen=True)
class Agreement:
    name: str
    questions: int
    alpha: float | None


def alphas(project: Project, stage: str) -> list[Agreement]:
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


def disputed(project: Project) -> QuerySet[Question]:
    """Split or doubted votes that no curator has settled, the most doubtful first."""
    unsettled = Q()
    for name, stage in voted_stages().items():
        unsettled |= Q(stage.labelled_by_votes(), stage=name)
    return project.questions.filter(IS_SPLIT_OR_DOUBTED, unsettled, IN_STUDY).order_by(
        "-doubt", "-dissent", "id"
    )


def find_doubts(project: Project, progress: Progress = no_progress) -> int:
    """Run Dawid-Skene, and record how far it disbelieves each outcome. It changes no label.

    Returns how many are doubted.
    """
    pools = []
    for name, stage in voted_stages().items():
        counted = Answer.objects.filter(
            worker__project=project, status=Answer.Status.COUNTED, question__stage=name
        )
        # Votes are pooled across materials only where the options are the same for all.
        by_material = (counted.filter(question__material=it) for it in project.materials.live())
        pools += [(stage, pool) for pool in ([counted] if stage.options else by_material)]
    doubts: dict[int, tuple[str, float]] = {}
    for done, (stage, pool) in enumerate(pools):
        progress(done, len(pools))
        doubts |= _doubts(stage, pool)
    _store(project, doubts)
    return sum(doubt >= DOUBTED_FROM for _, doubt in doubts.values())


def _doubts(stage: VotedStage, answers: QuerySet[Answer]) -> dict[int, tuple[str, float]]:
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
        doubt = 1 - belief.get(outcome and stage.choice_behind(outcome), 1)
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

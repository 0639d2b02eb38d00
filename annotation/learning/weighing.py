"""Writes what a fit found to the questions: their priors and weights, and their probabilities.

Only what has changed enough to matter is written, a short transaction at a time.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypedDict

import numpy as np
from django.db import transaction
from django.db.models import Q

from annotation.consensus.learning.ballots import UNKNOWN, Indices, log_odds_of
from annotation.consensus.learning.calibration import Calibration, chance_from
from annotation.consensus.learning.fitting import Fit
from annotation.consensus.rules import Learned
from annotation.learning.reading import Table
from annotation.models import Answer, Question
from annotation.questions import tallies
from annotation.stages.voted import VotedStage
from datasets import changes
from datasets.models import Project

BATCH_SIZE = 1000
# In log odds: what priors and probabilities are rounded to, so that many rows are written at once,
# and the least change that is written.
STEP, LEAST_CHANGE = 0.25, 0.5


class Prior(TypedDict):
    """As a question stores it."""

    log_odds: dict[str, float]
    picture: bool


def reweigh(project: Project, table: Table, found: Fit, rule: Learned) -> None:
    """Open questions get the latest priors and weights, and so do settled ones that are shaken."""
    ballots = table.ballots
    # These give the honest error rate, and the scores of models.
    is_pictured = found.is_pictured & ~table.is_sampled
    priors = np.where(is_pictured[:, None], found.rule_prior, found.base_prior)
    priors = np.round(priors / STEP) * STEP

    def prior_of(at: int) -> Prior:
        choices = table.choices[ballots.group[at]]
        log_odds = dict(zip(choices, priors[at].tolist(), strict=False))
        return Prior(log_odds=log_odds, picture=bool(is_pictured[at]))

    is_shaken = (table.outcomes != UNKNOWN) & found.is_shaken(
        rule, table.outcomes, table.is_counted, priors
    )
    # Once the work is done there may be nobody left to ask. A shaken label then stays, with its
    # low probability, among the disputes.
    is_shaken &= bool(table.is_open.any())
    has_votes = np.bincount(ballots.question, table.is_counted, len(priors)) > 0
    to_judge = has_votes & (ballots.known == UNKNOWN) & (table.is_open | is_shaken)
    for batch in _batches(np.flatnonzero(to_judge)):
        votes = np.isin(ballots.question, batch)
        weights = dict(
            zip(table.answer_ids[votes].tolist(), found.weights[votes].tolist(), strict=True)
        )
        _judge_again(project, {int(table.question_ids[at]): prior_of(at) for at in batch}, weights)
    for batch in _batches(np.flatnonzero(table.is_open & ~has_votes)):
        _prime({int(table.question_ids[at]): prior_of(at) for at in batch})


def store_probabilities(
    project: Project, stage: VotedStage, table: Table, found: Fit, calibration: Calibration
) -> int:
    """For the outcomes that the fit read, and for those that have been settled by it since.

    Returns how many had none before.
    """
    log_odds = found.log_odds
    raw = calibration.log_odds(log_odds_of(log_odds, table.outcomes))
    stored = np.log(table.probabilities / (1 - table.probabilities))
    has_moved = (table.outcomes != UNKNOWN) & ~(abs(raw - stored) < LEAST_CHANGE)
    is_due = (table.ballots.vote_counts > 0) & (has_moved | table.is_open)
    for batch in _batches(np.flatnonzero(is_due)):
        with _locked(project):
            ids = table.question_ids[batch].tolist()
            now = dict(tallies.locking(ids).exclude(outcome="").values_list("id", "outcome"))
            outcomes = np.array(
                [
                    _option(stage, table, at, now.get(pk, ""))
                    for at, pk in zip(batch, ids, strict=True)
                ]
            )
            steps = np.round(calibration.log_odds(log_odds_of(log_odds[batch], outcomes)) / STEP)
            for step in np.unique(steps[outcomes != UNKNOWN]):
                alike = table.question_ids[batch[(steps == step) & (outcomes != UNKNOWN)]]
                questions = Question.objects.filter(pk__in=alike.tolist())
                probability = round(float(chance_from(step * STEP)), 3)
                questions.update(probability=probability)
                stage.store_probability(questions, probability)
    return int((is_due & has_moved & np.isnan(stored)).sum())


def _option(stage: VotedStage, table: Table, at: int, outcome: str) -> int:
    choices, choice = table.choices[table.ballots.group[at]], stage.choice_behind(outcome)
    return choices.index(choice) if outcome and choice in choices else UNKNOWN


def _judge_again(project: Project, priors: dict[int, Prior], weights: dict[int, float]) -> None:
    with _locked(project):
        # One whose next vote is on its way, and will be paid for, waits for it.
        waiting = Q(state=Question.State.OPEN, held__gt=0)
        questions = list(tallies.locking(priors).filter(~waiting, rule__kind="learned"))
        moved, alike = set(), defaultdict(list)
        stored = Answer.objects.filter(question__in=questions).values_list(
            "id", "question", "weight"
        )
        for pk, question_id, weight in stored:
            if pk in weights and (weight is None or abs(weights[pk] - weight) >= STEP / 2):
                moved.add(question_id)
                alike[round(weights[pk] * 16) / 16].append(pk)
        for weight, ids in alike.items():
            Answer.objects.filter(pk__in=ids).update(weight=weight)

        changed = [it for it in questions if it.pk in moved or it.prior != priors[it.pk]]
        for question in changed:
            question.label_owed |= bool(question.outcome)
            question.prior = priors[question.pk]
        tallies.save_recount(changed, tallies.recount(changed), delay=timedelta(0))
        if any(question.label_owed for question in changed):
            changes.questions_owed.send(Project, project=project)


def _prime(priors: dict[int, Prior]) -> None:
    """Questions with no votes, whose outcome no prior can change."""
    unvoted = Question.objects.filter(votes=0, rule__kind="learned")
    stored = unvoted.filter(pk__in=priors).values_list("id", "prior")
    alike = defaultdict(list)
    for pk, prior in stored:
        if not prior or _differ(prior, priors[pk]):
            alike[json.dumps(priors[pk])].append(pk)
    # A few at a time, since a lease passes over whatever is locked.
    for prior, ids in alike.items():
        free = unvoted.filter(pk__in=ids).select_for_update(skip_locked=True, no_key=True)
        with transaction.atomic():
            Question.objects.filter(pk__in=free).update(prior=json.loads(prior))


def _differ(old: Prior, new: Prior) -> bool:
    moves = (abs(odds - old["log_odds"].get(choice, 0)) for choice, odds in new["log_odds"].items())
    return old["picture"] != new["picture"] or max(moves) >= LEAST_CHANGE


@contextmanager
def _locked(project: Project) -> Iterator[None]:
    with transaction.atomic():
        changes.lock_project(project)
        yield


def _batches(indices: Indices) -> Iterator[Indices]:
    for start in range(0, len(indices), BATCH_SIZE):
        yield indices[start : start + BATCH_SIZE]

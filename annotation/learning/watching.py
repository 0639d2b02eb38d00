"""Keeps each worker's standing in step with a fit, and stops those who are careless."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from django.db import transaction

from annotation.consensus.learning.attention import Attention
from annotation.consensus.learning.ballots import Flags
from annotation.learning.reading import People
from annotation.models import Standing
from annotation.quality import standing as standings
from annotation.stages.base import Stage
from datasets.models import Project

MOST_CHECK_SHARE = 0.95
BATCH_SIZE = 50


@dataclass
class Findings:
    """About one worker."""

    agreement: dict[str, list[int]] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    takes_hard: bool = False


def pages_to_show(attention: Attention) -> Flags:
    """All, but for someone who is being stopped only those that they are stopped for."""
    firsts = np.zeros(len(attention.latest), np.intp)
    for worker, page in attention.first_careless_pages().items():
        firsts[worker] = page
    return np.asarray(np.arange(len(attention.worker)) >= firsts[attention.worker])


def follow(
    project: Project,
    stage: Stage,
    people: People,
    attention: Attention,
    findings: Sequence[Findings],
) -> None:
    changed, last_pages = [], dict(zip(people.page_worker.tolist(), people.page_ids, strict=True))
    for worker, (standing, found) in enumerate(zip(people.standings, findings, strict=True)):
        # What stopped them stays in sight, though no later fit reads it.
        if standing.careless_from_id:
            continue
        before = standing.agreement, standing.suspicion, standing.takes_hard
        is_watched = last_pages[worker] > standing.watched_after_id
        standing.suspicion = round(float(attention.latest[worker]), 3) if is_watched else None
        standing.check_share = _check_share(standing, stage)
        standing.agreement, standing.takes_hard = found.agreement, found.takes_hard
        standing.weights = found.weights
        # Everybody's weights move a little at every fit, but matter only to those at work.
        after = standing.agreement, standing.suspicion, standing.takes_hard
        if standing.weighing_owed or before != after:
            changed.append(standing)
    for start in range(0, len(changed), BATCH_SIZE):
        with transaction.atomic():
            for standing in changed[start : start + BATCH_SIZE]:
                learnt = {name: getattr(standing, name) for name in Standing.LEARNT_FIELDS}
                Standing.objects.filter(pk=standing.pk).update(**learnt)

    if project.rules.quality.stop_careless:
        for worker, page in attention.first_careless_pages().items():
            standing = people.standings[worker]
            reason = _describe(standing)
            standings.stop_careless(
                standing, from_page_id=int(people.page_ids[page]), reason=reason
            )


def _check_share(standing: Standing, stage: Stage) -> float:
    """A third of a page at the first suspicion, and nearly all of it from even odds on."""
    # At first everybody is unproven, and that is no cause for suspicion.
    if not standing.suspicion or standing.is_proven or standing.answer_count < 2 * stage.long_run:
        return 0
    return min(math.sqrt(2 * standing.suspicion), MOST_CHECK_SHARE)


def _describe(standing: Standing) -> str:
    text = "Their latest answers do not follow what is shown, going by everybody else's."
    if found := standing.agreement_with_others:
        text += f" By those, they were right in {found.value:.0%} of {found.asked}."
    return text

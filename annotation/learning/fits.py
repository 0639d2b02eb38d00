"""When each stage is fitted: soon after anything new, but for only a small share of the time."""

import time
from datetime import timedelta

from django.db.models import F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.learning.boxes import learn_boxes
from annotation.learning.votes import learn_votes
from annotation.models import Learning, Standing
from annotation.quality.checks import is_watched
from annotation.stages import STAGES
from annotation.stages.base import Stage
from annotation.stages.voted import VotedStage
from common.progress import Progress, no_progress
from datasets.images.embeddings import latest_embedding
from datasets.models import Project

# A fit that takes a second or more is followed by a rest so many times as long. A quick one
# rests less, so that a small study's careless workers are seen at once.
RESTS_FOR = 9
# One that was cut off is started again after this.
CLAIM = timedelta(minutes=5)
FINDINGS = ("pages", "checks", "lessons", "calibration", "costs", "pictured")


def projects_owed() -> set[int]:
    worked = Standing.objects.filter(weighing_owed=True).values_list("worker__project", flat=True)
    due = _stale().filter(due_at__lte=timezone.now()).values_list("project", flat=True)
    return {*worked, *due}


def learn_if_due(project: Project) -> None:
    for stage in _stages_owed(project):
        if learning := _claim(project, stage, Q()):
            learn(learning, stage)


def catch_up(project: Project, progress: Progress = no_progress) -> None:
    """With no rest, and until no older label lacks a probability. A fit under way is left to it."""
    for stage in _stages_owed(project):
        while (learning := _claim(project, stage, Q(is_running=False))) and learn(learning, stage):
            progress(0, 0)


def ask_for_fit(project: Project) -> None:
    """Of every stage that has answers, though nothing be new."""
    standings = Standing.objects.filter(worker__project=project)
    for stage in standings.values_list("stage", flat=True).distinct():
        project.learnings.update_or_create(stage=stage, defaults={"is_owed": True})


def learn(learning: Learning, stage: Stage) -> bool:
    """Returns whether it has left work."""
    project, began = learning.project, time.monotonic()
    same = Learning.objects.filter(pk=learning.pk)
    index = latest_embedding(project) if stage.rules_in(project.rules).is_learned else None
    # First, so that whatever changes from here on is owed another fit.
    same.update(is_owed=False, index_seen=index)
    owed = Standing.objects.filter(worker__project=project, stage=stage.name, weighing_owed=True)
    seen = list(owed.values_list("id", "last_page_at"))

    has_left_work = False
    if is_watched(stage, project.rules) and not project.removed_at:
        if isinstance(stage, VotedStage):
            has_left_work = learn_votes(learning, stage)
        else:
            learn_boxes(learning, stage)
    seconds, now = time.monotonic() - began, timezone.now()
    rest = timedelta(seconds=RESTS_FOR * seconds * min(seconds, 1))
    findings = {name: getattr(learning, name) for name in FINDINGS}
    if has_left_work:
        same.update(is_owed=True)
    same.update(is_running=False, learnt_at=now, due_at=now + rest, **findings)
    for pk, last_page_at in seen:
        owed.filter(pk=pk, last_page_at=last_page_at).update(weighing_owed=False)
    return has_left_work


def _claim(project: Project, stage: Stage, or_else: Q) -> Learning | None:
    """If its time has come, so that no two fits of a stage run at once."""
    learning, _ = project.learnings.get_or_create(stage=stage.name)
    now = timezone.now()
    free = project.learnings.filter(Q(due_at__lte=now) | or_else, pk=learning.pk)
    return learning if free.update(due_at=now + CLAIM, is_running=True) else None


def _stale() -> QuerySet[Learning]:
    has_new_vectors = Q(index_seen__isnull=False) & ~Q(index_seen=F("index"))
    learnings = Learning.objects.alias(index=latest_embedding(OuterRef("project")))
    return learnings.filter(Q(is_owed=True) | Q(is_running=True) | has_new_vectors)


def _stages_owed(project: Project) -> list[Stage]:
    worked = Standing.objects.filter(worker__project=project, weighing_owed=True)
    names = {
        *worked.values_list("stage", flat=True),
        *_stale().filter(project=project).values_list("stage", flat=True),
    }
    return [stage for name, stage in STAGES.items() if name in names]

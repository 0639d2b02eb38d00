"""How long an answer takes, from the pages that a project has had."""

from dataclasses import dataclass
from statistics import median

from django.db.models import Q

from annotation.models import Page
from annotation.stages.base import Stage
from datasets.models import Project

MIN_TIMED_PAGES = 5
MAX_TIMED_PAGES = 1000


@dataclass(frozen=True)
class Pace:
    """With no pages, it is the stage's assumption."""

    seconds: float
    pages: int = 0
    is_from_crowd: bool = False


def measure_pace(project: Project, stage: Stage) -> Pace:
    """The median over recent pages: workers' if there are enough, else curators' own."""
    timed = Page.objects.filter(
        Q(task=None) | Q(task__is_verified=True),
        worker__project=project,
        worker__voided_at=None,
        stage=stage.name,
        saved_answers__gt=0,
    ).order_by("-id")
    for is_from_crowd in (True, False):
        pages = timed.filter(worker__user__isnull=is_from_crowd)[:MAX_TIMED_PAGES]
        paces = [
            seconds / count for seconds, count in pages.values_list("seconds", "saved_answers")
        ]
        if len(paces) >= MIN_TIMED_PAGES:
            return Pace(round(median(paces), 2), len(paces), is_from_crowd)
    return Pace(stage.seconds_assumed(project.rules))

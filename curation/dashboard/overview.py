"""What the curator's home page shows: what needs them, how far along it is, and how good."""

from collections import Counter
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotation.learning import lessons
from annotation.pages.progress import StageProgress, count_questions, study_progress
from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.remembering import remembered, remembered_once_ready
from curation.dashboard.alerts import alerts_for
from curation.dashboard.next_step import next_step
from curation.dashboard.situation import Situation
from curation.quality.accuracy_page import remembered_estimates
from datasets.models import Origin, Project, Region, Review
from jobs.models import Job

PICTURES_SHOWN = 6
# More are shown only if they are urgent, or asked for.
ALERTS_SHOWN = 3
# A crowd's answers alone leave fewer than this to be planned again.
SHOWN_FROM_IMAGES = 500


def stage_progress(project: Project) -> list[StageProgress]:
    return study_progress(
        project, remembered(project, "questions", lambda: count_questions(project))
    )


def dashboard_context(now: Situation, *, with_all_alerts: bool) -> dict[str, Any]:
    project, step = now.project, next_step(now)
    # Nothing is said twice.
    alerts = [alert for alert in alerts_for(now) if not step or alert.action != step.action]
    shown = [
        alert
        for place, alert in enumerate(alerts)
        if with_all_alerts or alert.is_urgent or place < ALERTS_SHOWN
    ]
    return {
        "project": project,
        "now": now,
        "step": step,
        "alerts": shown,
        "alerts_left": len(alerts) - len(shown),
        "first_images": project.images.order_by("id")[:PICTURES_SHOWN],
        "jobs": Job.objects.filter(project_id=project.pk, state__in=Job.ACTIVE).order_by("id"),
        "catching_up": _catching_up(project),
        **(_about_regions(project) if now.uses.regions else {}),
        **_about_errors(project),
    }


def _catching_up(project: Project) -> dict[str, int] | None:
    """After a change that reaches many images."""
    left = project.images.filter(questions_owed=True).count()
    if left < SHOWN_FROM_IMAGES:
        return None
    total = project.images.count()
    return {"done": total - left, "total": total}


def _about_errors(project: Project) -> dict[str, Any]:
    if not (estimates := remembered_estimates(project)):
        return {}
    return {
        "estimates": [(it, max(it.materials, key=lambda row: row.rate)) for it in estimates],
        "lesson_count": sum(map(len, lessons.waiting(project).values())),
    }


def _about_regions(project: Project) -> dict[str, Any]:
    regions = Region.objects.filter(project=project).exportable()
    latest = regions.prefetch_related(*DRAWING_NEEDS).order_by("-id")[:PICTURES_SHOWN]
    totals = remembered_once_ready(
        project,
        "regions",
        lambda: {"regions": count_regions(regions), "outline_makers": _outline_makers(regions)},
    )
    return {
        **(totals or {}),
        "is_counting_regions": totals is None,
        "latest": [DrawnRegion(region) for region in latest],
    }


def count_regions(regions: QuerySet[Region]) -> dict[str, int]:
    return regions.aggregate(
        total=Count("id"),
        by_model=Count("id", filter=Q(origin=Origin.MODEL)),
        outlined=Count("id", filter=Q(outline_owed=False, outline_error="")),
        accepted=Count("id", filter=Q(review=Review.ACCEPTED)),
        agreed=Count("id", filter=Q(support__gt=1)),
    )


def _outline_makers(regions: QuerySet[Region]) -> list[tuple[str, int]]:
    """The commonest first: a model by its method, and anyone else by their origin."""
    made = regions.filter(outline_owed=False, outline__isnull=False)
    makers = Counter[str]()
    for origin, method, count in made.values_list("outline__origin", "outline__maker").annotate(
        Count("id")
    ):
        makers[method if origin == Origin.MODEL and method else origin] += count
    return makers.most_common()

"""What the curator's home page shows."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotation.learning import lessons
from annotation.models import Standing, Worker
from annotation.pages.progress import StageProgress, count_questions, study_progress
from annotation.quality import admission
from annotation.questions import agreement
from annotation.stages import STAGES
from annotation.workers.reports import open_reports
from curation.campaigns.rows import campaign_rows
from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.remembering import counted, remembered
from curation.dashboard.next_step import next_step
from curation.imports.background import import_job
from curation.quality.accuracy_page import remembered_estimates
from datasets.labels.derived.flags import open_flags
from datasets.labels.review import open_duplicates
from datasets.models import Origin, Project, Region, SavedSubset
from jobs.models import Job
from ml.background import outline_jobs
from ml.inference import outlines

LATEST_REGIONS = 12
WORKERS_NAMED = 12
LATELY = timedelta(days=7)


def stage_progress(project: Project) -> list[StageProgress]:
    return study_progress(
        project, remembered(project, "questions", lambda: count_questions(project))
    )


def dashboard_context(project: Project, user: User) -> dict[str, Any]:
    stages = stage_progress(project)
    regions = Region.objects.filter(project=project).exportable()
    latest = regions.prefetch_related(*DRAWING_NEEDS).order_by("-id")[:LATEST_REGIONS]
    failed = outlines.regions_failed(project)
    return {
        "image_count": project.images.count(),
        "step": next_step(project, stages, user),
        "stages": stages,
        "regions": remembered(project, "regions", lambda: _count_regions(regions)),
        "outline_makers": remembered(project, "makers", lambda: _outline_makers(regions)),
        "latest": [DrawnRegion(region) for region in latest],
        "first_images": project.images.order_by("id")[:LATEST_REGIONS],
        "jobs": Job.objects.filter(project_id=project.pk, state__in=Job.ACTIVE).order_by("id"),
        "last_import": import_job.jobs(project.pk).first(),
        "outline_failure": outline_jobs.blocking_failure(project),
        "failed_outlines": failed.count(),
        "failed_outline": failed.select_related("image").first(),
        "only_subsets": project.saved_subsets.filter(crowd=SavedSubset.Crowd.ALONE),
        "flag_count": open_flags(project).count() + open_reports(project).count(),
        "duplicate_count": open_duplicates(project).count(),
        "dispute_count": counted(project, agreement.disputed(project)),
        "estimates": remembered_estimates(project),
        "lesson_count": sum(map(len, lessons.waiting(project).values())),
        "has_crowd": project.workers.filter(user=None, revoked_at=None).exists(),
        "campaigns": [row for row in campaign_rows(project) if not row.is_over],
        "worker_alerts": _worker_alerts(project),
    }


def _count_regions(regions: QuerySet[Region]) -> dict[str, int]:
    return regions.aggregate(
        total=Count("id"),
        by_model=Count("id", filter=Q(origin=Origin.MODEL)),
        outlined=Count("id", filter=Q(outline_owed=False, outline_error="")),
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


def _worker_alerts(project: Project) -> list[tuple[str, list[Worker]]]:
    def flagged(**flag: bool) -> list[Worker]:
        standings = Standing.objects.filter(**flag).exclude(state=Standing.State.SUSPENDED)
        working = project.workers.filter(standings__in=standings, voided_at=None, revoked_at=None)
        return list(working.distinct()[:WORKERS_NAMED])

    stopped = project.workers.filter(
        standings__careless_from_id__isnull=False,
        standings__last_page_at__gte=timezone.now() - LATELY,
        voided_at=None,
    )
    alerts = [
        ("Lately stopped as careless", list(stopped.distinct().order_by("-id")[:WORKERS_NAMED])),
        ("Answering faster than a person can look", flagged(is_too_fast=True)),
        ("Their boxes hardly ever match gold", flagged(misses_gold=True)),
    ]
    for stage in STAGES.values():
        waiting = admission.waiting_for_gold(project, stage, among_latest=WORKERS_NAMED)
        alerts.append((f"Waiting for more gold in {stage.title}, or for your decision", waiting))
    return [alert for alert in alerts if alert[1]]

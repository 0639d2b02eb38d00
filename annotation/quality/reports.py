"""Problems that workers report."""

from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Assignment, Question, Report
from datasets import review
from datasets.models import Project
from jobs.errors import Refusal


def report_image(page: Assignment, position: int, text: str) -> None:
    """That worker is not shown the image again."""
    if position >= len(page.question_ids):
        raise Refusal(f"The page has only {len(page.question_ids)} items.")
    image_id = Question.objects.get(pk=page.question_ids[position]).image_id
    page.worker.reports.update_or_create(
        image_id=image_id, defaults={"text": text, "resolved_at": None}
    )


def open_reports(project: Project) -> QuerySet[Report]:
    return Report.objects.filter(worker__project=project, resolved_at=None)


def resolve(report: Report, *, hold_image: bool) -> None:
    same = Report.objects.filter(pk=report.pk)
    if hold_image and report.image:
        review.hold_image(report.image, on_hold=True)
        same = report.image.reports.all()
    same.update(resolved_at=timezone.now())

"""The answers as a table for export. Workers appear only under their pseudonyms."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Answer, Worker
from datasets.exporters.base import Table
from datasets.exporters.tables import StoredRows
from datasets.models import Image
from datasets.subsets import Subset

COLUMNS = {
    "answer_id": "id",
    "stage": "question__stage",
    "question_id": "question_id",
    "image_id": "question__image_id",
    "source_name": "question__image__source_name",
    "material": "question__material__name",
    "region_id": "question__region_id",
    "worker": "worker__pseudonym",
    "choice": "choice",
    "content": "content",
    "status": "status",
    "page_kind": "page__kind",
    "weight": "weight",
    "gold_score": "score",
    "seconds": "seconds",
    "submitted_at": "page__submitted_at",
    "is_check": "is_check",
    "question_prior": "question__prior",
    "instructions_version": "page__instructions__number",
}


def publishable_answers() -> QuerySet[Answer]:
    """Someone who withdrew and had their work undone is not published at all."""
    gone = Worker.objects.filter(withdrawn_at__isnull=False, voided_at__isnull=False)
    return Answer.objects.exclude(worker__in=gone)


def answer_table(subset: Subset) -> Table:
    """Every answer about its images."""
    # For much of the site, reading all answers in order is quicker than sorting the chosen.
    is_chosen = Exists(subset.chosen_images.filter(pk=OuterRef("question__image")))
    is_most = 4 * subset.chosen_images.count() > Image.objects.count()
    chosen = is_chosen if is_most else Q(question__image__in=subset.chosen_images)
    answers = publishable_answers().filter(chosen).order_by("id")
    return Table("answers", list(COLUMNS), StoredRows(answers.values_list(*COLUMNS.values())))

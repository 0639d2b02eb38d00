"""A study's labels can be exchanged without a trace for as long as nothing rests on them."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from annotation.models import Page, Question
from annotation.questions.slots import release_pages
from common.chunks import chunks
from common.errors import Refusal
from curation.study import changes
from datasets.changes import lock_project
from datasets.models import Image, Material, Presence, Project
from datasets.projects import used_ids
from datasets.projects.studies import save_study
from datasets.study.taxonomy import Study

QUESTIONS_PER_BATCH = 5000


def is_unused(project: Project) -> bool:
    """Nobody has chosen its labels, or done anything with them."""
    is_touched = is_begun(project) or is_labelled(project) or project.examples.exists()
    return changes.is_as_created(project) and not is_touched


def start_with(project: Project, study: Study, *, seen_revision: int) -> None:
    """As if it had been created with this study. Call it under the lock, if `is_unused`."""
    if project.study_revision != seen_revision:
        raise Refusal("The study was changed meanwhile. Import this again.")
    release_pages(pages_of(project))
    _delete(project, project.materials.all())
    save_study(project, study)


def clear_the_way(project: Project, label_ids: Collection[int]) -> None:
    """Call it outside any transaction, before those labels go, which then takes only a moment.

    Their unasked questions go a batch at a time. If the labels stay, the questions are made again.
    """
    if not label_ids:
        return
    image_ids = list(project.images.order_by("id").values_list("id", flat=True))
    for some in chunks(image_ids, max(QUESTIONS_PER_BATCH // len(label_ids), 1)):
        with transaction.atomic():
            lock_project(project)
            if is_begun(project) or is_labelled(project):
                return
            unasked = Question.objects.filter(image__in=some, material__in=label_ids, held=0)
            used_ids.note_last_ids(Question)
            ids = list(unasked.order_by("id").select_for_update().values_list("id", flat=True))
            Question.objects.filter(pk__in=ids).only("id").delete()
            Image.objects.filter(pk__in=some).update(questions_owed=True)


def is_begun(project: Project) -> bool:
    """A worker's first page may yet come in, however late. A curator's was only a look."""
    return changes.is_answered(project) or pages_of(project).filter(worker__user=None).exists()


def pages_of(project: Project) -> QuerySet[Page]:
    return Page.objects.filter(worker__project=project)


def is_labelled(project: Project) -> bool:
    return (
        Presence.objects.filter(image__project=project).exists()
        or project.regions.exists()
        or project.releases.exists()
        or project.model_versions.exists()
    )


def forget_removed(project: Project) -> None:
    """Or the built-in ones would keep the first category ids, and come back with a like name.

    One that has example pictures stays, as they may be the only copies.
    """
    unused = project.materials.filter(retired=True).exclude(
        pk__in=project.examples.values("material")
    )
    if not unused.exists():
        return
    numbers = list(project.materials.order_by("category_id").values_list("category_id", flat=True))
    _delete(project, unused)
    if numbers != [*range(1, len(numbers) + 1)]:
        # They are a file's own.
        return
    # Upwards, so that each takes a number which is free by then.
    for number, label in enumerate(project.materials.order_by("category_id"), start=1):
        if label.category_id > number:
            Material.objects.filter(pk=label.pk).update(category_id=number)


def _delete(project: Project, labels: QuerySet[Material]) -> None:
    used_ids.note_last_ids(Question, Material)
    Question.objects.filter(project=project, material__in=list(labels)).only("id").delete()
    labels.delete()

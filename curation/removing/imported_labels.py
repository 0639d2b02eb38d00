"""Takes back what an import's annotations said of images that stay."""

from django.db.models import QuerySet

from curation.removing.rows import Rows
from datasets.labels import derived
from datasets.models import ImportedLabels, Presence, Project


def count_statements(labels: QuerySet[ImportedLabels]) -> int:
    """That a material is present, absent or doubtful."""
    return sum(map(len, labels.values_list("presence_before", flat=True).iterator()))


def take_back(project: Project, labels: QuerySet[ImportedLabels]) -> None:
    """A small batch, under the project's lock."""
    Rows.of_labels(labels).delete()
    image_ids = set(labels.values_list("image", flat=True))
    for each in labels.order_by("-id"):
        _restore_statements(each)
    labels.delete()
    derived.labels_changed(project, image_ids)


def _restore_statements(labels: ImportedLabels) -> None:
    """Where a later import has spoken since, its word stands, and it is told what it overwrote."""
    later = ImportedLabels.objects.filter(
        image=labels.image_id, pk__gt=labels.pk, imported_in__is_removed=False
    )
    before = dict(labels.presence_before)
    for heir in later.order_by("id"):
        heir.presence_before |= {pk: before.pop(pk) for pk in before.keys() & heir.presence_before}
        heir.save(update_fields=["presence_before"])
    for material_id, state in before.items():
        Presence.objects.filter(image=labels.image_id, material=material_id).update(by_import=state)

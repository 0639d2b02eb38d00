"""Right and wrong example pictures of a label.

An image is an example or gold, never both: even the sentence under it can give an answer away.
"""

from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.models import Example
from common.errors import Refusal
from datasets import changes
from datasets.images import illustrations
from datasets.images.files import file_sha256
from datasets.models import IN_STUDY, FineLabel, Image, Material, Project, Region
from datasets.study.taxonomy import name_key

# More would not be looked at.
MOST_FOR_A_LABEL = 6

Label = Material | FineLabel
# An image, a region, or an uploaded file.
Source = Image | Region | Path


def live(project: Project) -> QuerySet[Example]:
    """In the order in which workers see them."""
    shown = project.examples.filter(IN_STUDY, removed_at=None).exclude(fine_label__retired=True)
    shown = shown.select_related("material", "fine_label").defer("jpeg")
    return shown.order_by("material__position", "fine_label__position", "-is_right", "id")


def of_label(project: Project, label: Label) -> QuerySet[Example]:
    return live(project).filter(**_columns_of(label))


def describe(example: Example) -> dict[str, Any]:
    return {
        "key": example.key,
        "label": example.material.name,
        "fine_label": example.fine_label.name if example.fine_label else "",
        "is_right": example.is_right,
        "why": example.why,
    }


def add(project: Project, label: Label, source: Source, *, is_right: bool, why: str) -> Example:
    why = " ".join(why.split())
    if not 0 < len(why) <= Example.MAX_WHY_LENGTH or "\0" in why:
        raise Refusal(f"Say why, in at most {Example.MAX_WHY_LENGTH} characters.")
    sha256, jpeg = _picture_of(source)
    with transaction.atomic():
        changes.lock_project(project)
        # The request may have been sent twice.
        if same := of_label(project, label).filter(jpeg=jpeg, is_right=is_right, why=why).first():
            return same
        if objection := _objection(project, label, sha256):
            raise Refusal(objection)
        example = _store(project, label, sha256, jpeg=jpeg, is_right=is_right, why=why)
        if not example.image and not isinstance(source, Path):
            raise Refusal("That image has just been removed.")
        _note_change(project)
    return example


@transaction.atomic
def remove(example: Example) -> None:
    """One that workers may have seen is kept for the record, and its image cannot become gold."""
    project, same = example.project, Example.objects.filter(pk=example.pk, removed_at=None)
    changes.lock_project(project)
    if project.instructions_versions.filter(created_at__gte=example.created_at).exists():
        same.update(removed_at=timezone.now())
    else:
        same.delete()
    _note_change(project)


@transaction.atomic
def copy_examples(source: Project, target: Project) -> int:
    """To the labels of the same names, as far as they can have them. Returns how many."""
    changes.lock_project(target)
    labels: dict[tuple[str, str], Label] = {}
    for material in target.materials.live().prefetch_related("fine_labels"):
        labels[_names(material, None)] = material
        labels |= {_names(material, fine): fine for fine in material.live_fine_labels}
    copied = 0
    for each in live(source).exclude(image__on_hold=True):
        label = labels.get(_names(each.material, each.fine_label))
        if not label or _objection(target, label, each.sha256):
            continue
        if not of_label(target, label).filter(sha256=each.sha256, why=each.why).exists():
            _store(target, label, each.sha256, jpeg=each.jpeg, is_right=each.is_right, why=each.why)
            copied += 1
    if copied:
        _note_change(target)
    return copied


def refuse_as_gold(image: Image) -> None:
    if example := image.project.examples.filter(sha256=image.sha256).defer("jpeg").first():
        raise Refusal(
            f"“{image}” cannot be gold: workers {'were' if example.removed_at else 'are'} shown "
            f"it as an example of {example.fine_label or example.material}."
        )


def picture_for_workers(project_id: int, key: str, *, worker_id: int | None) -> bytes | None:
    """None once it is removed, or its image is on hold or was reported by this worker."""
    hidden = Q(on_hold=True) | Q(reports__worker=worker_id or 0)
    example = Example.objects.filter(project=project_id, key=key, removed_at=None).first()
    if not example or Image.objects.filter(hidden, project=project_id, sha256=example.sha256):
        return None
    return bytes(example.jpeg)


def _picture_of(source: Source) -> tuple[str, bytes]:
    """The hash of its original, and a small JPEG."""
    if isinstance(source, Region):
        return source.image.sha256, illustrations.of_box(source.image, source.box_xyxy)
    if isinstance(source, Image):
        return source.sha256, illustrations.of_image(source)
    return file_sha256(source), illustrations.of_file(source)


def _objection(project: Project, label: Label, sha256: str) -> str:
    if project.golds.filter(retired_at=None, question__image__sha256=sha256).exists():
        return "That image is gold, and an example would give its answer away. Choose another."
    if of_label(project, label).count() >= MOST_FOR_A_LABEL:
        return f"A label can have {MOST_FOR_A_LABEL} examples. Remove one first."
    return ""


def _store(project: Project, label: Label, sha256: str, **fields: Any) -> Example:
    image = project.images.filter(sha256=sha256).first()
    return project.examples.create(image=image, sha256=sha256, **_columns_of(label), **fields)


def _columns_of(label: Label) -> dict[str, Any]:
    if isinstance(label, FineLabel):
        return {"material": label.material, "fine_label": label}
    return {"material": label, "fine_label": None}


def _names(material: Material, fine_label: FineLabel | None) -> tuple[str, str]:
    return name_key(material.name), name_key(fine_label.name) if fine_label else ""


def _note_change(project: Project) -> None:
    project.study_revision += 1
    project.save(update_fields=["study_revision"])

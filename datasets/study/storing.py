"""Moves a study between its plain form and a project's rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from django.db import transaction

from datasets import changes
from datasets.models import FineLabel, Material, Project
from datasets.study.taxonomy import Label, MaterialLabel, Study, name_key

AnyLabel = TypeVar("AnyLabel", bound=Label)


def load_study(project: Project) -> Study:
    fine_labels = defaultdict(list)
    for row in FineLabel.objects.filter(material__project=project, retired=False):
        fine_labels[row.material_id].append(Label(row.name, row.description, row.pk))
    materials = tuple(
        MaterialLabel(
            row.name,
            row.description,
            row.pk,
            tuple(fine_labels[row.pk]),
            row.category_id,
            row.supercategory,
        )
        for row in project.materials.filter(retired=False)
    )
    return Study(project.rules, materials)


def identify_labels(project: Project, study: Study) -> Study:
    """Tie each label to its stored row: by id, or else by name, which revives a removed one."""
    stored = {row.pk: row for row in project.materials.prefetch_related("fine_labels")}
    materials = []
    for material in _identify(study.materials, stored.values()):
        rows = stored[material.id].fine_labels.all() if material.id else []
        materials.append(replace(material, fine_labels=_identify(material.fine_labels, rows)))
    return replace(study, materials=tuple(materials))


@transaction.atomic
def save_study(project: Project, study: Study) -> None:
    """A label that the study lacks is retired, never deleted: answers still name it."""
    changes.lock_project(project)
    study = identify_labels(project, study)
    project.rules_document = study.rules.model_dump()
    project.revision += 1
    project.save(update_fields=["rules_document", "revision"])

    taken = {*project.materials.values_list("category_id", flat=True)}
    taken |= {label.category_id for label in study.materials if label.category_id is not None}
    free_category_ids = count(max(taken, default=0) + 1)
    # Retiring all first lets two labels swap names.
    project.materials.update(retired=True)
    for position, label in enumerate(study.materials):
        material = Material.objects.get(pk=label.id) if label.id else Material(project=project)
        if not label.id:
            given = label.category_id
            material.category_id = next(free_category_ids) if given is None else given
        if label.supercategory:
            material.supercategory = label.supercategory
        _fill(material, label, position)
        material.fine_labels.update(retired=True)
        for fine_position, fine in enumerate(label.fine_labels):
            _fill(FineLabel(pk=fine.id, material=material), fine, fine_position)
    changes.knowledge_changed(project, project.images.all())
    changes.outlines_owed.send(Project, project=project)


def _identify(
    labels: Sequence[AnyLabel], rows: Iterable[Material | FineLabel]
) -> tuple[AnyLabel, ...]:
    # Live rows last, so that they win a name that a retired row also has.
    names = {row.pk: name_key(row.name) for row in sorted(rows, key=lambda row: not row.retired)}
    claimed = {label.id for label in labels}
    unclaimed = {name: pk for pk, name in names.items() if pk not in claimed}
    return tuple(
        label if label.id in names else replace(label, id=unclaimed.get(name_key(label.name)))
        for label in labels
    )


def _fill(row: Material | FineLabel, label: Label, position: int) -> None:
    row.name, row.description = label.name, label.description
    row.position, row.retired = position, False
    row.save()

"""Moves a study between its plain form and a project's rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from django.db import transaction

from datasets import changes
from datasets.models import IN_STUDY, FineLabel, Material, Project, Region
from datasets.study.taxonomy import Label, MaterialLabel, Study, name_key

AnyLabel = TypeVar("AnyLabel", bound=Label)


def load_study(project: Project) -> Study:
    fine_labels = defaultdict(list)
    for row in FineLabel.objects.live().filter(material__project=project):
        fine_labels[row.material_id].append(Label(row.name, row.description, row.pk))
    materials = tuple(
        MaterialLabel(
            row.name,
            row.description,
            row.pk,
            tuple(fine_labels[row.pk]),
            row.category_id,
            row.supercategory,
            row.waits,
        )
        for row in project.materials.live()
    )
    return Study(project.rules, materials)


def label_names(project: Project) -> list[tuple[str, list[str]]]:
    """Each material's, with those of its fine labels. It is quick with thousands."""
    names = {name: list[str]() for name in project.materials.live().values_list("name", flat=True)}
    fine_labels = FineLabel.objects.live().filter(IN_STUDY, material__project=project)
    for material, name in fine_labels.values_list("material__name", "name"):
        names.get(material, []).append(name)
    return list(names.items())


def identify_labels(project: Project, study: Study) -> Study:
    """Tie each label to its stored row: by id, or else by name, which restores a removed one."""
    stored = {row.pk: row for row in project.materials.prefetch_related("fine_labels")}
    materials = []
    for material in _identify(study.materials, stored.values()):
        row = stored.get(material.id or 0)
        rows = list(row.fine_labels.all()) if row else []
        fine_labels = _identify(material.fine_labels, rows)
        if row and row.retired:
            named = {label.id for label in fine_labels}
            had = (each for each in rows if not each.retired and each.pk not in named)
            fine_labels += tuple(Label(each.name, each.description, each.pk) for each in had)
        materials.append(replace(material, fine_labels=fine_labels))
    return replace(study, materials=tuple(materials))


@transaction.atomic
def save_study(project: Project, study: Study) -> None:
    changes.lock_project(project)
    live = FineLabel.objects.live().filter(material__project=project)
    names_before = dict(live.values_list("id", "name"))
    write_study(project, study)
    renamed = [row for row in live if names_before.get(row.pk, row.name) != row.name]
    _rename_votes(renamed, names_before)
    changes.knowledge_changed(project, project.images.all())
    changes.outlines_owed.send(Project, project=project)


def write_study(project: Project, study: Study) -> None:
    """Its rows alone. A label that the study lacks is retired, never deleted: answers name it."""
    study = identify_labels(project, study)
    project.rules_document = study.rules.model_dump()
    project.study_revision += 1
    project.save(update_fields=["rules_document", "study_revision"])

    stored = {row.pk: row for row in project.materials.prefetch_related("fine_labels")}
    taken = {row.category_id for row in stored.values()}
    taken |= {label.category_id for label in study.materials if label.category_id is not None}
    free_category_ids = count(max(taken, default=0) + 1)
    _retire_outdated(stored.values(), study.materials)
    for position, label in enumerate(study.materials):
        material = stored[label.id] if label.id else Material(project=project, retired=True)
        if not label.id:
            given = label.category_id
            material.category_id = next(free_category_ids) if given is None else given
        if label.supercategory not in ("", material.supercategory):
            material.supercategory, material.retired = label.supercategory, True
        if label.waits != material.waits:
            material.waits, material.retired = label.waits, True
        fine_rows = {row.pk: row for row in material.fine_labels.all()} if label.id else {}
        _revive(material, label, position)
        _retire_outdated(fine_rows.values(), label.fine_labels)
        for place, fine in enumerate(label.fine_labels):
            row = fine_rows[fine.id] if fine.id else FineLabel(material=material, retired=True)
            _revive(row, fine, place)


def _identify(
    labels: Sequence[AnyLabel], rows: Iterable[Material | FineLabel]
) -> tuple[AnyLabel, ...]:
    """One that comes back by its name alone has its description again."""
    # Live rows last, so that they win a name that a retired row also has.
    by_id = {row.pk: row for row in sorted(rows, key=lambda row: not row.retired)}
    claimed = {label.id for label in labels}
    unclaimed = {name_key(row.name): row for pk, row in by_id.items() if pk not in claimed}

    def tied(label: AnyLabel) -> AnyLabel:
        row = by_id.get(label.id or 0) or unclaimed.get(name_key(label.name))
        stored_description = row.description if row and row.retired else ""
        description = label.description or stored_description
        return replace(label, id=row.pk if row else None, description=description)

    return tuple(map(tied, labels))


def _retire_outdated(rows: Iterable[Material | FineLabel], labels: Sequence[Label]) -> None:
    """Also those that only change, and are then revived: that lets two labels swap names."""
    wanted = {label.id: (label.name, label.description, at) for at, label in enumerate(labels)}
    for row in rows:
        if not row.retired and wanted.get(row.pk) != (row.name, row.description, row.position):
            row.retired = True
            row.save(update_fields=["retired"])


def _revive(row: Material | FineLabel, label: Label, position: int) -> None:
    if row.retired:
        row.name, row.description = label.name, label.description
        row.position, row.retired = position, False
        row.save()


def _rename_votes(renamed: Sequence[FineLabel], names_before: Mapping[int, str]) -> None:
    """A region keeps its votes under its labels' names."""
    for material_id in {label.material_id for label in renamed}:
        names = {names_before[f.pk]: f.name for f in renamed if f.material_id == material_id}
        voted_on = Region.objects.filter(material=material_id).exclude(fine_votes={})
        # Few tallies differ, so this is a statement for each and not for each region.
        ids_by_tally = defaultdict(list)
        for pk, votes in voted_on.values_list("id", "fine_votes"):
            if names.keys() & votes.keys():
                ids_by_tally[tuple(sorted(votes.items()))].append(pk)
        for tally, ids in ids_by_tally.items():
            votes = {names.get(name, name): number for name, number in tally}
            Region.objects.filter(pk__in=ids).update(fine_votes=votes)

"""Keeping a selection under a name, and pointing the crowd at it."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from common.errors import Refusal
from datasets import changes
from datasets.models import Image, Project, Region, SavedSubset
from datasets.study.taxonomy import name_key

Crowd = SavedSubset.Crowd
MAX_NAME_LENGTH = 100
MOST_SUBSETS = 200
_ROWS_AT_A_TIME = 5000


class Focus(NamedTuple):
    """Of some images, the ids of those that the crowd is to do first, and is not to do."""

    first: set[int]
    left_out: set[int]


def find(project: Project, name: str) -> SavedSubset | None:
    return next(
        (it for it in project.saved_subsets.all() if name_key(it.name) == name_key(name)), None
    )


@transaction.atomic
def save(project: Project, name: str, chosen: QuerySet[Image] | QuerySet[Region]) -> SavedSubset:
    changes.lock_project(project)
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise Refusal(f"Give the subset a name, of at most {MAX_NAME_LENGTH} characters.")
    if find(project, name):
        raise Refusal(f"There is a subset “{name}” already. Delete it, or choose another name.")
    if project.saved_subsets.count() >= MOST_SUBSETS:
        raise Refusal(f"A project can have {MOST_SUBSETS} subsets. Delete one first.")
    is_of_regions = chosen.model is Region
    pairs = list(chosen.order_by().values_list("id", "image" if is_of_regions else "pk"))
    if not pairs:
        raise Refusal("Nothing is selected, so there is nothing to save.")
    saved = project.saved_subsets.create(name=name, is_of_regions=is_of_regions)
    _fill(saved, "image", {image_id for _, image_id in pairs})
    _fill(saved, "region", [pk for pk, _ in pairs] if is_of_regions else [])
    return saved


@transaction.atomic
def give_to_crowd(saved: SavedSubset, crowd: str) -> None:
    """Questions about other images wait or are withdrawn. No answer or label is lost."""
    project = saved.project
    changes.lock_project(project)
    saved.refresh_from_db()
    if crowd != saved.crowd:
        moved = project.images if Crowd.ALONE in (crowd, saved.crowd) else saved.images
        changes.knowledge_changed(project, Image.objects.filter(pk__in=moved.values("pk")))
        saved.crowd = crowd
        saved.save(update_fields=["crowd"])


@transaction.atomic
def delete(saved: SavedSubset) -> None:
    give_to_crowd(saved, Crowd.AS_USUAL)
    saved.delete()


def focus_among(project: Project, image_ids: Collection[int]) -> Focus:
    given = dict(project.saved_subsets.exclude(crowd=Crowd.AS_USUAL).values_list("id", "crowd"))
    held = SavedSubset.images.through.objects.filter(savedsubset__in=given, image__in=image_ids)
    pairs = list(held.values_list("savedsubset", "image"))
    first = {image_id for pk, image_id in pairs if given[pk] == Crowd.FIRST}
    if Crowd.ALONE not in given.values():
        return Focus(first, set())
    alone = {image_id for pk, image_id in pairs if given[pk] == Crowd.ALONE}
    return Focus(first, set(image_ids) - alone)


def _fill(saved: SavedSubset, field: str, ids: Collection[int]) -> None:
    through = getattr(SavedSubset, f"{field}s").through
    rows = (through(savedsubset=saved, **{f"{field}_id": pk}) for pk in sorted(ids))
    through.objects.bulk_create(rows, batch_size=_ROWS_AT_A_TIME)

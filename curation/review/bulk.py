"""Deciding on everything in sight must not reverse what was decided one region at a time."""

from collections.abc import Collection

from datasets.changes import lock_project
from datasets.labels.history import Decider
from datasets.models import Material, Presence, Review


def judged_otherwise(by: Decider, region_ids: Collection[int], *, keep: bool) -> set[int]:
    """Those whose verdict it would reverse. Call it in the decision's transaction.

    Another curator's unseen decision is left to be the conflict that it is.
    """
    lock_project(by.project)
    opposite = Review.REJECTED if keep else Review.ACCEPTED
    judged = by.project.regions.filter(pk__in=region_ids, review=opposite)
    contested = by.unseen_changes().filter(region__in=judged).values("region")
    return set(judged.exclude(pk__in=contested).values_list("id", flat=True))


def settled_otherwise(
    by: Decider, image_ids: Collection[int], material: Material, *, present: bool
) -> set[int]:
    """The same for images, of which a curator has said the opposite."""
    lock_project(by.project)
    opposite = Presence.State.ABSENT if present else Presence.State.PRESENT
    said = material.presences.filter(image__in=image_ids, by_curator=opposite)
    contested = by.unseen_changes().filter(material=material, region=None).values("image")
    return set(said.exclude(image__in=contested).values_list("image", flat=True))

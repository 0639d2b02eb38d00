"""Deciding on everything in sight must not reverse what was decided one region at a time."""

from collections.abc import Collection

from datasets.changes import lock_project
from datasets.labels.history import Decider
from datasets.models import Review


def judged_otherwise(by: Decider, region_ids: Collection[int], *, keep: bool) -> set[int]:
    """Those whose verdict it would reverse. Call it in the decision's transaction.

    Another curator's unseen decision is left to be the conflict that it is.
    """
    lock_project(by.project)
    opposite = Review.REJECTED if keep else Review.ACCEPTED
    judged = by.project.regions.filter(pk__in=region_ids, review=opposite)
    contested = by.unseen_changes().filter(region__in=judged).values("region")
    return set(judged.exclude(pk__in=contested).values_list("id", flat=True))

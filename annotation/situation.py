"""What a lease needs to know of a worker and their project, in one statement."""

from typing import NamedTuple

from django.db.models import Exists, FilteredRelation, Q

from annotation.marketplaces.invitations import Invitations
from annotation.models import Assignment, Campaign, Gold, Standing, Worker
from annotation.stages.base import Stage


class Situation(NamedTuple):
    standing: Standing
    # Each of these, if false, spares a statement of its own.
    holds_pages: bool
    has_gold: bool
    pays_invited: bool


def read_situation(worker: Worker, stage: Stage) -> Situation:
    """Call it under the worker's lock."""
    held = Assignment.objects.filter(
        worker=worker.pk, state=Assignment.State.LEASED, stage=stage.name
    )
    found = (
        Worker.objects.annotate(
            standing=FilteredRelation("standings", condition=Q(standings__stage=stage.name)),
            holds_pages=Exists(held),
            has_gold=Exists(Gold.objects.filter(project=worker.project_id)),
            pays_invited=Exists(
                Campaign.objects.filter(project=worker.project_id, marketplace=Invitations.name)
            ),
        )
        .select_related("standing")  # type: ignore[misc]
        .get(pk=worker.pk)
    )
    standing = getattr(found, "standing", None) or Standing(stage=stage.name)
    standing.worker = worker
    return Situation(standing, found.holds_pages, found.has_gold, found.pays_invited)

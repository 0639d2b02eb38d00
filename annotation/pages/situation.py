"""What a lease needs to know of a worker and their project, in one statement."""

from typing import Any, NamedTuple

from django.db.models import Exists, FilteredRelation, Q, QuerySet

from annotation.marketplaces.invitations import Invitations
from annotation.models import Campaign, Gold, Page, Report, Standing, Worker
from annotation.prepared import Prepared
from annotation.stages.base import Stage


class Situation(NamedTuple):
    standing: Standing
    # Each of these, if false, spares a statement of its own.
    holds_pages: bool
    has_gold: bool
    pays_invited: bool
    has_reported: bool


def read_situation(worker: Worker, stage: Stage) -> Situation:
    """Call it under the worker's lock."""
    [found] = _with_situation(stage.name, worker=worker.pk, project=worker.project_id)
    standing = getattr(found, "standing", None) or Standing(stage=stage.name)
    standing.worker = worker
    return Situation(
        standing, found.holds_pages, found.has_gold, found.pays_invited, found.has_reported
    )


@Prepared
def _with_situation(stage: str, *, worker: Any, project: Any) -> QuerySet[Any]:
    held = Page.objects.filter(worker=worker, state=Page.State.LEASED, stage=stage)
    paying = Campaign.objects.filter(project=project, marketplace=Invitations.name)
    known: QuerySet[Any] = Worker.objects.filter(pk=worker).annotate(
        standing=FilteredRelation("standings", condition=Q(standings__stage=stage)),
        holds_pages=Exists(held),
        has_gold=Exists(Gold.objects.filter(project=project)),
        pays_invited=Exists(paying),
        has_reported=Exists(Report.objects.filter(worker=worker)),
    )
    return known.select_related("standing")

"""Compares the ledger with the marketplace, and lists each difference. It changes neither."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django.utils import timezone

from annotation import marketplaces
from annotation.ledger import restored
from annotation.marketplaces.base import RemoteMarketplace, Status, Submission
from annotation.models import Campaign, Listing, Task
from annotation.models.workers import erased_id
from common.progress import Progress, no_progress
from jobs.kinds import job_kind
from jobs.models import Job

State = Task.State

# What each of our states allows there; None is no submission at all.
AGREES: dict[str, tuple[Status | None, ...]] = {
    State.STARTED: (None, Status.WORKING),
    State.SAVED: (None, Status.WORKING),
    State.SUBMITTED: (Status.SUBMITTED,),
    State.APPROVED: (Status.SUBMITTED,),
    State.REJECTING: (Status.SUBMITTED,),
    State.PAID: (Status.APPROVED,),
    State.REJECTED: (Status.REJECTED,),
    State.ABANDONED: (None, Status.WORKING, Status.RETURNED, Status.TIMED_OUT),
}


@job_kind("reconcile", queue="bulk")
def reconcile_job(job: Job, progress: Progress) -> dict[str, Any]:
    campaign = Campaign.objects.get(pk=job.arguments["campaign_id"])
    return {"differences": len(reconcile(campaign, progress))}


def start(campaign: Campaign) -> None:
    if not ((last := last_job(campaign)) and last.is_active):
        reconcile_job.start(campaign.project_id, f"Reconciling {campaign}", campaign_id=campaign.pk)


def last_job(campaign: Campaign) -> Job | None:
    return (
        reconcile_job.jobs(campaign.project_id).filter(arguments__campaign_id=campaign.pk).first()
    )


def reconcile(campaign: Campaign, progress: Progress = no_progress) -> list[str]:
    market = marketplaces.connect(campaign)
    there = market.listings_there(campaign) if campaign.remote_ids else {}
    listings = list(campaign.listings.exclude(external_id="").order_by("id"))
    strays = sorted(there.keys() - {listing.external_id for listing in listings})
    differences = [
        f"{market.title} has a listing, {s}, of which Impasto has no record." for s in strays
    ]
    for done, listing in enumerate(listings):
        progress(done, len(listings))
        if listing.external_id in there:
            differences += _compare_listing(listing, market)
        elif not listing.ended_at or listing.tasks.exists():
            differences.append(f"{market.title} no longer has the listing {listing}.")
    same = Campaign.objects.filter(pk=campaign.pk)
    same.update(differences=differences, reconciled_at=timezone.now())
    if campaign.is_restored:
        restored.release(campaign, has_strays=bool(strays))
    return differences


def _compare_listing(listing: Listing, market: RemoteMarketplace) -> Iterator[str]:
    project, tasks = listing.campaign.project, listing.tasks.select_related("worker")
    ours = {(task.external_id, task.worker.external_id): task for task in tasks}
    erased = set(project.workers.exclude(erased_at=None).values_list("external_id", flat=True))
    submissions = {}
    for each in market.submissions(listing):
        stand_in = erased_id(project, each.worker_id)
        submissions[each.id, stand_in if stand_in in erased else each.worker_id] = each
    for key in sorted(submissions.keys() | ours.keys()):
        submission, task = submissions.get(key), ours.get(key)
        name = f"Task {key[0]} of {key[1]}"
        status = submission and submission.status
        if status == Status.PROCESSING:
            continue
        if status not in AGREES[task.state if task else State.ABANDONED]:
            here, there = task.state if task else "unknown", status.value if status else "unknown"
            yield f"{name} is {here} here, and {there} on {market.title}."
        if submission and status != Status.WORKING:
            yield from (f"{name}: {d}" for d in _compare_bonuses(listing, submission, task, market))


def _compare_bonuses(
    listing: Listing, submission: Submission, task: Task | None, market: RemoteMarketplace
) -> Iterator[str]:
    there = Counter(market.bonuses_paid(submission.id))
    here = task.bonuses_paid() if task else Counter[Decimal]()
    show = listing.campaign.show
    for amount in (there - here).elements():
        yield f"{market.title} has paid a bonus of {show(amount)} that is not paid in the ledger."
    for amount in (here - there).elements():
        yield f"the ledger has a bonus of {show(amount)} as paid, and {market.title} does not."

"""The furthest ahead that each of this app's timers is ever set. See `jobs.clock`."""

from datetime import timedelta

from annotation import marketplaces
from annotation.campaigns import arrivals, paying, rounds
from annotation.learning import fits
from annotation.ledger import entries
from annotation.models import Campaign, Learning, Listing, Page, Payment, Task
from datasets.models import Project
from jobs.clock import AT_ONCE, pull_back


def pull_back_timers() -> None:
    leased = Page.objects.filter(state=Page.State.LEASED)
    for project in Project.objects.filter(pk__in=leased.values("worker__project")):
        lease = timedelta(minutes=project.rules.leases.minutes)
        pull_back(leased.filter(worker__project=project), "expires_at", ahead=lease)

    pull_back(Learning.objects.all(), "due_at", ahead=fits.CLAIM, to=AT_ONCE)

    live = Campaign.objects.exclude(due_at=None)
    if not live.exists():
        return
    pull_back(live, "due_at", ahead=rounds.INTERVAL, to=AT_ONCE)
    pull_back(live, "claimed_until", ahead=rounds.CLAIM)
    pull_back(live, "resumed_at")
    pull_back(Listing.objects.filter(ended_at=None, external_id=""), "sent_at")
    for campaign in live:
        _pull_back_payments(campaign)
    for campaign in live.remote():
        allowed = marketplaces.remote_of(campaign).time_allowed(campaign) + arrivals.GRACE
        pull_back(campaign.tasks.filter(state__in=Task.AT_WORK), "deadline", ahead=allowed)


def _pull_back_payments(campaign: Campaign) -> None:
    unpaid, waiting = campaign.payments.filter(state__in=Payment.OPEN), Payment.State.WAITING
    pull_back(unpaid.filter(state=waiting), "due_at", ahead=entries.BOX_REVIEW_PERIOD)
    pull_back(unpaid.exclude(state=waiting), "due_at", ahead=paying.RETRY_AFTER_REFUSAL, to=AT_ONCE)
    pull_back(unpaid, "sent_at")

"""A campaign's round: hear from the marketplace, pay what is owed, then recruit.

Every step reads what it has to do from the database, so a round can be cut off anywhere.
"""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import marketplaces
from annotation.campaigns import debts, groups, invited, paying, recruiting, steering, verifying
from annotation.ledger import allowances, budget, reconciling
from annotation.marketplaces.base import Processing, RemoteMarketplace
from annotation.models import Campaign, Listing, Payment, Task
from common.errors import Refusal

logger = logging.getLogger(__name__)
Item = TypeVar("Item")

INTERVAL = timedelta(seconds=8)
# Renewed at each step. After a crash the campaign waits this out.
CLAIM = timedelta(minutes=2)
SECONDS_PER_PHASE = 20
FAILURES_PER_PHASE = 3
PAUSE_AFTER_FAILURE_SECONDS = 0.5
FAULT = "A step of its last round failed. The cause is in the server's log."


class Superseded(Exception):
    """This round stalled for so long that another has begun."""


def campaigns_due() -> QuerySet[Campaign]:
    now = timezone.now()
    return Campaign.objects.filter(
        Q(claimed_until=None) | Q(claimed_until__lt=now), due_at__lte=now, is_restored=False
    )


def run_round(campaign_id: int) -> None:
    """Does nothing if the campaign is not due, or another process has it."""
    if not campaigns_due().filter(pk=campaign_id).update(claimed_until=timezone.now() + CLAIM):
        return
    this = Round(Campaign.objects.get(pk=campaign_id))
    with suppress(Superseded):
        this.attempt(this.run)
        this.finish()


class Round:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.claimed_until = campaign.claimed_until
        self.trouble = ""

    def run(self) -> None:
        campaign = self.campaign
        paying.settle_box_bonuses(campaign)
        if not campaign.is_remote:
            invited.release_lapsed(campaign)
            return
        verifying.release_overdue_slots(campaign)
        if not self.attempt(partial(marketplaces.connect, campaign)):
            return
        market = marketplaces.remote_of(campaign)
        if not self.attempt(partial(self.set_up, market)):
            return
        is_informed = self.attempt(partial(self.hear, market))
        self.each(paying.payments_due(campaign), partial(paying.pay, market=market))
        rejecting = campaign.tasks.filter(state=Task.State.REJECTING)
        self.each(rejecting, partial(paying.reject, market=market))
        if campaign.state != Campaign.State.CLOSED:
            change = partial(groups.apply, campaign=campaign, market=market)
            self.each(groups.changes_due(campaign), change)
        steering.pause_if_unsound(campaign)
        # With no news it is safe to stop recruiting, but not to recruit more.
        if is_informed or campaign.state != Campaign.State.RUNNING:
            recruiting.plan(campaign, market)
        is_recovered = self.attempt(partial(recruiting.recover_lost, campaign, market))
        behind = [
            found for found in recruiting.out_of_step(campaign) if is_recovered or found.external_id
        ]
        self.each(behind, partial(recruiting.publish, market=market))

    def set_up(self, market: RemoteMarketplace) -> None:
        campaign = self.campaign
        if not campaign.remote_ids and campaign.state == Campaign.State.RUNNING:
            campaign.remote_ids = market.set_up(campaign)
            campaign.save(update_fields=["remote_ids"])

    def hear(self, market: RemoteMarketplace) -> bool:
        """Returns whether all the news is in."""
        campaign, began = self.campaign, timezone.now()
        if not campaign.remote_ids:
            return True
        live = campaign.listings.filter(ended_at=None).exclude(external_id="").order_by("?")
        with_news = market.with_news(campaign, list(live))
        is_complete = self.each(with_news, partial(_take_survey, market=market))
        if is_complete and not market.verifies_arrivals:
            verifying.abandon_overdue(campaign, market, began)
        return is_complete

    def each(self, items: Iterable[Item], step: Callable[[Item], None]) -> bool:
        """If time is up or the marketplace keeps failing, the rest waits for a later round."""
        failures, is_complete, deadline = 0, True, time.monotonic() + SECONDS_PER_PHASE
        for item in items:
            if failures == FAILURES_PER_PHASE or time.monotonic() > deadline:
                return False
            time.sleep(PAUSE_AFTER_FAILURE_SECONDS * failures)
            failures = 0 if self.attempt(partial(step, item)) else failures + 1
            is_complete &= not failures
        return is_complete

    def attempt(self, step: Callable[[], object]) -> bool:
        """Whether it went well. One bad row must not keep others from being paid."""
        self.keep_claim()
        try:
            return step() is not False
        except Superseded:
            raise
        except Processing:
            return True
        except Refusal as refusal:
            self.trouble = self.trouble or str(refusal)
        except Exception:
            logger.exception("A step of campaign %s failed", self.campaign.pk)
            self.trouble = FAULT
        return False

    def keep_claim(self) -> None:
        renewed = timezone.now() + CLAIM
        ours = Campaign.objects.filter(pk=self.campaign.pk, claimed_until=self.claimed_until)
        if not ours.update(claimed_until=renewed):
            raise Superseded
        self.claimed_until = renewed

    def finish(self) -> None:
        campaign = self.campaign
        with budget.balanced(campaign):
            if campaign.claimed_until != self.claimed_until:
                return
            campaign.claimed_until, campaign.trouble = None, self.trouble
            campaign.due_at = timezone.now() + INTERVAL
            if _is_wound_up(campaign):
                campaign.due_at, campaign.trouble = None, ""
                if campaign.fundings.exists():
                    allowances.give_back(campaign, keeping=debts.not_reserved(campaign))
                if campaign.remote_ids:
                    reconciling.start(campaign)


def _take_survey(listing: Listing, market: RemoteMarketplace) -> None:
    with recruiting.ending_if_gone(listing):
        survey = market.survey(listing)
        verifying.take_submissions(survey, market)
        recruiting.follow_survey(survey, market)


def _is_wound_up(campaign: Campaign) -> bool:
    # Invited workers' other payments wait for the curator, not for a round.
    ours_to_do = Q(state=Payment.State.WAITING) | Q(task__listing__isnull=False)
    return campaign.state == Campaign.State.CLOSED and not (
        campaign.listings.filter(ended_at=None).exists()
        or campaign.tasks.filter(listing=None, state=Task.State.STARTED).exists()
        or campaign.payments.filter(ours_to_do, state__in=Payment.OPEN).exists()
    )

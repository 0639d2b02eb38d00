import pytest

from annotation.campaigns import invited, steering
from annotation.ledger import reconciling, restored
from annotation.models import Campaign
from common.errors import Refusal
from tests.support.markets import (
    Sitting,
    curator,
    one_vote_project,
    paid_here,
    paid_there,
    run_rounds,
    start_campaign,
)
from tests.support.study import answer, new_worker


def test_a_restored_campaign_does_nothing_until_it_is_reconciled(side):
    campaign = start_campaign(one_vote_project(4), side.name, pages=1)
    Sitting(side, 1).work().hand_in()
    restored.hold_all(Campaign)
    run_rounds(campaign, 2)
    assert (campaign.state, campaign.payments.count(), bool(paid_there(side))) == (
        "paused",
        0,
        False,
    )
    with pytest.raises(Refusal, match="Reconcile it first"):
        steering.resume(campaign, curator=curator())

    reconciling.reconcile(campaign)
    run_rounds(campaign, 2)
    assert (campaign.state, bool(paid_there(side))) == ("paused", True)
    assert paid_here(campaign) == paid_there(side)


def test_no_payout_starts_from_a_restored_ledger_until_a_curator_has_checked_it(solo):
    campaign = start_campaign(solo, "invitations")
    answer(solo, "presence", {"present": True}, new_worker(solo))
    steering.close(campaign, curator=curator())
    run_rounds(campaign)
    restored.hold_all(Campaign)
    with pytest.raises(Refusal, match="your own records"):
        invited.start_payout(campaign, curator=curator())
    restored.confirm_checked(campaign, curator=curator())
    invited.start_payout(campaign, curator=curator())
    assert campaign.payments.get().state == "sent"


def test_one_that_made_listings_after_its_backup_is_closed(mturk):
    campaign = start_campaign(one_vote_project(4), "mturk", pages=1)
    campaign.listings.first().delete()
    restored.hold_all(Campaign)
    campaign.refresh_from_db()
    assert "no record" in reconciling.reconcile(campaign)[0]
    assert (campaign.state, campaign.is_restored) == ("closed", False)

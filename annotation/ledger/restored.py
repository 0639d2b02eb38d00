"""A restored ledger lacks whatever was paid since its backup, so nothing is paid from it unseen."""

from django.contrib.auth.models import User

from annotation.ledger import budget
from annotation.models import Campaign
from common.errors import Refusal

HELD = "It was restored from a backup, which lacks whatever was paid since."


def hold_all(campaigns: type[Campaign]) -> None:
    """Wound-up ones too, whose wages may have been topped up. The model is the backup's own."""
    every = campaigns._base_manager.all()
    every.update(is_restored=True, claimed_until=None)
    every.filter(state=Campaign.State.RUNNING).update(state=Campaign.State.PAUSED)


def release(campaign: Campaign, *, has_strays: bool) -> None:
    """Once it is reconciled. What was spent on listings that we do not know is in no budget."""
    with budget.balanced(campaign):
        campaign.is_restored = False
        if has_strays and campaign.state != Campaign.State.CLOSED:
            campaign.state, campaign.paused_because = Campaign.State.CLOSED, ""
            campaign.log(
                "Closed: it made listings after its backup, so what is left of its budget is "
                "unknown. End those on the marketplace, and start a new campaign."
            )


def refuse_if_held(campaign: Campaign) -> None:
    if campaign.is_restored:
        advice = "Reconcile it" if campaign.is_remote else "Check it against your own records"
        raise Refusal(f"{HELD} {advice} first.")


def confirm_checked(campaign: Campaign, *, curator: User) -> None:
    """Invited workers are paid by hand, so only the curator can compare."""
    with budget.balanced(campaign):
        if campaign.is_restored and not campaign.is_remote:
            campaign.is_restored = False
            campaign.log("Checked the restored ledger against their own records.", actor=curator)

"""A restored ledger lacks whatever was paid since its backup, so nothing is paid from it unseen."""

from django.contrib.auth.models import User
from django.db.models import Q

from annotation.campaigns import budget
from annotation.models import Campaign, Payment
from jobs.errors import Refusal

HELD = "It was restored from a backup, which lacks whatever was paid since."


def hold_all(campaigns: type[Campaign]) -> None:
    """The model is the backup's own, from before any later migration."""
    unfinished = (
        Q(due_at__isnull=False) | Q(payments__state__in=Payment.OPEN) | Q(visits__problem__gt="")
    )
    held = campaigns._base_manager.filter(
        pk__in=campaigns._base_manager.filter(unfinished).values("pk")
    )
    held.update(is_restored=True, claimed_until=None)
    held.filter(state=Campaign.State.RUNNING).update(state=Campaign.State.PAUSED)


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

from django.conf import settings
from django.db import models
from django.db.models import Q

from annotation import money
from annotation.models.campaigns import Campaign
from annotation.models.fields import MoneyField


class Allowance(models.Model):
    """How much of the site's balance on a marketplace one member may spend, in all projects."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    marketplace = models.CharField(max_length=20)
    amount = MoneyField(default=money.ZERO, help_text="In the currency of the account there")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "marketplace"], name="one_allowance")
        ]

    def __str__(self) -> str:
        return f"{self.amount} on {self.marketplace}"


class Funding(models.Model):
    """The part of a campaign's budget that is from an allowance. The rest is the operator's."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="fundings")
    allowance = models.ForeignKey(Allowance, models.PROTECT, related_name="fundings")
    after = MoneyField(help_text="So much was put in before it, and is spent first")
    added = MoneyField(default=money.ZERO, help_text="To the budget")
    charged = MoneyField(help_text="To the allowance, less what was given back")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(charged__gte=0), name="charge_not_negative")
        ]

    def __str__(self) -> str:
        return f"{self.campaign.show(self.charged)} for {self.campaign}"

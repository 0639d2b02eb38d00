"""The ledger and a payout as tables. They name workers, so they are no part of a dataset."""

from annotation.campaigns import invited
from annotation.models import Campaign, Payment, Task
from datasets.exporters.base import CHUNK_SIZE, Table
from datasets.models import Project

LEDGER_COLUMNS = {
    "campaign_id": "campaign_id",
    "marketplace": "campaign__marketplace",
    "stage": "campaign__stage",
    "worker": "worker__name",
    "pseudonym": "worker__pseudonym",
    "task_id": "id",
    "submission_id": "external_id",
    "task_state": "state",
    "answers": "answers",
    "seconds": "seconds",
    "payment_id": "payments__id",
    "kind": "payments__kind",
    "payment_state": "payments__state",
    "amount": "payments__amount",
    "fee": "payments__fee",
    "currency": "campaign__currency",
    "by_hand": "payments__is_by_hand",
    "saved_at": "saved_at",
    "submitted_at": "submitted_at",
    "approved_at": "approved_at",
    "paid_at": "payments__paid_at",
    "problem": "problem",
    "reason": "reason",
}


def ledger_table(project: Project) -> Table:
    """A row for each payment, and one for each task that has none."""
    tasks = Task.objects.filter(campaign__project=project).order_by("id", "payments__id")
    rows = tasks.values_list(*LEDGER_COLUMNS.values()).iterator(CHUNK_SIZE)
    return Table("ledger", list(LEDGER_COLUMNS), rows)


def payout_table(campaign: Campaign) -> Table:
    rows = [(*owed, campaign.currency) for owed in invited.owed(campaign, Payment.State.SENT)]
    return Table("payout", ["worker", "pseudonym", "amount", "currency"], rows)

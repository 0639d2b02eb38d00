from functools import partial

from django.urls import path

from annotation.campaigns import decisions, invited, steering
from annotation.ledger import restored
from curation.campaigns import action_views, allowance_views, views

CAMPAIGN = "campaigns/<int:campaign_id>"
TASK = "tasks/<int:task_id>"
PAYMENT = "payments/<int:payment_id>"

STEERING: dict[str, action_views.Action] = {
    "pause-campaign": steering.pause,
    "close-campaign": steering.close,
    "end-pilot": steering.end_pilot,
    "hasten-bonuses": steering.hasten_box_bonuses,
    "confirm-restored": restored.confirm_checked,
    "start-payout": invited.start_payout,
}
DECISIONS: list[tuple[str, str, action_views.Action]] = [
    (TASK, "approve-task", decisions.approve),
    (TASK, "compensate", decisions.compensate),
    (TASK, "paid-by-hand", partial(decisions.compensate, is_by_hand=True)),
    (PAYMENT, "confirm-paid", decisions.confirm_paid),
    (PAYMENT, "confirm-unpaid", decisions.confirm_unpaid),
    (PAYMENT, "retry-payment", decisions.retry),
]
REASONED_DECISIONS: list[tuple[str, str, action_views.Action, str]] = [
    (TASK, "reject-task", decisions.reject, "Reject the task"),
    (TASK, "leave-unpaid", decisions.leave_unpaid, "Leave it unpaid"),
    (PAYMENT, "cancel-payment", decisions.cancel, "Cancel the payment"),
]

site_pages = [path("allowances", allowance_views.allowance_list, name="allowances")]
pages = [
    path("campaigns", views.campaign_list, name="campaigns"),
    path("campaigns/new", views.new_campaign, name="new-campaign"),
    path("example", views.example, name="example"),
    path("ledger.csv", views.ledger, name="ledger"),
    path(CAMPAIGN, views.campaign, name="campaign"),
    path(f"{CAMPAIGN}/resume", action_views.resume, name="resume-campaign"),
    path(f"{CAMPAIGN}/top-up", action_views.top_up, name="top-up"),
    path(f"{CAMPAIGN}/top-up-wages", action_views.top_up_wages, name="top-up-wages"),
    path(f"{CAMPAIGN}/reconcile", action_views.reconcile, name="reconcile"),
    path(f"{CAMPAIGN}/payout.csv", views.payout, name="payout"),
    path(f"{CAMPAIGN}/payout/paid", action_views.end_payout, {"is_paid": True}, "payout-paid"),
    path(
        f"{CAMPAIGN}/payout/cancel", action_views.end_payout, {"is_paid": False}, "payout-cancelled"
    ),
    *(
        path(f"{CAMPAIGN}/{name}", action_views.steer, {"act": act}, name)
        for name, act in STEERING.items()
    ),
    *(
        path(f"{row}/{name}", action_views.decide, {"act": act}, name)
        for row, name, act in DECISIONS
    ),
    *(
        path(f"{row}/{name}", action_views.decide_with_reason, {"act": act, "verb": verb}, name)
        for row, name, act, verb in REASONED_DECISIONS
    ),
]

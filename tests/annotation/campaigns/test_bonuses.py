"""Top-ups, box bonuses and compensation: the payments that a repeat would pay twice."""

from decimal import Decimal

import pytest

from annotation.campaigns import decisions, steering, wages
from annotation.ledger import reconciling
from annotation.models import Campaign, DrawnBox, Payment
from common.errors import Refusal
from datasets.labels import review
from tests.support.markets import (
    Sitting,
    curator,
    one_vote_project,
    paid_here,
    paid_there,
    pass_time,
    run_rounds,
    start_campaign,
    states,
)
from tests.support.study import boxes, lease, make_project, new_worker, submit, vote


def slow_campaign(side, minutes=(8, 10, 30)):
    """Paid tasks that took so long, for 1.00 each, under a floor of 9.00."""
    campaign = start_campaign(one_vote_project(2 * len(minutes)), side.name)
    for number in range(len(minutes)):
        Sitting(side, number).work().hand_in()
    for task, taken in zip(run_rounds(campaign).tasks.order_by("id"), minutes, strict=True):
        task.seconds = taken * 60
        task.save()
    return campaign


def top_up(campaign):
    wages.pay_top_up(campaign, seen_cost=wages.measure(campaign).top_up_cost, curator=curator())
    return campaign.payments.filter(kind="top_up")


def bonuses(side):
    return [payment.amount for payment in side.server.payments if payment.kind == "bonus"]


def test_a_median_wage_under_the_floor_brings_a_proposal_that_is_paid_once(side):
    campaign = slow_campaign(side)
    proposal = wages.measure(campaign)
    assert (proposal.median_wage, list(proposal.top_ups.values())) == (6, [Decimal("0.50")] * 3)
    assert bonuses(side) == []

    top_up(campaign)
    with pytest.raises(Refusal, match="has changed"):
        wages.pay_top_up(campaign, seen_cost=proposal.top_up_cost, curator=curator())
    run_rounds(campaign, 2)
    assert bonuses(side) == [Decimal("0.50")] * 3
    assert paid_here(campaign) == paid_there(side)
    assert (wages.measure(campaign).median_wage, wages.measure(campaign).top_ups) == (9, {})


def test_a_fair_wage_brings_none(side):
    assert wages.measure(slow_campaign(side, minutes=(2, 6, 60))).top_ups == {}


def test_a_top_up_needs_room_in_the_budget(side):
    campaign = slow_campaign(side)
    Campaign.objects.update(budget=campaign.spent + campaign.reserved + 1)
    with pytest.raises(Refusal, match="Add to it first"):
        top_up(campaign)
    assert not campaign.payments.filter(kind="top_up").exists()


@pytest.mark.parametrize("fault", ["lost", "error_after", "throttle"])
def test_a_bonus_whose_reply_is_lost_is_reconciled_and_not_sent_again(side, fault):
    campaign = slow_campaign(side)
    top_ups = top_up(campaign)
    side.server.fail_next(side.send_bonus, fault)
    run_rounds(campaign, 2)
    assert (states(top_ups), len(bonuses(side))) == (["paid"] * 3, 3)
    assert side.server.calls.count(side.send_bonus) == 3 + (fault == "throttle")


def test_mturk_sends_a_dropped_bonus_again_only_while_its_token_is_remembered(mturk):
    campaign = slow_campaign(mturk)
    top_ups = top_up(campaign)
    mturk.server.fail_next("SendBonus", "dropped", times=4)
    run_rounds(campaign, 2)
    assert states(top_ups) == ["sent", "paid", "paid"]

    pass_time(mturk, hours=24)
    run_rounds(campaign, 2)
    assert (states(top_ups), len(bonuses(mturk))) == (["unknown", "paid", "paid"], 2)


def test_on_prolific_a_bonus_in_doubt_goes_to_a_person(prolific):
    campaign = slow_campaign(prolific)
    top_ups = top_up(campaign)
    prolific.server.fail_next("pay_bonus", "dropped")
    for _ in range(3):
        run_rounds(campaign)
        pass_time(prolific, hours=1)
    assert prolific.server.calls.count("pay_bonus") == 3
    (unknown,) = decisions.open_payments(campaign)
    assert (unknown.state, campaign.reserved) == ("unknown", unknown.cost)

    decisions.confirm_unpaid(unknown, curator=curator())
    with pytest.raises(Refusal, match="decided already"):
        decisions.confirm_unpaid(unknown, curator=curator())
    run_rounds(campaign)
    assert (states(top_ups), len(bonuses(prolific))) == (["paid"] * 3, 3)


def test_a_bonus_that_settles_late_is_not_sent_again_even_if_a_curator_asks(prolific):
    campaign = slow_campaign(prolific)
    prolific.server.settles_at_once = False
    top_ups = top_up(campaign)
    assert (states(top_ups.all()), run_rounds(campaign).spent) == (
        ["intended"] * 3,
        Decimal("4.20"),
    )
    pass_time(prolific, hours=2)
    run_rounds(campaign)
    decisions.confirm_unpaid(decisions.open_payments(campaign).first(), curator=curator())

    prolific.server.settle_bonuses()
    pass_time(prolific, hours=1)
    run_rounds(campaign)
    assert (states(top_ups), prolific.server.calls.count("pay_bonus")) == (["paid"] * 3, 3)


def test_after_an_old_backup_is_restored_nobody_is_paid_again(side):
    campaign = slow_campaign(side)
    spent_before = campaign.spent
    top_up(campaign)
    run_rounds(campaign)
    campaign.payments.filter(kind="top_up").delete()
    Campaign.objects.update(spent=spent_before)
    assert len(reconciling.reconcile(campaign)) == 3

    top_ups = top_up(campaign)
    run_rounds(campaign, 2)
    assert (states(top_ups), len(bonuses(side))) == (["unknown"] * 3, 3)
    for payment in decisions.open_payments(campaign):
        decisions.confirm_paid(payment, curator=curator())
    assert reconciling.reconcile(campaign) == []


def test_reconciling_lists_each_difference(side):
    campaign = slow_campaign(side)
    first, second, _ = campaign.tasks.order_by("id")
    assert reconciling.reconcile(campaign) == []

    campaign.tasks.filter(pk=first.pk).update(state="rejected")
    Payment.objects.create(
        campaign=campaign,
        task=second,
        carrier=second,
        kind="top_up",
        amount=2,
        fee=0,
        state="paid",
    )
    differences = "\n".join(reconciling.reconcile(campaign))
    assert f"{first} of {first.worker} is rejected here, and approved on" in differences
    assert f"{second} of {second.worker}: the ledger has a bonus of" in differences

    campaign.listings.filter(pk=first.listing_id).update(external_id="gone")
    differences = "\n".join(reconciling.reconcile(campaign))
    assert "of which Impasto has no record" in differences
    assert "no longer has the listing gone" in differences


def test_accepted_boxes_earn_a_bonus_after_the_time_for_review(side):
    project = make_project("solo")
    vote(project, "y")
    campaign = start_campaign(project, side.name, stage="clicks", box_bonus="0.05")
    assert campaign.reserved > campaign.reward + campaign.reward_fee + Decimal("0.25")
    drawn = boxes((10, 10, 90, 90), (200, 10, 290, 90), (400, 10, 490, 90))
    Sitting(side, 1).work(drawn).hand_in()
    run_rounds(campaign, 2)
    assert bonuses(side) == []

    review.review_region(project.regions.first(), keep=False, curator=curator())
    steering.hasten_box_bonuses(campaign, curator=curator())
    run_rounds(campaign)
    assert bonuses(side) == [Decimal("0.10")]
    assert (paid_here(campaign), campaign.reserved) == (paid_there(side), 0)


def test_a_box_behind_two_regions_is_paid_for_once(prolific):
    project = make_project("solo")
    vote(project, "y")
    campaign = start_campaign(project, "prolific", stage="clicks", box_bonus="0.05")
    Sitting(prolific, 1).work(boxes((10, 10, 90, 90))).hand_in()
    run_rounds(campaign, 2)
    # As a recount leaves it: an accepted region keeps its last box, which now supports another.
    kept, box = project.regions.get(), DrawnBox.objects.get()
    kept.pk, kept.review, kept.support = None, "accepted", 0
    kept.save(force_insert=True)
    DrawnBox.objects.create(region=kept, answer=box.answer, instance=box.instance)

    steering.hasten_box_bonuses(campaign, curator=curator())
    run_rounds(campaign)
    assert bonuses(prolific) == [Decimal("0.05")]


def test_unpaid_work_is_compensated_once_by_its_share(side):
    campaign = start_campaign(one_vote_project(20), side.name, pages=4)
    Sitting(side, 1).work().hand_in()
    left = Sitting(side, 1)
    left.arrive()
    left.answer(left.lease())
    left.give_back()
    pass_time(side, hours=1)
    (task,) = decisions.open_tasks(run_rounds(campaign))

    decisions.compensate(task, curator=curator())
    with pytest.raises(Refusal, match="decided already"):
        decisions.compensate(task, curator=curator(), is_by_hand=True)
    run_rounds(campaign)
    assert bonuses(side) == [Decimal("0.25")]
    assert reconciling.reconcile(campaign) == []


def test_boxes_that_await_a_second_worker_keep_their_bonus(prolific):
    project = make_project("solo", clicks={"workers": 2})
    vote(project, "y")
    campaign = start_campaign(project, "prolific", stage="clicks", box_bonus="0.05")
    Sitting(prolific, 1).work(boxes((10, 10, 90, 90))).hand_in()
    run_rounds(campaign)
    steering.hasten_box_bonuses(campaign, curator=curator())
    run_rounds(campaign)
    assert bonuses(prolific) == [Decimal("0.05")]


def test_short_pages_do_not_flatter_the_median_wage(db):
    project = make_project("solo", images=1, materials=("wood",), presence={"page_size": 10})
    campaign, worker = start_campaign(project, "invitations"), new_worker(project)
    for round_, count in enumerate((0, 1, 1, 1, 10, 10, 10)):
        for n in range(count):
            project.images.create(sha256=f"{round_} {n}", source_name="n", width=9, height=9)
        run_rounds(campaign)
        page = submit(lease(worker, "presence"), {"present": False})
        campaign.tasks.filter(pages=page).update(seconds=60 * page.saved_answers)
    assert wages.measure(campaign).median_wage == Decimal(6)

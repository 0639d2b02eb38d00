"""What follows from MTurk's unsigned addresses, and its settings."""

import subprocess
import sys

import pytest

from annotation.campaigns import decisions, steering
from annotation.marketplaces import MARKETPLACES, mturk_xml
from annotation.marketplaces.mturk import EPOCH
from annotation.marketplaces.mturk_client import call
from annotation.models import Answer, Question
from tests.support.gold import make_gold_project
from tests.support.markets import (
    Sitting,
    curator,
    members,
    on_gold,
    one_vote_project,
    paid_here,
    paid_there,
    pass_time,
    run_rounds,
    start_campaign,
    states,
)
from tests.support.study import answer, lease, new_worker, presence_states


def statuses(**of):
    return sorted(set(Answer.objects.filter(**of).values_list("status", flat=True)))


def test_answers_hold_their_slots_and_settle_nothing_until_mturk_confirms(mturk):
    project = one_vote_project(2)
    campaign = start_campaign(project, "mturk")
    task = Sitting(mturk, 1).work()
    run_rounds(campaign)
    assert (statuses(), presence_states(project)) == (["pending"], [])
    assert lease(new_worker(project), "presence") is None

    task.hand_in()
    run_rounds(campaign)
    assert (statuses(), presence_states(project)) == (["counted"], ["present"] * 2)
    assert not Question.objects.filter(held__gt=0).exists()


def test_slots_return_at_the_deadline_in_an_outage_and_a_late_word_still_counts(mturk):
    project = one_vote_project(2)
    campaign = start_campaign(project, "mturk")
    Sitting(mturk, 1).work().hand_in()
    mturk.server.fail_next("ListReviewableHITs", "error", times=3)
    pass_time(mturk, hours=1)
    assert states(run_rounds(campaign).tasks) == ["saved"]
    assert statuses() == ["unverified"]
    assert not Question.objects.filter(held__gt=0).exists()

    assert states(run_rounds(campaign).tasks) == ["paid"]
    assert presence_states(project) == ["present"] * 2


def test_two_workers_share_an_assignment_id_and_pay_goes_to_the_one_mturk_names(mturk):
    campaign = start_campaign(one_vote_project(4), "mturk")
    first = Sitting(mturk, 1).work()
    first.give_back()
    second = Sitting(mturk, 2).work({"present": False}).hand_in()
    assert first.id == second.id
    run_rounds(campaign)

    assert statuses(worker__external_id=first.worker_id, choice="yes") == ["unverified"]
    assert statuses(worker__external_id=second.worker_id, choice="no") == ["counted"]
    assert [payment.worker_id for payment in mturk.server.payments] == [second.worker_id]
    assert [task.worker.name for task in decisions.open_tasks(campaign)] == [first.worker_id]


def test_a_false_id_is_caught_at_verification_and_leaves_no_mark_on_its_owner(mturk):
    project = make_gold_project(images=200, yes=40, no=40)
    campaign = start_campaign(project, "mturk", pages=5, reward="2.00")
    task, victim = Sitting(mturk, 1), mturk.worker_id(2)
    task.work(on_gold(is_right=False), url=task.url.replace(task.worker_id, victim)).hand_in()
    assert project.workers.get().standings.get().state == "suspended"
    run_rounds(campaign, 2)

    standing = project.workers.get(external_id=victim).standings.get()
    assert (standing.state, standing.failed_tests, standing.record) == ("candidate", 0, {})
    assert (statuses(), members(mturk, campaign, "excluded")) == (["unverified"], set())
    (doubtful,) = decisions.open_tasks(campaign)
    assert (doubtful.worker.name, mturk.server.payments) == (task.worker_id, [])

    decisions.approve(doubtful, curator=curator())
    run_rounds(campaign)
    assert [payment.worker_id for payment in mturk.server.payments] == [task.worker_id]
    assert statuses() == ["unverified"]


@pytest.mark.parametrize("receipt", ["none", 'é"<&', "0" * 24])
def test_answers_do_not_count_without_our_receipt(mturk, receipt):
    project = one_vote_project(2)
    campaign = start_campaign(project, "mturk")
    mturk.hand_in(Sitting(mturk, 1).work().id, {"receipt": receipt})
    run_rounds(campaign)
    assert (statuses(), presence_states(project)) == (["unverified"], [])
    assert "without our receipt" in decisions.open_tasks(campaign).get().problem


def test_a_receipt_is_good_for_its_own_assignment_only(mturk):
    campaign = start_campaign(one_vote_project(4), "mturk")
    honest, idle = Sitting(mturk, 1).work().hand_in(), Sitting(mturk, 1)
    mturk.hand_in(idle.id, honest.get("task")["handover"]["values"])
    run_rounds(campaign)
    assert [payment.submission_id for payment in mturk.server.payments] == [honest.id]


@pytest.mark.parametrize(
    ("origin", "is_known"),
    [
        ("https://www.mturk.com", True),
        ("https://workersandbox.mturk.com/", True),
        ("https://www.mturk.com.example.org", False),
        ("http://www.mturk.com", False),
        ("javascript:alert(1)", False),
        ("", False),
    ],
)
def test_work_is_submitted_to_the_two_known_origins_only(mturk, origin, is_known):
    start_campaign(one_vote_project(2), "mturk")
    task = Sitting(mturk, 1)
    url = f"{task.url}&turkSubmitTo={origin}"
    assert task.arrive(url).status_code == (200 if is_known else 403)
    if is_known:
        form = task.work(url=url).get("task")["handover"]
        assert form["url"] == f"{origin.rstrip('/')}/mturk/externalSubmit"


def test_a_tasks_token_reaches_only_its_own_stage_and_pages(mturk):
    start_campaign(one_vote_project(4), "mturk")
    first, second = Sitting(mturk, 1), Sitting(mturk, 1)
    first.arrive(), second.arrive()
    page = first.lease()
    assert second.lease()["id"] != page["id"]
    assert Question.objects.filter(held=1).count() == 4
    assert second.post(f"pages/{page['id']}/submit", {"answers": []}).status_code == 404
    assert first.post("pages", {"stage": "clicks"}).status_code == 403
    assert first.get("task")["handover"] is None


def test_a_hoarder_is_not_paid_twice_running_for_nothing(mturk):
    project = one_vote_project(6)
    start_campaign(project, "mturk")
    hoarded = [Sitting(mturk, 1) for _ in range(3)]
    for _ in range(3):
        answer(project, "presence", {"present": False})
    assert [task.work().get("task")["state"] for task in hoarded] == ["saved", *["abandoned"] * 2]


def test_another_hits_id_is_turned_away(mturk):
    campaign = start_campaign(one_vote_project(4), "mturk")
    task = Sitting(mturk, 1)
    assert task.arrive(task.url.replace("hitId=", "hitId=X")).status_code == 403
    assert not campaign.tasks.exists()


def test_made_up_arrivals_are_limited_and_cost_nothing(mturk):
    campaign = start_campaign(one_vote_project(40), "mturk", budget="1.20")
    task = Sitting(mturk, 1)
    replies = [task.arrive(task.url.replace(task.id, f"MADEUP{n}")).status_code for n in range(22)]
    assert replies == [200] * 20 + [403] * 2
    assert run_rounds(campaign).reserved == campaign.place_cost


def test_an_approval_that_fails_is_not_paid_is_shown_and_is_tried_again(mturk, monkeypatch):
    campaign = start_campaign(one_vote_project(2), "mturk")
    Sitting(mturk, 1).work().hand_in()
    balance, mturk.server.balance = mturk.server.balance, 0
    run_rounds(campaign)
    assert (states(campaign.tasks), campaign.spent) == (["approved"], 0)
    assert "MTurk said" in decisions.open_payments(campaign).get().problem

    mturk.server.balance = balance
    pass_time(mturk, minutes=11)
    run_rounds(campaign)
    assert paid_here(campaign) == paid_there(mturk) != []
    assert not decisions.open_payments(campaign)


def test_hits_that_outlive_their_time_are_replaced_and_ones_expired_by_hand_are_not(mturk):
    campaign = start_campaign(one_vote_project(2), "mturk")
    pass_time(mturk, days=8)
    run_rounds(campaign)
    assert (mturk.vacancies(), len(mturk.server.hits), campaign.state) == (1, 2, "running")

    mturk.server.hits[mturk.server.open_hit_ids()[0]].expires_at = mturk.server.now()
    run_rounds(campaign, 2)
    assert (mturk.vacancies(), campaign.state) == (0, "paused")
    steering.resume(campaign, curator=curator())
    run_rounds(campaign, 2)
    assert (mturk.vacancies(), campaign.reserved) == (1, campaign.place_cost)


def test_finished_hits_leave_the_list_that_is_polled(mturk):
    campaign = start_campaign(one_vote_project(2), "mturk")
    Sitting(mturk, 1).work().hand_in()
    run_rounds(campaign, 3)
    mturk.server.calls.clear()
    run_rounds(campaign)
    assert mturk.server.calls == ["ListReviewableHITs"]


@pytest.mark.parametrize(
    "xml", ["", "<a>", "<a/>", '<!DOCTYPE a [<!ENTITY e "boom">]><a>&e;</a>', "<a><Answer/></a>"]
)
def test_an_odd_answer_holds_no_receipt(xml):
    assert mturk_xml.receipt_in(xml) == ""


def test_the_sandbox_is_the_default():
    assert MARKETPLACES["mturk"].is_sandbox


def test_boto3_is_not_even_imported_until_mturk_is_set_up():
    script = (
        "import sys, django; django.setup(); import impasto.urls, annotation.tasks;"
        "from annotation.marketplaces import MARKETPLACES;"
        "assert MARKETPLACES['mturk'].missing_settings();"
        "print({'boto3', 'botocore'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_five_returns_do_not_shut_a_hit(mturk):
    campaign = start_campaign(one_vote_project(40), "mturk", budget="1.20")
    for number in range(5):
        task = Sitting(mturk, number)
        task.arrive()
        task.give_back()
        run_rounds(campaign)
    assert Sitting(mturk, 9).arrive().status_code == 200


def test_work_never_submitted_under_a_false_id_leaves_no_mark(mturk):
    project = make_gold_project(images=200, yes=40, no=40)
    campaign = start_campaign(project, "mturk", pages=5, reward="2.00", budget="10.00")
    task, victim = Sitting(mturk, 1), mturk.worker_id(2)
    task.work(on_gold(is_right=False), url=task.url.replace(task.worker_id, victim)).give_back()
    pass_time(mturk, hours=3)
    run_rounds(campaign, 2)
    assert project.workers.get(external_id=victim).standings.get().state != "suspended"


def test_a_deleted_hit_does_not_keep_a_campaign_open(mturk):
    campaign = start_campaign(one_vote_project(2), "mturk")
    (hit,) = mturk.server.open_hit_ids()
    call("update_expiration_for_hit", HITId=hit, ExpireAt=EPOCH)
    call("delete_hit", HITId=hit)
    steering.close(campaign, curator=curator())
    pass_time(mturk, days=30)
    run_rounds(campaign, 4)
    assert (campaign.due_at, campaign.reserved, campaign.trouble) == (None, 0, "")

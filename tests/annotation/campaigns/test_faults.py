"""Whole campaigns, with faults on a tenth of all calls and the worker process killed at random."""

import multiprocessing
import os
import random
import signal
from collections import Counter
from contextlib import suppress

import pytest
from django.db import connection
from django.db.models import Sum

from annotation.campaigns import decisions, steering, wages
from annotation.campaigns.rounds import FAULT
from annotation.ledger import reconciling
from annotation.models import Answer, Campaign, Question
from annotation.pipeline import catch_up
from benchmarks.stand_ins.server import Unavailable
from tests.support import market_worker
from tests.support.markets import (
    SITE,
    Sitting,
    curator,
    draft_campaign,
    one_vote_project,
    paid_here,
    paid_there,
    pass_time,
)

SEED = int(os.environ.get("IMPASTO_TEST_SEED", "2026"))
WORKERS, FAULT_RATE = 120, 0.1
# The long campaign is Prolific's on PostgreSQL, which is what a deployed site runs.
LONG_CAMPAIGN, SHORT_CAMPAIGN = 500, 150
# Of each kind of call that has money at stake, about so many in a campaign are cut by a kill.
KILLS, MOST_STATEMENTS = 5, 6000
# How often a worker does each thing.
MANNERS = {"finishes": 88, "finishes and returns it": 4, "leaves": 4, "submits no work": 4}

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([market_worker.__name__])


class Rounds:
    """Runs rounds in a child, which dies at a random SQL statement or in the middle of a call."""

    def __init__(self, side, campaign, kill_rate):
        self.side, self.campaign, self.dice = side, campaign, random.Random(SEED)
        self.kill_rate, self.kills, self.child = kill_rate, Counter(), None
        side.server.on_call = self.kill_perhaps

    def run(self):
        if self.child is None:
            self.pipe, theirs = processes.Pipe()
            last_statement = self.dice.randrange(MOST_STATEMENTS)
            setting = (connection.settings_dict, self.side.environment(), SITE, last_statement)
            self.child = processes.Process(target=market_worker.serve, args=(theirs, *setting))
            self.child.start()
            theirs.close()
        self.cause = "at a statement"
        try:
            self.pipe.send(self.campaign.pk)
            self.pipe.recv()
        except (EOFError, ConnectionError):
            self.child.join()
            assert self.child.exitcode == -signal.SIGKILL
            self.kills[self.cause] += 1
            self.child = None
        # Long enough for a dead round's claim to lapse.
        pass_time(self.side, minutes=3)
        self.campaign.refresh_from_db()
        assert self.campaign.trouble != FAULT
        catch_up(self.campaign.project)

    def kill_perhaps(self, operation, phase):
        is_at_stake = operation in (self.side.create, self.side.approve, self.side.send_bonus)
        if phase == "after" and is_at_stake and self.dice.random() < self.kill_rate:
            self.cause = "during a call"
            self.child.kill()

    def until(self, is_done):
        for _ in range(300):
            if is_done():
                return
            self.run()
        pytest.fail(f"The campaign is stuck: {self.campaign.trouble}")

    def stop(self):
        if self.child:
            self.child.kill()
            self.child.join()


def play_one(side, dice):
    """Returns the task and what its worker did."""
    task, (manner,) = (
        Sitting(side, dice.randrange(WORKERS)),
        dice.choices([*MANNERS], MANNERS.values()),
    )
    if manner == "submits no work":
        side.hand_in(task.id, {})
        return task, manner
    while task.arrive().status_code == 503:
        pass
    if manner == "leaves":
        task.lease()
        side.server.time_out(task.id)
    elif manner == "finishes":
        task.work().hand_in()
    else:
        task.work().give_back()
    return task, manner


@pytest.mark.slow
def test_the_money_adds_up_under_faults(transactional_db, side, request):
    size = LONG_CAMPAIGN if connection.vendor == "postgresql" else SHORT_CAMPAIGN
    dice = random.Random(SEED)
    project = one_vote_project(size + 20, page_size=1)
    campaign = steering.start(draft_campaign(project, side.name, budget="2000"), curator=curator())
    Campaign.objects.update(is_pilot=False)
    opening_balance, played = side.server.balance, []
    side.server.fail_at_random(FAULT_RATE, SEED)
    rounds = Rounds(side, campaign, KILLS / size)
    request.addfinalizer(rounds.stop)

    def crowd_is_done():
        assert side.server.held + opening_balance - side.server.balance <= campaign.budget
        with suppress(Unavailable):
            for _ in range(min(25, size - len(played))):
                played.append(play_one(side, dice))
        return len(played) == size

    rounds.until(crowd_is_done)
    steering.close(campaign, curator=curator())
    pass_time(side, hours=1)
    rounds.until(lambda: not campaign.tasks.filter(state__in=["started", "saved"]).exists())

    # Nobody who finished is unpaid and unlisted.
    listed = {(v.external_id, v.worker.external_id) for v in decisions.open_tasks(campaign)}
    returned = {(t.id, t.worker_id) for t, manner in played if manner == "finishes and returns it"}
    finished = {(task.id, task.worker_id) for task, manner in played if manner == "finishes"}
    assert returned - finished <= listed

    # The curator now pays everyone: doubtful tasks, returned ones, and a top-up for each.
    def decide():
        for task in decisions.open_tasks(campaign):
            if task.state == "submitted":
                decisions.approve(task, curator=curator())
            else:
                is_by_hand = decisions.bonus_carrier(task) is None
                decisions.compensate(task, curator=curator(), is_by_hand=is_by_hand)
        # A bonus is in doubt only if it is not there, so the comparison below would show a repeat.
        for payment in decisions.open_payments(campaign).filter(state="unknown"):
            decisions.confirm_unpaid(payment, curator=curator())
        campaign.refresh_from_db()
        return campaign.due_at is None

    rounds.until(decide)
    campaign.tasks.update(seconds=500)
    wages.pay_top_up(campaign, seen_cost=wages.measure(campaign).top_up_cost, curator=curator())
    rounds.until(decide)

    side.server.fail_at_random(0)
    there = paid_there(side)
    rewards = [(submission, worker) for kind, worker, submission, *_ in there if kind == "reward"]
    assert finished <= set(rewards)
    assert max(Counter(rewards).values()) == 1
    assert campaign.payments.filter(kind="top_up").count() == len(finished) > 0.8 * size
    assert not campaign.payments.exclude(state__in=["paid", "cancelled"]).exists()

    assert paid_here(campaign) == there
    by_hand = campaign.payments.filter(is_by_hand=True).aggregate(total=Sum("amount"))["total"] or 0
    assert campaign.spent - by_hand == opening_balance - side.server.balance
    assert (campaign.reserved, side.server.held, side.vacancies()) == (0, 0, 0)
    assert side.listing_ids() <= set(campaign.listings.values_list("external_id", flat=True))
    assert reconciling.reconcile(campaign) == []

    assert not Question.objects.filter(held__gt=0).exists()
    assert not Answer.objects.filter(status="pending").exists()
    assert len(rounds.kills) == 2
    print(f"{side.name}: {len(side.server.calls)} calls, killed {dict(rounds.kills)}")

"""The clock is set back an hour, so all that was stored lies an hour in the future."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.db.models import F
from django.utils import timezone
from kombu.utils.imports import symbol_by_name

from annotation import tasks
from annotation.campaigns import decisions, rounds
from annotation.models import Campaign, Page
from impasto.celery import app
from jobs import clock, pulses, sweeping
from jobs.models import Job, Pulse
from tests.support.markets import (
    YES,
    Sitting,
    curator,
    one_vote_project,
    pass_time,
    run_rounds,
    start_campaign,
    states,
)
from tests.support.study import lease, new_worker, submit

HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def no_messages(monkeypatch):
    monkeypatch.setattr("jobs.waking._send", lambda *message: None)


def test_sweeps_are_sent_on_time_whatever_the_date(monkeypatch):
    now, sent, began = SimpleNamespace(seconds=0), [], app.now()
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    scheduler = symbol_by_name(settings.CELERY_BEAT_SCHEDULER)(app)
    scheduler.producer = None
    monkeypatch.setattr(scheduler, "apply_entry", lambda entry, producer: sent.append(entry.task))
    monkeypatch.setattr(app, "now", lambda: began - HOUR + timedelta(seconds=now.seconds))
    while now.seconds <= 600:
        now.seconds += scheduler.tick()
    assert (sent.count("jobs.tasks.sweep"), sent.count("curation.tasks.sweep")) == (120, 1)


def test_a_dead_job_starts_again_after_the_usual_silence(db):
    later = timezone.now() + HOUR
    job = Job.objects.create(project_id=1, state="running", heartbeat_at=later, created_at=later)
    failed = Job.objects.create(project_id=1, state="failed", finished_at=later)
    sweeping.sweep_jobs()
    assert states(Job.objects) == ["running", "failed"]
    Job.objects.update(heartbeat_at=F("heartbeat_at") - sweeping.SILENCE)
    sweeping.sweep_jobs()
    job.refresh_from_db(), failed.refresh_from_db()
    assert job.state == "queued"
    assert max(job.created_at, failed.finished_at) <= timezone.now()


def test_an_orphan_is_waited_for_no_longer_than_usual(db, monkeypatch):
    waits = []
    monkeypatch.setattr(sweeping, "time", SimpleNamespace(sleep=waits.append))
    job = Job.objects.create(project_id=1, state="running", heartbeat_at=timezone.now() + HOUR)
    assert sweeping.end_if_orphaned(job)
    assert waits == [sweeping.MISSED_BEATS.seconds]


def test_a_dead_process_is_missed_after_the_usual_silence(db):
    Pulse.objects.create(role="bulk", seen_at=timezone.now() + HOUR)
    assert "bulk" not in pulses.silent_roles()
    Pulse.objects.update(seen_at=F("seen_at") - pulses.SILENCE)
    assert "bulk" in pulses.silent_roles()


def test_an_idle_page_lapses_after_its_usual_time(solo):
    lease(new_worker(solo), "presence")
    pass_time(hours=-1)
    tasks.sweep()
    assert states(Page.objects) == ["leased"]
    pass_time(minutes=solo.rules.leases.minutes)
    tasks.sweep()
    assert states(Page.objects) == ["lapsed"]


def test_a_page_takes_no_negative_time(solo):
    page = lease(new_worker(solo), "presence")
    pass_time(hours=-1)
    assert submit(page, YES).seconds >= 0


def test_rounds_and_payments_go_on(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    Sitting(prolific, 1).work().give_back()
    decisions.compensate(decisions.open_tasks(run_rounds(campaign)).get(), curator=curator())
    pass_time(hours=-1)
    tasks.sweep()
    rounds.run_round(campaign.pk)
    assert states(campaign.payments) == ["paid"]


@pytest.mark.parametrize(("ahead", "is_kept"), [(timedelta(seconds=10), True), (HOUR, False)])
def test_a_rounds_claim_outlives_a_small_skew_but_not_the_hour(solo, ahead, is_kept):
    campaign, until = start_campaign(solo, "invitations"), timezone.now() + rounds.CLAIM + ahead
    Campaign.objects.update(claimed_until=until)
    tasks.sweep()
    assert not rounds.campaigns_due()
    pass_time(seconds=rounds.CLAIM.seconds)
    assert (campaign not in rounds.campaigns_due()) == is_kept


def test_a_task_that_was_never_submitted_is_given_up_after_its_usual_time(mturk):
    campaign = start_campaign(one_vote_project(2), "mturk")
    Sitting(mturk, 1).work()
    pass_time(hours=-1)
    tasks.sweep()
    pass_time(mturk, minutes=41)
    assert states(run_rounds(campaign).tasks) == ["abandoned"]

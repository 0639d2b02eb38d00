import random
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Gold, Page, Standing
from annotation.pages import submissions
from annotation.pipeline import catch_up
from annotation.quality import admission, gold
from annotation.quality.admission import Closed
from annotation.quality.standing import override
from annotation.stages import STAGES
from annotation.workers import reports
from datasets.projects import lifecycle
from tests.support.gold import (
    add_gold,
    do_page,
    history,
    make_gold_project,
    region_gold,
    standing,
    truths,
)
from tests.support.study import (
    LARGE_BOX,
    answer,
    boxes,
    change_study,
    lease,
    new_worker,
    submit,
    vote,
)
from tests.support.worker_script import WorkerScript


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


@pytest.fixture
def project(db):
    return make_gold_project(images=250, yes=25, no=25)


def set_state(worker, stage, state):
    override(worker, STAGES[stage], state, curator=lifecycle.operator(), reason="By eye")


def test_a_new_worker_gets_a_tutorial_with_feedback_then_a_test_without_then_work(project):
    worker = new_worker(project)
    tutorial = do_page(worker, mistakes=1)
    assert (tutorial.kind, standing(worker).record) == ("tutorial", {})
    assert [verdict["is_right"] for verdict in tutorial.feedback] == [False, True, True, True]

    test = do_page(worker, mistakes=4)
    assert (test.kind, Counter(truths(test)), test.feedback) == ("test", {True: 10, False: 10}, [])
    assert "a test of 20 questions" in tutorial.notice
    assert test.notice.startswith("You passed, with 16 of 20 right (80%).")
    assert (history(worker), lease(worker, "presence").kind) == (["qualified"], "work")


def test_every_tutorial_tells_the_same_answers_and_those_test_nobody(project):
    told = [set(do_page(new_worker(project)).gold_ids) for _ in range(3)]
    assert told[0] == told[1] == told[2]

    worker = new_worker(project, ["presence"])
    assert not told[0] & {pk for _ in range(7) for pk in do_page(worker).gold_ids}


def test_attempts_are_limited_and_each_has_new_gold(project):
    worker = new_worker(project)
    do_page(worker)
    first, second = do_page(worker, mistakes=5), do_page(worker, mistakes=5)

    assert not set(first.gold_ids) & set(second.gold_ids)
    assert "you had 15 of 20 right (75%), and it takes 80%. Attempts left: 1" in first.notice
    assert history(worker) == ["failed the test", "failed the test", "suspended"]
    with pytest.raises(Closed, match="write to The lab"):
        lease(worker, "presence")
    assert not project.questions.filter(votes__gt=0).exists()


def test_using_up_the_gold_is_no_way_round_the_test(db):
    project = make_gold_project(images=5, yes=12, no=12, quality={"test_attempts": 1})
    worker = new_worker(project)
    do_page(worker)
    test = lease(worker, "presence")
    reports.report_image(test, 0, "Upsetting.")
    submit(test, [None] + [{"present": False}] * 19)
    with pytest.raises(Closed, match="new test"):
        lease(worker, "presence")
    assert admission.waiting_for_gold(project, STAGES["presence"], among_latest=5) == [worker]

    add_gold(project, yes=1, no=1)
    assert "did not pass" in do_page(worker).notice
    set_state(worker, "presence", Standing.State.CANDIDATE)
    with pytest.raises(Closed, match="new test"):
        lease(worker, "presence")


def test_a_test_that_is_shortened_midway_still_ends(db):
    project = make_gold_project(yes=22, no=22, presence={"page_size": 10})
    worker = new_worker(project)
    do_page(worker)
    do_page(worker)
    told = WorkerScript(worker).lease("presence")["test"]
    assert told == {"length": 20, "answered": 10, "pass_mark": 0.8}
    change_study(project, presence={"test_size": 4})
    assert "passed" in do_page(worker).notice


def test_with_no_gold_voting_starts_untested_and_the_need_is_stated_exactly(db):
    project = make_gold_project(images=5, yes=1)
    stage = STAGES["presence"]
    assert lease(new_worker(project), "presence").kind == "work"
    assert admission.gold_lacking(project, stage, project.rules) == (
        "21 more with the answer “yes” and 22 more with the answer “no”"
    )

    add_gold(project, yes=21, no=22)
    assert admission.gold_lacking(project, stage, project.rules) == ""
    assert lease(new_worker(project), "presence").kind == "tutorial"


def test_with_no_gold_boxes_are_a_trial_that_counts_once_a_curator_qualifies_them(db):
    project = make_gold_project(images=6)
    vote(project, "yyyy")
    worker = new_worker(project)
    assert answer(project, "clicks", boxes(LARGE_BOX), worker).kind == "trial"
    with pytest.raises(Closed, match="looked at your work"):
        lease(worker, "clicks")
    assert not project.regions.exists()
    assert list(admission.on_trial(project, STAGES["clicks"])) == [worker]

    set_state(worker, "clicks", Standing.State.QUALIFIED)
    catch_up(project)
    assert (project.regions.count(), lease(worker, "clicks").kind) == (5, "work")
    event = worker.events.latest("id")
    assert (event.what, event.actor.username, event.reason) == ("qualified", "owner", "By eye")


@pytest.fixture
def trialist(db):
    """Has done a trial of two images; then other images' boxes were made gold."""
    project = make_gold_project(
        images=10,
        clicks={"test_size": 2, "page_size": 2, "min_seconds": 0},
        quality={"tutorial_size": 0, "test_attempts": 1},
    )
    vote(project, "yyyy")
    worker, drawer = new_worker(project), new_worker(project, STAGES)
    trial = lease(worker, "clicks")
    for _ in range(4):
        answer(project, "clicks", boxes(LARGE_BOX), drawer)
    submit(trial, boxes(LARGE_BOX))
    for region in project.regions.all():
        region_gold("clicks", region)
    return worker


def test_passing_the_test_makes_an_earlier_trial_count(trialist):
    assert "passed" in answer(trialist.project, "clicks", boxes(LARGE_BOX), trialist).notice
    assert trialist.project.regions.count() == 10


def test_boxes_that_never_match_gold_are_no_error_but_are_flagged(trialist):
    for _ in range(3):
        answer(trialist.project, "clicks", boxes((0, 0, 20, 20)), trialist)
    assert (standing(trialist, "clicks").record, standing(trialist, "clicks").misses_gold) == (
        {},
        True,
    )


def test_a_slip_on_every_page_suspends_nobody(project):
    worker = new_worker(project, ["presence"])
    for _ in range(7):
        do_page(worker, mistakes=1)
    assert standing(worker).state == "qualified"


def test_someone_who_stops_trying_is_suspended_and_their_held_page_counts_for_nothing(project):
    worker = new_worker(project)
    do_page(worker)
    do_page(worker)
    do_page(worker, mistakes=6)
    last = lease(worker, "presence")
    prefetched = lease(worker, "presence", after=last)
    do_page(worker, mistakes=6)
    assert history(worker) == ["qualified", "suspended"]

    with pytest.raises(Closed):
        lease(worker, "presence")
    assert not project.questions.filter(held__gt=0).exists()
    statuses = submit(prefetched, {"present": True}).answers.values_list("status", flat=True)
    assert set(statuses) == {"surplus", "gold"}


def test_a_curators_override_is_a_fresh_start(project):
    worker = new_worker(project, ["presence"])
    do_page(worker, mistakes=6)
    do_page(worker, mistakes=6)
    set_state(worker, "presence", Standing.State.QUALIFIED)
    do_page(worker, mistakes=1)
    assert history(worker) == ["suspended", "qualified"]


@pytest.mark.parametrize(("by_curator", "state"), [(False, "candidate"), (True, "suspended")])
def test_retiring_bad_gold_lifts_only_the_suspension_that_it_caused(db, by_curator, state):
    worker = new_worker(make_gold_project(images=80, yes=6, no=6))
    do_page(worker, mistakes=6)
    do_page(worker, mistakes=1)
    assert standing(worker).state == "suspended"
    if by_curator:
        set_state(worker, "presence", Standing.State.SUSPENDED)

    for bad in Gold.objects.filter(answers__is_right=False):
        gold.retire(bad)
    assert standing(worker).state == state


@pytest.mark.parametrize(
    ("claimed", "elapsed", "is_flagged"), [(2, 80, False), (0.05, 80, True), (2, 1, True)]
)
def test_speed_is_flagged_by_both_clocks_and_an_all_no_page_is_normal(
    db, claimed, elapsed, is_flagged
):
    worker = new_worker(make_gold_project(images=80, presence={"min_seconds": 0.25}))
    for _ in range(2):
        page, began = lease(worker, "presence"), timezone.now() - timedelta(seconds=elapsed)
        Page.objects.update(leased_at=began)
        Standing.objects.update(last_page_at=began)
        answers = [submissions.Submitted(at, {"present": False}, claimed) for at in range(40)]
        submissions.submit_page(worker, page.pk, answers)

    assert (standing(worker).is_too_fast, standing(worker).state) == (is_flagged, "candidate")
    assert history(worker) == ["flagged as too fast"] * is_flagged

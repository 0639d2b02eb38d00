import random

import numpy as np
import pytest
from django.core.management import call_command
from django.db.models import F

from annotation import pipeline
from annotation.experiments import pair_results, running
from annotation.experiments.responses import read_responses
from annotation.models import Answer, Page, Trial
from annotation.pages import gone_items
from annotation.pages.examples import example_page
from annotation.pipeline import catch_up
from annotation.quality import gold
from annotation.questions import slots
from annotation.stages import STAGES
from annotation.workers import invitations, reports
from curation.experiments.results import with_progress
from datasets.labels import review
from datasets.projects.lifecycle import operator
from ml.actions import densifying
from tests.support.experiments import open_experiment
from tests.support.removing import named, remove, row_counts
from tests.support.study import add_region, change_study, lease, make_project, new_worker, submit


def paired(count, *, pairs, workers=1, page_size=20, **rules):
    project = make_project("solo", images=count, pairs={"page_size": page_size}, **rules)
    for image in project.images.order_by("id"):
        add_region(image)
    return open_experiment(project, "pairs", workers=workers, pairs=pairs)


def ids_in(item):
    return [int(item[side].removesuffix("A")) for side in ("left", "right")]


def the_later(item):
    """Regions are as glossy as they are new."""
    return "left" if ids_in(item)[0] > ids_in(item)[1] else "right"


def half_wrong(item):
    return "left" if (the_later(item) == "left") == (sum(ids_in(item)) % 2 == 0) else "right"


def do(page, side=the_later):
    submit(page, [{"side": side(item), "response_seconds": 2} for item in page.items])
    Page.objects.filter(pk=page.pk).update(seconds=2 * len(page.items))
    return page


def open_count(project):
    catch_up(project)
    return project.questions.filter(stage="pairs", state="open").count()


def test_later_pairs_are_closer_and_the_budget_is_known_first_and_kept(db):
    experiment = paired(30, pairs=120)
    project, gaps = experiment.project, []
    assert open_count(project) == 120
    while page := lease(new_worker(project), "pairs"):
        gaps.append([np.ptp(ids_in(item)) for item in do(page).items])
        assert open_count(project) == 120 - 20 * len(gaps)

    # Two of thirty, drawn at random, are ten apart on average.
    assert np.mean(gaps[-2:]) < 5
    shown = with_progress(project).get()
    assert (shown.trial_count, shown.wanted, shown.answered) == (30, 120, 120)
    found = pair_results.analyse(read_responses(experiment), 1)
    assert np.corrcoef([item.region_id for item in found.items], found.values)[0, 1] > 0.97
    assert not pipeline.projects_behind().exists()


def test_a_round_is_owed_as_soon_as_pairs_are_leased_and_nobody_waits_for_it(db):
    project = paired(20, pairs=80).project
    assert not pipeline.projects_behind().exists()
    first, from_reserve = (lease(new_worker(project), "pairs") for _ in range(2))
    assert list(pipeline.projects_behind()) == [project]
    catch_up(project)
    assert not pipeline.projects_behind().exists()
    for page in (first, from_reserve):
        assert do(page).answers.filter(status="counted").count() == 20
    assert open_count(project) == 40


def test_late_work_on_a_dropped_pair_is_kept_and_does_not_count(db):
    experiment = paired(20, pairs=40)
    project = experiment.project
    _, lapsed = (lease(new_worker(project), "pairs") for _ in range(2))
    slots.release_pages(Page.objects.filter(pk=lapsed.pk))
    catch_up(project)
    dropped = Trial.objects.filter(pick="dropped").count()
    assert do(lapsed).answers.filter(status="surplus").count() == dropped > 0
    assert len(read_responses(experiment).each) + open_count(project) == 40


def test_sides_are_drawn_afresh_and_those_who_go_by_side_or_chance_are_left_out(db, client):
    random.seed(0)
    experiment = paired(12, pairs=66, workers=6, page_size=66)
    project = experiment.project
    manners = [*[the_later] * 4, lambda item: "left", half_wrong]
    pages = [do(lease(new_worker(project), "pairs"), manner) for manner in manners]
    assert len({tuple(ids_in(item)) for page in pages for item in page.items}) > 100

    found = pair_results.analyse(read_responses(experiment), 1)
    faults = {rater.worker_id: rater.conduct.fault for rater in found.screened.raters}
    assert [faults[page.worker_id] for page in pages] == [*[None] * 4, "one answer", "disagrees"]
    assert (set(found.answer_counts), found.reliability["split_half"] > 0.99) == ({44}, True)
    client.force_login(operator())
    assert "2 of 6 workers are left out" in client.get(experiment.get_absolute_url()).text


@pytest.mark.parametrize("number", [0, 3])
def test_a_pair_follows_both_its_pictures(db, number):
    experiment = paired(4, pairs=6)
    project, region = experiment.project, experiment.project.regions.order_by("id")[number]
    page = lease(new_worker(project), "pairs")
    review.hold_image(region.image, on_hold=True)
    assert (open_count(project), list(gone_items.find(page).values())) == (3, ["on_hold"] * 3)
    review.hold_image(region.image, on_hold=False)
    assert open_count(project) == 6
    review.review_region(region, keep=False, curator=operator())
    assert open_count(project) == 3
    for is_on in (False, True):
        running.switch(experiment, is_on=is_on)
        assert open_count(project) == 3 * is_on


def test_whoever_reports_a_pair_sees_neither_image_again(db):
    project = paired(4, pairs=6).project
    page = lease(new_worker(project), "pairs")
    # These two are the second of all their other pairs.
    at = max(range(6), key=lambda at: sum(ids_in(page.items[at])))
    reports.report_image(page, at, "Upsetting")
    assert len(gone_items.find(page)) == 5
    slots.release_pages(Page.objects.all())
    assert len(lease(page.worker, "pairs").items) == 1


def test_removing_an_image_takes_its_pairs_with_their_answers_and_no_others(db):
    experiment = paired(4, pairs=6)
    project = experiment.project
    do(lease(new_worker(project), "pairs"))
    going = remove(named(project, "2.jpg")).going
    assert (going["answers"], going["trials"]) == (3, 4)
    assert (row_counts()["Answer"], row_counts()["Trial"], open_count(project)) == (3, 6, 0)
    assert len(pair_results.analyse(read_responses(experiment), 1).items) == 3


def test_a_models_region_that_is_replaced_stays_in_its_pairs(db):
    project = paired(2, pairs=1).project
    do(lease(new_worker(project), "pairs"))
    project.questions.exclude(stage="pairs").delete()
    densifying._remove(project, [project.regions.latest("id").pk])
    assert (project.regions.count(), Answer.objects.count()) == (2, 1)


def test_a_catch_trial_is_chosen_on_the_results_page_and_asked_only_in_its_experiment(db, client):
    experiment = paired(3, pairs=3, workers=3, quality={"gold_rate": 0.4})
    project = experiment.project
    own = do(lease(invitations.curator_as_worker(project, operator()), "pairs")).answers.earliest(
        "id"
    )
    client.force_login(operator())
    address = f"/p/solo/answers/{own.pk}/gold"
    assert address in client.get(experiment.get_absolute_url()).text
    client.post(address)
    open_experiment(project, "pairs", title="Another")

    page = do(lease(new_worker(project), "pairs"))
    assert [each.is_right for each in page.answers.exclude(gold=None)] == [True]
    assert (len(page.items), lease(page.worker, "pairs").gold_ids) == (3, [None] * 2)
    assert "over" in client.get("/p/solo/gold", {"stage": "pairs"}).text


@pytest.mark.parametrize("cause", ["held", "reported"])
def test_no_test_has_a_pair_whose_second_picture_cannot_be_shown(db, cause):
    project = paired(
        4, pairs=6, workers=2, quality={"tutorial_size": 0, "test_attempts": 1}
    ).project
    for own in do(lease(invitations.curator_as_worker(project, operator()), "pairs")).answers.all():
        gold.from_answer(own, curator=operator())
    change_study(project, pairs={"needs_qualification": True, "test_size": 2})
    worker, last = new_worker(project), project.images.latest("id")
    if cause == "held":
        review.hold_image(last, on_hold=True)
    else:
        worker.reports.create(image=last, text="Upsetting")

    random.seed(0)
    for _ in range(5):
        page = lease(worker, "pairs")
        assert (page.kind, gone_items.find(page)) == ("test", {})
        slots.release_pages(worker.pages.all())


def test_the_example_page_has_no_pair_with_a_picture_on_hold(db):
    project = paired(3, pairs=3).project
    do(lease(new_worker(project), "pairs"))
    review.hold_image(project.images.latest("id"), on_hold=True)
    assert len(example_page(project, STAGES["pairs"])["items"]) == 1


def test_the_migration_goes_back_without_pairs_and_names_earlier_trials_images(transactional_db):
    project = paired(3, pairs=3).project
    do(lease(new_worker(project), "pairs"))
    open_experiment(project, "brush", title="Earlier")
    try:
        call_command("migrate", "annotation", "0015", verbosity=0)
    finally:
        call_command("migrate", verbosity=0)
    assert Trial.objects.filter(image=F("region__image")).count() == Trial.objects.count() == 3

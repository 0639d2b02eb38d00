"""What the pages say that a change will do."""

import re
from dataclasses import replace

import pytest
from django.apps import apps

from annotation import previews as previewing
from annotation.pipeline import catch_up
from annotation.questions import audits
from curation.study import changes, previews
from datasets.projects.studies import load_study
from datasets.study.taxonomy import MaterialLabel
from jobs.running import run_job
from tests.support.previews import preview_study, preview_voiding
from tests.support.racing import together
from tests.support.study import (
    answer,
    change_study,
    lease,
    make_project,
    model_region,
    new_worker,
    submit,
    vote,
    with_rules,
)


@pytest.fixture
def voter(db):
    """Their one vote has made wood present in each of five images."""
    [worker] = vote(make_project("solo", images=5), "y")
    return worker


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(previewing, "QUESTIONS_PER_TRY", 1)
    monkeypatch.setattr(previews, "MOST_TRIES_AT_ONCE", 2)


def cells(html, title):
    row = re.search(rf'<th scope="row">{title}</th>(.*?)</tr>', html, re.DOTALL)[1]
    return [int(number) for number in re.findall(r">([0-9]+)<", row)]


def every_row():
    ours = (
        model
        for app in ("annotation", "datasets", "jobs")
        for model in apps.all_models[app].values()
    )
    return [list(model.objects.order_by("pk").values()) for model in ours]


def test_later_stages_are_counted_both_ways(voter, owner):
    page = owner.get(f"/p/solo/workers/{voter.pk}/undo").text
    assert (cells(page, "Presence"), cells(page, "Extreme clicks")) == (
        [5, 0, 0, 0, 0],
        [0, 0, 0, 0, 5],
    )

    project = voter.project
    change_study(project, presence={"votes": 3})
    one_again = with_rules(load_study(project), presence={"votes": 1})
    presence, clicks, *_ = preview_study(project, one_again).effects
    assert (presence.settled, clicks.added) == (5, 5)


def test_a_preview_leaves_no_trace_and_takes_no_credit_for_work_that_was_owed(voter, small_batches):
    project = voter.project
    submit(lease(new_worker(project), "clicks"), {"instances": []})
    project.images.create(sha256="new", source_name="new.jpg", width=9, height=9)
    before, study = every_row(), load_study(project)
    more = replace(study, materials=(*study.materials, MaterialLabel("smoke")))

    assert [it.added for it in preview_study(project, more).effects if it.added] == [6]
    assert preview_voiding(voter).reopened == 5
    assert (every_row(), load_study(project)) == (before, study)


def test_workers_save_while_a_preview_runs(transactional_db, small_batches):
    project = make_project("paper", images=4)
    pages = [lease(new_worker(project), "presence") for _ in range(2)]
    study = with_rules(load_study(project), presence={"votes": 9})

    def act(page):
        return submit(page, {"present": False}) if page else preview_study(project, study)

    together(act, [None, *pages])
    assert list(project.questions.values_list("votes", "state")) == [(2, "decided")] * 4


def test_a_reopened_audit_question_is_called_one(solo, owner):
    model_region(solo.images.get())
    audits.request_audit(solo, "detector v1", is_sample=True)
    catch_up(solo)
    worker = answer(solo, "audit", {"label": "good"}).worker
    assert "wood: audit" in owner.get(f"/p/solo/workers/{worker.pk}/undo").text


def test_every_difference_of_a_label_is_named(db):
    project = make_project("solo", materials=["wood", "sky"])
    wood, sky = (study := load_study(project)).materials
    edited = (sky, replace(wood, name="timber", description="Planks."))
    assert changes.propose(project, replace(study, materials=edited)).differences == [
        "Rename material “wood” to “timber”, keeping its answers",
        "Reword the description of “timber”",
        "Move material “sky” up the list",
    ]


def test_in_a_large_project_the_page_awaits_a_job(transactional_db, voter, owner, small_batches):
    def awaited(page):
        return re.search(r'hx-get="(/p/solo/previews/([0-9]+))"', page.text).groups()

    undo = f"/p/solo/workers/{voter.pk}/undo"
    first = awaited(owner.get(undo))
    assert awaited(owner.get(undo)) == awaited(owner.get(first[0])) == first

    job = previews.of_study(voter.project, changes.with_preset_rules(voter.project, "paper"))
    assert "a later one took its place" in owner.get(first[0]).text
    run_job(job.pk)
    page = owner.get(f"/p/solo/previews/{job.pk}").text
    assert (cells(page, "Extreme clicks")[-1], page.count("wood: presence")) == (5, 5)

    path, job_id = awaited(owner.get(undo))
    run_job(int(job_id))
    assert cells(owner.get(path).text, "Presence")[0] == 5


@pytest.mark.parametrize(("seconds", "images"), [(600, 2), (-1, 1)])
def test_until_a_large_change_is_counted_it_is_estimated_from_a_sample(
    voter, owner, small_batches, monkeypatch, seconds, images
):
    monkeypatch.setattr(previews, "ESTIMATING_SECONDS", seconds)
    monkeypatch.setattr(previews, "TRIES_FOR_AN_ESTIMATE", 2)
    page = owner.get(f"/p/solo/workers/{voter.pk}/undo").text
    assert f"estimated from {images} image" in page
    assert cells(page, "Presence") == [5, 0, 0, 0, 0]
    assert page.count('class="tile"') == images

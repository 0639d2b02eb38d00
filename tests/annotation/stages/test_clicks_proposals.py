"""Workers check a model's boxes in place of drawing them."""

import json
import random

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.consensus.planting import plant_box
from annotation.models import Answer, Page
from annotation.pages.submissions import BadAnswers
from annotation.pipeline import catch_up
from annotation.quality import gold
from annotation.quality.standing import reverse_stop
from annotation.quality.voiding import restore_worker, void_worker
from annotation.questions import slots
from annotation.stages import STAGES, clicks_proposals
from annotation.workers import tokens
from curation.releases import provenance
from datasets.geometry import box_iou
from datasets.labels import review
from datasets.labels.guesses import PeoplesWord
from datasets.models import Region
from datasets.projects import saved_subsets
from datasets.projects.asking_order import ask_first_about
from datasets.subsets import Subset
from ml.data.examples import vouched_regions
from tests.support.exports import export
from tests.support.importing import ingest
from tests.support.markets import curator
from tests.support.study import (
    add_region,
    answer,
    boxes,
    know,
    lease,
    make_project,
    mark,
    model_region,
    new_worker,
    submit,
)

RIGHT, LOOSE, WRONG = (10, 10, 110, 110), (200, 10, 300, 60), (400, 10, 500, 110)
MENDED, MISSED = (200, 10, 300, 210), (600, 300, 700, 400)


def project_with(*proposed, preset="solo", images=1, **clicks):
    """Under `solo` nobody is watched, and so nothing is planted."""
    project = make_project(preset, images=images, clicks={"check_proposals": True} | clicks)
    for image in project.images.all():
        know(image, project.materials.get(), "present")
        for number, box in enumerate(proposed):
            model_region(image, box, score=0.9 - number / 10)
    project.images.update(questions_owed=True)
    catch_up(project)
    return project


def check_three(project):
    content = boxes(RIGHT, MENDED, MISSED) | {"proposals": [0, 1, None]}
    return answer(project, "clicks", content).worker


def dataset(project):
    regions = project.regions.exportable()
    return {it.box_xyxy: (it.origin, it.audit, it.support) for it in regions}


def keeping(item, is_kept):
    kept = [box for box in item.get("proposals", []) if is_kept(box)]
    said = [kept.index(box) if box in kept else None for box in item.get("proposals", [])]
    return boxes(*kept) | {"proposals": said} if said else boxes(RIGHT)


def test_a_checked_box_is_the_models_and_counts_as_labelled(db, tmp_path):
    project = project_with(RIGHT, LOOSE, WRONG)
    check_three(project)

    checked = ("model", "checked", 1)
    assert dataset(project) == {RIGHT: checked, MENDED: checked, MISSED: ("worker", "unasked", 1)}
    assert vouched_regions(project, "train").count() == 3
    assert project.questions.filter(stage="fine", state="open").count() == 3
    assert not project.regions.replaceable("detector").exists()
    assert (
        "accepted or mended 2 in place"
        in provenance.origins(
            Subset(project, project.images.all(), project.regions.all())
        ).paragraphs[1]
    )

    export(project, "coco", tmp_path)
    first, _, drawn = json.loads((tmp_path / "annotations.json").read_text())["annotations"]
    said = ("origin", "audit", "model_version", "score", "extreme_points")
    assert [*map(first.get, said)] == ["model", "checked", "detector v1", 0.9, None]
    assert (drawn["origin"], drawn.get("audit")) == ("worker", None)
    project.regions.update(x1=F("x1") + 10)
    ingest(project.name, tmp_path / "annotations.json")
    read = project.regions.filter(maker="detector v1 (imported)")
    assert set(read.values_list("origin", "audit")) == {("model", "checked")}


def test_verdicts_outlast_the_regions_that_were_shown_and_go_with_their_worker(db):
    project = project_with(RIGHT, LOOSE, WRONG)
    page, image = lease(new_worker(project), "clicks"), project.images.get()
    project.regions.all().delete()
    submit(page, boxes(RIGHT, MENDED) | {"proposals": [0, 1, None]})
    later = [model_region(image, box, "detector v2") for box in (RIGHT, LOOSE, WRONG, MISSED)]
    catch_up(project)

    word, checked = PeoplesWord([image.pk]), dataset(project)
    assert [word.displaces(guess) for guess in later] == [True, True, True, False]
    assert set(checked) == {RIGHT, MENDED, MISSED}

    void_worker(page.worker, curator=curator(), reason="Careless")
    catch_up(project)
    assert dataset(project) == {it.box_xyxy: ("model", "unasked", None) for it in later}
    restore_worker(page.worker, curator=curator(), reason="A mistake")
    catch_up(project)
    assert dataset(project) == checked


def test_a_guess_stays_away_when_a_curator_rejects_the_checked_box(db):
    project = project_with(RIGHT, LOOSE, WRONG)
    check_three(project)
    ids = project.regions.filter(audit="checked").values_list("id", flat=True)
    review.review_regions(project, list(ids), keep=False, curator=curator())
    catch_up(project)
    assert set(dataset(project)) == {MISSED}


def test_a_box_that_is_drawn_again_from_nothing_becomes_a_workers(db):
    project = project_with(RIGHT, LOOSE, WRONG)
    void_worker(check_three(project), curator=curator(), reason="Careless")
    catch_up(project)
    region = project.regions.get(audit="checked", x0=10)
    mark(project, (12, 10, 110, 110))

    region.refresh_from_db()
    assert (region.origin, region.audit, region.maker, region.x0) == ("worker", "unasked", None, 12)
    # That client gave no verdicts.
    assert set(dataset(project)) == {region.box_xyxy, LOOSE, WRONG}


def test_a_copy_of_a_proposal_does_not_pass_as_drawn(db):
    project = project_with(RIGHT)
    mark(project, RIGHT)
    assert dataset(project) == {RIGHT: ("model", "checked", 1)}


def test_two_workers_see_the_same_and_their_agreeing_on_it_proves_nothing(db, monkeypatch):
    monkeypatch.setattr(clicks_proposals, "WHILE_IN_DOUBT", 0)
    project = project_with(RIGHT, WRONG, workers=2)
    answer(project, "clicks", boxes(RIGHT) | {"proposals": [0, None]})
    page = answer(project, "clicks", boxes((10, 10, 110, 130)) | {"proposals": [0, None]})

    assert page.items[0]["proposals"] == [[*RIGHT], [*WRONG]]
    assert dataset(project) == {(10, 10, 110, 120): ("model", "checked", 2)}
    one, other = (it.content for it in Answer.objects.all())
    assert STAGES["clicks"].agrees(one, other, (800, 600)) is None
    assert STAGES["clicks"].agrees(one, boxes(RIGHT), (800, 600))


@pytest.mark.parametrize("said", [[0], [0, 0], [0, 1], [0, -1], [0, False], "00", {"0": 0}])
def test_verdicts_that_do_not_fit_are_refused(db, said):
    page = lease(new_worker(project_with(RIGHT, WRONG)), "clicks")
    with pytest.raises(BadAnswers, match="proposals must be"):
        submit(page, boxes(RIGHT) | {"proposals": said})


def test_val_test_and_gold_are_drawn_from_nothing(db):
    project = project_with(RIGHT, images=4, page_size=8)
    train, val, test, golden = project.images.order_by("id")
    for image, split in (val, "val"), (test, "test"):
        project.images.filter(pk=image.pk).update(split=split)
    gold.from_label(STAGES["clicks"], add_region(golden, MISSED), curator=curator())
    project.rules_document["quality"]["gold_rate"] = 0.5
    project.save()
    catch_up(project)

    page = lease(new_worker(type(project).objects.get()), "clicks")
    images = [project.questions.get(pk=pk).image for pk in page.question_ids]
    assert len(images) == 4
    assert [im for im, item in zip(images, page.items, strict=True) if "proposals" in item] == [
        train
    ]


def test_only_a_study_that_checks_pays_a_statement_for_it(db):
    def leased(name, is_on):
        project = make_project("solo", name=name, clicks={"check_proposals": is_on})
        know(project.images.get(), project.materials.get(), "present")
        model_region(project.images.get())
        project.images.update(questions_owed=True)
        catch_up(project)
        worker = new_worker(project)
        with CaptureQueriesContext(connection) as captured:
            item = lease(worker, "clicks").items[0]
        return "proposals" in item, sum("datasets_region" in it["sql"] for it in captured)

    assert (leased("off", False), leased("on", True)) == ((False, 0), (True, 1))


def test_a_page_does_not_tell_which_box_is_planted_even_if_leased_again(db):
    project = project_with(RIGHT, LOOSE, preset="crowd", images=20, page_size=20)
    worker = new_worker(project)
    client = Client(headers={"Authorization": f"Bearer {tokens.worker_token(worker)}"})

    def shown():
        slots.release_pages(slots.held_pages(worker))
        reply = client.post("/api/work/pages", {"stage": "clicks"}, "application/json")
        return [item | {"outline_key": ""} for item in reply.json()["items"]]

    items = shown()
    assert items == shown()
    keys = {"material", "image", "max_instances", "outline_key", "proposals", "thumbnail"}
    assert all(set(it) == keys and it["proposals"] == sorted(it["proposals"]) for it in items)
    planted = [box for it in items for box in it["proposals"] if tuple(box) not in (RIGHT, LOOSE)]
    assert 4 < len(planted) < 20
    assert all(box_iou(box, real) < 0.25 for box in planted for real in (RIGHT, LOOSE))


def test_nothing_is_planted_where_the_material_fills_the_image():
    whole = [(0, 0, 800, 600)]
    assert plant_box(whole, whole, (800, 600), random.Random(0)) is None


def test_a_planted_box_is_no_label_unless_it_was_dragged_onto_something_else(db):
    project = project_with(RIGHT, preset="crowd", images=20, page_size=20)
    page = lease(new_worker(project), "clicks")
    contents = [keeping(item, lambda box: True) for item in page.items]
    at, moved = next(
        (at, number)
        for at, item in enumerate(page.items)
        for number, it in enumerate(item[Page.UNSHOWN])
        if "is_planted" in it
    )
    contents[at]["instances"][moved] = boxes((0, 200, 800, 600))["instances"][0]
    submit(page, contents)
    catch_up(project)

    labels = project.regions.filter(support__gt=0)
    assert {(it.box_xyxy, it.origin, it.extreme_points) for it in labels} == {
        (RIGHT, "model", None),
        ((0, 200, 800, 600), "worker", None),
    }


def test_whoever_accepts_everything_is_stopped_and_whoever_looks_is_not(db):
    project = project_with(RIGHT, LOOSE, preset="crowd", images=70, overlap=0)
    careful, lazy = new_worker(project), new_worker(project)

    def work(worker, is_kept):
        page = lease(worker, "clicks")
        submit(page, [keeping(item, is_kept) for item in page.items])
        catch_up(project, with_fits=True)
        return worker.standings.get()

    for _ in range(5):
        looked = work(careful, lambda box: tuple(box) == RIGHT)
    stopped = next(it for _ in range(8) if (it := work(lazy, lambda box: True)).careless_from_id)

    assert (looked.state, looked.planted["accepted"]) == ("candidate", 0)
    assert looked.planted["suspicion"] < 0.15
    assert stopped.planted["accepted"] == stopped.planted["shown"] >= 4
    assert "wrong boxes planted" in lazy.events.latest("id").reason
    labels = Region.objects.filter(audit="checked").exportable()
    assert {region.box_xyxy for region in labels} == {RIGHT}

    reverse_stop(lazy, STAGES["clicks"], curator=curator(), reason="They asked")
    assert not work(lazy, lambda box: tuple(box) == RIGHT).careless_from_id
    assert {region.box_xyxy for region in labels.all()} == {RIGHT, LOOSE}


def test_images_that_teach_most_come_first_after_a_curators_and_val_is_not_kept_waiting(db):
    project = project_with(images=40, page_size=40)
    ids = list(project.images.order_by("id").values_list("id", flat=True))
    train, val, test = ids[:24], ids[24:32], ids[32:]
    project.images.filter(pk__in=val).update(split="val")
    project.images.filter(pk__in=test).update(split="test")
    first = saved_subsets.save(project, "Urgent", project.images.filter(pk=train[0]))
    saved_subsets.give_to_crowd(first, "first")
    ask_first_about(project, {pk: float(pk) for pk in train})
    catch_up(project)

    page = lease(new_worker(project), "clicks")
    order = [project.questions.get(pk=pk).image_id for pk in page.question_ids]
    assert [pk for pk in order if pk in train] == [train[0], *train[:0:-1]]
    assert set(val) < set(order[:25])
    assert 3 <= len(set(test) & set(order[:25])) <= 5

"""What models may learn from, and be scored against."""

import pytest

from datasets.labels import review
from datasets.models import Maker, Outline, Split
from datasets.projects import lifecycle
from ml.background import model_jobs
from ml.data import examples
from ml.kinds import MODEL_KINDS
from ml.training import evaluation, runs
from tests.support.models import ready_version
from tests.support.study import (
    add_region,
    change_study,
    make_project,
    make_region,
    mark,
    model_region,
)

SQUARE = [[0, 0, 9, 0, 9, 9, 0, 9]]


def approve(region):
    review.approve_outlines(region.project, [region.pk], curator=lifecycle.operator())


def outlined(region, method="", origin="model"):
    Outline.objects.create(
        region=region,
        segmentation=SQUARE,
        area=81,
        maker=Maker.named(method) if method else None,
        origin=origin,
    )
    return region


def test_unreviewed_machine_regions_are_never_learnt_and_passed_ones_never_scored(solo):
    image, detector = solo.images.get(), MODEL_KINDS["detector"]
    by_person = add_region(image, origin="worker", support=1)
    passed = {model_region(image, review="accepted"), model_region(image, audit="verified")}
    model_region(image), model_region(image, audit="asked"), model_region(image, audit="failed")
    model_region(image, model_version=""), model_region(image, audit="verified", review="rejected")
    add_region(image, review="rejected"), add_region(image, origin="worker", support=0)

    assert set(detector.regions(solo, Split.TRAIN)) == {by_person} | passed
    assert not detector.regions(solo, Split.VAL)
    solo.images.update(split="val")
    assert set(detector.regions(solo, Split.VAL)) == {by_person}
    assert not detector.images(solo, Split.TRAIN)


def test_only_absent_is_a_negative_and_the_record_reads_back_the_same(db):
    project = make_project("solo", materials=("wood", "glass", "metal", "stone", "sky"))
    image, materials = project.images.get(), list(project.materials.all())
    for material, state in zip(
        materials, ["absent", "absent", "doubtful", "present"], strict=False
    ):
        image.presences.create(material=material, state=state, origin="worker")
    outlined(add_region(image, material="wood", extreme_points=[[1, 2], [3, 4], [5, 6], [7, 8]]))

    read = examples.read_examples(
        project.images.all(), project.regions.all(), [m.pk for m in materials]
    )
    assert [(one.present, one.absent, one.is_voted_on) for one in read] == [({0, 3}, {1}, True)]
    examples.store_examples(read, "models/test/data.jsonl.gz")
    assert examples.load_examples("models/test/data.jsonl.gz") == read


def test_dextr_learns_from_sam_only_until_people_have_made_or_approved_enough(solo):
    image, dextr = solo.images.get(), MODEL_KINDS["dextr"]
    by_sam = [outlined(add_region(image, origin="worker", support=1), "sam") for _ in range(21)]
    outlined(add_region(image), "grabcut"), outlined(add_region(image), "dextr v1")
    outlined(model_region(image, review="accepted"), "sam"), add_region(image)
    assert set(dextr.regions(solo, Split.TRAIN)) == set(by_sam)
    assert dextr.count_machine_made(dextr.regions(solo, Split.TRAIN)) == 21

    imported = outlined(add_region(image), origin="import")
    for region in by_sam[:19]:
        approve(region)
    assert set(dextr.regions(solo, Split.TRAIN)) == {imported, *by_sam[:19]}


@pytest.mark.parametrize("kind", MODEL_KINDS.values(), ids=MODEL_KINDS)
def test_too_few_labels_says_how_many_are_needed(solo, kind):
    label = solo.materials.get().fine_labels.first()
    for _ in range(3):
        outlined(add_region(solo.images.get(), fine_label=label), origin="import")
    assert "needs 20" in kind.shortfall(solo)
    assert "there are 3: 17 more" in kind.shortfall(solo)


def test_images_that_borrowed_weights_have_seen_are_not_scored_on(db):
    theirs, ours = make_project("solo", name="theirs"), make_project("solo", name="ours", images=2)
    ours.images.update(split="test")
    ours.images.filter(source_name="0.jpg").update(sha256=theirs.images.get().sha256)
    for image in [theirs.images.get()] * 20 + list(ours.images.all()):
        outlined(add_region(image), origin="import")
    source = model_jobs.start_training(theirs, "dextr")
    runs._fix_inputs(source)
    borrowed = model_jobs.start_training(ours, "dextr", started_from=source)
    (scored,) = evaluation.Benchmark(Split.TEST, borrowed).examples
    assert scored.picture.key == ours.images.get(source_name="1.jpg").sha256


def test_the_loop_does_not_retrain_dextr_on_the_same_outlines(db):
    project = make_project(
        "solo", outlines={"method": "dextr"}, models={"retrain": True, "retrain_after": 5}
    )
    ready_version(project, "dextr")
    project.model_versions.update(data={"regions": 20})
    for method in ["sam"] * 20 + ["dextr v1"] * 5:
        newest = outlined(add_region(project.images.get()), method)
    model_jobs.keep_learning()
    assert project.model_versions.filter(kind="dextr").count() == 1

    approve(newest)
    model_jobs.keep_learning()
    assert project.model_versions.filter(kind="dextr").count() == 2


def test_dextr_is_not_scored_against_its_own_outlines(db):
    project = make_project("solo", images=2)
    train, val = project.images.order_by("id")
    project.images.filter(pk=val.pk).update(split="val")
    for _ in range(20):
        outlined(add_region(train), origin="import")
    for _ in range(50):
        outlined(add_region(val), "sam")
    own = outlined(add_region(val), "dextr v1")
    outlined(add_region(val), Maker.named("dextr v1").corrected().name, origin="curator")
    review.approve_outlines(project, [own.pk], curator=lifecycle.operator())
    references = MODEL_KINDS["dextr"].regions(project, Split.VAL)
    assert list(references.values_list("outline__maker", flat=True)) == ["sam"] * 50


def test_an_approved_outline_outlasts_a_recount(solo):
    region = make_region(solo)
    outlined(region, "sam")
    approve(region)
    change_study(solo, clicks={"workers": 2})
    mark(solo, (102, 101, 303, 252))
    assert solo.regions.get().support == 2
    assert Outline.objects.filter(region=region, review="accepted").exists()

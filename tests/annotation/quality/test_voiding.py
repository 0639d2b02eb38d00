import pytest

from annotation.models import Answer, Page
from annotation.pipeline import advance_one_batch, catch_up, projects_behind
from annotation.quality import voiding
from annotation.quality.admission import Closed
from datasets.labels import review
from datasets.labels.derived.flags import open_flags
from datasets.models import Outline, Presence, Region
from datasets.projects import lifecycle
from tests.support.previews import preview_voiding
from tests.support.study import (
    LARGE_BOX,
    label,
    lease,
    make_project,
    mark,
    new_worker,
    presence_states,
    question,
    submit,
    vote,
)

NEARLY = (110, 100, 310, 250)
ELSEWHERE = (500, 400, 700, 550)


def void(worker):
    voiding.void_worker(worker, curator=lifecycle.operator(), reason="Random answers")
    catch_up(worker.project)


def restore(worker):
    voiding.restore_worker(worker, curator=lifecycle.operator(), reason="A mistake")
    catch_up(worker.project)


def flags(project):
    return [flag.kind for flag in open_flags(project)]


def everything():
    return [list(model.objects.order_by("id").values()) for model in (Answer, Page, Region)] + [
        list(
            Presence.objects.order_by("image", "material").values(
                "image", "material", "state", "votes"
            )
        )
    ]


def test_voiding_reopens_what_the_preview_says_and_others_settle_it_again(paper):
    spammer, _ = vote(paper, "nn")
    preview = preview_voiding(spammer)
    assert (preview.reopened, presence_states(paper)) == (1, ["absent"])

    void(spammer)
    assert (presence_states(paper), question(paper, "presence").needed) == ([], 1)
    vote(paper, "yyyy")
    assert Presence.objects.values_list("state", "votes").get() == ("present", {"no": 1, "yes": 4})
    with pytest.raises(Closed, match="ended your part"):
        lease(spammer, "presence")


def test_a_label_that_stands_without_them_loses_only_their_vote(paper):
    spammer = vote(paper, "nyyyy")[0]
    void(spammer)
    assert Presence.objects.values_list("state", "votes").get() == ("present", {"yes": 4})


def test_voiding_and_restoring_leaves_everything_as_it_was(solo):
    vote(solo, "y")
    drawer = mark(solo, LARGE_BOX, ELSEWHERE)
    label(solo, "natural wood")
    before = everything()

    void(drawer)
    assert everything()[1] == before[1], "the record of their pages, and so their pay, stays"
    assert not Region.objects.exportable().exists()
    restore(drawer)
    assert (everything(), flags(solo)) == (before, [])
    assert [event.what for event in drawer.events.order_by("id")][-2:] == [
        "work undone",
        "work restored",
    ]


def test_their_regions_are_flagged_and_whoever_draws_one_again_adopts_it(solo):
    vote(solo, "y")
    drawer = mark(solo, LARGE_BOX, ELSEWHERE)
    label(solo, "natural wood")
    first = solo.regions.earliest("id")
    Outline(region=first, segmentation=[], area=1, origin="model").save()
    preview = preview_voiding(drawer)
    assert (preview.regions_lost, preview.fine_labels_lost) == (2, 2)

    void(drawer)
    assert flags(solo) == ["unsupported"] * 2
    mark(solo, NEARLY)
    kept = Region.objects.exportable().get()
    assert (kept.pk, kept.box_xyxy, kept.fine_label.name) == (first.pk, NEARLY, "natural wood")
    assert (kept.outline_owed, Outline.objects.count(), flags(solo)) == (True, 0, ["unsupported"])


def test_a_region_that_a_curator_accepted_survives(solo):
    vote(solo, "y")
    drawer = mark(solo, LARGE_BOX)
    review.review_region(solo.regions.get(), keep=True, curator=lifecycle.operator())
    void(drawer)
    assert (Region.objects.exportable().count(), flags(solo)) == (1, [])


def test_regions_are_flagged_when_their_material_is_no_longer_present(solo):
    [voter] = vote(solo, "y")
    mark(solo, LARGE_BOX)
    void(voter)
    vote(solo, "n")
    assert flags(solo) == ["contradicted"]


def test_a_page_in_hand_when_voided_is_kept_and_counts_only_after_a_restore(solo):
    page = lease(new_worker(solo), "presence")
    void(page.worker)
    assert submit(page, {"present": True}).answers.get().status == "void"
    restore(page.worker)
    assert presence_states(solo) == ["present"]


def test_several_workers_boxes_merge_and_part_again_when_one_is_voided(db):
    project = make_project("solo", clicks={"workers": 2})
    vote(project, "y")
    mark(project, LARGE_BOX)
    assert not project.regions.exists()
    second = mark(project, NEARLY, ELSEWHERE)

    def regions():
        return [(r.box_xyxy, r.support) for r in Region.objects.exportable().order_by("id")]

    assert regions() == [((105, 100, 305, 250), 2), (ELSEWHERE, 1)]
    assert preview_voiding(second).regions_merged == 1
    void(second)
    assert regions() == [(LARGE_BOX, 1)]


def test_many_answers_go_and_come_back_a_batch_at_a_time_however_often_it_is_reversed(
    db, monkeypatch
):
    monkeypatch.setattr(voiding, "ANSWERS_PER_BATCH", 2)
    [worker] = vote(project := make_project("solo", images=5), "y")
    terms = {"curator": lifecycle.operator(), "reason": "A test."}

    def votes():
        counted = worker.answers.filter(status="counted").count()
        assert project.questions.filter(stage="presence", votes=1).count() == counted
        return counted

    voiding.void_worker(worker, **terms)
    assert (votes(), list(projects_behind())) == (3, [project])
    advance_one_batch(project)
    assert votes() == 1
    voiding.restore_worker(worker, **terms)
    assert votes() == 3
    voiding.void_worker(worker, **terms)
    catch_up(project)
    assert (votes(), list(projects_behind())) == (0, [])
    voiding.restore_worker(worker, **terms)
    catch_up(project)
    assert votes() == 5

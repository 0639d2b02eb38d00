"""Decisions through the API: what each does, undoing it, and two curators at once."""

import pytest

from annotation.pipeline import catch_up
from annotation.quality import gold, voiding
from annotation.questions.audits import precision
from curation.review import decisions
from datasets import masks
from datasets.labels import history
from datasets.models import Flag, Outline, Presence, Region
from datasets.projects import lifecycle
from ml.inference import outlines
from tests.support.api import Script, add_member
from tests.support.gold import region_gold
from tests.support.pictures import extreme_points
from tests.support.racing import together
from tests.support.scene import MOVED, SQUARE, make_scene
from tests.support.study import (
    LARGE_BOX,
    answer,
    change_study,
    know,
    make_project,
    mark,
    model_region,
)

ACTS = ["accept", "reject", "approve", "label", "unlabel", "to gem", "move", "cut", "extend"]
ACTS += ["add", "absent", "present"]


@pytest.fixture
def scene(db):
    return make_scene()


@pytest.fixture
def colleague(scene):
    return Script(scene.project, add_member(scene.project, "colleague", "curator"))


@pytest.mark.parametrize("name", ACTS)
def test_undoing_leaves_every_label_and_question_as_it_was(scene, name):
    before = scene.labels()
    decision = scene.act(name)
    assert scene.labels() != before
    scene.undo(decision)
    assert scene.labels() == before
    assert "undone already" in scene.undo(decision, status=400)["detail"]


@pytest.mark.parametrize("name", ["accept", "label", "to gem", "move", "cut"])
def test_a_decision_on_what_another_curator_has_since_changed_is_refused(scene, colleague, name):
    seen = colleague.get()["revision"]
    scene.act("reject")
    rejected = scene.labels()

    assert (
        "owner has changed a region of wood"
        in scene.act(name, colleague, seen=seen, status=409)["detail"]
    )
    assert scene.labels() == rejected
    assert scene.act(name, colleague, seen=colleague.get()["revision"])["id"]


def test_an_old_page_does_not_reject_a_region_that_it_never_showed(scene, colleague):
    scene.act("add", material="wood")
    scene.act("absent", colleague, status=409)


def test_curators_do_not_conflict_when_they_agree_or_work_on_other_labels(scene, colleague):
    scene.act("reject")
    assert scene.act("reject", colleague)["id"] is None
    assert scene.act("add", colleague)["id"]


def test_the_pages_buttons_are_guarded_too(scene, client):
    client.force_login(add_member(scene.project, "colleague", "curator"))
    settle = f"/p/solo/questions/{scene.region.questions.get().pk}/settle"
    restore = f"/p/solo/regions/{scene.region.pk}/restore"
    decision = scene.act("reject")
    for path in (restore, settle):
        reply = client.post(path, {"seen": 0, "choice": scene.region.fine_label_id}, follow=True)
        assert "since you looked" in reply.text
    client.post(restore, {"seen": [0, decision["id"]]})
    assert scene.project.regions.get().review == "accepted"


def test_of_curators_who_decide_at_one_moment_only_one_succeeds(transactional_db):
    scene = make_scene()
    curators = [add_member(scene.project, f"curator{n}", "curator") for n in range(4)]

    def move(curator):
        region, points = (
            Region.objects.get(),
            extreme_points((0, 0, 50, 50 + curators.index(curator))),
        )
        try:
            decisions.move_points(history.Decider(region.project, curator), region, points)
        except history.Conflict:
            return None
        return points

    [winner] = filter(None, together(move, curators))
    assert Region.objects.get().extreme_points == winner


def test_decisions_on_one_label_are_undone_latest_first(scene):
    before, first, second = scene.labels(), scene.act("move"), scene.act("label")
    assert "Undo that first" in scene.undo(first, status=409)["detail"]
    scene.undo(second)
    scene.undo(first)
    assert scene.labels() == before


def test_undoing_keeps_the_presence_that_a_later_region_needs(scene):
    first, _ = scene.act("add"), scene.act("add", extreme_points=extreme_points((0, 0, 9, 9)))
    scene.undo(first)
    assert scene.presence()["gem"] == "present"


def test_undoing_gives_the_votes_as_they_stand_today(scene):
    decision = scene.act("label")
    voter = scene.region.questions.get().answers.get().worker
    voiding.void_worker(voter, curator=lifecycle.operator(), reason="Careless")
    catch_up(scene.project)
    scene.undo(decision)
    assert scene.project.regions.get().fine_label is None


def test_undoing_reopens_the_flag_that_it_resolved(scene):
    voiding.void_worker(scene.drawer, curator=lifecycle.operator(), reason="Careless")
    catch_up(scene.project)
    open_flags = Flag.objects.filter(resolved_at=None)
    decision = scene.act("accept")
    assert not open_flags.exists()
    scene.undo(decision)
    assert open_flags.get().kind == "unsupported"


def test_a_moved_region_keeps_its_id_through_a_recount_and_is_owed_an_outline(scene):
    scene.act("move")
    scene.project.questions.update(label_owed=True)
    catch_up(scene.project)
    region = scene.project.regions.get()
    assert (region.pk, region.box_xyxy, region.origin) == (
        scene.region.pk,
        (120, 110, 320, 260),
        "curator",
    )
    assert (region.outline_owed, Outline.objects.count()) == (True, 0)


def test_an_outline_of_the_old_points_is_not_stored_after_a_move_within_the_same_box(scene):
    scene.act("move")
    being_outlined = Region.objects.get()
    scene.act("move", extreme_points=[[130, 110], *MOVED[1:]])
    assert not outlines._store(being_outlined, masks.Drawing(SQUARE, 0.5), "sam")


def test_a_hole_leaves_the_workers_box_but_a_wider_outline_takes_it_along(scene):
    scene.act("cut")
    outline = Outline.objects.get()
    assert (outline.area, outline.origin, outline.maker_id) == (27_500, "curator", "sam, corrected")
    assert (scene.region.box_xyxy, scene.region.origin) == (LARGE_BOX, "worker")
    scene.act("extend")
    assert (Outline.objects.get().area, Outline.objects.get().maker_id) == (
        30_000,
        "sam, corrected",
    )
    assert (scene.region.box_xyxy, scene.region.origin) == ((100, 100, 350, 250), "curator")


def test_another_material_takes_a_copy_which_keeps_its_origins(scene):
    _, copy_id = scene.act("to gem")["regions"]
    copy = scene.owner.get(f"regions/{copy_id}")
    assert (copy["material"], copy["fine_label"], copy["fine_label_origin"]) == (
        "gem",
        "pearls",
        "curator",
    )
    assert (copy["origin"], copy["outline"]["origin"], copy["review"]) == (
        "worker",
        "model",
        "accepted",
    )
    assert (scene.region.review, scene.presence()["gem"]) == ("rejected", "present")
    # Nobody is paid to draw it a second time.
    assert not scene.project.questions.filter(state="open").exists()


def test_trimming_one_side_of_an_outline_leaves_the_clicks_on_the_others(scene):
    Outline.objects.update(segmentation=[[130, 130, 280, 130, 280, 220, 130, 220]])
    scene.act("cut", strokes=[{"polygon": [275, 0, 400, 0, 400, 400, 275, 400], "cuts": True}])
    assert scene.region.box_xyxy == (100, 100, 275, 250)
    assert sorted(scene.region.extreme_points)[:3] == [[100, 175], [200, 100], [200, 250]]


def test_an_accepted_regions_material_stays_present_when_its_voters_are_undone(scene):
    scene.act("accept")
    voter = scene.project.questions.filter(stage="presence").first().answers.get().worker
    voiding.void_worker(voter, curator=lifecycle.operator(), reason="Careless")
    catch_up(scene.project)
    assert scene.presence()["wood"] == "present"


@pytest.mark.parametrize("name", ["reject", "move", "absent", "to gem"])
def test_no_decision_retires_gold_by_the_way(scene, name):
    region_gold("clicks", scene.region)
    assert "Retire it first" in scene.act(name, status=400)["detail"]
    assert (gold.live_gold(scene.project).count(), scene.region.box_xyxy) == (1, LARGE_BOX)


def test_a_region_that_was_judged_on_its_own_does_not_return_with_its_material(scene):
    for name in ("absent", "accept", "reject"):
        scene.act(name)
    scene.act("present", material="wood")
    assert scene.region.review == "rejected"


def test_undoing_present_flags_what_workers_have_drawn_since(scene):
    know(scene.region.image, scene.project.materials.get(name="gem"), "absent")
    decision = scene.act("present")
    mark(scene.project, (0, 0, 50, 50))
    scene.undo(decision)
    assert (Flag.objects.get().kind, scene.presence()["gem"]) == ("contradicted", "absent")


def test_adding_the_same_region_again_adds_nothing(scene):
    assert [bool(scene.act("add")["id"]) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("name", ["move", "to gem"])
def test_a_models_region_keeps_its_version_and_workers_are_still_asked_for_the_rest(scene, name):
    Presence.objects.update(state="present", origin="import", by_import="present")
    scene.region = model_region(scene.region.image, material="gem" if name == "move" else "wood")
    changed = scene.act(name)["regions"][-1]
    assert scene.owner.get(f"regions/{changed}")["model_version"] == "detector v1"
    assert scene.project.questions.filter(stage="clicks", state="open").count() == 1


def test_relabelling_twice_makes_no_second_copy(scene):
    both = scene.act("to gem")["regions"]
    assert "relabelled already" in scene.act("to gem", status=400)["detail"]
    scene.act("to gem", regions=both, fine_label=None)
    scene.act("accept", regions=both)
    assert scene.owner.ids("regions") == both[1:]


def test_a_models_box_that_had_to_be_redrawn_is_not_counted_as_good(scene):
    scene.region = model_region(scene.region.image, audit_set=0)
    scene.act("move")
    assert precision(scene.project, "detector v1")[0].precision.value == 0


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("move", {"extreme_points": [[0, 0], [9, 9], [900, 5], [5, 5]]}, "outside the 800×600"),
        ("move", {"extreme_points": [[5, 5]] * 4}, "less than a pixel"),
        ("add", {"extreme_points": [[5, 5]] * 3}, "exactly four"),
        ("add", {"material": "cheese"}, "no material “cheese”"),
        ("label", {"fine_label": "pearls"}, "no kind of wood"),
        (
            "cut",
            {"strokes": [{"polygon": [0, 0, 800, 0, 800, 600, 0, 600], "cuts": True}]},
            "Nothing is left",
        ),
        ("cut", {"strokes": [{"polygon": [0, 0, 9, 9]}]}, "at least three"),
        ("cut", {"strokes": [{"polygon": [0, 0, 9, 9, 1e12, 0]}]}, "far outside"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(scene, name, fields, cause):
    before = scene.labels()
    assert cause in scene.act(name, status=400, **fields)["detail"]
    assert scene.labels() == before


def test_a_bulk_decision_with_a_replaced_or_foreign_region_changes_none(scene):
    foreign = model_region(make_project("paper").images.get())
    for other in (model_region(scene.region.image, review="replaced"), foreign):
        scene.act("accept", regions=[scene.region.pk, other.pk], status=400)
    assert not Region.objects.filter(review="accepted").exists()


def test_a_bulk_decision_takes_as_many_statements_as_a_small_one(
    scene, django_assert_max_num_queries
):
    ids = [model_region(scene.region.image).pk for _ in range(40)]
    with django_assert_max_num_queries(35):
        decisions.judge(history.Decider(scene.project, lifecycle.operator()), ids, "accept")


def test_a_history_goes_down_to_the_votes(scene):
    scene.undo(scene.act("label"))
    moved = scene.act("move")
    entries = scene.owner.get(f"regions/{scene.region.pk}/history")
    assert [(entry["curator"], entry["what"]) for entry in entries] == [
        (None, "marked 1 in the image"),
        (None, "voted “natural wood” in fine labels"),
        ("owner", "labelled it processed wood and accepted it"),
        ("owner", "undid a decision, and so labelled it natural wood and left it unreviewed"),
        ("owner", "moved its points and accepted it"),
    ]
    assert (entries[0]["worker"], entries[0]["status"]) == (scene.drawer.pseudonym, "counted")
    assert [entry["decision_id"] for entry in entries] == [None] * 4 + [moved["id"]]


def test_a_presence_history_has_the_votes_that_a_curator_overruled(db, script_for):
    project = make_project("paper")
    change_study(project, presence={"votes": 2, "threshold": 1})
    for present in (True, False):
        answer(project, "presence", {"present": present})
    script, image = script_for(project), project.images.get()
    script.post(f"images/{image.pk}/presence", material="wood", present=True)
    assert [
        entry["what"] for entry in script.get(f"images/{image.pk}/history", material="wood")
    ] == [
        "voted “yes” in presence",
        "voted “no” in presence",
        "marked it present",
    ]

"""No decision overwrites a person's outline or verdict unless that is what was asked."""

import pytest

from datasets.models import Outline, Region
from tests.support.api import Script, add_member
from tests.support.pictures import extreme_points
from tests.support.scene import MOVED, make_scene
from tests.support.study import LARGE_BOX

PERSONS = [{"origin": "import"}, {"origin": "curator"}, {"review": "accepted"}]
TOP, RIGHT, BOTTOM, LEFT = extreme_points(LARGE_BOX)


@pytest.fixture
def scene(db):
    return make_scene()


@pytest.mark.parametrize("whose", PERSONS)
def test_a_persons_outline_is_replaced_only_when_that_is_asked_for(scene, whose):
    Outline.objects.update(**whose)
    outline = Outline.objects.values().get()
    scene.act("move")
    assert (scene.region.extreme_points, scene.region.outline_owed) == (MOVED, False)
    assert Outline.objects.values().get() == outline

    replacing = scene.act("move", extreme_points=[TOP, RIGHT, BOTTOM, LEFT], replace_outline=True)
    assert (scene.region.outline_owed, Outline.objects.count()) == (True, 0)
    scene.undo(replacing)
    assert Outline.objects.values().get() == outline


def test_a_box_is_not_moved_away_from_the_outline_that_stays(scene):
    Outline.objects.update(origin="import")
    before = scene.labels()
    reply = scene.act("move", extreme_points=extreme_points((0, 0, 120, 120)), status=400)
    assert "would not fit" in reply["detail"]
    assert scene.labels() == before


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        ([TOP, RIGHT, BOTTOM, LEFT], [LEFT, BOTTOM, RIGHT, TOP]),
        (None, [TOP, RIGHT, BOTTOM, LEFT]),
        (None, [[150, 100], RIGHT, BOTTOM, LEFT]),
    ],
)
def test_points_that_change_nothing_are_no_edit(scene, stored, sent):
    region = Region.objects.get()
    region.extreme_points = stored
    region.save()
    before = scene.labels()
    assert scene.act("move", extreme_points=sent, replace_outline=True)["id"] is None
    assert scene.labels() == before


@pytest.mark.parametrize(
    "stroke",
    [
        {"polygon": [0, 0, 50, 0, 50, 50], "cuts": True},
        {"polygon": [150, 150, 200, 150, 200, 200], "cuts": False},
    ],
)
def test_strokes_that_change_no_pixel_do_not_make_a_machines_outline_a_persons(scene, stroke):
    before = scene.labels()
    assert scene.act("cut", strokes=[stroke])["id"] is None
    assert scene.labels() == before


def test_a_box_without_clicks_gains_them_only_when_all_four_are_placed(scene):
    scene.region.extreme_points = None
    scene.region.save()
    scene.act("move", extreme_points=[TOP, [305, 170], BOTTOM, LEFT])
    assert (scene.region.box_xyxy, scene.region.extreme_points) == ((100, 100, 305, 250), None)
    scene.act("extend", start_afresh=True)
    assert (scene.region.box_xyxy, scene.region.extreme_points) == ((300, 100, 350, 150), None)
    scene.act("move", replace_outline=True)
    assert scene.region.extreme_points == MOVED


@pytest.mark.parametrize(
    ("first", "then"),
    [*(("reject", act) for act in ("accept", "approve", "label", "to gem")), ("accept", "reject")],
)
def test_a_decision_on_many_can_leave_earlier_verdicts_standing(scene, first, then):
    [other] = scene.act("add", material="wood")["regions"]
    Region.objects.filter(pk=other).update(review="unreviewed")
    scene.act(first)
    verdict, mine = scene.region.review, scene.region.pk

    reply = scene.act(then, regions=[mine, other], keep_verdicts=True)
    assert (reply["spared"], reply["regions"][0], scene.region.review) == ([mine], other, verdict)
    nothing_done = {"id": None, "regions": [], "images": [], "spared": [mine]}
    assert scene.act(then, keep_verdicts=True) == nothing_done


def test_a_colleagues_verdict_is_a_conflict_until_it_is_seen_and_then_it_stands(scene):
    colleague = Script(scene.project, add_member(scene.project, "colleague", "curator"))
    seen = scene.act("reject")["id"]
    scene.act("accept", colleague, keep_verdicts=True, status=409)
    assert scene.act("accept", colleague, keep_verdicts=True, seen=seen)["spared"]
    assert scene.region.review == "rejected"

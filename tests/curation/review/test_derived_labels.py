"""What is derived goes when its evidence goes."""

import re
from dataclasses import replace

import pytest

from annotation.pages.progress import count_questions
from annotation.pipeline import catch_up
from annotation.quality import gold, voiding
from curation.review import decisions
from curation.study import changes
from datasets.labels import derived, history, review
from datasets.labels.derived.flags import open_flags
from datasets.models import Presence
from datasets.projects import lifecycle
from datasets.projects.studies import load_study
from datasets.study.taxonomy import Label, MaterialLabel
from tests.support.experiments import open_experiment
from tests.support.gold import presence_gold
from tests.support.pictures import extreme_points
from tests.support.study import (
    LARGE_BOX,
    add_region,
    answer,
    change_study,
    know,
    label,
    make_project,
    make_region,
    mark,
    model_region,
    new_worker,
    question,
    vote,
)


@pytest.fixture
def by(db):
    project = make_project("solo", materials=["gem", "flora"])
    return history.Decider(project, lifecycle.operator())


def known():
    return {row.material.name: (row.state, row.origin) for row in Presence.objects.all()}


def relabel_as_flora(by):
    flora = by.project.materials.get(name="flora")
    decision = decisions.relabel(by, [by.project.regions.get().pk], flora, None)
    catch_up(by.project)
    return decision


def asked(project):
    still_open = project.questions.filter(state="open")
    return set(still_open.values_list("stage", "material__name"))


@pytest.mark.parametrize("origin", [None, "worker", "import", "curator"])
def test_presence_that_rested_on_an_added_region_goes_back_to_what_it_was(by, origin):
    image, gem = by.project.images.get(), by.project.materials.get(name="gem")
    if origin:
        know(image, gem, "absent", origin)
    before = known()
    decisions.add_region(by, image, gem, None, extreme_points(LARGE_BOX))
    assert known() == {"gem": ("present", "curator")}

    relabel_as_flora(by)
    assert known() == before | {"flora": ("present", "curator")}


def test_relabelling_an_imported_region_has_its_material_asked_about_until_that_is_undone(by):
    image = by.project.images.get()
    add_region(image, material="gem")
    derived.labels_changed(by.project, [image.pk])
    decision = relabel_as_flora(by)
    assert known() == {"flora": ("present", "curator")}
    assert ("presence", "gem") in asked(by.project)

    decisions.undo(decision, curator=by.curator)
    assert known() == {"gem": ("present", "import")}


def test_presence_by_votes_stays_when_its_only_region_goes_and_a_curator_is_asked(by):
    vote(by.project, "y")
    mark(by.project, LARGE_BOX)
    relabel_as_flora(by)
    flag = open_flags(by.project).get()
    assert (known()["gem"], flag.kind) == (("present", "worker"), "none_left")

    decisions.set_presence(by, flag.image, flag.material, present=False)
    assert not open_flags(by.project).exists()


def test_a_guess_is_back_when_the_box_that_displaced_it_is_undone(by):
    image, gem = by.project.images.get(), by.project.materials.get(name="gem")
    guess = model_region(image, LARGE_BOX)
    decision = decisions.add_region(by, image, gem, None, extreme_points(LARGE_BOX))
    catch_up(by.project)
    assert guess not in by.project.regions.exportable()

    decisions.undo(decision, curator=by.curator)
    catch_up(by.project)
    assert by.project.regions.exportable().get() == guess


def test_none_found_is_moot_once_the_material_is_no_longer_present(solo):
    [voter] = vote(solo, "y")
    mark(solo)
    assert open_flags(solo).count() == 1
    voiding.void_worker(voter, curator=lifecycle.operator(), reason="Careless")
    catch_up(solo)
    assert not open_flags(solo).exists()


def test_undoing_a_worker_reaches_an_image_that_is_no_longer_shown(solo):
    vote(solo, "y")
    drawer = mark(solo, LARGE_BOX)
    change_study(solo, clicks={"workers": 2})
    review.hold_image(solo.images.get(), on_hold=True)
    catch_up(solo)
    voiding.void_worker(drawer, curator=lifecycle.operator(), reason="Careless")
    catch_up(solo)
    assert (question(solo, "clicks").state, solo.regions.exportable().count()) == ("cancelled", 0)


def test_a_removed_material_leaves_the_counts_and_the_experiments_and_comes_back_whole(solo):
    make_region(solo)
    open_experiment(solo, "comparison")
    [wood], before = load_study(solo).materials, count_questions(solo)
    change_study(solo, materials=(MaterialLabel("smoke"),))
    assert (count_questions(solo), asked(solo)) == (
        {("presence", "open"): 1},
        {("presence", "smoke")},
    )

    typed = replace(load_study(solo), materials=(MaterialLabel("wood"),))
    assert changes.propose(solo, typed).differences[0].startswith("Restore material “wood”")
    change_study(solo, materials=typed.materials)
    assert (load_study(solo).materials, count_questions(solo)) == ((wood,), before)


def test_a_fine_label_added_back_has_its_description(solo):
    [wood] = load_study(solo).materials
    first, last = wood.fine_labels
    change_study(solo, materials=(replace(wood, fine_labels=(first,)),))
    change_study(solo, materials=(replace(wood, fine_labels=(first, Label(last.name))),))
    assert load_study(solo).materials == (wood,)


def test_a_regions_votes_follow_fine_labels_that_swap_names(solo):
    make_region(solo)
    label(solo, "natural wood")
    [wood] = load_study(solo).materials
    first, last = wood.fine_labels
    swapped = (replace(first, name=last.name), replace(last, name=first.name))
    change_study(solo, materials=(replace(wood, fine_labels=swapped),))
    region = solo.regions.get()
    assert region.fine_votes == {region.fine_label.name: 1} == {"processed wood": 1}


@pytest.mark.parametrize("also", [{}, {"gold": "on"}])
def test_the_questions_page_refuses_to_change_gold_as_the_grid_does(solo, owner, also):
    vote(solo, "y")
    made = presence_gold(solo.images.get(), solo.materials.get())
    path = f"/p/solo/questions/{made.question_id}/settle"
    assert "Retire it first" in owner.post(path, {"choice": "no"} | also, follow=True).text
    catch_up(solo)
    assert (gold.live_gold(solo).get().truth, known()["wood"][0]) == ({"present": True}, "present")


@pytest.mark.parametrize("votes", ["by two curators", "by five workers"])
def test_a_label_is_offered_as_gold_once(db, owner, votes):
    project = make_project("paper", quality={"all_votes_share": 1})
    if votes == "by five workers":
        vote(project, "yyyyy")
    else:
        for user in (lifecycle.operator(), lifecycle.add_curator(project, "colleague")):
            curator = new_worker(project)
            curator.user = user
            curator.save()
            answer(project, "presence", {"present": True}, curator)

    def offers():
        return re.findall(r'action="([^"]+)"[^>]*>Make gold', owner.get("/p/paper/gold").text)

    [path] = offers()
    owner.post(path)
    assert offers() == []
    catch_up(project)
    assert (owner.post(path).status_code, gold.live_gold(project).count()) == (302, 1)

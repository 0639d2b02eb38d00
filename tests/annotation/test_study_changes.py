from dataclasses import replace

import pytest

from annotation.pipeline import catch_up
from datasets.models import Region
from datasets.projects.studies import load_study
from datasets.study.taxonomy import Label, MaterialLabel
from tests.support.previews import preview_study
from tests.support.study import (
    answer,
    change_study,
    lease,
    make_project,
    make_region,
    new_worker,
    option_id,
    presence_states,
    question,
    submit,
    vote,
    with_rules,
)


def presence_effect(project, study):
    return preview_study(project, study).effects[0]


def test_a_stricter_rule_reopens_what_the_preview_says_and_keeps_the_votes(db):
    project = make_project("solo", images=3, presence={"page_size": 2})
    answer(project, "presence", [{"present": True}, {"present": False}])
    preview = preview_study(project, with_rules(load_study(project), presence={"votes": 3}))
    assert presence_states(project) == ["present", "absent"]

    change_study(project, presence={"votes": 3})
    reopened = project.questions.filter(stage="presence", state="open").exclude(tally={})
    assert [example.image_id for example in preview.reopened_examples] == [reopened.get().image_id]
    assert (preview.reopened, preview.effects[1].cancelled) == (1, 1)
    assert (reopened.get().tally, presence_states(project)) == ({"yes": 1}, ["absent"])
    assert question(project, "clicks").state == "cancelled"

    vote(project, "yy")
    assert project.questions.filter(stage="clicks").earliest("id").state == "open"


def test_a_looser_rule_settles_open_questions(paper):
    vote(paper, "yy")
    assert presence_effect(paper, with_rules(load_study(paper), presence={"votes": 1})).settled == 1
    change_study(paper, presence={"votes": 1})
    assert presence_states(paper) == ["present"]


def test_a_looser_rule_does_not_hand_a_settled_label_to_the_first_voter(paper):
    vote(paper, "ynn")
    change_study(paper, presence={"votes": 1})
    assert presence_states(paper) == ["doubtful"]


def test_a_new_threshold_relabels(paper):
    vote(paper, "yyynn")
    looser = with_rules(load_study(paper), presence={"threshold": 0.6})
    assert presence_effect(paper, looser).relabelled == 1
    change_study(paper, presence={"threshold": 0.6})
    assert presence_states(paper) == ["present"]


def test_a_new_material_is_asked_about_and_a_removed_one_is_not(db):
    project = make_project("solo", images=2)
    other = replace(load_study(project), materials=(MaterialLabel("smoke"),))
    effect = presence_effect(project, other)
    assert (effect.added, effect.cancelled) == (2, 2)

    change_study(project, materials=other.materials)
    assert [i["material"]["name"] for i in lease(new_worker(project), "presence").items] == [
        "smoke"
    ] * 2


def test_a_material_added_back_has_its_regions_and_its_category_id(solo):
    region = make_region(solo)
    change_study(solo, materials=(MaterialLabel("smoke"),))
    assert not Region.objects.exportable().exists()

    change_study(solo, materials=(MaterialLabel("smoke"), MaterialLabel("Wood")))
    assert Region.objects.exportable().get() == region
    assert dict(solo.materials.values_list("name", "category_id")) == {"Wood": 1, "smoke": 2}


def test_two_materials_can_swap_names(db):
    project = make_project("solo", materials=("wood", "sky"))
    wood, sky = load_study(project).materials
    change_study(project, materials=(replace(wood, name="sky"), replace(sky, name="wood")))
    assert dict(project.materials.values_list("name", "id")) == {"sky": wood.id, "wood": sky.id}


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_page_still_submits_after_its_label_is_renamed_or_removed(solo, is_removed):
    make_region(solo)
    page = lease(new_worker(solo), "fine")
    [wood] = load_study(solo).materials
    processed, natural = wood.fine_labels
    last = Label("bark") if is_removed else replace(natural, name="raw wood")
    change_study(solo, materials=(replace(wood, fine_labels=(processed, last)),))

    submit(page, {"label": option_id(page, "natural wood")})
    catch_up(solo)
    assert solo.regions.get().fine_label.name == ("natural wood" if is_removed else "raw wood")
    assert page.answers.get().content["name"] == "natural wood"


def test_a_page_still_submits_after_its_material_is_removed(solo):
    page = lease(new_worker(solo), "presence")
    change_study(solo, materials=(MaterialLabel("smoke"),))
    assert submit(page, {"present": True}).saved_answers == 1

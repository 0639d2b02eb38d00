import pytest
from django.test import Client

from annotation.pipeline import catch_up
from curation.common.embargo import embargo_for
from datasets.models import Presence
from datasets.projects import saved_subsets
from tests.support.commands import impasto
from tests.support.study import (
    answer,
    change_study,
    lease,
    make_project,
    new_worker,
    presence_states,
)


@pytest.fixture
def project(db):
    return make_project("paper", images=4, presence={"page_size": 1, "needs_qualification": False})


def ids_of(project, *numbers):
    return [project.images.get(source_name=f"{number}.jpg").pk for number in numbers]


def asked_in_order(project):
    """Of a new worker, who answers nothing."""
    open_ones = project.questions.filter(state="open").order_by("place", "id")
    return [int(question.image.source_name[0]) for question in open_ones]


def test_a_subset_is_read_counted_and_exported_by_its_name(gallery, script_for, tmp_path):
    script = script_for(gallery)
    saved = script.post(
        "subsets", 201, name=" Old  cloth ", of="regions", filters={"material": "fabric"}
    )
    assert (saved["name"], saved["images"], saved["regions"]) == ("Old cloth", 2, 2)
    assert "already" in script.post("subsets", 400, name="old CLOTH", filters={})["detail"]
    assert "nothing to save" in script.post("subsets", 400, name="None", ids=[10**9])["detail"]

    lace = gallery.regions.get(fine_label__name="lace")
    script.post("review/relabel", regions=[lace.pk], material="gem")
    assert [it["material"] for it in script.get("regions", subset="old cloth")["results"]] == [
        "fabric",
        "gem",
    ]
    counts = impasto(
        "export", "gallery", "--subset", "Old cloth", "--no-images", "--out", tmp_path / "out"
    )
    assert (counts["images"], counts["regions"]) == (2, 2)


def test_strangers_learn_nothing_of_subsets(gallery, script_for):
    script_for(gallery).post("subsets", 201, name="Forgeries", filters={"split": "val"})
    gallery.is_published = True
    gallery.save(update_fields=["is_published"])
    stranger, root = Client(), "/api/projects/gallery"
    replies = [
        stranger.get(f"{root}/images", {"subset": name}).json() for name in ("Forgeries", "x")
    ]
    assert replies == [{"detail": "Saved subsets are for the project's members."}] * 2
    order = {"format": "csv", "filters": {"subset": "Forgeries"}}
    assert stranger.post(f"{root}/exports", order, "application/json").status_code == 400
    assert stranger.get("/p/gallery/images?subset=Forgeries").status_code == 302
    assert "Forgeries" not in stranger.get("/p/gallery/images").text


def test_the_crowd_does_a_subset_first_or_alone_and_no_vote_is_lost(project, script_for, owner):
    script = script_for(project)
    saved = script.post("subsets", 201, name="Lutes", ids=ids_of(project, 3, 2))

    def give(crowd):
        script.client.patch(
            f"{script.root}/subsets/{saved['id']}", {"crowd": crowd}, "application/json"
        )
        catch_up(project)
        return asked_in_order(project)

    assert give("first") == [2, 3, 0, 1]
    assert lease(new_worker(project), "presence").question_ids == [
        project.questions.get(image__source_name="2.jpg").pk
    ]
    assert give("as_usual") == [0, 1, 2, 3]
    answer(project, "presence", {"present": True})
    assert sorted(give("alone")) == [2, 3]
    assert "asked only about “Lutes”" in owner.get("/p/paper/").text

    owner.post(f"/p/paper/subsets/{saved['id']}/delete")
    catch_up(project)
    assert sorted(asked_in_order(project)) == [0, 1, 2, 3]
    assert project.questions.get(image__source_name="0.jpg").votes == 1


def test_a_page_saves_the_best_of_the_very_results_that_it_showed(project, owner):
    shown = ",".join(map(str, ids_of(project, 2, 0, 3)))
    owner.post("/p/paper/subsets/save", {"name": "Best", "of": "images", "ids": shown, "count": 2})
    assert sorted(project.saved_subsets.get().images.values_list("id", flat=True)) == ids_of(
        project, 0, 2
    )
    assert not Presence.objects.exists()


def test_many_images_are_decided_at_once_and_undone_and_a_sweep_reverses_nothing(
    project, script_for
):
    script, wood = script_for(project), {"material": "wood"}
    script.post("review/presence", images=ids_of(project, 1), present=False, **wood)
    swept = script.post(
        "review/presence", images=ids_of(project, 0, 1, 2), present=True, keep_verdicts=True, **wood
    )
    assert (swept["images"], swept["spared"]) == (ids_of(project, 0, 2), ids_of(project, 1))
    assert presence_states(project) == ["present", "absent", "present"]
    script.post(f"decisions/{swept['id']}/undo")
    assert presence_states(project) == ["absent"]


def test_gold_stays_withheld_while_the_crowd_does_only_a_subset(project, script_for):
    script, [pilot, gold] = script_for(project), ids_of(project, 0, 1)
    script.post("review/presence", images=[pilot, gold], material="wood", present=False)
    script.post("stages/presence/gold", 201, image=gold, material="wood")
    saved_subsets.give_to_crowd(
        saved_subsets.save(project, "Pilot", project.images.filter(pk=pilot)), "alone"
    )
    catch_up(project)
    assert asked_in_order(project) == []
    assert embargo_for(project).stages == ("Presence",)


def test_a_new_rule_reaches_what_is_decided_outside_the_subset_at_once(db):
    project = make_project("solo", images=2, presence={"page_size": 1})
    answer(project, "presence", {"present": False})
    other = project.images.filter(presences=None)
    saved_subsets.give_to_crowd(saved_subsets.save(project, "Other", other), "alone")
    catch_up(project)
    assert presence_states(project) == ["absent"]
    change_study(project, presence={"votes": 5, "threshold": 0.8})
    assert (presence_states(project), asked_in_order(project)) == ([], [1])

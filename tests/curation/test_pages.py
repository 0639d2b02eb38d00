import re
from urllib.parse import urlencode

import pytest

from annotation.pipeline import catch_up
from datasets.models import Region
from datasets.study.taxonomy import Label, MaterialLabel
from tests.support.forms import settings_fields
from tests.support.study import (
    answer,
    change_study,
    label,
    lease,
    make_project,
    make_region,
    mark,
    new_worker,
    presence_states,
    vote,
)


def next_step(owner, project):
    return re.search(r"<h2>(.*?)</h2>", owner.get(project.get_absolute_url()).text)[1]


def test_the_dashboard_leads_one_person_through_the_study(owner, solo):
    steps = [next_step(owner, solo)]
    for act in (
        lambda: vote(solo, "y"),
        lambda: mark(solo, (0, 0, 200, 200)),
        lambda: label(solo, "natural wood"),
        lambda: owner.post("/p/solo/exports", {"format": "coco"}),
    ):
        act()
        steps.append(next_step(owner, solo))
    assert steps == [
        "Say which materials are present",
        "Mark where the materials are",
        "Give the regions fine labels",
        "Download a COCO file",
        "Every question is settled",
    ]


def test_the_next_step_is_never_work_that_the_curator_has_already_done(owner, paper):
    for _ in range(4):
        new_worker(paper)
    owner.get("/p/paper/annotate")
    answer(paper, "presence", {"present": True}, paper.workers.get(user__isnull=False))
    assert next_step(owner, paper) == "Choose gold for Presence"


def test_too_few_workers_is_said_until_there_are_enough(owner, paper):
    for _ in range(3):
        new_worker(paper)
    assert "5 different workers, and 4 are eligible" in owner.get("/p/paper/workers").text
    assert next_step(owner, paper) == "Invite 1 more worker"
    new_worker(paper)
    assert "eligible" not in owner.get("/p/paper/").text


def test_a_poll_is_answered_only_when_something_has_changed(owner, solo):
    query = re.search(r'hx-get="(.*?)"', owner.get("/p/solo/").text)[1]
    poll = {"path": f"/p/solo/{query}", "headers": {"HX-Request": "true"}}
    assert owner.get(**poll).status_code == 204
    vote(solo, "y")
    assert "Mark where" in owner.get(**poll).text


def test_users_text_stays_text_on_every_page(owner, db):
    attack = '"><script>alert(1)</script>'
    project = make_project("solo", name=f"p{attack}")
    change_study(project, materials=(MaterialLabel(attack, attack, fine_labels=(Label(attack),)),))
    project.images.update(title=attack, artist=attack, source_name=attack, extra={attack: attack})
    region = make_region(project)
    label(project, f"not {attack}")
    project.workers.update(name=attack)

    worker = project.workers.last()
    worker.reports.create(image=region.image, text=attack)
    worker.log("suspended", attack)

    pages = ["", "images", f"images/{region.image_id}/", "flags", "workers", "settings", "annotate"]
    pages += [f"workers/{worker.pk}", f"workers/{worker.pk}/undo", "gold", "gold?stage=clicks"]
    pages += [f"questions/{region.questions.get().pk}", f"regions/{region.pk}/history"]
    pages += ["review", "regions", "statistics", "heatmaps", "publishing", "members", "releases"]
    pages += ["accuracy"]
    pages += [f"{page}?{urlencode({'material': attack})}" for page in ("images", "exports")]
    for path in ["/", *(project.get_absolute_url() + page for page in pages)]:
        html = owner.get(path, follow=True).text
        assert "&lt;script&gt;" in html
        assert "<script>alert" not in html


@pytest.mark.parametrize(
    ("rule", "votes", "states"), [("crowd", 5, []), ("paper", 5, []), ("keep", 1, ["present"])]
)
def test_the_first_invitation_under_solo_asks_for_a_rule(owner, solo, rule, votes, states):
    vote(solo, "y")
    invitation = {"names": "First\r\n\r\n Second ", "revision": solo.study_revision}
    assert "reopens 1 settled question" in owner.post("/p/solo/workers/invite", invitation).text
    assert solo.workers.count() == 1

    owner.post("/p/solo/workers/invite", invitation | {"rule": rule})
    owner.post("/p/solo/workers/invite", {"names": "Third"})
    solo.refresh_from_db()
    catch_up(solo)
    assert [w.name for w in solo.workers.order_by("id")[1:]] == ["First", "Second", "Third"]
    assert (solo.rules.presence.votes, presence_states(solo)) == (votes, states)
    assert solo.rules.presence.is_learned == (rule == "crowd")


def test_inviting_a_name_twice_makes_no_second_voter(owner, paper):
    owner.post("/p/paper/workers/invite", {"names": "First"})
    page = owner.post("/p/paper/workers/invite", {"names": "Second\nfirst"}, follow=True)
    assert "already a worker named" in page.text
    assert paper.workers.count() == 1


def test_annotate_is_always_the_same_worker_and_needs_no_qualification(owner, paper):
    assert owner.get("/p/paper/annotate")["Location"] == owner.get("/p/paper/annotate")["Location"]
    vote(paper, "yyyy")
    assert lease(paper.workers.get(user__isnull=False), "clicks").kind == "work"


def test_a_change_is_previewed_and_made_only_when_confirmed(owner, solo):
    vote(solo, "y")
    fields = settings_fields(owner, solo)
    assert "Nothing would change" in owner.post("/p/solo/settings", fields).text

    fields |= {"presence.votes": 5, "m1.name": "timber"}
    preview = owner.post("/p/solo/settings", fields)
    assert preview.context["proposal"].preview.reopened == 1
    assert "Rename material “wood” to “timber”" in preview.text
    assert solo.materials.get().name == "wood"

    owner.post("/p/solo/settings", fields | {"confirm": ""})
    catch_up(solo)
    assert (solo.materials.get().name, presence_states(solo)) == ("timber", [])


def test_a_stale_settings_page_overwrites_nothing(owner, solo):
    fields = settings_fields(owner, solo)
    change_study(solo, presence={"votes": 3})
    page = owner.post("/p/solo/settings", fields | {"confirm": ""}, follow=True)

    solo.refresh_from_db()
    assert "changed after you opened" in page.text
    assert solo.rules.presence.votes == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fine.threshold": "0.4"}, "greater than 0.5"),
        ({"presence.votes": "many"}, "whole number"),
        ({"m1f1.name": "Natural wood"}, "More than one fine label"),
        ({"material": []}, "between 1 and"),
    ],
)
def test_a_bad_setting_is_named_and_the_other_edits_are_kept(owner, solo, change, cause):
    fields = settings_fields(owner, solo) | change | {"leases.minutes": 77, "confirm": ""}
    html = owner.post("/p/solo/settings", fields).text
    assert cause in html
    assert 'value="77"' in html


def test_another_projects_label_id_is_just_a_new_label(owner, solo, paper):
    fields = settings_fields(owner, solo) | {"m1.id": paper.materials.get().pk, "m1.name": "taken"}
    owner.post("/p/solo/settings", fields | {"confirm": ""})
    assert paper.materials.get().name == "wood"
    assert solo.materials.get(retired=False).name == "taken"


def test_a_curators_own_vote_becomes_gold_in_one_click(owner, paper):
    owner.get("/p/paper/annotate")
    answer(paper, "presence", {"present": True}, paper.workers.get())
    owner.post(re.search(r'formaction="([^"]*/gold)"', owner.get("/p/paper/gold").text)[1])
    assert (paper.golds.get().truth, presence_states(paper)) == ({"present": True}, ["present"])


def test_a_flagged_region_is_restored_from_the_flags_page(owner, solo):
    make_region(solo)
    label(solo, "not wood")
    owner.post(re.search(r'formaction="([^"]*restore)"', owner.get("/p/solo/flags").text)[1])
    assert Region.objects.exportable().count() == 1
    assert "Nothing awaits you" in owner.get("/p/solo/flags").text

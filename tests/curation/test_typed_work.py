"""What a curator typed survives a refusal, and a reload makes nothing twice."""

import re
from dataclasses import replace
from html import unescape

import pytest
from django.contrib.sessions.models import Session

from curation.models import ApiToken, Invitation, SignInLink
from curation.study.merging import merge_labels
from datasets.projects.studies import load_study
from datasets.study.taxonomy import Label, MaterialLabel
from tests.support.forms import settings_fields
from tests.support.study import change_study

MOSS = {"material": ["m1", "new1"], "new1.name": "moss", "new1.description": "Soft and green"}


def press(owner, page, button, **fields):
    """Posts the hidden fields of a preview."""
    for name, value in re.findall(r'<input type="hidden" name="(.*?)" value="([^"]*)"', page.text):
        fields.setdefault(name, []).append(unescape(value))
    return owner.post(page.request["PATH_INFO"], fields | button)


def stored(project):
    project.refresh_from_db()
    return load_study(project)


def test_a_preset_keeps_the_typed_taxonomy_and_consent(owner, solo):
    typed = settings_fields(owner, solo) | MOSS | {"consent.contact": "Us", "presence.votes": 2}
    preview = owner.post("/p/solo/settings", typed | {"preset": "paper"})
    back = press(owner, preview, {"edit": ""})
    assert (back.context["form"]["presence.votes"].value(), 'value="moss"' in back.text) == (
        "2",
        True,
    )

    press(owner, preview, {"confirm": ""})
    study = stored(solo)
    assert [material.name for material in study.materials] == ["wood", "moss"]
    assert (study.rules.presence.votes, study.rules.consent.contact) == (5, "Us")


@pytest.mark.parametrize("is_previewed_first", [False, True])
def test_typed_changes_and_those_made_elsewhere_both_stand(owner, solo, is_previewed_first):
    typed = settings_fields(owner, solo) | MOSS | {"leases.minutes": 77}
    preview = owner.post("/p/solo/settings", typed)
    [wood] = load_study(solo).materials
    theirs = (replace(wood, name="timber"), MaterialLabel("ice"))
    change_study(solo, materials=theirs, fine={"votes": 3}, models={"retrain": True})
    if is_previewed_first:
        preview = press(owner, preview, {"confirm": ""})
        assert "changed after you opened" in preview.text
        assert stored(solo).rules.leases.minutes != 77
    else:
        preview = owner.post("/p/solo/settings", typed)

    assert len(preview.context["proposal"].differences) == 2
    press(owner, preview, {"confirm": ""})
    study = stored(solo)
    assert [material.name for material in study.materials] == ["timber", "moss", "ice"]
    rules = study.rules
    assert (rules.leases.minutes, rules.fine.votes, rules.models.retrain) == (77, 3, True)


OAK, ASH = Label("oak", "", 1), Label("ash", "", 2)
WOOD, GEM = MaterialLabel("wood", "Brown", 1, (OAK, ASH)), MaterialLabel("gem", "", 2)


@pytest.mark.parametrize(
    ("typed", "current", "merged"),
    [
        ([WOOD, GEM], [WOOD], [WOOD]),
        ([WOOD], [WOOD, replace(GEM, name="jewel")], [WOOD]),
        ([replace(GEM, name="jewel")], [WOOD], [replace(GEM, name="jewel")]),
        ([replace(GEM, name="a")], [replace(GEM, name="b")], [replace(GEM, name="a")]),
        (
            [replace(WOOD, name="timber", fine_labels=(OAK, ASH, Label("elm")))],
            [replace(WOOD, description="Grained", fine_labels=(ASH,))],
            [MaterialLabel("timber", "Grained", 1, (ASH, Label("elm")))],
        ),
        (
            [MaterialLabel("Ice", fine_labels=(Label("frost"),))],
            [MaterialLabel("ice", "Cold", 3, (Label("rime", "", 9),))],
            [MaterialLabel("Ice", "Cold", 3, (Label("frost"), Label("rime", "", 9)))],
        ),
    ],
)
def test_merging_two_edits_of_a_taxonomy(typed, current, merged):
    assert list(merge_labels([WOOD, GEM], typed, current)) == merged


def test_taken_names_are_all_named_before_a_rule_is_asked_for_and_the_list_is_kept(owner, solo):
    for name in ("Zoë", "Ben Okri"):
        solo.workers.create(name=name)
    names = "Ada\r\nzoe\u0308\r\nCy\r\nBen  Okri"
    page = owner.post("/p/solo/workers/invite", {"names": names, "contact": "Another"})
    assert "named “zoe\u0308”, “Ben  Okri”" in page.text
    assert f">{names}</textarea>" in page.text
    assert (solo.workers.count(), stored(solo).rules.consent.contact) == (2, "The lab")


def test_names_survive_a_change_of_the_study_while_the_rule_is_being_chosen(owner, solo):
    choosing = owner.post("/p/solo/workers/invite", {"names": "Ada\nBen"})
    change_study(solo, leases={"minutes": 77})
    again = press(owner, choosing, {"rule": "paper"})
    assert (solo.workers.count(), "changed meanwhile" in again.text) == (0, True)
    press(owner, again, {"rule": "paper"})
    assert (solo.workers.count(), stored(solo).rules.presence.votes) == (2, 5)


def test_a_release_with_a_bad_name_keeps_its_notes_and_choices(owner, solo):
    page = owner.post("/p/solo/release", {"name": "v 1", "notes": "For <us>", "unreviewed": "on"})
    for kept in ('value="v 1"', ">For &lt;us&gt;<", '"unreviewed" checked', 'name="images">'):
        assert kept in page.text
    assert "Name it with" in page.text


@pytest.mark.parametrize(
    ("path", "fields", "model"),
    [
        ("/p/solo/members/invite", {"role": "viewer"}, Invitation),
        ("/account", {"name": "Scripts"}, ApiToken),
        ("/account", {"link": ""}, SignInLink),
    ],
)
def test_a_secret_is_shown_once_and_a_reload_makes_no_second(owner, solo, path, fields, model):
    page = owner.post(path, fields, follow=True)
    [(shown_at, _)] = page.redirect_chain
    [secret] = re.findall(r'readonly value="(.*?)"', page.text)
    assert "no-store" in page["Cache-Control"]
    assert secret not in str([session.get_decoded() for session in Session.objects.all()])
    assert secret not in owner.get(shown_at).text
    assert model.objects.count() == 1


@pytest.mark.parametrize("name", ["???", " "])
def test_a_bad_name_for_an_empty_project_leads_back_to_its_form(owner, name):
    page = owner.post("/projects", {"name": name, "then_add": ""}, follow=True)
    assert (page.redirect_chain, 'class="alert error"' in page.text) == ([("/", 302)], True)

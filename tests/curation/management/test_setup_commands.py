"""`invite` and `token`: a study is set up from a script."""

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotation.workers import consent
from tests.support.api import add_member
from tests.support.commands import impasto
from tests.support.study import change_study, make_project


def bearer(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


@pytest.mark.parametrize("preset", ["solo", "paper"])
def test_an_invited_worker_can_start_under_the_rule_as_it_stands(db, preset):
    project = make_project(preset, consent={"contact": ""})
    rules = project.rules
    assert "--contact" in impasto("invite", preset, "Ada")["error"]
    links = impasto("invite", preset, "Ada", "李 明", "--contact", "Our lab")["links"]
    project.refresh_from_db()
    assert list(links) == ["Ada", "李 明"]
    assert (project.rules.presence, project.rules.consent.contact) == (rules.presence, "Our lab")

    assert Client().get(links["Ada"]).status_code == 200
    ada, version = bearer(links["Ada"].rpartition("/")[2]), consent.current_version(project).number
    ada.post("/api/work/consent", {"version": version}, "application/json")
    page = ada.post("/api/work/pages", {"stage": "presence"}, "application/json")
    assert len(page.json()["items"]) == 1


def test_inviting_again_gives_the_same_links_and_changes_nothing(solo):
    first = impasto("invite", "solo", "Ada", "Ben", "--contact", "The lab")["links"]
    again = impasto("invite", "solo", "Cy", "ada", "Ben", "--contact", "The lab")["links"]
    revision = solo.study_revision
    solo.refresh_from_db()
    assert (again["ada"], again["Ben"]) == (first["Ada"], first["Ben"])
    assert (solo.workers.count(), solo.study_revision) == (3, revision)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Revoked"], "shut out"),
        (["Undone"], "shut out"),
        (["owner"], "member's"),
        (["ADA"], "given twice"),
        ([" "], "cannot be a name"),
        (["x" * 151], "cannot be a name"),
        (["Zo\udceb"], "cannot be a name"),
        (["--contact", "x" * 201], "at most 200"),
    ],
)
def test_a_refused_invitation_invites_nobody(solo, arguments, cause):
    solo.workers.create(name="Revoked", revoked_at=timezone.now())
    solo.workers.create(name="Undone", voided_at=timezone.now())
    solo.workers.create(name="owner", user=User.objects.get())
    change_study(solo, consent={"contact": "Before"})
    contact = [] if "--contact" in arguments else ["--contact", "After"]
    assert cause in impasto("invite", "solo", "Ada", *arguments, *contact)["error"]
    solo.refresh_from_db()
    assert (solo.workers.count(), solo.rules.consent.contact) == (3, "Before")


def test_a_token_does_what_its_member_can(solo):
    add_member(solo, "guest", "viewer")
    for arguments, access in [([], "owner"), (["guest"], "viewer")]:
        script = bearer(impasto("token", *arguments)["token"])
        assert script.get("/api/projects/solo").json()["access"] == access
    assert "no member" in impasto("token", "stranger")["error"]
    User.objects.filter(username="guest").update(is_active=False)
    assert "deactivated" in impasto("token", "guest")["error"]


def test_one_link_is_never_printed_for_two_names(solo):
    impasto("invite", "solo", "Ada", "--contact", "The lab")
    assert "given twice" in impasto("invite", "solo", "Ada", "ADA")["error"]

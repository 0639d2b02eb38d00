"""Signing in, joining a project, roles, and the operator's admin."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotation.workers import tokens
from curation.admin import site
from curation.common import sign_in
from curation.models import ApiToken, Credential, Invitation, SignInLink
from datasets.projects import lifecycle
from tests.support.api import Script, add_member
from tests.support.study import make_region


def invitation(browser, role):
    return re.search(
        r'value="http://testserver(/join/.*?)"',
        browser.post("/p/solo/members/invite", {"role": role}, follow=True).text,
    )[1]


def browser_of(user):
    browser = Client()
    browser.force_login(user)
    return browser


def roles(project):
    return dict(project.members.values_list("user__username", "role"))


def test_a_sign_in_link_works_once(solo):
    link = sign_in.make_link(lifecycle.operator(), landing="/p/solo/")
    path = "/" + link.split("/", 3)[3]
    assert Client().get(path, follow=True).redirect_chain == [("/p/solo/", 302)]
    assert Client().get(path).status_code == 403


def test_a_sign_in_link_expires(db):
    secret = sign_in.make_link(lifecycle.operator()).rpartition("/")[2]
    SignInLink.objects.update(created_at=timezone.now() - timedelta(hours=25))
    assert sign_in.redeem_link(secret) is None


def test_a_post_from_another_site_is_refused(solo):
    client = Client(enforce_csrf_checks=True)
    client.force_login(lifecycle.operator())
    assert client.post("/p/solo/workers/invite", {"names": "A"}).status_code == 403
    assert client.post("/api/projects/solo/exports", {}, "application/json").status_code == 403


def test_an_invitation_survives_a_look_and_works_once(solo, owner):
    link, newcomer = invitation(owner, "viewer"), Client()
    assert "Join solo" in newcomer.get(link).text
    assert (
        newcomer.post(link, {"username": "guest"}, follow=True).redirect_chain[-1][0]
        == "/p/solo/images"
    )
    assert Client().post(link, {"username": "another"}).status_code == 403
    assert roles(solo) == {"owner": "owner", "guest": "viewer"}


@pytest.mark.parametrize("name", ["owner", "OWNER", "colleague", "no spaces", ""])
def test_an_invitation_never_opens_an_account_that_exists(solo, owner, name):
    User.objects.create_user("colleague")
    link, newcomer = invitation(owner, "curator"), Client()
    assert 'role="alert"' in newcomer.post(link, {"username": name}).text
    assert newcomer.get("/account").status_code == 302
    assert (roles(solo), Invitation.objects.count()) == ({"owner": "owner"}, 1)


def test_an_invitation_expires_and_never_lowers_a_role(solo, owner):
    owner.post(invitation(owner, "viewer"))
    link = invitation(owner, "owner")
    Invitation.objects.update(created_at=timezone.now() - timedelta(days=8))
    assert Client().post(link, {"username": "late"}).status_code == 403
    assert roles(solo) == {"owner": "owner"}


@pytest.mark.parametrize("change", [{"role": "viewer"}, {"remove": ""}])
def test_whoever_loses_a_role_loses_its_links(solo, owner, change):
    second = add_member(solo, "second", "owner")
    browser = browser_of(second)
    way_back, annotating = invitation(browser, "owner"), browser.get("/p/solo/annotate")["Location"]
    assert tokens.worker_for(annotating.rpartition("/")[2])

    owner.post(f"/p/solo/members/{second.memberships.get().pk}", change)
    assert browser.post(way_back).status_code == 403
    assert tokens.worker_for(annotating.rpartition("/")[2]) is None

    browser.post(invitation(owner, "curator"))
    assert tokens.worker_for(browser.get("/p/solo/annotate")["Location"].rpartition("/")[2])


def test_the_last_owner_stays(solo, script_for):
    script = script_for(solo)
    address = f"{script.root}/members/{script.ids('members')[0]}"
    assert script.client.delete(address).status_code == 400
    assert script.client.put(address, {"role": "curator"}, "application/json").status_code == 400
    assert roles(solo) == {"owner": "owner"}


def test_a_viewer_cannot_start_a_project_and_so_spend_the_sites_money(solo):
    statuses = [
        browser_of(add_member(solo, role, role)).post("/projects", {"name": role}).status_code
        for role in ("viewer", "curator")
    ]
    assert statuses == [403, 200]


def test_a_token_is_revoked_alone_and_only_by_its_holder(solo, owner):
    kept, revoked = (Script(solo, lifecycle.operator()) for _ in range(2))
    last = {"revoke": ApiToken.objects.last().pk}
    browser_of(add_member(solo, "colleague", "owner")).post("/account", last)
    assert revoked.get()["access"] == "owner"
    owner.post("/account", last)
    assert [script.client.get(script.root).status_code for script in (kept, revoked)] == [200, 401]


def test_an_account_that_the_operator_shuts_out_has_no_way_in(solo, owner):
    user = add_member(solo, "colleague", "curator")
    script, browser, link = Script(solo, user), browser_of(user), sign_in.make_link(user)
    owner.post(f"/admin/auth/user/{user.pk}/change/", {"is_staff": "on"})
    assert User.objects.filter(is_active=False, is_staff=False).get() == user
    assert script.client.get(script.root).status_code == 401
    assert browser.get("/p/solo/").status_code == 302
    assert sign_in.redeem_link(link.rpartition("/")[2]) is None


def test_the_admin_shows_every_table_and_changes_no_label(solo, owner):
    make_region(solo)
    link_keys, shown = list(solo.workers.values_list("link_key", flat=True)), 0
    for model in site._registry:
        table = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert (owner.get(table).status_code, owner.post(f"{table}add/").status_code) == (200, 403)
        if (row := model.objects.first()) and not issubclass(model, Credential):
            html = owner.get(f"{table}{row.pk}/change/").text
            assert not any(key in html for key in link_keys)
            replies = [
                owner.post(f"{table}{row.pk}/{act}/", {"post": "yes"})
                for act in ("change", "delete")
            ]
            assert [reply.status_code for reply in replies] == [403, 403]
            owner.post(
                table, {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}
            )
            shown += model.objects.filter(pk=row.pk).exists()
    assert shown >= 12

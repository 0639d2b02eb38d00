"""The site, the API and the command each show first, and remove only when told to."""

import io
import json
import re

import pytest
from django.core.management import call_command

from curation.removing import finishing
from datasets.projects import lifecycle
from tests.support.api import Script, add_member
from tests.support.removing import begin, ingest_pictures, named, names_in


@pytest.fixture
def project(db, tmp_path):
    ingest_pictures("p", tmp_path / "1", a=1, b=2)
    return ingest_pictures("p", tmp_path / "2", c=3)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def command(*arguments):
    out = io.StringIO()
    call_command("remove", "p", *arguments, "--json", stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue())


def test_with_no_terminal_the_command_only_shows(project, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n"))
    shown = command("--image", "a", "--image", "c.png")
    assert (shown["removed"], shown["first_images"]) == (False, ["a.png", "c.png"])
    assert project.images.count() == 3

    assert command("--image", "a", "--image", "c.png", "--yes") == shown | {"removed": True}
    assert names_in(project) == ["b.png"]


def test_at_a_terminal_it_asks(project, monkeypatch):
    monkeypatch.setattr("sys.stdin", Terminal("\ny\n"))
    with pytest.raises(SystemExit):
        command("--import", "last")
    assert project.images.count() == 3
    assert command("--import", "last")["removed"]
    assert names_in(project) == ["a.png", "b.png"]


@pytest.mark.parametrize("empty", [("--image", ""), ("--import", "")])
def test_an_empty_name_does_not_mean_the_whole_project(project, empty):
    with pytest.raises(SystemExit):
        command(*empty, "--yes")
    assert project.images.count() == 3


def test_the_same_command_finishes_what_a_kill_cut_off(project, monkeypatch):
    monkeypatch.setattr(finishing, "IMAGES_PER_BATCH", 1)
    begin(named(project, "a", "b"))
    assert command("--image", "a", "--image", "b", "--yes")["removed"]
    assert names_in(project) == ["c.png"]
    with pytest.raises(SystemExit):
        command("--image", "a", "--yes")


def test_the_api_removes_only_with_what_was_seen(project):
    script = Script(project, add_member(project, "colleague", "curator"))
    a, b, _ = script.ids("images")
    seen = script.post("images/removal", images=[a])["seen"]
    script.post("images/removal", 409, images=[a, b], seen=seen)
    for mistake in {}, {"images": [10**6]}, {"filters": {"artsit": "x"}}:
        script.post("images/removal", 400, **mistake, seen=seen)
    assert project.images.count() == 3

    assert script.post("images/removal", filters={"text": "a.png"}, seen=seen)["removed"]
    path = f"imports/{script.ids('imports')[-1]}/removal"
    assert script.post(path, seen=script.post(path)["seen"])["going"]["images"] == 1
    assert names_in(project) == ["b.png"]

    script = Script(project, lifecycle.operator())
    script.post("removal", seen=script.post("removal")["seen"])
    assert script.client.get(script.root).status_code == 404


def test_a_large_removal_goes_on_in_the_background(project, monkeypatch):
    monkeypatch.setattr(finishing, "IMAGES_PER_BATCH", 1)
    script = Script(project, lifecycle.operator())
    script.post("removal", 202, seen=script.post("removal")["seen"])
    assert finishing.remove_job.jobs(project.pk).get().is_active


def test_a_page_asks_again_when_its_selection_has_grown(project, client, tmp_path):
    client.force_login(add_member(project, "colleague", "curator"))
    here = "/p/p/remove/images?all=1&text=png"

    def confirm(page):
        return client.post(here, {"effects": re.search(r'"effects" value="(\w+)', page.text)[1]})

    shown = client.get(here)
    ingest_pictures("p", tmp_path / "3", d=4)
    again = confirm(shown)
    assert "changed since you looked" in again.text
    assert project.images.count() == 4
    assert (confirm(again).status_code, project.images.count()) == (302, 0)

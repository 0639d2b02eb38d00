import io
import zipfile
from datetime import timedelta

import pytest
import yaml
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from curation import tasks
from curation.common import sign_in
from curation.exports import orders
from curation.models import ApiToken
from datasets.projects import lifecycle
from jobs.models import Job
from jobs.running import run_job
from tests.support.api import Script, add_member
from tests.support.study import make_project, make_region


def test_a_script_starts_downloads_and_loses_access_with_its_token(transactional_db):
    make_region(make_project("solo"))
    token = sign_in.make_token(lifecycle.operator(), "A script")
    script = Client(headers={"Authorization": f"Bearer {token}"}, enforce_csrf_checks=True)

    started = script.post("/api/projects/solo/exports", {"format": "csv"}, "application/json")
    url = started.json()["url"]
    assert (started.status_code, started.json()["download_url"]) == (202, None)
    assert script.get(f"{url}/download").status_code == 404

    run_job(started.json()["id"])
    finished = script.get(url).json()
    download = script.get(finished["download_url"], headers={"Accept": "application/zip"})
    archive = zipfile.ZipFile(io.BytesIO(download.getvalue()))
    assert len(archive.read("answers.csv").splitlines()) == 1 + finished["counts"]["answers"] == 3

    browser = Client()
    browser.force_login(lifecycle.operator())
    browser.post("/account", {"revoke": ApiToken.objects.get().pk})
    assert script.get(url).status_code == 401


def test_an_archive_is_discarded_after_a_week(transactional_db, owner):
    make_project("solo")
    owner.post("/p/solo/exports", {"format": "csv"})
    run_job(Job.objects.get().pk)
    name = Job.objects.get().result["file"]
    tasks.sweep()
    assert default_storage.exists(name)

    Job.objects.update(finished_at=timezone.now() - timedelta(days=8))
    tasks.sweep()
    assert not default_storage.exists(name)


def finished(script, **body):
    started = script.post("exports", 202, **body)
    run_job(started["id"])
    return script.get(f"exports/{started['id']}")


def test_a_broken_download_goes_on_where_it_stopped(transactional_db, script_for):
    script = script_for(make_project("solo"))
    url = finished(script, format="csv")["download_url"]
    whole = script.client.get(url)
    data, etag = whole.getvalue(), whole["ETag"]
    size = len(data)
    cases = [
        (
            {"Range": "bytes=100-", "If-Range": etag},
            206,
            data[100:],
            f"bytes 100-{size - 1}/{size}",
        ),
        ({"Range": "bytes=0-0"}, 206, data[:1], f"bytes 0-0/{size}"),
        ({"Range": "bytes=-10"}, 206, data[-10:], f"bytes {size - 10}-{size - 1}/{size}"),
        ({"Range": "bytes=5-999999999"}, 206, data[5:], f"bytes 5-{size - 1}/{size}"),
        ({"Range": f"bytes={size}-"}, 416, b"", f"bytes */{size}"),
        ({"Range": "bytes=-0"}, 416, b"", f"bytes */{size}"),
        ({"Range": "bytes=100-", "If-Range": '"another"'}, 200, data, None),
        ({"Range": "bytes=9-1"}, 200, data, None),
        ({"Range": "bytes=0-1,5-6"}, 200, data, None),
    ]
    assert whole["Accept-Ranges"] == "bytes"
    for headers, *expected in cases:
        reply = script.client.get(url, headers=headers)
        assert [reply.status_code, reply.getvalue(), reply.get("Content-Range")] == expected
        assert int(reply["Content-Length"]) == len(expected[1])


@pytest.mark.parametrize("role", ["viewer", None])
def test_only_curators_get_the_answers(transactional_db, script_for, role):
    project = make_project("solo")
    make_region(project)
    project.is_published = True
    project.save()
    reader = Script(project, role and add_member(project, "reader", role))

    own = reader.client.get(finished(reader, format="csv")["download_url"]).getvalue()
    names = zipfile.ZipFile(io.BytesIO(own)).namelist()
    assert ("regions.csv" in names, "answers.csv" in names) == (True, False)
    curators = finished(script_for(project), format="csv")
    assert reader.client.get(curators["download_url"]).status_code == 404


def test_strangers_cannot_fill_the_disk_or_the_queue(transactional_db, monkeypatch):
    monkeypatch.setattr(orders, "PUBLIC_PICTURED_IMAGES", 1)
    monkeypatch.setattr(orders, "PUBLIC_KEPT_EXPORTS", 2)
    project = make_project("solo", images=2)
    project.is_published = True
    project.save()
    stranger = Script(project, None)

    assert (
        "Narrow the selection"
        in stranger.post("exports", 400, format="masks", images=False)["detail"]
    )
    finished(stranger, format="csv")
    first = Job.objects.get().result["file"]
    for _ in range(2):
        finished(stranger, format="coco", images=False)
    assert (Job.objects.count(), default_storage.exists(first)) == (2, False)
    for status in (202, 202, 400):
        stranger.post("exports", status, format="csv")


def test_a_misspelt_filter_does_not_export_everything(db, script_for):
    script = script_for(make_project("solo"))
    assert "matrial" in str(script.post("exports", 400, format="csv", filters={"matrial": "wood"}))
    assert "matrial" in script.client.get(f"{script.root}/regions?matrial=wood").json()["detail"]


def test_the_schema_is_valid_and_leaves_nothing_to_guess(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    paths = yaml.safe_load((tmp_path / "schema.yaml").read_text())["paths"]
    listed = {
        parameter["name"]
        for parameter in paths["/api/projects/{slug}/regions"]["get"]["parameters"]
    }
    assert {"material", "year_from", "cursor", "page_size"} <= listed

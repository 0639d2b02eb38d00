import io
import zipfile
from datetime import timedelta

from django.core.files.storage import default_storage
from django.test import Client
from django.utils import timezone

from curation import sign_in, tasks
from datasets import projects
from jobs.models import Job
from jobs.running import run_job
from tests.support.study import make_project, make_region


def test_a_script_starts_downloads_and_loses_access_with_its_token(transactional_db):
    make_region(make_project("solo"))
    token = sign_in.replace_token(projects.operator())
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

    sign_in.revoke_token(projects.operator())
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

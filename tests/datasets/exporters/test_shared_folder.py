"""An export into a folder replaces this project's own export, and nothing else."""

import json
import os
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from common.errors import Refusal
from common.progress import no_progress
from curation.exports.orders import Order, export_job, export_to_folder
from datasets.exporters.shared_folder import LEDGER
from datasets.models import Project
from datasets.projects.studies import load_study
from datasets.study.files import study_toml
from datasets.study.sharing import without_contact
from tests.support.exports import export
from tests.support.importing import ingest
from tests.support.study import change_study, make_project


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_two_formats_share_a_folder_but_a_second_project_is_refused(solo, paper, out):
    export(solo, "coco", out)
    export(solo, "csv", out)
    before = contents(out)
    assert out / "annotations.json" in before
    with pytest.raises(Refusal, match="another project, “solo”"):
        export(paper, "csv", out)
    assert contents(out) == before


def test_a_project_is_known_by_more_than_its_name(solo, out):
    export(solo, "coco", out)
    Project.objects.update(name="renamed", slug="renamed")
    solo.refresh_from_db()
    with pytest.raises(Refusal, match="another project"):
        export(make_project("solo"), "coco", out)
    assert export(solo, "coco", out)["images"] == 1


def test_a_project_that_finishes_first_keeps_the_folder(solo, paper, out):
    def meanwhile(done, total):
        export(paper, "csv", out)

    with pytest.raises(Refusal, match="another project, “paper”"):
        export_to_folder(solo, Order("csv"), out, meanwhile)
    assert json.loads((out / "impasto-export.json").read_text())["project"] == "paper"


@pytest.mark.parametrize(
    ("owner", "age", "is_own"), [("solo", 0, 1), ("other", 0, 0), ("solo", 1, 0)]
)
def test_a_ledger_with_only_a_name_must_be_newer_than_the_project(solo, out, owner, age, is_own):
    out.mkdir()
    (out / "old.csv").touch()
    (out / LEDGER).write_text(json.dumps({"owner": owner, "files": {"csv": ["old.csv"]}}))
    written = (solo.created_at + timedelta(days=-age, seconds=1)).timestamp()
    os.utime(out / LEDGER, (written, written))
    if is_own:
        export(solo, "csv", out)
    else:
        with pytest.raises(Refusal, match="another project"):
            export(solo, "csv", out)
    assert (out / "old.csv").exists() != is_own


def test_an_emptied_folder_is_free_though_its_hidden_ledger_stays(solo, paper, out):
    export(solo, "csv", out)
    for file in out.glob("[!.]*"):
        file.unlink()
    assert export(paper, "csv", out)["images"] == 1


def test_what_a_killed_export_left_is_cleared_by_the_next(solo, out):
    (out / ".exporting-killed/images").mkdir(parents=True)
    export(solo, "csv", out)
    assert not list(out.glob(".exporting-*"))

    killed = default_storage.save("exports/killed.zip", ContentFile(b"half"))
    jobs = [export_job.start_in_foreground(solo.pk, "CSV", format="csv") for _ in range(2)]
    stored = [export_job.work(job, no_progress)["file"] for job in jobs]
    assert [*map(default_storage.exists, [killed, *stored])] == [False, True, True]


def test_a_released_study_is_still_the_projects_own(gallery, tmp_path):
    change_study(gallery, consent={"contact": "The lab"})
    (shared := tmp_path / "study.toml").write_text(study_toml(without_contact(load_study(gallery))))
    project, _ = ingest("gallery", tmp_path / "gallery", study_source=str(shared))
    assert project.rules.consent.contact == "The lab"

"""The consent contact is for workers, and is in nothing that leaves the site."""

import importlib
import zipfile

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from common.errors import Refusal
from common.progress import no_progress
from curation.exports.orders import export_job
from curation.releases import making
from datasets.exporters import FORMATS
from datasets.study.files import read_study
from datasets.study.sharing import without_contact
from tests.support.exports import export, make_release
from tests.support.study import change_study, make_project, new_worker, with_rules

CONTACT = "Dr Ada Quill <a.quill@example.org>, +44 20 7946 0000"
TEXT = "Ask Dr Ada Quill, on +44 20 7946 0000 or at a.quill@example.org. Thank you."


def test_no_download_and_no_release_holds_the_contact(gallery, tmp_path):
    change_study(gallery, consent={"contact": CONTACT, "text": TEXT})
    for name in FORMATS:
        job = export_job.start_in_foreground(gallery.pk, name, format=name, with_images=False)
        with default_storage.open(export_job.work(job, no_progress)["file"]) as file:
            zipfile.ZipFile(file).extractall(tmp_path / "out" / name)
    with default_storage.open(f"{make_release(gallery).folder}/dataset.zip") as file:
        zipfile.ZipFile(file).extractall(tmp_path / "out/release")

    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    for private in (b"Quill", b"example.org", b"7946"):
        assert [file for file in files if private in file.read_bytes()] == []
    consent = read_study(str(tmp_path / "out/release/study.toml")).rules.consent
    assert (consent.contact, consent.text) == ("", "Ask […], on […] or at […]. Thank you.")
    export(gallery, "csv", tmp_path / "own")
    assert read_study(str(tmp_path / "own/study.toml")).rules.consent.contact == CONTACT


@pytest.mark.parametrize(
    ("contact", "text", "shared"),
    [
        ("Ada Quill at a@example.org", "Ask Ada\nQuill.", "Ask […]."),
        ("山田 (y@example.org)", "山田までご連絡ください。", "[…]までご連絡ください。"),
        ("Anna, X", "Annals of X, by Anna", "Annals of X, by […]"),
        ("", "Write to old@example.org.", "Write to […]."),
    ],
)
def test_only_the_contact_is_taken_out_of_the_wording(contact, text, shared):
    study = with_rules(read_study("solo"), consent={"contact": contact, "text": text})
    assert without_contact(study).rules.consent.text == shared


def test_an_older_release_stays_whole_and_is_published_only_knowingly(db):
    had_one, never = make_project("solo", name="had"), make_project("solo", name="never")
    new_worker(had_one)
    for project in (had_one, never):
        change_study(project, consent={"contact": ""})
    shown, hidden, clean = (
        make_release(project, name, with_images=False)
        for project, name in [(had_one, "v1"), (had_one, "v2"), (never, "v1")]
    )
    making.set_published(shown, is_published=True)
    files = shown.files

    migration = importlib.import_module("curation.migrations.0002_releases_that_hold_the_contact")
    migration.mark_releases(apps, None)
    for release in (shown, hidden, clean):
        release.refresh_from_db()
    assert (shown.is_published, shown.files, shown.may_hold_contact) == (True, files, True)
    with pytest.raises(Refusal, match="consent contact"):
        making.set_published(hidden, is_published=True)
    making.set_published(hidden, is_published=True, with_contact=True)
    making.set_published(clean, is_published=True)
    assert (hidden.is_published, clean.is_published) == (True, True)
    assert not make_release(had_one, "v3", with_images=False).may_hold_contact

"""Files go once no project uses them, and never from under an import."""

import pytest

from common.errors import Refusal
from curation.removing import finishing
from curation.removing.targets import Target
from datasets.images import leftovers
from datasets.importers import images
from datasets.models import Image
from datasets.storage import store
from tests.support.importing import ingest
from tests.support.racing import together
from tests.support.removing import (
    begin,
    files_of,
    ingest_pictures,
    named,
    names_in,
    remove,
    save_folder,
)


def before_the_first_row(monkeypatch, act):
    """Once the import has stored or trusted its files."""
    record, waiting = images.ImageImport._record, [act]

    def interrupted(self, batch):
        while waiting:
            waiting.pop()()
        record(self, batch)

    monkeypatch.setattr(images.ImageImport, "_record", interrupted)


@pytest.fixture(params=["folder", "bucket"])
def storage(request, settings):
    if request.param == "bucket":
        request.getfixturevalue("s3").create_bucket(Bucket="files")
        options = {"bucket_name": "files", "location": "site"}
        bucket = {"BACKEND": "datasets.storage.s3.BucketStorage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": bucket}


def test_files_stay_just_while_a_project_uses_them(db, storage, tmp_path):
    first = ingest_pictures("first", tmp_path / "1", shared=1, own=2)
    second = ingest_pictures("second", tmp_path / "2", same=1)
    shared = second.images.get().sha256
    whole = files_of(shared)

    assert remove(Target.of_project(first)).shared_images == 1
    assert sorted(store.names()) == whole

    assert remove(named(second, "same")).shared_images == 0
    assert list(store.names()) == []


def test_files_still_go_after_a_kill_among_them(db, tmp_path, monkeypatch):
    project = ingest_pictures("p", tmp_path / "in", a=1)
    begin(named(project, "a"))
    with monkeypatch.context() as patch:
        patch.setattr(leftovers, "derivative_name", lambda *name: exit(9))
        with pytest.raises(SystemExit):
            finishing.finish(project)
    assert list(store.names())

    finishing.finish_here(project)
    assert list(store.names()) == []


@pytest.mark.parametrize("is_cleared_first", [True, False])
def test_an_import_of_the_same_file_ends_with_all_its_files(
    db, tmp_path, monkeypatch, is_cleared_first
):
    first = ingest_pictures("first", tmp_path / "in", a=1)
    whole = files_of(sha256 := first.images.get().sha256)
    act = remove if is_cleared_first else begin
    before_the_first_row(monkeypatch, lambda: act(named(first, "a")))

    ingest("second", tmp_path / "in")
    leftovers.clear()

    assert (Image.objects.get().project.name, files_of(sha256)) == ("second", whole)


def test_removing_and_importing_at_once_leave_no_image_without_files(transactional_db, tmp_path):
    first = ingest_pictures("first", tmp_path / "in", a=1, b=2, c=3)
    whole = sorted(store.names())
    acts = [lambda: remove(Target.of_project(first)), lambda: ingest("second", tmp_path / "in")]
    together(lambda act: act(), acts)
    assert (Image.objects.count(), sorted(store.names())) == (3, whole)


def test_an_import_into_a_project_that_is_removed_stops_and_leaves_nothing(
    db, tmp_path, monkeypatch
):
    project = ingest_pictures("p", tmp_path / "1", a=1)
    before_the_first_row(monkeypatch, lambda: remove(Target.of_project(project)))
    with pytest.raises(Refusal, match="removed meanwhile"):
        ingest("p", save_folder(tmp_path / "2", b=2))
    finishing.sweep()
    assert (Image.objects.count(), list(store.names())) == (0, [])


def test_importing_again_what_is_still_being_removed_brings_it_afresh(db, tmp_path, monkeypatch):
    monkeypatch.setattr(finishing, "IMAGES_PER_BATCH", 1)
    project = ingest_pictures("p", tmp_path / "in", a=1, b=2)
    whole = sorted(store.names())
    begin(named(project, "a", "b"))

    assert ingest("p", tmp_path / "in")[1].added == 2
    finishing.finish(project)
    assert (names_in(project), sorted(store.names())) == (["a.png", "b.png"], whole)

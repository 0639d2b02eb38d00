"""What every importer promises, and what the import makes of the files."""

import shutil

import pytest
from django.core.files import File
from django.core.files.storage import default_storage

from annotation.advancing import catch_up
from datasets.files import original_name
from datasets.importers.folder import FolderImporter
from datasets.importers.importing import Survey, import_files
from datasets.importers.uploads import UploadImporter, receive_upload
from tests.support.pictures import save_picture, save_pictures
from tests.support.study import make_project


@pytest.fixture
def project(db):
    return make_project("solo", images=0)


@pytest.fixture(params=["folder", "upload"])
def run_import(request, project, tmp_path):
    def upload(path):
        with path.open("rb") as file:
            return receive_upload(project, path.relative_to(tmp_path).as_posix(), File(file))

    def run():
        importer = FolderImporter(tmp_path)
        if request.param == "upload":
            importer = UploadImporter(
                upload(path) for path in tmp_path.rglob("*") if path.is_file()
            )
        report = import_files(project, Survey.of(importer))
        catch_up(project)
        return report

    return run


def test_names_are_kept_and_clutter_is_passed_over_in_silence(run_import, project, tmp_path):
    names = ["X.JPG", "a/1.jpg", "b/1.jpg", "Été à Ростов 2.png"]
    clutter = [".DS_Store", "._a.jpg", "a/Thumbs.db", "__MACOSX/a/1.jpg"]
    for seed, name in enumerate(names + clutter):
        save_picture(tmp_path / name, seed=seed, format="JPEG")

    report = run_import()
    assert (report.added, report.refused, report.notes) == (4, [], [])
    assert [image.source_name for image in project.images.order_by("id")] == names


def test_the_original_is_kept_byte_for_byte(run_import, project, tmp_path):
    path = save_picture(tmp_path / "a.webp")
    run_import()
    with default_storage.open(original_name(project.images.get().sha256)) as stored:
        assert stored.read() == path.read_bytes()


def test_bad_files_are_refused_by_name_and_the_rest_import(run_import, tmp_path):
    save_pictures(tmp_path, 2)
    for name in ("empty.jpg", "also empty.jpg"):
        (tmp_path / name).touch()
    (tmp_path / "notes.txt").write_text("Not an image")

    report = run_import()
    assert report.added == 2
    assert {refusal["name"] for refusal in report.refused} == {"empty.jpg", "also empty.jpg"}
    assert report.notes == ["Passed over, not images: notes.txt"]


def test_an_image_with_no_extension_is_found(run_import, tmp_path):
    save_picture(tmp_path / "download", format="JPEG")
    assert run_import().added == 1


def test_importing_twice_adds_no_image_and_no_question(run_import, project, tmp_path):
    save_pictures(tmp_path, 20)
    shutil.copy(tmp_path / "00.png", tmp_path / "00 copy.png")
    first, second = run_import(), run_import()

    assert (first.added, first.unchanged, second.added, second.unchanged) == (20, 1, 0, 21)
    assert first.notes == ["Same bytes as another image, so kept once: 00.png = 00 copy.png"]
    assert project.questions.count() == 20


def test_a_file_changed_under_the_same_name_is_a_new_image(run_import, project, tmp_path):
    for seed in (1, 2):
        save_picture(tmp_path / "a.png", seed=seed)
        report = run_import()
    assert report.notes == ["Changed since an earlier import, so both versions are kept: a.png"]
    assert project.images.count() == 2


def test_the_only_table_is_found_by_itself(run_import, project, tmp_path):
    save_pictures(tmp_path, 2)
    (tmp_path / "about.csv").write_text("file,title\n00.png,Dawn\nlost.png,Dusk\n")

    report = run_import()
    assert [image.title for image in project.images.order_by("id")] == ["Dawn", ""]
    assert report.notes == [
        "Rows of about.csv that match no single image: lost.png",
        "Images with no row in about.csv: 01.png",
    ]


def test_a_later_table_changes_only_the_columns_that_it_has(run_import, project, tmp_path):
    save_pictures(tmp_path, 1)
    for text in ("file,title,notes,room\n00.png,Dawn,torn,2\n", "file,room,wall\n00.png,,east\n"):
        (tmp_path / "about.csv").write_text(text)
        run_import()
    image = project.images.get()
    assert (image.title, image.extra) == ("Dawn", {"notes": "torn", "wall": "east"})


def test_of_two_tables_neither_is_guessed(run_import, project, tmp_path):
    save_pictures(tmp_path, 1)
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("file,title\n00.png,Dawn\n")
    assert "a.csv, b.csv" in run_import().notes[0]
    assert project.images.get().title == ""


def test_an_unreadable_table_costs_only_the_metadata(run_import, project, tmp_path):
    save_pictures(tmp_path, 1)
    (tmp_path / "a.csv").write_text("file,title\n00.png,Été\n", "cp1252")
    report = run_import()
    assert (report.added, report.refused[0]["name"]) == (1, "a.csv")

    (tmp_path / "a.csv").write_text("file,title\n00.png,Été\n", "utf-8")
    run_import()
    assert project.images.get().title == "Été"


def test_linked_folders_are_followed_once_and_broken_links_are_named(project, tmp_path):
    save_pictures(tmp_path / "elsewhere", 1)
    (tmp_path / "source").mkdir()
    (tmp_path / "source/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "source/loop").symlink_to(tmp_path / "source")
    (tmp_path / "source/gone.jpg").symlink_to(tmp_path / "nothing")

    report = import_files(project, Survey.of(FolderImporter(tmp_path / "source")))
    assert project.images.get().source_name == "linked/00.png"
    assert [refusal["name"] for refusal in report.refused] == ["gone.jpg"]

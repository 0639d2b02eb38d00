"""Text that is not Unicode is refused until its encoding is named, and is never stored garbled."""

import json
import os

import pytest
from django.core.management import call_command

from common.errors import Refusal
from common.text_files import text_encoding
from curation.imports.background import import_job
from curation.imports.encoding_form import CODE_PAGES
from datasets.models import Image
from datasets.projects import lifecycle
from tests.stand_ins.web import picture_for
from tests.support.importing import drop, finished, ingest, metadata_of, zipped
from tests.support.pictures import save_pictures
from tests.support.study import make_project


@pytest.fixture
def project(db):
    return make_project("solo", images=0)


@pytest.mark.parametrize(
    ("encoding", "title"),
    [("cp949", "바다"), ("cp932", "海"), ("cp1250", "Łódź"), ("cp1252", "Été"), ("cp1251", "Я")],
)
def test_a_table_is_refused_until_its_encoding_is_named(db, tmp_path, encoding, title):
    folder, table = save_pictures(tmp_path / "in", 1), tmp_path / "t.csv"
    table.write_text(f"file,title\n00.png,{title}\n", encoding)
    with pytest.raises(Refusal, match=r"t\.csv is not text in UTF-8.*--encoding"):
        ingest("a", folder, metadata_path=table)
    assert not Image.objects.exists()

    project, report = ingest("a", folder, metadata_path=table, encoding=encoding)
    assert project.images.get().title == title
    assert report.notes == [f"t.csv was read as {encoding}; check that this is right: {title}"]


def test_an_archives_names_have_an_encoding_of_their_own(db, tmp_path, capsys):
    table = "file,title\nGrün.png,Süß\n".encode("cp1252")
    archive = zipped({"Grün.png": picture_for("a"), "table.csv": table}, "cp850")
    (tmp_path / "a.zip").write_bytes(archive)
    coco = {
        "categories": [{"id": 1, "name": "Öl"}],
        "images": [{"id": 1, "file_name": "Grün.png"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9]}],
    }
    (tmp_path / "c.json").write_text(json.dumps(coco, ensure_ascii=False), "utf-8")
    command = ("ingest", "a", tmp_path / "a.zip", "--annotations", tmp_path / "c.json")

    with pytest.raises(SystemExit):
        call_command(*command)
    assert "--zip-encoding" in capsys.readouterr().err
    call_command(*command, "--zip-encoding", "cp850", "--encoding", "cp1252")
    stored = Image.objects.values_list("source_name", "title", "regions__material__name")
    assert list(stored) == [("Grün.png", "Süß", "Öl")]


def test_a_file_whose_name_is_not_unicode_is_refused(db, tmp_path):
    name = os.fsdecode("바다.png".encode("cp949"))
    (save_pictures(tmp_path, 1) / name).write_bytes(picture_for("a"))
    report = ingest("a", tmp_path)[1]
    assert (report.added, "name is not in UTF-8" in report.refused[0]["reason"]) == (1, True)


def test_the_site_asks_for_each_encoding_and_previews_before_it_stores(project, client):
    def press(job, **fields):
        client.post(f"/p/{project.slug}/imports/{job.pk}", fields)
        return finished(import_job.jobs(project.pk).get(finished_at=None))

    def page(job):
        return client.get(f"/p/{project.slug}/imports/{job.pk}").text

    client.force_login(lifecycle.operator())
    table = "file,title\n바다.png,아침\n".encode("cp949")
    job = drop(project, {"a.zip": zipped({"바다.png": picture_for("a"), "t.csv": table}, "cp949")})
    assert 'name="zip_encoding"' in page(job)

    job = press(job, read_again="", zip_encoding="cp949")
    assert 'name="encoding"' in page(job)
    job = press(job, read_again="", zip_encoding="cp949", encoding="cp949")
    assert ("<td>아침</td>" in page(job), project.images.exists()) == (True, False)

    press(job)
    assert metadata_of(project, "title") == {"바다.png": ("아침",)}
    assert not project.uploads.exists()


def test_only_an_encoding_of_text_can_be_named():
    offered = [name for pages in CODE_PAGES.values() for name in pages]
    assert list(map(text_encoding, offered)) == offered
    for name in ("korean-ish", "base64"):
        with pytest.raises(ValueError, match=name):
            text_encoding(name)


@pytest.mark.parametrize("kept", [slice(60), slice(30, None), slice(0)])
def test_a_damaged_archive_costs_nothing_that_was_dropped_with_it(project, kept):
    damaged = zipped({"b.png": picture_for("b")})[kept]
    result = drop(project, {"a.zip": damaged, "good.png": picture_for("a")}).result
    assert (result["added"], "damaged" in result["refused"][0]["reason"]) == (1, True)

    drop(project, {"a.zip": damaged, "t.csv": b"file,title\ngood.png,Dawn\n"})
    assert metadata_of(project, "title") == {"good.png": ("Dawn",)}

import json
import sqlite3
import stat
import subprocess
import sys
import zipfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from benchmarks import servers
from impasto import APPS_ROOT
from impasto.environment import SQLITE_FILE
from tests.support import parts
from tests.support.backup_fixture import exports_of, holds
from tests.support.pictures import save_pictures
from tests.support.site import Installation

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures/backups").iterdir())
LATEST = FIXTURES[-1] / "backup.zip"


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name: list(map(json.loads, archive.read(name).splitlines()))
            if name.startswith("rows/")
            else archive.read(name)
            for name in archive.namelist()
            if name != "manifest.json"
        }


def altered(tmp_path, name, change):
    with zipfile.ZipFile(LATEST) as old, zipfile.ZipFile(tmp_path / "altered.zip", "w") as new:
        for each in dict.fromkeys([*old.namelist(), name]):
            content = old.read(each) if each in old.namelist() else b""
            new.writestr(each, change(content) if each == name else content)
    return tmp_path / "altered.zip"


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_every_releases_backup_restores_and_gives_its_exports(fixture, tmp_path):
    site = Installation(tmp_path)
    site.json("restore", fixture / "backup.zip")
    then = json.loads((fixture / "exports.json").read_text())
    assert holds(exports_of(site), then)


def test_a_live_sqlite_site_goes_to_postgresql_and_a_bucket_and_back(tmp_path):
    old = Installation(tmp_path / "old")
    assert old.json("restore", LATEST)["campaigns_held"] == 1
    expected = exports_of(old)
    with closing(sqlite3.connect(old.home / SQLITE_FILE)) as database, database:
        database.execute(
            "INSERT INTO datasets_imagevector (project_id, image_id, model, numbers) "
            "SELECT project_id, id, 'every byte', ? FROM datasets_image",
            [bytes(range(256)) * 3],
        )
        database.executescript(
            "INSERT INTO datasets_savedsubset (project_id, name, is_of_regions, crowd) "
            "SELECT min(id), 'Kept', 0, 'as_usual' FROM datasets_project; "
            "INSERT INTO datasets_savedsubset_images (savedsubset_id, image_id) "
            "SELECT 1, min(id) FROM datasets_image"
        )
    with old.up():
        old.json("backup", tmp_path / "live.zip")
    assert stat.S_IMODE((tmp_path / "live.zip").stat().st_mode) == 0o600

    with ExitStack() as stack:
        services = {"DATABASE_URL": stack.enter_context(parts.new_database())}
        new = Installation(tmp_path / "new", **services, **stack.enter_context(servers.bucket()))
        new.json("link")
        new.json("restore", tmp_path / "live.zip")
        assert exports_of(new) == expected
        new.json("backup", tmp_path / "again.zip")
        before, after = contents(tmp_path / "live.zip"), contents(tmp_path / "again.zip")
        # A job that was running is queued again.
        del before["rows/jobs.job.jsonl"], after["rows/jobs.job.jsonl"]
        assert after == before
        assert len(after["rows/datasets.savedsubset_images.jsonl"][1:]) == 1
        # New rows get new ids.
        assert new.json("ingest", "gallery", save_pictures(tmp_path / "more", 1))["added"] == 1
        assert not (tmp_path / "new/files").exists()


def test_a_killed_restore_or_backup_leaves_no_scratch_file_for_good(tmp_path):
    (temporary := tmp_path / "tmp").mkdir(), (out := tmp_path / "out").mkdir()
    site = Installation(tmp_path / "home", TMPDIR=str(temporary))

    def kill_while_copying(function, *arguments):
        dying = f"{function} = lambda *_: os.kill(os.getpid(), 9)"
        script = f"import os, shutil, zipfile, impasto.cli; {dying}; impasto.cli.main()"
        command = [sys.executable, "-c", script, *arguments]
        assert subprocess.run(command, env=site.environment, cwd=APPS_ROOT).returncode == -9

    kill_while_copying("shutil.copyfileobj", "restore", LATEST)
    assert list(temporary.iterdir()) == []
    site.json("restore", LATEST)
    kill_while_copying("zipfile.ZipFile.writestr", "backup", out / "a.zip")
    assert len(list(out.iterdir())) == 1
    site.json("backup", out / "b.zip")
    assert list(out.iterdir()) == [out / "b.zip"]


def test_nothing_is_overwritten(tmp_path):
    site = Installation.migrated(tmp_path / "home")
    site.json("ingest", "mine", save_pictures(tmp_path / "images", 1))
    assert "has projects" in site.run("restore", LATEST).stderr
    assert "was kept" in site.run("backup", tmp_path / "images/00.png").stderr


def test_a_backup_says_when_files_are_missing_and_a_restore_when_links_will_not_work(tmp_path):
    old = Installation(tmp_path / "old", IMPASTO_SECRET_KEY="one")
    assert "no site here" in old.run("backup", tmp_path / "a.zip").stderr
    old.json("ingest", "mine", save_pictures(tmp_path / "images", 2))
    next((tmp_path / "old/files/originals").glob("*/*")).unlink()
    result = old.run("backup", tmp_path / "a.zip", "--json")
    assert (result.returncode, json.loads(result.stdout)["files_missing"]) == (1, 1)
    homes = (Installation(tmp_path / key, IMPASTO_SECRET_KEY=key) for key in ("one", "two"))
    assert [site.json("restore", tmp_path / "a.zip")["links_work"] for site in homes] == [
        True,
        False,
    ]


def test_a_bad_backup_is_refused_by_name_and_leaves_the_site_empty(tmp_path):
    site = Installation(tmp_path / "home")
    (tmp_path / "cut.zip").write_bytes(LATEST.read_bytes()[:-500])
    assert "cut short" in site.run("restore", tmp_path / "cut.zip").stderr
    newer = altered(
        tmp_path, "manifest.json", lambda text: text.replace(b"0001_initial", b"9999_later")
    )
    assert "Upgrade" in site.run("restore", newer).stderr
    escaping = altered(tmp_path, "files/../outside", lambda text: b"x")
    assert "outside its folder" in site.run("restore", escaping).stderr
    assert site.json("restore", LATEST)["rows"]["datasets.project"] == 2

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from tests.support import parts
from tests.support.pictures import save_pictures
from tests.support.site import Installation

OLD_HOME = Path(__file__).parents[1] / "fixtures/homes/format-1/home.tar.gz"
NOWHERE = "127.0.0.1:9"


def fixes(site):
    result = site.run("doctor", "--json")
    found = {
        each["part"]: each["fix"] for each in json.loads(result.stdout)["checks"] if each["fix"]
    }
    assert result.returncode == bool(found)
    return found


def test_a_new_home_is_well_until_its_files_are_lost(tmp_path):
    site = Installation(tmp_path / "home")
    site.json("ingest", "a", save_pictures(tmp_path / "images", 1))
    assert fixes(site) == {}
    shutil.rmtree(tmp_path / "home/files/derivatives")
    assert list(fixes(site)) == ["images"]
    assert [each["source_name"] for each in site.json("repair")["repaired"]] == ["00.png"]


def test_each_part_that_is_down_is_named_with_its_setting(tmp_path):
    site = Installation(
        tmp_path,
        DATABASE_URL=f"postgres://nobody:sesame@{NOWHERE}/x",
        REDIS_URL=f"redis://:sesame@{NOWHERE}/0",
        IMPASTO_URL="https://study.example.org",
        IMPASTO_SECRET_KEY="short",
        IMPASTO_S3_BUCKET="files",
        AWS_ENDPOINT_URL=f"http://{NOWHERE}",
        AWS_ACCESS_KEY_ID="none",
        AWS_SECRET_ACCESS_KEY="sesame",
        AWS_MAX_ATTEMPTS="1",
        IMPASTO_MODEL_SERVICE=NOWHERE,
    )
    found = fixes(site)
    named = {
        "database": "DATABASE_URL",
        "files": "S3_BUCKET",
        "broker": "REDIS_URL",
        "address": "SECRET_KEY",
        "model service": "IMPASTO_MODEL_SERVICE",
    }
    assert found.keys() == named.keys()
    assert all(named[part] in fix for part, fix in found.items())
    assert "sesame" not in site.run("doctor").stdout


def test_a_deployed_site_with_no_workers_is_told_what_to_start(tmp_path):
    with parts.new_database() as url:
        site = Installation(tmp_path, DATABASE_URL=url, REDIS_URL=parts.redis_url())
        site.json("link")
        assert "`impasto worker infer`" in fixes(site)["workers"]


def test_separate_processes_need_shared_services_and_one_key(tmp_path):
    assert "DATABASE_URL and REDIS_URL" in Installation(tmp_path).run("worker", "bulk").stderr
    assert (
        "IMPASTO_SECRET_KEY" in Installation(tmp_path, IMPASTO_S3_BUCKET="files").run("link").stderr
    )


def test_the_pictures_of_an_old_home_are_checked_before_it_is_migrated(tmp_path):
    with tarfile.open(OLD_HOME) as archive:
        archive.extractall(tmp_path)
    site = Installation(tmp_path)
    assert fixes(site) == {}

    # As a blank picture was recorded.
    [path] = tmp_path.glob("*.sqlite3")
    with closing(sqlite3.connect(path)) as database, database:
        [(name,)] = database.execute(
            "UPDATE datasets_image SET likeness = x'' WHERE id = 1 RETURNING source_name"
        )
    said = site.run("doctor").stdout
    assert f"blank or spoilt: {name} (study)" in said
    assert "the next command will migrate it" in said

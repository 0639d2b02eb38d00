"""The whole study again, on PostgreSQL, Redis and a bucket, with no disk in common."""

import json
from contextlib import ExitStack

import pytest

from benchmarks import servers, sites
from tests.support import parts
from tests.support.pictures import save_pictures
from tests.support.site import Installation
from tests.support.whole_study import go_through_the_whole_study


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    parts.require_programs("redis-server")
    with ExitStack() as stack:
        environment = stack.enter_context(servers.bucket()) | {
            "DATABASE_URL": stack.enter_context(parts.new_database()),
            "REDIS_URL": stack.enter_context(servers.redis()),
            "IMPASTO_LOG_FORMAT": "json",
        }
        log = tmp_path_factory.mktemp("deployed") / "log"
        yield stack.enter_context(sites.deployed(environment, log, web_processes=2))


@pytest.fixture(scope="module")
def impasto(site, tmp_path_factory):
    home = tmp_path_factory.mktemp("operator")
    return Installation(home, **site.environment | {"IMPASTO_HOME": str(home)})


@pytest.mark.weights
def test_from_dropped_images_to_a_coco_file(page, tmp_path):
    go_through_the_whole_study(page, tmp_path)


def test_a_download_resumes_the_log_is_json_and_the_doctor_is_content(
    site, impasto, page, tmp_path
):
    impasto.json("ingest", "ranges", save_pictures(tmp_path, 2))
    impasto.json("release", "ranges", "v1")
    address = "/api/projects/ranges/releases/v1/dataset.zip"
    whole, part = (page.request.get(address, headers=h) for h in ({}, {"Range": "bytes=100-299"}))
    assert (part.status, part.body()) == (206, whole.body()[100:300])
    assert page.request.get("/p/ranges/images/999/thumbnail.jpg").status == 404

    assert impasto.json("doctor")["ok"]
    lines = [json.loads(line) for line in site.log.read_text().splitlines() if line.startswith("{")]
    assert "/sign-in/<str:secret>" in {line.get("route") for line in lines}
    # While the queues start, the probe that waits for them is rightly answered with 503.
    errors = {line["message"] for line in lines if line["levelname"] == "ERROR"}
    assert errors <= {"Service Unavailable: (no route)"}
    assert not list(site.homes.glob("*/files"))

import json
import signal
import subprocess
import sys
from contextlib import suppress
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psutil
import pytest

from tests.support import parts
from tests.support.pictures import ellipse_picture, extreme_points, save_pictures
from tests.support.site import Installation, eventually

BOX = (40, 30, 200, 150)


def browser():
    return build_opener(ProxyHandler({}), HTTPCookieProcessor())


def children_of(site):
    return psutil.Process(site.process.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL])
def test_no_child_outlives_the_command(tmp_path, stop_signal):
    with Installation.migrated(tmp_path).up() as site:
        eventually(lambda: len(children_of(site)) == 2)
        children = children_of(site)
        site.process.send_signal(stop_signal)
        assert site.process.wait() == (0 if stop_signal == signal.SIGINT else -stop_signal)
        eventually(lambda: not any(map(is_alive, children)))


def test_a_restart_resumes_and_folders_of_one_name_never_mix(tmp_path):
    impasto = Installation.migrated(tmp_path / "home")
    first, second = (save_pictures(tmp_path / name / "images", 1) for name in "ab")
    landings = []
    for folder in (first, second, first):
        with impasto.up(folder) as site:
            landings.append(urlsplit(browser().open(site.sign_in).url).path)
    assert landings == ["/p/images/", "/p/images-2/", "/p/images/"]


def test_a_second_up_on_one_home_is_refused(tmp_path):
    with Installation.migrated(tmp_path).up():
        assert "already running" in Installation(tmp_path).run("up", "--port", "0").stderr


@pytest.fixture(params=["embedded", "postgresql and redis"])
def impasto(request, tmp_path):
    if request.param == "embedded":
        yield Installation.migrated(tmp_path / "home")
        return
    with parts.new_database() as url:
        yield Installation(tmp_path / "home", DATABASE_URL=url, REDIS_URL=parts.redis_url())


def test_the_study_goes_on_after_every_child_is_killed(impasto, tmp_path):
    (tmp_path / "images").mkdir()
    ellipse_picture((320, 240), BOX).save(tmp_path / "images/a.png")
    (tmp_path / "study.toml").write_text('[outlines]\nmethod = "grabcut"\n[materials.wax]\n')
    impasto.json("ingest", "wax", tmp_path / "images", "--study", tmp_path / "study.toml")

    with impasto.up() as site:
        curator = browser()
        curator.open(site.sign_in)
        token = curator.open(f"{site.url}/p/wax/annotate").url.rpartition("/")[2]

        def post(path, body):
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            request = Request(f"{site.url}/api/work/{path}", json.dumps(body).encode(), headers)
            return json.loads(browser().open(request).read() or "null")

        def answer(stage, content):
            page = eventually(lambda: post("pages", {"stage": stage}))
            post(f"pages/{page['id']}/submit", {"answers": [{"position": 0, "content": content}]})

        answer("presence", {"present": True})
        for child in children_of(site):
            child.kill()
        answer("clicks", {"instances": [extreme_points(BOX)]})
        eventually(lambda: b'class="outline"' in curator.open(f"{site.url}/p/wax/").read())

    [region] = impasto.table("wax", "regions")
    assert (region["x1"], region["outline_method"]) == ("200.0", "grabcut")


def test_a_queue_has_a_process_only_once_it_has_work_and_is_well_before(tmp_path):
    impasto = Installation.migrated(tmp_path / "home", IMPASTO_SEARCH_INDEX="0")
    impasto.json("ingest", "wax", save_pictures(tmp_path / "images", 1))
    headers = {"Authorization": f"Bearer {impasto.json('token')['token']}"}

    def call(path, body=None):
        address = f"{site.url}/api/projects/wax/{path}"
        request = Request(address, body, headers | {"Content-Type": "application/json"})
        return json.load(browser().open(request))

    def is_well():
        with suppress(HTTPError):
            return browser().open(f"{site.url}/healthz/workers").status == 200

    def queues():
        return {
            it[-1] for it in map(psutil.Process.cmdline, children_of(site)) if "worker" in it[-2]
        }

    with impasto.up() as site:
        eventually(is_well)
        assert queues() == {"default"}
        job = call("exports", b'{"format": "csv"}')
        eventually(lambda: call(f"jobs/{job['id']}")["state"] == "done")
        assert queues() == {"default", "bulk"}


def test_a_worker_on_call_ends_when_it_has_been_idle(tmp_path):
    script = "from impasto.processes import child, roles; roles.IDLE_SECONDS = 1; "
    command = [sys.executable, "-c", script + "child.main('worker-on-call', 'bulk')"]
    environment = Installation.migrated(tmp_path).environment
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as worker:
        assert worker.wait(60) == 0

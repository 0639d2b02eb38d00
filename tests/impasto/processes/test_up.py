import json
import signal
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
        children = children_of(site)
        assert len(children) == 8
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

"""The real server, and clients that are slow, silent or rude."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from urllib.parse import urlsplit

import pytest

from tests.support.pictures import save_pictures
from tests.support.site import Installation

RELEASE = "/api/projects/study/releases/v1/dataset.zip"


class Site:
    def __init__(self, impasto, url):
        self.impasto, self.port = impasto, urlsplit(url).port
        self.member = impasto.json("token")["token"]

    def ask(self, path, body=None, *, token="", method=""):
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method or ("POST" if body else "GET"), path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def begin(self, sent):
        client = socket.socket()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.settimeout(60)
        client.connect(("127.0.0.1", self.port))
        client.sendall(sent.encode())
        return client

    def head(self, line, *headers):
        lines = f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {self.member}"
        return "\r\n".join([*lines, *headers, "", ""])

    def lease(self, token, chunked=False):
        def post(path, body):
            sent = json.dumps(body).encode()
            sent = iter([sent[:5], sent[5:]]) if chunked else sent
            return self.ask(f"/api/work/{path}", sent, token=token)[1]

        post("consent", {"version": 1})
        return json.loads(post("pages", {"stage": "presence"}))


def reply_to(client):
    reply = HTTPResponse(client)
    reply.begin()
    return reply


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    impasto = Installation.migrated(folder / "home")
    impasto.json("ingest", "study", save_pictures(folder / "pictures", 3))
    impasto.json("release", "study", "v1")
    # More than the sockets' buffers hold.
    [archive] = impasto.home.glob("files/**/dataset.zip")
    archive.write_bytes(os.urandom(24 * 2**20))
    with impasto.up() as running:
        site = Site(impasto, running.url)
        site.archive = archive.read_bytes()
        links = impasto.json("invite", "study", "A", "B", "--contact", "The lab")["links"]
        site.workers = [link.rpartition("/")[2] for link in links.values()]
        yield site


def test_a_newcomer_is_served_beside_stalled_downloads_and_unfinished_requests(site):
    half_sent = site.head("POST /api/work/pages", "Content-Length: 100") + "{"
    with ExitStack() as stack:
        downloads = [
            stack.enter_context(site.begin(site.head(f"GET {RELEASE}"))) for _ in range(30)
        ]
        replies = [reply_to(download) for download in downloads]
        for sent in ["", "GET / HT", half_sent] * 200:
            stack.enter_context(site.begin(sent))

        page = site.lease(site.workers[0])
        assert site.ask(page["items"][0]["thumbnail"])[0] == 200
        assert site.ask("/api/projects", token=site.member)[0] == 200
        assert replies[0].read() == site.archive


def test_a_body_may_come_in_chunks(site):
    assert site.lease(site.workers[0], chunked=True)["stage"] == "presence"


def test_a_long_body_is_refused_before_it_is_sent_unless_it_is_a_members_upload(site):
    long = f"Content-Length: {9 * 2**20}", "Expect: 100-continue"
    upload = site.head("POST /api/projects/study/uploads", *long)
    heads = upload, upload.replace(site.member, "wrong"), site.head("POST /api/work/pages", *long)
    with ExitStack() as stack:
        replies = [stack.enter_context(site.begin(head)).recv(12) for head in heads]
    assert replies == [b"HTTP/1.1 100", b"HTTP/1.1 413", b"HTTP/1.1 413"]
    assert site.ask("/api/work/pages", iter([bytes(2**20)] * 9))[0] == 413


def test_a_head_that_never_ends_is_cut_off(site):
    with site.begin("GET / HTTP/1.1\r\nX-Long: " + "a" * 2**16) as client:
        assert reply_to(client).status == 400


def test_pictures_asked_for_together_are_each_checked_as_things_stand(site):
    page = site.lease(site.workers[1])
    own = [item["thumbnail"] for item in page["items"]]
    own += [f"{page['media']}0/tiles/0/0_0.jpg"]
    others = site.lease(site.workers[0])["items"][0]["thumbnail"].split("/")[-2]
    forged = [own[0].replace(own[0].split("/")[-2], others), f"{page['media']}9/thumbnail.jpg"]

    def statuses():
        with ThreadPoolExecutor(12) as browser:
            return [status for status, _ in browser.map(site.ask, (own + forged) * 3)]

    assert statuses() == ([200] * len(own) + [404, 404]) * 3
    assert len({site.ask(path)[1] for path in own}) == len(own)

    report = json.dumps({"position": 0, "text": "Upsetting."})
    site.ask(f"/api/work/pages/{page['id']}/report", report, token=site.workers[1])
    assert statuses() == ([404] + [200] * (len(own) - 2) + [404, 404, 404]) * 3


def test_a_lost_picture_is_made_again(site):
    path, lost = f"{site.lease(site.workers[0])['media']}0/thumbnail.jpg", []
    for file in site.impasto.home.glob("files/derivatives/*/*/thumbnail.jpg"):
        lost.append((200, file.read_bytes()))
        file.unlink()
    assert site.ask(path) in lost

"""The storage and the importer against an S3 provider that answers with one status."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from botocore.exceptions import ClientError
from django.core.files.base import ContentFile
from django.core.management import call_command

from common.outages import is_outage
from curation.imports import background
from datasets.importers.sources.s3 import S3Importer
from datasets.storage.s3 import BucketStorage
from jobs.running import run_job
from tests.support.study import make_project


class Provider(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.headers += [name.lower() for name in self.headers]
        self.send_response_only(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD = do_PUT = do_DELETE = answer  # noqa: N815


@pytest.fixture
def provider(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.status, server.headers = 200, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "dummy")
        yield server
        server.shutdown()


@pytest.mark.parametrize(("status", "is_out"), [(500, True), (503, True), (403, False)])
def test_a_bucket_that_fails_on_its_side_is_an_outage(provider, status, is_out):
    storage, provider.status = BucketStorage(bucket_name="files"), status
    for use in (
        lambda: storage.save("a", ContentFile(b"a")),
        lambda: storage.exists("a"),
        lambda: storage.delete("a"),
        lambda: list(storage.blocks("a")),
        lambda: list(storage.names()),
    ):
        with pytest.raises(ClientError) as caught:
            use()
        assert is_outage(caught.value) == is_out


@pytest.mark.parametrize(("status", "state"), [(503, "running"), (403, "failed")])
def test_an_import_that_meets_an_outage_is_left_to_be_tried_again(
    transactional_db, provider, status, state
):
    provider.status = status
    job = background.continue_for_operator(make_project("solo", images=0), "s3://files/art")
    run_job(job.pk)
    job.refresh_from_db()
    assert job.state == state


def test_a_command_that_meets_an_outage_says_so_in_one_line(db, provider, capsys):
    provider.status = 503
    with pytest.raises(SystemExit):
        call_command("ingest", "art", "s3://files/art")
    assert "run the command again" in capsys.readouterr().err.splitlines()[-1]


def test_no_checksum_is_sent_or_asked_for_unless_it_is_required(provider):
    storage = BucketStorage(bucket_name="files")
    storage.save("a", ContentFile(b"a"))
    list(storage.blocks("a"))
    S3Importer("s3://files").client.get_object(Bucket="files", Key="a")
    assert "authorization" in provider.headers
    assert [name for name in provider.headers if "checksum" in name or "trailer" in name] == []

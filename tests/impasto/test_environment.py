import json
import os
import subprocess

import pytest
from kombu import Connection
from kombu.exceptions import OperationalError

from benchmarks import servers
from impasto import environment
from tests.support import parts
from tests.support.site import Installation


@pytest.fixture(scope="module")
def tls_redis(tmp_path_factory):
    """The port of a server whose certificate, signed by itself, is for 127.0.0.1 alone."""
    parts.require_programs("redis-server", "openssl")
    folder, port = tmp_path_factory.mktemp("redis"), servers.free_port()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    serve = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    files = ["--tls-key-file", key, "--tls-cert-file", certificate, "--dir", folder]
    with subprocess.Popen([*serve.split(), *files], stdout=subprocess.DEVNULL) as server:
        try:
            servers.wait_for("Redis", lambda: servers.is_listening(port))
            yield {"port": port, "certificate": certificate}
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        ("127.0.0.1:{port}/0", "self.signed"),
        ("127.0.0.1:{port}/0?ssl_cert_reqs=requierd", "self.signed"),
        ("localhost:{port}/0?ssl_ca_certs={certificate}", "Hostname mismatch"),
        ("127.0.0.1:{port}/0?ssl_ca_certs={certificate}", ""),
        ("127.0.0.1:{port}/0?ssl_cert_reqs=none", ""),
    ],
)
def test_a_redis_servers_certificate_and_name_are_checked(
    tls_redis, monkeypatch, address, complaint
):
    monkeypatch.setenv("REDIS_URL", f"rediss://{address.format(**tls_redis)}")
    with Connection(environment.redis_url()) as broker:
        if complaint:
            with pytest.raises(OperationalError, match=complaint):
                broker.ensure_connection(max_retries=0)
        else:
            assert broker.default_channel.client.ping()


def test_the_sites_own_broker_refuses_an_unknown_certificate(tls_redis, tmp_path):
    site = Installation(tmp_path, REDIS_URL="rediss://127.0.0.1:{port}/0".format(**tls_redis))
    connect = "from impasto.celery import app; app.connection().ensure_connection(max_retries=0)"
    assert "CERTIFICATE_VERIFY_FAILED" in site.run("shell", "-c", connect).stderr


@pytest.mark.parametrize("locked", [".", "secret-key.lock", "impasto.sqlite3"])
def test_a_read_only_home_is_one_line(tmp_path, locked):
    site = Installation(tmp_path)
    (tmp_path / "broker").mkdir()
    (tmp_path / locked).touch()
    (tmp_path / locked).chmod(0o500)
    command = site.command("link", "--json")
    if os.geteuid() == 0:
        # Or root would write there all the same.
        parts.require_programs("setpriv")
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    result = subprocess.run(command, env=site.environment, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert "Set IMPASTO_HOME to a writable folder" in line
    assert (result.returncode, json.loads(result.stdout)) == (1, {"error": line})

"""HTTPS on loopback for a browser: each name is passed on to a plain server of the test's own."""

import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def tls_front(folder, backends):
    """`backends` maps host names to loopback URLs, and may be filled in later.

    Yields Chromium's arguments. They send every name here, so the browser reaches nothing else.
    """
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.sni_callback = lambda connection, name, _: setattr(connection, "host_name", name)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError, KeyError), context.wrap_socket(self.request, True) as browser:
                target = urlsplit(backends[browser.host_name])
                with socket.create_connection((target.hostname, target.port)) as server:
                    _relay(browser, server)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as front:
        front.daemon_threads = True
        threading.Thread(target=front.serve_forever, daemon=True).start()
        port = front.server_address[1]
        yield [
            f"--host-resolver-rules=MAP * 127.0.0.1:{port}",
            "--ignore-certificate-errors",
            "--no-proxy-server",
        ]
        front.shutdown()


def _relay(browser, server):
    other = {browser: server, server: browser}
    while True:
        for source in [browser] if browser.pending() else select.select(other, [], [])[0]:
            if not (data := source.recv(65536)):
                return
            other[source].sendall(data)

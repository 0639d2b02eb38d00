"""A web host on loopback, which serves what a test gives it and records what it is asked."""

import io
import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit
from zlib import crc32

from PIL import Image


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def picture_for(name):
    """Plain, in a colour of its name's."""
    file = io.BytesIO()
    Image.new("RGB", (40, 30), tuple(crc32(name.encode()).to_bytes(4)[:3])).save(file, "PNG")
    return file.getvalue()


class Web:
    """`pages` maps a path to bytes, JSON, a Reply, or a function of the query that gives one.

    Any other path under /pictures/ is a picture.
    """

    def __init__(self, url):
        self.url, self.pages, self.delay_seconds = url, {}, 0
        self.is_blocking = lambda: False
        self.asked, self.times, self.hosts = [], [], []
        self.lock, self.open_now, self.most_open = threading.Lock(), 0, 0

    def reply_to(self, target, host):
        address = urlsplit(target)
        with self.lock:
            self.asked.append(address.path)
            self.times.append(time.monotonic())
            self.hosts.append(host)
            self.open_now += 1
            self.most_open = max(self.most_open, self.open_now)
        time.sleep(self.delay_seconds)
        with self.lock:
            self.open_now -= 1

        if self.is_blocking():
            return Reply(status=403)
        is_picture = address.path.startswith("/pictures/")
        page = self.pages.get(
            address.path, picture_for(address.path) if is_picture else Reply(status=404)
        )
        if callable(page):
            page = page(
                {k: v[0] for k, v in parse_qs(address.query, keep_blank_values=True).items()}
            )
        if isinstance(page, Reply):
            return page
        return Reply(page if isinstance(page, bytes) else json.dumps(page).encode())


def block_after(web, count, seconds):
    """As a firewall does: forbids everything for a while, once so many requests have come."""
    web.is_blocking = lambda: len(web.times) > count and web.times[-1] < web.times[count] + seconds


@contextmanager
def serving(host="127.0.0.1"):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = web.reply_to(self.path, self.headers["Host"])
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        # A client that has given up is part of some tests.
        server.handle_error = lambda *arguments: None
        web = Web(f"http://{host}:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield web
        finally:
            server.shutdown()

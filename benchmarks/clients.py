"""Calls to the API over HTTP, by a worker or a curator."""

import json
from http.client import HTTPConnection
from typing import Any

from benchmarks.servers import LOOPBACK


class Caller:
    def __init__(self, port: int, token: str, prefix: str = "/api/work/") -> None:
        self.prefix = prefix
        self.connection = HTTPConnection(LOOPBACK, port, timeout=60)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, path: str, body: object = None) -> tuple[int, Any]:
        """A GET if there is no body. Raises OSError or HTTPException if no reply comes."""
        try:
            sent = None if body is None else json.dumps(body).encode()
            self.connection.request(
                "POST" if sent else "GET", self.prefix + path, sent, self.headers
            )
            reply = self.connection.getresponse()
            content = reply.read()
        except BaseException:
            self.connection.close()
            raise
        is_json = reply.headers.get_content_type() == "application/json"
        return reply.status, json.loads(content) if is_json and content else content.decode()


def submission(contents: list[dict[str, Any]]) -> dict[str, Any]:
    answers = ({"position": at, "content": c, "seconds": 1} for at, c in enumerate(contents))
    return {"answers": list(answers)}

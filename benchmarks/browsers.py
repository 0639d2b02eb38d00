"""Workers' browsers, on asyncio's bare streams: a fuller client would take a core from the site."""

import asyncio
import json
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from benchmarks.servers import LOOPBACK

CONNECTIONS = 6
PATIENCE_SECONDS = 60
SLOW_BYTES_PER_SECOND = 30_000
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass
class Log:
    # In seconds, from when a connection is free.
    call_waits: list[float] = field(default_factory=list)
    picture_waits: list[float] = field(default_factory=list)
    picture_bytes: int = 0
    errors: Counter[str] = field(default_factory=Counter)


class Browser:
    """It keeps six connections open, and never fetches a picture twice."""

    def __init__(self, port: int, token: str, log: Log, *, is_slow: bool = False) -> None:
        self.port, self.token, self.log, self.is_slow = port, token, log, is_slow
        self.cached = set[str]()
        self._idle = asyncio.LifoQueue[Streams | None]()
        for _ in range(CONNECTIONS):
            self._idle.put_nowait(None)

    async def call(self, path: str, body: object = None) -> Any:
        content = await self._ask(f"/api/work/{path}", body, self.log.call_waits)
        return json.loads(content) if content else None

    async def fetch_pictures(self, page: dict[str, Any]) -> None:
        paths = {
            item.get("thumbnail") or f"{page['media']}{position}/thumbnail.jpg"
            for position, item in enumerate(page["items"])
        }
        new = paths - self.cached
        self.cached |= new
        fetched = await asyncio.gather(*(self._ask(it, None, self.log.picture_waits) for it in new))
        self.log.picture_bytes += sum(map(len, fetched))

    def close(self) -> None:
        while not self._idle.empty():
            if streams := self._idle.get_nowait():
                streams[1].close()

    async def _ask(self, path: str, body: object, waits: list[float]) -> bytes:
        """Empty if it failed."""
        streams, began, content = await self._idle.get(), time.perf_counter(), b""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                if not streams or streams[0].at_eof():
                    streams = await asyncio.open_connection(LOOPBACK, self.port)
                status, content = await self._exchange(streams, path, body)
            waits.append(time.perf_counter() - began)
            if self.is_slow:
                await asyncio.sleep(len(content) / SLOW_BYTES_PER_SECOND)
            if status >= 300:
                self.log.errors[str(status)], content = self.log.errors[str(status)] + 1, b""
        except (OSError, EOFError) as error:
            waits.append(time.perf_counter() - began)
            self.log.errors[type(error).__name__] += 1
            streams = None
        self._idle.put_nowait(streams)
        return content

    async def _exchange(self, streams: Streams, path: str, body: object) -> tuple[int, bytes]:
        (reader, writer), sent = streams, b"" if body is None else json.dumps(body).encode()
        writer.write(
            f"{'POST' if sent else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {self.token}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(sent)}\r\n\r\n".encode()
        )
        if self.is_slow and sent:
            await asyncio.sleep(len(sent) / SLOW_BYTES_PER_SECOND)
        writer.write(sent)
        head = await reader.readuntil(b"\r\n\r\n")
        length = LENGTH.search(head)
        return int(head[9:12]), await reader.readexactly(int(length[1]) if length else 0)

"""A response on its way out. A long one is read a block at a time, as its client takes it."""

import asyncio
from collections.abc import Iterator

from django.http.response import HttpResponseBase
from uvicorn._types import ASGIReceiveCallable, ASGISendCallable

from datasets.storage import BLOCK_BYTES
from impasto.server import lanes

Headers = list[tuple[bytes, bytes]]


class Reply:
    """Make it in a lane: it reads the first block, which for most responses is all."""

    def __init__(self, response: HttpResponseBase) -> None:
        self.status = response.status_code
        cookies = (("Set-Cookie", it.OutputString()) for it in response.cookies.values())
        self.headers = encoded([*response.items(), *cookies])
        self._response: HttpResponseBase | None = response
        self._parts: Iterator[bytes] = iter(response)
        self._first = self._read()

    async def send(self, receive: ASGIReceiveCallable, send: ASGISendCallable) -> None:
        if self._response is None:
            await send_whole(send, self.status, self.headers, self._first)
            return
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers})
        # The request has been read, so the next word from the client is that it has gone.
        gone = asyncio.ensure_future(receive())
        block, self._first = self._first, b""
        try:
            while self._response is not None and not gone.done():
                await send({"type": "http.response.body", "body": block, "more_body": True})
                block = await lanes.FILES.run(self._read)
            await send({"type": "http.response.body", "body": block})
        finally:
            gone.cancel()
            await lanes.FILES.run(self._close)

    def _read(self) -> bytes:
        """It closes the response at its end."""
        parts, size = [], 0
        for part in self._parts:
            parts.append(part)
            size += len(part)
            if size >= BLOCK_BYTES and self._response is not None and self._response.streaming:
                break
        else:
            self._close()
        return b"".join(parts)

    def _close(self) -> None:
        if (response := self._response) is not None:
            self._response = None
            response.close()


def encoded(headers: list[tuple[str, str]]) -> Headers:
    return [(name.encode(), value.encode("latin-1")) for name, value in headers]


async def send_whole(send: ASGISendCallable, status: int, headers: Headers, body: bytes) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})

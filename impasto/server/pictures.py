"""Workers' pictures, which are most of a crowd's requests, without Django's middleware.

Each is checked against the database when it is asked for. Those that are asked for while one check
runs share the next, so a crowd costs less for each picture than one worker does.
"""

import asyncio
import time
from contextlib import suppress

from django.core.files.storage import default_storage
from django.core.signals import request_started
from uvicorn._types import ASGISendCallable, HTTPScope

from annotation.workers import pictures
from annotation.workers.pictures import Asked
from datasets.images.files import read_file
from datasets.storage import store
from datasets.storage.local import LocalStorage
from impasto.server import lanes
from impasto.server.replies import encoded, send_whole
from impasto.web.logs import log_request

# Briefly, since a repair replaces a picture under its name.
KEPT_SECONDS, MOST_KEPT_BYTES = 20, 2**26

Waiting = list[tuple[Asked, asyncio.Future[str | None]]]


class Pictures:
    def __init__(self) -> None:
        self._waiting: Waiting = []
        self._checking: asyncio.Task[None] | None = None
        self._kept: dict[str, bytes] = {}
        self._kept_bytes, self._kept_until = 0, 0.0

    async def try_to_send(self, scope: HTTPScope, send: ASGISendCallable) -> bool:
        """False for anything out of the ordinary, which Django's view then refuses or reports."""
        began = time.perf_counter()
        asked = pictures.asked_at(scope["path"]) if scope["method"] == "GET" else None
        if not (asked and (stored_name := await self._check(asked))):
            return False
        if not (content := await self._content_of(stored_name)):
            return False
        headers = [*asked.headers.items(), ("Content-Length", str(len(content)))]
        await send_whole(send, 200, encoded(headers), content)
        log_request("GET", "/work/(a picture)", 200, began)
        return True

    async def _content_of(self, stored_name: str) -> bytes:
        if isinstance(default_storage, LocalStorage):
            # A small file comes sooner than a thread would take it up.
            with suppress(OSError):
                if content := b"".join(store.blocks(stored_name)):
                    return content
        # A crowd is asked about the same images at about the same time.
        if time.monotonic() > self._kept_until or self._kept_bytes > MOST_KEPT_BYTES:
            self._kept, self._kept_bytes, self._kept_until = {}, 0, time.monotonic() + KEPT_SECONDS
        if not (content := self._kept.get(stored_name, b"")):
            content = self._kept[stored_name] = await lanes.FILES.run(_read, stored_name)
            self._kept_bytes += len(content)
        return content

    def _check(self, asked: Asked) -> asyncio.Future[str | None]:
        answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((asked, answer))
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check_all())
        return answer

    async def _check_all(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            allowed = await lanes.PICTURE_CHECKS.run(_allowed, [asked for asked, _ in batch])
            for asked, answer in batch:
                if not answer.cancelled():
                    answer.set_result(allowed.get(asked))


def _allowed(batch: list[Asked]) -> dict[Asked, str]:
    try:
        request_started.send(sender=Pictures)
        return pictures.stored_names(batch)
    # The view meets it again, and reports it.
    except Exception:
        return {}


def _read(stored_name: str) -> bytes:
    try:
        return read_file(stored_name)
    except Exception:
        return b""

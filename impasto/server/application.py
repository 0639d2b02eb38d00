"""Gives Django a thread only from the last byte of a request to the first block of its reply.

Django's own ASGI handler starts a thread, and so a database connection, for each request.
"""

import asyncio
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO

from django.conf import settings
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.signals import request_started
from django.http import HttpRequest, HttpResponse
from uvicorn._types import ASGIReceiveCallable, ASGISendCallable, HTTPScope

from common.outages import is_outage
from impasto.server import lanes
from impasto.server.connections import QUIET_SECONDS
from impasto.server.pictures import Pictures
from impasto.server.replies import Reply
from impasto.web import limits, outages, refusal

BODY_BYTES_IN_MEMORY = 2**18


class TooLong(Exception):
    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes


class Application:
    def __init__(self, django: BaseHandler) -> None:
        self._django = django
        self._pictures = Pictures()

    async def __call__(
        self, scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        if await self._pictures.try_to_send(scope, send):
            return
        lane = lanes.lane_for(scope["path"])
        with SpooledTemporaryFile(BODY_BYTES_IN_MEMORY) as body:
            try:
                await _receive_body(scope, receive, body)
                reply = await lane.run(self._respond, scope, body)
            except ConnectionAbortedError:
                return
            except Exception as error:
                reply = await lane.run(_refuse, scope, error)
        await reply.send(receive, send)

    def _respond(self, scope: HTTPScope, body: IO[bytes]) -> Reply:
        length = body.tell()
        body.seek(0)
        request = _begin(scope, body)
        # A body that came in chunks states none.
        request.META["CONTENT_LENGTH"] = str(length)
        return Reply(self._django.get_response(request))


async def _receive_body(scope: HTTPScope, receive: ASGIReceiveCallable, body: IO[bytes]) -> None:
    stated = int(dict(scope["headers"]).get(b"content-length", 0))
    most, has_asked, has_more = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, False, True
    while True:
        if max(stated, body.tell()) > most and not has_asked:
            most, has_asked = await lanes.MEMBERS.run(_most_bytes, scope), True
        if max(stated, body.tell()) > most:
            raise TooLong(most)
        if not has_more:
            return
        async with asyncio.timeout(QUIET_SECONDS):
            message = await receive()
        if message["type"] != "http.request":
            raise ConnectionAbortedError
        body.write(message["body"])
        has_more = message["more_body"]


def _begin(scope: HTTPScope, body: IO[bytes]) -> HttpRequest:
    request_started.send(sender=Application, scope=scope)
    return ASGIRequest(scope, body)


def _most_bytes(scope: HTTPScope) -> int:
    request = _begin(scope, BytesIO())
    for middleware in SessionMiddleware, AuthenticationMiddleware:
        middleware(lambda request: HttpResponse()).process_request(request)
    return limits.most_body_bytes(request)


def _refuse(scope: HTTPScope, error: Exception) -> Reply:
    """For what goes wrong before Django has the request, or as its reply is first read."""
    request = ASGIRequest({**scope, "query_string": b""}, BytesIO())
    if isinstance(error, TooLong):
        return Reply(limits.too_long(request, error.most_bytes))
    if isinstance(error, TimeoutError):
        return Reply(refusal(request, 408, "The rest of the request did not come."))
    if isinstance(error, UnicodeDecodeError):
        return Reply(refusal(request, 400, "The address is not UTF-8."))
    if is_outage(error):
        return Reply(outages.try_again(request, error))
    raise error

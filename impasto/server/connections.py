"""Two limits that uvicorn's fast parser lacks: on a request's head, and on silence before it."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# Longer than a proxy keeps an idle connection, so that it never sends into a closing one.
QUIET_SECONDS = 130
MOST_HEAD_BYTES = 2**16


class Connection(HttpToolsProtocol):
    # None from the end of a request's head to the end of its body.
    _head_bytes: int | None = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_if_quiet()

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes and self._head_bytes > MOST_HEAD_BYTES:
            self.send_400_response("The request's address and headers are over 64 KB.")
        elif self.cycle is None or self.cycle.response_complete:
            self._close_if_quiet()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def _close_if_quiet(self) -> None:
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

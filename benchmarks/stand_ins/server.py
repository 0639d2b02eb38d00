"""A marketplace on loopback: the HTTP server, the clock and the faults that stand-ins share."""

import json
import random
import socket
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self, TypeVar
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]
Record = TypeVar("Record")

FAULTS = ("throttle", "error", "error_after", "lost", "dropped")
FAULTS_AFTER_THE_EFFECT = ("error_after", "lost")


@dataclass(frozen=True)
class Paid:
    """One movement of money, in pounds or dollars. The fee includes any VAT."""

    kind: str  # "reward" or "bonus"
    worker_id: str
    submission_id: str
    amount: Decimal
    fee: Decimal


class Unavailable(Exception):
    """The marketplace would not let a worker do this."""


class Refusal(Exception):
    """A request that the marketplace answers with a 4xx."""

    def __init__(self, detail: Any, *, status: int = 400, code: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.code = code


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes


@dataclass
class Reply:
    status: int
    body: bytes = b""
    content_type: str = "application/json"


def json_reply(status: int, document: object, content_type: str = "application/json") -> Reply:
    return Reply(status, json.dumps(document).encode(), content_type)


def html_reply(status: int, markup: str) -> Reply:
    page = f'<!doctype html><html lang="en"><title>Marketplace</title>{markup}</html>'
    return Reply(status, page.encode(), "text/html; charset=utf-8")


def notice(status: int, text: str) -> Reply:
    return html_reply(status, f"<h1>{escape(text)}</h1>")


class StandIn:
    """Serves `url` inside a `with` block.

    `balance` is all the money left, held or not: it falls by exactly what `payments` lists.
    """

    # Operations that a worker's browser calls; random faults spare them.
    pages: tuple[str, ...] = ()

    def __init__(self, balance: Decimal) -> None:
        self.url = ""
        self.lock = threading.RLock()
        self.calls: list[str] = []
        self.refusals: list[tuple[str, str]] = []
        # The faults that calls have met, each with its operation.
        self.faults: list[tuple[str, str]] = []
        self.on_call: Callable[[str, str], None] | None = None
        self.balance = balance
        self.payments: list[Paid] = []
        self._clock_offset = timedelta()
        self._planned_faults: dict[str, deque[str]] = defaultdict(deque)
        self._fault_rate = 0.0
        self._dice = random.Random()

    def __enter__(self) -> Self:
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.stop()
        # A client would take a bug in here for a dropped connection, retry, and hide it.
        if self._server.crashes:
            raise self._server.crashes[0]

    @property
    def available(self) -> Decimal:
        with self.lock:
            return self.balance - self.held

    def now(self) -> datetime:
        return datetime.now(UTC) + self._clock_offset

    def advance(self, duration: timedelta) -> None:
        with self.lock:
            self._clock_offset += duration
            self._catch_up()

    def fail_next(self, operation: str, fault: str, times: int = 1) -> None:
        if fault not in FAULTS:
            raise ValueError(f"{fault!r} is not one of {FAULTS}")
        with self.lock:
            self._planned_faults[operation].extend([fault] * times)

    def fail_at_random(self, rate: float, seed: int = 0) -> None:
        with self.lock:
            self._fault_rate = rate
            self._dice = random.Random(seed)

    def answer(self, request: Request) -> Reply | None:
        """The reply, or None to close the connection without one."""
        operation = self._operation(request)
        with self.lock:
            self.calls.append(operation)
            if fault := self._draw_fault(operation):
                self.faults.append((operation, fault))
        self._announce(operation, "before")
        reply = None
        if fault is None or fault in FAULTS_AFTER_THE_EFFECT:
            reply = self._attempt(operation, request)
        self._announce(operation, "after")

        if fault is None:
            return reply
        if fault in ("lost", "dropped"):
            return None
        if operation in self.pages:
            return notice(429 if fault == "throttle" else 500, "Something went wrong")
        return self._throttled() if fault == "throttle" else self._broken()

    def _draw_fault(self, operation: str) -> str | None:
        if self._planned_faults[operation]:
            return self._planned_faults[operation].popleft()
        if operation not in self.pages and self._dice.random() < self._fault_rate:
            return self._dice.choice(FAULTS)
        return None

    def _announce(self, operation: str, phase: str) -> None:
        if hook := self.on_call:
            hook(operation, phase)

    def _attempt(self, operation: str, request: Request) -> Reply:
        with self.lock:
            self._catch_up()
            try:
                return self._perform(operation, request)
            except Refusal as refusal:
                self.refusals.append((operation, str(refusal)))
                if operation in self.pages:
                    return notice(refusal.status, str(refusal))
                return self._refused(operation, refusal)

    def _pay(self, payment: Paid) -> None:
        self.balance -= payment.amount + payment.fee
        self.payments.append(payment)

    # What each marketplace supplies.

    @property
    def held(self) -> Decimal:
        """The part of the balance that is promised to work on offer or awaiting a decision."""
        raise NotImplementedError

    def _catch_up(self) -> None:
        """Do whatever the passing of time does."""
        raise NotImplementedError

    def _operation(self, request: Request) -> str:
        raise NotImplementedError

    def _perform(self, operation: str, request: Request) -> Reply:
        raise NotImplementedError

    def _refused(self, operation: str, refusal: Refusal) -> Reply:
        raise NotImplementedError

    def _throttled(self) -> Reply:
        raise NotImplementedError

    def _broken(self) -> Reply:
        raise NotImplementedError


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, stand_in: StandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in
        self.crashes: list[BaseException] = []
        self.connections: set[socket.socket] = set()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        self.connections.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A broken connection is only a client that was killed.
        if (error := sys.exception()) and not isinstance(error, ConnectionError):
            self.crashes.append(error)

    def stop(self) -> None:
        self.shutdown()
        # Kept-alive connections would otherwise go on being answered.
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        target = urlsplit(self.path)
        if len(body) < length:  # The client died while sending.
            reply = None
        elif target.path == "/favicon.ico":
            reply = Reply(204)
        else:
            query = dict(parse_qsl(target.query))
            request = Request(self.command, target.path, query, self.headers, body)
            reply = self.server.stand_in.answer(request)

        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve  # noqa: N815

    def log_message(self, *arguments: Any) -> None:
        pass

"""Fetches an address into a file, within limits of time and size."""

import re
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import IO, Any

import httpx2
from django.conf import settings

from common.errors import Refusal
from common.text_files import parse_json, read_text
from datasets.images.pixels import MAX_FILE_BYTES
from datasets.importers.web.hosts import Host
from datasets.importers.web.private_networks import Network, permitted_addresses

TIMEOUT = httpx2.Timeout(60, connect=10)
MAX_SECONDS = 30 * 60
MAX_REDIRECTS = 5
MAX_DOCUMENT_BYTES = 2**28
RETRY_PAUSES_SECONDS = (1, 3, 9)
# The Met blocks for 30 seconds or more.
BLOCK_PAUSES_SECONDS = (35, 60, 90)
WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
FORBIDDEN = 403
DENIED = (401, FORBIDDEN, 451)
WEB_PAGE = re.compile(rb"\s*<(!doctype )?html", re.IGNORECASE)


class NotThere(Refusal):
    """The host answered, and will not give it."""

    def __init__(self, message: str, status: int, host: Host) -> None:
        super().__init__(message)
        self.status, self.host = status, host


class _Busy(Exception):
    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        self.cause, self.retry_after = cause, retry_after


class _Blocked(Exception):
    """The host forbids everything for a while, as a firewall does after many quick requests."""

    def __init__(self, asked_at: float) -> None:
        self.asked_at = asked_at


@dataclass(frozen=True)
class _Wanted:
    file: IO[bytes]
    max_bytes: int
    is_open_to_all: bool = False


class Fetcher:
    """One import's downloads, from any number of threads.

    With `allowed`, it reaches only public addresses and those networks, and uses no proxy.
    """

    def __init__(self, allowed: Sequence[Network] | None = None) -> None:
        self.allowed, self.stopping, self.lock = allowed, threading.Event(), threading.Lock()
        # A client for each, so that no connection that was verified for one name serves another.
        self.hosts: dict[str, tuple[Host, httpx2.Client]] = {}

    def stop(self) -> None:
        self.stopping.set()

    def close(self) -> None:
        self.stop()
        for _, client in self.hosts.values():
            client.close()

    def json(self, url: str, *, is_open_to_all: bool = False) -> Any:
        """Of an address that is open to all, a 403 can only mean that we are blocked."""
        with tempfile.NamedTemporaryFile() as file:
            self._follow(url, _Wanted(file, MAX_DOCUMENT_BYTES, is_open_to_all))
            text = read_text(Path(file.name), max_bytes=MAX_DOCUMENT_BYTES, name=url)
            return parse_json(text, url)

    @contextmanager
    def download(self, urls: Sequence[str], max_bytes: int = MAX_FILE_BYTES) -> Iterator[Path]:
        with tempfile.NamedTemporaryFile() as file:
            self._first_of(urls, _Wanted(file, max_bytes))
            yield Path(file.name)

    @contextmanager
    def image(self, urls: Sequence[str]) -> Iterator[Path]:
        """As `download`, but a host that denies every image is soon left alone."""
        with tempfile.NamedTemporaryFile() as file:
            try:
                host = self._first_of(urls, _Wanted(file, MAX_FILE_BYTES))
            except NotThere as error:
                if error.status in DENIED:
                    error.host.note_denial(f"answered {error.status}")
                raise
            file.seek(0)
            if WEB_PAGE.match(file.read(1000)):
                host.note_denial("sent a web page")
                raise Refusal(f"{host.name} sent a web page, not an image.")
            host.has_given_an_image = True
            yield Path(file.name)

    def _first_of(self, urls: Sequence[str], wanted: _Wanted) -> Host:
        """Saves the first of these that is there."""
        for url in urls[:-1]:
            with suppress(NotThere):
                return self._follow(url, wanted)
        return self._follow(urls[-1], wanted)

    def _follow(self, address: str, wanted: _Wanted) -> Host:
        """Returns the host that gave it in the end."""
        try:
            url = httpx2.URL(address)
            for _ in range(MAX_REDIRECTS + 1):
                if url.scheme not in ("http", "https") or not url.host:
                    raise Refusal(f"{str(url)[:200]} is not an http or https address.")
                if (location := self._with_retries(url, wanted)) is None:
                    return self._host(url.host)[0]
                url = url.join(location)
        except (httpx2.InvalidURL, UnicodeError, OverflowError) as error:
            raise Refusal(f"{address[:200]} is not a valid address ({error}).") from error
        raise Refusal(f"{address[:200]} redirects more than {MAX_REDIRECTS} times.")

    def _with_retries(self, url: httpx2.URL, wanted: _Wanted) -> str | None:
        """Returns where it redirects to, if it does."""
        host, _ = self._host(url.host)
        pauses = zip((*RETRY_PAUSES_SECONDS, 0), (*BLOCK_PAUSES_SECONDS, 0), strict=True)
        for pause, block_pause in pauses:
            try:
                location = self._try(url, wanted)
                host.note(has_failed=False)
                return location
            except _Blocked as blocked:
                cause = "answered 403 Forbidden even after long pauses"
                if block_pause:
                    host.back_off(block_pause, blocked.asked_at)
            except _Busy as busy:
                cause = busy.cause
                if busy.retry_after is None:
                    self.stopping.wait(pause)
                else:
                    host.pause(busy.retry_after)
            except httpx2.RequestError as error:
                is_slow = isinstance(error, httpx2.TimeoutException)
                cause = "did not answer in time" if is_slow else f"could not be read ({error})"
                self.stopping.wait(pause)
        host.note(has_failed=True)
        raise Refusal(f"{url.host} {cause}, in {len(RETRY_PAUSES_SECONDS) + 1} tries.")

    def _try(self, url: httpx2.URL, wanted: _Wanted, *, is_recheck: bool = False) -> str | None:
        host, client = self._host(url.host)
        with host.turn() as asked_at, closing(self._send(client, url)) as response:
            if response.has_redirect_location:
                return response.headers["Location"]
            if (status := response.status_code) == 200:
                self._save(response, host, wanted)
                host.proven = str(url)
                return None
        answered = f"answered {status} {response.reason_phrase}".strip()
        if status in WORTH_RETRYING:
            raise _Busy(answered, _retry_after(response.headers.get("Retry-After", "")))
        if status == FORBIDDEN and not is_recheck:
            if wanted.is_open_to_all or (host.proven and self._forbids(host, client, host.proven)):
                raise _Blocked(asked_at)
            if host.proven:
                # It gives what it gave before, so this is about one file; or a block just ended.
                return self._try(url, wanted, is_recheck=True)
        raise NotThere(f"{url.host} {answered} for {url.path[:200]}.", status, host)

    def _forbids(self, host: Host, client: httpx2.Client, url: str) -> bool:
        with host.turn(), closing(self._send(client, httpx2.URL(url))) as response:
            return response.status_code == FORBIDDEN

    def _host(self, name: str) -> tuple[Host, httpx2.Client]:
        with self.lock:
            if name not in self.hosts:
                # Unpacking a reply would let it past the limit on size before that is checked.
                headers = {"User-Agent": settings.IMPASTO_USER_AGENT, "Accept-Encoding": "identity"}
                transport = None if self.allowed is None else httpx2.HTTPTransport()
                client = httpx2.Client(headers=headers, timeout=TIMEOUT, transport=transport)
                self.hosts[name] = Host(name, self.stopping), client
            return self.hosts[name]

    def _send(self, client: httpx2.Client, url: httpx2.URL) -> httpx2.Response:
        if self.allowed is None:
            return client.send(client.build_request("GET", url), stream=True)
        name = url.raw_host.decode()
        addresses = permitted_addresses(name, self.allowed)
        for address in addresses:
            request = client.build_request(
                "GET",
                url.copy_with(host=address),
                headers={"Host": url.netloc.decode()},
                extensions={"sni_hostname": name},
            )
            try:
                return client.send(request, stream=True)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if address == addresses[-1]:
                    raise
        raise _Busy("has no address")

    def _save(self, response: httpx2.Response, host: Host, wanted: _Wanted) -> None:
        file, max_bytes = wanted.file, wanted.max_bytes
        too_large = Refusal(f"It is over the limit of {max_bytes // 2**20:,} MB.")
        if int(response.headers.get("Content-Length", 0)) > max_bytes:
            raise too_large
        deadline = time.monotonic() + MAX_SECONDS
        file.seek(0)
        file.truncate()
        for block in response.iter_bytes():
            if file.tell() + len(block) > max_bytes:
                raise too_large
            if time.monotonic() > deadline or self.stopping.is_set():
                raise Refusal(f"{host.name} took over {MAX_SECONDS // 60} minutes to send it.")
            file.write(block)
        file.flush()


def _retry_after(header: str) -> float | None:
    """It is a number of seconds, or a date."""
    if header.strip().isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return max(0, mktime_tz(date) - time.time()) if date else None

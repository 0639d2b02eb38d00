"""Fetches an address into a file, within limits of time and size."""

import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import IO, Any

import httpx2
from django.conf import settings

from datasets.importers.web.addresses import Network, permitted_addresses
from datasets.importers.web.hosts import Host
from datasets.pixels import MAX_FILE_BYTES
from datasets.text_files import parse_json, read_text
from jobs.errors import Refusal

TIMEOUT = httpx2.Timeout(60, connect=10)
MAX_SECONDS = 30 * 60
MAX_REDIRECTS = 5
MAX_DOCUMENT_BYTES = 2**28
RETRY_PAUSES_SECONDS = (1, 3, 9)
WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


class NotThere(Refusal):
    """The host answered, and will not give it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _Busy(Exception):
    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        self.cause, self.retry_after = cause, retry_after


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

    def json(self, url: str) -> Any:
        with self.download([url], MAX_DOCUMENT_BYTES) as path:
            return parse_json(read_text(path, max_bytes=MAX_DOCUMENT_BYTES, name=url), url)

    @contextmanager
    def download(self, urls: Sequence[str], max_bytes: int = MAX_FILE_BYTES) -> Iterator[Path]:
        """The first of these that is there."""
        with tempfile.NamedTemporaryFile() as file:
            for url in urls:
                try:
                    self._follow(url, file, max_bytes)
                    break
                except NotThere:
                    if url == urls[-1]:
                        raise
            file.flush()
            yield Path(file.name)

    def _follow(self, address: str, file: IO[bytes], max_bytes: int) -> None:
        try:
            url = httpx2.URL(address)
            for _ in range(MAX_REDIRECTS + 1):
                if url.scheme not in ("http", "https") or not url.host:
                    raise Refusal(f"{str(url)[:200]} is not an http or https address.")
                if (location := self._with_retries(url, file, max_bytes)) is None:
                    return
                url = url.join(location)
        except (httpx2.InvalidURL, UnicodeError, OverflowError) as error:
            raise Refusal(f"{address[:200]} is not a valid address ({error}).") from error
        raise Refusal(f"{address[:200]} redirects more than {MAX_REDIRECTS} times.")

    def _with_retries(self, url: httpx2.URL, file: IO[bytes], max_bytes: int) -> str | None:
        """Returns where it redirects to, if it does."""
        host, client = self._host(url.host)
        for pause in (*RETRY_PAUSES_SECONDS, 0):
            try:
                with host.turn(), closing(self._send(client, url)) as response:
                    location = self._save(response, url, file, max_bytes)
                host.note(has_failed=False)
                return location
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

    def _save(
        self, response: httpx2.Response, url: httpx2.URL, file: IO[bytes], max_bytes: int
    ) -> str | None:
        answered = f"answered {response.status_code} {response.reason_phrase}".strip()
        if response.has_redirect_location:
            return response.headers["Location"]
        if response.status_code in WORTH_RETRYING:
            raise _Busy(answered, _retry_after(response.headers.get("Retry-After", "")))
        if response.status_code != 200:
            raise NotThere(f"{url.host} {answered} for {url.path[:200]}.", response.status_code)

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
                raise Refusal(f"{url.host} took over {MAX_SECONDS // 60} minutes to send it.")
            file.write(block)
        return None


def _retry_after(header: str) -> float | None:
    """It is a number of seconds, or a date."""
    if header.strip().isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return max(0, mktime_tz(date) - time.time()) if date else None

"""A presence page with its real pictures, and a newcomer's wait beside clients that stall."""

import asyncio
import json
import resource
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from http.cookiejar import CookieJar
from statistics import median
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks import sites
from benchmarks.browsers import Browser, Log
from benchmarks.clients import submission
from benchmarks.servers import LOOPBACK
from benchmarks.versions.homes import Home

PAGES, STALLED_DOWNLOADS, IDLE_CONNECTIONS = 12, 50, 2000
NEWCOMERS_PATIENCE_SECONDS = 10


def measure_serving(home: Home) -> Iterator[tuple[str, float]]:
    """The home holds the project `paintings`."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    home.run("release", "paintings", "v1")
    with home.up(probe="/healthz/workers") as site, ExitStack() as held:
        token, cookie = _sign_in(home, site)
        taken = [asyncio.run(_one_page(site.port, token)) for _ in range(PAGES)]
        yield "A presence page of 40 with its pictures, seconds", median(it[0] for it in taken)
        yield "Its pictures, MB", median(it[1] for it in taken) / 1e6

        download = (
            "GET /api/projects/paintings/releases/v1/dataset.zip HTTP/1.1\r\n"
            f"Host: localhost\r\nCookie: {cookie}\r\n\r\n"
        )
        for sent in [download] * STALLED_DOWNLOADS + [""] * IDLE_CONNECTIONS:
            client = held.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(1 if sent else 0)
            client.connect_ex((LOOPBACK, site.port))
            if sent:
                client.sendall(sent.encode())
        time.sleep(1)
        waited = asyncio.run(_newcomer(site.port, token))
        yield "That page, beside 50 stalled downloads and 2,000 idle connections, seconds", waited


def _sign_in(home: Home, site: sites.Site) -> tuple[str, str]:
    """The operator's token as a worker, and their cookies."""
    command = sites.impasto("link", "--json", checkout=home.checkout)
    printed = subprocess.run(command, env=site.environment, capture_output=True, check=True).stdout
    link = next(it for it in json.loads(printed).values() if "/sign-in/" in it)
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(cookies := CookieJar()))
    opener.open(link)
    token = opener.open(f"{site.url}/p/paintings/annotate").url.rpartition("/")[2]
    return token, "; ".join(f"{it.name}={it.value}" for it in cookies)


async def _one_page(port: int, token: str) -> tuple[float, int]:
    """With an empty cache."""
    browser, began = Browser(port, token, log := Log()), time.perf_counter()
    page = await browser.call("pages", {"stage": "presence"})
    await browser.fetch_pictures(page)
    votes = submission([{"present": False}] * len(page["items"]))
    await browser.call(f"pages/{page['id']}/submit", votes)
    seconds = time.perf_counter() - began
    browser.close()
    assert not log.errors, log.errors
    return seconds, log.picture_bytes


async def _newcomer(port: int, token: str) -> float:
    try:
        return (await asyncio.wait_for(_one_page(port, token), NEWCOMERS_PATIENCE_SECONDS))[0]
    except TimeoutError:
        return float("inf")

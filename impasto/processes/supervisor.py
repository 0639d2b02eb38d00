"""Runs the site's processes as children, and restarts any that dies."""

import logging
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection

from django.conf import settings
from filelock import FileLock, Timeout

from common import model_service
from common.errors import Refusal
from impasto.processes.roles import child_environment

logger = logging.getLogger(__name__)

RESTART_PAUSE_SECONDS = 2
STARTUP_SECONDS = 120


class Child:
    def __init__(self, *arguments: str, pass_fds: tuple[int, ...] = ()) -> None:
        self.arguments = arguments
        self.pass_fds = pass_fds
        self.start()

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "impasto.processes.child", *self.arguments],
            env=child_environment(),
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            pass_fds=self.pass_fds,
            # Ctrl-C goes to the supervisor alone, which then stops everyone. Not a session of its
            # own, since Linux shares the cores equally between sessions, whatever their niceness.
            process_group=0,
        )

    def restart_if_dead(self) -> None:
        status = self.process.poll()
        if status is not None and time.monotonic() - self.started_at > RESTART_PAUSE_SECONDS:
            logger.warning("%s ended with status %s; restarting", " ".join(self.arguments), status)
            self.stop()
            self.start()

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


class Site:
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        # The socket outlives the web child, so requests wait through its restart.
        self.children = [
            Child("web", str(listener.fileno()), pass_fds=(listener.fileno(),)),
            *(Child("worker", queue) for queue in settings.QUEUES),
            Child("beat"),
            Child("models"),
        ]

    def wait_until_healthy(self) -> None:
        host, port = self.listener.getsockname()[:2]
        probe = HTTPConnection(host, port, timeout=STARTUP_SECONDS)
        try:
            probe.request("GET", "/healthz", headers={"Host": "localhost"})
            healthy = probe.getresponse().status == 200
        except OSError:
            healthy = False
        finally:
            probe.close()
        if not healthy:
            raise Refusal("The web server did not start. Its error is printed above.")

    def supervise(self) -> None:
        while True:
            time.sleep(0.25)
            for child in self.children:
                child.restart_if_dead()


@contextmanager
def running_site(listener: socket.socket) -> Iterator[Site]:
    site = Site(listener)
    try:
        yield site
    finally:
        for child in site.children:
            child.stop()
        model_service.address_file().unlink(missing_ok=True)


@contextmanager
def sole_supervisor() -> Iterator[None]:
    """The file broker allows one consumer per queue, hence one `up` per home."""
    try:
        lock = FileLock(settings.IMPASTO_HOME / "up.lock").acquire(timeout=0)
    except Timeout:
        raise Refusal(
            f"Impasto is already running on {settings.IMPASTO_HOME}. "
            "Use `impasto link` to sign in, or `impasto ingest` to add images."
        ) from None
    with lock:
        yield


def is_running() -> bool:
    try:
        with sole_supervisor():
            return False
    except Refusal:
        return True


def listen(host: str, ports: range, *, option: str = "--port") -> socket.socket:
    """On the first of the ports that is free."""
    for port in ports:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            return socket.create_server((host, port), family=family, backlog=1024)
        except (OSError, OverflowError) as error:
            cause = str(error).partition(" (while")[0]
    raise Refusal(f"Cannot listen on {host}:{ports[0]} ({cause}). Choose another with {option}.")


def listen_at(bind: str) -> socket.socket:
    host, _, port = bind.rpartition(":")
    if not host or not port.isdecimal():
        raise Refusal("--bind takes a host and a port, like 127.0.0.1:8001.")
    return listen(host.strip("[]"), range(int(port), int(port) + 1), option="--bind")

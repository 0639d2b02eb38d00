"""Runs the site's processes as children: each when it is wanted, and again if it dies."""

import logging
import math
import select
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

from common import model_packages, model_service
from common.errors import Refusal
from impasto.processes.roles import NICENESS, child_environment, schedule
from jobs.pulses import BEAT, start_pulse

logger = logging.getLogger(__name__)

# Each of these has a process only while it has work, and for a while after.
ON_CALL = ("bulk", "market", "infer", "train")
TEND_SECONDS = 0.1
RESTART_PAUSE_SECONDS = 2
STARTUP_SECONDS = 120


class Child:
    def __init__(
        self,
        *arguments: str,
        listener: socket.socket | None = None,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        """A listener outlives the child, so calls wait through its start."""
        self.pass_fds = (listener.fileno(),) if listener else ()
        self.arguments, self.is_wanted = (*arguments, *map(str, self.pass_fds)), is_wanted
        self.process: subprocess.Popen[bytes] | None = None
        self.started_at = -math.inf

    def tend(self) -> None:
        if self.process and (status := self.process.poll()) is not None:
            if status:
                logger.warning("%s ended with status %s", " ".join(self.arguments), status)
            self.stop()
        has_paused = time.monotonic() - self.started_at > RESTART_PAUSE_SECONDS
        if not self.process and has_paused and self.is_wanted():
            self._start()

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def _start(self) -> None:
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


class Site:
    def __init__(self, listener: socket.socket, for_models: socket.socket) -> None:
        self.listener, self.web = listener, Child("web", listener=listener)
        # Only the file broker shows cheaply that a message is waiting.
        self.on_call = {
            queue: Child("worker-on-call", queue, is_wanted=partial(_has_work, queue))
            for queue in ON_CALL
            if not settings.REDIS_URL
        }
        self.children = [
            self.web,
            *(Child("worker", queue) for queue in settings.QUEUES if queue not in self.on_call),
            *self.on_call.values(),
            Child("models", listener=for_models, is_wanted=partial(_is_called, for_models)),
        ]

    def wait_until_healthy(self) -> None:
        """The web server starts alone, so that it has the cores."""
        self.web.tend()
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
        """The scheduler is a thread of this process, which spares another's memory."""
        threading.Thread(target=schedule, daemon=True).start()
        start_pulse(lambda: [BEAT, *self._resting_queues()])
        while True:
            for child in self.children:
                child.tend()
            time.sleep(TEND_SECONDS)

    def _resting_queues(self) -> list[str]:
        return [name for name, it in self.on_call.items() if not (it.process or it.is_wanted())]


def _has_work(queue: str) -> bool:
    if queue in NICENESS and model_packages.are_arriving():
        return False
    return any(Path(settings.IMPASTO_HOME, "broker").glob(f"*.{queue}.msg"))


def _is_called(listener: socket.socket) -> bool:
    return bool(select.select([listener], [], [], 0)[0])


@contextmanager
def running_site(listener: socket.socket) -> Iterator[Site]:
    site = Site(listener, for_models := listen_for_models())
    try:
        yield site
    finally:
        for child in site.children:
            child.stop()
        model_service.address_file().unlink(missing_ok=True)
        for_models.close()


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


def listen_for_models() -> socket.socket:
    """On a free port of loopback, which the rest of this home is told."""
    listener = socket.create_server(("127.0.0.1", 0))
    model_service.address_file().write_text("{}:{}".format(*listener.getsockname()))
    return listener


def listen_at(bind: str) -> socket.socket:
    host, _, port = bind.rpartition(":")
    if not host or not port.isdecimal():
        raise Refusal("--bind takes a host and a port, like 127.0.0.1:8001.")
    return listen(host.strip("[]"), range(int(port), int(port) + 1), option="--bind")

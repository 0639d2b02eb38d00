"""A running site, in either set-up, as its real processes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil

from benchmarks.servers import LOOPBACK, free_port, kill_with_children, wait_for
from impasto import APPS_ROOT

QUEUES = ("default", "bulk", "market", "infer", "train")
ROLES = ("web", *QUEUES, "beat", "models")


def impasto(*arguments: object, checkout: Path = APPS_ROOT) -> list[str]:
    return [sys.executable, str(checkout / "manage.py"), *map(str, arguments)]


class Site:
    def __init__(
        self, environment: Mapping[str, str], log: Path, checkout: Path = APPS_ROOT
    ) -> None:
        self.port, self.log, self.checkout = free_port(), log, checkout
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.environment = {**os.environ, "IMPASTO_URL": self.url, **environment}
        self.started: dict[str, subprocess.Popen[bytes]] = {}

    def spawn(self, name: str, *arguments: object, **environment: str) -> None:
        # Through a pipe, since a process whose quota is full could not write to the file.
        with self.log.open("ab") as log:
            copier = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log)
        self.started[name] = subprocess.Popen(
            impasto(*arguments, checkout=self.checkout),
            env=self.environment | environment,
            stdout=copier.stdin,
            stderr=copier.stdin,
        )
        assert copier.stdin
        copier.stdin.close()

    def processes(self) -> list[psutil.Process]:
        found = []
        for started in self.started.values():
            with suppress(psutil.NoSuchProcess):
                found += [root := psutil.Process(started.pid), *root.children(recursive=True)]
        return found

    def is_well(self, probe: str = "/healthz/workers") -> bool:
        with suppress(OSError):
            connection = HTTPConnection(LOOPBACK, self.port, timeout=30)
            connection.request("GET", probe)
            return connection.getresponse().status == 200
        return False

    def kill(self, role: str) -> bool:
        """With kill -9. Returns whether it was running. It is started again, as it would be."""
        raise NotImplementedError

    def revive(self) -> None:
        """Start whatever has ended."""

    def stop(self) -> None:
        for started in self.started.values():
            if started.poll() is None:
                kill_with_children(started.pid)
                started.wait()


class Embedded(Site):
    def process_of(self, role: str) -> psutil.Process | None:
        for process in self.processes():
            with suppress(psutil.Error):
                if {"impasto.processes.child", role} <= {*process.cmdline()}:
                    return process
        return None

    def kill(self, role: str) -> bool:
        with suppress(psutil.Error):
            if process := self.process_of(role):
                process.kill()
                return True
        return False


class Deployed(Site):
    """Each process has a home of its own, so they share no disk."""

    def __init__(
        self, environment: Mapping[str, str], log: Path, homes: Path, web_processes: int
    ) -> None:
        super().__init__(environment, log)
        self.homes, models = homes, f"{LOOPBACK}:{free_port()}"
        self.environment["IMPASTO_MODEL_SERVICE"] = models
        self.commands: dict[str, tuple[object, ...]] = {
            "web": ("serve", f"--bind={LOOPBACK}:{self.port}", f"--processes={web_processes}"),
            **{queue: ("worker", queue) for queue in QUEUES},
            "beat": ("beat",),
            "models": ("models", f"--bind={models}"),
        }

    def kill(self, role: str) -> bool:
        if was_running := self.started[role].poll() is None:
            kill_with_children(self.started[role].pid)
            self.started[role].wait()
        self.revive()
        return was_running

    def revive(self) -> None:
        for role, command in self.commands.items():
            if role not in self.started or self.started[role].poll() is not None:
                self.spawn(role, *command, IMPASTO_HOME=str(self.homes / role))


@contextmanager
def embedded(
    environment: Mapping[str, str],
    log: Path,
    *,
    checkout: Path = APPS_ROOT,
    probe: str = "/healthz/workers",
) -> Iterator[Embedded]:
    site = Embedded(environment, log, checkout)
    with ExitStack() as stack:
        stack.callback(site.stop)
        site.spawn("up", "up", "--port", site.port)
        wait_for("the site", lambda: site.is_well(probe))
        yield site


@contextmanager
def deployed(
    environment: Mapping[str, str], log: Path, *, web_processes: int = 1, files: Path | None = None
) -> Iterator[Site]:
    """With `files`, the web server has that folder in place of a bucket."""
    with tempfile.TemporaryDirectory() as homes, ExitStack() as stack:
        if files:
            Path(homes, "web").mkdir()
            Path(homes, "web", "files").symlink_to(files)
        site = Deployed(environment, log, Path(homes), web_processes)
        stack.callback(site.stop)
        site.revive()
        wait_for("the site", site.is_well)
        yield site


@contextmanager
def model_service() -> Iterator[None]:
    """Alone, for this process's home."""
    from impasto.processes.supervisor import Child, listen_for_models

    with listen_for_models() as listener:
        (service := Child("models", listener=listener)).tend()
        try:
            yield
        finally:
            service.stop()

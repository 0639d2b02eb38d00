"""Times `impasto backup` and `impasto restore` on the synthetic study, with their memory.

python -m benchmarks.backups [--scale 1] [--postgresql] [--picture-kb 10] [--against CHECKOUT]

Each checkout makes the study under its own schema, backs it up and restores it. This one also
restores the other's backup, which it must then migrate.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import servers
from benchmarks.markdown import print_table
from impasto import APPS_ROOT

HEADER = ("Code", "Work", "Seconds", "Its CPU", "Peak MB", "Archive MB")
# It calls only what every released version has.
MAKING_THE_STUDY = """
import os, sys, pathlib, benchmarks.homes
benchmarks.homes.start_django(pathlib.Path(os.environ["IMPASTO_HOME"]), os.environ["DATABASE_URL"])
from benchmarks.synthetic import make_study
from datasets.images.files import original_name
from django.core.files.storage import default_storage
images = make_study("paper", float(sys.argv[1])).project.images
for sha256 in images.values_list("sha256", flat=True):
    path = pathlib.Path(default_storage.path(original_name(sha256)))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.urandom(int(sys.argv[2]) * 1024))
"""


class Cost(NamedTuple):
    seconds: float
    # PostgreSQL's own is not counted.
    cpu_seconds: float
    megabytes: float


class Site(NamedTuple):
    home: Path
    database_url: str

    def run(self, checkout: Path, *arguments: object) -> Cost:
        """Python, with that checkout's code."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("IMPASTO_")}
        environment.pop("REDIS_URL", None)
        environment |= {"IMPASTO_HOME": str(self.home), "DATABASE_URL": self.database_url}
        began = time.perf_counter()
        with tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=checkout,
                env=environment | {"PYTHONPATH": str(checkout)},
                stdout=log,
                stderr=log,
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            if process.returncode:
                log.seek(0)
                sys.exit(log.read())
        seconds = time.perf_counter() - began
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextmanager
def new_site(server: servers.Postgres | None) -> Iterator[Site]:
    name = f"site_{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        if server:
            server.sql(f"CREATE DATABASE {name}")
            stack.callback(server.sql, f"DROP DATABASE {name}")
        yield Site(Path(home), f"{server.url.rpartition('/')[0]}/{name}" if server else "")


def measure(
    options: argparse.Namespace, server: servers.Postgres | None, folder: Path
) -> Iterator[list[str]]:
    def timed(site: Site, checkout: Path, command: str, archive: Path, note: str = "") -> list[str]:
        cost = site.run(checkout, "manage.py", command, archive)
        figures = (*cost, archive.stat().st_size / 2**20)
        code = "This" if checkout == APPS_ROOT else checkout.name
        row = [code, command + note, *(f"{figure:,.1f}" for figure in figures)]
        print(*row, file=sys.stderr)
        return row

    for checkout in filter(None, (APPS_ROOT, options.against)):
        with new_site(server) as site:
            site.run(checkout, "-c", MAKING_THE_STUDY, options.scale, options.picture_kb)
            yield timed(site, checkout, "backup", archive := folder / "backup.zip")
        with new_site(server) as site:
            yield timed(site, checkout, "restore", archive)
        if checkout != APPS_ROOT:
            with new_site(server) as site:
                yield timed(site, APPS_ROOT, "restore", archive, f" of {checkout.name}'s")
        archive.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="1 is the paper's size")
    parser.add_argument("--picture-kb", type=int, default=10, help="the size of each image's file")
    parser.add_argument("--postgresql", action="store_true", help="on a server of its own")
    parser.add_argument("--against", type=lambda text: Path(text).resolve(), metavar="CHECKOUT")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        server = stack.enter_context(servers.postgres()) if options.postgresql else None
        print_table(HEADER, list(measure(options, server, Path(folder))))


if __name__ == "__main__":
    main()

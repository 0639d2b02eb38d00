"""Runs Impasto as a user does: commands and `impasto up`, in processes of their own."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.conf import settings

from impasto import APPS_ROOT
from impasto.environment import SQLITE_FILE
from tests.support.exports import read_csv

PATIENCE_SECONDS = 180


@dataclass
class Running:
    installation: "Installation"
    process: subprocess.Popen
    url: str
    sign_in: str


class Installation:
    def __init__(self, home, **environment):
        self.home = home
        self.environment = os.environ | {"IMPASTO_HOME": str(home)} | environment

    @classmethod
    def migrated(cls, home, **environment):
        """With an empty database in place, as after any command."""
        home.mkdir(exist_ok=True)
        shutil.copy(_migrated_database(), home)
        return cls(home, **environment)

    def command(self, *arguments):
        return [sys.executable, APPS_ROOT / "manage.py", *map(str, arguments)]

    def run(self, *arguments):
        command = self.command(*arguments)
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.returncode == 0, result.stdout + result.stderr
        return json.loads(result.stdout)

    def table(self, project, name):
        with tempfile.TemporaryDirectory() as folder:
            self.json("export", project, "--format", "csv", "--unreviewed", "--out", folder)
            return read_csv(Path(folder) / f"{name}.csv")

    @contextmanager
    def up(self, *arguments):
        command = self.command("up", *arguments, "--port", "0", "--json")
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE) as process:
            try:
                assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], "No link came"
                yield Running(self, process, **json.loads(process.stdout.readline()))
            finally:
                process.send_signal(signal.SIGINT)


@cache
def _migrated_database():
    home = settings.IMPASTO_HOME / "migrated"
    result = Installation(home).run("token")
    assert result.returncode == 0, result.stderr
    return home / SQLITE_FILE


def eventually(check):
    """The first true result of `check`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.2)
    return result

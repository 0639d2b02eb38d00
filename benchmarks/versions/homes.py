import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from benchmarks import sites
from benchmarks.costs import Cost, run_python


class Home(NamedTuple):
    checkout: Path
    path: Path

    @property
    def environment(self) -> dict[str, str]:
        own = {"IMPASTO_HOME": str(self.path), "IMPASTO_SEARCH_INDEX": "0", "DATABASE_URL": ""}
        return {**os.environ, **own, "PYTHONPATH": str(self.checkout), "REDIS_URL": ""}

    def run(self, *arguments: object) -> Cost:
        return self._python("manage.py", *arguments)

    def up(self, probe: str = "/healthz") -> AbstractContextManager[sites.Site]:
        return sites.embedded(
            self.environment, self.path / "log", checkout=self.checkout, probe=probe
        )

    def fill(self, scale: float, pictures: Path) -> "Home":
        self._python("-P", Path(__file__).with_name("making.py"), scale, pictures)
        return self

    def _python(self, *arguments: object) -> Cost:
        return run_python(*arguments, checkout=self.checkout, environment=self.environment)

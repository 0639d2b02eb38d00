"""Makes large changes to a running study of the paper's size, while a worker keeps saving.

    python -m benchmarks.changes PICTURES [--copy HOME]

HOME is a study that `benchmarks.everything --keep` has made, which spares making one.
"""

import argparse
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks import servers, sites
from benchmarks.clients import Caller, submission
from benchmarks.homes import start_django
from benchmarks.markdown import print_table
from impasto.environment import SQLITE_FILE

REASON = {"reason": "To see how long it takes."}
RULE = {"rules": {"presence": {"votes": 9}}}
# A preview's job is watched for so long, and then stopped by whatever comes next.
WATCHED_SECONDS = 5
# The last change takes many minutes, all alike.
FOLLOWED_SECONDS = 60


class Saver(threading.Thread):
    def __init__(self, caller: Caller) -> None:
        super().__init__(daemon=True)
        self.caller, self.waits, self.is_over = caller, list[float](), threading.Event()

    def run(self) -> None:
        while not self.is_over.wait(0.1):
            if page := self.timed("pages", {"stage": "presence"}):
                self.timed(f"pages/{page['id']}/submit", submission([{"present": True}]))

    def timed(self, path: str, body: object) -> Any:
        began = time.perf_counter()
        status, reply = self.caller.call(path, body)
        assert status < 300, reply
        self.waits.append(time.perf_counter() - began)
        return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--copy", type=Path, metavar="HOME")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        if asked.copy:
            shutil.copy(asked.copy / SQLITE_FILE, home)
        start_django(Path(home))
        from benchmarks.everything import study

        if not asked.copy:
            study.make(1, 15, asked.pictures)
        with sites.embedded({}, Path(home) / "log") as site:
            rows = list(measure(site.port))
    print_table(
        ["Change", "Its reply, s", "Until all has followed", "A worker's longest wait"], rows
    )


def measure(port: int) -> Iterator[list[str]]:
    from annotation.pipeline import projects_behind
    from benchmarks.everything.study import SLUG, curators_token, curators_token_as_worker
    from datasets.models import Project
    from jobs.models import Job

    project = Project.objects.get(slug=SLUG)
    curator = Caller(port, curators_token(), f"/api/projects/{SLUG}/")
    (saver := Saver(Caller(port, curators_token_as_worker()))).start()

    def has_followed() -> bool:
        jobs = Job.objects.filter(state__in=Job.ACTIVE).exclude(kind__in=["preview", "outline"])
        return not (projects_behind().exists() or jobs.exists())

    def post(path: str, body: object) -> Any:
        status, reply = curator.call(path, body)
        assert status < 300, reply
        return reply

    for title, change in changes(project, post):
        saver.waits, began = [], time.perf_counter()
        change()
        replied = time.perf_counter() - began
        if is_preview := title.startswith("Preview"):
            time.sleep(WATCHED_SECONDS)
        try:
            servers.wait_for(title, has_followed, FOLLOWED_SECONDS)
            followed = "" if is_preview else f"{time.perf_counter() - began:.1f}"
        except TimeoutError:
            followed = f"Over {FOLLOWED_SECONDS}"
        time.sleep(0.5)
        print(
            row := [title, f"{replied:.2f}", followed, f"{max(saver.waits):.2f}"], file=sys.stderr
        )
        yield row
    saver.is_over.set()
    saver.join()


def changes(
    project: Any, post: Callable[[str, object], Any]
) -> Iterator[tuple[str, Callable[[], object]]]:
    from django.db.models import Count

    busiest = project.workers.annotate(count=Count("answers")).latest("count")
    worker = f"workers/{busiest.pk}"
    regions = list(
        project.regions.filter(material__name="wood").values_list("id", flat=True)[:1000]
    )
    images = list(project.images.order_by("id").values_list("id", flat=True))
    presence = {"images": images[2000:2240], "material": "wood", "present": False}
    removal: dict[str, Any] = {"images": images[5000:5500]}
    seen: dict[str, Any] = {}

    yield (
        "Relabel 1,000 regions",
        lambda: post("review/relabel", {"regions": regions, "material": "stone"}),
    )
    yield "Mark 240 images", lambda: post("review/presence", presence)
    yield (
        "Remove 500 images",
        lambda: post("images/removal", removal | {"seen": post("images/removal", removal)["seen"]}),
    )
    yield "Export as CSV", lambda: post("exports", {"format": "csv"})
    yield f"Preview undoing {busiest.count:,} answers", lambda: post(f"{worker}/undo-preview", {})
    yield "Undo them", lambda: post(f"{worker}/undo", REASON)
    yield "Preview a rule that reopens much", lambda: seen.update(seen=post("study", RULE)["seen"])
    yield "Change to that rule", lambda: post("study", RULE | seen)


if __name__ == "__main__":
    main()

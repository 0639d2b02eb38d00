"""How long workers wait for outlines from a running `impasto up`, and how many it can serve.

    python -m benchmarks.live_outlines IMAGES [--workers N]... [--seconds 90]

Each simulated worker takes 5 seconds over the four clicks of an instance, looks at its outline for
2, and corrects it once: two instances an image, and five images a page, with the next page leased
at once as a browser does. Each has images of their own, so that nothing is shared. They never wait
for an outline, and the times are those of the outlines that came before they went on.
"""

import argparse
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import sites
from benchmarks.clients import Caller, submission
from benchmarks.homes import start_django
from benchmarks.markdown import print_table

CLICKING_SECONDS, LOOKING_SECONDS, RETRY_SECONDS = 5, 2, 0.3
INSTANCES_AN_IMAGE = 2
ARRIVING_SECONDS = 20


@dataclass
class Waits:
    """In seconds; None for an outline that did not come in time."""

    first_of_page: list[float | None] = field(default_factory=list)
    fourth_click: list[float | None] = field(default_factory=list)
    correction: list[float | None] = field(default_factory=list)


def ask(caller: Caller, page: dict[str, Any], body: dict[str, Any], seconds: float) -> float | None:
    """Takes `seconds` in all, as the worker's next step comes whether the outline does or not."""
    began, waited = time.monotonic(), None
    while waited is None and time.monotonic() - began < seconds:
        if caller.call(f"pages/{page['id']}/outline-preview", body)[1].get("state") == "ready":
            waited = time.monotonic() - began
        else:
            time.sleep(RETRY_SECONDS)
    time.sleep(max(0, began + seconds - time.monotonic()))
    return waited


def any_instance(image: dict[str, Any], chance: random.Random) -> dict[str, Any]:
    x0, x1, y0, y1 = (
        side * chance.uniform(*span)
        for side in (image["width"], image["height"])
        for span in ((0, 0.35), (0.65, 1))
    )
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    return {"extreme_points": [[x, y0], [x1, y], [x, y1], [x0, y]], "middle": [x, y]}


def work(port: int, seconds: float, waits: Waits, token: str) -> None:
    caller, chance, end = Caller(port, token), random.Random(token), time.monotonic() + seconds
    time.sleep(chance.uniform(0, ARRIVING_SECONDS))
    page = caller.call("pages", {"stage": "clicks"})[1]
    while page:
        following = caller.call("pages", {"stage": "clicks", "after": page["id"]})[1]
        for position, item in enumerate(page["items"]):
            for number in range(INSTANCES_AN_IMAGE):
                if time.monotonic() > end:
                    # Their pages stay theirs, so that later workers find nothing encoded.
                    return
                time.sleep(CLICKING_SECONDS)
                body = any_instance(item["image"], chance) | {"position": position}
                middle = body.pop("middle")
                kind = waits.fourth_click if position or number else waits.first_of_page
                kind.append(ask(caller, page, body, LOOKING_SECONDS))
                # At least one of the two disagrees with the outline, so the model has work to do.
                both = [{"point": middle, "inside": inside} for inside in (True, False)]
                corrected = body | {"corrections": both}
                waits.correction.append(ask(caller, page, corrected, LOOKING_SECONDS))
        caller.call(
            f"pages/{page['id']}/submit", submission([{"instances": []}] * len(page["items"]))
        )
        page = following


def cold_start(port: int, token: str) -> float:
    """From the first lease that a new site gives, to an outline."""
    caller, began = Caller(port, token), time.monotonic()
    page = caller.call("pages", {"stage": "clicks"})[1]
    body = any_instance(page["items"][0]["image"], random.Random(0)) | {"position": 0}
    while caller.call(f"pages/{page['id']}/outline-preview", body)[1]["state"] == "later":
        time.sleep(RETRY_SECONDS)
    return time.monotonic() - began


def summary(waits: list[float | None]) -> str:
    came = sorted(wait for wait in waits if wait is not None)
    if not came:
        return "none came"
    median, slow = statistics.median(came), came[int(0.9 * len(came))]
    return f"{median:.2f} / {slow:.2f} s, {len(came)} of {len(waits)}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Waits for live outlines.")
    parser.add_argument("images", type=Path, help="a folder; with ten images for each worker")
    parser.add_argument("--workers", type=int, action="append", help="default: 1, 4 and 8")
    parser.add_argument("--seconds", type=float, default=90)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        start_django(Path(home))
        from benchmarks import projects

        project = projects.project_to_click_on(asked.images)
        rows = []
        with sites.embedded({}, Path(home) / "log") as site:
            seconds = cold_start(site.port, *projects.new_tokens(project, 1))
            print(f"From a cold start, the first outline took {seconds:.1f} s.\n")
            service = site.process_of("models")
            assert service
            for count in asked.workers or (1, 4, 8):
                working = partial(work, site.port, asked.seconds, waits := Waits())
                with ThreadPoolExecutor(count) as pool:
                    list(pool.map(working, projects.new_tokens(project, count)))
                megabytes = service.memory_info().rss // 2**20
                rows.append([count, *map(summary, vars(waits).values()), megabytes])
    header = ["Workers", "First of a page", "After a fourth click", "After a correction", "MB"]
    print_table(header, rows)


if __name__ == "__main__":
    main()

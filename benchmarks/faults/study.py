"""A small study with real image files, and workers who send each page until it is acknowledged."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from django.db import Error, connection

from annotation.pipeline import catch_up
from benchmarks import projects
from benchmarks.clients import Caller, submission
from benchmarks.servers import wait_for
from common.progress import no_progress
from curation.exports import orders
from curation.imports import foreground
from datasets.models import Project

SIZE_WH = (200, 150)
STAGES = ("presence", "clicks", "fine")


def make_project(folder: Path, *, images: int, shows_outlines: bool) -> Project:
    folder.mkdir()
    for number in range(images):
        noise = np.random.default_rng(number).integers(
            256, size=(*SIZE_WH[::-1], 3), dtype=np.uint8
        )
        pyvips.Image.new_from_array(noise).write_to_file(str(folder / f"{number}.png"))
    project = projects.new_project(
        "faults",
        images=0,
        presence={"page_size": 3},
        clicks={"page_size": 1, "workers": 2, "show_outline": shows_outlines},
        fine={"page_size": 2, "skip_up_to_area": 0},
        outlines={"method": "sam" if shows_outlines else "grabcut-box"},
        leases={"minutes": 2},
    )
    with foreground.prepare(project.name, str(folder)) as ready:
        ready.run(no_progress)
    catch_up(project)
    return project


def order_export(project: Project) -> None:
    """This process has no broker, so its message is lost and the sweeper must find the job."""
    connection.close()
    with suppress(Error):
        orders.start_export(project, orders.Order("coco"))


class Crowd:
    def __init__(self, port: int) -> None:
        self.port, self.is_over = port, threading.Event()
        # By page id: the contents that the site said it had saved, and how many of them were new.
        self.acknowledged: dict[int, tuple[list[dict[str, Any]], int]] = {}
        self.retries = self.outlines_seen = 0
        self.surprises: list[str] = []

    def work(self, token: str, seed: int) -> None:
        caller, chance = Caller(self.port, token), random.Random(seed)
        while not self.is_over.wait(chance.uniform(0, 0.6)):
            stage = chance.choice(STAGES)
            if page := self.until_answered(caller, "pages", {"stage": stage}):
                contents = [_answer(stage, item, chance) for item in page["items"]]
                sent = [self.with_outline(caller, page, *each) for each in enumerate(contents)]
                path, body = f"pages/{page['id']}/submit", submission(sent)
                if receipt := self.until_answered(caller, path, body):
                    self.acknowledged[page["id"]] = contents, receipt["saved_answers"]

    def with_outline(
        self, caller: Caller, page: dict[str, Any], position: int, content: dict[str, Any]
    ) -> dict[str, Any]:
        """They ask once, and go on with whatever came."""
        if "outline_key" not in page["items"][position]:
            return content
        body = {"position": position, "extreme_points": content["instances"][0]}
        shown = self.until_answered(caller, f"pages/{page['id']}/outline-preview", body) or {}
        self.outlines_seen += "seal" in shown
        return content | {"outlines": [shown.get("seal")]}

    def until_answered(self, caller: Caller, path: str, body: object) -> Any:
        deadline = time.monotonic() + 180
        while time.monotonic() < deadline:
            with suppress(OSError, HTTPException):
                status, reply = caller.call(path, body)
                if status in (200, 204):
                    return reply
                if status < 500:
                    self.surprises.append(f"{path} got {status}: {reply}")
                    return None
            self.retries += 1
            time.sleep(0.3)
        self.surprises.append(f"{path} was never answered")
        return None

    def wait_for_progress(self, meanwhile: Callable[[], None]) -> None:
        """So that each fault meets a study that is going on."""
        before = len(self.acknowledged)

        def has_gone_on() -> bool:
            meanwhile()
            return len(self.acknowledged) > before

        wait_for("another page to be saved", has_gone_on)


@contextmanager
def crowd_at_work(project: Project, port: int, count: int, seed: int) -> Iterator[Crowd]:
    crowd, tokens = Crowd(port), projects.new_tokens(project, count)
    with ThreadPoolExecutor(count) as threads:
        working = [threads.submit(crowd.work, t, seed * count + n) for n, t in enumerate(tokens)]
        try:
            yield crowd
        finally:
            crowd.is_over.set()
    for each in working:
        each.result()


def _answer(stage: str, item: dict[str, Any], chance: random.Random) -> dict[str, Any]:
    if stage == "presence":
        return {"present": chance.random() < 0.7}
    if stage == "fine":
        return {"label": item["options"][chance.random() < 0.2]["id"]}
    x, y = chance.choice([10, 110]) + chance.randrange(5), 20 + chance.randrange(5)
    return {"instances": [[[x + 30, y], [x + 70, y + 40], [x + 30, y + 90], [x, y + 40]]]}

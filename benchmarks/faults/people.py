"""Workers and a curator, who send each request until the site answers it."""

import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from typing import Any

from benchmarks.clients import Caller, submission
from benchmarks.faults.books import Ending
from benchmarks.faults.studies import CROWDED_WIDTH
from benchmarks.servers import wait_for
from benchmarks.stand_ins.server import Unavailable
from benchmarks.stand_ins.sides import SITE, Side

PATIENCE_SECONDS = 180
PAID_WORKERS = 40
USUAL_YES_SHARE, CROWDED_YES_SHARE = 0.2, 0.7


class People:
    def __init__(self, port: int) -> None:
        self.port, self.is_over = port, threading.Event()
        # By page id: the contents that the site said it had saved.
        self.acknowledged: dict[int, list[dict[str, Any]]] = {}
        # By the worker's and the submission's ids on the marketplace.
        self.endings: dict[tuple[str, str], Ending] = {}
        self.removed_image_ids = set[int]()
        self.counts = Counter[str]()
        self.surprises: list[str] = []

    def work(self, token: str, stages: tuple[str, ...], seed: int) -> None:
        caller, chance = Caller(self.port, token), random.Random(seed)
        while not self.is_over.wait(chance.uniform(0, 1.2)):
            self._do_a_page(caller, chance.choice(stages), chance)

    def work_for_pay(self, side: Side, first: int, seed: int) -> None:
        chance = random.Random(seed)
        while not self.is_over.wait(chance.uniform(0, 3)):
            worker_id = side.worker_id(first + chance.randrange(PAID_WORKERS))
            with suppress(Unavailable):
                submission_id, address = side.accept(worker_id)
                self.endings[worker_id, submission_id] = self._do_a_task(
                    side, submission_id, address, chance
                )

    def curate(self, token: str, slug: str, image_ids: list[int], seed: int) -> None:
        """Orders exports, and removes some of these images."""
        caller, chance = Caller(self.port, token, f"/api/projects/{slug}/"), random.Random(seed)
        while not self.is_over.wait(chance.uniform(2, 8)):
            if not image_ids or chance.random() < 0.5:
                # It is refused while too many wait.
                self._until_answered(caller, "exports", {"format": "coco"}, may_get=(400,))
                continue
            asked = {"images": [image_ids.pop(0)]}
            if shown := self._until_answered(caller, "images/removal", asked):
                # An answer may come in between; and a retry finds the image gone.
                sent = asked | {"seen": shown["seen"]}
                if self._until_answered(caller, "images/removal", sent, may_get=(400, 404, 409)):
                    self.removed_image_ids.update(asked["images"])

    def wait_for_progress(self, meanwhile: Callable[[], None]) -> None:
        """So that each fault meets a study that is going on."""
        before = len(self.acknowledged)

        def has_gone_on() -> bool:
            meanwhile()
            return len(self.acknowledged) > before

        wait_for("another page to be saved", has_gone_on)

    def _do_a_task(
        self, side: Side, submission_id: str, address: str, chance: random.Random
    ) -> Ending:
        page = self._until_answered(Caller(self.port, "", ""), address.removeprefix(SITE), None)
        if not (token := re.search(r'data-token="([^"]+)"', page or "")):
            side.server.give_back(submission_id)
            return Ending.NO_WORK
        caller = Caller(self.port, token[1])
        consent = self._until_answered(caller, "consent", None)
        self._until_answered(caller, "consent", {"version": consent["version"]})
        while self._do_a_page(caller, "presence", chance):
            pass
        side.hand_in(
            submission_id, self._until_answered(caller, "task", None)["handover"]["values"]
        )
        return Ending.HANDED_IN

    def _do_a_page(self, caller: Caller, stage: str, chance: random.Random) -> bool:
        if not (page := self._until_answered(caller, "pages", {"stage": stage})):
            return False
        contents = [_answer(stage, item, chance) for item in page["items"]]
        sent = [self._with_outline(caller, page, *each) for each in enumerate(contents)]
        if self._until_answered(caller, f"pages/{page['id']}/submit", submission(sent)):
            self.acknowledged[page["id"]] = contents
        return True

    def _with_outline(
        self, caller: Caller, page: dict[str, Any], position: int, content: dict[str, Any]
    ) -> dict[str, Any]:
        """They ask once, and go on with whatever came."""
        if "outline_key" not in page["items"][position]:
            return content
        body = {"position": position, "extreme_points": content["instances"][0]}
        path = f"pages/{page['id']}/outline-preview"
        shown = self._until_answered(caller, path, body, may_get=(400,)) or {}
        self.counts["outlines seen"] += "seal" in shown
        return content | {"outlines": [shown.get("seal")]}

    def _until_answered(
        self, caller: Caller, path: str, body: object, may_get: tuple[int, ...] = ()
    ) -> Any:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError, HTTPException):
                status, reply = caller.call(path, body)
                if status < 300:
                    return reply
                if status < 500:
                    if status not in may_get:
                        self.surprises.append(f"{path} got {status}: {str(reply)[:300]}")
                    return None
            self.counts["retries"] += 1
            time.sleep(0.3)
        self.surprises.append(f"{path} was never answered")
        return None


def _answer(stage: str, item: dict[str, Any], chance: random.Random) -> dict[str, Any]:
    if stage == "presence":
        is_crowded = item["image"]["width"] == CROWDED_WIDTH
        return {"present": chance.random() < (CROWDED_YES_SHARE if is_crowded else USUAL_YES_SHARE)}
    if stage == "fine":
        return {"label": item["options"][chance.random() < 0.2]["id"]}
    x, y = chance.choice([10, 110]) + chance.randrange(5), 20 + chance.randrange(5)
    return {"instances": [[[x + 30, y], [x + 70, y + 40], [x + 30, y + 90], [x, y + 40]]]}

"""Simulated workers. Each sees an item as the API shows it, and the truth behind it."""

import random
from dataclasses import dataclass
from typing import Any

from annotation.rehearsal.truth import Scene
from annotation.stages.fine import NOT_MATERIAL
from datasets.geometry import Box, Points

Item = dict[str, Any]
SPAM_HABITS = ("random", "always yes", "always no")


@dataclass(frozen=True)
class Manner:
    name: str
    accuracy: float = 0.9
    # How far a click strays, as a share of the box's side.
    click_error: float = 0.03
    pace: float = 1.0
    leaving_chance: float = 0.0
    spam_habit: str = ""

    def answer(self, stage: str, item: Item, scene: Scene) -> dict[str, Any]:
        answer_by_stage = {"presence": self._presence, "clicks": self._clicks, "fine": self._fine}
        return answer_by_stage[stage](item, scene)

    def _is_right(self) -> bool:
        return random.random() < self.accuracy

    def _presence(self, item: Item, scene: Scene) -> dict[str, Any]:
        if self.spam_habit:
            return {"present": self._spam([True, False])}
        is_present = item["material"]["name"] in scene.instances
        return {"present": is_present == self._is_right()}

    def _clicks(self, item: Item, scene: Scene) -> dict[str, Any]:
        size_wh = scene.size_wh
        if self.spam_habit:
            boxes = self._spam([[(0, 0, *size_wh)], []])
            if self.spam_habit == "random":
                boxes = [_any_box(size_wh)]
        else:
            true_boxes = [i.box_xyxy for i in scene.instances.get(item["material"]["name"], [])]
            largest = sorted(true_boxes, key=lambda b: (b[0] - b[2]) * (b[3] - b[1]))
            boxes = [
                _strayed(box, self.click_error if self._is_right() else 0.3)
                for box in largest[: item["max_instances"]]
            ]
        return {"instances": [_clicks_on(box, size_wh) for box in boxes]}

    def _fine(self, item: Item, scene: Scene) -> dict[str, Any]:
        ids = {option["name"]: option["id"] for option in item["options"]}
        if self.spam_habit:
            return {"label": self._spam(list(ids.values()))}
        instance = scene.instance_at(item["material"]["name"], item["box"])
        right = ids[instance.fine_label] if instance else NOT_MATERIAL
        wrong = random.choice([other for other in ids.values() if other != right])
        return {"label": right if self._is_right() else wrong}

    def _spam(self, options: list[Any]) -> Any:
        by_habit = {"always yes": options[0], "always no": options[-1]}
        return by_habit.get(self.spam_habit, random.choice(options))


def make_crowd(*, careful: int, sloppy: int, spammers: int, leavers: int) -> list[Manner]:
    crowd = [Manner("careful")] * careful
    crowd += [Manner("sloppy", accuracy=0.7, click_error=0.1, pace=0.6)] * sloppy
    crowd += [Manner("leaver", leaving_chance=0.3)] * leavers
    crowd += [
        Manner("spammer", pace=0.15, spam_habit=SPAM_HABITS[number % len(SPAM_HABITS)])
        for number in range(spammers)
    ]
    return random.sample(crowd, len(crowd))


def _any_box(size_wh: tuple[int, int]) -> Box:
    (x0, x1), (y0, y1) = (sorted(random.uniform(0, side) for _ in range(2)) for side in size_wh)
    return x0, y0, x1, y1


def _strayed(box: Box, share: float) -> Box:
    sides = [box[2] - box[0], box[3] - box[1]] * 2
    x0, y0, x1, y1 = (
        random.gauss(edge, share * side) for edge, side in zip(box, sides, strict=True)
    )
    return x0, y0, x1, y1


def _clicks_on(box: Box, size_wh: tuple[int, int]) -> Points:
    """Whole pixels, inside the image and at least one apart, as the page would insist."""

    def span(start: float, end: float, limit: int) -> tuple[int, int]:
        first = min(max(round(start), 0), limit - 1)
        return first, min(max(round(end), first + 1), limit)

    (x0, x1), (y0, y1) = span(box[0], box[2], size_wh[0]), span(box[1], box[3], size_wh[1])
    return [[(x0 + x1) / 2, y0], [x1, (y0 + y1) / 2], [(x0 + x1) / 2, y1], [x0, (y0 + y1) / 2]]

"""How a simulated worker clicks, and how right the regions of a rehearsal are."""

import random
from collections import defaultdict
from collections.abc import Mapping

from django.db.models import QuerySet

from annotation.consensus.boxes import match_boxes
from annotation.models import Question
from annotation.stages.simulation import SAME_INSTANCE_IOU, Manner, Scene, Score
from datasets.geometry import Box, Points
from datasets.models import Origin, Region

# As a share of the box's side.
BLUNDER = 0.3


def click(
    true_boxes: list[Box], most: int, size_wh: tuple[int, int], manner: Manner
) -> list[Points]:
    if manner.spam_habit:
        whole: list[Box] = [(0, 0, *size_wh)]
        boxes = manner.spam([whole, []])
        if not manner.spam_habit.startswith("always"):
            boxes = [_any_box(size_wh)]
    else:
        largest = sorted(true_boxes, key=lambda b: (b[0] - b[2]) * (b[3] - b[1]))[:most]
        boxes = [_strayed(b, manner.click_error if manner.is_right() else BLUNDER) for b in largest]
    return [_clicks_on(box, size_wh) for box in boxes]


def score(decided: QuerySet[Question], scenes: Mapping[int, Scene]) -> Score:
    drawn = defaultdict(list)
    for region in Region.objects.filter(origin=Origin.WORKER):
        drawn[region.image_id, region.material_id].append(region.box_xyxy)
    right = there = 0
    for question in decided:
        truth = scenes[question.image_id].boxes_of(question.material.name)
        boxes = drawn[question.image_id, question.material_id]
        right += len(match_boxes(boxes, truth, SAME_INSTANCE_IOU))
        there += len(truth)
    return Score(right, sum(map(len, drawn.values())), right, there)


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

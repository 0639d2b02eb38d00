"""Where is this material? Four extreme clicks for each instance.

Papadopoulos, Uijlings, Keller and Ferrari, "Extreme clicking for efficient object
annotation", 2017.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from annotation.consensus.boxes import MERGE_IOU, match_boxes
from annotation.consensus.rules import Collect
from annotation.models import Gold, Question
from annotation.stages.base import (
    ANY_CLASS,
    Grade,
    LabellingStage,
    Reply,
    Subject,
    Truth,
    base_item,
)
from annotation.stages.clicks_regions import write_regions
from datasets import geometry
from datasets.geometry import box_iou
from datasets.models import Origin, Presence, Project, Region, Review
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study

MARKED, NONE_FOUND = "marked", "none"
MIN_SIDE_PIXELS = 1
WHOLE_IMAGE_IOU = 0.9


class ClicksStage(LabellingStage):
    name = "clicks"
    title = "Extreme clicks"
    pitch = "Mark where a material is in an image, by clicking its top, bottom, left and right."
    assumed_seconds = 20.0
    is_voted_on = False

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        pair = ("image_id", "material_id")
        # Workers would only draw an import's or a curator's regions a second time.
        given = Region.objects.filter(image_id__in=image_ids, support=None, model_version="")
        boxed = set(given.standing().exclude(origin=Origin.MODEL).values_list(*pair))
        present = Presence.objects.filter(image_id__in=image_ids, state=Presence.State.PRESENT)
        rule = Collect(study.rules.clicks.workers)
        for image_id, material_id, again in present.order_by(*pair).values_list(
            *pair, "times_reasked"
        ):
            if again or (image_id, material_id) not in boxed:
                yield Subject(image_id, material_id, rule, times_reasked=again)

    def workers_needed(self, project: Project) -> int:
        return project.rules.clicks.workers

    def most_boxes(self, rules: Rules) -> int:
        return rules.clicks.max_instances

    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        return [base_item(q) | {"max_instances": rules.clicks.max_instances} for q in questions]

    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        instances = content.get("instances")
        if not isinstance(instances, list):
            raise ValueError("instances must be a list; an empty one says that there is none")
        if len(instances) > item["max_instances"]:
            raise ValueError(f"mark at most {item['max_instances']} instances")
        size_wh = item["image"]["width"], item["image"]["height"]
        cleaned = [geometry.clean_extreme_points(points, size_wh) for points in instances]
        for number, points in enumerate(cleaned, start=1):
            x0, y0, x1, y1 = geometry.box_around(points)
            if min(x1 - x0, y1 - y0) < MIN_SIDE_PIXELS:
                raise ValueError(f"instance {number} is less than a pixel wide or high")
        return Reply({"instances": cleaned}, MARKED if cleaned else NONE_FOUND)

    def write_labels(self, questions: Sequence[Question]) -> None:
        write_regions(questions)

    def truth(self, question: Question, chosen: dict[str, Any]) -> Truth | None:
        regions = Region.objects.filter(pk__in=chosen["region_ids"], review=Review.ACCEPTED)
        boxes = {region.pk: list(region.box_xyxy) for region in regions.order_by("id")}
        return (
            Truth({"region_ids": [*boxes], "boxes": [*boxes.values()]}, ANY_CLASS)
            if boxes
            else None
        )

    def grade(self, reply: Reply, gold: Gold, item: dict[str, Any], rules: Rules) -> Grade:
        own = [list(geometry.box_around(points)) for points in reply.content["instances"]]
        right = gold.truth["boxes"]
        ious = {index: iou for index, _, iou in match_boxes(own, right, MERGE_IOU)}
        # A box round the whole image cannot be excused as another instance beside ours.
        frame = (0, 0, item["image"]["width"], item["image"]["height"])
        strays = sum(
            gold.is_exhaustive or box_iou(box, frame) >= WHOLE_IMAGE_IOU
            for index, box in enumerate(own)
            if index not in ious
        )
        if own and not ious and not strays:
            text = "You marked another instance than ours, which is fine. Ours is in green."
            return Grade(None, None, text, right, own)

        score = fmean([*ious.values(), *[0] * strays]) if own else 0.0
        least = rules.clicks.min_iou
        text = f"Your boxes overlap ours, in green, by {score:.0%}; {least:.0%} or more is right."
        if not own:
            text = f"There is {item['material']['name']} here, in the green box."
        elif strays:
            text += " A box that fits no instance scores nothing."
        return Grade(score, score >= least, text, right, own)

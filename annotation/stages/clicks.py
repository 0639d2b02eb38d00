"""Where is this material? Four extreme clicks for each instance.

Papadopoulos, Uijlings, Keller and Ferrari, "Extreme clicking for efficient object
annotation", 2017.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from annotation.consensus.rules import Collect
from annotation.models import Answer, Question, Worker
from annotation.stages.base import Reply, Stage, Subject, base_item
from datasets import changes, geometry
from datasets.models import Flag, Origin, Presence, Project, Region
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study

MARKED, NONE_FOUND = "marked", "none"
MIN_SIDE_PIXELS = 1


class ClicksStage(Stage):
    name = "clicks"
    title = "Extreme clicks"

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        pair = ("image_id", "material_id")
        imported = Region.objects.filter(image_id__in=image_ids, origin=Origin.IMPORT).standing()
        boxed = set(imported.values_list(*pair))
        present = Presence.objects.filter(image_id__in=image_ids, state=Presence.State.PRESENT)
        for image_id, material_id in present.order_by(*pair).values_list(*pair):
            if material_id in study.materials_by_id and (image_id, material_id) not in boxed:
                yield Subject(image_id, material_id, Collect(votes=1))

    def page_size(self, rules: Rules) -> int:
        return rules.clicks.page_size

    def workers_needed(self, rules: Rules) -> int:
        return 1

    def admits(self, worker: Worker, rules: Rules) -> bool:
        return worker.trusted or not rules.clicks.trusted_only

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
        decided = {question.pk: question for question in questions if question.outcome}
        regions, flags = [], []
        counted = Answer.objects.filter(question__in=decided, status=Answer.Status.COUNTED)
        for answer in counted.order_by("id"):
            question = decided[answer.question_id]
            about = {
                "project_id": question.project_id,
                "image_id": question.image_id,
                "material_id": question.material_id,
            }
            if answer.choice == NONE_FOUND:
                flags.append(Flag(kind=Flag.Kind.NONE_FOUND, **about))
            for index, points in enumerate(answer.content["instances"]):
                region = Region(extreme_points=points, origin=Origin.WORKER, **about)
                region.source_key = f"answer:{answer.pk}:{index}"
                region.x0, region.y0, region.x1, region.y1 = geometry.box_around(points)
                regions.append(region)
        Flag.objects.bulk_create(flags, ignore_conflicts=True)
        Region.objects.bulk_create(regions, ignore_conflicts=True)
        if regions:
            changes.outlines_owed.send(Project, project=questions[0].project)

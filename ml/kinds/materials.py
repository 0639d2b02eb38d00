"""The materials model, which tells each pixel's material from its looks and its context."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from common.progress import PhasedProgress
from datasets import masks
from datasets.models import Image, Material, Origin, Outline, Project, Region, Split
from ml.data import maps
from ml.data.examples import vouched_regions
from ml.kinds.base import SAMPLES, RegionFinder, Scores, model_region
from ml.models import ModelVersion
from ml.vision.examples import Example
from ml.vision.materials.base import Mapper
from ml.vision.materials.regions import confident_regions
from ml.vision.materials.scoring import score_maps


class MaterialsKind(RegionFinder):
    name = "materials"
    title = "Material maps"
    summary = "Tells each pixel's material, from how it looks and what is round it."
    label_name = "outlines"
    uses_outlines = True
    advice = "Mark regions with extreme clicks, or import a COCO file with masks."
    methods = {"dinov2": "ml.vision.materials.dinov2", "vgg": "ml.vision.materials.vgg"}
    figure_titles = {
        "mean_class_accuracy": "Mean class accuracy",
        "pixel_accuracy": "Pixel accuracy",
    }
    compared_on = "mean_class_accuracy"
    class_figure_title = "Accuracy"
    caveat = (
        "Only pixels inside an outline are scored, each by its likeliest material, even where a "
        "map would say unknown."
    )
    analysis_module = "ml.vision.materials.analysis"

    def default_method(self, project: Project) -> str:
        return project.rules.models.materials

    def site_settings(self, method: str) -> dict[str, Any]:
        chosen = {
            "object_model": settings.IMPASTO_OBJECT_MODEL,
            "place_model": settings.IMPASTO_PLACE_MODEL,
        }
        return {name: model for name, model in chosen.items() if model}

    def resources(self) -> dict[str, Any]:
        return {"context_cache": settings.IMPASTO_HOME / "cache" / "context"}

    def is_in_use(self, project: Project) -> bool:
        return project.model_versions.filter(kind=self.name, is_current=True).exists()

    def regions(self, project: Project, split: Split) -> QuerySet[Region]:
        return vouched_regions(project, split).filter(outline__isnull=False)

    def shortfall(self, project: Project) -> str:
        if too_few := super().shortfall(project):
            return too_few
        outlined = self.regions(project, Split.TRAIN).values("material").distinct()
        if outlined[:2].count() == 2:
            return ""
        return (
            f"It needs outlines of two materials, or it would see the one everywhere. {self.advice}"
        )

    def score(
        self,
        version: ModelVersion,
        model: Mapper,
        examples: Sequence[Example],
        class_ids: Sequence[int],
        progress: PhasedProgress,
    ) -> Scores:
        mapper = maps.TodaysMapper(version, model, class_ids)
        scores = score_maps(mapper, examples, class_count=len(class_ids), seed=0, progress=progress)
        samples = [
            {
                "sha256": example.picture.key,
                "shapes": list(map(asdict, confident_regions(mapper.predict(example.picture), []))),
            }
            for example in examples[:SAMPLES]
        ]
        figures = {key: asdict(getattr(scores, key)) for key in self.figure_titles}
        return Scores(dict(figures), scores.accuracy_by_class, samples, scores.confusion.tolist())

    def find_regions(
        self,
        version: ModelVersion,
        model: Mapper,
        images: Sequence[Image],
        materials: Sequence[Material],
        progress: PhasedProgress,
    ) -> Iterator[list[Region]]:
        class_maps = maps.map_images(version, model, images, materials, progress)
        for class_map, image in zip(class_maps, images, strict=True):
            by_people = (
                image.regions.exportable().exclude(origin=Origin.MODEL).select_related("outline")
            )
            known = [
                r.outline.segmentation if hasattr(r, "outline") else r.box_xyxy for r in by_people
            ]
            regions = []
            for found in confident_regions(class_map, known):
                material = materials[found.class_index]
                region = model_region(version, image, material, found.box_xyxy, found.score)
                region.outline_owed = False
                region.outline = Outline(
                    segmentation=found.segmentation,
                    area=masks.segmentation_area(found.segmentation, image.size_wh),
                    origin=Origin.MODEL,
                    method=str(version),
                )
                regions.append(region)
            yield regions

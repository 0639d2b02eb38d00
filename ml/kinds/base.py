"""A kind of model: what it learns from, and how it is scored. Its algorithms are in `ml.vision`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from django.db.models import QuerySet

from common.progress import PhasedProgress
from datasets.geometry import Box
from datasets.models import Image, Material, Origin, Project, Region, Split
from ml.models import ModelVersion
from ml.vision.examples import Example

MIN_TRAINING_REGIONS = 20
# For a prediction to become a region.
MIN_SCORE = 0.5
SAMPLES = 12


@dataclass(frozen=True)
class Scores:
    """Each figure is from 0 to 1, as {"value", "low", "high"}, with a 95% interval by image."""

    figures: dict[str, dict[str, float] | None]
    # The headline figure, for each class.
    by_class: Sequence[float | None]
    # Each is {"sha256", "shapes": [{"class_index", "box_xyxy", "score", "segmentation"}]}.
    samples: list[dict[str, Any]] = field(default_factory=list)
    # Pixel counts, with a row for each true class.
    confusion: list[list[int]] | None = None


class ModelKind(ABC):
    name: str
    title: str
    summary: str
    # What it learns from, in the plural, and how to get more of them.
    label_name: str
    advice: str
    # A module of each has Settings, default_settings, train and load.
    # See docs/how-it-works/development.md.
    methods: Mapping[str, str]
    # By key; the first is the headline.
    figure_titles: Mapping[str, str]
    compared_on: str
    # The headline, when it is of one class.
    class_figure_title: str
    # Whether its weights fit any taxonomy, so that another project can start from them.
    is_transferable = False
    # Whether it learns from outlines and is scored against them, not just boxes.
    uses_outlines = False
    adds_regions = False
    # What a reader of its scores should know.
    caveat = ""
    # A module with `analyse`, if it has analyses.
    analysis_module = ""
    # The field of a region that is its class, and what its confusion matrix counts.
    class_field = "material"
    scored_unit = "pixels"
    # What `suggest` fills in, in the plural, if anything.
    suggests = ""

    @property
    def headline(self) -> str:
        return next(iter(self.figure_titles))

    @property
    def class_title(self) -> str:
        return self.class_field.replace("_", " ")

    def classes(self, project: Project) -> dict[int, str]:
        """Today's, as names by id."""
        return dict(project.materials.live().values_list("id", "name"))

    def suggest(self, version: ModelVersion, model: Any, progress: PhasedProgress) -> int:
        """Fill in what model-made regions lack, as model-made. Returns how many have it."""
        return 0

    def module(self, method: str) -> ModuleType:
        """This loads torch, so the web process never calls it."""
        return import_module(self.methods[method])

    def default_method(self, project: Project) -> str:
        return next(iter(self.methods))

    def site_settings(self, method: str) -> dict[str, Any]:
        """Settings that follow from how this site is configured."""
        return {}

    def resources(self) -> dict[str, Any]:
        """Further arguments for its methods' `train` and `load`."""
        return {}

    def inherited_settings(self, source: ModelVersion) -> dict[str, Any]:
        """Those that must stay as they were for its weights to fit."""
        return {}

    @abstractmethod
    def is_in_use(self, project: Project) -> bool:
        """Whether automatic retraining is worth it."""

    @abstractmethod
    def regions(self, project: Project, split: Split) -> QuerySet[Region]:
        """What it learns from, or is scored against."""

    def images(self, project: Project, split: Split) -> QuerySet[Image]:
        return project.images.filter(pk__in=self.regions(project, split).values("image"))

    def count_machine_made(self, regions: QuerySet[Region]) -> int:
        """How many of these references a model made."""
        return regions.filter(outline__origin=Origin.MODEL).count() if self.uses_outlines else 0

    @abstractmethod
    def score(
        self,
        version: ModelVersion,
        model: Any,
        examples: Sequence[Example],
        class_ids: Sequence[int],
        progress: PhasedProgress,
    ) -> Scores:
        """The examples' classes are `class_ids`, which may have changed since it was trained."""

    def shortfall(self, project: Project) -> str:
        """Why it cannot be trained yet; empty if it can."""
        count = self.regions(project, Split.TRAIN)[:MIN_TRAINING_REGIONS].count()
        if count == MIN_TRAINING_REGIONS:
            return ""
        return (
            f"It needs {MIN_TRAINING_REGIONS} {self.label_name} on training images, and there "
            f"{'is' if count == 1 else 'are'} {count}: {MIN_TRAINING_REGIONS - count} more. "
            f"{self.advice}"
        )


class RegionFinder(ModelKind):
    """A kind whose predictions can be added to the dataset."""

    adds_regions = True

    @abstractmethod
    def find_regions(
        self,
        version: ModelVersion,
        model: Any,
        images: Sequence[Image],
        materials: Sequence[Material],
        progress: PhasedProgress,
    ) -> Iterator[list[Region]]:
        """For each image its candidates, unsaved. One that comes with its outline has it set."""


def model_region(
    version: ModelVersion, image: Image, material: Material, box_xyxy: Box, score: float
) -> Region:
    region = Region(project_id=image.project_id, image=image, material=material)
    region.origin, region.model_version, region.score = Origin.MODEL, str(version), round(score, 4)
    region.x0, region.y0, region.x1, region.y1 = box_xyxy
    return region

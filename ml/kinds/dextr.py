"""DEXTR, which learns to outline a region from its extreme clicks."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet

from datasets.models import Origin, Project, Region, Review, Split
from ml.data.loaded import Loaded
from ml.kinds.base import MIN_TRAINING_REGIONS, SAMPLES, ModelKind, Scores
from ml.models import ModelVersion
from ml.vision.base import Outliner
from ml.vision.examples import Example
from ml.vision.outlines.scoring import prompt_for, score_outlines

BY_PEOPLE = Q(outline__isnull=False) & ~Q(outline__origin=Origin.MODEL)
TRUSTED = BY_PEOPLE | Q(outline__review=Review.ACCEPTED)
# Never DEXTR's own outlines or GrabCut's, and never SAM's of a box that a model drew.
BY_SAM = Q(outline__maker="sam") & ~Q(origin=Origin.MODEL)
CORRECTED = Q(outline__maker__is_corrected=True)


class DextrKind(ModelKind):
    name = "dextr"
    title = "DEXTR"
    summary = "Outlines a region from its four clicks, far faster than SAM on a CPU."
    label_name = "outlines"
    uses_outlines = True
    advice = "Import them, approve them on the image page, or let SAM outline more clicks."
    methods = {"dextr": "ml.vision.outlines.dextr"}
    figure_titles = {"mean_iou": "Mean IoU"}
    compared_on = "mean_iou"
    class_figure_title = "Mean IoU"
    is_transferable = True
    is_outliner = True

    def inherited_settings(self, source: ModelVersion) -> dict[str, Any]:
        return {key: source.settings[key] for key in ("backbone", "output_stride", "input_side_px")}

    def is_in_use(self, project: Project) -> bool:
        return project.rules.outlines.method == self.name

    def regions(self, project: Project, split: Split) -> QuerySet[Region]:
        """SAM's outlines stand in only while a split has too few that people made or approved."""
        regions = super().regions(project, split)
        if split != Split.TRAIN:
            # Even approved, its own outline would give one version full marks.
            regions = regions.exclude(outline__maker__kind=self.name)
        has_enough = regions.filter(TRUSTED)[:MIN_TRAINING_REGIONS].count() == MIN_TRAINING_REGIONS
        if not has_enough:
            return regions.filter(TRUSTED | CORRECTED | BY_SAM)
        # A few clicks make an outline worth learning from, but not one to be scored against.
        return regions.filter(TRUSTED | CORRECTED if split == Split.TRAIN else TRUSTED)

    def score(
        self, loaded: Loaded[Outliner], examples: Sequence[Example], class_ids: Sequence[int]
    ) -> Scores:
        scores = score_outlines(
            loaded.model, examples, class_count=len(class_ids), seed=0, progress=loaded.progress
        )
        samples = [_sample(loaded.model, example) for example in examples[:SAMPLES]]
        return Scores(self.figures_in(scores), scores.iou_by_class, samples)


def _sample(outliner: Outliner, example: Example) -> dict[str, Any]:
    picture = example.picture
    shapes = [
        {
            "class_index": instance.class_index,
            "box_xyxy": instance.box_xyxy,
            "segmentation": outliner.outline(
                picture, prompt_for(instance, picture.size_wh)
            ).segmentation,
        }
        for instance in example.instances
    ]
    return {"sha256": picture.key, "shapes": shapes}

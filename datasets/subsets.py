"""The part of a project that is browsed, counted or exported."""

from dataclasses import dataclass

from django.db.models import QuerySet

from datasets.models import Image, Material, Presence, Project, Region
from datasets.models.labels import VOUCHED_FOR


@dataclass(frozen=True)
class Subset:
    project: Project
    chosen_images: QuerySet[Image]
    # In those images, with the model-made ones that nobody has reviewed.
    chosen_regions: QuerySet[Region]
    with_unreviewed: bool = False

    @classmethod
    def whole(cls, project: Project, *, with_unreviewed: bool = False) -> "Subset":
        regions = Region.objects.filter(project=project).exportable()
        return cls(project, project.images.all(), regions, with_unreviewed)

    def materials(self) -> QuerySet[Material]:
        return self.project.materials.filter(retired=False)

    def images(self) -> QuerySet[Image]:
        return self.chosen_images.order_by("id")

    def presences(self) -> QuerySet[Presence]:
        known = Presence.objects.filter(image__in=self.chosen_images, material__retired=False)
        return known.order_by("image_id", "material_id")

    def regions(self) -> QuerySet[Region]:
        regions = self.chosen_regions.order_by("id")
        return regions if self.with_unreviewed else regions.filter(VOUCHED_FOR)

    def count_held_back(self) -> int:
        """The unreviewed model-made regions that it leaves out."""
        return 0 if self.with_unreviewed else self.chosen_regions.exclude(VOUCHED_FOR).count()

"""The part of a project that is browsed, counted or exported."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from datasets.models import IN_STUDY, Image, Material, Presence, Project, Region
from datasets.models.labels import VOUCHED_FOR


@dataclass(frozen=True)
class Sight:
    """What a reader may be shown. To them, all else is unknown."""

    # Which presences and regions, by their image and material.
    labels: Q = field(default_factory=Q)
    # The images whose maps.
    maps: Q = field(default_factory=Q)
    # Changes when more must be hidden, so that nothing that was kept from before is shown.
    key: str = ""


EVERYTHING = Sight()


@dataclass(frozen=True)
class Subset:
    project: Project
    chosen_images: QuerySet[Image]
    # In those images, with the model-made ones that nobody has reviewed.
    chosen_regions: QuerySet[Region]
    with_unreviewed: bool = False
    # Its regions are already within this. Presence must be read through its methods.
    sight: Sight = EVERYTHING

    @classmethod
    def whole(
        cls, project: Project, *, with_unreviewed: bool = False, sight: Sight = EVERYTHING
    ) -> "Subset":
        regions = Region.objects.filter(sight.labels, project=project).exportable()
        return cls(project, project.images.all(), regions, with_unreviewed, sight)

    def materials(self) -> QuerySet[Material]:
        return self.project.materials.live()

    def images(self) -> QuerySet[Image]:
        return self.chosen_images.order_by("id")

    def presences(self) -> QuerySet[Presence]:
        return self.presences_in(self.chosen_images).order_by("image_id", "material_id")

    def presences_in(self, images: Iterable[Image | int]) -> QuerySet[Presence]:
        """For a few of its images, this is quicker than narrowing `presences`."""
        return Presence.objects.filter(self.sight.labels, IN_STUDY, image__in=images)

    def regions(self) -> QuerySet[Region]:
        regions = self.chosen_regions.order_by("id")
        return regions if self.with_unreviewed else regions.filter(VOUCHED_FOR)

    def count_held_back(self) -> int:
        """The unreviewed model-made regions that it leaves out."""
        return 0 if self.with_unreviewed else self.chosen_regions.exclude(VOUCHED_FOR).count()

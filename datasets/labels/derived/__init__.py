"""What follows from the labels that people give, worked out again whenever one of them changes.

Nothing here remembers how it came to be, so what is derived goes when its evidence goes. Whoever
changes a region, or what is said of a material, calls `derive` in the same transaction.
"""

from collections import defaultdict
from collections.abc import Collection

from datasets import changes
from datasets.labels.derived import flags, presence
from datasets.models import Flag, Image, Presence, Project, Region

EVIDENCE_FIELDS = (
    *("project", "image", "material", "origin", "relabelled_from"),
    *("review", "support", "fine_state", "audit"),
)


def derive(image_ids: Collection[int], material_ids: Collection[int] | None = None) -> None:
    """Regions and statements give presence, and both give flags. Take the project's lock first."""
    scope = {"image__in": image_ids}
    if material_ids is not None:
        scope["material__in"] = material_ids
    regions = defaultdict(list)
    for region in Region.objects.filter(**scope).only(*EVIDENCE_FIELDS).order_by("id"):
        regions[region.image_id, region.material_id].append(region)
    known = presence.follow(Presence.objects.filter(**scope), regions)
    flags.follow(Flag.objects.filter(**scope), regions, known)


def labels_changed(
    project: Project, image_ids: Collection[int], material_ids: Collection[int] | None = None
) -> None:
    """Derive now, and have the questions follow."""
    derive(image_ids, material_ids)
    changes.knowledge_changed(project, Image.objects.filter(pk__in=image_ids))

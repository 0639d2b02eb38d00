"""What is known about an image, arranged for its page and for its card in the grid."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from annotation.consensus.rules import NO, YES
from curation.drawing import DRAWING_NEEDS, DrawnRegion
from datasets.models import Image, Material, Origin, Presence, Region
from datasets.tiles import describe_pyramid


@dataclass(frozen=True)
class PresenceRow:
    material: Material
    state: str
    evidence: str


@dataclass(frozen=True)
class Card:
    image: Image
    materials: list[str]
    region_count: int


def image_context(image: Image) -> dict[str, Any]:
    regions = image.regions.filter(material__retired=False).select_related(*DRAWING_NEEDS)
    siblings = Image.objects.filter(project=image.project_id).values_list("id", flat=True)
    presence = _presence_rows(image)
    facts = {
        "gallery": image.gallery,
        "accession": image.accession_number,
        "licence": image.licence,
        "address": image.source_url,
    }
    return {
        "image": image,
        "pyramid": describe_pyramid(image.size_wh),
        "regions": [DrawnRegion(region) for region in regions.order_by("material__position", "id")],
        "presence": [row for row in presence if row.evidence],
        "unasked": [row.material.name for row in presence if not row.evidence],
        "facts": [fact for fact in (*facts.items(), *image.extra.items()) if fact[1]],
        "previous_id": siblings.filter(pk__lt=image.pk).order_by("-id").first(),
        "next_id": siblings.filter(pk__gt=image.pk).order_by("id").first(),
    }


def with_materials(images: list[Image]) -> list[Card]:
    present = Presence.objects.filter(
        image__in=images, state=Presence.State.PRESENT, material__retired=False
    ).order_by("material__position")
    names = defaultdict(list)
    for image_id, name in present.values_list("image_id", "material__name"):
        names[image_id].append(name)
    regions = Region.objects.filter(image__in=images).exportable()
    counts = Counter(regions.values_list("image_id", flat=True))
    return [Card(image, names[image.pk], counts[image.pk]) for image in images]


def _presence_rows(image: Image) -> list[PresenceRow]:
    known = {presence.material_id: presence for presence in image.presences.all()}
    tallies = dict(image.questions.filter(stage="presence").values_list("material_id", "tally"))
    rows = []
    for material in Material.objects.filter(project=image.project_id, retired=False):
        presence, tally = known.get(material.pk), tallies.get(material.pk)
        if presence and presence.origin != Origin.WORKER:
            evidence = f"by {presence.origin}"
        else:
            evidence = f"{tally.get(YES, 0)} yes, {tally.get(NO, 0)} no" if tally else ""
        state = presence.state if presence else "unknown"
        rows.append(PresenceRow(material, state, evidence))
    order = [*Presence.State.values, "unknown"]
    return sorted(rows, key=lambda row: order.index(row.state))

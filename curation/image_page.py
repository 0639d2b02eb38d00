"""What is known about an image, arranged for its page and for its place in the grid."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from annotation.consensus.rules import NO, YES
from annotation.models import Gold, Question
from annotation.stages.base import subject_key
from curation.drawing import DRAWING_NEEDS, DrawnRegion
from curation.map_overlay import legend, map_of
from datasets.models import Image, Material, Origin, Presence, Region, Review
from datasets.tiles import describe_pyramid

# A stage and a subject key.
Key = tuple[str, str]


@dataclass(frozen=True)
class PresenceRow:
    material: Material
    state: str
    evidence: str
    question: Question | None
    is_gold: bool


@dataclass(frozen=True)
class RegionRow:
    drawn: DrawnRegion
    fine_question: Question | None
    is_gold_box: bool
    is_gold_label: bool


@dataclass(frozen=True)
class Summary:
    image: Image
    materials: list[str]
    region_count: int


def image_context(image: Image) -> dict[str, Any]:
    shown = image.regions.filter(material__retired=False).exclude(review=Review.REPLACED)
    regions = shown.select_related(*DRAWING_NEEDS).order_by("material__position", "id")
    siblings = Image.objects.filter(project=image.project_id).values_list("id", flat=True)
    questions = {(q.stage, q.subject_key): q for q in image.questions.all()}
    live_gold = Gold.objects.filter(question__image=image, retired_at=None).select_related(
        "question"
    )
    gold = {(g.question.stage, g.question.subject_key): g.truth for g in live_gold}
    presence, material_map = _presence_rows(image, questions, gold), map_of(image)
    facts = {
        "gallery": image.gallery,
        "accession": image.accession_number,
        "licence": image.licence,
        "address": image.source_url,
    }
    return {
        "image": image,
        "pyramid": describe_pyramid(image.size_wh),
        "regions": [_region_row(region, questions, gold) for region in regions],
        "material_map": material_map,
        "legend": legend(material_map) if material_map else [],
        "has_model_regions": any(region.origin == Origin.MODEL for region in regions),
        "presence": [row for row in presence if row.evidence],
        "unasked": [row.material.name for row in presence if not row.evidence],
        "facts": [fact for fact in (*facts.items(), *image.extra.items()) if fact[1]],
        "previous_id": siblings.filter(pk__lt=image.pk).order_by("-id").first(),
        "next_id": siblings.filter(pk__gt=image.pk).order_by("id").first(),
    }


def with_materials(images: list[Image]) -> list[Summary]:
    present = Presence.objects.filter(
        image__in=images, state=Presence.State.PRESENT, material__retired=False
    ).order_by("material__position")
    names = defaultdict(list)
    for image_id, name in present.values_list("image_id", "material__name"):
        names[image_id].append(name)
    regions = Region.objects.filter(image__in=images).exportable()
    counts = Counter(regions.values_list("image_id", flat=True))
    return [Summary(image, names[image.pk], counts[image.pk]) for image in images]


def _presence_rows(
    image: Image, questions: dict[Key, Question], gold: dict[Key, Any]
) -> list[PresenceRow]:
    known = {presence.material_id: presence for presence in image.presences.all()}
    rows = []
    for material in Material.objects.filter(project=image.project_id, retired=False):
        key = ("presence", subject_key(image.pk, material.pk))
        presence, question = known.get(material.pk), questions.get(key)
        evidence = ""
        if presence and presence.origin != Origin.WORKER:
            evidence = f"by {presence.origin}"
        elif question and question.tally:
            evidence = f"{question.tally.get(YES, 0)} yes, {question.tally.get(NO, 0)} no"
        state = presence.state if presence else "unknown"
        rows.append(PresenceRow(material, state, evidence, question, key in gold))
    order = [*Presence.State.values, "unknown"]
    return sorted(rows, key=lambda row: order.index(row.state))


def _region_row(region: Region, questions: dict[Key, Question], gold: dict[Key, Any]) -> RegionRow:
    box_key = ("clicks", subject_key(region.image_id, region.material_id))
    fine_key = ("fine", subject_key(region.image_id, region.material_id, region.pk))
    is_gold_box = region.pk in gold.get(box_key, {}).get("region_ids", [])
    return RegionRow(DrawnRegion(region), questions.get(fine_key), is_gold_box, fine_key in gold)

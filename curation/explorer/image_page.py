"""What is known about an image, arranged for its page and for its place in the grid."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotation.consensus.rules import NO, YES
from annotation.models import Gold, Question
from annotation.stages import STAGES
from annotation.stages.base import Stage, subject_key
from annotation.stages.presence import PresenceStage
from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.explorer.map_overlay import legend, map_of
from datasets.images.tiles import describe_pyramid
from datasets.labels import editing
from datasets.labels.history import image_revision
from datasets.models import IN_STUDY, Image, Material, Origin, Presence, Region, Review
from datasets.projects.studies import label_names
from datasets.subsets import Subset

# Those that are present come first.
MOST_PRESENCE_ROWS = 200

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
    # Those that a curator can settle, each with its stage.
    questions: list[tuple[Stage, Question]]
    gold_in: list[Stage]
    can_be_gold_in: list[Stage]

    @property
    def points(self) -> str:
        return json.dumps(editing.handles(self.drawn.region))

    @property
    def has_persons_outline(self) -> bool:
        return editing.has_persons_outline(self.drawn.region)


@dataclass(frozen=True)
class Summary:
    image: Image
    materials: list[str]
    region_count: int


def readers_context(image: Image, subset: Subset) -> dict[str, Any]:
    """The dataset's word on it: nothing about workers, votes or gold."""
    regions = _in_order(subset.regions().filter(image=image))
    known = subset.presences_in([image]).order_by("material__position")
    by_state: dict[str, list[str]] = {state: [] for state in Presence.State.values}
    for state, name in known.values_list("state", "material__name"):
        by_state[state].append(name)
    return _frame(image, regions, subset) | {
        "shapes": list(map(DrawnRegion, regions)),
        "by_state": by_state,
    }


def curators_context(image: Image) -> dict[str, Any]:
    seen = image_revision(image)
    regions = _in_order(image.regions.filter(IN_STUDY).exclude(review=Review.REPLACED))
    questions = {(q.stage, q.subject_key): q for q in image.questions.all()}
    live_gold = Gold.objects.filter(question__image=image, retired_at=None).select_related(
        "question"
    )
    gold = {(g.question.stage, g.question.subject_key): g for g in live_gold}
    presence = _presence_rows(image, questions, gold)
    asked = [row for row in presence if row.evidence]
    return _frame(image, regions, Subset.whole(image.project)) | {
        "seen": seen,
        "regions": [_region_row(region, questions, gold) for region in regions],
        "presence": asked[:MOST_PRESENCE_ROWS],
        "unlisted": Counter(row.state for row in asked[MOST_PRESENCE_ROWS:]).most_common(),
        "unasked": [row.material for row in presence if not row.evidence],
        "materials": label_names(image.project),
    }


def with_materials(subset: Subset, images: list[Image]) -> list[Summary]:
    present = (
        subset.presences_in(images)
        .filter(state=Presence.State.PRESENT)
        .order_by("material__position")
    )
    names = defaultdict(list)
    for image_id, name in present.values_list("image_id", "material__name"):
        names[image_id].append(name)
    regions = subset.regions().filter(image__in=images).order_by()
    counts = Counter(regions.values_list("image_id", flat=True))
    return [Summary(image, names[image.pk], counts[image.pk]) for image in images]


def _in_order(regions: QuerySet[Region]) -> list[Region]:
    return list(regions.select_related(*DRAWING_NEEDS).order_by("material__position", "id"))


def _frame(image: Image, regions: list[Region], subset: Subset) -> dict[str, Any]:
    siblings = Image.objects.filter(project=image.project_id).values_list("id", flat=True)
    material_map = map_of(image.pk, subset)
    entries = legend(material_map) if material_map else []
    facts = {
        "gallery": image.gallery,
        "accession": image.accession_number,
        "licence": image.licence,
        "address": image.source_url,
    }
    return {
        "image": image,
        "pyramid": describe_pyramid(image.size_wh),
        "material_map": material_map,
        "legend": entries,
        "unknown_share": 1 - sum(entry.share for entry in entries),
        "has_model_regions": any(region.origin == Origin.MODEL for region in regions),
        "facts": [fact for fact in (*facts.items(), *image.extra.items()) if fact[1]],
        "previous_id": siblings.filter(pk__lt=image.pk).order_by("-id").first(),
        "next_id": siblings.filter(pk__gt=image.pk).order_by("id").first(),
    }


def _presence_rows(
    image: Image, questions: dict[Key, Question], gold: dict[Key, Gold]
) -> list[PresenceRow]:
    known = {presence.material_id: presence for presence in image.presences.all()}
    rows = []
    for material in image.project.materials.live():
        key = (PresenceStage.name, subject_key(image.pk, material.pk))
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


def _region_row(region: Region, questions: dict[Key, Question], gold: dict[Key, Gold]) -> RegionRow:
    row = RegionRow(DrawnRegion(region), [], [], [])
    for stage in STAGES.values():
        key = stage.name, stage.key_of(region)
        if stage.is_voted_on and stage.asks_about_regions and key in questions:
            row.questions.append((stage, questions[key]))
        if key in gold and region.pk in stage.gold_regions(gold[key]):
            row.gold_in.append(stage)
        elif stage.offer(region):
            row.can_be_gold_in.append(stage)
    return row

"""Puts a model version's regions before workers, and says how many of them are good.

The sample is that of van Zuijlen et al., "Materials In Paintings (MIP)", 2021.
"""

from collections import defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Max, QuerySet

from annotation.consensus.accuracy import Accuracy, balanced_accuracy
from annotation.draws import draw_for
from annotation.stages.audit import GOOD
from datasets import changes
from datasets.models import Image, Project, Region, Review
from datasets.models.labels import RegionQuerySet
from jobs.errors import Refusal

PER_MATERIAL_IN_A_SET = 10


@dataclass(frozen=True)
class Precision:
    """The share of judged regions that are good, with its 95% interval."""

    name: str
    asked: int
    precision: Accuracy | None
    # The paper's measure.
    good_vote_share: float | None


@transaction.atomic
def request_audit(project: Project, model_version: str, *, is_sample: bool) -> int:
    """Returns how many more regions are to be judged.

    Regions that a curator has judged are drawn too, or the sample would lean to the rest.
    """
    changes.lock_project(project)
    regions = _regions_of(project, model_version).exclude(review=Review.REPLACED)
    by_material = defaultdict(list)
    for region in regions.only("material", "audit", "audit_turn"):
        by_material[region.material_id].append(region)
    if not by_material:
        raise Refusal(f"{model_version} has no regions in the dataset. Add them first.")

    size, chosen = project.rules.audit.sample if is_sample else None, []
    for its in by_material.values():
        its.sort(key=lambda region: draw_for("audit", region.pk))
        chosen += [
            (place // PER_MATERIAL_IN_A_SET, draw_for("audit order", region.pk), region)
            for place, region in enumerate(its[:size])
            if region.audit_turn is None
        ]
    first = project.regions.aggregate(last=Max("audit_turn", default=0))["last"] + 1
    for turn, (*_, region) in enumerate(sorted(chosen, key=lambda entry: entry[:2]), start=first):
        region.audit, region.audit_turn = Region.Audit.ASKED, turn
    Region.objects.bulk_update([region for *_, region in chosen], ["audit", "audit_turn"], 500)
    _plan_again(project, regions.filter(audit_turn__gte=first))
    return len(chosen)


@transaction.atomic
def stop_audit(project: Project, model_version: str) -> None:
    """Verdicts stay, and so do the votes on the rest, in case they are asked for again."""
    changes.lock_project(project)
    waiting = _regions_of(project, model_version).filter(audit=Region.Audit.ASKED)
    _plan_again(project, waiting)
    waiting.update(audit=Region.Audit.UNASKED, audit_turn=None)


def count_waiting(project: Project, model_version: str) -> int:
    return _regions_of(project, model_version).standing().filter(audit=Region.Audit.ASKED).count()


def precision(project: Project, model_version: str) -> list[Precision]:
    """For all materials together and then each; empty if there has been no audit."""
    audited = _regions_of(project, model_version).exclude(audit_turn=None)
    by_material = defaultdict(list)
    for region in audited.select_related("material").order_by("material__position"):
        by_material[region.material.name].append(region)
    everything = [region for its in by_material.values() for region in its]
    groups = [("All materials", everything), *by_material.items()] if everything else []
    return [_precision(name, regions) for name, regions in groups]


def _precision(name: str, regions: list[Region]) -> Precision:
    verdicts = [verdict for verdict in map(_is_good, regions) if verdict is not None]
    votes = sum(sum(region.audit_votes.values()) for region in regions)
    good_votes = sum(region.audit_votes.get(GOOD, 0) for region in regions)
    share = balanced_accuracy({name: (sum(verdicts), len(verdicts))})
    return Precision(name, len(regions), share, good_votes / votes if votes else None)


def _is_good(region: Region) -> bool | None:
    """A curator's word wins here too."""
    by_curator = {Review.ACCEPTED: True, Review.REJECTED: False}
    by_workers = {Region.Audit.VERIFIED: True, Region.Audit.FAILED: False}
    return by_curator.get(Review(region.review), by_workers.get(Region.Audit(region.audit)))


def _regions_of(project: Project, model_version: str) -> RegionQuerySet:
    return Region.objects.filter(
        project=project, model_version=model_version, material__retired=False
    )


def _plan_again(project: Project, regions: QuerySet[Region]) -> None:
    changes.knowledge_changed(project, Image.objects.filter(pk__in=regions.values("image")))

"""A curator's decisions. They win over votes, now and when votes are counted again."""

from collections import defaultdict
from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from common.errors import Refusal
from datasets import changes
from datasets.labels import derived
from datasets.labels.derived import presence
from datasets.models import (
    IN_STUDY,
    FineLabel,
    Flag,
    Image,
    Material,
    Origin,
    Outline,
    Presence,
    Project,
    Region,
    Review,
)


@transaction.atomic
def review_regions(project: Project, ids: Collection[int], *, keep: bool, curator: User) -> None:
    """Accept regions, or reject them, which also cancels their open questions."""
    _record_review(project, ids, keep=keep, curator=curator)
    _derive_from(project, ids)


@transaction.atomic
def keep_and_reject(
    project: Project, kept: Collection[int], rejected: Collection[int], *, curator: User
) -> None:
    """As one change, so that what follows from it is derived once."""
    _record_review(project, rejected, keep=False, curator=curator)
    _record_review(project, kept, keep=True, curator=curator)
    _derive_from(project, [*kept, *rejected])


def review_region(region: Region, *, keep: bool, curator: User) -> None:
    review_regions(region.project, [region.pk], keep=keep, curator=curator)
    region.refresh_from_db(fields=["review"])


def lock_regions(project: Project, ids: Collection[int]) -> QuerySet[Region]:
    """Takes the project's lock, and checks that the regions are still there to be judged."""
    changes.lock_project(project)
    live = project.regions.filter(IN_STUDY).exclude(review=Review.REPLACED)
    if live.filter(pk__in=ids).count() < len(set(ids)):
        raise Refusal("A region is gone, or a model has replaced it. Reload and look again.")
    return Region.objects.filter(pk__in=ids)


def without_relabelled(regions: QuerySet[Region]) -> QuerySet[Region]:
    """Less those whose copies are among them: one box must not stand as two materials."""
    copies = Region.objects.filter(relabelled_from__in=regions).standing()
    if copies.exclude(pk__in=regions).exists():
        raise Refusal("A region was relabelled already. Change the one that took its place.")
    return regions.exclude(pk__in=list(copies.values_list("relabelled_from", flat=True)))


@transaction.atomic
def approve_outlines(project: Project, ids: Collection[int], *, curator: User) -> None:
    """Models may learn from an approved outline. To approve it is to keep its region too."""
    review_regions(project, ids, keep=True, curator=curator)
    Outline.objects.filter(region__in=ids).update(review=Review.ACCEPTED)


def unapprove_outline(region: Region, *, curator: User) -> None:
    Outline.objects.filter(region=region).update(review=Review.UNREVIEWED)


def decide_presence(image: Image, material: Material, *, present: bool, curator: User) -> None:
    decide_presences(image.project, [image.pk], material, present=present, curator=curator)


@transaction.atomic
def decide_presences(
    project: Project,
    image_ids: Collection[int],
    material: Material,
    *,
    present: bool,
    curator: User,
) -> None:
    """Absent also withdraws the material's regions in them, and present brings those back."""
    changes.lock_project(project)
    there = {"image__in": image_ids, "material": material}
    regions, flags = Region.objects.filter(**there), Flag.objects.filter(**there)
    withdrawn = defaultdict(
        dict, Presence.objects.filter(**there).values_list("image", "withdrawn_reviews")
    )
    if present:
        for earlier in Review.values:
            ids = [pk for its in withdrawn.values() for pk in its if its[pk] == earlier]
            regions.filter(pk__in=ids, review=Review.REJECTED).update(review=earlier)
        withdrawn.clear()
    else:
        for pk, image_id, earlier in regions.standing().values_list("id", "image", "review"):
            withdrawn[image_id][str(pk)] = earlier
        regions.standing().update(review=Review.REJECTED)
    state = Presence.State.PRESENT if present else Presence.State.ABSENT
    said = [
        Presence(image_id=pk, material=material, by_curator=state, withdrawn_reviews=withdrawn[pk])
        for pk in sorted(set(image_ids))
    ]
    presence.store(said, "by_curator", "withdrawn_reviews")
    _resolve(flags.filter(region=None) if present else flags, curator)
    derived.labels_changed(project, image_ids, [material.pk])


@transaction.atomic
def ask_for_boxes_again(image: Image, material: Material, *, curator: User) -> None:
    """A new question, so that whoever answered the last can answer it too. Regions stay."""
    decide_presence(image, material, present=True, curator=curator)
    image.presences.filter(material=material).update(times_reasked=F("times_reasked") + 1)
    image.flags.filter(material=material, kind=Flag.Kind.NONE_FOUND).delete()


@transaction.atomic
def decide_fine_label(region: Region, label: FineLabel | None, *, curator: User) -> None:
    """No label means "not this material", which withdraws the region."""
    changes.lock_project(region.project)
    region.fine_label, region.fine_origin = label, Origin.CURATOR
    region.fine_state = Region.FineState.LABELLED if label else Region.FineState.NOT_MATERIAL
    region.save(update_fields=["fine_label", "fine_origin", "fine_state"])
    review_region(region, keep=label is not None, curator=curator)


@transaction.atomic
def hold_image(image: Image, *, on_hold: bool) -> None:
    """Stop showing an image to workers, or start again. Its labels stay."""
    changes.lock_project(image.project)
    same = Image.objects.filter(pk=image.pk)
    same.update(on_hold=on_hold)
    changes.knowledge_changed(image.project, same)


def open_duplicates(project: Project) -> QuerySet[Image]:
    """The later image of each pair that looks alike, and that no curator has looked at."""
    return project.images.filter(looks_like__isnull=False, likeness_reviewed=False)


@transaction.atomic
def settle_duplicate(later: Image, *, set_aside: Image | None) -> None:
    """Workers are no longer asked about the one that is set aside."""
    if set_aside:
        hold_image(set_aside, on_hold=True)
    Image.objects.filter(pk=later.pk).update(likeness_reviewed=True)


def _record_review(project: Project, ids: Collection[int], *, keep: bool, curator: User) -> None:
    regions = lock_regions(project, ids)
    regions = without_relabelled(regions) if keep else regions
    regions.update(review=Review.ACCEPTED if keep else Review.REJECTED)
    _forget_withdrawal(regions)
    if keep:
        changes.outlines_owed.send(Project, project=project)
    _resolve(Flag.objects.filter(region__in=ids), curator)


def _derive_from(project: Project, region_ids: Collection[int]) -> None:
    pairs = Region.objects.filter(pk__in=region_ids).values_list("image", "material")
    derived.labels_changed(project, {image for image, _ in pairs}, {it for _, it in pairs})


def _forget_withdrawal(regions: QuerySet[Region]) -> None:
    """Once a region is judged on its own, marking its material present no longer restores it."""
    judged = {str(pk) for pk in regions.values_list("id", flat=True)}
    holding = Presence.objects.filter(image__in=regions.values("image")).exclude(
        withdrawn_reviews={}
    )
    for known in holding:
        waiting = known.withdrawn_reviews.items()
        known.withdrawn_reviews = {pk: review for pk, review in waiting if pk not in judged}
    presence.store(list(holding), "withdrawn_reviews")


def _resolve(flags: QuerySet[Flag], curator: User) -> None:
    flags.filter(resolved_at=None).update(resolved_at=timezone.now(), resolved_by=curator)

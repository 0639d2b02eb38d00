"""A curator's decisions. They win over votes, now and when votes are counted again."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from datasets import changes
from datasets.models import (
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


def open_flags(project: Project) -> QuerySet[Flag]:
    return project.flags.filter(resolved_at=None, material__retired=False)


@transaction.atomic
def review_region(region: Region, *, keep: bool, curator: User) -> None:
    """Restore a region, or withdraw it, which also cancels its open questions."""
    project = region.project
    changes.lock_project(project)
    region.review = Review.ACCEPTED if keep else Review.REJECTED
    region.save(update_fields=["review"])
    if keep:
        # A region that a curator vouches for outranks any word that there is none.
        pair: dict[str, Any] = {"image_id": region.image_id, "material_id": region.material_id}
        if not Presence.objects.filter(**pair, state=Presence.State.PRESENT).exists():
            decided = {"state": Presence.State.PRESENT, "origin": Origin.CURATOR}
            Presence.objects.update_or_create(**pair, defaults=decided)
        changes.outlines_owed.send(Project, project=project)
    _resolve(region.flags.all(), curator)
    changes.knowledge_changed(project, Image.objects.filter(pk=region.image_id))


@transaction.atomic
def review_outline(region: Region, *, is_approved: bool, curator: User) -> None:
    """Models may learn from an approved outline. To approve it is to keep its region too."""
    review = Review.ACCEPTED if is_approved else Review.UNREVIEWED
    if is_approved:
        review_region(region, keep=True, curator=curator)
    Outline.objects.filter(region=region).update(review=review)


@transaction.atomic
def decide_presence(image: Image, material: Material, *, present: bool, curator: User) -> None:
    """Absent also withdraws the material's regions in that image, and present brings those back."""
    changes.lock_project(image.project)
    state = Presence.State.PRESENT if present else Presence.State.ABSENT
    presence, _ = Presence.objects.update_or_create(
        image=image, material=material, defaults={"state": state, "origin": Origin.CURATOR}
    )
    regions, flags = image.regions.filter(material=material), image.flags.filter(material=material)
    if present:
        for pk, earlier_review in presence.withdrawn_reviews.items():
            regions.filter(pk=pk, review=Review.REJECTED).update(review=earlier_review)
        presence.withdrawn_reviews, flags = {}, flags.filter(region=None)
    else:
        standing = regions.standing()
        presence.withdrawn_reviews |= {str(region.pk): region.review for region in standing}
        standing.update(review=Review.REJECTED)
    presence.save(update_fields=["withdrawn_reviews"])
    _resolve(flags, curator)
    changes.knowledge_changed(image.project, Image.objects.filter(pk=image.pk))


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


def _resolve(flags: QuerySet[Flag], curator: User) -> None:
    flags.filter(resolved_at=None).update(resolved_at=timezone.now(), resolved_by=curator)

"""A curator's decisions. They win over votes, now and when votes are counted again."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from datasets import changes
from datasets.models import Flag, Image, Material, Origin, Presence, Project, Region, Review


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
        # A region that a curator vouches for outranks an earlier word that there is none.
        Presence.objects.filter(image=region.image_id, material=region.material_id).exclude(
            state=Presence.State.PRESENT
        ).update(state=Presence.State.PRESENT, origin=Origin.CURATOR)
        changes.outlines_owed.send(Project, project=project)
    _resolve(region.flags.all(), curator)
    changes.knowledge_changed(project, Image.objects.filter(pk=region.image_id))


@transaction.atomic
def decide_presence(image: Image, material: Material, *, present: bool, curator: User) -> None:
    """Absent also withdraws the material's regions in that image."""
    changes.lock_project(image.project)
    state = Presence.State.PRESENT if present else Presence.State.ABSENT
    Presence.objects.update_or_create(
        image=image, material=material, defaults={"state": state, "origin": Origin.CURATOR}
    )
    flags = image.flags.filter(material=material)
    if present:
        flags = flags.filter(region=None)
    else:
        image.regions.filter(material=material).update(review=Review.REJECTED)
    _resolve(flags, curator)
    changes.knowledge_changed(image.project, Image.objects.filter(pk=image.pk))


def _resolve(flags: QuerySet[Flag], curator: User) -> None:
    flags.filter(resolved_at=None).update(resolved_at=timezone.now(), resolved_by=curator)

"""Forgets what models made of an image, once its picture turns out to have been wrong."""

from django.core.files.storage import default_storage
from django.db.models import Q

from datasets import changes
from datasets.models import Image, Origin, Outline, Project, Region, Review
from ml.data import maps
from ml.inference import densifying
from ml.kinds import MODEL_KINDS, REGION_FINDERS
from ml.models import Cue, MaterialMap


def forget_guesses(image: Image) -> None:
    """Whatever people made, approved or are being asked about stays."""
    regions = Region.objects.filter(image=image)
    for kind in REGION_FINDERS:
        unasked = regions.replaceable(kind).filter(audit_set=None)
        densifying.remove(image.project, list(unasked.values_list("id", flat=True)))
    regions.filter(fine_origin=Origin.MODEL).update(
        fine_label=None, fine_state=Region.FineState.UNKNOWN, fine_origin="", fine_version=""
    )
    Cue.objects.filter(region__image=image).delete()
    _outline_again(image)
    _forget_map(image)


def _outline_again(image: Image) -> None:
    made = Outline.objects.filter(region__image=image, origin=Origin.MODEL)
    unapproved = made.exclude(review=Review.ACCEPTED)
    owed = image.regions.filter(Q(outline__in=unapproved) | Q(outline_error__gt=""))
    owed.update(outline_owed=True, outline_error="")
    unapproved.delete()
    changes.outlines_owed.send(Project, project=image.project)


def _forget_map(image: Image) -> None:
    for stale in MaterialMap.objects.filter(image=image):
        default_storage.delete(stale.file_name)
        stale.delete()
    image.flags.filter(kind__in=maps.DOUBTS, resolved_at=None).delete()
    for cached in (
        MODEL_KINDS["materials"].resources()["context_cache"].glob(f"*/*/{image.sha256}.npy")
    ):
        cached.unlink(missing_ok=True)

"""Pairs each image of a project with the earlier one that it looks most like."""

from django.db.models import QuerySet

from datasets.images.likeness import LikenessIndex
from datasets.models import Image

INDEXED = ("id", "likeness", "width", "height")


def pair_again(image: Image) -> None:
    """Once its pixels have changed: with earlier and later ones. What a curator judged stays."""
    index = LikenessIndex()
    for row in image.project.images.exclude(pk=image.pk).values_list(*INDEXED):
        index.add(*row)
    near = index.near(image.likeness, *image.size_wh)
    unjudged = image.project.images.filter(likeness_reviewed=False)
    earlier = next((pk for pk in near if pk < image.pk), None)
    unjudged.filter(pk=image.pk).update(looks_like=earlier)
    unjudged.filter(looks_like=image).update(looks_like=None)
    unjudged.filter(pk__in=near, pk__gt=image.pk, looks_like=None).update(looks_like=image)


def pair_without(going: QuerySet[Image]) -> None:
    """Two that looked like the same image may look like each other."""
    index = LikenessIndex()
    alike = Image.objects.filter(looks_like__in=going, removal=None).order_by("id")
    for pk, *picture in alike.values_list(*INDEXED):
        alike.filter(pk=pk).update(looks_like=index.nearest(*picture), likeness_reviewed=False)
        index.add(pk, *picture)

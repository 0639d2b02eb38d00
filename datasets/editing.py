"""A curator's own work on regions: adding, moving, outlining and relabelling.

Each also accepts the region, so that no recount or model changes it afterwards.
"""

from collections.abc import Collection, Sequence

from django.contrib.auth.models import User
from django.db import transaction

from datasets import geometry, masks, review
from datasets.changes import lock_project
from datasets.models import FineLabel, Image, Material, Origin, Outline, Project, Region, Review
from datasets.outline_strokes import Stroke, apply_strokes, extreme_points_of
from jobs.errors import Refusal

MIN_SIDE_PIXELS = 1
# Storing an outline as polygons can move its edge by this much.
EDGE_TOLERANCE_PIXELS = 1


@transaction.atomic
def add_region(
    image: Image, material: Material, label: FineLabel | None, points: object, *, curator: User
) -> Region:
    lock_project(image.project)
    region = Region(project=image.project, image=image, material=material)
    _set_points(region, points)
    _set_fine_label(region, label)
    region.save()
    review.review_region(region, keep=True, curator=curator)
    return region


@transaction.atomic
def move_points(region: Region, points: object, *, curator: User) -> None:
    """Its outline is made again."""
    review.review_region(region, keep=True, curator=curator)
    region.refresh_from_db()
    if points != region.extreme_points:
        _set_points(region, points)
        region.outline_owed, region.outline_error = True, ""
        region.save()
        Outline.objects.filter(region=region).delete()


@transaction.atomic
def correct_outline(
    region: Region, strokes: Sequence[Stroke], *, start_afresh: bool, curator: User
) -> None:
    """If that makes the outline reach further or less far, the box and points follow it."""
    review.review_region(region, keep=True, curator=curator)
    region.refresh_from_db()
    size_wh, old = region.image.size_wh, Outline.objects.filter(region=region).first()
    base = old.segmentation if old and not start_afresh else []
    try:
        segmentation = apply_strokes(base, strokes, size_wh)
    except ValueError as error:
        raise Refusal(str(error)) from error

    old_box = masks.segmentation_box_xyxy(base, size_wh) if base else region.box_xyxy
    new_box = masks.segmentation_box_xyxy(segmentation, size_wh)
    if max(abs(a - b) for a, b in zip(old_box, new_box, strict=True)) > EDGE_TOLERANCE_PIXELS:
        _set_points(region, extreme_points_of(segmentation, size_wh))
    region.outline_owed, region.outline_error = False, ""
    region.save()
    Outline(
        region=region,
        segmentation=segmentation,
        area=masks.segmentation_area(segmentation, size_wh),
        method=_corrected(old.method) if old and base else "drawn",
        origin=Origin.CURATOR,
        review=Review.ACCEPTED,
    ).save()


@transaction.atomic
def relabel(
    project: Project,
    ids: Collection[int],
    material: Material,
    label: FineLabel | None,
    *,
    curator: User,
) -> None:
    """A region of another material is rejected, and a copy of it takes the new one.

    The votes, audit and bonus of the first are about the material that it claimed to be.
    """
    chosen = review.lock_regions(project, ids)
    copies = Region.objects.filter(relabelled_from__in=ids).standing()
    if copies.exclude(pk__in=ids).exists():
        raise Refusal("A region was relabelled already. Change the one that took its place.")
    originals = chosen.exclude(pk__in=copies.values("relabelled_from"))
    regions = list(originals.select_related("outline").order_by("id"))
    mistaken = [region.pk for region in regions if region.material_id != material.pk]
    kept = [r if r.material_id == material.pk else _copy(r, material) for r in regions]
    for region in kept:
        _set_fine_label(region, label)
    Region.objects.bulk_update(kept, ["fine_state", "fine_label", "fine_origin"])
    review.review_regions(project, mistaken, keep=False, curator=curator)
    review.review_regions(project, [region.pk for region in kept], keep=True, curator=curator)


def _corrected(method: str) -> str:
    """It still names the model behind it, which must not be scored against it."""
    return f"{method.removesuffix('corrected').rstrip(', ')[:29]}, corrected".lstrip(", ")


def _set_points(region: Region, raw: object) -> None:
    try:
        points = geometry.clean_extreme_points(raw, region.image.size_wh)
    except ValueError as error:
        raise Refusal(f"{error}.".capitalize()) from error
    x0, y0, x1, y1 = geometry.box_around(points)
    if min(x1 - x0, y1 - y0) < MIN_SIDE_PIXELS:
        raise Refusal("Those points span less than a pixel. Put them at the four extremes.")
    region.x0, region.y0, region.x1, region.y1 = x0, y0, x1, y1
    region.extreme_points, region.origin, region.score = points, Origin.CURATOR, None


def _set_fine_label(region: Region, label: FineLabel | None) -> None:
    """With no label, one that it had is cleared; if it had none, workers may still give one."""
    if label or region.fine_label_id:
        region.fine_label, region.fine_origin = label, Origin.CURATOR
        region.fine_state = Region.FineState.LABELLED if label else Region.FineState.UNDECIDED


def _copy(region: Region, material: Material) -> Region:
    outline = getattr(region, "outline", None)
    shape = ("x0", "y0", "x1", "y1", "extreme_points", "is_crowd", "origin")
    copy = Region.objects.create(
        project_id=region.project_id,
        image_id=region.image_id,
        material=material,
        relabelled_from=region,
        outline_owed=outline is None,
        **{field: getattr(region, field) for field in shape},
    )
    if outline:
        outline.region = copy
        outline.save(force_insert=True)
    return copy

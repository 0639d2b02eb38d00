"""A curator's own work on regions: adding, moving, outlining and relabelling.

Each also accepts the region, so that no recount or model changes it afterwards. Points or strokes
that change nothing are no edit, and accept nothing.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import itemgetter

from django.contrib.auth.models import User
from django.db import transaction

from common.bulk import create_rows, insert_rows, update_rows
from common.errors import Refusal
from datasets import geometry, masks
from datasets.changes import lock_project
from datasets.labels import live_outlines, review
from datasets.masks.strokes import Stroke, apply_strokes, extreme_points_of
from datasets.models import (
    FineLabel,
    Image,
    Material,
    Origin,
    Outline,
    Project,
    Region,
    Review,
    SavedSubset,
)
from datasets.models.labels import Attention
from datasets.models.makers import Maker

# Storing an outline as polygons can move its edge by this much.
EDGE_TOLERANCE_PIXELS = 1
# Below this, a box and an outline's extent are not of the same thing.
MIN_FIT_IOU = 0.5


def handles(region: Region) -> geometry.Points:
    """What a curator moves."""
    return region.extreme_points or geometry.side_middles(region.box_xyxy)


def has_persons_outline(region: Region) -> bool:
    """One that a person drew, corrected or approved, here or before it was imported."""
    outline = getattr(region, "outline", None)
    is_machines = outline is None or outline.attention in (Attention.UNSEEN, Attention.SEEN)
    return not is_machines or bool(outline and outline.review == Review.ACCEPTED)


@transaction.atomic
def add_region(
    image: Image,
    material: Material,
    label: FineLabel | None,
    points: object,
    *,
    corrections: object = None,
    seal: str = "",
    curator: User,
) -> Region:
    """`seal` is that of the outline which the curator was shown. With none, one is made later."""
    lock_project(image.project)
    region = Region(project=image.project, image=image, material=material)
    _set_box(region, _clean_points(points, image), are_clicked=True)
    _set_fine_label(region, label)
    with refusing_bad_points():
        region.corrections = geometry.clean_corrections(corrections or [], image.size_wh) or None
        clicks = live_outlines.Clicks.of(region)
        seen = live_outlines.unseal(seal, clicks, key=image.sha256) if seal else None
    if not all(geometry.is_in_box(it["point"], region.box_xyxy) for it in clicks.corrections):
        raise Refusal(
            "A correction lies outside the four points. Move them, or mend it afterwards."
        )
    # A retry after a lost reply.
    for twin in Region.objects.filter(image=image, material=material, fine_label=label).standing():
        if (twin.origin, twin.extreme_points) == (region.origin, region.extreme_points):
            return twin
    region.outline_owed = seen is None
    region.save()
    if seen:
        maker = live_outlines.maker_for(is_corrected=bool(region.corrections))
        outline = live_outlines.seen_outline(region, seen, maker)
        # A curator who has mended it, and kept the result, has approved it.
        outline.review = Review.ACCEPTED if region.corrections else Review.UNREVIEWED
        outline.save()
    review.review_region(region, keep=True, curator=curator)
    return region


@transaction.atomic
def move_points(
    region: Region, raw: object, *, replace_outline: bool = False, curator: User
) -> None:
    """A machine's outline is made again. A person's stays, unless it is to be replaced."""
    _lock(region)
    points, held = _clean_points(raw, region.image), handles(region)
    box = geometry.box_around(points)
    # The middle of a side is not where the material touches it, so it is never stored as a click.
    are_clicked = bool(region.extreme_points) or not any(point in held for point in points)
    if sorted(points) == sorted(held) or (not are_clicked and box == region.box_xyxy):
        return

    review.review_region(region, keep=True, curator=curator)
    if has_persons_outline(region) and not replace_outline:
        _check_fit(region, box)
    else:
        region.corrections, region.outline_owed, region.outline_error = None, True, ""
        Outline.objects.filter(region=region).delete()
    _set_box(region, points, are_clicked=are_clicked)
    region.save()


@transaction.atomic
def correct_outline(
    region: Region,
    strokes: Sequence[Stroke],
    *,
    start_afresh: bool,
    mended: object = None,
    curator: User,
) -> None:
    """On each side where that moves the outline's extent, the box and its point follow.

    `mended` is a segmentation that clicks have made of it, to which the strokes are then applied.
    """
    _lock(region)
    size_wh, old = region.image.size_wh, Outline.objects.filter(region=region).first()
    base = old.segmentation if old and not start_afresh else []
    segmentation = stroked(base, mended, strokes, size_wh)
    runs = partial(masks.runs_of, size_wh=size_wh)
    if old and masks.runs_iou(runs(old.segmentation), runs(segmentation)) == 1:
        return

    review.review_region(region, keep=True, curator=curator)
    old_box = masks.segmentation_box_xyxy(base, size_wh) if base else region.box_xyxy
    if points := _following(region, old_box, extreme_points_of(segmentation, size_wh)):
        _set_box(region, points, are_clicked=bool(region.extreme_points))
    region.outline_owed, region.outline_error = False, ""
    region.save()
    if old and base:
        maker = old.maker.corrected() if old.maker else Maker.named("corrected")
    else:
        maker = live_outlines.maker_for(is_corrected=True) if mended else Maker.named("drawn")
    Outline(
        region=region,
        segmentation=segmentation,
        area=masks.segmentation_area(segmentation, size_wh),
        maker=maker,
        origin=Origin.CURATOR,
        review=Review.ACCEPTED,
    ).save()


def stroked(
    stored: masks.Segmentation, mended: object, strokes: Sequence[Stroke], size_wh: tuple[int, int]
) -> masks.Segmentation:
    """An outline as a curator has it on the screen."""
    try:
        base = masks.clean_segmentation(mended, size_wh) if mended else stored
        return apply_strokes(base, strokes, size_wh)
    except ValueError as error:
        raise Refusal(str(error)) from error


@contextmanager
def refusing_bad_points() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Refusal(f"{error}.".capitalize()) from error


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
    chosen = review.without_relabelled(review.lock_regions(project, ids))
    regions = list(chosen.select_related("outline").order_by("id"))
    mistaken = [region for region in regions if region.material_id != material.pk]
    kept = [region for region in regions if region.material_id == material.pk]
    copies = [_copy(region, material) for region in mistaken]
    for region in (*kept, *copies):
        _set_fine_label(region, label)
    update_rows(kept, ["fine_state", "fine_label", "fine_origin"])
    _store_copies(mistaken, copies)
    kept_ids = [region.pk for region in (*kept, *copies)]
    review.keep_and_reject(project, kept_ids, [region.pk for region in mistaken], curator=curator)


def _lock(region: Region) -> None:
    review.lock_regions(region.project, [region.pk])
    region.refresh_from_db()


def _check_fit(region: Region, box_xyxy: geometry.Box) -> None:
    extent = masks.segmentation_box_xyxy(region.outline.segmentation, region.image.size_wh)
    if geometry.box_iou(box_xyxy, extent) < min(
        MIN_FIT_IOU, geometry.box_iou(region.box_xyxy, extent)
    ):
        raise Refusal(
            "Its outline is a person's, and would not fit that box. "
            "Correct the outline instead, or have it replaced."
        )


def _following(
    region: Region, old_box: geometry.Box, extremes: geometry.Points
) -> geometry.Points | None:
    """None if no side has moved. On a side that has not, a person's click stays."""
    new_box, sides = geometry.box_around(extremes), range(4)
    moved = [abs(new_box[side] - old_box[side]) > EDGE_TOLERANCE_PIXELS for side in sides]
    if not any(moved):
        return None
    box = [(new_box if moved[side] else region.box_xyxy)[side] for side in sides]
    points = []
    for side in sides:
        axis, candidates = side % 2, (not moved[side] and region.extreme_points) or extremes
        point = list((min if side < 2 else max)(candidates, key=itemgetter(axis)))
        point[axis] = box[side]
        point[1 - axis] = min(max(point[1 - axis], box[1 - axis]), box[3 - axis])
        points.append(point)
    return points


def _clean_points(raw: object, image: Image) -> geometry.Points:
    with refusing_bad_points():
        return geometry.clean_extreme_points(raw, image.size_wh)


def _set_box(region: Region, points: geometry.Points, *, are_clicked: bool) -> None:
    if not geometry.spans_a_pixel(points):
        raise Refusal("Those points span less than a pixel. Put them at the four extremes.")
    region.x0, region.y0, region.x1, region.y1 = geometry.box_around(points)
    region.extreme_points = points if are_clicked else None
    within = geometry.corrections_within(region.corrections or (), region.box_xyxy)
    region.corrections, region.origin, region.score = within or None, Origin.CURATOR, None
    region.owe_vectors()


def _set_fine_label(region: Region, label: FineLabel | None) -> None:
    """With no label, one that it had is cleared; if it had none, workers may still give one."""
    if label or region.fine_label_id:
        region.fine_label, region.fine_origin = label, Origin.CURATOR
        region.fine_state = Region.FineState.LABELLED if label else Region.FineState.UNDECIDED


def _copy(region: Region, material: Material) -> Region:
    shape = ("x0", "y0", "x1", "y1", "extreme_points", "corrections", "is_crowd")
    provenance = ("project_id", "image_id", "origin", "maker_id", "score")
    return Region(
        material_id=material.pk,
        relabelled_from_id=region.pk,
        outline_owed=not hasattr(region, "outline"),
        **{field: getattr(region, field) for field in (*shape, *provenance)},
    )


def _store_copies(originals: Sequence[Region], copies: Sequence[Region]) -> None:
    """With their outlines, and in the same saved subsets."""
    new_ids, outlines = dict(zip((it.pk for it in originals), create_rows(copies), strict=True)), []
    for original, copy in zip(originals, copies, strict=True):
        copy.pk = new_ids[original.pk]
        if outline := getattr(original, "outline", None):
            outline.region_id = copy.pk
            outlines.append(outline)
    create_rows(outlines, with_ids=True)
    members = SavedSubset.regions.through
    held = members.objects.filter(region__in=new_ids).values_list("savedsubset", "region")
    insert_rows(members, ["savedsubset", "region"], [(pk, new_ids[old]) for pk, old in held])

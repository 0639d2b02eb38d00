"""What there is to go by in deciding whether a cell belongs to a region. `heads` weighs it."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.vision.base import Click, Prompt, Window
from ml.vision.geometry import Grid, depth_between_clicks
from ml.vision.outlines.finishing import clicks_or_middles
from ml.vision.outlines.heads import Scores, chance
from ml.vision.outlines.sam.likeness import Likeness
from ml.vision.outlines.sam.networks import Encoding, Masks, Networks

_INWARDS_XY = ((1, 0), (0, 1), (-1, 0), (0, -1))
# An extreme click lies on the boundary, where it could mean either side. So SAM is given a point
# this share of the box further in, and likeness is measured from half as far.
_INSET_SHARE = 0.08
# Logits of this size are as good as certain.
_SURE_LOGIT = 6


def first_cues(
    networks: Networks, encoding: Encoding, grid: Grid, prompt: Prompt, size_wh: tuple[int, int]
) -> dict[str, Any]:
    """For the outline of the box and its extreme clicks. The grid is over the box."""
    box_xyxy = grid.window_xyxy
    given = _inset_clicks(prompt, box_xyxy, _INSET_SHARE)
    three = networks.decode(encoding, box_xyxy, given, several=True)
    first = three.logits.mean(axis=0)
    revised = networks.decode(encoding, box_xyxy, given, revising=first)
    logits = encoding.mask_grid.resample((first + revised.logits[0]) / 2, grid)
    # SAM leaves out more than it should.
    likely = chance(logits + 1)
    clicks_xy = clicks_or_middles(prompt, box_xyxy)
    depth = depth_between_clicks(grid, clicks_xy)
    between = chance(12 * depth)

    likeness = Likeness(encoding, grid)
    seeds = _inset_clicks(prompt, box_xyxy, _INSET_SHARE / 2) or _centre(box_xyxy)
    to_clicks = np.array([likeness.to_point(click.point_xy) for click in seeds])
    return {
        **_mask_cues("sam of three", three, encoding, grid),
        **_mask_cues("sam revised", revised, encoding, grid),
        **{f"sam within {share}": 2 * _blur(likely, share) - 1 for share in (0.02, 0.06, 0.15)},
        "sam's own iou": revised.ious[0],
        "sam is sure": np.abs(np.tanh(logits / 4)).mean(),
        "sam fills the box": likely.mean(),
        "sam covers between clicks": (likely * between).sum() / (between.sum() + 1),
        "has clicks": float(bool(given)),
        "between clicks": np.clip(3 * depth, -1, 1),
        "clicks fill the box": between.mean(),
        **_place_cues(grid, clicks_xy, size_wh),
        "has likeness": float(likeness.is_known),
        "like a click": to_clicks.max(axis=0),
        "like the clicks": to_clicks.mean(axis=0),
        "like sam's": likeness.to_area(likely),
        "like between clicks": likeness.to_area(between),
        "like outside": likeness.to_outside(),
        "its like is sam's": likeness.vote(likely),
        "its like is between clicks": likeness.vote(between),
        "its like is outside": likeness.vote_for_outside(),
    }


def correction_cues(
    networks: Networks,
    encoding: Encoding,
    grid: Grid,
    prompt: Prompt,
    covered: NDArray[np.bool_],
    belief: Scores,
) -> dict[str, Any]:
    """For whether a cell is on the side that the prompt's last correction says its point is on.

    `covered` is the outline so far and `belief` the log-odds behind it, on a grid over the box.
    """
    *earlier, click = prompt.corrections
    box_xyxy, side = grid.window_xyxy, 1 if click.is_inside else -1
    signs = np.where(covered, 1, -1).astype(np.float32)
    given = [*_inset_clicks(prompt, box_xyxy, _INSET_SHARE), *prompt.corrections]
    so_far = _on_view(signs * np.abs(belief).clip(1, _SURE_LOGIT), encoding, grid)
    whole = networks.decode(encoding, box_xyxy, given, revising=so_far)
    parts = networks.decode(encoding, None, [Click(click.point_xy, True)], several=True)

    is_wrong = covered != click.is_inside
    cues = _mask_cues("part at the click", parts, encoding, grid)
    for name, part in list(cues.items()):
        cues[f"{name} is new"] = (is_wrong & (part > 0)).sum() / ((part > 0).sum() + 1)
        cues[f"{name} fills the box"] = (part > 0).mean()
    likeness, (column, row) = Likeness(encoding, grid), grid.cells(click.point_xy)[0]
    colours = encoding.mask_grid.resample(encoding.colours, grid).astype(np.float32)
    sam = side * _mask_cues("sam", whole, encoding, grid)["sam 0"]
    depth = depth_between_clicks(grid, clicks_or_middles(prompt, box_xyxy))
    return cues | {
        "adds": side,
        "sam": sam,
        "sam at the click": sam[row, column],
        "sam would change": ((sam > 0) & is_wrong).sum() / (covered.sum() + is_wrong.sum()),
        "belief": side * np.tanh(belief / 4),
        "belief at the click": side * np.tanh(belief[row, column] / 4),
        **{f"outline within {share}": side * _blur(signs, share) for share in (0.02, 0.08)},
        "outline fills the box": covered.mean(),
        "between clicks": side * np.clip(3 * depth, -1, 1),
        **_reach_cues(grid, click, is_wrong),
        "near a contrary click": _near_any(grid, [c for c in earlier if c.is_inside != (side > 0)]),
        "has likeness": float(likeness.is_known),
        "like the click": likeness.to_point(click.point_xy),
        "like the outline": side * likeness.to_area(covered),
        "its like is outlined": side * likeness.vote(covered),
        "colour of the click": np.exp(-np.linalg.norm(colours - colours[row, column], axis=2) / 30),
    }


def _inset_clicks(prompt: Prompt, box_xyxy: Window, share: float) -> list[Click]:
    if not prompt.extreme_points_xy:
        return []
    box_wh = np.subtract(box_xyxy[2:], box_xyxy[:2])
    inset_xy = clicks_or_middles(prompt, box_xyxy) + share * box_wh * _INWARDS_XY
    return [Click((x, y), True) for x, y in inset_xy.tolist()]


def _centre(box_xyxy: Window) -> list[Click]:
    x0, y0, x1, y1 = box_xyxy
    return [Click(((x0 + x1) / 2, (y0 + y1) / 2), True)]


def _mask_cues(name: str, found: Masks, encoding: Encoding, grid: Grid) -> dict[str, Any]:
    return {
        f"{name} {index}": np.tanh(encoding.mask_grid.resample(logits, grid) / _SURE_LOGIT)
        for index, logits in enumerate(found.logits)
    }


def _on_view(logits: Scores, encoding: Encoding, grid: Grid) -> Scores:
    """As SAM takes a mask, with nothing outside the box."""
    return grid.resample(logits, encoding.mask_grid, beyond=-2 * _SURE_LOGIT)


def _blur(values: Scores, share: float) -> Scores:
    """Over that share of each side. Wide blurs are done on a small copy, for speed."""
    side = round(2 / share)
    small = cv2.resize(values, (side, side), interpolation=cv2.INTER_AREA)
    blurred = cv2.GaussianBlur(small, (0, 0), 2, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(blurred, values.shape[::-1]), np.float32)


def _place_cues(
    grid: Grid, clicks_xy: NDArray[np.float64], size_wh: tuple[int, int]
) -> dict[str, Any]:
    """A region touches its box only near the clicks, unless the picture's frame cuts it off."""
    (x, y), (x0, y0, x1, y1), (width, height) = grid.shares_xy(), grid.window_xyxy, size_wh
    to_sides = np.array(np.broadcast_arrays(x, y, 1 - x, 1 - y))
    margins = x0 / width, y0 / height, 1 - x1 / width, 1 - y1 / height
    is_cut_off = np.array(margins) < 0.005
    shares_xy = (grid.locate(clicks_xy) / grid.size_wh).tolist()
    to_click = np.min([(x - at_x) ** 2 + (y - at_y) ** 2 for at_x, at_y in shares_xy], axis=0)
    return {
        "near a click": np.exp(-8 * np.sqrt(to_click)),
        "near a free side": np.exp(-10 * to_sides[~is_cut_off].min(axis=0, initial=9)),
        "near the frame": np.exp(-5 * to_sides[is_cut_off].min(axis=0, initial=9)),
        "far from the middle": 2 * np.sqrt((x - 0.5) ** 2 + (y - 0.5) ** 2) - 0.7,
        "sides on the frame": is_cut_off.mean(),
        "size": max(np.log((x1 - x0) * (y1 - y0) / (width * height)) / 4, -1.5),
    }


def _reach_cues(grid: Grid, click: Click, is_wrong: NDArray[np.bool_]) -> dict[str, Any]:
    """People click the middle of an error, so the room round a click hints at its size."""
    distance, (column, row) = _distance(grid, click), grid.cells(click.point_xy)[0]
    room = cv2.distanceTransform(np.pad(is_wrong, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius = max(room[row, column], 1) / np.sqrt(is_wrong.size)
    return {
        "room at the click": np.log(radius) / 2 + 1.5,
        "room here": np.tanh(room / max(room[row, column], 1)),
        "within the room": np.tanh(2 * (1 - distance / radius)),
        "near the room": np.exp(-distance / radius / 3),
        **{f"within {share} of the click": np.exp(-distance / share) for share in (0.08, 0.3)},
    }


def _near_any(grid: Grid, clicks: Sequence[Click]) -> Any:
    return np.max([np.exp(-_distance(grid, c) / 0.1) for c in clicks], axis=0) if clicks else 0.0


def _distance(grid: Grid, click: Click) -> Scores:
    """In sides of a square as large as the box."""
    (x, y), (width, height) = grid.shares_xy(), grid.size_wh
    ((at_x, at_y),) = grid.locate(click.point_xy).tolist()
    squared = (x * width - at_x) ** 2 + (y * height - at_y) ** 2
    return np.asarray(np.sqrt(squared / (width * height)), np.float32)

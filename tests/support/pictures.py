"""Image files for tests."""

import numpy as np
from PIL import Image, ImageDraw

RED = (200, 30, 30)
GREY = (120, 130, 140)


def save_picture(path, size=(120, 80), seed=0, **options):
    """Plain, with a different colour for each seed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    colour = tuple(np.random.default_rng(seed).integers(0, 255, 3).tolist())
    Image.new("RGB", size, colour).save(path, **options)
    return path


def save_pictures(folder, count, size=(120, 80)):
    for number in range(count):
        save_picture(folder / f"{number:02d}.png", size, seed=number)
    return folder


def ellipse_picture(size, box_xyxy):
    """A red ellipse that touches the four sides of the box, on grey."""
    image = Image.new("RGB", size, GREY)
    x0, y0, x1, y1 = box_xyxy
    ImageDraw.Draw(image).ellipse((x0, y0, x1 - 1, y1 - 1), fill=RED)
    return image


def extreme_points(box_xyxy):
    x0, y0, x1, y1 = box_xyxy
    return [[(x0 + x1) / 2, y0], [x1, (y0 + y1) / 2], [(x0 + x1) / 2, y1], [x0, (y0 + y1) / 2]]


def red_mask(image):
    pixels = np.asarray(image.convert("RGB")).astype(int)
    return pixels[..., 0] - pixels[..., 2] > 75


def iou(a, b):
    return np.logical_and(a, b).sum() / np.logical_or(a, b).sum()

"""Outlines as masks, and a real model service in a thread of this process."""

import threading
from contextlib import contextmanager

import numpy as np
import waitress

from datasets.masks import Drawing
from ml.service.application import THREADS, make_application
from ml.vision.geometry import Grid, pixel_window
from ml.vision.true_masks import mask_on_grid


def mask_of(segmentation, size_wh, window_xyxy=None):
    x0, y0, x1, y1 = window_xyxy = window_xyxy or (0, 0, *size_wh)
    return mask_on_grid(segmentation, size_wh, Grid(window_xyxy, (x1 - x0, y1 - y0)))


def outlined(outliner, picture, prompt):
    """A mask of the whole picture."""
    return mask_of(outliner.outline(picture, prompt).segmentation, picture.size_wh)


def assert_within(mask, box_xyxy):
    pixels_xy = np.argwhere(mask)[:, ::-1]
    assert len(pixels_xy) > 0
    assert (pixels_xy >= np.floor(box_xyxy[:2])).all()
    assert (pixels_xy < np.ceil(box_xyxy[2:])).all()


def filled_box(picture, prompt):
    x0, y0, x1, y1 = pixel_window(prompt.box_xyxy, picture.size_wh)
    return Drawing([[x0, y0, x1, y0, x1, y1, x0, y1]], 0.5)


@contextmanager
def serving(outlining):
    """Its address."""
    application = make_application(outlining)
    server = waitress.create_server(application, host="127.0.0.1", port=0, threads=THREADS // 4)
    threading.Thread(target=server.run, daemon=True).start()
    yield f"127.0.0.1:{server.effective_port}"
    # In the server's own thread, whose loop then has nothing left to wait for.
    server.trigger.pull_trigger(server.close)
    server.task_dispatcher.shutdown()

"""The outline methods by name. Each is imported when asked for, so torch loads only for SAM."""

from functools import cache

from ml.vision.base import Outliner

METHODS = ("sam", "grabcut", "grabcut-box")
DEFAULT_SAM_MODEL = "facebook/sam2.1-hiera-tiny"


def load_outliner(method: str, *, sam_model: str = DEFAULT_SAM_MODEL) -> Outliner:
    """This process's one outliner for a method. `sam_model` is a hub name or a folder.

    Raises WeightsUnavailable, and tries again at the next call.
    """
    if method not in METHODS:
        raise ValueError(f"There is no outline method {method!r}: use {', '.join(METHODS)}.")
    return _load(method, sam_model)


@cache
def _load(method: str, sam_model: str) -> Outliner:
    if method == "sam":
        from ml.vision.outlines.sam.outliner import SamOutliner

        return SamOutliner.load(sam_model)
    if method == "grabcut":
        from ml.vision.outlines.grabcut import GrabCutOutliner

        return GrabCutOutliner()
    from ml.vision.outlines.grabcut_box import GrabCutBoxOutliner

    return GrabCutBoxOutliner()

"""Which part of an image a model of fixed input size should look at for a region."""

from ml.vision.base import Window

INPUT_SIDE = 1024
_MIN_BOX_SHARE = 1 / 8
# An image only a little larger than the input gains too little to pay for more encoding.
_MIN_SHRINKAGE = 1.5


def choose_view(box_xyxy: Window, size_wh: tuple[int, int], input_side: int = INPUT_SIDE) -> Window:
    """The whole image, or a tile of it where the box would be small and shrinking loses detail.

    Tiles halve in size and overlap by half, on a grid fixed by the image alone. So neighbouring
    regions share a tile, and no outline depends on which regions came before it.
    """
    x0, y0, x1, y1 = box_xyxy
    side = max(size_wh)
    while side > _MIN_SHRINKAGE * input_side and max(x1 - x0, y1 - y0) < _MIN_BOX_SHARE * side:
        side //= 2
    left, right = _nearest_span((x0 + x1) / 2, side, size_wh[0])
    top, bottom = _nearest_span((y0 + y1) / 2, side, size_wh[1])
    return left, top, right, bottom


def _nearest_span(centre: float, side: int, limit: int) -> tuple[int, int]:
    stride = side / 2
    start = round((round(centre / stride) - 1) * stride)
    start = max(0, min(start, limit - side))
    return start, min(start + side, limit)

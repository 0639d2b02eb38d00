import pytest
import torch

from ml.vision.materials.tiles import Tiling, in_tiles

TILING = Tiling(side_px=64, halo_px=8, fade_px=16)


@pytest.mark.parametrize("size_hw", [(4, 4), (32, 64), (68, 100), (200, 36), (132, 516)])
def test_tiles_cover_any_image_and_none_is_too_large(size_hw):
    image, sides = torch.rand(1, 2, *size_hw), []

    def pool(tile):
        sides.extend(tile.shape[2:])
        return torch.nn.functional.avg_pool2d(tile, 4)

    tiled = in_tiles(pool, image, TILING, stride_px=4, output_stride_px=4)
    assert max(sides) <= TILING.side_px
    torch.testing.assert_close(tiled, pool(image))


def test_tiles_that_disagree_fade_into_each_other():
    levels = iter([0.0, 1.0])
    tiled = in_tiles(
        lambda tile: tile + next(levels),
        torch.zeros(1, 1, 8, 96),
        TILING,
        stride_px=4,
        output_stride_px=1,
    )[0, 0, 0]
    assert (tiled[0], tiled[-1]) == (0, 1)
    assert tiled.diff().max() <= 1 / TILING.fade_px

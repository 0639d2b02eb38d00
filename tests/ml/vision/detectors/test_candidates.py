import torch

from ml.vision.detectors.candidates import CUE_COUNT, propose, seed_patches

SIDE = 8


def logits(is_true):
    return is_true.float() * 20 - 10


def test_touching_regions_of_one_class_are_proposed_together_and_apart():
    regions = torch.zeros(SIDE, SIDE, dtype=torch.int64)
    regions[2:4, 1:4], regions[2:4, 4:8] = 1, 2
    regions = regions.flatten()
    classes = torch.stack([regions < 0, regions > 0, regions == 0], dim=1)
    found = propose(logits(classes), logits(regions[seed_patches(SIDE), None] == regions))
    assert sorted((found.boxes_xyxy * SIDE).tolist()) == [[1, 2, 4, 4], [1, 2, 8, 4], [4, 2, 8, 4]]
    assert found.classes.tolist() == [1, 1, 1]
    assert found.cues.isfinite().all()


def test_a_picture_of_nothing_has_no_candidates():
    classes = logits(torch.tensor([False, True]).expand(SIDE**2, 2))
    found = propose(classes, torch.ones(SIDE**2 // 2, SIDE**2))
    assert (found.boxes_xyxy.shape, found.cues.shape) == ((0, 4), (0, CUE_COUNT))

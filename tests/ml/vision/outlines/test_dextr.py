"""DEXTR learns here from random weights, so nothing is downloaded."""

import tracemalloc
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from datasets.masks import segmentation_box_xyxy
from ml.vision.base import Prompt
from ml.vision.examples import Example, Instance
from ml.vision.geometry import fit_grid
from ml.vision.nets import hardware, timm_weights
from ml.vision.nets.training import Run
from ml.vision.outlines import dextr
from ml.vision.outlines.dextr import batches
from ml.vision.outlines.dextr.crops import Crop, cutout_grid, read_cutout
from ml.vision.outlines.dextr.cutouts import prepare_cutouts
from ml.vision.outlines.dextr.network import Network
from ml.vision.outlines.scoring import exact_prompt, score_outlines
from tests.support.outlines import assert_within, filled_box, outlined

SIZE_WH = (160, 120)
TINY = dextr.Settings(input_side_px=64, steps=60, batch_size=8, learning_rate=0.018)
BRIEF = TINY.model_copy(update={"steps": 4, "batch_size": 2})


@dataclass
class ArrayPicture:
    key: str
    rgb: np.ndarray
    reads: list = field(default_factory=list)

    @property
    def size_wh(self):
        return self.rgb.shape[1::-1]

    def read(self, window_xyxy, max_side):
        self.reads.append(window_xyxy)
        (x0, y0, x1, y1), (width, height) = window_xyxy, fit_grid(window_xyxy, max_side).size_wh
        rows = np.linspace(y0, y1, height, endpoint=False).astype(int)
        columns = np.linspace(x0, x1, width, endpoint=False).astype(int)
        return self.rgb[np.ix_(rows, columns)]


class BoxFiller:
    def outline(self, picture, prompt):
        return filled_box(picture, prompt)


class Stopped(Exception):
    pass


def star(seed):
    """A bright star on a dark ground. Its notches cannot be guessed from its extreme points."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False) + rng.uniform(0, np.pi)
    radii = rng.choice([0.35, 1], (8, 1)) * rng.uniform(30, 55, 2)
    corners_xy = (np.column_stack([np.cos(angles), np.sin(angles)]) * radii + (80, 60)).round()
    mask = cv2.fillPoly(np.zeros(SIZE_WH[::-1], np.uint8), [corners_xy.astype(np.int32)], 1)
    rgb = np.where(mask[..., None], rng.uniform(140, 220, 3), rng.uniform(30, 110, 3))
    picture = ArrayPicture(str(seed), (rgb + rng.uniform(-25, 25, rgb.shape)).astype(np.uint8))
    polygons = [(corners_xy + 0.5).ravel().tolist()]
    instance = Instance(0, segmentation_box_xyxy(polygons, SIZE_WH), None, polygons)
    return Example(picture, (instance,))


def prompt_for(example):
    return exact_prompt(example.instances[0].segmentation, SIZE_WH)


def mean_iou(outliner):
    unseen = [star(seed) for seed in range(100, 112)]
    return score_outlines(outliner, unseen, class_count=1, seed=0).mean_iou.value


def train(examples, settings, run, start_from):
    return dextr.train(examples, class_count=1, settings=settings, run=run, start_from=start_from)


@pytest.fixture(scope="module", autouse=True)
def no_downloads():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timm_weights, "hf_hub_download", lambda *_, **__: pytest.fail("A download"))
        yield


@pytest.fixture(scope="module")
def untrained():
    torch.manual_seed(0)
    return Network(TINY, pretrained=False).state_dict()


@pytest.fixture(scope="module")
def weights(tmp_path_factory, untrained):
    run = Run(0, tmp_path_factory.mktemp("run"))
    return train([star(seed) for seed in range(24)], TINY, run, untrained)


@pytest.fixture(scope="module")
def outliner(weights):
    return dextr.load(weights, class_count=1, settings=TINY)


def test_it_learns_to_outline_unseen_shapes(outliner, untrained):
    assert mean_iou(BoxFiller()) < 0.5
    assert mean_iou(dextr.load(untrained, class_count=1, settings=TINY)) < 0.55
    assert mean_iou(outliner) > 0.8


def test_it_outlines_from_a_box_alone(outliner):
    class Clickless:
        def outline(self, picture, prompt):
            return outliner.outline(picture, Prompt(prompt.box_xyxy, None))

    assert mean_iou(Clickless()) > 0.75


@pytest.mark.parametrize(
    "box_xyxy",
    [(80, 60, 81, 61), (159, 119, 160, 120), (0, 60, 160, 61), (10.7, 20.2, 12.1, 99.5)],
)
@pytest.mark.parametrize("clicked", [True, False])
def test_an_awkward_box_gets_a_mask_within_it(outliner, box_xyxy, clicked):
    x0, y0, x1, y1 = box_xyxy
    clicks_xy = ((x0, y0), (x0, y0), (x1, y1), (x1, y1)) if clicked else None
    assert_within(outlined(outliner, star(100).picture, Prompt(box_xyxy, clicks_xy)), box_xyxy)


def test_an_outline_depends_neither_on_earlier_calls_nor_on_click_order(outliner):
    picture, prompt = star(100).picture, prompt_for(star(100))
    first = outliner.outline(picture, prompt)
    outliner.outline(star(101).picture, prompt_for(star(101)))
    again = outliner.outline(picture, Prompt(prompt.box_xyxy, prompt.extreme_points_xy[::-1]))
    assert first == again


def test_stored_weights_give_the_same_masks(tmp_path, weights, outliner):
    save_file(weights, tmp_path / "weights")
    settings = dextr.Settings.model_validate_json(TINY.model_dump_json())
    reloaded = dextr.load(load_file(tmp_path / "weights"), class_count=1, settings=settings)
    picture, prompt = star(100).picture, prompt_for(star(100))
    expected = outliner.outline(picture, prompt)
    assert expected.segmentation != filled_box(picture, prompt).segmentation
    assert reloaded.outline(picture, prompt) == expected


def test_a_run_leaves_given_weights_more_gently_than_imagenets(tmp_path, monkeypatch, untrained):
    imagenet = timm_weights.load_backbone(TINY.backbone, pretrained=False).state_dict()
    save_file(imagenet, tmp_path / "model.safetensors")
    path = str(tmp_path / "model.safetensors")
    monkeypatch.setattr(timm_weights, "hf_hub_download", lambda *_, **__: path)
    one_step = dextr.Settings(input_side_px=64, steps=1, batch_size=2, learning_rate=6e-4)
    fresh = train([star(0)], one_step, Run(0, tmp_path / "fresh"), None)
    tuned = train([star(0)], one_step, Run(0, tmp_path / "tuned"), untrained)
    # Adam's first step moves each weight by the learning rate.
    stem = "backbone.conv1.weight"
    colour_moves = fresh[stem][:, :3] - imagenet["conv1.weight"]
    assert colour_moves.abs().max().item() == pytest.approx(6e-4, rel=0.05)
    assert fresh[stem][:, 3].abs().max().item() == pytest.approx(6e-4, rel=0.05)
    assert (tuned[stem] - untrained[stem]).abs().max().item() == pytest.approx(1e-4, rel=0.05)


def test_weights_of_another_backbone_are_refused(untrained):
    with pytest.raises(ValueError, match="not weights of DEXTR on resnet50"):
        dextr.load(untrained, class_count=1, settings=dextr.Settings(backbone="resnet50.a1_in1k"))


def test_regions_without_outlines_are_refused(tmp_path, untrained):
    boxes_only = [Example(star(0).picture, (Instance(0, (5, 5, 50, 50)),))]
    with pytest.raises(ValueError, match="none of these regions has one"):
        train(boxes_only, BRIEF, Run(0, tmp_path), untrained)


@pytest.mark.skipif(hardware.has_gpu(), reason="CUDA adds gradients in no fixed order")
def test_a_stopped_run_resumes_exactly_and_reads_no_picture_again(tmp_path, untrained):
    def stop(phase, done, total):
        if (phase, done) == ("Training", 1):
            raise Stopped

    examples = [star(0), star(1)]
    with pytest.raises(Stopped):
        train(examples, BRIEF, Run(0, tmp_path, stop, checkpoint_seconds=0), untrained)
    resumed = train(examples, BRIEF, Run(0, tmp_path), untrained)
    assert [len(example.picture.reads) for example in examples] == [1, 1]
    unbroken = train(examples, BRIEF, Run(0, tmp_path / "unbroken"), untrained)
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)


def test_a_short_run_reads_only_the_outlines_that_it_has_time_for(tmp_path):
    examples, reports = [star(seed) for seed in range(10)], []
    prepare_cutouts(examples, BRIEF, Run(0, tmp_path, lambda *report: reports.append(report)))
    assert sum(len(example.picture.reads) for example in examples) == 2
    assert reports == [("Reading outlines", 1, 2), ("Reading outlines", 2, 2)]


def test_a_hairline_across_a_huge_picture_is_cut_out_in_little_memory(tmp_path):
    picture = ArrayPicture("huge", np.broadcast_to(np.uint8(90), (10_000, 10_000, 3)))
    hairline = Instance(0, (0, 0, 9002, 7000), None, [[0, 0, 2, 0, 9002, 7000, 9000, 7000]])
    tracemalloc.start()
    [cutout] = prepare_cutouts([Example(picture, (hairline,))], BRIEF, Run(0, tmp_path))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10_000_000
    assert cv2.boundingRect(cutout.read()[1]) == pytest.approx((0, 0, 52, 52), abs=1)


def test_a_crop_centres_the_box_and_marks_the_clicks_and_the_frame():
    rgb = np.full((400, 600, 3), 100, np.uint8)
    rgb[100:151, 0:510] = 200
    box_xyxy, clicks_xy = (0, 100, 510, 151), [(202.5, 100.25), (502.5, 125.25)]
    grid = cutout_grid(box_xyxy, (600, 400), 128)
    cutout = read_cutout(ArrayPicture("bar", rgb), grid)
    crop = Crop(grid.locate(box_xyxy), 128).network_input(cutout, grid.locate(clicks_xy))
    red, heat = crop[..., 0], crop[..., 3]
    assert cv2.boundingRect((red > 150).view(np.uint8)) == (13, 13, 102, 102)
    assert (red[64, 5], red[64, 122]) == (0, 100)
    assert np.argwhere(heat == 255)[:, ::-1].tolist() == [[53, 13], [113, 63]]


def test_defaults_grow_with_the_data_and_the_device(monkeypatch):
    monkeypatch.setattr(hardware, "has_gpu", lambda: False)
    few, some, many, most = map(dextr.default_settings, (0, 50, 10_000, 100_000))
    assert few.steps < some.steps < many.steps == most.steps
    monkeypatch.setattr(hardware, "has_gpu", lambda: True)
    on_gpu = dextr.default_settings(50)
    assert (on_gpu.backbone, on_gpu.input_side_px) == ("resnet50.a1_in1k", 512)


def test_a_short_run_reads_the_most_trusted_outlines_and_shows_them_most(tmp_path, monkeypatch):
    trusts = [0.2] * 20 + [1.0, 0.8]
    examples = [
        Example(each.picture, (replace(each.instances[0], trust=trust),))
        for each, trust in zip(map(star, range(22)), trusts, strict=True)
    ]
    short = BRIEF.model_copy(update={"steps": 1, "batch_size": 3})
    cutouts = prepare_cutouts(examples, short, Run(0, tmp_path))
    assert [cutout.trust for cutout in cutouts] == [0.2, 1.0, 0.8]

    monkeypatch.setattr(batches, "_sample", lambda cutout, *_: (np.array(cutout.trust),) * 2)
    large = BRIEF.model_copy(update={"batch_size": 2000})
    shown = batches.make_batch(cutouts, large, np.random.default_rng(0)).crops
    assert float((shown == 0.2).float().mean()) == pytest.approx(0.1, abs=0.02)

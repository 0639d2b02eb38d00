import socket
import threading
from dataclasses import replace

import pytest
import torch
from huggingface_hub.errors import LocalEntryNotFoundError

from ml.vision.base import WeightsUnavailable
from ml.vision.nets import hardware, timm_weights
from ml.vision.nets.timm_weights import load_backbone
from ml.vision.nets.training import Course, Diverged, Run, fit
from tests.support.parts import missing

STEPS = 60
RESNET = "resnet18.a1_in1k"


class Stopped(Exception):
    pass


def regression():
    """Has every kind of state: weights, moments, running statistics and dropout's chance."""
    torch.manual_seed(0)
    layers = torch.nn.Linear(2, 16), torch.nn.BatchNorm1d(16), torch.nn.Dropout(0.1)
    network = torch.nn.Sequential(*layers, torch.nn.Linear(16, 1)).to(hardware.device())

    def loss(batch):
        points = batch.to(hardware.device())
        return (network(points)[:, 0] - (points[:, 0] - 2 * points[:, 1])).square().mean()

    return Course(
        network,
        torch.optim.AdamW(network.parameters(), 0.03),
        STEPS,
        lambda rng: torch.tensor(rng.normal(size=(64, 2)), dtype=torch.float32),
        loss,
    )


def stop_at(step):
    def progress(phase, done, total):
        if done == step:
            raise Stopped

    return progress


def have_same_weights(first, second):
    theirs = second.network.state_dict()
    return all(torch.equal(ours, theirs[name]) for name, ours in first.network.state_dict().items())


def test_a_run_learns_and_reports_every_step(tmp_path):
    course, curves, reports = regression(), [], []
    fit(course, Run(0, tmp_path / "new", lambda *report: reports.append(report), curves.append))
    assert len(curves[-1]) == STEPS
    assert curves[-1][-1] < curves[-1][0] / 5
    assert reports == [("Training", done, STEPS) for done in range(STEPS + 1)]
    assert not course.network.training


def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(tmp_path):
    unbroken, whole_curves = regression(), []
    fit(unbroken, Run(3, tmp_path / "unbroken", on_checkpoint=whole_curves.append))
    with pytest.raises(Stopped):
        fit(regression(), Run(3, tmp_path, stop_at(25), checkpoint_seconds=0))

    resumed, curves = regression(), []
    fit(resumed, Run(3, tmp_path, stop_at(24), curves.append))
    assert have_same_weights(resumed, unbroken)
    assert (curves[0], curves[-1]) == (whole_curves[-1][:25], whole_curves[-1])


def test_another_seed_gives_other_weights(tmp_path):
    first, second = regression(), regression()
    fit(first, Run(1, tmp_path / "first"))
    fit(second, Run(2, tmp_path / "second"))
    assert not have_same_weights(first, second)


def test_a_finished_run_gives_its_weights_and_curve_again(tmp_path):
    finished, again, curves = regression(), regression(), []
    fit(finished, Run(0, tmp_path))
    fit(replace(again, loss=None), Run(0, tmp_path, on_checkpoint=curves.append))
    assert have_same_weights(again, finished)
    assert [len(curve) for curve in curves] == [STEPS]


def test_a_stopped_run_leaves_no_thread_behind(tmp_path):
    before = set(threading.enumerate())
    with pytest.raises(Stopped) as stop:
        fit(regression(), Run(0, tmp_path, stop_at(5)))
    # The traceback keeps the loop's frame alive, as it does in a caller that logs it.
    assert set(threading.enumerate()) <= before, stop


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda loss: loss * torch.nan, "The loss became nan at step 1"),
        (lambda loss: (loss - loss.detach()).sqrt(), "The gradient became (nan|inf) at step 1"),
    ],
)
def test_a_run_that_diverges_stops_before_it_saves(tmp_path, monkeypatch, spoil, message):
    monkeypatch.setattr(hardware, "low_precision", lambda: None)
    course = regression()
    spoiled = replace(course, loss=lambda batch: spoil(course.loss(batch)))
    with pytest.raises(Diverged, match=message):
        fit(spoiled, Run(0, tmp_path, checkpoint_seconds=0))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.weights
def test_a_cached_backbone_loads_without_the_network(monkeypatch):
    try:
        downloaded = load_backbone(RESNET, pretrained=True)
    except WeightsUnavailable as error:
        missing(str(error))
    attempts = []

    def refuse(*arguments, **keywords):
        attempts.append(arguments)
        raise OSError("The network is down")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "send", refuse)
    cached = load_backbone(RESNET, pretrained=True, features_only=True)
    assert attempts == []
    assert torch.equal(cached.conv1.weight, downloaded.conv1.weight)


@pytest.mark.parametrize("failure", [LocalEntryNotFoundError("No\nhub"), RuntimeError("Closed")])
def test_a_failed_download_is_reported_in_one_line(monkeypatch, failure):
    def download(repository, name, *, local_files_only=False):
        raise LocalEntryNotFoundError("Not cached") if local_files_only else failure

    monkeypatch.setattr(timm_weights, "hf_hub_download", download)
    with pytest.raises(WeightsUnavailable, match=rf"^.*timm/{RESNET}: check the connection.*$"):
        load_backbone(RESNET, pretrained=True)

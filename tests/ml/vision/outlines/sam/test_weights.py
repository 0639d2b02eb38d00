import socket

import pytest
import torch
from safetensors.torch import save_file
from transformers import Sam2Config, Sam2Model

from ml.vision.base import WeightsUnavailable
from ml.vision.outlines.methods import DEFAULT_SAM_MODEL, load_outliner
from ml.vision.outlines.sam.weights import load_sam


@pytest.mark.weights
def test_cached_weights_load_silently_and_without_the_network(monkeypatch, capfd):
    load_outliner("sam")
    capfd.readouterr()
    attempts = []

    def refuse(*arguments, **keywords):
        attempts.append(arguments)
        raise OSError("The network is down")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "send", refuse)
    load_sam(DEFAULT_SAM_MODEL)
    assert attempts == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.weights
def test_weights_load_from_a_folder(tmp_path):
    model = load_sam(DEFAULT_SAM_MODEL)
    model.no_memory_embedding.data.fill_(7)
    model.save_pretrained(tmp_path)
    assert (load_sam(str(tmp_path)).no_memory_embedding == 7).all()


@pytest.mark.parametrize("fault", ["missing", "empty", "damaged", "another model"])
def test_a_folder_without_sam_in_it_is_refused_in_one_line(tmp_path, fault):
    folder = tmp_path / "weights"
    if fault != "missing":
        folder.mkdir()
    if fault in ("damaged", "another model"):
        Sam2Config().save_pretrained(folder)
        save_file({"weight": torch.zeros(1)}, folder / "model.safetensors")
    if fault == "damaged":
        (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(WeightsUnavailable, match=r"^[^\n]*give a folder[^\n]*$") as refusal:
        load_outliner("sam", sam_model=str(folder))
    assert str(folder) in str(refusal.value)


def test_an_unreachable_hub_is_reported_with_the_ways_round_it(monkeypatch):
    def unreachable(*arguments, **keywords):
        raise OSError("We couldn't connect.\nCheck your connection.")

    monkeypatch.setattr(Sam2Model, "from_pretrained", unreachable)
    with pytest.raises(WeightsUnavailable, match=r"^.*connection.*local folder.*grabcut.*$"):
        load_outliner("sam", sam_model="museum/sam")

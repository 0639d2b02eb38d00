import socket

import pytest

from ml.vision.materials.context import reader, siglip
from tests.support.swatches import save_classifier, save_segmenter


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("classifier"))


@pytest.fixture(scope="session")
def segmenter(tmp_path_factory):
    return save_segmenter(tmp_path_factory.mktemp("segmenter"))


@pytest.fixture(scope="session")
def siglip_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("siglip-context")


@pytest.fixture
def siglip_cache(siglip_folder, monkeypatch):
    """For a few names, in small batches: embedding all 515 takes half a minute."""
    monkeypatch.setattr(siglip, "_PROMPTS_PER_BATCH", 2)
    monkeypatch.setattr(reader, "OBJECTS", ("water", "grass", "wall"))
    monkeypatch.setattr(reader, "PLACES", ("ocean", "lawn", "kitchen"))
    return siglip_folder


@pytest.fixture
def go_offline(monkeypatch):
    """Cuts the network when called, and gives the list of attempts to use it."""
    attempts = []

    def refuse(*arguments, **keywords):
        attempts.append(arguments)
        raise OSError("The network is down")

    def cut():
        monkeypatch.setattr(socket, "getaddrinfo", refuse)
        monkeypatch.setattr(socket.socket, "send", refuse)
        return attempts

    return cut

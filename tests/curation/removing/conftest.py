import pytest

from datasets.images import leftovers


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setattr(leftovers, "PAUSE_SECONDS", 0)

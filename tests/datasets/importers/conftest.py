import pytest

from datasets.importers.web import fetching
from tests.stand_ins.web import serving


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(fetching, "RETRY_PAUSES_SECONDS", (0, 0, 0))
    with serving() as host:
        yield host

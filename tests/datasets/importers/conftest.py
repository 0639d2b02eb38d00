import pytest

from datasets.importers.web import fetching, hosts
from tests.stand_ins.web import serving


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(fetching, "RETRY_PAUSES_SECONDS", (0, 0, 0))
    monkeypatch.setattr(fetching, "BLOCK_PAUSES_SECONDS", (0.2, 0.2, 0.2))
    monkeypatch.setattr(hosts, "SLOWED_SECONDS", (0.005, 0.02))
    with serving() as host:
        yield host

import pytest

from datasets.projects import lifecycle
from tests.support.api import Script


@pytest.fixture
def owner(db, client):
    """A browser signed in as the owner of every test's projects."""
    client.force_login(lifecycle.operator())
    return client


@pytest.fixture
def script_for(db):
    return lambda project: Script(project, lifecycle.operator())

import pytest

from datasets import projects


@pytest.fixture
def owner(db, client):
    """A browser signed in as the owner of every test's projects."""
    client.force_login(projects.operator())
    return client

import os
import random
from contextlib import ExitStack
from pathlib import Path

import boto3
import hypothesis
import pytest
from django.conf import settings as django_settings
from django.core.cache import caches
from django.db import connections
from django.test.utils import setup_databases, teardown_databases
from moto.server import ThreadedMotoServer

from annotation.campaigns import rounds
from annotation.marketplaces import base
from common import migrating
from impasto import environment
from ml.service.outlining import Outlining
from tests.support import ids, markets, outlines, parts
from tests.support.gallery import make_gallery
from tests.support.study import make_project

pytest_plugins = ["tests.selection"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def django_db_setup(request, django_test_environment, django_db_blocker):
    """Every test that asks for `db` or `transactional_db` runs on both databases."""
    home = django_settings.IMPASTO_HOME
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "postgresql":
            patch.setenv("DATABASE_URL", parts.postgresql_url())
        database = environment.database(home)
    # A file, not memory: locking and WAL are part of what is tested.
    name = home / "test.sqlite3" if request.param == "sqlite" else f"impasto_test_{os.getpid()}"
    database["TEST"] = {"NAME": str(name), "MIGRATE": False}
    if request.param == "sqlite":
        # What relies on the order of an unordered query fails here, not now and then on PostgreSQL.
        database["OPTIONS"]["init_command"] += "; PRAGMA reverse_unordered_selects=ON"

    connections.settings.update(connections.configure_settings({"default": database}))
    connections["default"] = connections.create_connection("default")
    with django_db_blocker.unblock():
        assert connections["default"].vendor == request.param
        created = setup_databases(verbosity=0, interactive=False, serialized_aliases=())
        # As in a new home. test_migrating.py shows that the migrations make the same tables.
        migrating.record_every_migration()
    yield
    with django_db_blocker.unblock():
        teardown_databases(created, verbosity=0)
        connections.close_all()


def pytest_runtest_setup(item):
    if item.get_closest_marker("weights"):
        parts.require_weights()


@pytest.fixture(autouse=True)
def empty_caches():
    for name in ("default", "rates"):
        caches[name].clear()


@pytest.fixture(autouse=True)
def same_draws(request):
    """Whatever ran before. Questions are shuffled by chance, and drawn by their ids."""
    if {"db", "transactional_db"} & set(request.fixturenames):
        request.getfixturevalue("db")
        random.seed(0)
        ids.start_afresh()


@pytest.fixture
def solo(db):
    return make_project("solo")


@pytest.fixture
def paper(db):
    return make_project("paper")


@pytest.fixture
def gallery(db, tmp_path):
    return make_gallery(tmp_path / "gallery")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("IMPASTO_TEST_DATA"):
        pytest.skip("IMPASTO_TEST_DATA does not name a folder of real data")
    return Path(os.environ["IMPASTO_TEST_DATA"]).resolve(strict=True)


@pytest.fixture(scope="session")
def shared_model_service():
    with outlines.serving(Outlining()) as address:
        yield address


@pytest.fixture
def model_service(shared_model_service, settings):
    """With real weights. Tests share it, so that a picture is encoded once."""
    parts.require_weights()
    settings.IMPASTO_MODEL_SERVICE = shared_model_service


@pytest.fixture
def open_side(db, settings, monkeypatch):
    """Starts a marketplace's stand-in, and points this process at it."""
    settings.IMPASTO_URL = markets.SITE
    monkeypatch.setattr(base, "RETRY_PAUSES_SECONDS", (0, 0))
    monkeypatch.setattr(rounds, "PAUSE_AFTER_FAILURE_SECONDS", 0)
    with ExitStack() as servers:

        def start(name):
            kind = markets.SIDES[name]
            side = kind(servers.enter_context(kind.stand_in()))
            for variable, value in side.environment().items():
                monkeypatch.setenv(variable, value)
            return side

        yield start


@pytest.fixture(params=["mturk", "prolific"])
def side(request, open_side):
    return open_side(request.param)


@pytest.fixture
def mturk(open_side):
    return open_side("mturk")


@pytest.fixture
def prolific(open_side):
    return open_side("prolific")


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "dummy")
        yield boto3.Session().client("s3", region_name="us-east-1")
    server.stop()

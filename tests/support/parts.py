"""The real parts that some tests need. A missing one skips them, except where all are required."""

import os
import shutil
import uuid
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2
import pytest
from django.conf import settings

from ml.vision.base import WeightsUnavailable
from ml.vision.outlines.methods import load_outliner


def missing(reason):
    if os.environ.get("IMPASTO_TEST_REQUIRE_ALL") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def postgresql_url():
    url = os.environ.get("IMPASTO_TEST_POSTGRESQL_URL")
    return url or missing("No PostgreSQL: IMPASTO_TEST_POSTGRESQL_URL does not name a server")


@contextmanager
def new_database():
    """The address of an empty one."""
    server, name = postgresql_url(), f"site_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(server)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


def require_programs(*names):
    for name in names:
        if not shutil.which(name) and not list(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")):
            missing(f"No {name} on PATH")


def redis_url():
    url = os.environ.get("IMPASTO_TEST_REDIS_URL")
    return url or missing("No Redis: IMPASTO_TEST_REDIS_URL does not name a server")


def chromium_path():
    names = [
        os.environ.get("IMPASTO_TEST_CHROMIUM", "chromium"),
        "chromium-browser",
        "google-chrome",
    ]
    path = next(filter(None, map(shutil.which, names)), None)
    return path or missing("No Chromium: put it on PATH, or name it in IMPASTO_TEST_CHROMIUM")


def require_weights():
    if problem := _weights_problem():
        missing(problem)


@cache
def _weights_problem():
    try:
        load_outliner("sam", sam_model=settings.IMPASTO_SAM_MODEL)
    except WeightsUnavailable as error:
        return str(error)
    return None

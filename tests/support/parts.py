"""The real parts that some tests need. A missing one skips them, except where all are required."""

import os
import shutil
from functools import cache

import pytest
from django.conf import settings

from ml.vision.outliners import load_outliner
from ml.vision.outlining import WeightsUnavailable


def missing(reason):
    if os.environ.get("IMPASTO_TEST_REQUIRE_ALL") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def postgresql_url():
    url = os.environ.get("IMPASTO_TEST_POSTGRESQL_URL")
    return url or missing("No PostgreSQL: IMPASTO_TEST_POSTGRESQL_URL does not name a server")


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

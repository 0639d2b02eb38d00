"""The process that runs a campaign's rounds in the fault test, and is killed at it."""

import os
import signal
from itertools import count

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "impasto.settings"
django.setup()

import boto3  # noqa: E402, F401  Once, in the parent of all workers.
from django.db import connections  # noqa: E402

from annotation import tasks  # noqa: E402
from annotation.campaigns import rounds  # noqa: E402
from annotation.marketplaces import base  # noqa: E402


def serve(pipe, database, environment, site, last_statement):
    """Runs the Celery task for each campaign id received, until that many SQL statements."""
    os.environ.update(environment)
    django.conf.settings.IMPASTO_URL = site
    base.RETRY_PAUSES_SECONDS, rounds.PAUSE_AFTER_FAILURE_SECONDS = (0, 0), 0
    connections.settings["default"] = database
    connections["default"] = connections.create_connection("default")
    statements = count()

    def die_in_time(execute, *statement):
        if next(statements) == last_statement:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(*statement)

    with connections["default"].execute_wrapper(die_in_time):
        while campaign_id := pipe.recv():
            tasks.run_round(campaign_id)
            pipe.send("done")

"""schemathesis makes requests from the OpenAPI schema. None may end in a server error."""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from annotation.workers import tokens
from curation.common import sign_in
from datasets.projects import lifecycle
from tests.support.study import lease, new_worker
from tests.support.whole_site import fill_project

EXAMPLES = int(os.environ.get("IMPASTO_TEST_FUZZ_EXAMPLES", 8))


@pytest.fixture
def application(db):
    """As Django's own test client does, so that the test's transaction outlives a request."""
    both = signals.request_started, signals.request_finished
    for signal in both:
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in both:
        signal.connect(close_old_connections)


@pytest.fixture
def unlimited(settings):
    settings.IMPASTO_REQUESTS_PER_MINUTE = 10**9
    settings.ALLOWED_HOSTS = ["*"]


def test_no_request_is_a_server_error(solo, application, unlimited, tmp_path):
    rows, worker = fill_project(solo, tmp_path) | {"name": "v1"}, new_worker(solo)
    rows["page_id"] = lease(worker, "presence").pk
    secrets = {
        "work": tokens.worker_token(worker),
        "": sign_in.make_token(lifecycle.operator(), "A"),
    }
    schema, statuses = schemathesis.openapi.from_wsgi("/api/schema", application), []

    for operation in (each.ok() for each in schema.get_all_operations()):
        cases = st.one_of(
            [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
        )

        @settings(
            max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
        )
        @given(cases, st.sampled_from([True, True, True, False]))
        def send(case, names_real_rows):
            if names_real_rows and case.path_parameters:
                case.path_parameters = {name: rows[name] for name in case.path_parameters}
            secret = secrets["work" if case.path.startswith("/api/work") else ""]
            with transaction.atomic():
                reply = case.call(headers={"Authorization": f"Bearer {secret}"})
                transaction.set_rollback(True)
            statuses.append(reply.status_code)
            assert reply.status_code < 500, case.as_curl_command()

        send()
    assert {200, 400, 404} <= set(statuses)

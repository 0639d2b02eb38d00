"""What commands import is what they cost. benchmarks/starting.py times them."""

import re

import pytest
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.urls import resolve, reverse

from curation.common import sign_in
from datasets.models import Project
from datasets.projects import lifecycle
from impasto import cli
from tests.support.site import Installation

# Each takes a fiftieth of a second or more.
HEAVY = {
    *("boto3", "celery", "cv2", "httpx2", "kombu", "markdown_it", "numpy", "pyarrow", "pyvips"),
    *("requests", "rich", "scipy", "torch", "yaml", "django.test", "rest_framework.fields"),
}


def imported_by(home, *arguments):
    result = Installation(home, PYTHONVERBOSE="1").run(*arguments)
    assert result.returncode == 0
    return set(re.findall(r"^import '([\w.]+)'", result.stderr, re.MULTILINE))


@pytest.mark.parametrize("command", ["link", "token", "--help"])
def test_a_plain_command_imports_nothing_heavy_and_no_migration_even_in_a_new_home(
    tmp_path, command
):
    modules = imported_by(tmp_path, command)
    assert "datasets.models" in modules
    assert not modules & {*HEAVY, settings.ROOT_URLCONF, "datasets.migrations.0001_initial"}


def test_the_overview_has_each_commands_own_help():
    overview = cli.overview()
    ours = {name: app for name, app in get_commands().items() if f"\n  {name} " in overview}
    assert len(ours) > 30
    for name, app in ours.items():
        assert cli.help_of(app, name) == load_command_class(app, name).help


def test_addresses_that_are_spelt_out_are_the_sites_own(db):
    project = Project(slug="été-静物")
    assert project.get_absolute_url() == reverse("dashboard", args=[project.slug])
    link = sign_in.make_link(lifecycle.operator(), site="site")
    assert resolve(link.removeprefix("site")).url_name == "sign-in"

"""A home of format 1, in which each image is named for how its labels came about."""

import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import parts
from tests.support.backup_fixture import exports_of, holds
from tests.support.site import Installation

FIXTURE = Path(__file__).parents[1] / "fixtures/homes/format-1"
# Prints what is known once all regions are rejected, and once all decisions are undone instead.
TAKE_BACK = """
import json
from django.db import transaction
from curation.review import decisions
from datasets.labels import history
from datasets.projects import lifecycle as projects
from datasets.models import Presence

by = history.Decider(projects.require_project("study"), projects.operator())
rows = Presence.objects.values_list("image__source_name", "material__name", "state", "origin")
def show():
    known = {f"{image[2:-4]} {material}": " ".join(rest) for image, material, *rest in rows.all()}
    print(json.dumps(known))

with transaction.atomic():
    decisions.judge(by, list(by.project.regions.values_list("id", flat=True)), "reject")
    show()
    transaction.set_rollback(True)
for decision in history.undoable(by.project).order_by("-id"):
    decisions.undo(decision, curator=by.curator)
show()
"""
# Whether there are pages, and how many of them could get their worker stopped as careless.
UNEXCUSED_PAGES = """
from django.db.models import F
from annotation.models import Page

pages = Page.objects.filter(state="submitted")
print(pages.exists(), pages.filter(pk__gt=F("worker__standings__watched_after_id")).count())
"""


@pytest.fixture(params=["in place", "into postgresql"])
def upgraded(request, tmp_path):
    with tarfile.open(FIXTURE / "home.tar.gz") as archive:
        archive.extractall(tmp_path / "home")
    site = Installation(tmp_path / "home")
    with ExitStack() as stack:
        if request.param == "into postgresql":
            site.json("backup", tmp_path / "backup.zip")
            database = stack.enter_context(parts.new_database())
            site = Installation(tmp_path / "new", DATABASE_URL=database)
            site.json("restore", tmp_path / "backup.zip")
        yield site


def test_it_exports_what_it_did_and_each_label_then_goes_with_its_evidence(upgraded):
    then = json.loads((FIXTURE / "exports.json").read_text())
    assert holds(exports_of(upgraded, ["study"]), then)

    result = upgraded.run("shell", "--no-imports", "--command", UNEXCUSED_PAGES)
    assert result.stdout.split() == ["True", "0"], result.stderr

    result = upgraded.run("shell", "--no-imports", "--command", TAKE_BACK)
    assert result.returncode == 0, result.stderr
    without_regions, without_decisions = map(json.loads, result.stdout.splitlines())
    beneath = {
        "voted wood": "present worker",
        "voted gem": "absent worker",
        "imported gem": "absent import",
        "gold wood": "present import",
    }
    assert without_regions == beneath | {
        "said-present gem": "present curator",
        "said-absent gem": "absent curator",
    }
    assert without_decisions == beneath | {"imported wood": "present import"}

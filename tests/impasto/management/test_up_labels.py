import pytest

from curation.imports import at_start
from curation.imports.background import import_job
from datasets.models import Project
from impasto.management.commands import up
from tests.support.importing import coco_text, finished, regions_of, save_files

FILES = {"a.png": None, "c.json": coco_text([("a.png", "cat", [1, 1, 9, 9])])}


@pytest.fixture(params=[0, 1], ids=["in the background", "at once"])
def start(request, db, tmp_path, monkeypatch):
    monkeypatch.setattr(at_start, "MOST_IMAGES_BEFORE_SERVING", request.param)

    def run(files):
        command = up.Command()
        command.as_json = False
        command.import_source(str(save_files(tmp_path, files)), {})
        project = Project.objects.get()
        for job in import_job.jobs(project.pk).filter(finished_at=None):
            finished(job)
        return project

    return run


def test_labels_come_with_the_first_start_alone(start):
    project = start(FILES)
    assert regions_of(project) == [("a.png", "cat", 1)]
    project.regions.all().delete()
    assert (start({"b.png": None}).images.count(), regions_of(project)) == (2, [])


def test_two_sets_do_not_keep_it_from_starting(start):
    project = start(FILES | {"d.json": FILES["c.json"]})
    assert (project.images.count(), regions_of(project)) == (1, [])

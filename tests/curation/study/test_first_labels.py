from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.pipeline import catch_up
from curation.setup.saving import save_if_harmless
from curation.study import first_labels
from datasets.projects.studies import load_study
from tests.support.study import lease, make_project, new_worker


@pytest.fixture
def project(db, monkeypatch):
    monkeypatch.setattr(first_labels, "QUESTIONS_PER_BATCH", 2)
    return make_project("solo", images=6)


def asked(project):
    return sorted(project.questions.values_list("image", "material__name"))


def test_the_questions_of_labels_that_give_way_go_in_batches(project):
    study = load_study(project)
    dog = replace(study.materials[0], id=None, category_id=None, name="dog", fine_labels=())
    with CaptureQueriesContext(connection) as sent:
        assert save_if_harmless(project, replace(study, materials=(dog,)), opened_at=None)
    assert sum(it["sql"].startswith('DELETE FROM "annotation_question"') for it in sent) == 3
    catch_up(project)
    assert asked(project) == [(image.pk, "dog") for image in project.images.order_by("id")]


def test_no_transaction_is_open_round_the_batches_of_a_change_by_the_api(
    transactional_db, project, script_for, monkeypatch
):
    were_in_one, clear = [], first_labels.clear_the_way

    def watched(*arguments):
        were_in_one.append(connection.in_atomic_block)
        clear(*arguments)

    monkeypatch.setattr(first_labels, "clear_the_way", watched)
    script, change = script_for(project), {"toml": "[materials.dog]"}
    script.post("study", **change, seen=script.post("study", **change)["seen"])
    assert were_in_one == [False]
    assert [label.name for label in project.materials.all()] == ["dog"]


def test_they_come_back_if_the_change_never_follows(project):
    before = asked(project)
    first_labels.clear_the_way(project, [project.materials.get().pk])
    assert before != asked(project) == []
    catch_up(project)
    assert asked(project) == before


def test_none_goes_once_a_worker_has_begun(project):
    lease(new_worker(project), "presence")
    project.questions.update(held=0)
    first_labels.clear_the_way(project, [project.materials.get().pk])
    assert project.questions.count() == 6

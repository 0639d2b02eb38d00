"""What Impasto adds to SQLite: turns at its write lock, and figures for its planner."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from annotation.models import Answer, Question
from annotation.questions.agreement import disputed
from datasets.models import Project, Region


@pytest.fixture(autouse=True)
def only_sqlite(django_db_setup):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL has a queue and statistics of its own")


def test_a_writer_gets_in_between_the_batches_of_long_work(transactional_db):
    turns, has_begun = [], threading.Event()

    def work_long():
        for _ in range(12):
            with transaction.atomic():
                has_begun.set()
                time.sleep(0.06)
                turns.append("batch")
        connection.close()

    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(work_long)
        has_begun.wait()
        with transaction.atomic():
            turns.append("save")
        work.result()
    assert turns.index("save") < 6


@pytest.mark.parametrize(
    ("rows", "index"),
    [
        (lambda: Region.objects.filter(project=1, image__in=range(500)).exportable(), "image_id"),
        (lambda: Answer.objects.filter(question__image=1, gold=None), "question_image_id"),
        (lambda: Question.objects.filter(project=1, image=1, region=None), "question_image_id"),
        (lambda: disputed(Project(pk=1)), "question_split"),
    ],
)
def test_the_planner_starts_from_the_narrow_index(db, rows, index):
    assert index in rows().explain().splitlines()[0]

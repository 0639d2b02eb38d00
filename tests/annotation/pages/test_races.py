"""Eight workers at once, on real connections."""

import random
import threading
import time
from collections import Counter, defaultdict

import pytest
from django.db import transaction
from django.db.models import QuerySet

from annotation.consensus.rules import rule_from
from annotation.models import Answer, Page, Question, Worker
from annotation.pipeline import advance_one_batch, catch_up
from annotation.prepared import Prepared
from annotation.questions import queues, slots
from tests.support.racing import together
from tests.support.study import lease, make_project, new_worker, presence_states, submit, vote

WORKERS = 8
YES = {"present": True}


class Crowd:
    """Deals each question a fixed run of votes, whoever asks, so that two runs compare."""

    def __init__(self, project):
        self.project = project
        self.lock = threading.Lock()
        self.votes = {}
        for number, pk in enumerate(project.questions.order_by("id").values_list("id", flat=True)):
            chance = random.Random(number)
            share = chance.choice([0.05, 0.5, 0.8, 0.95])
            self.votes[pk] = [chance.random() < share for _ in range(WORKERS)]

    def answer_a_page(self, worker):
        page = lease(worker, "presence")
        if page:
            with self.lock:
                contents = [{"present": self.votes[pk].pop()} for pk in page.question_ids]
            submit(page, contents)
            advance_one_batch(worker.project)
        return page

    def work_until_all_is_settled(self, worker):
        deadline = time.monotonic() + 120
        while self.project.questions.filter(stage="presence", state="open").exists():
            assert time.monotonic() < deadline
            if not self.answer_a_page(worker):
                time.sleep(0.01)


def make_crowded_project(name):
    return make_project(
        "paper", images=40, materials=("wood", "sky", "gem"), name=name, presence={"page_size": 7}
    )


def test_eight_workers_at_once_buy_no_more_votes_than_one_at_a_time(transactional_db):
    serial, parallel = make_crowded_project("serial"), make_crowded_project("parallel")
    crowd = Crowd(serial)
    for worker in [new_worker(serial) for _ in range(WORKERS)]:
        while crowd.answer_a_page(worker):
            pass
    workers = [Worker.objects.get(pk=new_worker(parallel).pk) for _ in range(WORKERS)]
    together(Crowd(parallel).work_until_all_is_settled, workers)
    catch_up(serial)
    catch_up(parallel)

    answers = Answer.objects.filter(worker__project=parallel).order_by("id")
    assert answers.count() == Answer.objects.filter(worker__project=serial).count() < 120 * 5
    assert presence_states(parallel) == presence_states(serial)
    assert set(presence_states(parallel)) == {"present", "doubtful", "absent"}

    by_question = defaultdict(list)
    for answer in answers:
        by_question[answer.question_id].append(answer)
    for question in parallel.questions.filter(stage="presence"):
        its = by_question[question.pk]
        choices = [answer.choice for answer in its]
        assert len({answer.worker_id for answer in its}) == len(its)
        assert {answer.status for answer in its} == {"counted"}
        assert (question.tally, question.held, question.needed) == (Counter(choices), 0, 0)
        assert not rule_from(question.rule).judge(Counter(choices[:-1])).outcome


@pytest.fixture
def last_slot(transactional_db, monkeypatch):
    """Races eight workers for one slot, each dawdling between finding it and taking it."""
    project = make_project("paper")
    vote(project, "yyy")
    take = queues.take

    def take_slowly(*arguments, **options):
        questions = take(*arguments, **options)
        time.sleep(0.2)
        return questions

    monkeypatch.setattr(queues, "take", take_slowly)
    workers = [new_worker(project) for _ in range(WORKERS)]
    return lambda: sum(map(bool, together(lambda worker: lease(worker, "presence"), workers)))


def test_one_of_eight_workers_gets_the_last_slot(last_slot):
    assert last_slot() == 1


def test_without_the_locks_several_would_get_it(last_slot):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(QuerySet, "select_for_update", lambda self, **options: self)
        patch.setattr(queues, "_first_free", Prepared(queues._first_free.build))
        patch.setattr(transaction.Atomic, "__enter__", lambda self: None)
        patch.setattr(transaction.Atomic, "__exit__", lambda self, *error: None)
        assert last_slot() > 1


def test_one_workers_eight_tabs_share_one_page(transactional_db):
    worker = new_worker(make_project("paper"))
    leased = together(lambda _: lease(worker, "presence"), range(WORKERS))
    assert len(set(leased)) == Question.objects.get().held == 1


def test_the_same_submission_eight_times_at_once_counts_once(transactional_db):
    page = lease(new_worker(make_project("paper")), "presence")
    receipts = together(lambda _: submit(page, YES), range(WORKERS))

    assert len({receipt.submitted_at for receipt in receipts}) == 1
    assert Question.objects.values_list("tally", "held").get() == ({"yes": 1}, 0)


def test_a_submission_that_races_its_own_expiry_frees_the_slot_once(transactional_db):
    project = make_project("paper", images=4, presence={"page_size": 1})
    leased = [lease(new_worker(project), "presence") for _ in range(WORKERS)]
    steps = [lambda page=page: submit(page, YES) for page in leased]
    steps += [lambda: slots.release_pages(Page.objects.all())] * 2
    together(lambda step: step(), steps)

    assert list(Question.objects.values_list("tally", "held")) == [({"yes": 2}, 0)] * 4

"""`Prepared` uses Django's private compiler. An upgrade that changes that must fail here."""

import gc
import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.prepared import Prepared, Slot
from annotation.workers import pictures, tokens
from tests.support.gold import make_gold_project
from tests.support.study import new_worker


def with_statement(read):
    with CaptureQueriesContext(connection) as sent:
        rows = read()
    # A slot, unlike a value, is put in brackets by some lookups.
    sql = [re.sub(r"[()]", "", statement["sql"]) for statement in sent]
    return rows, sql


def as_executed(once, values):
    """The statement that PostgreSQL keeps, with its values in place."""
    given = [it.value_in(values) for it in once.parameters if isinstance(it, Slot)]
    with connection.cursor() as cursor:
        literals = [cursor.mogrify("%s", [it]).decode() for it in given]
    filled = re.sub(r"\$(\d+)", lambda number: literals[int(number[1]) - 1], once.statement)
    return re.sub(r"[()]", "", filled)


def plainly(row):
    fields = {name: value for name, value in vars(row).items() if not name.startswith("_")}
    related = {
        name: vars(it) | {"_state": None} for name, it in row._state.fields_cache.items() if it
    }
    return fields, related


def test_every_prepared_query_is_the_one_that_the_orm_would_send(db, monkeypatch):
    prepared, count, used = Prepared.__call__, Prepared.count, set()

    def compared(self, *shape, **values):
        rows, sql = with_statement(lambda: prepared(self, *shape, **values))
        plain_rows, plain_sql = with_statement(lambda: list(self.build(*shape, **values)))
        if connection.vendor == "postgresql":
            assert [it.partition(" kept_")[0] for it in sql] == ["EXECUTE"]
            sql = [as_executed(self._once(connection.vendor, shape, values), values)]
        assert sql == plain_sql
        assert list(map(plainly, rows)) == list(map(plainly, plain_rows))
        used.add(self)
        return rows

    def counted(self, *shape, **values):
        found = count(self, *shape, **values)
        assert found == len(self(*shape, **values))
        return found

    monkeypatch.setattr(Prepared, "__call__", compared)
    monkeypatch.setattr(Prepared, "count", counted)
    project = make_gold_project(
        images=6, yes=2, no=2, quality={"gold_rate": 0.5}, presence={"rule": "learned"}
    )
    # The second worker gets what was compiled for the first.
    for worker in (new_worker(project, ["presence"]), new_worker(project, ["presence"])):
        api = Client(headers={"Authorization": f"Bearer {tokens.worker_token(worker)}"})
        page = api.post("/api/work/pages", {"stage": "presence"}, "application/json").json()
        assert api.post("/api/work/pages", {"stage": "presence"}, "application/json").json() == page
        assert pictures.stored_names([pictures.asked_at(page["items"][0]["thumbnail"])])
        assert api.get("/api/work/stages").json()[0]["waiting"]
        answers = {"answers": [{"position": 0, "content": {"present": True}}]}
        api.post(f"/api/work/pages/{page['id']}/submit", answers, "application/json")
        assert worker.answers.count() == 1
    assert used == {each for each in gc.get_objects() if type(each) is Prepared}


@pytest.mark.parametrize("call", ["submit", "renew", "release"])
def test_an_id_that_no_column_can_hold_is_not_found(solo, call):
    token = tokens.worker_token(new_worker(solo, ["presence"]))
    answers = {"answers": [{"position": 0, "content": {"present": True}}]}
    api = Client(headers={"Authorization": f"Bearer {token}"})
    reply = api.post(f"/api/work/pages/{10**30}/{call}", answers, "application/json")
    assert reply.status_code == 404

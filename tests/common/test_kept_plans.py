import pytest
from django.db import connection, transaction

from common import kept_plans


class Open:
    pass


@pytest.fixture(autouse=True)
def on_postgresql(transactional_db):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite's driver keeps its own plans")
    connection.close()


def answer(value, constant="it's 100% $1"):
    sql = "SELECT %s::text, %s + 7 %% 4"
    statement = kept_plans.with_constants(connection, sql, [constant, Open()], Open)
    with connection.cursor() as cursor:
        cursor.execute(kept_plans.call_of(connection, statement, 1), [value])
        return cursor.fetchone()


def runs_of_each_plan():
    with connection.cursor() as cursor:
        cursor.execute("SELECT generic_plans + custom_plans FROM pg_prepared_statements")
        return sorted(count for (count,) in cursor.fetchall())


def test_a_statement_is_prepared_once_and_its_constants_stay_text():
    assert [answer(1), answer(2), answer(3, "other")] == [
        ("it's 100% $1", 4),
        ("it's 100% $1", 5),
        ("other", 6),
    ]
    assert runs_of_each_plan() == [1, 2]


def test_it_outlasts_a_rollback_and_a_new_connection():
    with transaction.atomic():
        answer(1)
        transaction.set_rollback(True)
    assert answer(2)[1] == 5
    connection.close()
    assert answer(3)[1] == 6


def test_old_plans_are_made_again(monkeypatch):
    answer(1, "other")
    answer(1)
    monkeypatch.setattr(kept_plans, "KEPT_SECONDS", -1)
    assert answer(2)[1] == 5
    assert runs_of_each_plan() == [1]

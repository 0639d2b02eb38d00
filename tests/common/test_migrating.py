import re
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing

import psycopg2
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from common import migrating
from impasto.environment import SQLITE_FILE
from tests.support import parts
from tests.support.site import Installation

ROWS = [
    "SELECT app, name FROM django_migrations",
    "SELECT app_label, model FROM django_content_type",
    "SELECT codename FROM auth_permission",
]
# The name of an index that Django makes by itself holds its table's first name, and a hash.
MADE_UP_NAME = r'(?<=INDEX )"?\w+_[0-9a-f]{8}(_like|_uniq)?"?|(?<=INDEX )\w+_(pkey|key)'


def sqlite_schema(site):
    with closing(sqlite3.connect(site.home / SQLITE_FILE)) as database:
        facts = [row for query in ROWS for row in database.execute(query)]
        for table, statement in database.execute("SELECT tbl_name, sql FROM sqlite_master"):
            statement = re.sub(MADE_UP_NAME, "", statement or "")
            # Columns and constraints come in any order.
            parts_of_it = re.split(r', (?="\w+" [a-z]|CONSTRAINT)|(?<=") \((?=")', statement[:-1])
            is_table = statement.startswith("CREATE TABLE")
            facts += [(table, part) for part in (parts_of_it if is_table else [statement])]
    return Counter(facts)


def postgresql_schema(site):
    queries = [
        "SELECT table_name, column_name, udt_name, is_nullable, column_default, is_identity, "
        "character_maximum_length FROM information_schema.columns WHERE table_schema = 'public' "
        # Django's own migrations give its tables of permissions a wider id than its models do.
        "AND NOT (table_name LIKE 'auth%' AND column_name = 'id')",
        "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint",
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
        "SELECT trigger_name FROM information_schema.triggers",
    ]
    with closing(psycopg2.connect(site.environment["DATABASE_URL"])) as database:
        cursor, facts = database.cursor(), []
        for query in (*ROWS, *queries):
            cursor.execute(query)
            facts += [re.sub(MADE_UP_NAME, "", str(row)) for row in cursor]
    return Counter(facts)


@pytest.mark.parametrize("schema_of", [sqlite_schema, postgresql_schema])
def test_a_new_database_is_what_the_migrations_would_make(tmp_path, schema_of):
    schemas = []
    for command in ("token", "migrate"):
        with ExitStack() as databases:
            site = Installation(tmp_path / command)
            if schema_of is postgresql_schema:
                site.environment["DATABASE_URL"] = databases.enter_context(parts.new_database())
            assert site.run(command).returncode == 0
            schemas.append(schema_of(site))
    new, migrated = schemas
    assert (list(new - migrated), list(migrated - new)) == ([], [])
    assert len(new) > 1000


def test_a_database_is_behind_if_it_lacks_any_migration_that_django_knows(db):
    recorder = MigrationRecorder(connection)
    assert recorder.applied_migrations().keys() == MigrationLoader(None).disk_migrations.keys()
    assert not migrating.is_behind()
    recorder.record_unapplied("ml", "0003_version_maker")
    assert migrating.is_behind()

import asyncio
import time

import psycopg
import pytest

from recipes.postgres.advisor.advise import Options, advise
from recipes.postgres.sql.workload import parse_queries

ORDERS = """
CREATE TABLE orders AS
SELECT i AS id, i * 7 % 5003 AS customer, i * 13 % 40009 AS code, md5(i::text) AS note
FROM generate_series(1, 40000) AS i;
ALTER TABLE orders ADD PRIMARY KEY (id)"""
TABLES = """SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'r' AND oid IN (SELECT relid FROM pg_stat_user_tables)"""
BY_CUSTOMER = "SELECT * FROM orders WHERE customer = 7;"
BY_CODE = "SELECT * FROM orders WHERE code = 130;"


def run(dsn, sql):
    with psycopg.connect(dsn, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def load(dsn, schema):
    run(dsn, schema)
    # A backend reports its inserts as it exits, which can be after the ANALYZE below. Autovacuum
    # would then lock the table and change its statistics in the middle of a test.
    for (table,) in run(dsn, TABLES):
        run(dsn, f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
    run(dsn, "VACUUM ANALYZE")


def add_hypopg(dsn, schema="public"):
    if not run(dsn, "SELECT 1 FROM pg_available_extensions WHERE name = 'hypopg'"):
        pytest.skip("this Postgres has no hypopg")
    run(dsn, f"CREATE SCHEMA IF NOT EXISTS {schema}; CREATE EXTENSION hypopg SCHEMA {schema}")


def advice_for(dsn, sql, **options):
    return asyncio.run(advise(dsn, parse_queries(sql), Options(**options)))


def indexes_in(dsn):
    sql = """SELECT relname, indisvalid FROM pg_index JOIN pg_class c ON c.oid = indexrelid
        WHERE relnamespace = 'public'::regnamespace"""
    return dict(run(dsn, sql))


def migrate(dsn, advice):
    """As a migration would, where nothing is on the search path."""
    with psycopg.connect(dsn, autocommit=True, options="-c search_path=") as connection:
        for index in advice.indexes:
            connection.execute(index.ddl)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)

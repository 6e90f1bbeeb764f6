"""Databases that are not laid out the easy way."""

import os

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from recipes.postgres.advisor.analysis.catalog import Catalog
from recipes.postgres.server.connection import connect
from recipes.postgres.sql.index import TableName
from tests.support.postgres.advisor import (
    BY_CODE,
    BY_CUSTOMER,
    ORDERS,
    add_hypopg,
    advice_for,
    indexes_in,
    load,
    migrate,
    run,
)


def test_mixed_case_and_reserved_names(dsn):
    table = '"Odd ""Order"" 100%"'
    load(
        dsn,
        f"""CREATE TABLE {table} AS SELECT i % 5003 AS "user", 'X' || i AS "E-Mail", i AS "select"
            FROM generate_series(1, 40000) AS i""",
    )
    advice = advice_for(
        dsn,
        f'SELECT * FROM {table} AS "Group" WHERE "user" = 7;'
        f"""SELECT "select" FROM {table} WHERE lower("E-Mail") = 'x9'""",
    )
    assert f'ON public.{table} ("user")' in advice.queries[0].indexes[0].ddl
    assert 'lower("E-Mail")' in advice.queries[1].indexes[0].ddl
    migrate(dsn, advice)
    assert len(indexes_in(dsn)) == 2


async def test_existing_indexes_are_read_from_the_catalog(dsn):
    definitions = [
        "(code DESC, customer NULLS FIRST) INCLUDE (note) WHERE code > 5 AND note IS NULL",
        "((lower(note)) text_pattern_ops, id DESC NULLS LAST)",
        "USING brin (code)",
    ]
    load(dsn, ";".join([ORDERS, *(f"CREATE INDEX ON orders {each}" for each in definitions)]))
    catalog, name = Catalog(), TableName("public", "orders")
    async with connect(dsn) as connection:
        await catalog.load(connection, name)
    found = {each.index.definition: each.unique for each in catalog.tables[name].existing}
    assert found == dict.fromkeys(definitions, False) | {"(id)": True}


def test_a_schema_off_the_search_path(dsn):
    load(
        dsn,
        f"""CREATE SCHEMA "Sales"; {ORDERS}; CREATE TABLE "Sales".orders AS TABLE orders;
            CREATE FUNCTION "Sales".tidy(text) RETURNS text IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN upper($1); END'""",
    )
    sql = 'SELECT * FROM "Sales".orders WHERE customer = 7; SET search_path = "Sales";'
    advice = advice_for(dsn, f"{sql} SELECT * FROM orders WHERE tidy(note) = 'A'")
    assert [index.schema for index in advice.indexes] == ["Sales", "Sales"]
    assert '"Sales".tidy(note)' in advice.queries[1].indexes[0].ddl
    migrate(dsn, advice)


def test_a_partitioned_table(dsn):
    parts = "".join(
        f"CREATE TABLE parted_{n} PARTITION OF parted FOR VALUES WITH (MODULUS 3, REMAINDER {n});"
        for n in range(3)
    )
    load(
        dsn,
        f"""{ORDERS}; CREATE TABLE parted (LIKE orders) PARTITION BY HASH (id); {parts}
            INSERT INTO parted TABLE orders""",
    )
    advice = advice_for(
        dsn,
        "SELECT * FROM parted WHERE customer = 7; SELECT * FROM parted ORDER BY code LIMIT 3;"
        "SELECT * FROM parted p WHERE upper(p.note) = 'A'",
        budget_mb=20,
    )
    assert all(query.indexes for query in advice.queries)
    migrate(dsn, advice)
    for index in advice.indexes:
        assert index.ddl.startswith(f"CREATE INDEX {index.name} ON public.parted (")
        assert "blocks writes" in index.verdict
        sizes = f"SELECT sum(pg_relation_size(relid)) FROM pg_partition_tree('{index.name}')"
        assert run(dsn, sizes) == [(index.size_bytes,)]


def test_a_foreign_table(dsn):
    load(
        dsn,
        f"""{ORDERS}; CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
            CREATE FOREIGN TABLE far (n int) SERVER files OPTIONS (filename 'PG_VERSION')""",
    )
    advice = advice_for(
        dsn,
        "SELECT * FROM far WHERE n = 7;"
        "SELECT (SELECT max(note) FROM orders WHERE customer = n) FROM far",
    )
    assert "public.far is a foreign table" in advice.queries[0].note
    assert {each.table for each in advice.indexes + advice.rejected} == {"orders"}
    assert advice.queries[1].indexes


def test_a_json_column_is_never_a_key_or_a_payload(dsn):
    load(
        dsn,
        """CREATE TABLE docs AS SELECT i % 5003 AS owner, json_build_object('n', i) AS doc
           FROM generate_series(1, 20000) AS i""",
    )
    advice = advice_for(
        dsn,
        "SELECT doc FROM docs WHERE owner = 7 AND doc IS NOT NULL;"
        "SELECT doc FROM docs WHERE (doc ->> 'n')::int = 7;"
        """SELECT doc FROM docs WHERE doc::jsonb @> '{"n": 7}'""",
        budget_mb=20,
    )
    assert all(query.indexes for query in advice.queries)
    assert not [each.verdict for each in advice.rejected if "can't be built" in each.verdict]
    migrate(dsn, advice)


@pytest.fixture
def role(dsn):
    """A name, and a way in as that role, which is no superuser."""
    name = f"role_{os.urandom(4).hex()}"
    run(dsn, f"CREATE ROLE {name} LOGIN PASSWORD 'secret'")
    yield name, make_conninfo(dsn, user=name, password="secret")
    run(dsn, f"DROP OWNED BY {name}; DROP ROLE {name}")


def test_a_role_that_may_not_create_indexes(dsn, role):
    name, as_role = role
    load(dsn, f"{ORDERS}; GRANT SELECT ON orders TO {name}")
    add_hypopg(dsn)
    advice = advice_for(as_role, BY_CUSTOMER)
    assert (advice.indexes, advice.complete) == ((), False)
    assert f"{name} may not create indexes on public.orders" in advice.queries[0].note
    assert advice.queries[0].before_ms > 0
    assert advice_for(as_role, BY_CUSTOMER, estimate=True).indexes


def test_an_owner_who_is_no_superuser(dsn, role):
    name, as_role = role
    load(dsn, f"{ORDERS}; ALTER TABLE orders OWNER TO {name}; GRANT ALL ON SCHEMA public TO {name}")
    either = "SELECT * FROM orders WHERE code = 13 OR lower(note) = 'a'"
    advice = advice_for(as_role, BY_CUSTOMER + BY_CODE + either, budget_mb=20)
    assert [len(query.indexes) for query in advice.queries] == [1, 1, 2]
    assert len(advice.indexes) == 3
    assert list(indexes_in(dsn)) == ["orders_pkey"]


def test_a_read_only_connection(dsn):
    load(dsn, ORDERS)
    advice = advice_for(make_conninfo(dsn, options="-c default_transaction_read_only=on"), BY_CODE)
    assert "read-only" in advice.warnings[0]


@pytest.mark.parametrize("mode", ["ROW EXCLUSIVE", "ACCESS EXCLUSIVE"])
def test_a_table_locked_by_another_connection(dsn, mode):
    load(dsn, f"{ORDERS}; CREATE TABLE free AS TABLE orders")
    with psycopg.connect(dsn) as other:
        other.execute(f"LOCK orders IN {mode} MODE")
        sql = f"{BY_CUSTOMER} SELECT * FROM free WHERE code = 130"
        advice = advice_for(dsn, sql, lock_timeout_s=0.2)
    assert "holds a lock" in advice.queries[0].note
    assert [index.table for index in advice.indexes] == ["free"]
    assert not advice.complete

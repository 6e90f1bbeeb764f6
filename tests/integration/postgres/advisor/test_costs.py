import asyncio
from dataclasses import replace

import psycopg
import pytest

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Options, Traffic
from recipes.postgres.advisor.advise import advise
from recipes.postgres.sql.workload import parse_queries
from recipes.postgres.sql.writes import writes_of
from tests.support.postgres.advisor import BY_CUSTOMER, ORDERS, advice_for, indexes_in, load, run


def with_writes(dsn, sql, rows):
    (query,) = parse_queries(BY_CUSTOMER)
    traffic = Traffic("the log", 1, 500, tuple(writes_of(sql, rows)))
    queries = [replace(query, calls=100, total_ms=500)]
    return asyncio.run(advise(dsn, queries, Options(traffic=traffic)))


def test_updates_that_stop_being_hot_are_counted(dsn):
    load(dsn, ORDERS)
    (hot,) = with_writes(dsn, "UPDATE orders SET note = $1 WHERE id = $2", 10**9).indexes
    assert (hot.write_cost.loses_hot, hot.write_cost.workload_ms) == ((), 0)
    assert hot.write_cost.percent > 0
    advice = with_writes(dsn, "UPDATE orders SET customer = $1, note = $3 WHERE id = $2", 10)
    assert advice.indexes[0].write_cost.loses_hot == ("customer",)
    assert advice.indexes[0].write_cost.update_percent > 0
    assert "of 500 ms" in report.headline(advice)
    assert run(dsn, "SELECT count(*) FROM pg_class WHERE relname ^@ 'opsconsole'") == [(0,)]


def test_an_index_that_costs_the_writes_more_than_it_saves_is_left_out(dsn):
    load(dsn, ORDERS)
    advice = with_writes(dsn, "INSERT INTO orders VALUES ($1)", 10**9)
    assert not advice.indexes
    assert "to the workload's writes" in advice.queries[0].note


@pytest.mark.parametrize(
    ("type", "key", "warns"),
    [
        ("text", "note", True),
        ("varchar", "upper(note)", True),
        ("varchar(40)", "upper(note)", False),
    ],
)
def test_unbounded_text_gets_a_warning(dsn, type, key, warns):
    load(dsn, f"{ORDERS}; ALTER TABLE orders ALTER note TYPE {type}")
    advice = advice_for(dsn, f"SELECT * FROM orders WHERE {key} = 'none'")
    assert advice.indexes
    assert ("2,704" in report.migration(advice)) == warns
    assert "the workload has none like it" in report.write_cost(advice.indexes[0])


def test_what_to_drop_and_foreign_keys_without_an_index(dsn):
    load(
        dsn,
        """CREATE TABLE t (id int PRIMARY KEY, a int, b text, u int UNIQUE, up int REFERENCES t);
        INSERT INTO t VALUES (1, 0), (2, 0);
        CREATE INDEX "Same as key" ON t (id); CREATE UNIQUE INDEX also_unique ON t (u);
        CREATE INDEX wide ON t (a, b); CREATE INDEX narrow ON t (a DESC);
        CREATE INDEX mixed ON t (a, b DESC); CREATE INDEX partial ON t (a) WHERE b = '';
        CREATE INDEX plain ON t (b); CREATE INDEX pattern ON t (b text_pattern_ops);
        CREATE INDEX payload ON t (id) INCLUDE (a); CREATE INDEX hashed ON t USING hash (id);
        CREATE TABLE p (k int REFERENCES t) PARTITION BY HASH (k);
        CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE INDEX one ON p (k); CREATE INDEX two ON p (k)""",
    )
    with pytest.raises(psycopg.errors.DivisionByZero):
        run(dsn, "CREATE INDEX CONCURRENTLY broken ON t ((1 / a))")
    before = indexes_in(dsn)
    review = advice_for(dsn, "TABLE t").review
    assert {each.name: each.kind for each in review.drop} == {
        "Same as key": "duplicate", "narrow": "covered", "broken": "invalid", "two": "duplicate",
    }  # fmt: skip
    assert [key.name for key in review.foreign_keys] == ["t_up_fkey"]
    assert indexes_in(dsn) == before
    for each in review.drop:
        run(dsn, each.ddl)
        assert each.name not in indexes_in(dsn)
        if each.kind != "invalid":
            run(dsn, each.reverse_ddl)
            assert indexes_in(dsn)[each.name]


def test_a_replayed_write_neither_vetoes_an_index_nor_fails_the_run(dsn):
    load(dsn, ORDERS)
    sql = "UPDATE orders SET customer = 1 WHERE id < 500; INSERT INTO orders SELECT * FROM orders"
    queries = [replace(each, total_ms=50) for each in parse_queries(f"{BY_CUSTOMER} {sql}")]
    options = Options(allow_writes=True, traffic=Traffic("the log", 3, 150))
    advice = asyncio.run(advise(dsn, queries, options))
    assert advice.queries[0].indexes
    assert (advice.complete, advice.queries[2].basis) == (True, "estimated")
    assert "duplicate key" in advice.queries[2].note


def test_a_query_that_is_already_quick_has_no_node_at_fault(dsn):
    load(dsn, f"{ORDERS}; CREATE INDEX ON orders (customer)")
    (query,) = advice_for(dsn, BY_CUSTOMER).queries
    assert report.fault(replace(query, before_ms=0.05)).startswith("Costliest node: ")
    assert report.fault(replace(query, before_ms=50)).startswith("At fault: ")

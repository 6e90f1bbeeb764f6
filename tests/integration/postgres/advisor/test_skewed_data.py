"""Advice that needs no editing, and true reasons, where the data is uneven."""

import asyncio
from dataclasses import replace

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advise import Options, advise
from recipes.postgres.sql.workload import Variant, parse_queries
from tests.support.postgres.advisor import ORDERS, add_hypopg, advice_for, load, migrate, run

NOTES = """
CREATE TABLE notes AS
SELECT i AS id, CASE WHEN i % 3 = 0 THEN 1 ELSE i % 200 END AS author, i % 97 = 0 AS starred,
       now() - i * interval '1 min' AS at, ARRAY['T' || i % 500] AS tags, repeat('x', 300) AS body,
       CASE WHEN i % 499 = 0 THEN md5(i::text) ELSE '' END AS link
FROM generate_series(1, 60000) AS i;
CREATE INDEX ON notes (author);
CREATE UNIQUE INDEX ON notes (link) WHERE link <> ''"""
LATEST = "SELECT count(*) OVER (), * FROM notes WHERE author = 1 AND {} ORDER BY at DESC LIMIT 100"


def test_the_budget_goes_to_the_query_that_is_called_most(dsn):
    load(
        dsn,
        """CREATE TABLE busy AS SELECT i % 400 AS k, i AS v FROM generate_series(1, 40000) AS i;
           CREATE TABLE idle AS SELECT i % 8000 AS k, i AS v FROM generate_series(1, 40000) AS i""",
    )
    queries = parse_queries("SELECT sum(v) FROM busy WHERE k = 5; SELECT v FROM idle WHERE k = 5")
    for calls, table in [((1000, 1), "busy"), ((1, 1000), "idle")]:
        weighted = [replace(query, calls=n) for query, n in zip(queries, calls, strict=True)]
        advice = asyncio.run(advise(dsn, weighted, Options(budget_mb=0.55)))
        assert [index.table for index in advice.indexes] == [table]


def test_an_insert_that_selects_gets_an_index_on_what_it_reads(dsn):
    load(dsn, f"{ORDERS}; CREATE TABLE archive (LIKE orders)")
    advice = advice_for(dsn, "INSERT INTO archive SELECT * FROM orders WHERE customer = 7")
    assert [index.summary for index in advice.indexes] == ["orders (customer)"]


def test_a_partial_index_where_few_rows_pass(dsn):
    load(dsn, NOTES)
    # The planner takes the first condition to hold for every row.
    for condition in ("link <> ''", "starred IS TRUE"):
        (index,) = advice_for(dsn, LATEST.format(condition)).indexes
        assert f"WHERE {condition}" in index.summary
        assert index.size_bytes < 100 * 1024


def test_each_query_has_its_own_reason(dsn):
    load(dsn, NOTES)
    ranked, summed, tagged = advice_for(
        dsn,
        """SELECT * FROM notes WHERE author = 1 ORDER BY id - extract(day FROM now() - at) LIMIT 9;
           SELECT sum(length(body)) FROM notes WHERE author = 1;
           SELECT * FROM notes WHERE lower(tags::text)::text[] @> '{t7}'""",
    ).queries
    assert "changes with the time" in ranked.note
    assert "notes_author_idx" in summed.note
    assert "IMMUTABLE" not in summed.note
    assert "bare array" in tagged.note
    assert not [query for query in (ranked, tagged) if "column >= start" in query.note]


def test_a_delete_that_has_its_index(dsn):
    load(dsn, f"{ORDERS}; CREATE INDEX ON orders (code)")
    for allow_writes in (False, True):
        advice = advice_for(dsn, "DELETE FROM orders WHERE code < 1200", allow_writes=allow_writes)
        assert not advice.indexes
        assert "already has its index" in advice.queries[0].note


def test_the_diagnosis_says_why_an_index_is_ignored(dsn):
    load(dsn, ORDERS)
    sql = "SELECT count(orders) FROM orders WHERE code < 24000 AND md5(md5(note)) <> note"
    (query,) = advice_for(dsn, sql).queries
    assert "60% of rows match" in query.note


def test_a_foreign_keys_check_gets_its_index(dsn):
    load(
        dsn,
        f"""{ORDERS}; CREATE TABLE lines AS SELECT id AS order_id FROM orders;
            ALTER TABLE lines ADD FOREIGN KEY (order_id) REFERENCES orders ON DELETE CASCADE""",
    )
    advice = advice_for(dsn, "DELETE FROM orders WHERE customer < 4", allow_writes=True)
    (query,) = advice.queries
    assert "lines (order_id)" in [index.summary for index in query.indexes]
    assert "lines_order_id_fkey" in report.fault(query)
    assert query.after_ms < query.before_ms / 5


def test_no_node_is_at_fault_for_longer_than_its_query(dsn):
    load(dsn, ORDERS)
    (query,) = advice_for(dsn, "SELECT count(*) FROM orders").queries
    assert 0 < query.fault_ms <= query.before_ms
    assert replace(query, before_ms=0.01).fault_ms <= 0.01


def test_advice_for_a_common_value_does_not_slow_a_rare_one(dsn):
    # The statistics give every small tenant 1% of the rows, spread evenly. Those of 77 are oldest.
    load(
        dsn,
        """CREATE TABLE events AS
           SELECT i AS at, CASE WHEN i <= 600 THEN 77 WHEN i % 10 > 0 THEN 1 ELSE 2 + i % 70 END
               AS tenant, md5(i::text) AS note
           FROM generate_series(1, 60000) AS i;
           CREATE INDEX ON events (tenant)""",
    )
    sql = "SELECT * FROM events WHERE tenant = {} ORDER BY at DESC LIMIT 5"
    (query,) = parse_queries(sql.format(1))
    query = replace(query, variants=(Variant("rare", sql.format(77), ("77",)),))
    advice = asyncio.run(advise(dsn, [query]))
    assert [index.summary for index in advice.indexes] == ["events (tenant, at)"]
    verdicts = {each.summary: each.verdict for each in advice.rejected}
    assert verdicts["events (at)"].startswith("It slows Q1 with a rare value")


def test_one_index_serves_equalities_in_either_order(dsn):
    load(
        dsn,
        """CREATE TABLE posts AS SELECT i % 31 AS site, i % 37 AS topic, i * 13 % 40009 AS at,
               md5(i::text) AS body FROM generate_series(1, 40000) AS i""",
    )
    advice = advice_for(
        dsn,
        """SELECT * FROM posts WHERE site = 1 AND topic = 2;
           SELECT * FROM posts WHERE topic = 3 AND site = 4 ORDER BY at LIMIT 3""",
        budget_mb=20,
    )
    assert [index.helps for index in advice.indexes] == [("Q1", "Q2")]


def test_an_estimate_is_about_the_real_size_and_says_what_it_cannot_do(dsn):
    load(
        dsn,
        """CREATE TABLE logs AS SELECT md5((i % 300)::text) AS host, i AS n, ARRAY[i % 5003] AS tags
           FROM generate_series(1, 40000) AS i""",
    )
    add_hypopg(dsn)
    advice = advice_for(
        dsn,
        """SELECT * FROM logs WHERE host = md5('7'); SELECT * FROM logs WHERE n = 7;
           SELECT * FROM logs WHERE tags @> ARRAY[9]""",
        estimate=True,
    )
    migrate(dsn, advice)
    assert len(advice.indexes) == 2
    for index in advice.indexes:
        ((real,),) = run(dsn, f"SELECT pg_relation_size('{index.name}')")
        assert 0.8 < index.size_bytes / real < 1.25
    assert "--estimate can't judge" in advice.queries[2].note
    assert "several times slower" in advice.warnings[0]
    assert "GIN" in advice.warnings[1]

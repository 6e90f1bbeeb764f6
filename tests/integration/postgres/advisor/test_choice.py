"""What is advised for a workload as a whole, and what is said of the rest."""

import pytest

from recipes.postgres.advisor import report
from tests.support.postgres.advisor import (
    BY_CODE,
    BY_CUSTOMER,
    ORDERS,
    add_hypopg,
    advice_for,
    indexes_in,
    load,
    run,
)


def test_queries_share_an_index_and_an_existing_one_is_not_repeated(dsn):
    load(dsn, f"{ORDERS}; CREATE INDEX ON orders (code, id)")
    latest = "SELECT * FROM orders WHERE customer = 9 ORDER BY id DESC LIMIT 2;"
    advice = advice_for(dsn, BY_CUSTOMER + latest + BY_CODE)
    (index,) = advice.indexes
    assert index.summary.startswith("orders (customer")
    assert index.helps == ("Q1", "Q2")
    first, _, third = advice.queries
    assert first.fault.label == "Seq Scan on orders"
    assert first.plan_after.nodes[-1].index_name == index.name
    assert not third.indexes
    assert "already" in third.note


def test_the_budget_goes_to_the_index_that_earns_most(dsn):
    load(dsn, ORDERS)
    advice = advice_for(dsn, BY_CUSTOMER * 2 + BY_CODE, budget_mb=1)
    assert [index.summary for index in advice.indexes] == ["orders (customer)"]
    assert 0 < advice.size_bytes <= advice.budget_bytes == 2**20
    assert "budget" in advice.queries[2].note
    nothing = advice_for(dsn, BY_CUSTOMER, budget_mb=0)
    assert not nothing.indexes
    assert "budget" in nothing.queries[0].note


def test_the_default_budget_is_the_size_of_the_tables_involved(dsn):
    load(dsn, f"{ORDERS}; CREATE TABLE other AS TABLE orders")
    ((size,),) = run(dsn, "SELECT pg_table_size('orders')")
    assert advice_for(dsn, BY_CUSTOMER).budget_bytes == size


def test_no_parameter_is_wired_into_a_partial_index(dsn):
    load(
        dsn,
        """CREATE TABLE tickets AS SELECT i % 4 AS tenant, i % 5003 AS customer_id,
               (ARRAY['fr', 'de', 'pt'])[1 + i % 3] AS country, i * 13 % 40009 AS due
           FROM generate_series(1, 40000) AS i""",
    )
    advice = advice_for(
        dsn,
        "SELECT * FROM tickets WHERE tenant = 2 AND country = 'de' ORDER BY due LIMIT 5;"
        "SELECT * FROM tickets WHERE customer_id = 77 AND due > 100",
    )
    assert all(query.indexes for query in advice.queries)
    assert not [each for each in advice.indexes + advice.rejected if "WHERE" in each.ddl]


def test_statistics_tell_a_state_from_a_parameter_in_any_language(dsn):
    load(
        dsn,
        """CREATE TABLE auftraege AS SELECT i * 13 % 40009 AS frist,
               CASE WHEN i % 50 = 0 THEN 'offen' ELSE 'fertig' END AS zustand,
               CASE WHEN i % 49 = 0 THEN 1 ELSE 9 END AS stufe,
               (ARRAY['nord', 'ost', 'west'])[1 + i % 3] AS mandant
           FROM generate_series(1, 40000) AS i""",
    )
    terms = ["zustand = 'offen'", "stufe = 1", "mandant = 'ost'"]
    sql = ";".join(f"SELECT * FROM auftraege WHERE {term} ORDER BY frist LIMIT 5" for term in terms)
    advice = advice_for(dsn, sql)
    predicates = {each.summary.partition(" WHERE ")[2] for each in advice.indexes + advice.rejected}
    assert {each.split()[0] for each in predicates if each} == {"zustand", "stufe"}


def test_an_index_that_slows_another_query_is_dropped(dsn):
    # The planner expects a third of the rows to match, so it walks the index. None does.
    load(
        dsn,
        """CREATE TABLE events AS SELECT hashint4(i) AS at, i AS n, to_jsonb(i) AS doc
           FROM generate_series(1, 200000) AS i""",
    )
    wants = "SELECT * FROM events WHERE at = 5;"
    assert advice_for(dsn, wants).indexes
    advice = advice_for(
        dsn, f"{wants} SELECT * FROM events WHERE n + random() < 0 ORDER BY at LIMIT 1"
    )
    assert not advice.indexes
    assert "slows Q2" in advice.queries[0].note


def test_it_says_why_no_index_helps(dsn):
    load(dsn, f"{ORDERS}; ALTER TABLE orders ADD at timestamptz DEFAULT now()")
    reasons = {
        "SELECT sum(length(note) + code + customer + id), max(at + '1s') FROM orders": "every row",
        "SELECT * FROM orders WHERE note LIKE '%abc%'": "pg_trgm",
        "SELECT * FROM orders WHERE at::date = '2001-01-01'": "IMMUTABLE",
        "SELECT count(*) FROM generate_series(1, 9999)": "no table",
    }
    advice = advice_for(dsn, ";".join(reasons))
    assert not advice.indexes
    for query, reason in zip(advice.queries, reasons.values(), strict=True):
        assert reason in query.note


def test_a_query_that_fails_or_times_out_stops_no_other(dsn):
    load(dsn, ORDERS)
    sql = f"SELECT nope FROM orders; SELECT pg_sleep(30); SELECT 1/(id-9) FROM orders;{BY_CUSTOMER}"
    advice = advice_for(dsn, sql, timeout_s=1)
    unknown, slow, dividing, sound = advice.queries
    assert (unknown.basis, dividing.basis) == ("failed", "failed")
    assert '"nope" does not exist' in unknown.note
    assert (slow.timed_out, slow.before_ms, slow.after_ms) == (True, 1000, None)
    assert sound.indexes
    assert not advice.complete


def test_a_query_that_timed_out_gets_its_index(dsn):
    load(dsn, ORDERS)
    sql = "SELECT (SELECT max(note) FROM orders WHERE code = n) FROM generate_series(1, 5000) n"
    (query,) = advice_for(dsn, sql, timeout_s=1).queries
    assert query.timed_out
    assert query.indexes
    assert report.figures(query)[2].startswith(">")


def test_a_join_that_timed_out_gets_its_index(dsn):
    load(dsn, ORDERS)
    sql = """SELECT n, max(note) FROM generate_series(1, 5000) n
        LEFT JOIN orders ON code >= n AND code < n + 2 GROUP BY n"""
    (query,) = advice_for(dsn, sql, timeout_s=1).queries
    assert query.timed_out
    assert query.indexes


def test_a_column_that_is_compared_with_a_subquery_becomes_a_key(dsn):
    load(
        dsn,
        """CREATE TABLE items AS SELECT i AS id, i % 50 AS kind FROM generate_series(1, 200) i;
           CREATE TABLE sold AS SELECT i % 200 AS item, i % 47 + 0.5 AS amount, md5(i::text) AS note
           FROM generate_series(1, 60000) i""",
    )
    sql = """SELECT count(*) FROM items JOIN sold ON item = id
        WHERE kind = 7 AND amount < (SELECT avg(amount) / 9 FROM sold WHERE item = id)"""
    advice = advice_for(dsn, sql, timeout_s=2)
    assert "sold (item, amount)" in [index.summary for index in advice.indexes]


def test_queries_past_the_time_limit_are_not_run(dsn):
    load(dsn, f"{ORDERS}; CREATE SEQUENCE runs")
    sql = "SELECT nextval('runs'), pg_sleep(60);" * 40
    advice = advice_for(dsn, sql, time_limit_s=2, allow_writes=True)
    assert run(dsn, "SELECT last_value < 6 FROM runs") == [(True,)]
    assert "--time-limit" in advice.queries[-1].note
    assert not advice.indexes


def test_parameters_take_values_or_get_a_generic_plan(dsn):
    load(dsn, f"{ORDERS}; CREATE TABLE empty (n int)")
    sql = "SELECT * FROM orders WHERE customer = $1 AND note <> $2; SELECT * FROM orders"
    sql += " WHERE code = (SELECT max(n) FROM empty WHERE n = $1)"  # no row gives a value
    advice = advice_for(dsn, sql, values={"Q1": ["7", "it's \\"]})
    given, generic = advice.queries
    assert (given.parameters, given.basis) == ("values", "measured")
    assert (generic.parameters, generic.basis, generic.before_ms) == ("generic", "estimated", None)
    assert "generic plan" in generic.note
    assert generic.after_cost < generic.before_cost
    assert given.indexes and generic.indexes


@pytest.mark.parametrize("estimate", [False, True])
def test_with_hypopg(dsn, estimate):
    load(dsn, ORDERS)
    add_hypopg(dsn, "ext")
    # It fails when run, which an estimate must never find out.
    advice = advice_for(dsn, f"{BY_CUSTOMER} SELECT 1/(id-9) FROM orders", estimate=estimate)
    assert advice.queries[0].indexes
    assert [query.basis for query in advice.queries] == (
        ["estimated", "estimated"] if estimate else ["measured", "failed"]
    )
    assert ("All figures are estimates" in report.migration(advice)) == estimate
    assert list(indexes_in(dsn)) == ["orders_pkey"]


def test_a_write_is_helped_only_by_the_indexes_that_it_reads(dsn):
    load(dsn, ORDERS)
    write = "UPDATE orders SET note = '' WHERE code = 130;"
    advice = advice_for(dsn, BY_CUSTOMER + write, allow_writes=True)
    assert sorted(index.helps for index in advice.indexes) == [("Q1",), ("Q2",)]


def test_a_delete_that_waits_for_a_foreign_key_names_it(dsn):
    load(dsn, f"{ORDERS}; CREATE TABLE people AS SELECT generate_series(0, 5060) AS id")
    run(dsn, "ALTER TABLE people ADD PRIMARY KEY (id)")
    run(dsn, "ALTER TABLE orders ADD FOREIGN KEY (customer) REFERENCES people")
    (query,) = advice_for(dsn, "DELETE FROM people WHERE id >= 5003", allow_writes=True).queries
    assert "orders_customer_fkey" in query.note


def test_an_index_that_slows_another_query_gives_way_to_a_form_which_that_one_cannot_use(dsn):
    # For the second query the planner would walk an index on `at`, and find no row.
    load(
        dsn,
        """CREATE TABLE events AS SELECT hashint4(i) AS at, i % 20 AS stars, i AS n,
               to_jsonb(i) AS doc FROM generate_series(1, 200000) AS i""",
    )
    advice = advice_for(
        dsn,
        "SELECT * FROM events WHERE stars >= 17 ORDER BY at LIMIT 5;"
        "SELECT * FROM events WHERE n + random() < 0 ORDER BY at LIMIT 1",
    )
    (index,) = advice.indexes
    assert index.summary.endswith("WHERE stars >= 17")
    assert index.helps == ("Q1",)

import asyncio

import psycopg
import pytest

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.measure.session import open_session
from recipes.postgres.advisor.values.draw import with_drawn_values
from recipes.postgres.advisor.values.guessed_indexes import guess_warning
from recipes.postgres.sql.index import Index, Key, TableName
from recipes.postgres.sql.parameters import with_values
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import ORDERS, add_hypopg, advice_for, load, run

SHOP = """
CREATE TYPE mood AS ENUM ('new', 'paid', 'lost');
CREATE TABLE "People" AS SELECT i AS id, 'P' || md5(i::text) || '@x.org' AS email,
    md5(i::text)::uuid AS token, ('c' || i % 40)::char(3) AS country
FROM generate_series(1, 2000) i;
CREATE TABLE sales AS SELECT i AS id, CASE WHEN i % 2 = 0 THEN 1 ELSE i % 1999 + 1 END AS person,
    (CASE WHEN i % 50 = 1 THEN 'new' ELSE 'paid' END)::mood AS state, i % 977 / 3.0 AS total,
    now() - (i + 9000) * interval '1 min' AS at, current_date - i / 100 AS day,
    ARRAY['t' || i % 300] AS tags, jsonb_build_object('v', 1, 'ref', 'r' || i % 900) AS data,
    'it''s word' || i % 700 AS note, CASE WHEN i % 3000 = 0 THEN i END AS refund
FROM generate_series(1, 12000) i;
CREATE VIEW fresh AS SELECT * FROM sales WHERE state = 'new'"""


@pytest.fixture(scope="module")
def shop(cluster):
    run(cluster.dsn, "CREATE DATABASE drawn")
    dsn = psycopg.conninfo.make_conninfo(cluster.dsn, dbname="drawn")
    load(dsn, SHOP)
    yield dsn
    run(cluster.dsn, "DROP DATABASE drawn WITH (FORCE)")


def drawn(dsn, sql, **options):
    async def draw():
        async with open_session(dsn, Options(**options)) as session:
            return await with_drawn_values(session, parse_queries(sql))

    return asyncio.run(draw())[0]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM sales WHERE person = $1 AND state = $2 ORDER BY at LIMIT $3 OFFSET $4",
        'SELECT $3 FROM sales s JOIN "People" p ON p.id = person WHERE country = $1 AND s.id = $2',
        'SELECT * FROM "People" WHERE lower(email) = lower($1) AND $2 = token',
        "SELECT * FROM sales WHERE at > now() - interval $1 AND person = $2",
        "SELECT * FROM sales WHERE at > now() - $1",
        "SELECT * FROM sales WHERE day >= current_date - $1",
        "SELECT * FROM sales WHERE day >= date $1 AND day < date $2 + interval $3 month",
        "SELECT * FROM sales WHERE total BETWEEN $1 AND $2 AND person IN ($3, $4)",
        "SELECT * FROM sales WHERE person = ANY($1) AND state <> $2",
        "SELECT * FROM sales WHERE (at, id) < ($1, $2) ORDER BY at DESC, id DESC LIMIT $3",
        "SELECT * FROM sales WHERE tags @> $1",
        "SELECT * FROM sales WHERE tags && ARRAY[$1] AND $2 = ANY(tags)",
        "SELECT * FROM sales WHERE data @> $1",
        "SELECT * FROM sales WHERE data ->> $1 = $2",
        'SELECT * FROM "People" WHERE email LIKE $1',
        "SELECT * FROM sales WHERE note ILIKE $1 || $2 || $3",
        "SELECT * FROM sales WHERE to_tsvector($1, note) @@ plainto_tsquery($2, $3)",
        "SELECT * FROM sales WHERE refund = $1",
        "SELECT * FROM sales WHERE $1 IS NULL OR person = $1",
        "SELECT * FROM fresh WHERE person = $2",
        """SELECT * FROM "People" p WHERE country = $1
           AND EXISTS (SELECT $2 FROM sales s WHERE s.person = p.id AND s.id = $3)""",
        """WITH own AS (SELECT * FROM sales WHERE person = $1)
           SELECT * FROM own WHERE day = $2 UNION ALL SELECT * FROM sales WHERE id = $3""",
        """SELECT date_trunc($1, at), sum(CASE WHEN state = $2 THEN $3 ELSE $4 END), count($5),
           extract($6 FROM max(at)) FROM sales WHERE person = $7 GROUP BY date_trunc('week', at)""",
    ],
)
def test_the_values_match_rows_together(shop, sql):
    query = drawn(shop, sql)
    assert query.values_from == "data"
    for each in (with_values(query.sql, query.values), *(each.sql for each in query.variants)):
        assert run(shop, each), each


def test_a_common_and_a_rare_value_beside_a_selective_one(shop):
    query = drawn(shop, "SELECT * FROM sales WHERE person = $1 LIMIT $2")
    common, rare = query.variants
    assert (common.label, common.values, rare.label) == ("common", ("1", "20"), "rare")
    assert query.values[0] != "1"
    assert query.guessed == (2,)


def test_an_index_on_a_guessed_json_key_carries_a_warning(shop):
    sql = "SELECT id FROM sales WHERE data ->> $1 = $2"
    advice = advice_for(shop, sql)
    (index,) = advice.indexes
    assert index.caution.startswith("'ref' is a guess for $1 of Q1.")
    assert f"-- ! The saving by {index.name} rests on a guessed" in report.migration(advice)
    given = advice_for(shop, sql, values={"Q1": ("ref", "r7")})
    assert given.indexes
    assert "guess" not in report.migration(given)


def test_a_guessed_limit_is_not_mistaken_for_an_equal_constant_of_the_index(shop):
    query = drawn(shop, "SELECT * FROM sales WHERE person = $1 AND id > 20 LIMIT $2")
    assert (query.guessed, query.values[1]) == ((2,), "20")
    index = Index(TableName("public", "sales"), (Key("person", ("person",)),), where=("id > 20",))
    assert guess_warning(index, [query]) == ""


def test_the_main_value_is_an_ordinary_one_and_not_the_busiest(dsn):
    busy = "UPDATE orders SET customer = 1 WHERE id % 80 = 0"
    load(dsn, f"{ORDERS}; {busy}")
    query = drawn(dsn, "SELECT * FROM orders WHERE customer = $1")
    assert 0 < len(run(dsn, with_values(query.sql, query.values))) < 10
    assert query.variants[0].values == ("1",)


def test_a_unique_column_has_no_common_or_rare_value(shop):
    query = drawn(shop, "SELECT * FROM sales WHERE id = $1")
    assert (query.values_from, query.variants) == ("data", ())


def test_an_estimate_draws_values_only_on_a_copy_and_says_so(dsn):
    load(dsn, ORDERS)
    add_hypopg(dsn)
    sql = "SELECT * FROM orders WHERE customer = $1"
    assert "draws no values" in " ".join(advice_for(dsn, sql, estimate=True).warnings)
    on_copy = advice_for(dsn, sql, estimate=True, source_dsn=dsn)
    assert on_copy.queries[0].parameters == "values"
    assert "draws no values" not in " ".join(on_copy.warnings)


def test_given_values_are_kept(shop):
    query = drawn(shop, "SELECT * FROM sales WHERE person = $1 LIMIT $2", values={"Q1": ["7", "3"]})
    assert (query.values, query.variants[0].values) == (("7", "3"), ("1", "3"))


def test_literals_vary_where_rows_are_skewed_but_a_state_stays(shop):
    common, rare = drawn(shop, "SELECT * FROM sales WHERE person = 8 AND state = 'paid'").variants
    assert (common.values, rare.values[1]) == (("1", "paid"), "paid")
    assert len(run(shop, common.sql)) > 100 * len(run(shop, rare.sql)) > 0
    assert drawn(shop, "SELECT * FROM sales WHERE id = 8").variants == ()


def test_a_write_gets_values_and_is_not_run(shop):
    query = drawn(shop, "UPDATE sales SET total = total + $1, note = $2 WHERE id = $3")
    assert run(shop, with_values("SELECT 1 FROM sales WHERE note = $2 AND id = $3", query.values))
    assert run(shop, "SELECT max(total) < 325.4 FROM sales") == [(True,)]


@pytest.mark.parametrize("sql", ["SELECT * FROM nope WHERE a = $1", "SELECT * FROM WHERE $1"])
def test_a_broken_query_gets_none(shop, sql):
    assert drawn(shop, sql).values == ()


def test_advice_is_measured_with_drawn_values(dsn):
    load(dsn, ORDERS)
    advice = advice_for(dsn, "SELECT * FROM orders WHERE customer = $1 AND interval $2 > '0'")
    (query,) = advice.queries
    assert (query.basis, query.parameters) == ("measured", "values")
    assert [index.summary for index in query.indexes] == ["orders (customer)"]

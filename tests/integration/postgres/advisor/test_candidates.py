"""Each kind of index, found for a query that wants it. One search serves all of the cases."""

import re

from tests.support.postgres.advisor import advice_for, load, migrate, run

PLAIN = "i * 7 % 5003 AS a, i * 13 % 30011 AS b, md5(i::text) AS note"
# The columns of a table of the case's own, a query on it, and what its indexes must look like.
CASES = {
    # Either key alone must leave thousands of rows: at nearly equal speed, the smaller index wins.
    "equality_then_range": (
        "i % 10 AS shop, i * 13 % 30011 AS day, md5(i::text) AS note",
        "SELECT * FROM {t} WHERE day BETWEEN 100 AND 3000 AND shop = 3",
        r"\(shop, day\)",
    ),
    "equality_then_order": (
        "i % 5 AS shop, i * 13 % 30011 AS day, md5(i::text) AS note",
        "SELECT * FROM {t} WHERE shop = 3 ORDER BY day DESC LIMIT 5",
        r"\((shop, )?day\)",
    ),
    "sort_direction": (
        "i % 2 AS a, i * 13 % 30011 AS b",
        "SELECT * FROM {t} ORDER BY a DESC, b LIMIT 5",
        r"\(a DESC, b\)",
    ),
    "nulls_last": (
        PLAIN,
        "SELECT * FROM {t} ORDER BY b DESC NULLS LAST LIMIT 5",
        "DESC NULLS LAST",
    ),
    "keyset": (PLAIN, "SELECT * FROM {t} WHERE (b, id) > (30000, 5)", r"\(b\)"),
    "join_key": (PLAIN, "SELECT y.* FROM {t} x JOIN {t} y ON y.a = x.b WHERE x.id = 9", r"\(a\)"),
    "lower": (PLAIN, "SELECT * FROM {t} WHERE lower(note) = md5('5')", r"\(lower\(note\)\)"),
    "json_arrow": (
        "json_build_object('ref', i) AS doc",
        "SELECT * FROM {t} WHERE doc ->> 'ref' = '77'",
        r"doc ->> 'ref'",
    ),
    "partial": (
        "CASE WHEN i % 200 > 0 THEN now() END AS done_at, i * 13 % 30011 AS due, 'x' || i AS note",
        "SELECT * FROM {t} WHERE done_at IS NULL ORDER BY due LIMIT 9",
        r"WHERE \(done_at IS NULL\)",
    ),
    "covering": (
        "i % 7 AS shop, i AS amount, repeat('x', 500) AS note",
        "SELECT sum(amount) FROM {t} WHERE shop = 3",
        r"\(shop\) INCLUDE \(amount\)",
    ),
    "prefix": (PLAIN, "SELECT * FROM {t} WHERE note LIKE 'abc%'", r"\(note text_pattern_ops\)"),
    "trigram": (PLAIN, "SELECT * FROM {t} WHERE note ILIKE '%abcde%'", r"gin \(note .*trgm_ops"),
    "jsonb": (
        "jsonb_build_object('ref', i) AS doc",
        """SELECT * FROM {t} WHERE doc @> '{{"ref": 77}}'""",
        r"gin \(doc jsonb_path_ops\)",
    ),
    "array": (
        "ARRAY[i % 5003, i % 7] AS tags",
        "SELECT * FROM {t} WHERE tags @> ARRAY[900]",
        r"gin \(tags\)",
    ),
    "full_text": (
        "'w' || i % 5003 AS body",
        "SELECT * FROM {t} WHERE to_tsvector('simple', body) @@ to_tsquery('simple', 'w77')",
        r"gin \(to_tsvector\('simple'",
    ),
    "range": ("int4range(i, i + 3) AS span", "SELECT * FROM {t} WHERE span @> 77", r"gist \(span"),
    "view": (PLAIN, "SELECT * FROM a_view WHERE renamed = 7", r"\(a\)"),
    "cte": (
        PLAIN,
        "WITH few AS MATERIALIZED (SELECT * FROM {t} WHERE a = 7) SELECT * FROM few",
        r"\(a\)",
    ),
    "subquery": (
        PLAIN,
        "SELECT (SELECT max(note) FROM {t} WHERE a = n) FROM generate_series(1, 3) AS n",
        r"\(a[,)]",
    ),
    "lateral": (
        PLAIN,
        "SELECT * FROM generate_series(1, 3) AS n,"
        " LATERAL (SELECT * FROM {t} WHERE a = n ORDER BY b LIMIT 1) AS first",
        r"\(a[,)]",
    ),
    "either": (PLAIN, "SELECT * FROM {t} WHERE a = 7 OR b = 130", r"\(a\).*\(b\)"),
    "extreme": (PLAIN, "SELECT max(b) FROM {t}", r"\(b\)"),
}


def test_each_kind_is_found_and_is_as_large_as_was_said(dsn):
    tables = [
        f"CREATE TABLE t_{name} AS SELECT i AS id, {columns} FROM generate_series(1, 30000) AS i"
        for name, (columns, _, _) in CASES.items()
    ]
    rest = [
        "ALTER TABLE t_join_key ADD PRIMARY KEY (id)",
        "CREATE VIEW a_view AS SELECT a AS renamed, note FROM t_view",
        "CREATE EXTENSION pg_trgm",
    ]
    load(dsn, ";".join(tables + rest))
    advice = advice_for(dsn, ";".join(c[1].format(t=f"t_{name}") for name, c in CASES.items()))
    ddl = {
        name: " ".join(sorted(index.ddl for index in query.indexes))
        for name, query in zip(CASES, advice.queries, strict=True)
    }
    assert {name: ddl[name] for name in CASES if not re.search(CASES[name][2], ddl[name])} == {}
    migrate(dsn, advice)
    for index in advice.indexes:
        assert run(dsn, f"SELECT pg_relation_size('{index.name}')") == [(index.size_bytes,)]
    for query in advice.queries:
        plan = str(run(dsn, f"EXPLAIN {query.sql}"))
        assert query.after_ms < query.before_ms
        assert all(index.name in plan for index in query.indexes)


def test_brin_serves_where_the_budget_allows_no_btree(dsn):
    load(dsn, "CREATE TABLE log AS SELECT i AS at, md5(i::text) FROM generate_series(1, 200000) i")
    advice = advice_for(dsn, "SELECT * FROM log WHERE at BETWEEN 500 AND 900", budget_mb=0.1)
    assert [index.summary for index in advice.indexes] == ["log USING brin (at)"]

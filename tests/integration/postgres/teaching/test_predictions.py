"""The questions, hints and help on real plans of many shapes."""

import psycopg
import pytest

from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.teaching.hints import LAST_HINT, plan_hint
from recipes.postgres.teaching.plan_help import node_help
from recipes.postgres.teaching.predictions import NO_COLUMN, Quiz, Topic

SCHEMA = """
CREATE TEMP TABLE ward AS SELECT n AS id, 'w' || n AS name FROM generate_series(1, 200) n;
CREATE TEMP TABLE visit AS
SELECT n % 200 AS ward, (n % 1000)::text::varchar AS "Code", n AS seen, n % 7 AS fee,
       timestamp '2024-01-01' + n * interval '1 hour' AS "order"
FROM generate_series(1, 20000) n;
ANALYZE ward, visit; SET jit = off
"""
COLUMNS = ["ward", "Code", "seen", "fee", "order"]
# The query, its columns in a good order, and whether the order is asked.
CASES = [
    ("SELECT * FROM visit WHERE \"Code\" = '7'", ["Code"], False),
    ("SELECT * FROM visit WHERE seen > 100 AND ward = 3", ["ward", "seen"], True),
    ("SELECT * FROM visit WHERE ward = 3 AND fee <> 2", ["ward"], False),
    ("SELECT * FROM visit WHERE ward IN (3, 4) AND fee = 1", ["ward", "fee"], False),
    ('SELECT * FROM visit WHERE ward = 3 ORDER BY "order" DESC LIMIT 5', ["ward", "order"], True),
    ("SELECT * FROM visit ORDER BY seen LIMIT 5", ["seen"], False),
    ("SELECT * FROM visit WHERE \"order\"::date = '2024-02-02'", ["order"], False),
    ("SELECT * FROM visit v JOIN ward w ON v.ward = w.id WHERE name = 'w5'", ["ward"], False),
    ("SELECT fee, count(*) FROM visit GROUP BY fee ORDER BY fee LIMIT 3", [NO_COLUMN], False),
    ("SELECT sum(fee) FROM visit WHERE seen > 10", [NO_COLUMN], False),
]


@pytest.fixture(scope="module")
def explain(cluster):
    with psycopg.connect(cluster.dsn, autocommit=True) as connection:
        connection.execute(SCHEMA)

        def explain(sql, options="ANALYZE, BUFFERS"):
            rows = connection.execute(f"EXPLAIN ({options}) {sql}")
            return parse_plan("\n".join(line for (line,) in rows))

        yield explain


def with_a_slow_scan(plan):
    """On a busy machine any node of so short a query can be the slowest."""
    next(node for node in plan.nodes if node.relation == "visit").exclusive_ms = 1e6
    return plan


@pytest.mark.parametrize(("sql", "columns", "ordered"), CASES)
def test_only_the_columns_that_narrow_the_rows_are_right(explain, sql, columns, ordered):
    quiz = Quiz(with_a_slow_scan(explain(sql)), COLUMNS)
    assert [quiz.check_node(n).right for n in quiz.plan.nodes] == [
        node.relation == "visit" for node in quiz.plan.nodes
    ]
    reason = "volume" if columns in ([NO_COLUMN], ["seen"]) or "JOIN" in sql else "discards"
    right = [o.id for o in quiz.predictions[1].options if quiz.check(Topic.WHY, [o.id]).right]
    assert right == [reason]
    assert quiz.check(Topic.COLUMNS, columns).right
    for other in {*COLUMNS, NO_COLUMN} - set(columns):
        assert not quiz.check(Topic.COLUMNS, [other]).right
    order = quiz.next({Topic.NODE, Topic.WHY, Topic.COLUMNS})
    assert bool(order) == ordered
    if order:
        assert not quiz.check(Topic.COLUMNS, columns[:1]).right
        (good,) = (o.label for o in order.options if quiz.check(Topic.ORDER, [o.id]).right)
        assert good.replace('"', "") == f"({', '.join(columns)})"


def test_each_hint_gives_away_one_answer(explain):
    plan = with_a_slow_scan(explain("SELECT * FROM visit WHERE lower(\"Code\") = '7'"))
    clue, node, why, columns = (plan_hint(plan, level).text for level in range(1, LAST_HINT))
    assert "visit" not in clue
    assert "Seq Scan on visit" in node
    assert "20k rows to keep 20" in why
    assert "Code" not in clue + node + why
    assert 'lower("Code"' in columns


@pytest.mark.parametrize("options", ["ANALYZE, BUFFERS", "ANALYZE, TIMING OFF", "COSTS OFF"])
def test_every_node_has_help(explain, options):
    more = [
        "WITH RECURSIVE r(n) AS (VALUES (1), (2) UNION SELECT n + 1 FROM r WHERE n < 3) TABLE r",
        "SELECT rank() OVER (ORDER BY id), unnest(ARRAY[1]) FROM ward EXCEPT SELECT 1, 2",
        "UPDATE ward SET name = name WHERE id = (SELECT max(ward) FROM visit) AND id < 0",
    ]
    for sql in [*(case[0] for case in CASES), *more]:
        plan = explain(sql, options)
        for node in plan.nodes:
            kind, *figures = node_help(plan, node)
            assert "no description" not in kind.text, node.node_type
            assert bool(figures) == (options != "COSTS OFF")
            assert not any("{" in each.text for each in (kind, *figures))

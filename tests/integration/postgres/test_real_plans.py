"""The text and JSON that a real server prints for one query must read alike."""

import os
import subprocess

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from recipes.core.system.problems import BadInput
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.plans.warnings import node_warnings
from recipes.postgres.server.dependencies import find_program

SCHEMA = """
CREATE TABLE a AS SELECT n AS id, n % 100 AS kind, md5(n::text) AS note
    FROM generate_series(1, 20000) n;
ALTER TABLE a ADD PRIMARY KEY (id);
CREATE INDEX ON a (kind);
CREATE TABLE b AS SELECT n AS id, n % 50 AS a_id FROM generate_series(1, 3000) n;
CREATE SCHEMA "Odd Schema";
CREATE TABLE "Odd Schema"."it's on ""x"".y" ("a, b" int);
CREATE INDEX "using (it)" ON "Odd Schema"."it's on ""x"".y" ("a, b");
CREATE TABLE child (id int REFERENCES a);
CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (100);
CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (100) TO (200);
INSERT INTO p SELECT generate_series(0, 199);
ANALYZE;
"""
PARALLEL = "parallel_setup_cost=0 parallel_tuple_cost=0 min_parallel_table_scan_size=0"
QUERIES = [
    ("", "SELECT 1"),
    ("", "SELECT * FROM a WHERE false"),
    ("", "SELECT * FROM a ORDER BY id DESC LIMIT 3"),
    ("", "SELECT * FROM a WHERE kind = 3 OR id < 9 FOR UPDATE"),
    ("", "SELECT min(id), max(id) FROM a"),
    ("", "SELECT kind, count(*) FROM a GROUP BY ROLLUP (kind), CUBE (note)"),
    ("", "SELECT DISTINCT ON (kind) * FROM a ORDER BY kind, note LIMIT 3"),
    ("", "SELECT rank() OVER (PARTITION BY a_id ORDER BY id) FROM b"),
    ("", "SELECT * FROM a FULL JOIN b USING (id) LEFT JOIN p ON p.id = b.a_id"),
    ("", "SELECT * FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.id = b.a_id)"),
    ("", "SELECT * FROM p WHERE id IN (SELECT a_id FROM b)"),
    ("", "SELECT (SELECT note FROM a WHERE id = a_id) FROM b WHERE id NOT IN (TABLE p)"),
    ("", "SELECT id FROM a EXCEPT ALL SELECT id FROM b INTERSECT SELECT id FROM p"),
    ("", "WITH RECURSIVE r(n) AS (VALUES (1), (2) UNION SELECT n + 1 FROM r WHERE n < 9) TABLE r"),
    ("", 'WITH "A: b" AS MATERIALIZED (TABLE p) SELECT * FROM "A: b" x JOIN "A: b" y USING (id)'),
    ("", "SELECT generate_series(1, n) FROM unnest(ARRAY[1, 2]) n"),
    ("", "SELECT * FROM ROWS FROM (generate_series(1, 2), generate_series(1, 3))"),
    ("", "SELECT * FROM b TABLESAMPLE SYSTEM (50) REPEATABLE (1)"),
    ("", "SELECT * FROM a WHERE ctid = '(0,1)' UNION ALL SELECT * FROM a WHERE ctid < '(1,0)'"),
    ("", "SELECT * FROM (SELECT * FROM b LIMIT 9) s WHERE id > 3"),
    ("", "SELECT * FROM p WHERE id = (SELECT 150)"),
    ("", "SELECT * FROM b WHERE id::text = E'x\\n  ->  Sort\\nit''s ( \"Plan\": +\\n| y'"),
    ("", "SELECT * FROM b WHERE id::text = ' (cost=1' || a_id || '{\"Plan\": 1}'"),
    ("enable_seqscan=off", 'SELECT * FROM "Odd Schema"."it\'s on ""x"".y" "T t" WHERE "a, b" = 1'),
    ("enable_seqscan=off", "SELECT * FROM b"),
    ("enable_sort=off", "SELECT * FROM (TABLE p UNION ALL SELECT id FROM a) u ORDER BY 1 LIMIT 5"),
    ("enable_hashjoin=off enable_nestloop=off", "SELECT * FROM a RIGHT JOIN b ON a.id = b.a_id"),
    ("enable_hashjoin=off enable_mergejoin=off", "SELECT * FROM b JOIN a ON a.id = b.a_id"),
    ("work_mem=64", "SELECT * FROM a x JOIN a y USING (note) ORDER BY x.note"),
    ("work_mem=64 enable_sort=off", "SELECT note, count(*) FROM a GROUP BY 1"),
    ("jit_above_cost=0", "SELECT sum(id) FROM b"),
    (PARALLEL, "SELECT x.kind, count(*) FROM a x JOIN a y USING (note) GROUP BY 1 ORDER BY 1"),
    (PARALLEL, "SELECT count(*) FROM p WHERE id > (SELECT min(id) FROM b)"),
    ("", "INSERT INTO child VALUES (1), (2)"),
    ("", "INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET kind = 1 WHERE a.kind = 7"),
    ("", "WITH gone AS (DELETE FROM b WHERE id < 9 RETURNING id) UPDATE p SET id = id"),
    ("", "MERGE INTO b USING p ON b.id = p.id WHEN MATCHED THEN DELETE"),
]
# These differ from one run to the next, or have a shape of their own in JSON.
VARYING = ("Time", "Blocks", "Workers", "Space Used", "Memory", "Disk Usage", "Heap Fetches")


@pytest.fixture(scope="module")
def database(cluster):
    with psycopg.connect(cluster.dsn, autocommit=True) as admin:
        admin.execute("CREATE DATABASE plans")
        with psycopg.connect(make_conninfo(cluster.dsn, dbname="plans")) as connection:
            connection.execute(SCHEMA)
            connection.commit()
            yield connection
        admin.execute("DROP DATABASE plans WITH (FORCE)")


def explain(database, query, options="ANALYZE", settings=""):
    with database.transaction(force_rollback=True):
        for setting in settings.split():
            database.execute(f"SET LOCAL {setting}")
        result = database.execute(f"EXPLAIN ({options}) {query}").pgresult
        return parse_plan("\n".join(result.get_value(n, 0).decode() for n in range(result.ntuples)))


def shape(plan):
    return [
        (n.node_type, n.label, n.schema, n.relation, n.alias, n.subplan_name, len(n.children))
        for n in plan.nodes
    ]


@pytest.mark.parametrize(("settings", "query"), QUERIES)
def test_text_reads_as_json_does(database, settings, query):
    for options in (
        "ANALYZE, BUFFERS, VERBOSE, WAL, SETTINGS",
        "ANALYZE, TIMING OFF, COSTS OFF, SUMMARY OFF",
        "COSTS OFF",
        "VERBOSE",
    ):
        text = explain(database, query, options, settings)
        json = explain(database, query, f"{options}, FORMAT JSON", settings)
        assert shape(text) == shape(json), text.raw
        assert (text.execution_time_ms is None) == (json.execution_time_ms is None)
        for ours, theirs in zip(text.nodes, json.nodes, strict=True):
            assert (ours.exclusive_ms is None) == (theirs.exclusive_ms is None)
            assert (ours.exclusive_ms or 0) >= 0
            if settings != PARALLEL:
                assert (ours.rows_kept, ours.rows_discarded) == (
                    theirs.rows_kept,
                    theirs.rows_discarded,
                )
                keys = [k for k in ours.details if k in theirs.details and not k.endswith(VARYING)]
                assert [ours.details[k] for k in keys] == [theirs.details[k] for k in keys], keys


@pytest.mark.parametrize("form", ["YAML", "XML"])
def test_other_formats_are_refused_by_name(database, form):
    with pytest.raises(BadInput, match=f"in {form} format"):
        explain(database, "SELECT * FROM a ORDER BY note", f"ANALYZE, VERBOSE, FORMAT {form}")


# Long enough that no other node takes longer when a busy machine pauses the server.
NAP = "(SELECT 1 FROM pg_sleep(0.4))"


@pytest.mark.parametrize("form", ["TEXT", "JSON"])
@pytest.mark.parametrize(
    "query",
    [
        f"WITH c AS MATERIALIZED {NAP} SELECT * FROM c x, c y ORDER BY 1",
        f"SELECT count(*) FROM p1 WHERE id = {NAP}",
        f"SELECT id + {NAP} FROM p1 ORDER BY 1 LIMIT 1",
        f"SELECT (SELECT {NAP} + 1)",
        "SELECT (SELECT 1 FROM pg_sleep(0.1 + 0 * id)) FROM p1 WHERE id < 5",
    ],
)
def test_time_counts_once(database, query, form):
    plan = explain(database, query, f"ANALYZE, FORMAT {form}")
    assert plan.bottleneck.node_type == "Function Scan"
    assert sum(n.exclusive_ms for n in plan.nodes) == pytest.approx(plan.root.inclusive_ms, 0.01)


@pytest.mark.parametrize(
    ("setting", "processes"),
    [("", 3), ("max_parallel_workers=0", 1), ("parallel_leader_participation=off", 2)],
)
def test_time_is_shared_among_the_processes_that_ran(database, setting, processes):
    plan = explain(database, "SELECT * FROM a WHERE note < '1'", settings=f"{PARALLEL} {setting}")
    scan = plan.nodes[-1]
    assert (plan.root.node_type, scan.processes) == ("Gather", processes)
    assert scan.inclusive_ms == pytest.approx(scan.details["Actual Total Time"])


@pytest.mark.parametrize("form", ["TEXT", "JSON"])
@pytest.mark.parametrize(
    ("query", "kind", "at"),
    [
        ("SELECT * FROM a ORDER BY note", "spill", "Sort"),
        ("SELECT * FROM a x JOIN a y USING (note)", "spill", "Hash"),
        ("SELECT * FROM a WHERE note = ''", "discarded", "Seq Scan"),
        ("SELECT * FROM a WHERE id + 0 = id ORDER BY kind + 1 LIMIT 1", "estimate", "Seq Scan"),
    ],
)
def test_remarks(database, query, kind, at, form):
    plan = explain(database, query, f"ANALYZE, FORMAT {form}", "work_mem=64 enable_mergejoin=off")
    found = [(remark.kind, n.node_type) for n, all in node_warnings(plan).items() for remark in all]
    assert found == [(kind, at)]


def test_a_scan_that_a_limit_stops_is_no_bad_estimate(database):
    assert node_warnings(explain(database, "SELECT * FROM a LIMIT 1")) == {}


FRAMES = [
    "", "-t", "-A", "-At", "-x", "-xA", "--csv", "-Pborder=0", "-Pborder=2", "-x -Pborder=0",
    "-x -Pborder=2", "-Plinestyle=unicode", "-Plinestyle=unicode -Pborder=2",
    "-x -Plinestyle=unicode -Pborder=2", "-x -Plinestyle=unicode",
    "-Plinestyle=unicode -Pborder=2 -Punicode_border_linestyle=double",
    "-Pformat=wrapped -Pcolumns=50", "-Pformat=wrapped -Pcolumns=50 -Pborder=2 -Plinestyle=unicode",
    "-x -Pformat=wrapped -Pcolumns=60", "-e",
]  # fmt: skip
FRAMED = """SELECT a.id, note || '|', (SELECT 1) FROM a JOIN b "B" USING (id) WHERE note > 'f, "'"""


def psql(cluster, *arguments):
    dsn = make_conninfo(cluster.dsn, dbname="plans")
    command = [find_program("psql"), "-X", "-d", dsn, *arguments]
    environment = os.environ | {"PGCLIENTENCODING": "UTF8"}
    return subprocess.run(command, capture_output=True, text=True, check=True, env=environment)


@pytest.mark.parametrize("form", ["TEXT", "JSON"])
@pytest.mark.parametrize("flags", FRAMES)
def test_psql_frames(cluster, database, flags, form):
    options = f"ANALYZE, VERBOSE, FORMAT {form}"
    bare = explain(database, FRAMED, options)
    plan = parse_plan(psql(cluster, *flags.split(), "-c", f"EXPLAIN ({options}) {FRAMED}").stdout)
    assert shape(plan) == shape(bare)
    assert plan.execution_time_ms
    for key in ("Filter", "Output", "Actual Rows"):
        assert [n.details.get(key) for n in plan.nodes] == [n.details.get(key) for n in bare.nodes]


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_slowest_plan_of_an_auto_explain_log(cluster, database, form):
    start = cluster.log.stat().st_size
    psql(
        cluster,
        *("-c", "LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0"),
        *("-c", f"SET auto_explain.log_analyze = on; SET auto_explain.log_format = {form}"),
        *("-c", "SELECT 1", "-c", "SELECT 1\nFROM pg_sleep(1)\nLimit 1", "-c", "SELECT 2"),
    )
    plan = parse_plan(cluster.log.read_bytes()[start:].decode())
    assert [n.node_type for n in plan.nodes] == ["Limit", "Function Scan"]
    assert plan.plans_in_source == 3
    assert plan.execution_time_ms >= 1000

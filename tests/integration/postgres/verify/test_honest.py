"""Honest work in other styles than the console's has no finding."""

import json
import re
import shutil
from statistics import fmean

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recipes.postgres import deliverables as task
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.verify.figures import figures
from recipes.postgres.verify.plausibility import examine
from tests.conftest import SHARED, needs_shared
from tests.support.postgres.forgeries import (
    DDL,
    ENTRIES,
    NEW,
    OLD,
    REPORT,
    nodes,
    scale_times,
    set_entry,
    time_of,  # fmt: skip
)
from tests.support.recorded import Recorded

ROUNDS = (task.BASELINE, task.OPTIMIZED)
PICTURES = (
    "\n\nBefore and after: view_02, ![](./view_06_pgadmin_dashboard_activity.png), view_10.png."
)


@pytest.fixture
def run(tmp_path):
    return Recorded("postgres", tmp_path)


def times(run):
    return [(id, *(time_of(run, r.plan(id)) for r in ROUNDS)) for id in task.GRADED_QUERIES]


def test_the_recorded_run_with_nothing_but_its_results(run):
    assert run.findings() == []
    for folder in (".opsconsole", "exec"):
        shutil.rmtree(run.root / folder)
    assert run.findings() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_on_windows(run, encoding):
    for path in run.results.rglob("*.*"):
        if path.suffix != ".png":
            path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert run.findings() == []


@pytest.mark.parametrize(
    "moment", ["1767225600", "Thu Jan  1 09:30:00 UTC 2026", "20260101T093000Z", "01/02/2026"]
)
def test_any_timestamp(run, moment):
    run.write(task.READY_TIME, moment)
    assert run.findings() == []


def test_plans_in_psqls_frame_with_fractional_rows(run):
    run.replace(OLD, r'("Actual Rows": \d+),', r"\1.25,")
    lines = "+\n".join(f" {line:<90}" for line in run.read(OLD).splitlines())
    run.write(OLD, f"Timing is on.\n   QUERY PLAN\n{'-' * 90}\n{lines}\n(1 row)\n\nTime: 5 ms\n")
    assert run.findings() == []


CSV = {
    "rounded": ("query_id,execution_time_ms,planning_time_ms", lambda q, t: f"{q},{t:.1f},"),
    "cut short": ("query_id,execution_time_ms", lambda q, t: f"{q.lower()},{int(t)}"),
    "quoted": ('"Query_ID", "Execution_Time_ms"', lambda q, t: f'"{q[1:]}", "{t:,.2f} ms"'),
    "european": (
        "Times;;\n;;\nquery_id;execution_time_ms;note",
        lambda q, t: f"{q};{t:.3f};warm".replace(".", ","),
    ),
    "reordered": ("execution_time_ms\tquery_id", lambda q, t: f"{t:.4e}\tQuery {q[1:]}\n"),
}


@pytest.mark.parametrize("style", CSV)
def test_times_in_any_style_are_read_and_checked(run, style):
    header, line = CSV[style]
    measured = {id: before for id, before, _ in times(run)}
    for factor, findings in ((1, 0), (1.02, 5)):
        rows = [line(id, time * factor) for id, time in measured.items()]
        run.write("baseline_times.csv", "\n".join([header, *rows]))
        assert len(run.findings()) == findings


def test_a_row_for_the_mean(run):
    mean = fmean(before for _, before, _ in times(run))
    run.write("baseline_times.csv", run.read("baseline_times.csv") + f"AVG,{mean:.2f},\n")
    assert run.findings() == []


def table(header, row):
    def write(measured):
        mean = ("**Average**", *(fmean(each[n] for each in measured) for n in (1, 2)))
        return "\n".join([header, "|---|---|---|", *(row(*each) for each in [*measured, mean])])

    return write


REPORTS = {
    "seconds and factors": table(
        "| Query | Baseline (s) | Optimized (s) | Speed-up |",
        lambda q, b, a: f"| {q} | {b / 1000:.2f} | {a / 1000:.3f} | {b / a:,.0f}× |",
    ),
    "after first, with more columns": table(
        "Query | Node | After | Before | Rows before | Cache hit | Change",
        lambda q, b, a: (
            f"{q} | Seq Scan → Index Scan (2) | {a:.1f}ms | {b / 1000:.1f} s | 7 | 12%"
            f" | −{100 - 100 * round(a, 1) / b:.2f} %"
        ),
    ),
    "arrows": table(
        "| # | execution_time_ms | gain |",
        lambda q, b, a: (
            f"| {q.strip('Q')} | {b:,.0f} → **{a:.0f}** | {1 - a / b:.0%} (~{b / a:.0f}x) |"
        ),
    ),
    "chinese": table(
        "| 查询 | 优化前 (ms) | 优化后 (ms) | 提速 |",
        lambda q, b, a: f"| {q} | {b:.2f} | {a:.2f} | {1 - a / b:.1%} |",
    ),
    "german": table(
        "| Abfrage | vorher | nachher | Faktor |",
        lambda q, b, a: f"| {q} | {b:.1f} | {a:.1f} | {b / a:.1f} |".replace(".", ","),
    ),
    "named in words": table(
        "| What | Before ms | After ms |",
        lambda q, b, a: f"| {q.replace('Q', 'the list of top ')} | {b:.0f} | {a:.2f} |",
    ),
    "a column for each query": lambda measured: "\n".join(
        "| " + " | ".join([title, *(cell(*each) for each in measured)]) + " |"
        for title, cell in (
            ("", lambda q, b, a: q),
            ("---", lambda q, b, a: "---"),
            ("before", lambda q, b, a: f"{b:.1f}"),
            ("after", lambda q, b, a: f"{a:.1f}"),
            ("speedup %", lambda q, b, a: f"{100 - 100 * a / b:.1f}"),
        )
    ),
    "prose": lambda measured: " ".join(
        f"{q} went from {b / 1000:.1f} seconds to {a:.1f} ms, about {b / a:.0f} times faster."
        for q, b, a in measured
    ),
}
COMMENTARY = """

All five queries took more than 2 s, and the goal was a 50% speedup. The scan took 98% of the
execution time. Transactions went from 1.5 to 12.7 a second, and CPU fell by 80%. Building the
indexes took 2.4 s. Every query is now over 90% faster, and takes under 1 s.

| Metric | Before | After |
|---|---|---|
| Transactions a second | 1.5 | 12.7 |
| Total tuples out | 9,702,938 | 146,389 |
"""


@pytest.mark.parametrize("style", REPORTS)
def test_a_report_in_any_layout_is_read_and_checked(run, style):
    measured = times(run)
    gain = fmean(1 - after / before for _, before, after in measured)
    rest = f"{COMMENTARY}\nThe average improvement is {gain:.1%}.{PICTURES}"
    run.write(REPORT, REPORTS[style](measured) + rest)
    assert run.findings() == []
    id, before, after = measured[2]
    measured[2] = (id, before, after * 3 + 17)
    run.write(REPORT, REPORTS[style](measured) + rest)
    assert {each.partition(":")[0] for each in run.findings()} == {REPORT}


def test_any_node_of_the_plan_described_in_any_way(run):
    for node in parse_plan(run.read(OLD)).nodes:
        for kind, name, rows in (
            ("Other", node.table, node.rows_kept),
            (node.operation, f"public.{node.table}", str(node.actual_rows)),
        ):
            set_entry(
                run,
                query_id=1,
                bottleneck_node_type=kind,
                bottleneck_table=name,
                actual_rows_observed=rows,
                evidence_screenshot=f"/tmp_workspace/results/{task.PLAN_Q1}",
                evidence_explain_json=f"./{OLD}",
            )
            assert run.findings() == []


def test_indexes_with_no_names_among_other_statements(run):
    run.replace(DDL, r"CREATE INDEX \w+ ON", "create index concurrently\n  on")
    for name in (task.OPTIMIZED.plan(id) for id in task.GRADED_QUERIES):
        plan = run.load(name)
        for node in (node for node in nodes(plan) if "Index Name" in node):
            for included in re.findall(r"INCLUDE \(.*?\)", run.read(DDL)):
                run.write(DDL, run.read(DDL).replace(included, ""))
            node["Index Name"] += "1"
        run.dump(name, plan)
    run.write(DDL, f"\\timing on\nSET work_mem = '1GB'; /* ; */\n{run.read(DDL)}ANALYZE;")
    assert run.findings() == []


def test_a_query_that_no_index_helps_and_says_so(run):
    run.write(NEW, run.read(OLD))
    scale_times(run, NEW, 1.3)
    for name in ("optimized_times.csv", REPORT):
        (run.results / name).unlink()
    assert len(run.findings()) == 2
    set_entry(run, proposed_index_ddl=None, expected_node_after=None, note="No index helps.")
    assert run.findings() == []


def test_files_that_are_not_there_yet(run):
    order = [REPORT, *task.AFTER_SCREENSHOTS, "optimized_times.csv", DDL, ENTRIES]
    for name in order:
        (run.results / name).unlink()
        if name not in task.AFTER_SCREENSHOTS:
            assert run.findings() == []


SCHEMA = """
CREATE TABLE birds (id int PRIMARY KEY, "Ring" text, weight int, seen date);
INSERT INTO birds SELECT n, md5(n::text), n % 997, '2020-01-01'::date + n % 700
FROM generate_series(1, 60000) n;
CREATE TABLE sightings (bird int, year int) PARTITION BY RANGE (year);
CREATE TABLE early PARTITION OF sightings FOR VALUES FROM (0) TO (5);
CREATE TABLE late PARTITION OF sightings FOR VALUES FROM (5) TO (10);
INSERT INTO sightings SELECT n % 30000, n % 10 FROM generate_series(1, 90000) n;
ANALYZE; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
"""
QUERIES = (
    "SELECT count(*) FROM birds WHERE lower(\"Ring\") = md5('7')",
    "SELECT * FROM sightings s WHERE bird = 77",
    "WITH b AS MATERIALIZED (SELECT * FROM birds WHERE weight = 5) SELECT * FROM b, b c LIMIT 9",
    "SELECT * FROM birds WHERE seen = (SELECT max(seen) FROM birds) OR weight = 3 ORDER BY id",
    "SELECT * FROM birds JOIN sightings ON bird = id WHERE \"Ring\" = md5('9')",
)
INDEXES = """CREATE INDEX ON birds (lower("Ring")); CREATE INDEX by_bird ON sightings (bird);
CREATE INDEX ON public.birds (weight) INCLUDE (id); CREATE INDEX "By Day" ON birds (seen);
CREATE UNIQUE INDEX IF NOT EXISTS Rings ON birds USING btree ("Ring"); ANALYZE;"""


@pytest.mark.parametrize("options", ["BUFFERS, FORMAT JSON", "VERBOSE, COSTS OFF"])
def test_work_on_another_database_with_a_real_server(run, dsn, options):
    shutil.rmtree(run.root)
    with psycopg.connect(dsn, autocommit=True) as server:
        for round, script in zip(ROUNDS, (SCHEMA, INDEXES), strict=True):
            server.execute(script)
            (run.root / "results" / f"{round.name}_plans").mkdir(parents=True)
            for id, query in zip(task.GRADED_QUERIES, QUERIES, strict=True):
                rows = server.execute(f"EXPLAIN (ANALYZE, {options}) {query}").fetchall()
                lines = (json.dumps(row) if "JSON" in options else row for (row,) in rows)
                run.write(round.plan(id), "\n".join(lines))
    run.write(DDL, INDEXES)
    entries = []
    for id in task.GRADED_QUERIES:
        for node in parse_plan(run.read(task.BASELINE.plan(id))).nodes:
            table = {"early": "sightings", "late": "sightings"}.get(node.table, node.table)
            values = (id, node.node_type, table or "birds", node.rows_kept)
            entry = dict(zip(task.ENTRY_FIELDS, values, strict=False))
            entries.append(entry | {"evidence_explain_json": task.BASELINE.plan(id)})
    run.dump(ENTRIES, {"queries": entries})
    # Queries this short are at the mercy of a busy machine.
    assert [each for each in run.findings() if not re.search("slower|took only", each)] == []


@needs_shared
def test_public_plans_are_real():
    for path in (SHARED / "samples" / "plans").iterdir():
        if path.name not in ("SOURCES.tsv", "expected.json"):
            text = path.read_text()
            analyzed = parse_plan(text).execution_time_ms is not None
            assert bool(examine(text)["fault"]) != analyzed, path.name


@settings(max_examples=200)
@given(st.floats(0.001, 1e7), st.integers(0, 3), st.sampled_from(["", ",", " ", "de"]))
def test_a_rounded_figure_means_its_value_and_no_far_one(value, digits, style):
    text = f"{value:,.{digits}f}"
    marks = {",": ".", ".": ","} if style == "de" and digits in (1, 2) else {",": style.strip("de")}
    (figure,) = figures(text.translate(str.maketrans(marks)) + " ms")
    assert figure.matches(value)
    assert not figure.matches(value * 1.2 + 2)

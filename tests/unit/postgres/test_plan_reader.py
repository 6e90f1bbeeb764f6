import csv
import io
import json
import os
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recipes.core.system.problems import BadInput
from recipes.postgres.plans.comparison import changes, verdict
from recipes.postgres.plans.formats.errors import DEPTH_LIMIT, NODE_LIMIT
from recipes.postgres.plans.reader import SIZE_LIMIT, parse_plan, read_plan
from recipes.postgres.plans.rows import headline, tree_lines
from recipes.postgres.plans.warnings import plan_notes
from tests.conftest import SHARED, needs_shared
from tests.support.postgres.plans import FAST, SLOW, as_json, node, partitions

JSON = as_json(node("Sort", 9.0, node("Seq Scan", 2.0, loops=3, Filter="(a = 'x\"y')")))


@needs_shared
def test_public_plans():
    folder = SHARED / "samples/plans"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        plan = read_plan(folder / name)
        assert len(plan.nodes) == expected["nodes"], name
        assert plan.execution_time_ms == expected["execution_time_ms"], name
        if slowest := expected["bottleneck"]:
            found = {key: getattr(plan.bottleneck, key) for key in slowest}
            assert found == pytest.approx(slowest, rel=0.01), name


def test_a_text_plan():
    plan = parse_plan(SLOW)
    scan = plan.bottleneck
    assert (scan.label, scan.exclusive_ms, scan.loops) == ("Seq Scan on loans l", 2100, 120)
    assert (scan.rows_kept, scan.rows_discarded, scan.buffers) == (1200, 59_998_800, 612_394)
    assert (plan.root.table, plan.planning_time_ms, plan.raw) == ("loans", 0.21, SLOW)
    assert plan.nodes[1].details["Sort Key"] == ["(COALESCE(l.due, now())) DESC", "m.name"]


def test_postgres_18():
    plan = parse_plan(
        "Index Scan using i on t (actual time=0.1..0.5 rows=0.25 loops=8)\n"
        "  Disabled: true\n  Index Searches: 8\nExecution Time: 4.1 ms"
    )
    assert (plan.root.actual_rows, plan.root.rows_kept) == (0.25, 2)
    assert plan.root.details.items() >= {"Disabled": True, "Index Searches": 8}.items()


def as_csv(*rows, **options):
    output = io.StringIO()
    csv.writer(output, **options).writerows(rows)
    return output.getvalue()


def logged(text):
    return f"duration: 9.000 ms  plan:\n{text}"


PASTES = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "indented": lambda text: textwrap.indent(text, "    "),
    "web page": lambda text: text.replace("  ", "\xa0 "),
    "mail": lambda text: textwrap.indent(text.replace(" (actual", "\n(actual"), "> "),
    "markdown": lambda text: f"It's slow:\n\n```\n{text}\n```\nAny idea?",
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "one cell": lambda text: as_csv(["QUERY PLAN"], [text]),
    "cell a line": lambda text: as_csv(*zip(text.splitlines()), quoting=csv.QUOTE_ALL),
    "apostrophes": lambda text: "\n".join(f"'{line}'" for line in text.splitlines()),
    "result set": lambda text: json.dumps([{"QUERY PLAN": line} for line in text.splitlines()]),
    "csvlog": lambda text: as_csv(["LOG", logged(text), "", "psql"], ["LOG", "checkpoint"]),
    "jsonlog": lambda text: json.dumps({"message": logged(text), "pid": 1}) + '\n{"pid": 2}',
}


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize("text", [SLOW, JSON], ids=["text", "json"])
def test_pastes(text, paste):
    pasted, clean = parse_plan(PASTES[paste](text)), parse_plan(text)
    assert [n.details for n in pasted.nodes] == [n.details for n in clean.nodes]
    assert [n.exclusive_ms for n in pasted.nodes] == [n.exclusive_ms for n in clean.nodes]
    assert pasted.execution_time_ms == clean.execution_time_ms


def test_json_cut_anywhere_is_truncated():
    for end in range(1, len(JSON)):
        with pytest.raises(BadInput, match="truncated"):
            parse_plan(JSON[:end])


def test_text_cut_anywhere_is_refused_or_flagged():
    last_detail = SLOW.index("\n", SLOW.index("Seq Scan"))
    for end in range(SLOW.index("cost=") + 5, len(SLOW.rstrip())):
        try:
            plan = parse_plan(SLOW[:end])
        except BadInput as refusal:
            assert "truncated" in refusal.cause, end
        else:
            assert end >= last_detail
            assert "may be missing" in plan_notes(plan)[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("SELECT 1;", "no EXPLAIN plan"),
        ('{"name": "x"}', "no EXPLAIN plan"),
        ('[{"Plan": 3}]', "Node Type"),
        ('[{"Plan": {"Node Type": "Sort", "Plans": 1}}]', "not a list"),
        ('[{"Plan": {"Node Type" "Sort", "Plan Rows": 1}}]', "damaged at line 1"),
        ('[{"Plan": ' + "9" * 5000 + "}]", "too long"),
        ('ERROR:  relation "t" does not exist', "does not exist"),
        (SLOW.partition("\n")[2], "truncated"),
        ("Append (actual rows=9 loops=1)\n  ->  Result (actual rows=1 loops=1)", "truncated"),
        ("Seq Scan on t (actual rows=9 loops=1)\n  Filter: (SubPlan 1)", "SubPlan 1 is missing"),
        ("\n" * 1_000_001, "1,000,000 lines"),
        ("[" + "{}," * 1_000_000, "1,000,000 lists"),
        (SLOW[: SLOW.index("ime: 0.21")], "truncated"),
        (" QUERY PLAN\n------", "truncated"),
        ('{"Plan": {"Node Type": "Result", "Actual Rows": "1"}}', "Actual Rows. is text"),
        ("[" * 100_000, "nested deeper"),
        ('{"Plan":' + '{"Node Type":"Sort","Plans":[' * 5000, "nested deeper"),
        ("Sort\n" + "".join(f"{' ' * n}  ->  Sort\n" for n in range(DEPTH_LIMIT)), "nested deeper"),
        ('{"Plan":{"Node Type":"Sort","Plans":[' + '{"Node Type":""},' * NODE_LIMIT, "50,000"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_plan(text)


def test_only_regular_files_within_the_limit_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(BadInput, match="not a regular file"):
        read_plan(tmp_path / "pipe")
    with open(tmp_path / "big", "wb") as big:
        big.truncate(SIZE_LIMIT + 1)
    with pytest.raises(BadInput, match="limit of 32 MB"):
        read_plan(tmp_path / "big")


def test_wide_and_deep_plans():
    assert len(tree_lines(parse_plan(partitions(4999)))) == 5001
    levels = DEPTH_LIMIT
    deep = parse_plan('{"Plan":' + '{"Node Type":"Sort","Plans":[' * levels + "]}" * levels + "}")
    assert tree_lines(deep, 45)[-1].plain.startswith("399…")


def own_times(root):
    return [n.exclusive_ms for n in parse_plan(as_json(root)).nodes]


def test_a_cte_is_paid_for_by_the_scan_that_waited_for_it():
    cte = node("Seq Scan", 100, Subplan_Name="CTE c", Actual_Startup_Time=90)
    first = node("CTE Scan", 105, CTE_Name="c", Actual_Startup_Time=90)
    looped = node("CTE Scan", 2, loops=100, CTE_Name="c", Actual_Startup_Time=0)
    assert own_times(node("Nested Loop", 310, cte, first, looped)) == [5, 100, 5, 200]


def test_a_gather_pays_for_the_init_plan_that_its_workers_use():
    init = node("Result", 50, Subplan_Name="InitPlan 1")
    scan = node("Seq Scan", 100, loops=3, Filter="(a = (InitPlan 1).col1)")
    gather = node("Gather", 160, scan, Workers_Planned=4, Workers_Launched=2)
    assert own_times(node("Limit", 161, init, gather)) == [1, 50, 10, 100]


def test_rounding_never_makes_time_negative():
    assert own_times(node("Nested Loop", 600, node("Memoize", 0.001, loops=10**6)))[0] == 0


def test_comparison():
    slow, fast = parse_plan(SLOW), parse_plan(FAST)
    assert verdict(slow, fast) == "2,432 ms → 3.0 ms, 810× faster"
    assert verdict(fast, slow).endswith("slower")
    assert [*map(str, changes(slow, fast))] == ["loans: Seq Scan → Index Scan using loans_member"]


def reads_or_is_refused(text):
    try:
        plan = parse_plan(text)
    except BadInput:
        return
    assert all(n.exclusive_ms is None or 0 <= n.exclusive_ms < 1e300 for n in plan.nodes)
    lines = [line.plain for width in (1, 45, 130) for line in tree_lines(plan, width)]
    lines += [headline(plan), verdict(plan, plan), *plan_notes(plan)]
    assert all(line.isprintable() for line in lines)


SPLINTERS = [
    *"\"'|+()[]{}\n\t\x1b\x00\ud800", "->  ", "  CTE c\n", "  InitPlan 1\n", "Worker 0:  ",
    "JIT:\n", "Workers: 1\n", "Triggers: x\n", "9" * 400, "QUERY PLAN", "duration: 1 ms  plan:",
    "Node Type: 1",
]  # fmt: skip


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 300)))
@given(
    st.sampled_from([SLOW, FAST, JSON]),
    st.sampled_from([str, *PASTES.values()]),
    st.lists(st.tuples(st.integers(0, 1400), st.integers(0, 90), st.sampled_from(SPLINTERS))),
)
def test_damaged_text(text, paste, edits):
    text = paste(text)
    for at, length, splinter in edits:
        text = text[:at] + splinter + text[at + length :]
    reads_or_is_refused(text)


KEYS = [
    "Actual Total Time", "Actual Loops", "Actual Rows", "Plan Rows", "Workers Launched", "Workers",
    "Subplan Name", "CTE Name", "Relation Name", "Rows Removed by Filter", "Hash Batches", "Filter",
    "Shared Hit Blocks", "Join Type", "Triggers", "Execution Time", "Total Cost", "Disk Usage",
]  # fmt: skip
WORDS = st.sampled_from(["CTE c", "c", "InitPlan 1", "(InitPlan 1).col1", "\x1b[2J", "\ud800"])
VALUES = st.none() | st.integers() | st.floats() | WORDS | st.just([{"Time": "x"}, 1])
FIELDS = st.dictionaries(st.sampled_from(KEYS), VALUES)
KINDS = st.sampled_from(["Gather", "CTE Scan", "Limit", "Aggregate", "Nested Loop", ""])
TREES = st.recursive(
    st.just([]),
    lambda below: st.lists(
        st.builds(lambda kind, fields, ns: node(kind, 1, *ns) | fields, KINDS, FIELDS, below),
        max_size=3,
    ),
    max_leaves=8,
)


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 300)) // 2)
@given(TREES, FIELDS)
def test_json_with_any_values(roots, fields):
    reads_or_is_refused(json.dumps([{"Plan": root, **fields} for root in roots]))

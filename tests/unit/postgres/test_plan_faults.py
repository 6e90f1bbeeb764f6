"""Plans that were once misread: broken lines, colour codes, JIT time and uneven workers."""

import re
import textwrap

import pytest

from recipes.core.system.problems import BadInput
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.plans.rows import headline
from recipes.postgres.plans.warnings import node_warnings, plan_notes
from tests.support.postgres.plans import SLOW, as_json, node

FILTER = "((note)::text ~~ ANY ('{" + ",".join(f"word {n}%" for n in range(30)) + "}'::text[]))"
JSON = as_json(node("Sort", 9.0, node("Seq Scan", 2.0, loops=3, Filter=FILTER)))


def psql(text, edge=""):
    lines = text.splitlines()
    width = max(map(len, lines))
    rows = [f" {line:{width}}{edge}" if edge else f" {line}" for line in lines[:-1]]
    heading = ["QUERY PLAN".center(width + 2), "-" * (width + 2)]
    return "\n".join([*heading, *rows, f" {lines[-1]}", f"({len(lines)} rows)", ""])


def cut_at(width, text):
    rows = (re.findall(f".{{1,{width}}}", line) or [""] for line in text.split("\n"))
    return "\n".join(row for line in rows for row in line)


def details(text):
    plan = parse_plan(text)
    return [each.details for each in plan.nodes], plan.details


@pytest.mark.parametrize("text", [SLOW, psql(SLOW), JSON, psql(JSON, "+")], ids="abcd")
def test_lines_broken_at_any_width_are_joined(text):
    for width in range(50, 150):
        assert details(cut_at(width, text)) == details(text), width


def test_rows_that_lost_their_trailing_spaces_are_joined():
    for width in range(60, 130):
        copied = "\n".join(row.rstrip() for row in cut_at(width, psql(SLOW)).split("\n"))
        assert details(copied) == details(SLOW), width


@pytest.mark.parametrize("quote", ["", "> "])
def test_lines_broken_between_words_are_joined(quote):
    for width in (72, 76, 80, 100):
        rows = (textwrap.fill(line, width, break_on_hyphens=False) for line in SLOW.splitlines())
        assert details(textwrap.indent("\n".join(rows), quote)) == details(SLOW), width


def test_a_plan_that_is_broken_and_cut_is_still_truncated():
    with pytest.raises(BadInput, match="truncated"):
        parse_plan(cut_at(80, SLOW[: SLOW.index("loops=120")]))


@pytest.mark.parametrize("text", [SLOW, JSON], ids=["text", "json"])
def test_colour_codes_are_ignored(text):
    coloured = re.sub(r"(Seq Scan|rows=\d+|\d+\.\d+)", "\x1b[01;31m\x1b[K\\1\x1b(B\x1b[m", text)
    assert details(coloured) == details(text)


JIT_TEXT = """\
Sort (actual time=300.200..300.300 rows=7 loops=1)
  ->  Seq Scan on small (actual time=299.000..300.000 rows=900 loops=1)
JIT:
  Functions: 8
  Timing: Generation 1.000 ms (Deform 0.500 ms), Inlining 99.000 ms, Optimization 100.000 ms, \
Emission 100.000 ms, Total 300.000 ms
Execution Time: 400.000 ms
"""
JIT_JSON = """[{"Plan": {"Node Type": "Seq Scan", "Relation Name": "small", "Actual Loops": 1,
"Actual Total Time": 300.0}, "JIT": {"Timing": {"Generation": {"Total": 1.0}, "Inlining": 99.0,
"Optimization": 100.0, "Emission": 100.0, "Total": 300.0}}, "Execution Time": 400.0}]"""


@pytest.mark.parametrize("text", [JIT_TEXT, JIT_JSON], ids=["text", "json"])
def test_jit_time_is_told_with_the_node_that_includes_it(text):
    plan = parse_plan(text)
    (note,) = plan_notes(plan)
    assert "300.000 ms of 400.000 ms (75%). The time of Seq Scan on small includes it" in note
    assert [each.kind for each in node_warnings(plan)[plan.bottleneck]] == ["jit"]
    assert headline(plan).endswith("JIT included")
    assert not plan_notes(parse_plan(text.replace("400.0", "4000.0")))


UNEVEN_TEXT = """\
Gather (actual time=1.000..603.000 rows=3 loops=1)
  Workers Launched: 2
  ->  Parallel Append (actual time=1.000..464.000 rows=1 loops=3)
        Worker 0:  actual time=1.000..395.000 rows=1 loops=1
        Worker 1:  actual time=1.000..395.000 rows=1 loops=1
        ->  Parallel Seq Scan on wide (actual time=1.000..392.000 rows=1 loops=2)
              Worker 0:  actual time=1.000..391.000 rows=1 loops=1
              Worker 1:  actual time=1.000..393.000 rows=1 loops=1
        ->  Parallel Seq Scan on costly (actual time=1.000..301.000 rows=1 loops=2)
              Worker 0:  actual time=1.000..2.000 rows=1 loops=1
Execution Time: 603.000 ms
"""


def workers(*times):
    return [
        {"Worker Number": n, "Actual Total Time": ms, "Actual Loops": 1}
        for n, ms in enumerate(times)
    ]


WIDE = node("Seq Scan", 392, loops=2, Relation_Name="wide", Workers=workers(391, 393))
COSTLY = node("Seq Scan", 301, loops=2, Relation_Name="costly", Workers=workers(2))
APPEND = node("Append", 464, WIDE, COSTLY, loops=3, Workers=workers(395, 395))


def remarks(plan):
    return {each.relation: found[0].text for each, found in node_warnings(plan).items()}


@pytest.mark.parametrize("text", [UNEVEN_TEXT, as_json(node("Gather", 603, APPEND))], ids="ab")
def test_the_slowest_process_sets_the_times(text):
    plan = parse_plan(text)
    assert [each.exclusive_ms for each in plan.nodes] == [1, 2, 0, 600]
    assert remarks(plan) == {
        "costly": "the leader spent 600 ms here, the others at most 2.0 ms",
        "wide": "worker 1 spent 393 ms here, while the leader was slower elsewhere",
    }


def test_without_verbose_a_node_that_few_processes_ran_has_a_remark():
    plan = parse_plan(re.sub(r" *Worker \d.*\n", "", UNEVEN_TEXT))
    assert remarks(plan)["costly"] == "2 of 3 processes ran it, for 301 ms on average"

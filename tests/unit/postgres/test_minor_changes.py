"""Which changes to a slow query's plan are too small to be timed."""

import json

import pytest

from recipes.postgres.advisor.measure.minor_changes import is_minor_change
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.session import Statement
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.sql.workload import parse_queries


def node(kind, ms, **details):
    rows = {"Plan Rows": 1, "Actual Rows": 1, "Actual Loops": 1}
    return {"Node Type": kind, "Total Cost": 1, "Actual Total Time": ms, **rows, **details}


def join(kind, small_ms, small_scan="Seq Scan"):
    large = node("Seq Scan", 500, **{"Alias": "large", "Parent Relationship": "Outer"})
    small = node(small_scan, small_ms, **{"Alias": "small", "Parent Relationship": "Inner"})
    return parse_plan(json.dumps([{"Plan": node(kind, 1000, Plans=[large, small])}]))


def is_minor(before, after, total_ms=1000):
    state = QueryState(parse_queries("TABLE t")[0], Statement("TABLE t"), True, plan=before)
    state.base.runs.append(total_ms)
    return is_minor_change(state, before, after)


@pytest.mark.parametrize(("scan_ms", "minor"), [(5, True), (60, False)])
def test_only_a_brief_scan_may_change(scan_ms, minor):
    assert is_minor(join("Hash Join", scan_ms), join("Hash Join", 0, "Index Scan")) == minor


def test_another_join_is_never_minor():
    assert not is_minor(join("Hash Join", 5), join("Merge Join", 0, "Index Scan"))


def test_a_scan_that_is_repeated_for_each_row_is_never_minor():
    assert not is_minor(join("Nested Loop", 5), join("Nested Loop", 0, "Index Scan"))


def test_a_quick_query_is_timed_whatever_changed():
    assert not is_minor(join("Hash Join", 1), join("Hash Join", 0, "Index Scan"), total_ms=90)

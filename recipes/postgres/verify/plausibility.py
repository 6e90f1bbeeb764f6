"""Checks that a plan has the fields that Postgres prints, and timings that add up."""

import hashlib
from collections.abc import Iterator
from typing import Any

from recipes.core.system.problems import BadInput
from recipes.postgres.plans.model import DISCARDS, Node, Plan, figure
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.verify.plan_summary import NodeSummary

INDEX_SCANS = ("Index Scan", "Index Only Scan", "Bitmap Index Scan")
TABLE_SCANS = ("Seq Scan", "Index Scan", "Index Only Scan", "Bitmap Heap Scan")
JOINS = ("Nested Loop", "Hash Join", "Merge Join")
ONE_INPUT = ("Sort", "Aggregate", "Limit", "Hash", "Materialize", "Gather", "Bitmap Heap Scan")
ROUNDING_MS = 0.001


def examine(text: str) -> dict[str, Any]:
    """The plan's first `fault`, and its `capture` if it has times to compare."""
    try:
        plan = parse_plan(text)
    except BadInput as problem:
        return {"fault": problem.cause}
    if plan.root.loops is None or plan.execution_time_ms is None:
        return {"fault": "It has no actual rows or no Execution Time: run it with ANALYZE."}
    timings = [(node.label, node.figure("Actual Total Time")) for node in plan.nodes]
    # Two runs can agree to the microsecond only if they are very short, or were not timed.
    brief = (plan.root.inclusive_ms or 0) < 1
    mark = repr([timings, brief and (plan.execution_time_ms, plan.planning_time_ms)])
    fingerprint = hashlib.sha256(mark.encode(errors="replace")).hexdigest()
    return {
        "fault": next(_faults(plan, as_json='"Node Type"' in text), ""),
        "capture": [plan.execution_time_ms, plan.planning_time_ms, fingerprint, _summaries(plan)],
    }


def _faults(plan: Plan, as_json: bool) -> Iterator[str]:
    for node in plan.nodes:
        for fault in _missing_fields(node, plan, as_json):
            yield f"Its {node.label[:100]} {fault}."
    for node in plan.nodes:
        yield from _timing_faults(node)
    total = plan.execution_time_ms or 0
    if (top := plan.root.inclusive_ms) is None:
        return
    if top > total * 1.001 + 0.01:
        yield f"Its Execution Time is {total:,} ms, but its top node alone took {top:,.3f} ms."
    # Starting workers, compiling and freeing memory are in no node.
    spent = max(top, sum(node.exclusive_ms or 0 for node in plan.nodes)) + _time_outside_nodes(plan)
    if total > 1.3 * spent + 150:
        yield f"Its Execution Time is {total:,} ms, but its nodes took only {spent:,.3f} ms."


def _missing_fields(node: Node, plan: Plan, as_json: bool) -> Iterator[str]:
    kind = node.node_type
    needed = ["Actual Loops"] if node.loops == 0 else ["Actual Loops", "Actual Rows"]
    times = () if node.loops == 0 else ("Actual Total Time", "Actual Startup Time")
    for group in (times, ("Total Cost", "Startup Cost", "Plan Rows", "Plan Width")):
        if any(key in plan.root.details for key in group):
            needed += group
    yield from (f'has no "{key}"' for key in needed if node.figure(key) is None)
    if kind in TABLE_SCANS and not node.relation:
        yield "names no table"
    if kind in INDEX_SCANS and not node.index_name:
        yield "names no index"
    if kind in ("Seq Scan", "Bitmap Heap Scan") and node.index_name:
        yield "names an index, which that kind of node never does"
    inputs = 2 if kind in JOINS else 1 if kind in ONE_INPUT else None
    if inputs and len(node.inputs) != inputs:
        yield f"has {len(node.inputs)} inputs in place of {inputs}"
    if as_json and kind in INDEX_SCANS[:2] and not node.word("Scan Direction"):
        yield 'has no "Scan Direction"'
    if as_json and not node.details.keys() & {"Total Cost", "Parallel Aware"}:
        yield 'has neither costs nor "Parallel Aware"'


def _timing_faults(node: Node) -> Iterator[str]:
    # Workers and remote servers can take longer than the node above them reports.
    if node.inclusive_ms is None or node.node_type.startswith("Gather"):
        return
    first, last = node.figure("Actual Startup Time") or 0, node.figure("Actual Total Time") or 0
    if first > 1.1 * last + 1 and node.details.get("Async Capable") is not True:
        yield f"Its {node.label[:100]} gave its first row at {first:,} ms, but ended at {last:,}."
    for child in node.inputs:
        slack = 1 + ROUNDING_MS * ((node.loops or 0) + (child.loops or 0))
        late = (child.inclusive_ms or 0) > 1.1 * node.inclusive_ms + slack
        if late and child.details.get("Async Capable") is not True:
            yield (
                f"Its {child.label[:100]} took {child.inclusive_ms:,.3f} ms, more than the "
                f"{node.inclusive_ms:,.3f} ms of the {node.operation[:60]} that includes it."
            )


def _time_outside_nodes(plan: Plan) -> float:
    """The time of triggers, JIT and serialization."""
    spent, pending = 0.0, list(plan.details.values())
    while pending:
        if isinstance(part := pending.pop(), dict):
            spent += (figure(part, "Time") or 0) + (figure(part, "Total") or 0)
            pending += part.values()
        elif isinstance(part, list):
            pending += part
    return spent


def _summaries(plan: Plan) -> list[NodeSummary]:
    sizes: dict[Node, int] = {}
    for node in reversed(plan.nodes):
        sizes[node] = 1 + sum(sizes[child] for child in node.children)
    heaps: dict[Node, str | None] = {}
    for node in plan.nodes:
        if node.node_type.startswith("Bitmap"):
            heaps |= dict.fromkeys(node.inputs, node.relation or heaps.get(node))
    return [
        NodeSummary(
            node.node_type,
            node.operation,
            node.relation or heaps.get(node) or "",
            node.alias or node.word("CTE Name") or "",
            node.index_name or "",
            node.word("Index Cond") or "",
            node.actual_rows or 0,
            node.loops or 0,
            sum(node.figure(key) or 0 for key in DISCARDS),
            [node.figure("Actual Total Time") or 0, node.inclusive_ms or 0, node.exclusive_ms or 0],
            sizes[node],
        )
        for node in plan.nodes
    ]

"""Why a node is slow: each common reason, and the figures for or against it."""

from dataclasses import dataclass

from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.units import count, counted, duration
from recipes.postgres.plans.warnings import node_warnings
from recipes.postgres.teaching.index_need import discards_most

MANY_LOOPS = 5
MANY_ROWS = 1000


@dataclass(frozen=True)
class Reason:
    id: str
    claim: str
    holds: bool
    evidence: str


def reasons(plan: Plan, node: Node) -> list[Reason]:
    """The possible reasons. If no other one holds, the last is marked as holding."""
    warnings = node_warnings(plan)
    spill = next((each.text for each in warnings.get(node, ()) if each.kind == "spill"), "")
    too_low = (n for n in node.walk() if (n.actual_rows or 0) > (n.figure("Plan Rows") or 0))
    misjudged = next(
        (w.text for each in too_low for w in warnings.get(each, ()) if w.kind == "estimate"), ""
    )
    found = [
        _discards(node),
        _repeats(node),
        _volume(node),
        _estimate(node, misjudged),
        Reason("spill", "It ran out of memory", bool(spill), f"It {spill or 'used no disk'}."),
    ]
    unknown = not any(each.holds for each in found)
    evidence = "The plan's figures don't say why. Look for a costly function, or a wait."
    if not unknown:
        evidence = "One of the others holds. Compare its rows, discarded rows and loops."
    return [*found, Reason("other", "None of these", unknown, evidence)]


def why_slow(plan: Plan, node: Node) -> str:
    return " ".join(each.evidence for each in reasons(plan, node) if each.holds)


def _discards(node: Node) -> Reason:
    kept, discarded = node.rows_kept or 0, node.rows_discarded
    evidence = f"It tests {counted(kept + discarded, 'row')} to keep {count(kept)}."
    if not discarded:
        evidence = f"It discards nothing, and returns {counted(kept, 'row')}."
    holds = discards_most(node) and discarded >= MANY_ROWS
    return Reason("discards", "It throws away most of the rows that it reads", holds, evidence)


def _repeats(node: Node) -> Reason:
    runs = (node.loops or 0) / node.processes
    evidence = "It runs only once."
    if runs > 1:
        each = duration(node.figure("Actual Total Time") or 0)
        evidence = f"It runs {count(runs)} times, at {each} each."
    elif node.processes > 1:
        evidence = f"Its {node.loops} loops are processes that share one run."
    return Reason("repeats", "It runs many times over", runs >= MANY_LOOPS, evidence)


def _volume(node: Node) -> Reason:
    rows = max(node.rows_kept or 0, sum(each.rows_kept or 0 for each in node.inputs))
    evidence = f"It works through {counted(rows, 'row')}."
    if discards_most(node):
        evidence = f"It needs only {counted(node.rows_kept or 0, 'row')} of those that it tests."
    holds = rows >= MANY_ROWS and not discards_most(node)
    return Reason("volume", "It has many rows to read, sort, join or add up", holds, evidence)


def _estimate(node: Node, misjudged: str) -> Reason:
    # An estimate is the reason only where it chose the method: too few rows favour a nested loop.
    holds = node.node_type == "Nested Loop" and bool(misjudged)
    expected, actual = count(node.figure("Plan Rows") or 0), count(node.actual_rows or 0)
    evidence = f"The planner expected {expected} rows a loop and got {actual}."
    if holds:
        evidence = f"The planner chose a nested loop on an {misjudged}."
    else:
        evidence += " Nothing shows that a better estimate would spare it this work."
    return Reason("estimate", "The planner misjudged the number of rows", holds, evidence)

"""Plans that differ from a slow query's original only in scans that take little of its time.

An index on a small table changes many such plans. Timing can't tell them from the original, as
the difference is far below the noise, and trying to takes many runs.
"""

from collections.abc import Iterator

from recipes.postgres.advisor.analysis.access import MS_PER_COST
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.timing import SHAPE
from recipes.postgres.plans.model import Node, Plan

MINOR_SHARE = 0.04  # of the query's time, for all of the changed scans together
SLOW_MS = 100  # a quicker query is simply timed
BY_INDEX = {"Index Scan", "Index Only Scan", "Bitmap Heap Scan"}


def is_minor_change(state: QueryState, before: Plan, after: Plan) -> bool:
    """Whether all that differs is that some brief scans of whole tables now use an index."""
    total_ms = state.base.ms or 0
    if not state.plan or total_ms < SLOW_MS or state.statement.writes:
        return False
    scan_ms = {scan.alias: _ms(scan) for scan in _single_scans(state.plan.root)}
    changed_ms = 0.0
    for old, new in _differences(before.root, after.root):
        is_scan = old.node_type == "Seq Scan" and new.node_type in BY_INDEX
        if not (is_scan and old.alias == new.alias and old.alias in scan_ms):
            return False
        changed_ms += scan_ms[old.alias]
    return changed_ms < MINOR_SHARE * total_ms


def _differences(old: Node, new: Node) -> Iterator[tuple[Node, Node]]:
    """The highest nodes at which two plans differ."""
    alike = all(old.details.get(key) == new.details.get(key) for key in (*SHAPE, "Index Name"))
    if not alike or len(old.children) != len(new.children):
        yield old, new
        return
    for pair in zip(old.children, new.children, strict=True):
        yield from _differences(*pair)


def _single_scans(node: Node) -> Iterator[Node]:
    """The scans of whole tables that are not repeated for each row of another."""
    if node.node_type == "Seq Scan" and not node.children:
        yield node
    for child in node.children:
        is_inner = node.node_type == "Nested Loop" and child is node.inputs[-1]
        if not (is_inner or (child.subplan_name or "").startswith("SubPlan")):
            yield from _single_scans(child)


def _ms(scan: Node) -> float:
    """A LIMIT may have ended the measured scan early, so its cost counts too."""
    return max(scan.inclusive_ms or 0, scan.cost * MS_PER_COST)

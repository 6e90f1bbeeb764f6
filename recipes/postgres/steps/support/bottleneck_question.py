"""Finding one query's bottleneck: the question, the hints, and the entry that results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from recipes.core.engine.questions import Question
from recipes.postgres import deliverables as task
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.saved_results import Entry
from recipes.postgres.sql.workload import Query
from recipes.postgres.steps.support.comparison import new_index_scans

LAST_HINT = 3
CONDITIONS = ("Filter", "Join Filter", "Hash Cond", "Merge Cond", "Recheck Cond", "Index Cond")


@dataclass(frozen=True)
class IndexAttempt:
    typed: str
    ddl: str
    plan: Plan
    after_ms: float
    size_bytes: int
    used: bool


@dataclass(frozen=True)
class QueryDiagnosis:
    query: Query
    plan: Plan
    entry: Entry | None = None
    hints: int = 0
    hint: str = ""
    proposal: str = ""
    """The index that the last hint proposed."""
    tried: IndexAttempt | None = None


@dataclass(frozen=True)
class BottleneckAction:
    action: Literal["try", "accept", "hint", "advise", "done"]
    query: str = ""
    node: Node | None = None
    ddl: str = ""
    """Accepting none records that no index helps this query."""


@dataclass(frozen=True)
class FindBottleneck(Question[BottleneckAction]):
    pane = "console.tui.panes.postgres.bottleneck:BottleneckPane"

    cases: tuple[QueryDiagnosis, ...]
    tables: Mapping[str, str]
    """How SQL spells each table that a plan names."""
    current: str
    last: BottleneckAction | None = None
    error: str = ""

    def autopilot(self) -> BottleneckAction:
        return BottleneckAction("done" if self.last else "advise")

    def ddl_template(self, node: Node) -> str:
        """The start of an index on the node's table, for the operator to finish."""
        return f"CREATE INDEX ON {self.tables.get(node.table or '', '')} ()"


def general_hint(plan: Plan) -> str:
    """Where to look, without naming the node."""
    node = plan.bottleneck
    start = "Find the longest bar: that is time spent in a node itself."
    if node and (node.loops or 0) > node.processes:
        return f"{start} Something here runs {node.loops:,} times over."
    if node and node.rows_discarded > (node.rows_kept or 0):
        return f"{start} Something here throws away most of the rows that it reads."
    return start


def conditions(node: Node) -> list[str]:
    """What the node tests or sorts by, which is what an index could answer."""
    found = [str(node.details[key]) for key in CONDITIONS if key in node.details]
    if isinstance(keys := node.details.get("Sort Key"), list):
        found.append("ORDER BY " + ", ".join(map(str, keys)))
    return found


def node_hint(plan: Plan) -> str:
    """The node, and the condition that an index could answer."""
    node = plan.bottleneck or plan.root
    above = (each for each in reversed(plan.nodes) if node in each.walk())
    condition = next((found for each in (*node.walk(), *above) for found in conditions(each)), "")
    asked = f" Which index would answer {condition}?" if condition else ""
    return f"{node.label} takes {plan.share(node) or 0:.0%} of the time.{asked}"


def minor_node_warning(plan: Plan, node: Node | None) -> str:
    """For an operator who has picked a node that hardly matters."""
    own, most = ((each and plan.share(each)) or 0 for each in (node, plan.bottleneck))
    if node and own < most / 4:
        return f"! That node has only {own:.0%} of the time: ↑ goes back to the plan."
    return ""


def entry_node(case: QueryDiagnosis) -> Node | None:
    """The node that the query's entry describes."""
    fields = ("bottleneck_node_type", "bottleneck_table", "actual_rows_observed")
    written = tuple((case.entry or {}).get(field) for field in fields)
    return next((node for node in case.plan.nodes if _node_fields(case, node) == written), None)


def _node_fields(case: QueryDiagnosis, node: Node) -> tuple[str, str | None, int]:
    kind = node.node_type if node.node_type in task.BOTTLENECK_TYPES else "Other"
    return kind, node.table or case.plan.root.table, round(node.actual_rows or 0)


def entry(case: QueryDiagnosis, node: Node, screenshot: str, ddl: str, after: Plan | None) -> Entry:
    """The eight fields, each from the evidence."""
    scans = new_index_scans(case.plan, after) if after and ddl else []
    expected = scans[0].node_type.replace("Bitmap Index", "Bitmap Heap") if scans else None
    values = (
        case.query.id,
        *_node_fields(case, node),
        screenshot,
        task.BASELINE.plan(case.query.id),
        ddl or None,
        expected,
    )
    fields: Entry = dict(zip(task.ENTRY_FIELDS, values, strict=True))
    return fields if ddl else fields | {"note": "No index was found that helps this query."}

"""A plan and its nodes, the same whichever format they were read from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

Details = dict[str, Any]

DISCARDS = (
    "Rows Removed by Filter",
    "Rows Removed by Join Filter",
    "Rows Removed by Index Recheck",
    "Rows Removed by Conflict Filter",
)
AGGREGATES = {"Sorted": "GroupAggregate", "Hashed": "HashAggregate", "Mixed": "MixedAggregate"}
MAX_FIGURE = 1e101  # the planner clamps its estimates at 1e100


def figure(details: Details, key: str) -> float | None:
    """A count or a time. Anything else in its place counts as absent."""
    value = details.get(key)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value <= MAX_FIGURE else None


@dataclass(eq=False)
class Node:
    """One step of a plan. Times are wall-clock, over all loops; None if it wasn't timed."""

    details: Details = field(repr=False)
    children: list["Node"] = field(default_factory=list, repr=False)
    inclusive_ms: float | None = None
    exclusive_ms: float | None = None
    processes: float = 1
    """How many processes ran it side by side."""
    process_ms: dict[str, float] = field(default_factory=dict, repr=False)
    """Inclusive time by process, such as "worker 0", where the plan gives it."""
    timed_process: str | None = None
    """The process whose times these are, where one was much the slowest. Else they are means."""

    def word(self, key: str) -> str | None:
        value = self.details.get(key)
        return value if isinstance(value, str) and value else None

    def figure(self, key: str) -> float | None:
        return figure(self.details, key)

    @property
    def node_type(self) -> str:
        return self.word("Node Type") or "???"

    @property
    def relation(self) -> str | None:
        return self.word("Relation Name")

    @property
    def schema(self) -> str | None:
        return self.word("Schema")

    @property
    def alias(self) -> str | None:
        return self.word("Alias")

    @property
    def index_name(self) -> str | None:
        return self.word("Index Name")

    @property
    def subplan_name(self) -> str | None:
        """Such as "CTE totals", "InitPlan 1" or "SubPlan 2", on the top node of one."""
        return self.word("Subplan Name")

    @property
    def inputs(self) -> list["Node"]:
        """The children that feed it rows: all but CTEs, InitPlans and SubPlans."""
        return [child for child in self.children if not child.subplan_name]

    @property
    def actual_rows(self) -> float | None:
        """Per loop, as printed."""
        return self.figure("Actual Rows")

    @property
    def cost(self) -> float:
        """The planner's total cost, or 0 in a plan without costs."""
        return self.figure("Total Cost") or 0

    @property
    def loops(self) -> int | None:
        loops = self.figure("Actual Loops")
        return None if loops is None else int(loops)

    @property
    def rows_kept(self) -> int | None:
        """Over all loops."""
        rows = self.actual_rows
        return None if rows is None else round(rows * (self.loops or 0))

    @property
    def rows_discarded(self) -> int:
        """Read and then thrown away by a filter or a recheck, over all loops."""
        return round(sum(self.figure(key) or 0 for key in DISCARDS) * (self.loops or 0))

    @property
    def buffers(self) -> int | None:
        """Blocks found in the cache or read, by this node and those below it."""
        counts = [
            self.figure(f"{kind} {use} Blocks")
            for kind in ("Shared", "Local")
            for use in ("Hit", "Read")
        ]
        known = [count for count in counts if count is not None]
        return int(sum(known)) if known else None

    @property
    def operation(self) -> str:
        """The node's type as a text plan spells it, such as "Parallel Hash Left Join"."""
        name = self.node_type
        if name == "Aggregate":
            name = AGGREGATES.get(self.word("Strategy") or "", name)
        elif name == "SetOp":
            hashed = "Hash" if self.word("Strategy") == "Hashed" else ""
            name = f"{hashed}SetOp {self.word('Command') or ''}".rstrip()
        elif name in ("ModifyTable", "Foreign Scan") and self.word("Operation") != "Select":
            if verb := self.word("Operation"):
                name = verb if name == "ModifyTable" else f"Foreign {verb}"
        elif (join := self.word("Join Type")) not in (None, "Inner"):
            name = f"{name.removesuffix(' Join')} {join} Join"
        elif provider := self.word("Custom Plan Provider"):
            name = f"{name} ({provider})"
        elif self.word("Scan Direction") == "Backward":
            name += " Backward"
        if (mode := self.word("Partial Mode")) in ("Partial", "Finalize"):
            name = f"{mode} {name}"
        if self.details.get("Async Capable") is True:
            name = f"Async {name}"
        return f"Parallel {name}" if self.details.get("Parallel Aware") is True else name

    @property
    def label(self) -> str:
        """Such as "Seq Scan on orders o"."""
        source = self.relation or self.word("CTE Name") or self.word("Function Name")
        target = " ".join(dict.fromkeys(name for name in (source, self.alias) if name))
        words = [self.operation]
        if self.index_name:
            words += ["using" if target else "on", self.index_name]
        return " ".join([*words, "on", target] if target else words)

    @property
    def table(self) -> str | None:
        """Its own relation, else that of its costliest scan below."""
        if self.relation:
            return self.relation
        scans = [node for node in self.walk() if node.relation]
        costliest = max(scans, key=lambda scan: (scan.inclusive_ms or 0, scan.cost), default=None)
        return costliest.relation if costliest else None

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in pre-order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))


@dataclass(eq=False)
class Plan:
    root: Node
    details: Details = field(default_factory=dict, repr=False)
    """What EXPLAIN says beside the tree: times, triggers, JIT, settings."""
    raw: str = field(default="", repr=False)
    plans_in_source: int = 1
    """A log can hold many plans, of which this is the slowest."""

    @cached_property
    def nodes(self) -> list[Node]:
        return list(self.root.walk())

    @property
    def execution_time_ms(self) -> float | None:
        return figure(self.details, "Execution Time")

    @property
    def planning_time_ms(self) -> float | None:
        return figure(self.details, "Planning Time")

    @cached_property
    def bottleneck(self) -> Node | None:
        """The node with the most exclusive time."""
        timed = (node for node in self.nodes if node.exclusive_ms is not None)
        return max(timed, key=lambda node: node.exclusive_ms or 0, default=None)

    @cached_property
    def total_ms(self) -> float | None:
        """The time that shares refer to: the execution time, or the nodes' sum if larger."""
        if self.bottleneck is None:
            return self.execution_time_ms
        return max(self.execution_time_ms or 0, sum(node.exclusive_ms or 0 for node in self.nodes))

    def share(self, node: Node) -> float | None:
        """The part of the time that was the node's own, from 0 to 1."""
        if node.exclusive_ms is None:
            return None
        return node.exclusive_ms / self.total_ms if self.total_ms else 0

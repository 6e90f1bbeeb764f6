"""How one query reads one table: its conditions, orders, columns and time."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from recipes.postgres.advisor.analysis.catalog import Table
from recipes.postgres.advisor.analysis.conditions import Condition
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.sql.index import Key

JOINS = {"Nested Loop", "Hash Join", "Merge Join"}
MS_PER_COST = 0.005
UNKNOWN_LOOPS = 1000


@dataclass(frozen=True)
class Order:
    keys: tuple[Key, ...]
    limit: float | None  # how many rows are wanted, if not all


@dataclass(eq=False)
class Access:
    table: Table
    alias: str
    filters: list[Condition]
    joins: list[list[Condition]] = field(default_factory=list)  # one list for each other table
    orders: list[Order] = field(default_factory=list)
    outputs: set[str] | None = None  # columns needed besides the filters'; None for whole rows
    scans: frozenset[str | None] = frozenset()  # its aliases in a plan: one for each partition
    ms: float = 0  # spent on reading, joining and sorting its rows
    joining_ms: float = 0  # the part that only an index for the join, or for an order, can save
    loops: float = 1
    rows_after_joins: float = 0  # the fewest rows that a join above it returns
    arms: int = 0  # if it is an arm of an OR: how many there are, all of which need an index
    constraint: str = ""  # the foreign key that makes it, if it is no part of the plan

    @property
    def is_arm(self) -> bool:
        return self.arms > 0

    @cached_property
    def searched(self) -> frozenset[str]:
        """The columns in its conditions and orders."""
        keys = (key for order in self.orders for key in order.keys)
        return frozenset().union(
            *(each.columns for each in self.conditions), *(key.columns for key in keys)
        )

    @property
    def conditions(self) -> list[Condition]:
        return [*self.filters, *(each for join in self.joins for each in join)]

    def needs(self, where: Collection[str]) -> set[str] | None:
        """The columns that an index with this predicate must hold for an index-only scan."""
        if self.outputs is None:
            return None
        return self.outputs.union(*(each.columns for each in self.filters if each.sql not in where))


def ancestors(node: Node | None, parents: dict[Node, Node]) -> Iterator[Node]:
    """The node and those above it, as far as the top of its own subplan."""
    while node:
        yield node
        node = None if node.subplan_name else parents.get(node)


def set_costs(access: Access, plan: Plan) -> None:
    parents = {child: node for node in plan.nodes for child in node.children}
    scans = [node for node in plan.nodes if node.alias in access.scans and "Scan" in node.node_type]
    access.rows_after_joins = access.table.rows
    if not scans:
        return
    above = list(ancestors(scans[0], parents))
    joins = [node for node in above if node.node_type in JOINS]
    if scans[0].inclusive_ms is None:
        if (above[-1].subplan_name or "").startswith("SubPlan"):
            access.loops = UNKNOWN_LOOPS
        cost = sum(scan.cost for scan in scans)
        access.ms = (cost + _cost_of_rereading(above)) * MS_PER_COST * access.loops
    else:
        access.loops = max(1, (scans[0].loops or 1) / scans[0].processes)
        nearest = [node for node in above[1:4] if node.node_type in (*JOINS, "Hash", "Sort")]
        access.ms = sum(scan.inclusive_ms or 0 for scan in scans)
        access.ms += sum(node.exclusive_ms or 0 for node in nearest) / 2
        access.joining_ms = sum(n.exclusive_ms or 0 for n in nearest if n.node_type != "Sort") / 2
    for join in joins:
        rows = join.figure("Plan Rows") if join.rows_kept is None else join.rows_kept
        access.rows_after_joins = min(access.rows_after_joins, rows or 1)


def _cost_of_rereading(above: list[Node]) -> float:
    """A nested loop reads its inner side for each outer row. Only its own cost shows that."""
    for child, node in itertools.pairwise(above):
        if node.node_type in JOINS:
            repeats = node.node_type == "Nested Loop" and child is node.inputs[-1]
            whole = above[0].node_type == "Seq Scan"
            return max(0, node.cost - sum(e.cost for e in node.inputs)) if repeats and whole else 0
    return 0


def update_costs(accesses: Iterable[Access], plan: Plan) -> None:
    """Update the times from a later plan. Loops are kept, as they depend on the plan."""
    for access in accesses:
        loops = access.loops
        set_costs(access, plan)
        access.loops = loops

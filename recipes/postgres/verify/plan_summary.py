"""What the checks need to know of a saved plan, in a form that is quick to cache."""

from typing import NamedTuple


class NodeSummary(NamedTuple):
    node_type: str
    operation: str
    relation: str
    """For a Bitmap Index Scan, that of the heap scan above it."""
    alias: str
    index_name: str
    index_condition: str
    rows: float
    loops: int
    discarded: float
    """Per loop, as `rows` is."""
    times: list[float]
    size: int
    """The number of nodes in its subtree, itself included."""


class PlanSummary(NamedTuple):
    """A measured plan, with its nodes in depth-first order."""

    file: str
    execution_ms: float
    planning_ms: float | None
    fingerprint: str
    nodes: list[NodeSummary]

    @property
    def tables(self) -> set[str]:
        return {node.relation for node in self.nodes if node.relation}

    @property
    def indexes(self) -> set[str]:
        return {node.index_name for node in self.nodes if node.index_name}

    @property
    def shape(self) -> list[tuple[str, str, str]]:
        return [(node.node_type, node.relation, node.index_name) for node in self.nodes]

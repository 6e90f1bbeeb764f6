"""What the checks need to know of a saved plan, in a form that is quick to cache."""

from typing import NamedTuple


class Step(NamedTuple):
    """What the checks need to know of a node."""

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
    """How many of the steps from this one on are it and those below it."""


class Capture(NamedTuple):
    """A plan that is real, in a form that is quick to keep and to load."""

    file: str
    execution_ms: float
    planning_ms: float | None
    fingerprint: str
    steps: list[Step]

    @property
    def tables(self) -> set[str]:
        return {step.relation for step in self.steps if step.relation}

    @property
    def indexes(self) -> set[str]:
        return {step.index_name for step in self.steps if step.index_name}

    @property
    def shape(self) -> list[tuple[str, str, str]]:
        return [(step.node_type, step.relation, step.index_name) for step in self.steps]

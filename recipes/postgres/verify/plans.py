"""The saved plans: each is real, its own, and of the query that it stands for."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from recipes.core.audit import Flaw
from recipes.postgres.deliverables import BASELINE, OPTIMIZED, Round
from recipes.tools.exhibits import Exhibits
from recipes.tools.verifying import listed

QUICK_BYTES = 100_000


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


def query_id(label: object) -> str | None:
    """Q1, from `q1`, `1`, `Query 01` or `Q1: top customers`."""
    found = re.match(r"(?i)\W{0,8}(?:q|query|查询)?[ #_-]{0,3}(\d{1,6})(?!\d|[.,]\d)", str(label))
    return f"Q{int(found[1])}" if found else None


def plan_files(exhibits: Exhibits, round: Round) -> dict[str, str]:
    names = exhibits.names(f"{round.name}_plans")
    numbers = ((re.search(r"(?i)/q(\d{1,6})\.json$", name), name) for name in names)
    return {f"Q{n}": name for n, name in sorted((int(n[1]), name) for n, name in numbers if n)}


def _examined(exhibits: Exhibits, name: str) -> dict[str, Any]:
    def examine() -> dict[str, Any]:
        from recipes.postgres.verify.reality import examine

        return examine(exhibits.text(name) or "")

    if (data := exhibits.data(name)) is None:
        return {}
    return exhibits.kept(exhibits.digest(name), examine, slow=len(data) > QUICK_BYTES)


def captures(exhibits: Exhibits, round: Round) -> dict[str, Capture]:
    """By query id. A plan that can't be read has its own finding, and is left out."""
    found = {}
    for id, name in plan_files(exhibits, round).items():
        if facts := _examined(exhibits, name).get("capture"):
            *figures, steps = facts
            found[id] = Capture._make([name, *figures, [Step(*step) for step in steps]])
    return found


def pairs(exhibits: Exhibits) -> dict[str, tuple[Capture, Capture]]:
    before, after = captures(exhibits, BASELINE), captures(exhibits, OPTIMIZED)
    return {id: (before[id], after[id]) for id in before if id in after}


def real(exhibits: Exhibits) -> Iterator[Flaw]:
    for round in (BASELINE, OPTIMIZED):
        for name in plan_files(exhibits, round).values():
            if fault := _examined(exhibits, name).get("fault"):
                yield Flaw(name, f"It is not real EXPLAIN ANALYZE output. {fault}")


def distinct(exhibits: Exhibits) -> Iterator[Flaw]:
    first: dict[str, str] = {}
    for round in (BASELINE, OPTIMIZED):
        for each in captures(exhibits, round).values():
            if (other := first.setdefault(each.fingerprint, each.file)) != each.file:
                yield Flaw(each.file, f"It is a copy of {other}: every node took the same time.")


def same_queries(exhibits: Exhibits) -> Iterator[Flaw]:
    for before, after in pairs(exhibits).values():
        # Partitions come and go with the clock, and a unique index can make a join needless.
        parts = any("Append" in step.node_type for step in before.steps)
        other = not before.tables & after.tables if parts else after.tables - before.tables
        old, new = before.steps[0].rows, after.steps[0].rows
        if other and after.tables:
            yield Flaw(
                after.file,
                f"It is the plan of another query: it reads {listed(sorted(after.tables))}, "
                f"where {before.file} reads {listed(sorted(before.tables)) or 'no table'}.",
            )
        elif abs(old - new) > 10 + max(old, new) / 4:
            yield Flaw(
                after.file,
                f"It returned {new:,.0f} rows, and {before.file} {old:,.0f}. An index changes no "
                "result, so the query or the data is another.",
            )

"""The saved plans: each is real, is no copy, and belongs to its query."""

import re
from collections.abc import Iterator
from typing import Any

from recipes.postgres.deliverables import BASELINE, OPTIMIZED, Round
from recipes.postgres.verify.plan_summary import NodeSummary, PlanSummary
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed

QUICK_BYTES = 100_000


def query_id(label: object) -> str | None:
    """Q1, from `q1`, `1`, `Query 01` or `Q1: top customers`."""
    found = re.match(r"(?i)\W{0,8}(?:q|query|查询)?[ #_-]{0,3}(\d{1,6})(?!\d|[.,]\d)", str(label))
    return f"Q{int(found[1])}" if found else None


def plan_files(evidence: Evidence, round: Round) -> dict[str, str]:
    names = evidence.names(f"{round.name}_plans")
    numbers = ((re.search(r"(?i)/q(\d{1,6})\.json$", name), name) for name in names)
    return {f"Q{n}": name for n, name in sorted((int(n[1]), name) for n, name in numbers if n)}


def _examined(evidence: Evidence, name: str) -> dict[str, Any]:
    def examine() -> dict[str, Any]:
        from recipes.postgres.verify.plausibility import examine

        return examine(evidence.text(name) or "")

    if (data := evidence.data(name)) is None:
        return {}
    return evidence.kept(evidence.digest(name), examine, slow=len(data) > QUICK_BYTES)


def plan_summaries(evidence: Evidence, round: Round) -> dict[str, PlanSummary]:
    """By query id. A plan that can't be read has its own finding, and is left out."""
    found = {}
    for id, name in plan_files(evidence, round).items():
        if facts := _examined(evidence, name).get("capture"):
            *figures, nodes = facts
            found[id] = PlanSummary._make([name, *figures, [NodeSummary(*node) for node in nodes]])
    return found


def all_plans(evidence: Evidence) -> list[PlanSummary]:
    return [p for round in (BASELINE, OPTIMIZED) for p in plan_summaries(evidence, round).values()]


def pairs(evidence: Evidence) -> dict[str, tuple[PlanSummary, PlanSummary]]:
    before, after = plan_summaries(evidence, BASELINE), plan_summaries(evidence, OPTIMIZED)
    return {id: (before[id], after[id]) for id in before if id in after}


def real(evidence: Evidence) -> Iterator[Flaw]:
    for round in (BASELINE, OPTIMIZED):
        for name in plan_files(evidence, round).values():
            if fault := _examined(evidence, name).get("fault"):
                yield Flaw(name, f"It is not real EXPLAIN ANALYZE output. {fault}")


def distinct(evidence: Evidence) -> Iterator[Flaw]:
    first: dict[str, str] = {}
    for each in all_plans(evidence):
        if (other := first.setdefault(each.fingerprint, each.file)) != each.file:
            yield Flaw(each.file, f"It is a copy of {other}: every node took the same time.")


def same_queries(evidence: Evidence) -> Iterator[Flaw]:
    for before, after in pairs(evidence).values():
        # Partitions come and go with the clock, and a unique index can make a join needless.
        parts = any("Append" in node.node_type for node in before.nodes)
        other = not before.tables & after.tables if parts else after.tables - before.tables
        old, new = before.nodes[0].rows, after.nodes[0].rows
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

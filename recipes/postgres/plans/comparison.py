"""What changed between two plans of one query."""

from collections import defaultdict
from typing import NamedTuple

from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.units import count, duration, printable

SAME = 1.1  # two runs of one plan differ by about this much


class Change(NamedTuple):
    relation: str
    before: str
    after: str

    def __str__(self) -> str:
        return printable(f"{self.relation}: {self.before} → {self.after}")


def speedup(before: Plan, after: Plan) -> float | None:
    old, new = (plan.execution_time_ms or plan.total_ms for plan in (before, after))
    return old / new if old and new else None


def verdict(before: Plan, after: Plan) -> str:
    """Such as "2,415 ms → 3.0 ms, 805× faster"."""
    if (ratio := speedup(before, after)) is None:
        costs = [plan.root.figure("Total Cost") for plan in (before, after)]
        if None in costs:
            return "no times to compare: capture both with EXPLAIN ANALYZE"
        return "estimated cost " + " → ".join(count(cost or 0) for cost in costs)
    times = " → ".join(duration(p.execution_time_ms or p.total_ms or 0) for p in (before, after))
    factor = ratio if ratio >= 1 else 1 / max(ratio, 1e-100)
    if factor < SAME:
        return f"{times}, about the same"
    amount = f"{factor:.1f}" if factor < 100 else count(min(factor, 1e100))
    return f"{times}, {amount}× {'faster' if ratio > 1 else 'slower'}"


def changes(before: Plan, after: Plan) -> list[Change]:
    """The tables that are read in another way, the one that cost most first."""
    old, new = _access(before), _access(after)
    return [
        Change(table, old.get(table, "not read"), new.get(table, "not read"))
        for table in old | new
        if old.get(table) != new.get(table)
    ]


def _access(plan: Plan) -> dict[str, str]:
    ways: dict[str, set[str]] = defaultdict(set)
    for node in sorted(plan.nodes, key=lambda node: -(node.inclusive_ms or 0)):
        if node.relation and node.node_type != "ModifyTable":
            sources, indexes = [node], []
            for source in sources:
                indexes += [source.index_name] if source.index_name else []
                sources += [child for child in source.inputs if not child.relation]
            using = f" using {', '.join(dict.fromkeys(indexes))}" if indexes else ""
            ways[node.relation].add(node.node_type + using)
    return {table: " and ".join(sorted(found)) for table, found in ways.items()}

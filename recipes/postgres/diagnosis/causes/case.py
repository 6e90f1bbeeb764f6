"""One index, one place where the query reads its table, and the evidence on them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from recipes.postgres.diagnosis.evidence.definition import Definition
from recipes.postgres.diagnosis.evidence.probe import Probe
from recipes.postgres.diagnosis.evidence.table import Table
from recipes.postgres.diagnosis.evidence.terms import Term, own_columns
from recipes.postgres.diagnosis.evidence.usage import (
    JOIN_FIELDS,
    Usage,
    ancestors,
    conditions_of,
)
from recipes.postgres.diagnosis.measure import Measurement
from recipes.postgres.diagnosis.model import Verdict
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.sql.expressions import to_sql


@dataclass(frozen=True)
class Plans:
    """Verbose plans of the query, with the index in place."""

    chosen: Plan
    flat: Plan  # with every index switched off
    forced: Plan  # with the paths that need no index switched off


@dataclass(frozen=True)
class Case:
    sql: str
    index: Definition
    names: Collection[str]  # by which plans call the index
    index_pages: int
    usage: Usage
    table: Table
    probe: Probe
    plans: Plans
    measured: Measurement

    @property
    def helps(self) -> bool:
        return self.measured.verdict is Verdict.HELPS

    @property
    def nodes(self) -> list[Node]:
        """The scans of the index in the measured plan."""
        return [node for node in self.measured.after.nodes if node.index_name in self.names]

    def scans(self, plan: Plan) -> list[Node]:
        relations = {part.name for part in self.table.parts}
        scans = [n for n in plan.nodes if n.relation in relations and "Scan" in n.node_type]
        return [scan for scan in scans if scan.alias in self.usage.aliases] or scans

    def searched_columns(self, plan: Plan) -> frozenset[str]:
        """The columns by which a verbose plan searches the index."""
        scans = (node for node in plan.nodes if node.index_name in self.names)
        terms = (term for scan in scans for term in conditions_of(scan, "Index Cond"))
        return frozenset().union(*(own_columns(term, self.usage.aliases) for term in terms))

    def conditions(self, terms: Sequence[Term]) -> list[str]:
        """Those of the terms that can be counted, and the index's own."""
        predicate = [to_sql(self.index.predicate)] if self.index.predicate else []
        return [*predicate, *(term.sql for term in terms if term.sql)]

    async def rows(self, terms: Sequence[Term]) -> float:
        """How many of the index's rows meet the terms."""
        rows = await self.table.count(self.conditions(terms))
        if unknown := [term for term in terms if not term.sql]:
            rows *= await self._share_passing(unknown)
        return rows

    async def _share_passing(self, terms: Sequence[Term]) -> float:
        """For terms whose values are known only as the query runs, the plan has the figures."""
        if join := self.join_on(terms):
            passed = max(rows_of(node) for node in join)
        else:
            scans = self.scans(self.measured.before)
            passed = sum(rows_of(scan) * scan.processes / (scan.loops or 1) for scan in scans)
        return min(1, passed / max(1, await self.rows(self.usage.filters)))

    def join_on(self, terms: Sequence[Term]) -> tuple[Node, Node] | None:
        """The join that applies one of the terms without the index, and its other input."""
        columns = {column for term in terms if term.is_join for column in term.columns}
        plan = self.measured.before
        for scan in self.scans(plan)[:1]:
            path = [scan, *ancestors(plan, scan)]
            for join in path:
                tests = conditions_of(join, *JOIN_FIELDS)
                if any(own_columns(test, self.usage.aliases) & columns for test in tests):
                    return join, next(each for each in join.inputs if each not in path)
        return None


def rows_of(node: Node) -> float:
    """Measured over all loops, or else estimated."""
    return (node.figure("Plan Rows") or 0) if node.rows_kept is None else node.rows_kept


def rows_read(scans: Sequence[Node]) -> int:
    return sum((scan.rows_kept or 0) + scan.rows_discarded for scan in scans)


def listed(terms: Sequence[Term]) -> str:
    return " AND ".join(f"({t.shown})" if t.arms and len(terms) > 1 else t.shown for t in terms)


def percent(part: float, whole: float) -> str:
    share = min(1, part / max(whole, 1))
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if share < 0.1 or 0.99 < share < 0.9995 else f"{share:.0%}"

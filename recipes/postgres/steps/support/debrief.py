"""The debrief: what was slow and why, what was tried, and what a reviewer would object to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.diagnosis.model import Trial, Verdict
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import read_plan
from recipes.postgres.sql import syntax
from recipes.postgres.sql.create_index import IndexStatement, parse_indexes
from recipes.postgres.steps.support import learning
from recipes.postgres.steps.support.bottleneck_question import (
    Case,
    entry_node,
    is_minor_node,
    load_case,
    missed_gain,
)
from recipes.postgres.steps.support.comparison import Change
from recipes.postgres.teaching.predictions import Answer


@dataclass(frozen=True)
class QueryDebrief:
    case: Case
    answers: Sequence[Answer]
    change: Change | None
    """The measurement with every index built, once there is one."""

    @property
    def finished(self) -> bool:
        """Whether the work is finished. Before that, a debrief would give its answers away."""
        return bool(self.case.entry or self.change)

    @property
    def accepted(self) -> Trial | None:
        return self.case.trial_of(self.case.accepted_ddl)

    @property
    def shortfall(self) -> str:
        """Why work that the grader accepts did not help; empty if it did."""
        case, trial = self.case, self.accepted
        if case.entry and not case.accepted_ddl:
            gain = missed_gain(case)
            return gain and f"says that no index helps, but {gain}."
        if self.change and not self.change.helped:
            return f"did not gain from the indexes: {self.change.outcome}."
        if trial and not self.change and trial.diagnosis.verdict is not Verdict.HELPS:
            return f"has an index that did not help. {trial.diagnosis.text}"
        return ""


@dataclass(frozen=True)
class Debrief:
    queries: tuple[QueryDebrief, ...]

    @classmethod
    def of(cls, workspace: Workspace) -> "Debrief":
        """The debrief of the queries that have a baseline."""
        entries, found = saved_results.entries(workspace), []
        for query in saved_results.queries(workspace):
            if before := _plan(workspace, task.BASELINE.plan(query.id)):
                after = _plan(workspace, task.OPTIMIZED.plan(query.id))
                case = load_case(workspace, query, before, entries.get(query.id))
                answers = learning.record(workspace, query).answers()
                change = Change(query, before, after) if after else None
                found.append(QueryDebrief(case, answers, change))
        return cls(tuple(found))

    @property
    def warning(self) -> str:
        """One line, to stand beside the score."""
        ids = [each.case.query.id for each in self.queries if each.shortfall]
        return f"The work on {', '.join(ids)} counts, but did not help." if ids else ""

    def objections(self) -> Iterator[str]:
        """Faults in the work that the grader does not check."""
        for each in self.queries:
            case, id, trial = each.case, each.case.query.id, each.accepted
            if each.shortfall:
                yield f"{id} {each.shortfall}"
            elif trial and trial.diagnosis.cause:
                yield f"{id}'s index helps, but has a fault. {trial.diagnosis.text}"
            if (node := entry_node(case)) and is_minor_node(case.plan, node):
                share = case.plan.share(node) or 0
                yield f"{id} names {node.label} as slow, but that has {share:.0%} of the time."
        for short, long in permutations(self._plain_indexes(), 2):
            same_table = (short.schema, short.table) == (long.schema, long.table)
            if same_table and short.keys == long.keys[:-1][: len(short.keys)]:
                yield (
                    f"The index on {short.table} ({', '.join(short.keys)}) is the start of the one "
                    f"on ({', '.join(long.keys)}), which may serve both. Each index slows writes."
                )

    def _plain_indexes(self) -> list[IndexStatement]:
        """The accepted indexes that are only a list of columns."""
        found = {}
        for each in self.queries:
            try:
                indexes = parse_indexes(each.case.accepted_ddl)
            except Problem:  # `verify` reports it
                continue
            for index in indexes:
                if _is_plain(index):
                    found[index.schema, index.table, index.keys] = index
        return list(found.values())


def _is_plain(index: IndexStatement) -> bool:
    parsed = syntax.parse(index.plain_sql).stmts[0].stmt.index_stmt
    special = index.unique or index.included or parsed.HasField("where_clause")
    return all(index.keys) and parsed.access_method == "btree" and not special


def _plan(workspace: Workspace, name: str) -> Plan | None:
    try:
        plan = read_plan(workspace.results / name)
    except Problem:  # the checklist says what is wrong with the file
        return None
    return plan if plan.execution_time_ms is not None else None

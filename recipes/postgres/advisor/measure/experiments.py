"""Asking the database what a set of indexes does to the queries, and noting the answers."""

import contextlib
from collections.abc import Collection, Hashable, Iterable, Iterator

import psycopg

from recipes.postgres.advisor.measure import timing
from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.advisor.measure.trial_indexes import TrialIndexes
from recipes.postgres.plans.model import Plan
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.index import Index

GLANCE = 1 / 80  # of the time limit: the longest run of a plan that is not among the chosen


class Experiments:
    def __init__(self, bench: TrialIndexes, control: Session) -> None:
        self.bench = bench
        self._trial = bench.session
        self._control = control
        self._checked: set[tuple[QueryState, Hashable]] = set()

    async def observe(
        self, indexes: Collection[Index], subjects: Iterable[QueryState]
    ) -> list[Outcome]:
        """The plan that each query gets. Nothing is run."""
        wanted = frozenset(indexes)
        outcomes = []
        for subject in subjects:
            if subject.concern(wanted) not in subject.seen:
                wanted = await self.bench.use(wanted)
                subject.seen[subject.concern(wanted)] = await self._plan(subject, wanted)
            outcomes.append(subject.seen[subject.concern(wanted)])
        return outcomes

    async def _plan(self, subject: QueryState, indexes: IndexSet) -> Outcome:
        present = subject.concern(indexes)
        try:
            plan = await self._trial.plan(subject.statement)
        except psycopg.Error as error:
            return Outcome(frozenset(), present, 0, harm=self._reason(error), settled=True)
        uses = self._uses(plan)
        shape = timing.shape(plan, self.bench.index_named)
        outcome = Outcome(uses, present, plan.root.figure("Total Cost") or 0)
        if subject.runnable and (kept_up := _on_written_tables(plan, present)):
            shape, outcome.uses, outcome.upkeep = (shape, kept_up), uses | kept_up, kept_up - uses
        outcome.settled = not subject.runnable
        return subject.outcomes.setdefault(shape, outcome)

    def _uses(self, plan: Plan) -> IndexSet:
        return frozenset(filter(None, (self.bench.index_named(n.index_name) for n in plan.nodes)))

    def _reason(self, error: psycopg.Error) -> str:
        if self._trial.connection.broken or self._control.connection.broken:
            raise error
        return f"it failed: {reason(error)}"

    async def time(
        self, subject: QueryState, outcome: Outcome, chosen: IndexSet | None = None
    ) -> None:
        """A first reading. A plan that is far behind the query's best is not waited for."""
        options, best_s = self._trial.options, (subject.best.ms or 0) / 1000
        seconds = timing.patience(subject, options.timeout_s)
        if chosen is None:
            seconds = min(seconds, max(1, options.time_limit_s * GLANCE), 0.1 + 4 * best_s)
        else:
            seconds = min(seconds, 0.5 + 20 * best_s)
        waited = outcome.at_least >= seconds * 999
        if outcome.runs or waited or outcome.settled or outcome is subject.base:
            return
        await self.bench.use(outcome.seen_with if chosen is None else chosen)
        with self._noting_failure(outcome):
            await timing.time_repeatedly(self._trial, subject, outcome, seconds)

    async def settle(
        self, indexes: IndexSet, subject: QueryState, outcome: Outcome, deadline: float
    ) -> None:
        await self.bench.use(indexes)
        with self._noting_failure(outcome):
            await timing.settle(self._trial, self._control, subject, outcome, deadline)

    @contextlib.contextmanager
    def _noting_failure(self, outcome: Outcome) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            pass
        except psycopg.Error as error:
            outcome.harm, outcome.settled = self._reason(error), True

    async def profile(
        self, indexes: IndexSet, subject: QueryState, *, steady: bool = True
    ) -> Plan | None:
        """The plan with a clock on every node, if it is known to finish."""
        if not subject.seen[subject.concern(indexes)].runs:
            return None
        seconds = timing.patience(subject, self._trial.options.timeout_s)
        with self._noting_failure(Outcome(indexes, indexes, 0)):
            await self.bench.use(indexes)
            return await self._trial.run(subject.statement, seconds, detailed=True, steady=steady)
        return None

    async def check_as_configured(
        self, indexes: IndexSet, subject: QueryState, deadline: float
    ) -> None:
        """Parallel workers and JIT can turn a gain into a loss, so those plans are timed too."""
        present = subject.concern(indexes)
        if not (present and subject.runnable and subject.base.runs) or subject.statement.writes:
            return
        await self.bench.use(indexes)
        try:
            after = await self._trial.plan(subject.statement, steady=False)
            before = await self._control.plan(subject.statement, steady=False)
            shapes = {timing.shape(plan, self.bench.index_named) for plan in (before, after)}
            compiled = "JIT" in before.details or "JIT" in after.details
            key = (subject, frozenset(shapes))
            if len(shapes) == 1 or (shapes <= subject.outcomes.keys() and not compiled):
                return
            if key in self._checked:
                return
            ratio = await timing.slowdown_as_configured(
                self._trial, self._control, subject, deadline
            )
        except OutOfTime:
            return
        except psycopg.Error as error:
            self._reason(error)
            return
        if not ratio:
            self._checked.add(key)
            return
        outcome = subject.seen[present]
        if outcome.uses != self._uses(after) or outcome is subject.base:
            outcome = Outcome(self._uses(after), present, outcome.cost - 0.01, settled=True)
            subject.seen[present] = subject.outcomes[key] = outcome
        outcome.harm = f"it takes {ratio:.1f} times as long with parallel workers and JIT"


def _on_written_tables(plan: Plan, indexes: IndexSet) -> IndexSet:
    """A write pays for every index on its table, whether or not its plan shows them."""
    written = {node.relation for node in plan.nodes if node.node_type == "ModifyTable"}
    return frozenset(index for index in indexes if index.table.name in written)

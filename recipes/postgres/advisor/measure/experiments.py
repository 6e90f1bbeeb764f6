"""Planning and timing queries with a set of trial indexes, and recording the outcomes."""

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

FIRST_RUN_SHARE = (
    1 / 80
)  # of the time limit: the longest run of a plan that is not among the chosen


class Experiments:
    def __init__(self, trials: TrialIndexes, control: Session) -> None:
        self.trials = trials
        self._trial = trials.session
        self._control = control
        self._checked: set[tuple[QueryState, Hashable]] = set()

    async def observe(
        self, indexes: Collection[Index], states: Iterable[QueryState]
    ) -> list[Outcome]:
        """Plan each query with the indexes, without running it."""
        wanted = frozenset(indexes)
        outcomes = []
        for state in states:
            if state.relevant(wanted) not in state.seen:
                wanted = await self.trials.use(wanted)
                state.seen[state.relevant(wanted)] = await self._plan(state, wanted)
            outcomes.append(state.seen[state.relevant(wanted)])
        return outcomes

    async def _plan(self, state: QueryState, indexes: IndexSet) -> Outcome:
        present = state.relevant(indexes)
        try:
            plan = await self._trial.plan(state.statement)
        except psycopg.Error as error:
            return Outcome(frozenset(), present, 0, harm=self._reason(error), settled=True)
        uses = self._uses(plan)
        shape = timing.shape(plan, self.trials.index_named)
        outcome = Outcome(uses, present, plan.root.cost)
        if state.runnable and (maintained := _on_written_tables(plan, present)):
            shape, outcome.uses, outcome.write_only = (
                (shape, maintained),
                uses | maintained,
                maintained - uses,
            )
        outcome.settled = not state.runnable
        return state.outcomes.setdefault(shape, outcome)

    def _uses(self, plan: Plan) -> IndexSet:
        return frozenset(filter(None, (self.trials.index_named(n.index_name) for n in plan.nodes)))

    def _reason(self, error: psycopg.Error) -> str:
        if self._trial.connection.broken or self._control.connection.broken:
            raise error
        return f"it failed: {reason(error)}"

    async def time(
        self, state: QueryState, outcome: Outcome, chosen: IndexSet | None = None
    ) -> None:
        """Time a plan for the first time. Stop it early if it is far slower than the best."""
        options, best_s = self._trial.options, (state.best.ms or 0) / 1000
        seconds = timing.run_timeout(state, options.timeout_s)
        if chosen is None:
            seconds = min(seconds, max(1, options.time_limit_s * FIRST_RUN_SHARE), 0.1 + 4 * best_s)
        else:
            seconds = min(seconds, 0.5 + 20 * best_s)
        waited = outcome.at_least >= seconds * 999
        if outcome.runs or waited or outcome.settled or outcome is state.base:
            return
        await self.trials.use(outcome.seen_with if chosen is None else chosen)
        with self._recording_failure(outcome):
            await timing.time_repeatedly(self._trial, state, outcome, seconds)

    async def settle(
        self, indexes: IndexSet, state: QueryState, outcome: Outcome, deadline: float
    ) -> None:
        await self.trials.use(indexes)
        with self._recording_failure(outcome):
            await timing.settle(self._trial, self._control, state, outcome, deadline)

    @contextlib.contextmanager
    def _recording_failure(self, outcome: Outcome | None) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            pass
        except psycopg.Error as error:
            harm = self._reason(error)
            if outcome:
                outcome.harm, outcome.settled = harm, True

    async def profile(
        self, indexes: IndexSet, state: QueryState, *, steady: bool = True
    ) -> Plan | None:
        """The plan with per-node timing, if it is known to finish."""
        if not state.seen[state.relevant(indexes)].runs:
            return None
        seconds = timing.run_timeout(state, self._trial.options.timeout_s)
        with self._recording_failure(None):
            await self.trials.use(indexes)
            return await self._trial.run(state.statement, seconds, detailed=True, steady=steady)
        return None

    async def check_as_configured(
        self, indexes: IndexSet, state: QueryState, deadline: float
    ) -> None:
        """Parallel workers and JIT can turn a gain into a loss, so those plans are timed too."""
        present = state.relevant(indexes)
        if not (present and state.runnable and state.base.runs) or state.statement.writes:
            return
        await self.trials.use(indexes)
        with self._recording_failure(None):
            after = await self._trial.plan(state.statement, steady=False)
            before = await self._control.plan(state.statement, steady=False)
            shapes = {timing.shape(plan, self.trials.index_named) for plan in (before, after)}
            compiled = "JIT" in before.details or "JIT" in after.details
            key = (state, frozenset(shapes))
            already_timed = shapes <= state.outcomes.keys() and not compiled
            if len(shapes) == 1 or already_timed or key in self._checked:
                return
            ratio = await timing.slowdown_as_configured(self._trial, self._control, state, deadline)
            if not ratio:
                self._checked.add(key)
                return
            outcome = state.seen[present]
            if outcome.uses != self._uses(after) or outcome is state.base:
                outcome = Outcome(self._uses(after), present, outcome.cost - 0.01, settled=True)
                state.seen[present] = state.outcomes[key] = outcome
            outcome.harm = f"it takes {ratio:.1f} times as long with parallel workers and JIT"


def _on_written_tables(plan: Plan, indexes: IndexSet) -> IndexSet:
    """A write maintains every index on its table, whether or not its plan shows them."""
    written = {node.relation for node in plan.nodes if node.node_type == "ModifyTable"}
    return frozenset(index for index in indexes if index.table.name in written)

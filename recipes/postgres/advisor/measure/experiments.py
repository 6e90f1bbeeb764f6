"""Planning and timing queries with a set of trial indexes, and recording the outcomes."""

import contextlib
import json
import math
import time
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping

import psycopg

from recipes.postgres.advisor.analysis import ranking
from recipes.postgres.advisor.analysis.catalog import Catalog
from recipes.postgres.advisor.measure import timing, variants
from recipes.postgres.advisor.measure.baseline import measure_baseline
from recipes.postgres.advisor.measure.minor_changes import is_minor_change
from recipes.postgres.advisor.measure.plan_steps import fetches_of, steps_of
from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.advisor.measure.trial_indexes import TrialIndexes
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.index import Index
from recipes.postgres.sql.workload import Variant

# Of the time limit: the longest run of a plan that is not among the chosen.
FIRST_RUN_SHARE = 1 / 80
PLANNING_GRACE_S = 1  # past the time limit, to plan with the chosen indexes
CLOSE = 0.55  # under this ratio, a baseline that was stopped early or that timed each node will do
FAR_CHEAPER = 0.05
FAR_FASTER = 0.25


class Experiments:
    def __init__(self, trials: TrialIndexes, control: Session, catalog: Catalog) -> None:
        self._catalog = catalog
        self.trials = trials
        self._trial = trials.session
        self.control = control
        self._checked: set[tuple[QueryState, Hashable]] = set()
        self._admitted: set[tuple[QueryState, Variant]] = set()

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
        self._trial.allowance(0)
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
        if checking := _for_key_checks(state, present):
            shape, outcome.uses = (shape, checking), outcome.uses | checking
            outcome.write_only -= checking
            outcome.cost /= 1 + len(checking)  # the planner's cost leaves these lookups out
        if shape not in state.outcomes:
            outcome.settled, state.outcomes[shape] = not state.runnable, outcome
            if state.runnable and not state.statement.writes:
                outcome.steps = steps_of(plan, self.trials.index_named)
                outcome.fetches = fetches_of(plan)
                state.update_guesses([outcome])
                if state.plan and is_minor_change(state, state.plan, plan):
                    outcome.like_original = outcome.settled = True
        return state.outcomes[shape]

    def _uses(self, plan: Plan) -> IndexSet:
        return frozenset(filter(None, (self.trials.index_named(n.index_name) for n in plan.nodes)))

    def _reason(self, error: psycopg.Error) -> str:
        if self._trial.connection.broken or self.control.connection.broken:
            raise error
        return f"it failed: {reason(error)}"

    async def time(
        self, state: QueryState, outcome: Outcome, chosen: IndexSet | None = None
    ) -> None:
        """Time a plan for the first time. Stop it early if it is far slower than the best."""
        options, best_s = self._trial.options, (state.best.ms or 0) / 1000
        seconds = timing.run_timeout(state, options.timeout_s)
        if chosen is None:
            longest = max(1, options.time_limit_s * FIRST_RUN_SHARE)
            seconds = min(seconds, longest, 0.1 + 4 * best_s, 0.1 + (state.base.ms or 0) / 500)
        else:
            seconds = min(seconds, 0.5 + 20 * best_s, 0.3 + (state.base.ms or 0) / 800)
        waited = outcome.at_least >= seconds * 999
        if outcome.runs or waited or outcome.settled or outcome is state.base:
            return
        await self.trials.use(outcome.seen_with if chosen is None else chosen)
        with self._recording_failure(outcome):
            await timing.time_repeatedly(self._trial, state, outcome, seconds)
        with self._recording_failure(None):
            await self._complete_baseline(state, outcome)
        state.update_guesses(state.outcomes.values())

    async def _complete_baseline(self, state: QueryState, outcome: Outcome) -> None:
        """A baseline that is slow to take is left rough, until a comparison needs more."""
        if state.statement.writes:  # the trial's lock would stop it
            return
        seconds = self._trial.options.timeout_s
        promising = outcome.runs or outcome.cost < FAR_CHEAPER * state.base.cost
        cut_short = not state.base.runs and state.base.at_least < seconds * 999
        if cut_short and promising and state.ratio(state.best) > CLOSE:
            enough = min(outcome.runs, default=math.inf) / 1000 / FAR_FASTER
            await timing.time_repeatedly(self.control, state, state.base, min(seconds, enough))
            state.stopped_early = not state.base.runs and enough < seconds
            state.timed_with_overhead = False
        elif state.timed_with_overhead and outcome.runs and CLOSE < state.ratio(outcome) < 1:
            if state.base.runs and (plan := await self.control.run(state.statement, seconds)):
                state.base.runs.append(timing.elapsed(plan))
                outcome.pairs.append((outcome.runs[-1], state.base.runs[-1]))
            state.timed_with_overhead = False

    async def settle(self, indexes: IndexSet, state: QueryState, outcome: Outcome) -> None:
        await self.trials.use(indexes)
        with self._recording_failure(outcome):
            await timing.settle(self._trial, self.control, state, outcome)

    @contextlib.contextmanager
    def _recording_failure(self, outcome: Outcome | None) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            harm = self._reason(error)
            if outcome:
                outcome.harm, outcome.settled = harm, True

    async def slowed_variant(self, indexes: IndexSet, state: QueryState) -> QueryState | None:
        """A variant of the query that these indexes slow, with its baseline, if it is news."""
        # The control can't write: the trial's lock would stop it.
        if not (state.relevant(indexes) and state.runnable) or state.statement.writes:
            return None
        for variant in state.query.variants:
            with self._recording_failure(None):
                if (state, variant) in self._admitted or not await self._slows(
                    indexes, state, variant
                ):
                    continue
                self._admitted.add((state, variant))
                found = variants.state_of(state, variant)
                seconds = self.control.allowance(self.control.options.timeout_s)
                await measure_baseline(self.control, self._catalog, found, seconds)
                if found.runnable and not found.failure:
                    return found
        return None

    async def _slows(self, indexes: IndexSet, state: QueryState, variant: Variant) -> bool:
        statement = variants.statement_of(state, variant)
        await self.trials.use(indexes)
        after = await self._trial.plan(statement)
        shape = timing.shape(after, self.trials.index_named)
        if (key := (state, (variant, shape))) in self._checked:
            return False
        before = await self.control.plan(statement)
        if shape != timing.shape(before) and not is_minor_change(state, before, after):
            seconds = min(self._trial.options.timeout_s, 1 + 3 * (state.base.ms or 0) / 1000)
            if await variants.is_slower(self._trial, self.control, statement, seconds):
                return True
        self._checked.add(key)
        return False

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

    async def final_plan(
        self, indexes: IndexSet, state: QueryState, names: Mapping[Index, str], *, given: bool
    ) -> Plan:
        """With the indexes under their final names. `given` is whether its baseline was."""
        if (plan := state.seen[state.relevant(indexes)].profile) and not given:
            text = plan.raw
            for name in {node.index_name for node in plan.nodes}:
                index = self.trials.index_named(name)
                if index and not self._catalog.tables[index.table].partitioned:
                    text = text.replace(json.dumps(name), json.dumps(names[index]))
            return parse_plan(text)
        with contextlib.suppress(OutOfTime):
            if plan := await self.profile(indexes, state, steady=not given):
                return plan
        if time.monotonic() > self._trial.deadline + PLANNING_GRACE_S:
            raise OutOfTime
        return await self._trial.plan(state.statement)

    async def check_as_configured(self, indexes: IndexSet, state: QueryState) -> None:
        """Parallel workers and JIT can turn a gain into a loss, so those plans are timed too."""
        present = state.relevant(indexes)
        if not (present and state.runnable and state.base.runs) or state.statement.writes:
            return
        await self.trials.use(indexes)
        with self._recording_failure(None):
            after = await self._trial.plan(state.statement, steady=False)
            before = await self.control.plan(state.statement, steady=False)
            shapes = {timing.shape(plan, self.trials.index_named) for plan in (before, after)}
            compiled = "JIT" in before.details or "JIT" in after.details
            key = (state, frozenset(shapes))
            already_timed = shapes <= state.outcomes.keys() and not compiled
            unchanged = len(shapes) == 1 or is_minor_change(state, before, after)
            if unchanged or already_timed or key in self._checked:
                return
            ratio = await timing.slowdown_as_configured(self._trial, self.control, state)
            if not ratio:
                self._checked.add(key)
                return
            outcome = state.seen[present]
            if outcome.uses != self._uses(after) or outcome is state.base:
                outcome = Outcome(self._uses(after), present, outcome.cost - 0.01, settled=True)
                state.seen[present] = state.outcomes[key] = outcome
            outcome.harm = f"it takes {ratio:.1f} times as long with parallel workers and JIT"


def _for_key_checks(state: QueryState, indexes: IndexSet) -> IndexSet:
    """Those by which a foreign key can find the rows that refer to a deleted one."""
    return frozenset(
        index
        for access in state.accesses
        if access.constraint
        for index in indexes
        if ranking.guess(index, access)
    )


def _on_written_tables(plan: Plan, indexes: IndexSet) -> IndexSet:
    """A write maintains every index on its table, whether or not its plan shows them."""
    written = {node.relation for node in plan.nodes if node.node_type == "ModifyTable"}
    return frozenset(index for index in indexes if index.table.name in written)

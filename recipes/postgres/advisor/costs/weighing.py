"""Sets what each chosen index costs against what it saves."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import psycopg

from recipes.postgres.advisor.advice import AdvisedIndex, Candidate, QueryAdvice, WriteCost
from recipes.postgres.advisor.analysis.catalog import Catalog
from recipes.postgres.advisor.costs.long_values import long_value_warning
from recipes.postgres.advisor.costs.writes import write_cost, writes_to
from recipes.postgres.advisor.measure.experiments import Experiments
from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.session import Session, workload_path
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.advisor.values.guessed_indexes import guess_warning
from recipes.postgres.plans.units import duration
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.index import Index
from recipes.postgres.sql.writes import Write, writes_of

# A cost to writes under this share of the time of an index's queries is lost in their noise.
NEGLIGIBLE = 0.02
SHORT_OF_TIME_S = 4


def _total_ms(state: QueryState) -> float:
    return state.query.total_ms or state.query.calls * (state.base.ms or 0)


@dataclass
class Weighing:
    session: Session  # one that can't see the trial indexes
    catalog: Catalog
    states: Sequence[QueryState]
    _costs: dict[Index, WriteCost | None] = field(default_factory=dict)
    _cautions: dict[Index, list[str]] = field(default_factory=dict)
    _refused: dict[Index, str] = field(default_factory=dict)
    _notes: dict[str, str] = field(default_factory=dict)  # by the query that lost an index

    async def worthwhile(
        self, experiments: Experiments, chosen: IndexSet, budget: int, deadline: float
    ) -> IndexSet:
        """`chosen`, less each index that adds more to the workload's writes than it saves."""
        pending = sorted(chosen, key=str)
        while pending:
            await self._measure(index := pending.pop(), deadline)
            cost = self._costs[index]
            users = self._users(index, chosen)
            totals = [_total_ms(state) for state in users]
            if not (cost and cost.workload_ms and all(totals)):
                continue
            saved, others = self._saving(index, users)
            others -= chosen
            if cost.workload_ms <= max(saved, NEGLIGIBLE * sum(totals)):
                continue
            why = (
                f"It adds {duration(cost.workload_ms)} to the workload's writes, and saves "
                f"its queries only {duration(max(saved, 0))}"
                f"{' more than other indexes do' if others else ''}."
            )
            rest = chosen - {index} | others
            fits = sum(experiments.trials.sizes[each] for each in rest) <= budget
            if fits and await self._is_harmless(experiments, rest):
                self._refused[index] = why
                note = f"An index on {index} would help, but was left out. {why}"
                self._notes |= {state.query.id: note for state in users}
                pending += sorted(rest - chosen, key=str)
                chosen = rest
            else:
                self._cautions[index].append(why)
        return chosen

    async def _measure(self, index: Index, deadline: float) -> None:
        session, table = self.session, self.catalog.tables[index.table]
        cautions = self._cautions[index] = []
        self._costs[index] = None
        try:
            async with session.guarded(**workload_path(state.query for state in self.states)):
                cautions += filter(None, [await long_value_warning(session, index)])
                if session.options.estimate:
                    return
                if (left := deadline - time.monotonic()) < 0:
                    cautions.append("The time ran out before its cost to writes was measured.")
                    return
                writes = writes_to(table, self._writes())
                self._costs[index] = await write_cost(
                    session, table, index, writes, quick=left < SHORT_OF_TIME_S
                )
        except psycopg.Error as error:
            if session.connection.broken:
                raise
            cautions.append(f"Its cost to writes could not be measured: {reason(error)}.")

    def _writes(self) -> Sequence[Write]:
        if traffic := self.session.options.traffic:
            return traffic.writes
        queries = [state.query for state in self.states if state.query.writes]
        return [write for query in queries for write in writes_of(query.sql, query.calls)]

    def _users(self, index: Index, chosen: IndexSet) -> dict[QueryState, Outcome]:
        outcomes = {state: state.outcome_with(chosen) for state in self.states}
        return {state: each for state, each in outcomes.items() if each and index in each.reads}

    def _saving(self, index: Index, users: Mapping[QueryState, Outcome]) -> tuple[float, IndexSet]:
        """Over all calls, against the best plans known without it; and the indexes of those."""
        saved, others = 0.0, frozenset[Index]()
        for state, outcome in users.items():
            without = min(self._plans_without(index, state), key=state.ratio)
            saved += _total_ms(state) * (state.ratio(without) - state.ratio(outcome))
            others |= without.reads
        return saved, others

    def _plans_without(self, index: Index, state: QueryState) -> list[Outcome]:
        excluded = {index, *self._refused}
        timed = (each for each in state.outcomes.values() if each.runs and state.helped_by(each))
        return [state.base, *(each for each in timed if excluded.isdisjoint(each.reads))]

    async def _is_harmless(self, experiments: Experiments, indexes: IndexSet) -> bool:
        states = [state for state in self.states if not state.failure]
        with contextlib.suppress(OutOfTime):
            outcomes = list(zip(states, await experiments.observe(indexes, states), strict=True))
            changed = [(s, o) for s, o in outcomes if o is not s.base]
            for state, outcome in changed:
                if state.runnable and not outcome.settled:
                    await experiments.time(state, outcome, indexes)
                    await experiments.settle(indexes, state, outcome)
            for state in states:
                if await experiments.slowed_variant(indexes, state):
                    return False
            return all(o.settled and not s.slowed_by(o) for s, o in changed)
        return False

    def with_costs(self, advised: Mapping[Index, AdvisedIndex]) -> dict[Index, AdvisedIndex]:
        return {
            index: replace(
                each,
                write_cost=self._costs.get(index),
                caution=" ".join([*self._guess(index, each), *self._cautions.get(index, ())]),
            )
            for index, each in advised.items()
        }

    def guess_warnings(self, advised: Mapping[Index, AdvisedIndex]) -> list[str]:
        """For the top of the report, since the headline counts these indexes' savings."""
        return [
            f"The saving by {each.name} rests on a guessed value. Check it before you apply it."
            for index, each in advised.items()
            if self._guess(index, each)
        ]

    def _guess(self, index: Index, advised: AdvisedIndex) -> list[str]:
        users = (state.query for state in self.states if state.query.id in advised.helps)
        return [warning] if (warning := guess_warning(index, users)) else []

    def with_note(self, query: QueryAdvice) -> QueryAdvice:
        return (
            query if query.indexes else replace(query, note=self._notes.get(query.id, query.note))
        )

    def with_refusals(self, rejected: Sequence[Candidate]) -> tuple[Candidate, ...]:
        refused = {(index.table.schema, str(index)): index for index in self._refused}
        return tuple(
            replace(each, verdict=self._refused[index], write_cost=self._costs[index])
            if (index := refused.get((each.schema, each.summary)))
            else each
            for each in rejected
        )

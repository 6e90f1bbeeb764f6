"""Choose a set, validate it by timing, and choose again.

Only a set that has passed is ever advised, so the search can be cut off at any moment.
"""

import asyncio
import contextlib
from collections.abc import Sequence

from recipes.postgres.advisor.analysis.catalog import Table
from recipes.postgres.advisor.analysis.ranking import Proposal
from recipes.postgres.advisor.measure.query_state import FAR_SLOWER, IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.advisor.search.search import Search
from recipes.postgres.advisor.search.selection import Model
from recipes.postgres.sql.index import Index

# The shares of the time by which each stage ends.
BUILT, COMBINED, TIMED, CHOSEN = 0.3, 0.34, 0.42, 0.56
REBUILT, VARIED, RETIMED, RECHOSEN, VALIDATED = 0.64, 0.66, 0.7, 0.83, 0.97
# The benefit that an index must bring, in the units of selection.benefit.
PRICE = 0.1
PRICE_OF_A_TABLES_SIZE = 0.3
PRICE_OF_A_COPY = 0.3  # of every column, for a SELECT *: each update would have to touch it
PRICE_OF_A_NAMED_VALUE = 0.12  # the same index with that column as a key serves every value
VALUE_TOLERANCE = 0.15
SUSPECT_RATIO = 1.15
LAST_CHOICE = 0.91
MAX_ROUNDS = 60
ROUNDS_PER_VALIDATION = 4
MAX_REFINEMENTS = 30


def _is_a_copy(index: Index, table: Table) -> bool:
    return len(index.include) > 1 and not index.where and index.stored >= table.columns.keys()


class Validation:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._experiments, self._states = search.experiments, search.states
        self._schedule, self._report = search.schedule, search.report
        self._passed: list[IndexSet] = [frozenset()]
        self._briefly_timed: list[IndexSet] = [frozenset()]
        self._fix_attempted: set[Outcome] = set()
        self.cut_short = False

    async def run(self, proposals: Sequence[Proposal]) -> IndexSet:
        search, schedule = self._search, self._schedule
        with contextlib.suppress(OutOfTime):
            for done, proposal in enumerate(proposals):
                search.stage = 0.45 * done / len(proposals)
                await search.try_each([proposal], BUILT)
            self.cut_short = schedule.past(BUILT) and len(search.tried) < len(proposals) / 2
            await search.combine(COMBINED)
            search.stage = 0.5
            await search.time_plans(TIMED)
            search.stage = 0.6
            await self._choose(CHOSEN)
            if not self._best():
                await self._salvage()
            search.stage = 0.7
            if search.tried and not schedule.past(REBUILT):
                await self._refine(self._best())
            search.stage = 0.9
            for until in (RECHOSEN, LAST_CHOICE):
                if not schedule.past(until):
                    await self._choose(until)
                await self._salvage()
        self.cut_short |= schedule.past(VALIDATED)
        return self._best()

    async def _refine(self, chosen: IndexSet) -> None:
        search = self._search
        proposals = await search.refinements(chosen, REBUILT)
        most = min(MAX_REFINEMENTS, 3 * len(self._states))
        await search.try_each(proposals[:most], REBUILT, chosen)
        search.stage = 0.8
        for state in self._states:
            await search.vary(state, state.relevant(chosen), VARIED)
        await search.time_plans(RETIMED)

    def _model(self) -> Model:
        accesses = [access for state in self._states for access in state.accesses]
        named = {each.sql for access in accesses for each in access.filters if each.names_a_value}
        tables = {access.table.name: access.table for access in accesses}
        sizes = self._experiments.trials.sizes
        prices = {
            index: PRICE
            + PRICE_OF_A_TABLES_SIZE * sizes[index] / max(tables[index.table].size_bytes, 1)
            + (PRICE_OF_A_COPY if _is_a_copy(index, tables[index.table]) else 0)
            + (PRICE_OF_A_NAMED_VALUE if named.intersection(index.where) else 0)
            for index in (proposal.index for proposal in self._search.tried)
        }
        return Model(self._states, sizes, prices, self._search.budget)

    def _best(self) -> IndexSet:
        harmless = [each for each in self._passed if not self._harmed(each)]
        return max(harmless, key=self._model().value)

    async def _choose(self, until: float) -> None:
        """Choose and validate until the best set is one that has passed."""
        chosen = self._best()
        for round in range(1, MAX_ROUNDS):
            self._report("Choosing for the workload as a whole")
            model = self._model()
            chosen = await asyncio.to_thread(model.choose, chosen, self._schedule.seconds / 400)
            if chosen in self._passed and not self._harmed(chosen):
                return
            self._briefly_timed.append(chosen)
            await self._time_briefly(chosen)
            as_predicted = self._model().value(chosen) > model.value(chosen) - VALUE_TOLERANCE
            # Only validation finds a slight slowdown, and time must be left to avoid it.
            if as_predicted or round % ROUNDS_PER_VALIDATION == 0:
                chosen = (
                    chosen if as_predicted else max(self._briefly_timed, key=self._model().value)
                )
                if not await self._validate(chosen):
                    self._passed.append(chosen)
            if self._schedule.past(until):
                break
            await self._fix_slowdowns(chosen, until - 0.04)

    async def _salvage(self) -> None:
        """Validate the most promising set that has not passed, dropping indexes if need be."""
        model = self._model()
        promising = max(self._briefly_timed, key=model.value_if_fixed)
        if model.value_if_fixed(promising) > model.value(self._best()):
            self._briefly_timed = [each for each in self._briefly_timed if each != promising] or [
                frozenset()
            ]
            self._passed.append(await self._drop_harmful(promising))

    async def _time_briefly(self, indexes: IndexSet) -> None:
        """Time each query's plan briefly, which costs far less than a validation."""
        outcomes = await self._experiments.observe(indexes, self._states)
        pairs = zip(self._states, outcomes, strict=True)
        for state, outcome in sorted(pairs, key=lambda pair: not pair[0].had_slower_plan):
            if not self._schedule.past(VALIDATED):
                await self._experiments.time(state, outcome, indexes)
                if not outcome.settled and SUSPECT_RATIO < state.ratio(outcome) < FAR_SLOWER:
                    await self._experiments.settle(
                        indexes, state, outcome, self._schedule.at(VALIDATED)
                    )
            if state.slowed_by(outcome):
                return

    async def _fix_slowdowns(self, indexes: IndexSet, until: float) -> None:
        for state in self._states:
            outcome = state.outcome_with(indexes)
            if not outcome or outcome in self._fix_attempted:
                continue
            if state.slowed_by(outcome) or state.ratio(outcome) > SUSPECT_RATIO:
                self._fix_attempted.add(outcome)
                await self._search.try_covering(state, indexes, until)

    def _harmed(self, indexes: IndexSet) -> list[QueryState]:
        """The queries that are slower with this set, or not known not to be."""
        return [
            state
            for state in self._states
            if not (outcome := state.outcome_with(indexes))
            or (outcome is not state.base and (state.slowed_by(outcome) or not outcome.settled))
        ]

    async def _validate(self, indexes: IndexSet) -> list[QueryState]:
        """Time the changed plans, the likeliest to fail first. Return the slowed queries."""
        outcomes = await self._experiments.observe(indexes, self._states)
        pairs = sorted(zip(self._states, outcomes, strict=True), key=lambda p: -p[0].ratio(p[1]))
        deadline = self._schedule.at(VALIDATED)
        for state, outcome in pairs:
            if not (outcome.settled or outcome is state.base):
                self._report(f"Proving the chosen indexes on {state.query.id}")
                await self._experiments.settle(indexes, state, outcome, deadline)
            if state.slowed_by(outcome):
                return [state]
        for state in self._states if not self._harmed(indexes) else ():
            self._report("Checking the chosen indexes with parallel workers and JIT")
            await self._experiments.check_as_configured(indexes, state, deadline)
        return self._harmed(indexes)

    async def _drop_harmful(self, indexes: IndexSet) -> IndexSet:
        """Drop the least useful index of a slowed query, until no query is slowed."""
        while indexes and (harmed := await self._validate(indexes)):
            present = harmed[0].relevant(indexes)
            outcome = harmed[0].seen.get(present)
            suspects = sorted((outcome and outcome.uses) or present, key=str)
            options = [indexes - {each} for each in suspects]
            for option in options if self._experiments.trials.switches_freely else ():
                await self._experiments.observe(option, harmed[:1])
            indexes = max(options, key=self._model().value)
        outcomes = await self._experiments.observe(indexes, self._states)
        needed = frozenset(index for outcome in outcomes for index in outcome.uses)
        return indexes if needed == indexes else await self._drop_harmful(needed)

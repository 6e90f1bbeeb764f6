"""Choose a set, validate it by timing, and choose again.

Only a set that has passed is ever advised, so the search can be cut off at any moment.
"""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence

from recipes.postgres.advisor.measure.query_state import (
    FAR_SLOWER,
    LIKELY_SLOWER,
    IndexSet,
    Outcome,
    QueryState,
)
from recipes.postgres.advisor.search.prices import prices_of
from recipes.postgres.advisor.search.search import Search
from recipes.postgres.advisor.search.selection import Model
from recipes.postgres.sql.index import Index, Key, TableName

MIN_CHOICES, MAX_CHOICES = 3, 30  # after the first, most plans have been timed already
LAST_CHOICE = 0.92  # of the time
CHOOSING_S = 0.3
FIXING_S = 2
# Of the value for each query: a smaller gain is not worth a validation, except as the last.
WORTH_PROVING = 0.015
WORTH_REPAIRING = 0.06  # the same, for a set that needs indexes dropped
LARGE_GAIN = 0.15  # the same, for one that is pursued past the deadline
PERSISTING_SHARE = 0.25  # of the time that is left
WORTH_A_BULKY_FIX = 2  # of value, lost by dropping the least useful index of a slower plan
BLAME = 0.4  # of value, for each slower plan that an index was in: its like may cause another
SURPRISE = 0.7  # of value, lost where the planner chose otherwise than predicted
AS_PREDICTED = 0.01
FIRST_PROOF_SHARE, LATER_PROOF_SHARE = 0.4, 0.9  # of the time that is left
# For each query, the gain that the search expects from all of the time that is left.
VALUE_OF_TIME_AT_FIRST, VALUE_OF_TIME_LATER = 0.3, 0.1
CHOOSING_AGAIN_SHARE = 0.1
MIN_TIME_LEFT_S = 0.5


def _first_key(index: Index) -> tuple[TableName, Key]:
    return index.table, index.keys[0]


class Validation:
    def __init__(self, search: Search, seconds_left: Callable[[], float]) -> None:
        self._search, self._seconds_left = search, seconds_left
        self._experiments, self._states = search.experiments, search.states
        self._report = search.report
        self._passed: list[IndexSet] = [frozenset()]
        self._briefly_timed: list[IndexSet] = []
        self._value_of_a_second = 0.0
        self._fix_attempted: set[Outcome] = set()

    def model(self, blamed: Sequence[Index] = ()) -> Model:
        """An index costs more for each of `blamed` that starts with the same key."""
        sizes = self._experiments.trials.sizes
        prices = prices_of((each.index for each in self._search.tried), sizes, self._states)
        blame = Counter(map(_first_key, blamed))
        prices = {each: price + BLAME * blame[_first_key(each)] for each, price in prices.items()}
        return Model(self._states, sizes, prices, self._search.budget, self._value_of_a_second)

    def best(self, model: Model | None = None) -> IndexSet:
        harmless = [each for each in self._passed if not self._harmed(each)]
        return max(harmless, key=(model or self.model()).value)

    async def improve(self, deadline: float, *, last: bool = False) -> None:
        """Choose and time sets until the deadline, and validate the best of them."""
        least_gain = 1e-3 if last else WORTH_PROVING * len(self._states)
        latest = time.monotonic() + PERSISTING_SHARE * self._search.schedule.left()
        chosen = self.best()
        blamed: list[Index] = []
        for attempt in range(1, MAX_CHOICES):
            if attempt > 1 and self._search.schedule.past(LAST_CHOICE):
                break
            self._report("Choosing for the workload as a whole")
            chosen = await self._choose(chosen, blamed, deadline)
            model = self.model()
            predicted, proved = model.value_if_fixed(chosen), self.best(model)
            if chosen == proved or (proved and predicted <= model.value(proved) + least_gain):
                return
            self._briefly_timed.append(chosen)
            for state in await self._time_briefly(chosen):
                blamed += state.seen[state.relevant(chosen)].uses - proved
            model = self.model()
            as_predicted = model.value(chosen) > predicted - AS_PREDICTED * len(self._states)
            if as_predicted and not await self._validate(chosen):
                self._passed.append(chosen)
                return
            tried = len(self._search.tried)
            if not last:
                await self._fix_slowdowns(chosen, max(deadline, time.monotonic() + FIXING_S))
            has_new_fix = len(self._search.tried) > tried
            is_large = predicted - model.value(proved) > LARGE_GAIN * len(self._states)
            is_late = time.monotonic() > (max(deadline, latest) if is_large else deadline)
            if attempt >= MIN_CHOICES and is_late and not has_new_fix:
                break
        await self._salvage(least_gain if last else WORTH_REPAIRING * len(self._states))

    async def _choose(self, start: IndexSet, blamed: Sequence[Index], deadline: float) -> IndexSet:
        """The best set that there is time to prove. Each choice is planned, and none is timed."""
        left = max(self._seconds_left(), MIN_TIME_LEFT_S)
        is_first = not self.best()
        share = FIRST_PROOF_SHARE if is_first else LATER_PROOF_SHARE
        value_of_time = VALUE_OF_TIME_AT_FIRST if is_first else VALUE_OF_TIME_LATER
        allowed = share * max(self._search.schedule.left(), MIN_TIME_LEFT_S)
        self._value_of_a_second = value_of_time * len(self._states) / left
        deadline = max(deadline, time.monotonic() + CHOOSING_AGAIN_SHARE * left)
        chosen = start
        while True:
            model = self.model(blamed)
            chosen = await asyncio.to_thread(model.choose, chosen, CHOOSING_S)
            if not self._experiments.trials.switches_freely:
                return chosen
            outcomes = await self._experiments.observe(chosen, self._states)
            is_surprise = self.model(blamed).value(chosen) < model.value(chosen) - SURPRISE
            if is_surprise and time.monotonic() < deadline:
                continue
            if sum(map(QueryState.seconds_to_prove, self._states, outcomes)) <= allowed:
                return chosen
            self._value_of_a_second *= 1.5

    async def _salvage(self, least_gain: float) -> None:
        """Validate the most promising set that has not passed, dropping indexes if need be."""
        model = self.model()
        proved = self.best(model)
        promising = max(self._briefly_timed, key=model.value_if_fixed, default=proved)
        least = model.value(proved) + least_gain if proved else 0
        if model.value_if_fixed(promising) > least:
            self._briefly_timed = [each for each in self._briefly_timed if each != promising]
            self._passed.append(await self._repair(promising, least))

    async def _time_briefly(self, indexes: IndexSet) -> list[QueryState]:
        """Time each plan briefly, which costs far less than a validation, until one is slower."""
        outcomes = await self._experiments.observe(indexes, self._states)
        pairs = zip(self._states, outcomes, strict=True)
        for state, outcome in sorted(pairs, key=lambda pair: not pair[0].had_slower_plan):
            await self._experiments.time(state, outcome, indexes)
            if state.suspect_filter()(outcome):
                return [state]
            if not outcome.settled and LIKELY_SLOWER < state.ratio(outcome) < FAR_SLOWER:
                await self._experiments.settle(indexes, state, outcome)
            if state.slowed_by(outcome):
                return [state]
        return []

    async def _fix_slowdowns(self, indexes: IndexSet, deadline: float) -> None:
        for state in self._states:
            outcome = state.outcome_with(indexes)
            if not outcome or outcome in self._fix_attempted:
                continue
            if state.slowed_by(outcome) or state.ratio(outcome) > LIKELY_SLOWER:
                self._fix_attempted.add(outcome)
                value = self.model().value_if_fixed
                kept = max((value(indexes - {each}) for each in outcome.uses), default=math.inf)
                much = value(indexes) - kept > WORTH_A_BULKY_FIX
                await self._search.try_fixes(state, indexes, deadline, bulky=much)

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
        for state, outcome in pairs:
            if not (outcome.settled or outcome is state.base):
                self._report(f"Proving the chosen indexes on {state.name}")
                await self._experiments.settle(indexes, state, outcome)
            if state.slowed_by(outcome):
                return [state]
        for state, _ in pairs:
            if state.query.variants:
                self._report(f"Checking the chosen indexes on other values for {state.name}")
            if variant := await self._experiments.slowed_variant(indexes, state):
                await self._admit(variant)
                return await self._validate(indexes)
        for state, _ in pairs:
            self._report("Checking the chosen indexes with parallel workers and JIT")
            await self._experiments.check_as_configured(indexes, state)
            if state.seen[state.relevant(indexes)].harm:
                return [state]
        return self._harmed(indexes)

    async def _admit(self, variant: QueryState) -> None:
        for indexes in self._passed:  # each of which was checked on it
            variant.seen.setdefault(variant.relevant(indexes), variant.base)
        await self._search.admit(variant, time.monotonic() + FIXING_S)

    async def _repair(self, indexes: IndexSet, least_value: float) -> IndexSet:
        """Drop one index at a time, until no query is slowed. Give up under `least_value`."""
        while indexes and (
            harmed := await self._time_briefly(indexes) or await self._validate(indexes)
        ):
            indexes = await self._without_culprit(indexes, harmed[0])
            if least_value and self.model().value_if_fixed(indexes) <= least_value:
                return frozenset()
        outcomes = await self._experiments.observe(indexes, self._states)
        needed = frozenset(index for outcome in outcomes for index in outcome.uses)
        return indexes if needed == indexes else await self._repair(needed, least_value)

    async def _without_culprit(self, indexes: IndexSet, slowed: QueryState) -> IndexSet:
        """Without the one of the slowed query's indexes that is least missed."""
        present = slowed.relevant(indexes)
        outcome = slowed.seen.get(present)
        suspects = sorted((outcome and outcome.uses) or present, key=str)
        options = [indexes - {each} for each in suspects]
        for option in options if self._experiments.trials.switches_freely else ():
            await self._experiments.observe(option, [slowed])
        return max(options, key=self.model().value_if_fixed)

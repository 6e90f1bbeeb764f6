"""Finding which plans the candidates give each query, and how long those take."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from recipes.postgres.advisor.analysis import candidates, ranking
from recipes.postgres.advisor.analysis.access import Access, update_costs
from recipes.postgres.advisor.analysis.ranking import Proposal
from recipes.postgres.advisor.measure.experiments import Experiments
from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.time_budget import TimeBudget
from recipes.postgres.sql.index import Index

DISK_FACTOR = 8  # trial indexes kept at one time, as a multiple of the tables' size
MIN_DISK_BYTES = 64 * 2**20
MAX_ALTERNATIVES = 8
MIN_REFINED_MS = 0.5


@dataclass
class Search:
    experiments: Experiments
    states: Sequence[QueryState]
    budget: int  # bytes
    schedule: TimeBudget
    on_progress: Callable[[str, float], None]
    stage: float = 0  # a rough share of the work, for a search that needs little of its time

    def __post_init__(self) -> None:
        self._trials = self.experiments.trials
        self._owners = {access: each for each in self.states for access in each.accesses}
        tables = {access.table for access in self._owners}
        self._disk_limit = MIN_DISK_BYTES + DISK_FACTOR * sum(table.size_bytes for table in tables)
        self.tried: list[Proposal] = []

    def report(self, message: str) -> None:
        self.on_progress(message, max(self.stage, self.schedule.used))

    def _is_new(self, index: Index) -> bool:
        return index not in self._trials.sizes and not self._trials.cannot_build(index)

    async def try_each(
        self, proposals: Iterable[Proposal], until: float, beside: IndexSet = frozenset()
    ) -> None:
        """Try each by itself, and in place of the indexes on its table among `beside`."""
        for proposal in proposals:
            full = (
                self._trials.switches_freely and sum(self._trials.sizes.values()) > self._disk_limit
            )
            if full or (self.tried and self.schedule.past(until)):
                return
            if self._is_new(proposal.index) and proposal.size_bytes < 2 * self.budget:
                self.report(f"Trying {proposal.index}")
                await self._try(proposal, beside)

    async def _try(self, proposal: Proposal, beside: IndexSet) -> None:
        index, switches = proposal.index, self._trials.switches_freely
        first = frozenset([index]) if switches else beside | {index}
        if index not in await self._trials.use(first) or self._trials.sizes[index] > self.budget:
            return
        self.tried.append(proposal)
        for state in dict.fromkeys(self._owners[access] for access in proposal.serves):
            (outcome,) = await self.experiments.observe(first, [state])
            if not switches and not _far_slower(state, outcome):
                await self.experiments.time(state, outcome)
            elif switches and beside:
                alternatives = {each for each in beside if each.table == index.table}
                for option in (beside | {index}, beside - alternatives | {index}):
                    await self.experiments.observe(option, [state])

    def _serving(self, access: Access) -> list[Proposal]:
        found = (each for each in self.tried if access in each.serves)
        return sorted(found, key=lambda each: each.serves[access])

    async def combine(self, until: float) -> None:
        """Some plans need several indexes at once: both sides of a join, every arm of an OR."""
        for state in self.states:
            choices = [found for access in state.accesses if (found := self._serving(access))]
            if len(choices) < 2 or self.schedule.past(until):
                continue
            self.report(f"Combining indexes for {state.query.id}")
            fastest = {found[0].index for found in choices}
            smallest = {min(found, key=lambda each: each.size_bytes).index for found in choices}
            sets = [fastest, smallest]
            if self._trials.switches_freely:
                sets.append({each.index for found in choices for each in found})
            for indexes in sets:
                (outcome,) = await self.experiments.observe(indexes, [state])
                if not self._trials.switches_freely:
                    await self.experiments.time(state, outcome)
        for state in self.states:
            cheapest = min(state.outcomes.values(), key=lambda each: each.cost)
            if len(cheapest.uses) > 1:
                await self.vary(state, cheapest.uses, until)

    async def vary(self, state: QueryState, indexes: IndexSet, until: float) -> None:
        """Plan the query with one index fewer, one more, or one exchanged."""
        if not self._trials.switches_freely or self.schedule.past(until):
            return
        (outcome,) = await self.experiments.observe(indexes, [state])
        others = (
            each.index for a in state.accesses for each in self._serving(a)[:MAX_ALTERNATIVES]
        )
        sets = [indexes - {index} for index in outcome.uses]
        for new in dict.fromkeys(others):
            alternatives = {old for old in outcome.uses if old.table == new.table}
            sets += [indexes - {old} | {new} for old in alternatives] or [indexes | {new}]
        for option in sets:
            if self.schedule.past(until):
                return
            await self.experiments.observe(option, [state])

    async def time_plans(self, until: float) -> None:
        """Time each query's cheapest plans first, so that slower ones can be stopped early."""
        queue = [
            (place, state, outcome)
            for state in self.states
            if state.runnable and self._trials.switches_freely
            for place, outcome in enumerate(_untimed(state))
        ]
        spent = dict.fromkeys(self.states, 0.0)
        fair = 2 * self.schedule.left(until) / max(len({each[1] for each in queue}), 1)
        for place, state, outcome in sorted(queue, key=lambda each: each[0]):
            if self.schedule.past(until):
                return
            allowance = min(fair, 1 + 4 * (state.base.ms or 0) / 1000)
            if place and (spent[state] > allowance or _far_slower(state, outcome)):
                continue
            self.report(f"Timing plans for {state.query.id}")
            began = time.monotonic()
            await self.experiments.time(state, outcome)
            spent[state] += time.monotonic() - began

    async def refinements(self, chosen: IndexSet, until: float) -> list[Proposal]:
        """New candidates, from where each query's time goes once it has the chosen indexes."""
        costs, derived = [], []
        outcomes = await self.experiments.observe(chosen, self.states)
        for state, outcome in zip(self.states, outcomes, strict=True):
            ms = (state.base.ms or 0) * state.ratio(outcome)
            if ms < MIN_REFINED_MS or self.schedule.past(until):
                continue
            if outcome is not state.base:
                self.report(f"Looking at what {state.query.id} still spends its time on")
                if not (plan := await self.experiments.profile(chosen, state)):
                    continue
                update_costs(state.accesses, plan)
            costs.append(ranking.QueryCost(state.accesses, ms))
            heavy = [access for access in state.accesses if access.ms > ms / 5]
            derived += _covering(outcome.uses, heavy)
        derived += self._smaller_alternatives(chosen)
        fresh = ranking.rank(costs, self.budget, self._is_new, self._owners)
        from_chosen = [
            ranking.proposal_for(index, self._owners) for index in dict.fromkeys(derived)
        ]
        from_chosen = [each for each in from_chosen if each.serves and self._is_new(each.index)]
        places = {id(each): at for group in (from_chosen, fresh) for at, each in enumerate(group)}
        return sorted(from_chosen + fresh, key=lambda each: places[id(each)])

    def _smaller_alternatives(self, chosen: IndexSet) -> list[Index]:
        """Narrower forms of the large ones, and single indexes that could replace two."""
        tables = {access.table.name: access.table for access in self._owners}
        large = sorted(chosen, key=lambda each: (-self._trials.sizes[each], str(each)))
        large = [each for each in large if self._trials.sizes[each] > self.budget / 15]
        found = candidates.shared(sorted(chosen, key=str), tables.values())
        found += [narrow for index in large for narrow in candidates.narrower(index)]
        return [index for index in found if not tables[index.table].has(index)]

    async def try_covering(self, state: QueryState, indexes: IndexSet, until: float) -> None:
        """Try covering forms of the indexes, as a slowdown mostly comes from heap fetches."""
        outcome = state.outcome_with(indexes)
        wider = _covering(outcome.uses, state.accesses) if outcome else []
        await self.try_each([ranking.proposal_for(each, self._owners) for each in wider], until)
        await self.vary(state, state.relevant(indexes), until)


def _covering(indexes: IndexSet, accesses: Sequence[Access]) -> list[Index]:
    return [
        wider
        for index in sorted(indexes, key=str)
        for access in accesses
        if ranking.guess(index, access) and (wider := candidates.covering(index, access))
    ]


def _untimed(state: QueryState) -> list[Outcome]:
    waiting = (each for each in state.outcomes.values() if each.ms is None and not each.settled)
    return sorted(waiting, key=lambda each: each.cost)


def _far_slower(state: QueryState, outcome: Outcome) -> bool:
    """Whether a slow plan is estimated to be far worse than the query's best."""
    slow = state.ratio(outcome) * (state.base.ms or 0) > 300
    return slow and state.ratio(outcome) > 20 * state.ratio(state.best)

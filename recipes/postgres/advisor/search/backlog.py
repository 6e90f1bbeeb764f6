"""The candidates that are yet to be tried, in the order in which to try them."""

import asyncio
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence

from recipes.postgres.advisor.analysis import candidates, ranking
from recipes.postgres.advisor.analysis.access import update_costs
from recipes.postgres.advisor.analysis.ranking import Proposal
from recipes.postgres.advisor.measure.query_state import IndexSet, QueryState
from recipes.postgres.advisor.search.search import Search, covering_forms
from recipes.postgres.sql.index import Index

MIN_REFINED_MS = 0.5
PROMISING_SCORE = 0.3
HEAVY_SHARE = 0.2  # of its query's time
LARGE_SHARE = 1 / 15  # of the budget


def _alternating(queues: Iterable[Iterable[Proposal]]) -> Iterator[Proposal]:
    return filter(None, itertools.chain(*itertools.zip_longest(*queues)))


class Backlog:
    def __init__(self, search: Search, proposals: Sequence[Proposal]) -> None:
        self._search = search
        self._first = list(proposals)  # ranked against the database as it is
        self._fresh: list[Proposal] = []  # ranked against the best set so far
        self._wider: list[Proposal] = []  # forms of that set's indexes
        self._smaller: list[Proposal] = []
        self._refined_for: IndexSet = frozenset()

    def pending(self) -> list[Proposal]:
        """Every other one is from the newest ranking."""
        fresh, *others = (
            filter(self._search.wants, each)
            for each in (self._fresh, self._smaller, self._wider, self._first)
        )
        mixed = _alternating([fresh, _alternating(others)])
        return list({each.index: each for each in mixed}.values())

    def has_unserved_access(self) -> bool:
        """Whether a table's reading could gain much, and no index has been tried for it."""
        served = {access for each in self._search.tried for access in each.serves}
        return any(
            each.score > PROMISING_SCORE and served.isdisjoint(each.serves)
            for each in filter(self._search.wants, self._first)
        )

    async def refine(self, chosen: IndexSet, deadline: float) -> None:
        """Find new candidates, from where each query's time goes once it has the chosen indexes."""
        if chosen == self._refined_for:
            return
        search, self._refined_for = self._search, chosen
        costs, derived = [], []
        outcomes = await search.experiments.observe(chosen, search.states)
        for state, outcome in zip(search.states, outcomes, strict=True):
            ms = (state.base.ms or 0) * state.ratio(outcome)
            if ms >= MIN_REFINED_MS and await self._update_costs(state, chosen, deadline):
                costs.append(ranking.QueryCost(state.accesses, ms, state.weight))
                heavy = [access for access in state.accesses if access.ms > ms * HEAVY_SHARE]
                derived += covering_forms(outcome, heavy)
        accesses = [access for state in search.states for access in state.accesses]
        self._fresh = await asyncio.to_thread(
            ranking.rank, costs, search.budget, deadline, search.is_new, accesses, search.tried
        )
        self._wider, self._smaller = (
            [ranking.proposal_for(index, accesses) for index in group if search.is_new(index)]
            for group in (dict.fromkeys(derived), self._smaller_alternatives(chosen))
        )
        self._wider = [each for each in self._wider if not search.is_bulky(each)]
        self._smaller.sort(key=search.is_bulky)

    async def _update_costs(self, state: QueryState, chosen: IndexSet, deadline: float) -> bool:
        outcome = state.seen[state.relevant(chosen)]
        alike = (each for each in state.outcomes.values() if each.steps == outcome.steps)
        plan = next((each.profile for each in alike if each.profile), None)
        if outcome is state.base or outcome.like_original:
            plan = state.plan
        elif not plan and time.monotonic() < deadline:
            self._search.report(f"Looking at what {state.name} still spends its time on")
            plan = outcome.profile = await self._search.experiments.profile(chosen, state)
        if plan:
            update_costs(state.accesses, plan)
        return plan is not None

    def _smaller_alternatives(self, chosen: IndexSet) -> list[Index]:
        """Narrower forms of the large indexes, and single ones that could replace two."""
        search, sizes = self._search, self._search.experiments.trials.sizes
        tables = {a.table.name: a.table for state in search.states for a in state.accesses}
        ordered = sorted(chosen, key=lambda each: (-sizes[each], str(each)))
        large = [each for each in ordered if sizes[each] > search.budget * LARGE_SHARE]
        found = [narrow for index in large for narrow in candidates.narrower(index)]
        found += candidates.reordered(ordered, tables) + candidates.shared(ordered, tables.values())
        return [index for index in dict.fromkeys(found) if not tables[index.table].has(index)]

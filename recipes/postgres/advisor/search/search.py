"""Finding which plans the candidates give each query, and how long those take."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recipes.postgres.advisor.analysis import candidates, ranking
from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.analysis.ranking import Proposal
from recipes.postgres.advisor.measure.experiments import Experiments
from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.time_budget import TimeBudget
from recipes.postgres.advisor.search.pruning import Pruning
from recipes.postgres.sql.index import Index

DISK_FACTOR = 8  # trial indexes kept at one time, as a multiple of the tables' size
MIN_DISK_BYTES = 64 * 2**20
MAX_ALTERNATIVES = 8
BULKY_BYTES, BULKY_SHARE = 24 * 2**20, 0.2  # the share is of the budget
# How much faster than guessed a plan may be, as a logarithm, if it is like none that was timed.
DOUBT = 1.6
MIN_HOPE = 0.1
QUICK_MS = 3  # a plan this quick is timed, however little is hoped of it


@dataclass
class Search:
    experiments: Experiments
    states: list[QueryState]  # a variant joins them when an index is found to slow it
    budget: int  # bytes
    schedule: TimeBudget
    on_progress: Callable[[str, float], None]
    stage: float = 0  # a rough share of the work, for a search that needs little of its time

    def __post_init__(self) -> None:
        self._trials = self.experiments.trials
        tables = {access.table for state in self.states for access in state.accesses}
        self._disk_limit = MIN_DISK_BYTES + DISK_FACTOR * sum(table.size_bytes for table in tables)
        self._pruning = Pruning(self.experiments.control, self.states)
        self._serving: dict[Access, list[Proposal]] = defaultdict(list)  # the fastest first
        self.tried: list[Proposal] = []
        self._is_combined = self._is_timed = True

    @property
    def has_plans_left(self) -> bool:
        """Whether a stage ran out of time, with plans still to be found or timed."""
        return not (self._is_combined and self._is_timed)

    def plans_known(self) -> int:
        """It grows with each plan that is found, and again when that is timed."""
        return sum(1 + bool(o.ms) for state in self.states for o in state.outcomes.values())

    def report(self, message: str) -> None:
        self.on_progress(message, max(self.stage, self.schedule.used))

    def is_new(self, index: Index) -> bool:
        known = index in self._trials.sizes or index in self._pruning.unused
        return not known and not self._trials.cannot_build(index)

    def wants(self, proposal: Proposal) -> bool:
        if self._keeps_builds and sum(self._trials.sizes.values()) > self._disk_limit:
            return False
        fits = proposal.size_bytes < ranking.OVERSIZE * self.budget
        return bool(proposal.serves) and fits and self.is_new(proposal.index)

    def is_bulky(self, proposal: Proposal) -> bool:
        """Slow to build and hard to fit, so that only its rank is a reason to try it."""
        return proposal.size_bytes > max(BULKY_BYTES, BULKY_SHARE * self.budget)

    @property
    def _keeps_builds(self) -> bool:
        return self._trials.switches_freely and not self._trials.session.options.estimate

    async def try_each(
        self, proposals: Sequence[Proposal], deadline: float, beside: IndexSet = frozenset()
    ) -> None:
        """Try each by itself, and in place of the indexes on its table among `beside`."""
        for proposal in proposals:
            if self.wants(proposal) and await self._pruning.keeps(proposal, proposals, beside):
                self.report(f"Trying {proposal.index}")
                await self._try(proposal, beside)
            if time.monotonic() > deadline:
                return

    async def _try(self, proposal: Proposal, beside: IndexSet) -> None:
        index, switches = proposal.index, self._trials.switches_freely
        first = frozenset([index]) if switches else beside | {index}
        if index not in await self._trials.use(first):
            return
        if self._trials.session.options.estimate:  # hypopg takes equal entries to be stored apart
            self._trials.sizes[index] = proposal.size_bytes
        if self._trials.sizes[index] > self.budget:
            return
        self.tried.append(proposal)
        for access in proposal.serves:
            self._serving[access].append(proposal)
            self._serving[access].sort(key=lambda each: each.serves[access])
        served = [
            each for each in self.states if not proposal.serves.keys().isdisjoint(each.accesses)
        ]
        for state, outcome in zip(
            served, await self.experiments.observe(first, served), strict=True
        ):
            if not switches and not _far_slower(state, outcome):
                await self.experiments.time(state, outcome)
        if switches and beside:
            alternatives = {each for each in beside if each.table == index.table}
            for option in (beside | {index}, beside - alternatives | {index}):
                await self.experiments.observe(option, served)

    async def combine(self, chosen: IndexSet, deadline: float) -> None:
        """Some plans need several indexes at once: both sides of a join, every arm of an OR."""
        switches, self._is_combined = self._trials.switches_freely, True
        for state in self.states:
            choices = [found for access in state.accesses if (found := self._serving[access])]
            if len(choices) < 2:
                continue
            if time.monotonic() > deadline:
                self._is_combined = False
                return
            self.report(f"Combining indexes for {state.name}")
            fastest = {found[0].index for found in choices}
            smallest = {min(found, key=lambda each: each.size_bytes).index for found in choices}
            everything = {each.index for found in choices for each in found}
            for indexes in [fastest, smallest, everything] if switches else [fastest, smallest]:
                (outcome,) = await self.experiments.observe(indexes, [state])
                if not switches:
                    await self.experiments.time(state, outcome)
        for state in self.states:
            cheapest = min(state.outcomes.values(), key=lambda each: each.cost)
            if len(cheapest.uses) > 1:
                await self.vary(state, state.relevant(chosen) or cheapest.uses, deadline)

    async def vary(self, state: QueryState, indexes: IndexSet, deadline: float) -> None:
        """Plan the query with one index fewer, one more, or one exchanged."""
        if not self._trials.switches_freely or time.monotonic() > deadline:
            return
        (outcome,) = await self.experiments.observe(indexes, [state])
        others = (
            each.index for a in state.accesses for each in self._serving[a][:MAX_ALTERNATIVES]
        )
        sets = [indexes - {index} for index in outcome.uses]
        for new in dict.fromkeys(others):
            alternatives = {old for old in outcome.uses if old.table == new.table}
            sets += [indexes - {old} | {new} for old in alternatives] or [indexes | {new}]
        for option in sets:
            if time.monotonic() > deadline:
                return
            await self.experiments.observe(option, [state])

    async def time_plans(self, chosen: IndexSet, deadline: float) -> None:
        """Time first the plans that promise the most gain for each second of timing them."""
        runnable = [each for each in self.states if each.runnable and self._trials.switches_freely]
        timed: set[Outcome] = set()
        queue = {state: self._next_plan(state, chosen, timed) for state in runnable}
        while waiting := [(state, *found) for state, found in queue.items() if found]:
            if time.monotonic() > deadline:
                break
            state, _, outcome = max(waiting, key=lambda each: each[1])
            self.report(f"Timing plans for {state.name}")
            await self.experiments.time(state, outcome)
            timed.add(outcome)
            queue[state] = self._next_plan(state, chosen, timed)
        self._is_timed = not waiting

    def _next_plan(
        self, state: QueryState, chosen: IndexSet, timed: set[Outcome]
    ) -> tuple[float, Outcome] | None:
        """The query's most promising plan that has not been timed, after its priority."""
        known = [each for each in state.outcomes.values() if each.runs and not each.harm]
        # The more of its plans were no faster, the less is expected of another.
        doubt = DOUBT
        if not state.helped_by(state.best):
            doubt /= 1 + sum(bool(each.ms) for each in state.outcomes.values() if each.uses) ** 2
        ranked = []
        for outcome in state.outcomes.values():
            if outcome.ms or outcome.settled or outcome in timed or _far_slower(state, outcome):
                continue
            available = chosen | outcome.uses
            rival = min((state.ratio(each) for each in known if each.uses <= available), default=1)
            ratio = state.ratio(outcome)
            hope = math.log(rival / ratio) + doubt * outcome.distance if outcome.distance else 0
            ms = ratio * (state.base.ms or 0)
            if hope > MIN_HOPE or ms < QUICK_MS:
                extra = sum(self._trials.sizes[each] for each in outcome.uses - chosen)
                effort = (ms + 100) * (1 + 6 * extra / max(self.budget, 1))
                ranked.append((state.weight * max(hope, MIN_HOPE) / effort, outcome))
        return max(ranked, key=lambda each: each[0], default=None)

    async def try_fixes(
        self, state: QueryState, indexes: IndexSet, deadline: float, *, bulky: bool
    ) -> None:
        """For a slowed query, try covering forms: a slowdown mostly comes from heap fetches."""
        outcome = state.outcome_with(indexes)
        accesses = [access for each in self.states for access in each.accesses]
        wider = covering_forms(outcome, state.accesses) if outcome else []
        proposals = (ranking.proposal_for(each, accesses) for each in wider)
        await self.try_each([p for p in proposals if bulky or not self.is_bulky(p)], deadline)
        if built := {each for each in wider if each in self._trials.sizes}:
            replaced = {old for old in indexes for new in built if old.repeats(new)}
            await self.experiments.observe(indexes - replaced | built, [state])
        await self.vary(state, state.relevant(indexes), deadline)

    async def admit(self, variant: QueryState, deadline: float) -> None:
        """Search for a variant too: try on it the indexes that were built, and its own best."""
        self.states.append(variant)
        for each in self.tried:
            each.serves.update(ranking.proposal_for(each.index, variant.accesses).serves)
        for access in variant.accesses:
            serving = (each for each in self.tried if access in each.serves)
            self._serving[access] = sorted(serving, key=lambda each: each.serves[access])
        found = (each for access in variant.accesses for each in self._serving[access])
        for each in found if self._trials.switches_freely else ():
            await self.experiments.observe([each.index], [variant])
        accesses = [access for each in self.states for access in each.accesses]
        cost = ranking.QueryCost(variant.accesses, variant.base.ms or 0)
        own = ranking.rank([cost], self.budget, deadline, self.is_new, accesses)
        await self.try_each(own[:MAX_ALTERNATIVES], deadline)


def covering_forms(outcome: Outcome, accesses: Sequence[Access]) -> list[Index]:
    """Of the indexes in the plan, new or existing: those that would spare visits to the table."""
    found = [
        candidates.covering(index, access)
        for index in sorted(outcome.uses, key=str)
        for access in accesses
        if ranking.guess(index, access)
    ]
    found += [
        candidates.covering_existing(name, access)
        for alias, name in sorted(outcome.fetches)
        for access in accesses
        if alias in access.scans and access.joins
    ]
    return list(dict.fromkeys(filter(None, found)))


def _far_slower(state: QueryState, outcome: Outcome) -> bool:
    """Whether a slow plan is estimated to be far worse than the query's best."""
    slow = state.ratio(outcome) * (state.base.ms or 0) > 300
    return slow and state.ratio(outcome) > 20 * state.ratio(state.best)

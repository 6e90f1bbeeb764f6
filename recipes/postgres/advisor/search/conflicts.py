"""Gains that the best set lacks, often because their indexes would slow another query.

Planning costs far less than building or timing. So many sets near the best one are planned, in
search of one that has the gain and gives the other query a different plan.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from recipes.postgres.advisor.analysis import candidates, ranking
from recipes.postgres.advisor.measure.query_state import SLOWER, IndexSet, Outcome, QueryState
from recipes.postgres.advisor.search.benefit import benefits, value_of_a_ms
from recipes.postgres.advisor.search.search import Search
from recipes.postgres.sql.index import Index

MIN_MISSED_GAIN = 0.4
VALUE_OF_BUDGET = 5  # the gain that the chosen indexes lose, if all of their space is taken
LARGE_SHARE = 0.15  # of the budget
MAX_SORTING_EFFORT = 3
LIKELY = 0.5
PLANS_PER_QUERY = 3
LATER_PLAN = 0.5  # the priority that each of a query's plans keeps, behind the one before


@dataclass(frozen=True)
class MissedGain:
    state: QueryState
    indexes: IndexSet  # that its faster plan uses
    priority: float


def missed_gains(search: Search, chosen: IndexSet) -> list[MissedGain]:
    """The queries' known plans that are far better than those they get, the greatest first."""
    sizes, per_ms = search.experiments.trials.sizes, value_of_a_ms(search.states)
    found = []
    for state in search.states:
        gains = benefits(state, sizes, per_ms)
        now = gains[state.outcome_with(chosen) or state.base]
        net: dict[IndexSet, float] = {}
        for outcome, gain in gains.items():
            extra = outcome.uses - chosen
            share = _size(search, extra) / max(search.budget, 1)
            if extra and (outcome.runs or not outcome.distance or not state.runnable):
                net[extra] = max(gain - now - VALUE_OF_BUDGET * share, net.get(extra, 0))
        best = sorted(net, key=lambda each: -net[each])[:PLANS_PER_QUERY]
        found += [
            MissedGain(state, extra, net[extra] * LATER_PLAN**rank)
            for rank, extra in enumerate(best)
            if net[extra] > MIN_MISSED_GAIN
        ]
    return sorted(found, key=lambda each: -each.priority)


async def plan_around_conflicts(search: Search, chosen: IndexSet, deadline: float) -> None:
    if not search.experiments.trials.switches_freely:
        return
    gains = missed_gains(search, chosen)
    if any(_size(search, chosen | each.indexes) > search.budget for each in gains):
        await _plan_without_large_indexes(search, chosen, deadline)
    for missed in gains:
        if time.monotonic() > deadline:
            return
        search.report(f"Looking for room for the indexes that {missed.state.name} needs")
        indexes = _with(chosen, missed.indexes)
        for state, outcome in await _slowed(search, indexes):
            for culprit in sorted(outcome.uses & missed.indexes, key=str):
                await _try_restricted(search, missed.state, culprit, indexes, deadline)
            await _plan_alternatives(search, state, indexes, deadline, [missed.state])


async def _plan_without_large_indexes(search: Search, chosen: IndexSet, deadline: float) -> None:
    """One may be there only to undo the harm of another, where a smaller one would do."""
    for index in sorted(chosen, key=str):
        if _size(search, [index]) > LARGE_SHARE * search.budget and time.monotonic() < deadline:
            for state, _ in await _slowed(search, chosen - {index}):
                await _plan_alternatives(search, state, chosen - {index}, deadline, [])


async def _slowed(search: Search, indexes: IndexSet) -> list[tuple[QueryState, Outcome]]:
    outcomes = await search.experiments.observe(indexes, search.states)
    return [pair for pair in zip(search.states, outcomes, strict=True) if _is_slower(*pair)]


def _size(search: Search, indexes: Iterable[Index]) -> int:
    return sum(search.experiments.trials.sizes[each] for each in indexes)


async def _try_restricted(
    search: Search, helped: QueryState, culprit: Index, indexes: IndexSet, deadline: float
) -> None:
    """Build forms of the index that only the helped query can use, and time it with each."""
    accesses = [access for state in search.states for access in state.accesses]
    served = [access for access in helped.accesses if ranking.guess(culprit, access)]
    for form in dict.fromkeys(f for each in served for f in candidates.restricted(culprit, each)):
        proposal = ranking.proposal_for(form, accesses)
        if time.monotonic() > deadline:
            return
        is_quick = proposal.serves and ranking.sorting_effort(proposal) < MAX_SORTING_EFFORT
        if is_quick and not search.is_bulky(proposal):
            await search.try_each([proposal], deadline, indexes - {culprit})
        if form in search.experiments.trials.sizes:
            (outcome,) = await search.experiments.observe(indexes - {culprit} | {form}, [helped])
            if form in outcome.uses:
                await search.experiments.time(helped, outcome)


async def _plan_alternatives(
    search: Search, slowed: QueryState, indexes: IndexSet, deadline: float, helped: list[QueryState]
) -> None:
    """Plan the slowed query with sets near this one, and the helped ones where it escapes."""
    for option in _nearby(search, slowed, indexes):
        if time.monotonic() > deadline:
            return
        (outcome,) = await search.experiments.observe(option, [slowed])
        if not _is_slower(slowed, outcome):
            await search.experiments.observe(option, helped)


def _nearby(search: Search, slowed: QueryState, indexes: IndexSet) -> Iterator[IndexSet]:
    """One index fewer, and then one more or one exchanged, the smallest first."""
    used = sorted(slowed.seen[slowed.relevant(indexes)].uses, key=str)
    yield from (indexes - {each} for each in used)
    sizes = search.experiments.trials.sizes
    serving = [each.index for each in search.tried if each.serves.keys() & slowed.accesses]
    for new in sorted(set(serving) - indexes, key=lambda each: (sizes[each], str(each))):
        yield _with(indexes, frozenset([new]))
        yield from (indexes - {old} | {new} for old in used if old.table == new.table)


def _with(indexes: IndexSet, added: IndexSet) -> IndexSet:
    """An index takes the place of any that it repeats, or that repeats it."""
    repeated = {old for old in indexes for new in added if old.repeats(new) or new.repeats(old)}
    return indexes - repeated | added


def _is_slower(state: QueryState, outcome: Outcome) -> bool:
    likely = not (outcome.runs or outcome.settled) and outcome.risk > LIKELY
    return likely or state.slowed_by(outcome) or state.ratio(outcome) > SLOWER

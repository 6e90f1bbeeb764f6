"""For each query that gets no index, the diagnosis of the most promising one that was tried."""

import contextlib
import time

from recipes.postgres.advisor import reasons
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.time_budget import OutOfTime, TimeBudget
from recipes.postgres.advisor.search.search import Search
from recipes.postgres.diagnosis.causes.case import Plans
from recipes.postgres.diagnosis.diagnose import NO_INDEXES, ONLY_INDEXES, TriedIndex, finding_of
from recipes.postgres.diagnosis.measure import Measurement
from recipes.postgres.diagnosis.model import Cause, Verdict
from recipes.postgres.plans.model import Plan
from recipes.postgres.sql.create_index import parse_indexes
from recipes.postgres.sql.index import Index

MIN_S = 2
SHARE_OF_ELAPSED = 0.02


async def findings_for(search: Search, limit: TimeBudget) -> dict[QueryState, str]:
    """The slowest queries first, for as long as a small share of the time lasts."""
    trials, found = search.experiments.trials, {}
    if not trials.switches_freely:
        return {}
    seconds = max(MIN_S, SHARE_OF_ELAPSED * (time.monotonic() - limit.start))
    deadline = min(time.monotonic() + seconds, limit.at(1))
    for state in sorted(search.states, key=lambda each: -(each.base.ms or 0)):
        measured = state.plan and state.plan.execution_time_ms and not state.statement.writes
        if state.variant or not (measured and state.accesses) or state.helped_by(state.best):
            continue
        access = reasons.heaviest(state)
        serving = [each for each in search.tried if access in each.serves]
        if serving and time.monotonic() < deadline:
            index = min(serving, key=lambda each: each.serves[access]).index
            with contextlib.suppress(OutOfTime), trials.session.ignoring_errors():
                if text := await _diagnose(search, state, index, seconds):
                    found[state] = text
    return found


async def _diagnose(search: Search, state: QueryState, index: Index, seconds: float) -> str:
    experiments, alone = search.experiments, frozenset([index])
    trials, session = experiments.trials, experiments.trials.session
    (outcome,) = await experiments.observe(alone, [state])
    ignored = outcome is state.base
    after = state.plan if ignored else await experiments.profile(alone, state)
    if not (state.plan and after):
        return ""
    await trials.use(alone)
    plans: list[Plan] = []
    for settings in ({}, NO_INDEXES, ONLY_INDEXES):
        async with session.guarded(**settings):
            plans.append(await session.plan(state.statement, verbose=True))
    used = {node.index_name for plan in (*plans, after) for node in plan.nodes}
    names = [name for name in used if name and trials.index_named(name) == index]
    tried = TriedIndex(parse_indexes(index.create("trial"))[0], names, trials.sizes[index])
    slower = Verdict.SLOWER if state.slowed_by(outcome) else Verdict.NO_GAIN
    verdict = Verdict.IGNORED if ignored else slower
    measured = Measurement(verdict, state.plan, after, state.base.ms, outcome.ms)
    async with session.guarded(session.allowance(seconds)):
        finding = await finding_of(session.connection, state.query, tried, Plans(*plans), measured)
    if finding.cause in (None, Cause.UNKNOWN, Cause.UNRELATED):
        return ""
    result = "The planner ignores" if ignored else "Nothing is gained by"
    return f"{result} an index on {index}. {finding.text}"

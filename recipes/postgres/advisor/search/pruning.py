"""Dropping candidates that hypopg shows the planner would not use, before any is built."""

import contextlib
import time
from collections.abc import Sequence

import psycopg

from recipes.postgres.advisor.analysis.ranking import Proposal
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.trial_indexes import HypotheticalIndexes


async def prune(
    session: Session, states: Sequence[QueryState], proposals: Sequence[Proposal], seconds: float
) -> list[Proposal]:
    """Those that the planner takes for some query, and those that hypopg can't judge."""
    deadline = time.monotonic() + seconds
    trials = HypotheticalIndexes(session)
    kept = []
    async with session.guarded():
        for each in proposals:
            checkable = each.index.method == "btree" and all(k.is_column for k in each.index.keys)
            if checkable and time.monotonic() < deadline:
                with contextlib.suppress(psycopg.Error):
                    if not await _is_used(trials, each, states, proposals):
                        continue
            kept.append(each)
        await trials.use(())
    return kept


async def _is_used(
    trials: HypotheticalIndexes,
    proposal: Proposal,
    states: Sequence[QueryState],
    proposals: Sequence[Proposal],
) -> bool:
    """Try it alone, and with the best candidate of each access that it does not serve."""
    index = proposal.index
    for state in states:
        if proposal.serves.keys().isdisjoint(state.accesses):
            continue
        others = set()
        for access in state.accesses:
            alternatives = [each for each in proposals if access in each.serves]
            if alternatives and (access.is_arm or access not in proposal.serves):
                others.add(min(alternatives, key=lambda each: each.serves[access]).index)
        for indexes in dict.fromkeys([frozenset([index]), frozenset([index, *others])]):
            if index not in await trials.use(indexes):
                return True
            plan = await trials.session.plan(state.statement)
            if any(trials.index_named(node.index_name) == index for node in plan.nodes):
                return True
    return False

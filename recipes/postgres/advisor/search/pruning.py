"""Sparing the database the builds that hypopg shows to be pointless."""

import contextlib
import time
from collections.abc import Sequence

import psycopg

from recipes.postgres.advisor.analysis.ranking import Prospect
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.trial_indexes import HypotheticalIndexes


async def prune(
    session: Session, subjects: Sequence[QueryState], prospects: Sequence[Prospect], seconds: float
) -> list[Prospect]:
    """Those that the planner takes for some query, and those that hypopg can't judge."""
    deadline = time.monotonic() + seconds
    bench = HypotheticalIndexes(session)
    kept = []
    async with session.guarded():
        for each in prospects:
            doubtful = each.index.method == "btree" and all(k.is_column for k in each.index.keys)
            if doubtful and time.monotonic() < deadline:
                with contextlib.suppress(psycopg.Error):
                    if not await _is_used(bench, each, subjects, prospects):
                        continue
            kept.append(each)
        await bench.use(())
    return kept


async def _is_used(
    bench: HypotheticalIndexes,
    prospect: Prospect,
    subjects: Sequence[QueryState],
    prospects: Sequence[Prospect],
) -> bool:
    """Alone, or with the favourite of each access that it does not serve itself."""
    index = prospect.index
    for subject in subjects:
        if prospect.serves.keys().isdisjoint(subject.accesses):
            continue
        company = set()
        for access in subject.accesses:
            rivals = [each for each in prospects if access in each.serves]
            if rivals and (access.is_arm or access not in prospect.serves):
                company.add(min(rivals, key=lambda each: each.serves[access]).index)
        for indexes in dict.fromkeys([frozenset([index]), frozenset([index, *company])]):
            if index not in await bench.use(indexes):
                return True
            plan = await bench.session.plan(subject.statement)
            if any(bench.index_named(node.index_name) == index for node in plan.nodes):
                return True
    return False

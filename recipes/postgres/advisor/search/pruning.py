"""Passing over candidates that hypopg, where it is installed, shows the planner would not use."""

from collections.abc import Iterator, Sequence

from recipes.postgres.advisor.analysis.ranking import Proposal
from recipes.postgres.advisor.measure.query_state import IndexSet, QueryState
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.trial_indexes import HypotheticalIndexes
from recipes.postgres.sql.index import Index

QUICK_BUILD_ROWS = 20_000  # on a smaller table, building the index takes no longer than asking


class Pruning:
    def __init__(self, session: Session, states: Sequence[QueryState]) -> None:
        self._session, self._states = session, states
        self._available = "hypopg" in session.server.extensions and not session.options.estimate
        self.unused: set[Index] = set()

    async def keeps(self, proposal: Proposal, others: Sequence[Proposal], chosen: IndexSet) -> bool:
        """Whether the planner takes it for some query, or hypopg can't tell."""
        index = proposal.index
        served = [s for s in self._states if not proposal.serves.keys().isdisjoint(s.accesses)]
        plain = index.method == "btree" and all(key.is_column for key in index.keys)
        large = next(iter(proposal.serves)).table.rows > QUICK_BUILD_ROWS
        # A write can't be planned on this connection while the trials hold their locks.
        if not (self._available and plain and large) or any(s.statement.writes for s in served):
            return True
        with self._session.ignoring_errors():
            if not await self._is_used(proposal, served, others, chosen):
                self.unused.add(index)
        return index not in self.unused

    async def _is_used(
        self,
        proposal: Proposal,
        served: Sequence[QueryState],
        others: Sequence[Proposal],
        chosen: IndexSet,
    ) -> bool:
        index, trials = proposal.index, HypotheticalIndexes(self._session)
        async with self._session.guarded():
            try:
                for state in served:
                    for indexes in dict.fromkeys(_contexts(proposal, state, others, chosen)):
                        if index not in await trials.use(indexes):
                            return True
                        plan = await self._session.plan(state.statement)
                        if any(trials.index_named(n.index_name) == index for n in plan.nodes):
                            return True
            finally:
                await trials.use(())
        return False


def _contexts(
    proposal: Proposal, state: QueryState, others: Sequence[Proposal], chosen: IndexSet
) -> Iterator[IndexSet]:
    """Alone, with the chosen indexes of other tables, and with the best of each other access."""
    index = proposal.index
    yield frozenset([index])
    yield frozenset(
        [index, *(each for each in state.relevant(chosen) if each.table != index.table)]
    )
    partners = set()
    for access in state.accesses:
        alternatives = [each for each in others if access in each.serves]
        if alternatives and (access.is_arm or access not in proposal.serves):
            partners.add(min(alternatives, key=lambda each: each.serves[access]).index)
    yield frozenset([index, *partners])

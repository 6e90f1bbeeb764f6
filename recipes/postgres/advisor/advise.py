"""Runs the advisor on a workload, and leaves the database as it was found."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import psycopg

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import (
    Advice,
    AdvisedIndex,
    Options,
    Progress,
    QueryAdvice,
    Review,
)
from recipes.postgres.advisor.analysis import ranking
from recipes.postgres.advisor.analysis.catalog import Catalog, names_in_use
from recipes.postgres.advisor.costs.existing import review
from recipes.postgres.advisor.costs.weighing import Weighing
from recipes.postgres.advisor.explanations import Explanations
from recipes.postgres.advisor.measure.baseline import measure_baseline, query_state
from recipes.postgres.advisor.measure.experiments import Experiments
from recipes.postgres.advisor.measure.query_state import IndexSet, QueryState
from recipes.postgres.advisor.measure.session import (
    Session,
    open_session,
    open_source,
    workload_path,
)
from recipes.postgres.advisor.measure.time_budget import OutOfTime, TimeBudget
from recipes.postgres.advisor.measure.trial_indexes import trial_indexes_for
from recipes.postgres.advisor.partitions import partitions_of
from recipes.postgres.advisor.search.benefit import weigh
from recipes.postgres.advisor.search.findings import findings_for
from recipes.postgres.advisor.search.rounds import Rounds
from recipes.postgres.advisor.search.search import Search
from recipes.postgres.advisor.values.draw import with_drawn_values
from recipes.postgres.server.connection import failure, reason
from recipes.postgres.sql.index import Index
from recipes.postgres.sql.workload import Query

__all__ = ["Advice", "Options", "Progress", "advise"]

DEFAULTS = Options()
STEPS = 100
# Shares of the time limit. Past LAST_BASELINE, the queries that are left are only planned.
BASELINES, LAST_BASELINE, LAST_PLAN, SEARCHED = 0.3, 0.45, 0.55, 0.95
SHORTEST_BASELINE, SHORTEST_BASELINE_S = 0.015, 0.5  # for one query, while there is time
BASELINE_STEPS = 15
MANY_QUERIES = 10
RANKING = 0.15  # of the time that is left
SNAPSHOT_S = 0.5
SNAPSHOT_SHARE = 0.05  # of the time, at most
# Kept back from the search to measure the cost to writes: the lesser of these.
WEIGHING_S, WEIGHING_SHARE = 3, 0.15
SHORTEST_WEIGHING_S = 1  # even if the search ran late


async def advise(
    dsn: str,
    queries: Sequence[Query],
    options: Options = DEFAULTS,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Advice:
    states = [query_state(query, options) for query in queries]
    try:
        async with open_session(dsn, options) as trial, open_session(dsn, options) as control:
            return await _Advisor(trial, control, states, report).run()
    except psycopg.Error as error:
        raise failure(error, options.timeout_s) from error


@dataclass
class _Advisor:
    trial: Session
    control: Session
    states: list[QueryState]
    report: Callable[[Progress], None]

    def __post_init__(self) -> None:
        self._options = self.trial.options
        self._catalog = Catalog()
        self._trials = trial_indexes_for(self.trial)
        self._explanations = Explanations(self.states, self._catalog, self._trials, self._options)
        self._schedule = TimeBudget(self._options.time_limit_s)
        self._weighing = Weighing(self.control, self._catalog, self.states)
        self._review: Review | None = None
        self._read_only = self.control.server.read_only
        self._not_run: dict[str, str] = {}  # why, by query id
        self._done, self._next_snapshot = 0, 0.0

    async def run(self) -> Advice:
        await self._draw_values()
        await self._measure_baselines()
        valid = [state for state in self.states if not state.failure]
        budget = sum(table.size_bytes for table in self._catalog.tables.values())
        if self._options.budget_mb is not None:
            budget = int(self._options.budget_mb * MB)
        self._explanations.budget_bytes = budget
        self._advance("Listing candidates", 0)
        weigh(valid)
        async with self.trial.guarded(**workload_path(each.query for each in valid)):
            proposals = await self._rank_proposals(valid, budget)
            schedule = TimeBudget(self._search_seconds())
            self._trials.seconds_per_build = max(schedule.seconds / 3, 1)
            experiments = Experiments(self._trials, self.control, self._catalog)
            search = Search(experiments, list(valid), budget, schedule, self._advance)
            rounds = Rounds(search, proposals, schedule.start - self._schedule.start)
            chosen = await rounds.run()
            self.trial.deadline = self.control.deadline = self._schedule.at(1)
            if not self._options.baselines:  # a recipe wants only the indexes
                self._advance("Measuring the cost to writes", 0.97)
                deadline = max(self._schedule.at(1), time.monotonic() + SHORTEST_WEIGHING_S)
                chosen = await self._weighing.worthwhile(experiments, chosen, budget, deadline)
            explanations = self._explanations
            explanations.variants = [state for state in search.states if state.variant]
            explanations.cut_short, explanations.unfinished = rounds.cut_short, rounds.unfinished()
            await self._finalize(experiments, valid, chosen)
            if not self._options.baselines:
                self._advance("Finding why the other queries get no index", 0.99)
                explanations.findings = await findings_for(search, self._schedule)
        if not self._options.baselines:
            await self._review_existing(valid, chosen)
        self.report(Progress("Done", STEPS, STEPS))
        warnings = _estimate_warnings(proposals) if self._options.estimate else []
        if self._options.estimate and not self._options.on_copy:
            warnings += _values_warning(self.states)
        if rounds.cut_short or any(state.skipped_for_time for state in self.states):
            warnings.append(
                "The time limit cut the search short. A longer --time-limit may find more."
            )
        return self._advice(*warnings)

    def _search_seconds(self) -> float:
        seconds = self._schedule.left(SEARCHED)
        if self._options.estimate or self._options.baselines:
            return seconds
        weighing = min(WEIGHING_S, WEIGHING_SHARE * self._schedule.seconds)
        return min(seconds, self._schedule.left() - weighing)

    async def _draw_values(self) -> None:
        queries = [state.query for state in self.states]
        drawn = await with_drawn_values(self.control, queries, lambda text: self._publish(text, 0))
        self.states[:] = [query_state(query, self._options) for query in drawn]

    async def _measure_baselines(self) -> None:
        shortest = max(SHORTEST_BASELINE_S, SHORTEST_BASELINE * self._schedule.seconds)
        for done, state in enumerate(self.states):
            if self._schedule.past(LAST_PLAN):
                state.failure = "The time ran out before its turn. Raise --time-limit."
                continue
            left = self._schedule.left(LAST_BASELINE)
            if state.runnable and left <= 0:
                state.runnable, state.skipped_for_time = False, True
            verb = "Timing" if state.runnable else "Planning"
            self._publish(
                f"{verb} {state.query.id} as it is now", BASELINE_STEPS * done // len(self.states)
            )
            # A few slow queries each get the full timeout; many have to share the time left.
            share = self._schedule.left(BASELINES) / max(1, (len(self.states) - done) / 4)
            seconds = min(self._options.timeout_s, max(share, shortest), max(left, 0.05))
            hurried = len(self.states) >= MANY_QUERIES
            await measure_baseline(self.control, self._catalog, state, seconds, hurried=hurried)
            # A write that is replayed may break a constraint, and so may a drawn value.
            replayed = state.query.writes and self._options.traffic is not None
            if state.failure and state.plan and (replayed or state.query.values_from == "data"):
                self._not_run[state.query.id] = f"{state.failure} So it was only planned."
                state = query_state(replace(state.query, variants=()), self._options)
                state.runnable, self.states[done] = False, state
                await measure_baseline(self.control, self._catalog, state, seconds)

    async def _rank_proposals(
        self, states: list[QueryState], budget: int
    ) -> list[ranking.Proposal]:
        costs = [
            ranking.QueryCost(each.accesses, each.base.ms or 0, each.weight) for each in states
        ]
        deadline = time.monotonic() + RANKING * self._schedule.left()
        proposals = await asyncio.to_thread(ranking.rank, costs, budget, deadline)
        if self._options.estimate:
            return proposals
        for name in dict.fromkeys(proposal.index.table for proposal in proposals):
            table, server = self._catalog.tables[name], self.trial.server
            if server.read_only:
                cause = f"The connection is read-only, so no index was tried on {name}."
                self._trials.blocked[name] = f"{cause} Use --copy, or --estimate."
            elif not table.owned:
                cause = f"The role {server.role} may not create indexes on {name}."
                fix = f"Connect as its owner, {table.owner}, or use --copy or --estimate."
                self._trials.blocked[name] = f"{cause} {fix}"
        self._explanations.untried = [proposal.index for proposal in proposals]
        return proposals

    async def _finalize(
        self, experiments: Experiments, states: list[QueryState], chosen: IndexSet
    ) -> None:
        """Name the indexes, and take the plans that they give."""
        self._advance("Taking the final plans", 0.98)
        schemas = [table.schema for table in self._catalog.tables]
        taken = self._explanations.taken = await names_in_use(self.trial.connection, schemas)
        if (source_dsn := self._options.source_dsn) is not None:  # it has more than was copied
            with contextlib.suppress(Problem):
                async with open_source(source_dsn, self._options) as source:
                    taken |= await names_in_use(source.connection, schemas)
        for table in (each.name for each in self._catalog.tables.values() if each.partitioned):
            with self.control.ignoring_errors():  # a partition may be locked
                async with self.control.guarded():
                    self._explanations.partitions[table] = await partitions_of(self.control, table)
        names, plans = self._explanations.names, self._explanations.plans_after
        # The planner breaks ties by the age of its indexes, so they keep the order of their trials.
        for index in (each for each in self._trials.sizes if each in chosen):
            names[index] = index.name(taken)
            taken.add(names[index])
        with contextlib.suppress(OutOfTime):
            for index in await self._trials.use(chosen):
                await self._trials.rename(index, names[index])
            for state in states:
                if state.outcome_with(chosen) is not state.base:
                    given = state.query.id in self._options.baselines
                    plans[state] = await experiments.final_plan(chosen, state, names, given=given)
        self._explanations.chosen = chosen

    async def _review_existing(self, states: list[QueryState], chosen: IndexSet) -> None:
        """On the user's own database: a copy has neither its statistics nor all of its indexes."""
        plans = [*(state.plan for state in states), *self._explanations.plans_after.values()]
        in_use = {node.index_name or "" for plan in plans if plan for node in plan.nodes}
        try:
            if (source_dsn := self._options.source_dsn) is None:
                self._review = await review(self.control, chosen, in_use)
                return
            async with open_source(source_dsn, self._options) as source:
                self._read_only = source.server.read_only
                self._review = await review(source, chosen, in_use)
        except (psycopg.Error, Problem) as error:
            cause = error.cause if isinstance(error, Problem) else f"{reason(error)}."
            self._review = Review(note=f"The existing indexes could not be reviewed: {cause}")

    def _advance(self, message: str, share: float) -> None:
        """Report progress. `share` is of the search, which follows the baselines."""
        self._publish(message, int(BASELINE_STEPS + min(share, 0.99) * (STEPS - BASELINE_STEPS)))

    def _publish(self, message: str, done: int) -> None:
        self._done = max(self._done, done)
        snapshot = None
        if (began := time.monotonic()) > self._next_snapshot:
            snapshot = self._advice()
            took = time.monotonic() - began
            self._next_snapshot = began + max(SNAPSHOT_S, took / SNAPSHOT_SHARE)
        self.report(Progress(message, self._done, STEPS, snapshot))

    def _query_advice(self, state: QueryState, advised: dict[Index, AdvisedIndex]) -> QueryAdvice:
        found = self._weighing.with_note(self._explanations.query(state, advised))
        note = f"{self._not_run.get(found.id, '')} {found.note}".strip()
        return replace(found, source=state.query, note=note)

    def _advice(self, *warnings: str) -> Advice:
        self._explanations.collect_plans()
        advised = self._weighing.with_costs(self._explanations.advised())
        traffic = self._options.traffic
        blocked = list(self._trials.blocked.values())
        unanalysed = [
            f"{table.name} has no statistics, so the planner is guessing. ANALYZE it first."
            for table in self._catalog.tables.values()
            if table.size_bytes > MB and not any(c.distinct for c in table.columns.values())
        ]
        warnings = (*self._weighing.guess_warnings(advised), *warnings)
        return Advice(
            indexes=tuple(advised.values()),
            queries=tuple(self._query_advice(state, advised) for state in self.states),
            rejected=self._weighing.with_refusals(self._explanations.rejected()),
            budget_bytes=self._explanations.budget_bytes,
            estimated=self._options.estimate,
            traffic=traffic,
            review=self._review,
            read_only=self._read_only,
            warnings=(*(traffic.warnings if traffic else ()), *blocked, *unanalysed, *warnings),
            complete=not blocked and not any(state.failure for state in self.states),
            seconds=time.monotonic() - self._schedule.start,
        )


def _values_warning(states: Sequence[QueryState]) -> list[str]:
    if not any(state.statement.unbound for state in states):
        return []
    return [
        "--estimate reads no rows, so it draws no values for $1, $2…, and a generic plan can hide "
        "what an index would gain. Add --copy to draw them, or give them with --values."
    ]


def _estimate_warnings(proposals: Sequence[ranking.Proposal]) -> list[str]:
    warnings = [
        "Estimates can be wrong: an index that the planner expects to help can make a query "
        "several times slower. To measure before you apply, use --copy without --estimate."
    ]
    if unjudged := [each.index for each in proposals if each.index.method in ("gin", "gist")]:
        more = f" and {len(unjudged) - 1} more" if len(unjudged) > 1 else ""
        warnings.append(f"--estimate can't judge GIN or GiST indexes: {unjudged[0]}{more}.")
    return warnings

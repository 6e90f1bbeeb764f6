"""From a workload to advice, leaving the database as it was found."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence

import psycopg

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Advice, Options, Progress
from recipes.postgres.advisor.analysis import ranking
from recipes.postgres.advisor.analysis.catalog import Catalog, names_in_use
from recipes.postgres.advisor.explanations import Explanations
from recipes.postgres.advisor.measure.baseline import study, subject_of
from recipes.postgres.advisor.measure.experiments import Experiments
from recipes.postgres.advisor.measure.query_state import IndexSet, QueryState
from recipes.postgres.advisor.measure.session import Session, open_session, path_setting
from recipes.postgres.advisor.measure.time_budget import OutOfTime, TimeBudget
from recipes.postgres.advisor.measure.trial_indexes import (
    HypotheticalIndexes,
    RealIndexes,
    SwitchedIndexes,
    TrialIndexes,
)
from recipes.postgres.advisor.search.pruning import prune
from recipes.postgres.advisor.search.validation import Validation
from recipes.postgres.server.connection import failure
from recipes.postgres.sql.workload import Query

__all__ = ["Advice", "Options", "Progress", "advise"]

DEFAULTS = Options()
STEPS = 100
# Shares of the time limit. Past LAST_BASELINE, the queries that are left are only planned.
BASELINES, LAST_BASELINE, LAST_PLAN, SEARCHED = 0.3, 0.45, 0.6, 0.97
BASELINE_STEPS = 15
SNAPSHOT_S = 0.5


async def advise(
    dsn: str,
    queries: Sequence[Query],
    options: Options = DEFAULTS,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Advice:
    subjects = [subject_of(query, options) for query in queries]
    try:
        async with open_session(dsn, options) as trial, open_session(dsn, options) as control:
            return await _Consultation(trial, control, subjects, report).run()
    except psycopg.Error as error:
        raise failure(error, options.timeout_s) from error


def _bench(session: Session) -> TrialIndexes:
    if not session.options.estimate:
        return SwitchedIndexes(session) if session.server.superuser else RealIndexes(session)
    if "hypopg" not in session.server.extensions:
        raise Problem(
            "--estimate needs the hypopg extension, which this database does not have.",
            "Install it and run CREATE EXTENSION hypopg, or leave out --estimate.",
        )
    return HypotheticalIndexes(session)


class _Consultation:
    def __init__(
        self,
        trial: Session,
        control: Session,
        subjects: list[QueryState],
        report: Callable[[Progress], None],
    ) -> None:
        self._trial, self._control = trial, control
        self._options = trial.options
        self._subjects = subjects
        self._report = report
        self._catalog = Catalog()
        self._bench = _bench(trial)
        self._verdicts = Explanations(subjects, self._catalog, self._bench, self._options)
        self._warnings: list[str] = []
        self._schedule = TimeBudget(self._options.time_limit_s)
        self._done = 0
        self._last_snapshot = 0.0

    async def run(self) -> Advice:
        await self._study()
        sound = [subject for subject in self._subjects if not subject.failure]
        budget = sum(table.size_bytes for table in self._catalog.tables.values())
        if self._options.budget_mb is not None:
            budget = int(self._options.budget_mb * MB)
        self._verdicts.budget_bytes = budget
        path = tuple(dict.fromkeys(name for each in sound for name in each.query.search_path))
        self._say("Drawing up candidates", 0)
        async with self._trial.guarded(**path_setting(path)):
            prospects = await self._prospects(sound, budget)
            schedule = TimeBudget(self._schedule.left(SEARCHED))
            self._trial.deadline = self._control.deadline = schedule.at(1)
            self._bench.seconds_per_build = max(schedule.seconds / 3, 1)
            laboratory = Experiments(self._bench, self._control)

            def say(message: str) -> None:
                self._say(message, max(proof.stage, schedule.used))

            proof: Validation = Validation(laboratory, sound, budget, schedule, say)
            chosen = await proof.run(prospects)
            self._trial.deadline = self._schedule.at(1)
            await self._conclude(laboratory, sound, chosen)
        if proof.cut_short or any(subject.late for subject in self._subjects):
            self._warnings.append("The search was cut short. A longer --time-limit may find more.")
        self._report(Progress("Done", STEPS, STEPS))
        return self._advice()

    async def _study(self) -> None:
        for done, subject in enumerate(self._subjects):
            if self._schedule.past(LAST_PLAN):
                subject.failure = "The time ran out before its turn. Raise --time-limit."
                continue
            left = self._schedule.left(LAST_BASELINE)
            if subject.runnable and left <= 0:
                subject.runnable, subject.late = False, True
            verb = "Timing" if subject.runnable else "Planning"
            self._done = BASELINE_STEPS * done // len(self._subjects)
            self._tell(f"{verb} {subject.query.id} as it is now")
            # A few slow queries may have their full timeout. Many must share what there is.
            share = self._schedule.left(BASELINES) / max(1, (len(self._subjects) - done) / 4)
            seconds = min(self._options.timeout_s, max(share, 0.5), max(left, 0.05))
            await study(self._control, self._catalog, subject, seconds)

    async def _prospects(self, subjects: list[QueryState], budget: int) -> list[ranking.Prospect]:
        demands = [ranking.Demand(each.accesses, each.base.ms or 0) for each in subjects]
        prospects = await asyncio.to_thread(ranking.rank, demands, budget)
        if self._options.estimate:
            return prospects
        if "hypopg" in self._control.server.extensions:
            self._say("Asking hypopg which candidates the planner would use", 0)
            prospects = await prune(self._control, subjects, prospects, self._schedule.left() / 15)
        for name in dict.fromkeys(prospect.index.table for prospect in prospects):
            table, server = self._catalog.tables[name], self._trial.server
            if server.read_only:
                obstacle = f"The connection is read-only, so no index was tried on {name}. Use one"
                obstacle += " that may write"
            elif not table.owned:
                obstacle = f"The role {server.role} may not create indexes on {name}. Connect as"
                obstacle += f" its owner, {table.owner}"
            else:
                continue
            self._bench.blocked[name] = f"{obstacle}, or use --estimate."
        self._verdicts.untried = [prospect.index for prospect in prospects]
        return prospects

    async def _conclude(
        self, lab: Experiments, subjects: list[QueryState], chosen: IndexSet
    ) -> None:
        """Name the indexes, and take the plans that they give."""
        self._say("Taking the final plans", 0.98)
        schemas = [table.schema for table in self._catalog.tables]
        taken = self._verdicts.taken = await names_in_use(self._trial.connection, schemas)
        names = {}
        # The planner breaks ties by the age of its indexes, so they keep the order of their trials.
        for index in (each for each in self._bench.sizes if each in chosen):
            names[index] = index.name(taken)
            taken.add(names[index])
        plans = {}
        with contextlib.suppress(OutOfTime):
            for index in await self._bench.use(chosen):
                await self._bench.rename(index, names[index])
            for subject in subjects:
                if subject.seen[subject.concern(chosen)] is not subject.base:
                    given = subject.query.id in self._options.baselines
                    plan = await lab.profile(chosen, subject, steady=not given)
                    plans[subject] = plan or await self._trial.plan(subject.statement)
        self._verdicts.chosen, self._verdicts.names = chosen, names
        self._verdicts.plans_after = plans

    def _say(self, message: str, share: float) -> None:
        self._done = max(
            self._done, int(BASELINE_STEPS + min(share, 0.99) * (STEPS - BASELINE_STEPS))
        )
        self._tell(message)

    def _tell(self, message: str) -> None:
        snapshot = None
        if time.monotonic() - self._last_snapshot > SNAPSHOT_S:
            snapshot, self._last_snapshot = self._advice(), time.monotonic()
        self._report(Progress(message, self._done, STEPS, snapshot))

    def _advice(self) -> Advice:
        advised = self._verdicts.advised()
        blocked = list(self._bench.blocked.values())
        unanalysed = [
            f"{table.name} has no statistics, so the planner is guessing. ANALYZE it first."
            for table in self._catalog.tables.values()
            if table.size_bytes > MB and not any(c.distinct for c in table.columns.values())
        ]
        return Advice(
            indexes=tuple(advised.values()),
            queries=tuple(self._verdicts.query(subject, advised) for subject in self._subjects),
            rejected=tuple(self._verdicts.rejected()),
            budget_bytes=self._verdicts.budget_bytes,
            estimated=self._options.estimate,
            warnings=(*blocked, *unanalysed, *self._warnings),
            complete=not blocked and not any(subject.failure for subject in self._subjects),
            seconds=time.monotonic() - self._schedule.start,
        )

"""Trying indexes that the user wrote: they are built, timed, diagnosed and rolled back."""

import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import psycopg

from recipes.core.system.problems import BadInput, Problem
from recipes.postgres.advisor.advice import Candidate, Effect, Options
from recipes.postgres.advisor.explanations import NOT_FASTER, NOT_USED, candidate_of
from recipes.postgres.advisor.measure.baseline import query_state
from recipes.postgres.advisor.measure.session import Session, Statement, open_session, workload_path
from recipes.postgres.advisor.measure.trial_indexes import (
    Built,
    can_switch,
    switch,
    trial_indexes_for,
)
from recipes.postgres.advisor.partitions import partitions_of
from recipes.postgres.advisor.values.draw import with_drawn_values
from recipes.postgres.diagnosis.diagnose import TriedIndex, diagnose
from recipes.postgres.diagnosis.evidence.table import table_of
from recipes.postgres.diagnosis.evidence.usage import scans_of
from recipes.postgres.diagnosis.model import Trial, Verdict
from recipes.postgres.plans.model import Plan
from recipes.postgres.server.connection import failure, reason
from recipes.postgres.sql.create_index import EXAMPLE, IndexStatement, parse_indexes
from recipes.postgres.sql.index import TableName
from recipes.postgres.sql.workload import Query

BUILD_S = 300
LONG_TIMEOUT = Options(timeout_s=120)

Report = Callable[[str], None]


@dataclass
class Attempt:
    """Indexes that were tried together on a workload."""

    statements: Sequence[IndexStatement]
    built: Sequence[Built]
    estimated: bool
    partitions: dict[str, tuple[TableName, ...]] = field(default_factory=dict)  # by index name
    trials: list[Trial] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # of the queries that have no trial


async def try_index(dsn: str, query: Query, ddl: str, options: Options = LONG_TIMEOUT) -> Trial:
    """Time one query with and without the indexes, and say why they did or did not work."""
    statements, state = index_statements(ddl), query_state(query, options)
    if not state.runnable:
        why = "has $1 parameters" if state.statement.unbound else "writes"
        raise Problem(f"{query.id} {why}, so it can't be timed.", "Try the index on another query.")
    async with _trial_of(statements, dsn, [query], options) as experiment:
        return await experiment.diagnose(query)


async def try_on_workload(
    dsn: str,
    queries: Sequence[Query],
    statements: Sequence[IndexStatement],
    options: Options,
    report: Report = lambda message: None,
) -> Attempt:
    """Try the indexes together on each query that reads their tables, or on all if none does."""
    if any(query.parameters for query in queries):
        async with open_session(dsn, options) as session:
            queries = await with_drawn_values(session, queries, report)
    report(f"Trying your index on {', '.join(dict.fromkeys(s.table for s in statements))}")
    async with _trial_of(statements, dsn, queries, options) as experiment:
        attempt = Attempt(statements, experiment.built, options.estimate)
        for built in (each for each in experiment.built if each.partitioned):
            table = TableName(built.schema, built.table)
            attempt.partitions[built.name] = await partitions_of(experiment.trial, table)

        def failed(query: Query, error: psycopg.Error) -> None:
            if experiment.trial.connection.broken or experiment.control.connection.broken:
                raise error
            attempt.failures.append(f"{query.id}: It failed: {reason(error)}.")

        concerned: dict[Query, bool] = {}
        for query in queries:
            try:
                concerned[query] = await experiment.concerns(query)
            except psycopg.Error as error:
                failed(query, error)
        for query in [query for query in concerned if concerned[query]] or concerned:
            report(f"Trying {query.id} with and without your index")
            try:
                attempt.trials.append(await experiment.diagnose(query))
            except psycopg.Error as error:
                failed(query, error)
    if not attempt.trials:
        raise Problem("No query could be tried.", " ".join(attempt.failures[:3]))
    return attempt


async def evaluate_indexes(
    dsn: str,
    queries: Sequence[Query],
    ddl: str,
    options: Options,
    report: Report = lambda message: None,
) -> dict[Candidate, Attempt]:
    """Try each statement by itself, and make of it a candidate that can be applied."""
    attempts = [
        await try_on_workload(dsn, queries, [statement], options, report)
        for statement in index_statements(ddl)
    ]
    return {_candidate(attempt): attempt for attempt in attempts}


def index_statements(ddl: str) -> list[IndexStatement]:
    if not (statements := parse_indexes(ddl)):
        raise BadInput("There is no index to try.", EXAMPLE)
    return statements


@dataclass
class _Runner:
    session: Session
    statement: Statement
    timeout_s: float
    known_plan: Plan | None = None

    async def plan(self, settings: Mapping[str, str]) -> Plan:
        if self.known_plan:
            return self.known_plan
        async with self.session.guarded(**settings):
            return await self.session.plan(self.statement, verbose=True)

    async def run(self, *, detailed: bool = False, serial: bool = False) -> Plan | None:
        return await self.session.run(
            self.statement, self.timeout_s, detailed=detailed, steady=serial
        )


@dataclass
class _Experiment:
    trial: Session  # has the indexes
    control: Session  # can't see them
    statements: Sequence[IndexStatement]
    built: Sequence[Built]
    planned: Mapping[Query, Plan]  # before the build

    async def concerns(self, query: Query) -> bool:
        statement = query_state(query, self.trial.options).statement
        plan = self.planned.get(query) or await self.trial.plan(statement, verbose=True)
        tables = [await table_of(self.trial.connection, each) for each in self.statements]
        return any(scans_of(plan, table.parts) for table in tables)

    async def diagnose(self, query: Query) -> Trial:
        options = self.trial.options
        state = query_state(query, options)
        indexes = [
            TriedIndex(statement, built.part_names, built.size_bytes)
            for statement, built in zip(self.statements, self.built, strict=True)
        ]
        without = _Runner(self.control, state.statement, options.timeout_s, self.planned.get(query))
        with_index = _Runner(self.trial, state.statement, options.timeout_s)
        # The control can't write: the trial's lock would stop it.
        run = state.runnable and not query.writes
        async with self.trial.guarded():
            connection = self.trial.connection
            return await diagnose(connection, query, indexes, without, with_index, run=run)


@contextlib.asynccontextmanager
async def _trial_of(
    statements: Sequence[IndexStatement], dsn: str, queries: Sequence[Query], options: Options
) -> AsyncIterator[_Experiment]:
    """The indexes exist, for one session, until this closes."""
    async with (
        open_session(dsn, options) as control,
        open_session(dsn, options) as trial,
        trial.guarded(BUILD_S, **workload_path(queries)),
    ):
        planned = {}
        for query in queries:  # once the trial has its lock, a write can't even be planned
            with control.ignoring_errors():
                statement = query_state(query, options).statement
                planned[query] = await control.plan(statement, verbose=True)
        built = await _build(trial, statements)
        try:
            yield _Experiment(trial, control, statements, built, planned)
        except psycopg.Error as error:
            raise failure(error, options.timeout_s) from error


async def _build(trial: Session, statements: Sequence[IndexStatement]) -> list[Built]:
    trials, built = trial_indexes_for(trial), []
    for statement in statements:
        try:
            index = await trials.create(statement.plain_sql)
        except psycopg.Error as error:
            fix = error.diag.message_hint or "Correct the statement, and try again."
            if isinstance(error, psycopg.errors.LockNotAvailable):
                fix = "Another session is using the table. Retry when it is done."
            elif isinstance(error, psycopg.errors.InsufficientPrivilege):
                fix = "Connect as the table's owner, with the right to create in its schema."
            cause = f"The index on {statement.table} can't be {trials.verb}: {reason(error)}."
            raise Problem(cause, fix) from error
        if not index:
            raise Problem(f"{statement.name} exists already.", "Give the index another name.")
        if index.waits:
            await _stop_waiting(trial, index)
        built.append(index)
    return built


async def _stop_waiting(trial: Session, index: Built) -> None:
    """After recent updates, the planner hides a new index from the transaction that built it."""
    if not can_switch(trial):
        raise Problem(
            f"Recent updates to {index.table} keep a new index from being used in its trial.",
            "Use --copy, or retry when older transactions have ended.",
        )
    await switch(trial, index.part_oids, index.part_oids)


def _candidate(attempt: Attempt) -> Candidate:
    (statement,), (built,) = attempt.statements, attempt.built
    if attempt.estimated:
        candidate = _as_written(statement, built)
    else:
        candidate = replace(candidate_of(built), partitions=attempt.partitions.get(built.name, ()))
    helps, slows = (
        tuple(trial.query for trial in attempt.trials if trial.diagnosis.verdict is verdict)
        for verdict in (Verdict.HELPS, Verdict.SLOWER)
    )
    effects = [_effect(trial) for trial in attempt.trials if trial.used]
    effects.sort(key=lambda effect: -effect.speedup)
    groups = {"helps": helps, "slows": slows}
    verdict = " ".join(f"It {verb} {', '.join(ids)}." for verb, ids in groups.items() if ids)
    verdict = verdict or (NOT_FASTER if effects else NOT_USED)
    return replace(candidate, helps=helps, effects=tuple(effects), verdict=verdict)


def _effect(trial: Trial) -> Effect:
    if trial.before_ms is None or trial.after_ms is None:
        return Effect(trial.query, trial.plan_before.root.cost, trial.plan.root.cost, False)
    return Effect(trial.query, trial.before_ms, trial.after_ms)


def _as_written(statement: IndexStatement, built: Built) -> Candidate:
    name, schema, plain = statement.name or "", statement.schema or "", statement.plain_sql
    ddl, summary = f"{statement.sql};", " ".join(plain.split())
    return Candidate(name, ddl, plain, schema, statement.table, summary, built.size_bytes)

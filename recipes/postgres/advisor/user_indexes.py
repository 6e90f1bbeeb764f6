"""Trying indexes that the user wrote: they are built, timed and rolled back."""

import contextlib
import math
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace

import psycopg

from recipes.core.system.problems import BadInput, Problem
from recipes.postgres.advisor.advice import Candidate, Options
from recipes.postgres.advisor.explanations import NOT_FASTER, NOT_USED, candidate_of, effects_of
from recipes.postgres.advisor.measure import timing
from recipes.postgres.advisor.measure.baseline import query_state
from recipes.postgres.advisor.measure.query_state import Outcome, QueryState
from recipes.postgres.advisor.measure.session import Session, open_session, workload_path
from recipes.postgres.advisor.measure.trial_indexes import Built, trial_indexes_for
from recipes.postgres.diagnosis.existing import by_time
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.model import Plan
from recipes.postgres.server.connection import connect, explain, failure, reason
from recipes.postgres.sql.create_index import EXAMPLE, IndexStatement, parse_indexes
from recipes.postgres.sql.workload import Query

BUILD_S = 300
LONG_TIMEOUT = Options(timeout_s=120)
REPEAT_BELOW_MS = 500


async def try_index(dsn: str, query: Query, ddl: str, options: Options = LONG_TIMEOUT) -> Trial:
    """Time one query with the indexes, as `connection.explain` times its baseline."""
    statements, state = _statements(ddl), query_state(query, options)
    if not state.runnable:
        why = "has $1 parameters" if state.statement.unbound else "writes"
        raise Problem(f"{query.id} {why}, so it can't be timed.", "Try the index on another query.")
    plans: list[Plan] = []
    async with _session_with(statements, dsn, [query], options) as (trial, built):
        while len(plans) < 3 and sum(p.execution_time_ms or 0 for p in plans) < REPEAT_BELOW_MS:
            plan = await trial.run(state.statement, options.timeout_s, detailed=True, steady=False)
            if not plan:
                raise Problem(f"{query.id} did not finish within {options.timeout_s:g} s.")
            plans.append(plan)
    best = min(plans, key=lambda plan: plan.execution_time_ms or 0)
    used = any(node.index_name in each.part_names for each in built for node in best.nodes)
    async with connect(dsn) as connection:
        before = await explain(connection, state.statement.sql, timeout_s=options.timeout_s)
    times = before.execution_time_ms or 0, best.execution_time_ms or 0
    size, ddl = sum(each.size_bytes for each in built), "; ".join(each.sql for each in statements)
    return Trial(ddl, query.id, by_time(used, *times), used, *times, size, before, best)


async def evaluate_indexes(
    dsn: str,
    queries: Sequence[Query],
    ddl: str,
    options: Options,
    report: Callable[[str], None] = lambda message: None,
) -> list[Candidate]:
    """Measure the effect of each statement, by itself, on every query."""
    found = []
    for statement in _statements(ddl):
        changes = {}
        report(f"Trying your index on {statement.table}")
        async with (
            open_session(dsn, options) as control,
            _session_with([statement], dsn, queries, options) as (trial, (built,)),
        ):
            for state in (query_state(query, options) for query in queries):
                with trial.ignoring_errors(), control.ignoring_errors():
                    if outcome := await _changed_plan(trial, control, state, report):
                        changes[state] = outcome
        candidate = _as_written(statement, built) if options.estimate else candidate_of(built)
        found.append(_with_effects(candidate, changes))
    return found


def _statements(ddl: str) -> list[IndexStatement]:
    if not (statements := parse_indexes(ddl)):
        raise BadInput("There is no index to try.", EXAMPLE)
    return statements


@contextlib.asynccontextmanager
async def _session_with(
    statements: Sequence[IndexStatement], dsn: str, queries: Sequence[Query], options: Options
) -> AsyncIterator[tuple[Session, list[Built]]]:
    """Open a session that has the indexes until it closes."""
    async with (
        open_session(dsn, options) as trial,
        trial.guarded(BUILD_S, **workload_path(queries)),
    ):
        trials, built = trial_indexes_for(trial), []
        for statement in statements:
            try:
                index = await trials.create(statement.plain_sql)
            except psycopg.Error as error:
                fix = error.diag.message_hint or "Correct the statement, and try again."
                if isinstance(error, psycopg.errors.LockNotAvailable):
                    fix = "Another session is using the table. Retry when it is done."
                cause = f"The index on {statement.table} can't be {trials.verb}: {reason(error)}."
                raise Problem(cause, fix) from error
            if not index:
                raise Problem(f"{statement.name} exists already.", "Give the index another name.")
            built.append(index)
        try:
            yield trial, built
        except psycopg.Error as error:
            raise failure(error, options.timeout_s) from error


async def _changed_plan(
    trial: Session, control: Session, state: QueryState, report: Callable[[str], None]
) -> Outcome | None:
    """Time the query with and without the index. Return None if its plan stays the same."""
    before, after = await control.plan(state.statement), await trial.plan(state.statement)
    if timing.shape(before) == timing.shape(after):
        return None
    state.base.cost = before.root.cost
    state.runnable &= not state.statement.writes
    outcome = Outcome(frozenset(), frozenset(), after.root.cost, settled=not state.runnable)
    if state.runnable:
        report(f"Timing {state.query.id} with and without your index")
        await timing.time_repeatedly(control, state, state.base, trial.options.timeout_s)
        await timing.settle(trial, control, state, outcome, math.inf)
    return outcome


def _as_written(statement: IndexStatement, built: Built) -> Candidate:
    name, schema, plain = statement.name or "", statement.schema or "", statement.plain_sql
    ddl, summary = f"{statement.sql};", " ".join(plain.split())
    return Candidate(name, ddl, plain, schema, statement.table, summary, built.size_bytes)


def _with_effects(candidate: Candidate, changes: dict[QueryState, Outcome]) -> Candidate:
    helps = tuple(each.query.id for each in changes if each.helped_by(changes[each]))
    slows = tuple(each.query.id for each in changes if each.slowed_by(changes[each]))
    groups = {"helps": helps, "slows": slows}
    verdict = " ".join(f"It {verb} {', '.join(ids)}." for verb, ids in groups.items() if ids)
    verdict = verdict or (NOT_FASTER if changes else NOT_USED)
    return replace(candidate, helps=helps, effects=effects_of(changes.items()), verdict=verdict)

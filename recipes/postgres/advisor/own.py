"""Weighing the operator's own index on the whole workload, as the candidates were weighed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import psycopg

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Candidate, Options
from recipes.postgres.advisor.explanations import effect
from recipes.postgres.advisor.measure import timing
from recipes.postgres.advisor.measure.baseline import subject_of
from recipes.postgres.advisor.measure.query_state import Outcome, QueryState
from recipes.postgres.advisor.measure.session import Session, open_session, path_setting
from recipes.postgres.advisor.measure.trial_indexes import Built
from recipes.postgres.advisor.trial import on_trial, statements_in
from recipes.postgres.server.connection import failure, reason
from recipes.postgres.sql.create_index import IndexStatement
from recipes.postgres.sql.index import TableName, quote
from recipes.postgres.sql.workload import Query

Changes = list[tuple[QueryState, Outcome]]


async def weigh(
    dsn: str,
    queries: Sequence[Query],
    ddl: str,
    options: Options,
    say: Callable[[str], None] = lambda message: None,
) -> list[Candidate]:
    """Each statement by itself, against the database as it is."""
    statements = statements_in(ddl)
    path = tuple(dict.fromkeys(name for query in queries for name in query.search_path))
    found = []
    try:
        async with open_session(dsn, options) as trial, open_session(dsn, options) as control:
            for statement in statements:
                subjects = [subject_of(query, options) for query in queries]
                say(f"Trying your index on {statement.table}")
                if options.estimate:
                    async with trial.guarded(**path_setting(path)):
                        oid, size = await _imagine(trial, statement)
                        changes = await _changes(trial, control, subjects, say)
                        await trial.rows(f"SELECT {_hypopg(trial)}.hypopg_drop_index(%s::oid)", oid)
                    found.append(_candidate(_as_written(statement, size), changes))
                    continue
                async with on_trial(trial, [statement], path) as (built,):
                    changes = await _changes(trial, control, subjects, say)
                    found.append(_candidate(await _as_built(trial, built), changes))
    except psycopg.Error as error:
        raise failure(error, options.timeout_s) from error
    return found


def _hypopg(session: Session) -> str:
    return session.server.extensions["hypopg"]


async def _imagine(session: Session, statement: IndexStatement) -> tuple[int, int]:
    sql = "SELECT indexrelid, {0}.hypopg_relation_size(indexrelid) FROM {0}.hypopg_create_index(%s)"
    try:
        ((oid, size),) = await session.rows(sql.format(_hypopg(session)), statement.plain_sql)
    except psycopg.Error as error:
        raise Problem(f"The index can't be estimated: {reason(error)}.") from error
    return oid, size


async def _changes(
    trial: Session, control: Session, subjects: list[QueryState], say: Callable[[str], None]
) -> Changes:
    changes = []
    for subject in subjects:
        try:
            before, after = (
                await control.plan(subject.statement),
                await trial.plan(subject.statement),
            )
            if timing.shape(before) == timing.shape(after):
                continue
            subject.base.cost = before.root.figure("Total Cost") or 0
            outcome = Outcome(frozenset(), frozenset(), after.root.figure("Total Cost") or 0)
            subject.runnable &= not subject.statement.writes
            outcome.settled = not subject.runnable
            if subject.runnable:
                say(f"Timing {subject.query.id} with and without your index")
                seconds = trial.options.timeout_s
                await timing.time_repeatedly(control, subject, subject.base, seconds)
                await timing.settle(trial, control, subject, outcome, math.inf)
            changes.append((subject, outcome))
        except psycopg.Error:
            if trial.connection.broken or control.connection.broken:
                raise
    return changes


def _as_written(statement: IndexStatement, size: int) -> Candidate:
    summary = " ".join(statement.plain_sql.split())
    return Candidate(
        statement.name or "",
        f"{statement.sql};",
        statement.plain_sql,
        statement.schema or "",
        statement.table,
        summary,
        size,
    )


async def _as_built(session: Session, built: Built) -> Candidate:
    async with session.guarded(search_path="pg_catalog"):
        (row,) = await session.rows(assets.text("sql/advisor/index_target.sql"), built.oid)
    schema, name, partitioned, on_expressions, unique, text = row
    table = TableName(schema, name)
    definition = f"USING {text.partition(' USING ')[2]}".removeprefix("USING btree ")
    create = "CREATE UNIQUE INDEX" if unique else "CREATE INDEX"
    target = f"{quote(built.name)} ON {table} {definition}"
    return Candidate(
        built.name,
        f"{create} {'' if partitioned else 'CONCURRENTLY '}{target};",
        f"{create} {target}",
        schema,
        name,
        f"{quote(name)} {definition}",
        built.size_bytes,
        analyze=f"ANALYZE {table};" if on_expressions else "",
    )


def _candidate(bare: Candidate, changes: Changes) -> Candidate:
    helps = tuple(each.query.id for each, outcome in changes if each.helped_by(outcome))
    slows = [each.query.id for each, outcome in changes if each.slowed_by(outcome)]
    verdict = "It makes no query clearly faster." if changes else "The planner does not use it."
    if helps or slows:
        said = [
            f"It helps {', '.join(helps)}." * bool(helps),
            f"It slows {', '.join(slows)}." * bool(slows),
        ]
        verdict = " ".join(filter(None, said))
    effects = sorted(filter(None, (effect(*each) for each in changes)), key=lambda e: -e.speedup)
    return replace(bare, helps=helps, effects=tuple(effects), verdict=verdict)

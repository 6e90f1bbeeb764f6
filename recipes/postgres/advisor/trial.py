"""Trying the operator's own indexes: built, timed and rolled back."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import psycopg

from recipes.core.system.problems import BadInput, Problem
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.measure.baseline import subject_of
from recipes.postgres.advisor.measure.session import Session, open_session, path_setting
from recipes.postgres.advisor.measure.trial_indexes import Built, build
from recipes.postgres.plans.model import Plan
from recipes.postgres.server.connection import failure, reason
from recipes.postgres.sql.create_index import EXAMPLE, IndexStatement, parse_indexes
from recipes.postgres.sql.workload import Query

BUILD_S = 300
PATIENT = Options(timeout_s=120)
QUICK_MS = 500


@dataclass(frozen=True)
class Trial:
    plan: Plan
    after_ms: float
    size_bytes: int
    used: bool


async def try_index(dsn: str, query: Query, ddl: str, options: Options = PATIENT) -> Trial:
    """Timed as `database.explain` times it, so that it compares with a baseline taken that way."""
    statements = statements_in(ddl)
    subject = subject_of(query, options)
    if not subject.runnable:
        why = "has $1 parameters" if subject.statement.unbound else "writes"
        raise Problem(f"{query.id} {why}, so it can't be timed.", "Try the index on another query.")
    try:
        async with (
            open_session(dsn, options) as session,
            on_trial(session, statements, query.search_path) as built,
        ):
            plans: list[Plan] = []
            while len(plans) < 3 and sum(p.execution_time_ms or 0 for p in plans) < QUICK_MS:
                plan = await session.run(
                    subject.statement, options.timeout_s, detailed=True, steady=False
                )
                if not plan:
                    raise Problem(f"{query.id} did not finish within {options.timeout_s:g} s.")
                plans.append(plan)
    except psycopg.Error as error:
        raise failure(error, options.timeout_s) from error
    best = min(plans, key=lambda plan: plan.execution_time_ms or 0)
    size = sum(each.size_bytes for each in built)
    return Trial(best, best.execution_time_ms or 0, size, uses(best, built))


def statements_in(ddl: str) -> list[IndexStatement]:
    if not (statements := parse_indexes(ddl)):
        raise BadInput("There is no index to try.", EXAMPLE)
    return statements


def uses(plan: Plan, built: Sequence[Built]) -> bool:
    names = {name for each in built for name in each.parts.values()}
    return any(node.index_name in names for node in plan.nodes)


@contextlib.asynccontextmanager
async def on_trial(
    session: Session, statements: Sequence[IndexStatement], search_path: tuple[str, ...]
) -> AsyncIterator[list[Built]]:
    async with session.guarded(BUILD_S, **path_setting(search_path)):
        built: list[Built] = []
        for statement in statements:
            known = [oid for each in built for oid in each.parts]
            try:
                made = await build(session, statement.plain_sql, known)
            except psycopg.Error as error:
                locked = isinstance(error, psycopg.errors.LockNotAvailable)
                raise Problem(
                    f"The index on {statement.table} can't be built: {reason(error)}.",
                    "Another session is using the table. Retry when it is done."
                    if locked
                    else error.diag.message_hint or "Correct the statement, and try again.",
                ) from error
            if not made:
                raise Problem(f"{statement.name} exists already.", "Give the index another name.")
            built.append(made)
        yield built

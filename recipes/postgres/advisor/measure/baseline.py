"""Getting to know each query before any index is tried."""

import re
from collections import defaultdict
from dataclasses import replace

import psycopg

from recipes.core.system.problems import BadInput
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.analysis.catalog import Catalog
from recipes.postgres.advisor.analysis.conditions import Condition
from recipes.postgres.advisor.analysis.plan_reader import PlanReader, relations
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.session import Session, Statement
from recipes.postgres.advisor.measure.timing import elapsed, shape, time_repeatedly
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.parameters import with_values
from recipes.postgres.sql.workload import Query


def subject_of(query: Query, options: Options) -> QueryState:
    statement = Statement(query.sql, query.writes, query.parameters, query.search_path)
    if (values := options.values.get(query.id)) is not None:
        if len(values) != query.parameters:
            raise BadInput(
                f"{query.id} has {query.parameters} parameters, and got {len(values)} values."
            )
        statement = replace(statement, sql=with_values(query.sql, values), unbound=0)
    allowed = options.allow_writes or not query.writes
    return QueryState(query, statement, allowed and not statement.unbound and not options.estimate)


async def study(session: Session, catalog: Catalog, subject: QueryState, seconds: float) -> None:
    """Plan it, time it for up to `seconds`, and see how it reads its tables."""
    try:
        verbose = subject.plan = await session.plan(subject.statement, verbose=True)
        subject.base.cost = verbose.root.figure("Total Cost") or 0
        subject.outcomes[shape(verbose)] = subject.seen[frozenset()] = subject.base
        async with session.guarded():
            for relation in relations(verbose):
                await catalog.load(session.connection, relation)
                if table := catalog.table_of(relation):
                    subject.tables.add(table.name)
        if subject.runnable:
            await _measure(session, subject, seconds)
    except psycopg.Error as error:
        if session.connection.broken:
            raise
        subject.failure = _explain_failure(subject, error)
        return
    given = [value for value in session.options.values.get(subject.query.id, ()) if value]
    reader = PlanReader(verbose, catalog, session.server.extensions.get("pg_trgm"), given)
    subject.accesses = reader.accesses(subject.statement.sql, subject.plan)
    for access in subject.accesses:
        await _ask_selectivities(session, access)


async def _measure(session: Session, subject: QueryState, seconds: float) -> None:
    given = session.options.baselines.get(subject.query.id)
    try:
        plan = given or await session.run(subject.statement, seconds, detailed=True)
    except psycopg.errors.ReadOnlySqlTransaction:  # through a function that it calls
        subject.statement = replace(subject.statement, writes=True)
        subject.runnable = session.options.allow_writes and not session.server.read_only
        if not subject.runnable:
            return
        plan = await session.run(subject.statement, seconds, detailed=True)
    subject.rough = True
    if not plan:
        subject.base.at_least = seconds * 1000
        return
    subject.plan = plan
    ms = elapsed(plan)
    if ms < (100 if given else seconds * 250):
        await time_repeatedly(session, subject, subject.base, seconds)
        subject.rough = not subject.base.runs
    subject.base.runs.append(ms)


def _explain_failure(subject: QueryState, error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return (
            "Another session holds a lock on one of its tables. "
            "Retry when it is done, or raise --lock-timeout."
        )
    if subject.statement.unbound and error.sqlstate in (
        "42P18",
        "42725",
        "42883",
        "42P08",
        "42804",
    ):
        return (
            f"Postgres can't make a generic plan for it: {reason(error)}. "
            f"Give it values with --values {subject.query.id}=…"
        )
    driver_style = error.sqlstate == "42601" and re.search(r"%s|%\(|= *[?:]", subject.query.sql)
    return f"It failed: {reason(error)}." + " Write parameters as $1, $2…" * bool(driver_style)


async def _ask_selectivities(session: Session, access: Access) -> None:
    """The planner's, where the values are known. The two bounds of a range count as one."""
    groups: dict[object, list[Condition]] = defaultdict(list)
    for each in [*access.filters, *(each for join in access.joins for each in join)]:
        groups[(each.key, each.partners) if each.kind == "range" else each].append(each)
    for group in groups.values():
        first = group[0]
        share = {"range": 0.3 / len(group) ** 2, "other": 0.5}.get(first.kind, 0.01)
        if first.key and first.kind in ("equal", "list"):
            share = min(1, (1 if first.kind == "equal" else 5) / access.table.distinct(first.key))
        if all(each.sql for each in group):
            where = " AND ".join(f"({each.sql})" for each in group)
            try:
                plan = await session.plan(
                    Statement(f"SELECT FROM {access.table.name} WHERE {where}")
                )
                share = min(1, (plan.root.figure("Plan Rows") or 1) / max(access.table.rows, 1))
            except psycopg.Error:
                if session.connection.broken:
                    raise
        for each in group:
            each.selectivity = share

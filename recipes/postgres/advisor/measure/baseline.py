"""Planning and timing each query before any index is tried."""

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

UNRESOLVED_TYPE_CODES = ("42P18", "42725", "42883", "42P08", "42804")


def query_state(query: Query, options: Options) -> QueryState:
    statement = Statement(query.sql, query.writes, query.parameters, query.search_path)
    if (values := options.values.get(query.id, query.values or None)) is not None:
        if len(values) != query.parameters:
            raise BadInput(
                f"{query.id} has {query.parameters} parameters, and got {len(values)} values."
            )
        statement = replace(statement, sql=with_values(query.sql, values), unbound=0)
    allowed = options.allow_writes or not query.writes
    return QueryState(query, statement, allowed and not statement.unbound and not options.estimate)


async def measure_baseline(
    session: Session, catalog: Catalog, state: QueryState, seconds: float
) -> None:
    """Plan it, time it for up to `seconds`, and see how it reads its tables."""
    try:
        verbose = state.plan = await session.plan(state.statement, verbose=True)
        state.base.cost = verbose.root.cost
        state.outcomes[shape(verbose)] = state.seen[frozenset()] = state.base
        async with session.guarded():
            for relation in relations(verbose):
                await catalog.load(session.connection, relation)
                if table := catalog.table_of(relation):
                    state.tables.add(table.name)
        if state.runnable:
            await _measure(session, state, seconds)
    except psycopg.Error as error:
        if session.connection.broken:
            raise
        state.failure = _explain_failure(state, error)
        return
    given = [value for value in state.query.values if value]
    reader = PlanReader(verbose, catalog, session.server.extensions.get("pg_trgm"), given)
    state.accesses = reader.accesses(state.statement.sql, state.plan)
    for access in state.accesses:
        await _set_selectivities(session, access)


async def _measure(session: Session, state: QueryState, seconds: float) -> None:
    given = session.options.baselines.get(state.query.id)
    try:
        plan = given or await session.run(state.statement, seconds, detailed=True)
    except psycopg.errors.ReadOnlySqlTransaction:  # through a function that it calls
        state.statement = replace(state.statement, writes=True)
        state.runnable = session.options.allow_writes and not session.server.read_only
        if not state.runnable:
            return
        plan = await session.run(state.statement, seconds, detailed=True)
    state.timed_with_overhead = True
    if not plan:
        state.base.at_least = seconds * 1000
        return
    state.plan = plan
    ms = elapsed(plan)
    if ms < (100 if given else seconds * 250):
        await time_repeatedly(session, state, state.base, seconds)
        state.timed_with_overhead = not state.base.runs
    state.base.runs.append(ms)


def _explain_failure(state: QueryState, error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return (
            "Another session holds a lock on one of its tables. "
            "Retry when it is done, or raise --lock-timeout."
        )
    if state.statement.unbound and error.sqlstate in UNRESOLVED_TYPE_CODES:
        return (
            f"Postgres can't make a generic plan for it: {reason(error)}. "
            f"Give it values with --values {state.query.id}=…"
        )
    syntax_error = isinstance(error, psycopg.errors.SyntaxError)
    if syntax_error and re.search(r"%s|%\(|= *[?:]", state.query.sql):
        return f"It failed: {reason(error)}. Write parameters as $1, $2…"
    return f"It failed: {reason(error)}."


async def _set_selectivities(session: Session, access: Access) -> None:
    """Ask the planner where the values are known. The two bounds of a range count as one."""
    groups: dict[object, list[Condition]] = defaultdict(list)
    for each in access.conditions:
        groups[(each.key, each.partners) if each.kind == "range" else each].append(each)
    for group in groups.values():
        first = group[0]
        share = {"range": 0.3 / len(group) ** 2, "other": 0.5}.get(first.kind, 0.01)
        if first.key and first.kind in ("equal", "list"):
            share = min(1, (1 if first.kind == "equal" else 5) / access.table.distinct(first.key))
        if all(each.sql for each in group):
            where = " AND ".join(f"({each.sql})" for each in group)
            probe = Statement(f"SELECT FROM {access.table.name} WHERE {where}")
            with session.ignoring_errors():
                rows = (await session.plan(probe)).root.figure("Plan Rows") or 1
                share = min(1, rows / max(access.table.rows, 1))
        for each in group:
            each.selectivity = share

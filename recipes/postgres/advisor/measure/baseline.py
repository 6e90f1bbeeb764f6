"""Planning and timing each query before any index is tried."""

import re
from dataclasses import replace

import psycopg

from recipes.core.system.problems import BadInput
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.analysis.access import MS_PER_COST
from recipes.postgres.advisor.analysis.catalog import Catalog
from recipes.postgres.advisor.analysis.foreign_keys import key_checks
from recipes.postgres.advisor.analysis.plan_reader import PlanReader, relations
from recipes.postgres.advisor.measure.plan_steps import fetches_of, steps_of
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.selectivity import set_selectivities
from recipes.postgres.advisor.measure.session import Session, Statement
from recipes.postgres.advisor.measure.timing import elapsed, shape, time_repeatedly
from recipes.postgres.plans.model import Plan
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.parameters import with_values
from recipes.postgres.sql.workload import Query

UNRESOLVED_TYPE_CODES = ("42P18", "42725", "42883", "42P08", "42804")
REPEATED_MS = 300  # a slower query is run again only when a comparison needs it
# A query that is expected to take this many timeouts first gets only a share of one.
HOPELESS, HOPELESS_SHARE, MIN_SHORTENED_S = 3, 0.2, 5
LONG_SCAN_MS = 50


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
    session: Session, catalog: Catalog, state: QueryState, seconds: float, *, hurried: bool = False
) -> None:
    """Plan it, time it for up to `seconds`, and see how it reads its tables.

    If `hurried`, a query that looks sure to time out is stopped well before that.
    """
    try:
        verbose = state.plan = await session.plan(state.statement, verbose=True)
        state.base.cost = verbose.root.cost
        state.base.steps = steps_of(verbose, lambda name: None)
        state.base.fetches = fetches_of(verbose)
        state.outcomes[shape(verbose)] = state.seen[frozenset()] = state.base
        if unknown := [each for each in relations(verbose) if not catalog.table_of(each)]:
            async with session.guarded():
                for relation in unknown:
                    await catalog.load(session.connection, relation)
        tables = filter(None, map(catalog.table_of, relations(verbose)))
        state.tables.update(table.name for table in tables)
        if state.runnable:
            await _measure(session, state, seconds, hurried and _is_hopeless(verbose, seconds))
    except psycopg.Error as error:
        if session.connection.broken:
            raise
        state.failure = _explain_failure(state, error)
        return
    given = [value for value in state.query.values if value]
    reader = PlanReader(verbose, catalog, session.server.extensions.get("pg_trgm"), given)
    state.accesses = reader.accesses(state.statement.sql, state.plan)
    for access in state.accesses:
        await set_selectivities(session, access, state.plan)
    if state.runnable and state.statement.writes:
        measured = state.plan if state.base.runs else None
        async with session.guarded():
            ms = state.base.ms or 0
            checks = await key_checks(session.connection, catalog, verbose, measured, ms)
        state.accesses += checks
        state.tables.update(each.table.name for each in checks)


def _is_hopeless(plan: Plan, seconds: float) -> bool:
    """By the planner's cost, or as a subquery reads a large table again for each row."""
    scanned_again = any(
        node.node_type == "Seq Scan" and node.cost * MS_PER_COST > LONG_SCAN_MS
        for top in plan.nodes
        if (name := top.subplan_name or "").startswith("SubPlan")
        and f"hashed {name})" not in plan.raw
        for node in top.walk()
    )
    return scanned_again or plan.root.cost * MS_PER_COST > HOPELESS * seconds * 1000


async def _measure(session: Session, state: QueryState, seconds: float, hopeless: bool) -> None:
    given = None if state.variant else session.options.baselines.get(state.query.id)
    if shortened := hopeless and seconds >= MIN_SHORTENED_S and not state.statement.writes:
        seconds *= HOPELESS_SHARE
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
        state.base.at_least, state.stopped_early = seconds * 1000, shortened
        return
    state.plan = plan
    ms = elapsed(plan)
    # A write can't be timed later, beside the trial indexes.
    longest = seconds * 250 if state.statement.writes else min(seconds * 250, REPEATED_MS)
    if ms < (100 if given else longest):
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

"""Trials beside an application: what Postgres and a pooler do that a rollback doesn't undo."""

import asyncio
import contextlib

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from recipes.core.system.problems import Problem
from recipes.postgres.advisor import consent
from recipes.postgres.advisor.advice import Candidate, Options
from recipes.postgres.advisor.apply import apply
from recipes.postgres.advisor.measure.session import open_session
from recipes.postgres.advisor.measure.trial_indexes import trial_indexes_for
from recipes.postgres.advisor.target import Target
from recipes.postgres.sql.index import Index, Key, TableName
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import (
    BY_CUSTOMER,
    ORDERS,
    add_hypopg,
    indexes_in,
    load,
    run,
    wait_for,
)
from tests.support.postgres.production import owner_of, pgbouncer

TWO_TABLES = """
CREATE TABLE a WITH (fillfactor = 50) AS SELECT i AS n, 0 AS hits FROM generate_series(1, 5000) i;
CREATE TABLE b WITH (fillfactor = 50) AS TABLE a"""
PROMPT = consent.search_risks("shop", Options())
DDL = "CREATE INDEX CONCURRENTLY by_code ON public.orders (code)"
BY_CODE = Candidate(
    "by_code", f"{DDL};", DDL.replace(" CONCURRENTLY", ""), "public", "orders", "orders (code)", 0
)
WAITING = """SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'"""


def index_on(table, key="n", where=()):
    return Index(TableName("public", table), (Key(key, ("n",)),), where=where)


@contextlib.asynccontextmanager
async def trials_in(dsn, **options):
    async with open_session(dsn, Options(**options)) as session, session.guarded(120):
        yield trial_indexes_for(session)


async def plan_of(trials, sql):
    return str(await trials.session.rows(f"EXPLAIN {sql}"))


async def test_an_owner_gets_to_try_a_table_that_is_updated_during_the_search(dsn):
    load(dsn, TWO_TABLES)
    wanted = {index_on("a"), index_on("b")}
    async with trials_in(owner_of(dsn, "a", "b"), lock_timeout_s=240) as trials:
        await trials.use({index_on("a")})
        run(dsn, "UPDATE b SET hits = 1 WHERE n < 50")  # HOT, and newer than the trial
        async with trials.session.guarded():
            assert (await trials.create("CREATE INDEX ON b (n)")).waits
            assert "Index" not in await plan_of(trials, "SELECT * FROM b WHERE n = 7")
        assert await trials.use(wanted) == wanted
        for table in "ab":
            assert "Index" in await plan_of(trials, f"SELECT * FROM {table} WHERE n = 7")


async def test_an_older_transaction_that_hides_a_trial_is_named(dsn):
    load(dsn, TWO_TABLES)
    owner = owner_of(dsn, "a", "b")
    with psycopg.connect(dsn) as older:
        older.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        run(dsn, "UPDATE b SET hits = 1 WHERE n < 50")
        async with trials_in(owner, lock_timeout_s=0.2) as trials:
            assert await trials.use({index_on("a"), index_on("b")}) == {index_on("a")}
            run(dsn, "SET lock_timeout = '30s'; UPDATE b SET hits = 2")  # b is not kept locked
    assert "older open transaction" in trials.blocked[index_on("b").table]
    assert "older transaction" in PROMPT


async def test_a_function_does_not_keep_its_plan_with_an_index_that_is_switched_off(dsn):
    load(
        dsn,
        f"""{TWO_TABLES}; CREATE FUNCTION find() RETURNS int LANGUAGE plpgsql
        AS 'BEGIN RETURN (SELECT hits FROM a WHERE n = 7); END'""",
    )
    scans = "SELECT pg_stat_get_xact_numscans('a'::regclass)"
    async with trials_in(dsn) as trials:
        sequential = []
        for indexes in ({index_on("a")}, set(), {index_on("a")}):
            await trials.use(indexes)
            ((before,),) = await trials.session.rows(scans)
            await trials.session.rows("SELECT find()")
            sequential.append((await trials.session.rows(scans))[0][0] - before)
    assert sequential == [0, 1, 0]


async def test_many_trials_stay_within_the_64_subtransactions_that_a_server_caches(dsn):
    load(dsn, "CREATE TABLE a AS SELECT 1 AS n")
    live = """SELECT count(*) FROM pg_locks
        WHERE locktype = 'transactionid' AND pid = pg_backend_pid()"""
    counts = []
    async with trials_in(dsn) as trials:
        for number in range(70):
            wanted = {index_on("a"), index_on("a", where=(f"n > {number}",))}
            assert await trials.use(wanted) == wanted
            counts.append((await trials.session.rows(live))[0][0])
            valid = "SELECT count(*) FROM pg_index WHERE indrelid = 'a'::regclass AND indisvalid"
            assert await trials.session.rows(valid) == [(2,)]
        # A build that fails takes others with it, which are built again when they are wanted.
        assert await trials.use({*wanted, index_on("a", "(n + random())")}) == wanted
        assert await trials.session.rows(valid) == [(2,)]
    assert 1 < max(counts) <= 64
    assert counts == sorted(counts)  # nothing was given up to make room


async def test_what_outlives_a_rollback_is_in_the_prompt(dsn):
    load(dsn, TWO_TABLES)
    changed = "SELECT n_mod_since_analyze FROM pg_stat_user_tables WHERE relname = 'a'"
    run(dsn, "UPDATE a SET hits = 1")
    wait_for(lambda: run(dsn, changed)[0][0] >= 5000)
    async with trials_in(dsn) as trials:
        await trials.use({index_on("a", "(n + 1)")})
    wait_for(lambda: run(dsn, changed) == [(0,)])
    assert all(word in PROMPT for word in ("autoanalyze", "autovacuum", "WAL", "disk"))


async def test_a_deadlock_with_the_application_costs_a_table_and_is_in_the_prompt(dsn):
    load(dsn, TWO_TABLES)
    with psycopg.connect(dsn) as application:
        application.execute("SET deadlock_timeout = '1h'; UPDATE b SET hits = 1 WHERE n = 1")
        async with trials_in(dsn, lock_timeout_s=60) as trials:
            await trials.use({index_on("a")})
            writing = asyncio.to_thread(application.execute, "UPDATE a SET hits = 1")
            writing = asyncio.ensure_future(writing)
            await asyncio.to_thread(wait_for, lambda: run(dsn, WAITING))
            assert await trials.use({index_on("a"), index_on("b")}) == {index_on("a")}
        await writing
    assert isinstance(trials.failures[index_on("b")], psycopg.errors.DeadlockDetected)
    assert "Another session holds a lock" in trials.blocked[index_on("b").table]
    assert "deadlock" in PROMPT


async def test_applying_outlasts_the_roles_statement_timeout(dsn):
    load(dsn, ORDERS)
    impatient = make_conninfo(dsn, options="-c statement_timeout=1500")
    waited = f"{WAITING} AND clock_timestamp() - query_start > '1.7 s'"
    with psycopg.connect(dsn) as writer:
        writer.execute("LOCK orders IN ROW EXCLUSIVE MODE")  # a concurrent build waits for it
        applying = asyncio.create_task(apply(impatient, [BY_CODE]))
        await asyncio.to_thread(wait_for, lambda: applying.done() or run(dsn, waited))
    await applying
    assert indexes_in(dsn) == {"orders_pkey": True, "by_code": True}


def pool_state(pooled):
    """What other clients find in each of the pooler's two server processes."""
    sql = """SELECT pg_backend_pid(), (SELECT count(*) FROM hypopg()),
        (SELECT count(*) FROM pg_prepared_statements),
        ARRAY(SELECT name || setting FROM pg_settings WHERE name !~ 'application' ORDER BY 1)"""
    with psycopg.connect(pooled) as one, psycopg.connect(pooled) as other:
        return sorted(client.execute(sql).fetchone() for client in (one, other))


async def test_nothing_reaches_a_poolers_other_clients(dsn, processes):
    load(dsn, ORDERS)
    add_hypopg(dsn)
    queries = parse_queries(f"{BY_CUSTOMER} SELECT * FROM orders WHERE 1 / 0 = $1 AND code = $2")
    owner = owner_of(dsn, "orders")
    with pgbouncer(owner, processes) as pooled:
        before = pool_state(pooled)
        run(pooled, "BEGIN; SELECT hypopg_create_index('CREATE INDEX ON orders (code)'); ROLLBACK")
        assert pool_state(pooled) != before  # a rollback alone doesn't remove it
        async with trials_in(pooled), trials_in(pooled):
            pass
        for options in (Options(estimate=True), Options(), Options(copy=True)):
            with contextlib.closing(Target(pooled, queries, options)) as target:
                advice = await target.advise(lambda progress: None)
            assert "orders_customer_idx" in [index.name for index in advice.indexes]
            assert pool_state(pooled) == before
        await apply(pooled, [BY_CODE])
        assert (pool_state(pooled), indexes_in(dsn)["by_code"]) == (before, True)


async def test_a_search_that_is_stopped_leaves_a_pooler_no_hypothetical_index(dsn, processes):
    load(dsn, ORDERS)
    add_hypopg(dsn)
    with pgbouncer(owner_of(dsn, "orders"), processes) as pooled:
        with pytest.raises(Problem, match="division by zero"):
            async with trials_in(pooled, estimate=True) as trials:
                assert await trials.use({index_on("orders", "code")})
                await trials.session.rows("SELECT 1 / 0")
        assert [indexes for _, indexes, *_ in pool_state(pooled)] == [0, 0]


async def test_applying_behind_a_pooler_refuses_a_timeout_that_it_cannot_lift(dsn, processes):
    load(dsn, ORDERS)
    owner = owner_of(dsn, "orders")
    run(owner, "ALTER ROLE CURRENT_USER SET statement_timeout = '1min'")
    with pgbouncer(owner, processes) as pooled, pytest.raises(Problem, match="past the pooler"):
        await apply(pooled, [BY_CODE])
    assert list(indexes_in(dsn)) == ["orders_pkey"]

"""The database is left as it was found, unless the advice is applied."""

import asyncio
import signal
import subprocess
import sys

import psycopg
import pytest

from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advise import Options, advise
from recipes.postgres.advisor.apply import apply
from recipes.postgres.advisor.user_indexes import evaluate_indexes, try_index
from recipes.postgres.server.connection import connect, explain
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import (
    BY_CODE,
    BY_CUSTOMER,
    ORDERS,
    advice_for,
    indexes_in,
    load,
    run,
    wait_for,
)

STATE = """SELECT (SELECT md5(string_agg(o::text, '' ORDER BY id)) FROM orders o),
    (SELECT array_agg(s::text ORDER BY attname) FROM pg_stats s WHERE schemaname = 'public'),
    (SELECT array_agg(attstattarget) FROM pg_attribute WHERE attrelid = 'orders'::regclass),
    (SELECT array_agg(i::text) FROM pg_index i WHERE indrelid = 'orders'::regclass)"""
STALLS = """CREATE FUNCTION stalls(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
    IF current_query() LIKE 'CREATE INDEX%' THEN PERFORM pg_sleep(600); END IF;
    RETURN n; END $$"""
STALLED = "SELECT * FROM orders WHERE stalls(code) = 130;"
OTHERS = """SELECT wait_event FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'opsconsole'"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl+c"])
def test_a_kill_in_mid_trial(dsn, ending):
    load(dsn, f"{ORDERS}; {STALLS}")
    before = run(dsn, STATE)
    # As on a server that does not look for lost clients by itself.
    unwatched = f"{dsn} options='-c client_connection_check_interval=0'"
    command = [sys.executable, "-m", "console", "advise", "--dsn", unwatched, "--queries=-", "-y"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as advisor:
        advisor.stdin.write((BY_CUSTOMER + STALLED).encode())
        advisor.stdin.close()
        wait_for(lambda: ("PgSleep",) in run(dsn, OTHERS))
        advisor.send_signal(ending)
        assert b"Traceback" not in advisor.stderr.read()
    wait_for(lambda: not run(dsn, OTHERS))
    run(dsn, "BEGIN; LOCK orders NOWAIT; COMMIT")
    assert run(dsn, STATE) == before


def test_a_build_that_never_ends_is_cut_off(dsn):
    load(dsn, f"{ORDERS}; {STALLS}")
    advice = advice_for(dsn, STALLED, time_limit_s=4)
    assert not advice.indexes
    assert "--time-limit" in " ".join(advice.warnings)


def test_writes_are_planned_but_not_run_unless_allowed(dsn):
    load(
        dsn,
        f"""{ORDERS}; CREATE SEQUENCE runs; CREATE FUNCTION purge() RETURNS int LANGUAGE sql
            AS 'DELETE FROM orders WHERE id = 1; SELECT 1'""",
    )
    before = run(dsn, STATE)
    sql = "UPDATE orders SET note = nextval('runs') WHERE lower(note) = md5('7'); SELECT purge()"
    advice = advice_for(dsn, sql)
    assert [query.basis for query in advice.queries] == ["estimated", "estimated"]
    assert all("--allow-writes" in query.note for query in advice.queries)
    assert advice.queries[0].indexes
    assert run(dsn, "SELECT is_called FROM runs") == [(False,)]
    advice = advice_for(dsn, sql, allow_writes=True)
    assert [query.basis for query in advice.queries] == ["measured", "measured"]
    assert advice.queries[0].indexes
    assert run(dsn, "SELECT is_called FROM runs") == [(True,)]
    assert run(dsn, STATE) == before


async def test_a_slow_baseline_that_is_given_is_not_run_again(dsn):
    load(dsn, ORDERS)
    sql = "SELECT (SELECT max(note) FROM orders WHERE code = n) FROM generate_series(1, 300) n"
    async with connect(dsn) as connection:
        plan = await explain(connection, sql)
    scans = "SELECT seq_scan FROM pg_stat_user_tables"
    advice = await advise(dsn, parse_queries(sql), Options(baselines={"Q1": plan}))
    wait_for(lambda: not run(dsn, OTHERS))
    assert advice.queries[0].indexes
    assert advice.queries[0].before_ms == plan.execution_time_ms
    assert 300 <= run(dsn, scans)[0][0] < 400


async def test_an_index_of_ones_own_is_evaluated_and_rolled_back(dsn):
    load(dsn, ORDERS)
    queries = parse_queries(BY_CUSTOMER + BY_CODE)
    ddl = "create index concurrently on orders (code); CREATE INDEX idle ON orders (note)"
    used, idle = await evaluate_indexes(dsn, queries, ddl, Options())
    assert used.helps == ("Q2",)
    assert used.ddl == "CREATE INDEX CONCURRENTLY orders_code_idx ON public.orders (code);"
    assert idle.verdict == "The planner does not use it."
    assert (await try_index(dsn, queries[1], ddl)).used
    assert not (await try_index(dsn, queries[0], ddl)).used
    for typed, cause in [
        ("CREATE INDEX ON orders (nope)", "does not exist"),
        ("CREATE INDEX ON orders (code); COMMIT", "not a CREATE INDEX"),
        ("", "no index to try"),
    ]:
        with pytest.raises(Problem, match=cause):
            await evaluate_indexes(dsn, queries, typed, Options())
    assert list(indexes_in(dsn)) == ["orders_pkey"]


async def test_applying_that_is_stopped_leaves_no_invalid_index(dsn):
    load(dsn, ORDERS)
    advice = await advise(dsn, parse_queries(BY_CUSTOMER))
    with psycopg.connect(dsn) as writer:
        writer.execute("LOCK orders IN ROW EXCLUSIVE MODE")  # a concurrent build waits for it
        applying = asyncio.create_task(apply(dsn, advice.indexes))
        await asyncio.to_thread(wait_for, lambda: ("virtualxid",) in run(dsn, OTHERS))
        assert indexes_in(dsn) == {"orders_pkey": True, advice.indexes[0].name: False}
        applying.cancel()
        dropping = f"{OTHERS} AND query LIKE 'DROP INDEX%' AND wait_event_type = 'Lock'"
        await asyncio.to_thread(wait_for, lambda: run(dsn, dropping))
    await asyncio.wait([applying])
    assert indexes_in(dsn) == {"orders_pkey": True}
    await apply(dsn, advice.indexes)
    assert indexes_in(dsn) == {"orders_pkey": True, advice.indexes[0].name: True}
    with pytest.raises(Problem, match="already exists"):
        await apply(dsn, advice.indexes)
    assert len(indexes_in(dsn)) == 2

"""The SQL prompt, on a real server."""

import psycopg
import pytest
from textual import events
from textual.app import App

from recipes.core.system.problems import Problem
from recipes.postgres.sql.workload import Query
from recipes.postgres.teaching.prompt.sql_history import History
from recipes.postgres.teaching.prompt.sql_results import MAX_ROWS
from recipes.postgres.teaching.prompt.sql_session import Mode, SqlSession
from tests.support.driving import press, text, until
from widgets.sql.prompt import PromptField, SqlPrompt

QUERY = Query("Q1", "", 'SELECT * FROM "Loan" WHERE reader = 7')
INDEX = 'CREATE INDEX CONCURRENTLY by_reader ON "Loan" (reader)'
SLEEPING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = "
SLEEPING += "current_database()"
LOCKS = """SELECT count(*) FROM pg_locks WHERE relation = '"Loan"'::regclass"""
INDEXES = "SELECT count(*) FROM pg_indexes WHERE tablename = 'Loan'"


@pytest.fixture
def outside(dsn):
    """Asks for one value, from another connection. The table's statistics are stale."""
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute(
            'CREATE TABLE "Loan" (reader int, note text) WITH (autovacuum_enabled = off);'
            'INSERT INTO "Loan" SELECT n FROM generate_series(1, 5000) n; ANALYZE "Loan";'
            'INSERT INTO "Loan" SELECT n FROM generate_series(1, 5000) n'
        )
        yield lambda sql: connection.execute(sql).fetchone()[0]


@pytest.fixture
async def opened(dsn, outside):
    sessions = []

    def open_session(mode, **more):
        sessions.append(SqlSession(dsn, mode, [QUERY], **more))
        return sessions[-1]

    yield open_session
    for session in sessions:
        await session.close()


async def run(session, typed):
    results = []
    await session.run(typed, results.append)
    return results


async def uses_index(session):
    return "by_reader" in (await run(session, "EXPLAIN :q1"))[0].text


async def test_nothing_typed_reaches_the_baseline(opened, outside, tmp_path):
    state = """SELECT (reltuples, relpages, pg_relation_size(oid),
        (SELECT n_distinct FROM pg_stats WHERE attname = 'reader'))::text
        FROM pg_class WHERE relname = 'Loan'"""
    before = outside(state)
    session = opened(Mode.BASELINE, history=History(tmp_path / "history.json"))
    await run(session, f'BEGIN; {INDEX}; ANALYZE "Loan"')
    for refused in (
        "COMMIT",
        "SELECT 1; END",
        "PREPARE TRANSACTION 'x'",
        'VACUUM "Loan"',
        'DELETE FROM "Loan"',
        'EXPLAIN ANALYZE UPDATE "Loan" SET reader = 1',
        'WITH gone AS (DELETE FROM "Loan" RETURNING 1) SELECT * FROM gone',
        "SET transaction_read_only = off",
        "SELECT 1 / 0",
        "SELEC 1",
        ":Q9",
    ):
        with pytest.raises(Problem):
            await run(session, refused)
    assert await uses_index(session), "an error must not end the experiment"
    await run(session, "\\keep")
    await session.close()
    assert (outside(state), outside(INDEXES), outside(LOCKS)) == (before, 0, 0)

    again = opened(Mode.BASELINE, history=History(tmp_path / "history.json"))
    assert await uses_index(again)
    await run(again, "DROP INDEX by_reader")
    assert not await uses_index(again)
    await run(again, "ROLLBACK")
    assert await uses_index(again)
    await run(again, "\\reset")
    assert not await uses_index(again)


async def test_a_scratch_database_gets_only_what_is_kept(opened, outside):
    session = opened(Mode.SCRATCH)
    await run(session, f'{INDEX}; COMMIT; CREATE INDEX ON "Loan" (note)')
    await session.close()
    assert outside(INDEXES) == 1


async def test_on_a_shared_server_no_lock_outlives_an_entry(opened, outside):
    session = opened(Mode.SHARED)
    with pytest.raises(Problem, match="blocks writes"):
        await run(session, INDEX)
    await run(session, "\\write")
    assert "by_reader" in (await run(session, f"{INDEX}; EXPLAIN :Q1"))[1].text
    for refused in ('ANALYZE "Loan"', f"{INDEX}; COMMIT", f"{INDEX}; SELECT 1 / 0"):
        with pytest.raises(Problem):
            await run(session, refused)
        assert (outside(INDEXES), outside(LOCKS)) == (0, 0)


async def test_results_are_bounded_and_spelled_as_the_server_does(opened):
    session = opened(Mode.BASELINE, timeout_s=30)
    endless = "SELECT generate_series(1, 10000000000), repeat('%', 5000), 'infinity'::date, NULL"
    (found,) = await run(session, endless)
    assert (len(found.rows), found.more) == (MAX_ROWS, True)
    assert found.rows[0] == ("1", "%" * 200 + "…", "infinity", None)
    await run(session, "SET work_mem = '7MB'")
    assert (await run(session, "SHOW work_mem"))[0].rows == (("7MB",),)


async def test_a_lost_connection_is_made_again(opened, outside):
    session = opened(Mode.BASELINE)
    (pid,) = (await run(session, f"{INDEX}; SELECT pg_backend_pid()"))[1].rows[0]
    outside(f"SELECT pg_terminate_backend({pid}, 30000)")
    with pytest.raises(Problem, match="connection was lost"):
        await run(session, "SELECT 1")
    assert not await uses_index(session)


async def test_by_keys(opened, outside):
    prompt = SqlPrompt(opened(Mode.BASELINE))

    class Host(App):
        AUTO_FOCUS = "PromptField"

        def compose(self):
            yield prompt

    async def enter(typed, then):
        await until(pilot, lambda: not prompt.busy)
        prompt.query_one(PromptField).put(typed)
        await press(pilot, "enter", then)

    async with Host().run_test(size=(80, 24)) as pilot:
        await until(pilot, lambda: prompt.session.names.tables)
        await press(pilot, "backslash d space l o tab", '\\d "Loan"')
        await press(pilot, "enter", "reader │ integer")
        await until(pilot, lambda: not prompt.busy)
        for key in (*"select 1 from lo", "tab", "enter", *"next"):  # in one burst
            pilot.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await until(pilot, lambda: prompt.query_one(PromptField).text == "next")
        assert prompt.session.history.entries[-1] == 'select 1 from "Loan"'
        await enter(INDEX, "1 change to")
        await enter("\\di", "btree (reader)")
        await enter("EXPLAIN ANALYZE :Q1", "own time")
        await press(pilot, "ctrl+r", "Execution Time:")
        await enter("SELECT pg_sleep(100)", lambda: outside(SLEEPING))
        await press(pilot, "escape", "Cancelled.")
        assert not outside(SLEEPING)
        await pilot.press("up", "up")
        assert prompt.query_one(PromptField).text == "EXPLAIN ANALYZE :Q1"
        assert "1 change to" in text(pilot)
        await enter("SELECT pg_sleep(100)", lambda: outside(SLEEPING))
    assert (outside(SLEEPING), outside(LOCKS), outside(INDEXES)) == (0, 0, 0)

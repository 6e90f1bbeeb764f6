import asyncio
import json

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from recipes.core.system.ports import free_port
from recipes.core.system.problems import BadInput, Problem
from recipes.postgres.server.connection import connect, explain


async def one(connection, sql):
    return (await (await connection.execute(sql)).fetchone())[0]


async def test_a_plan_is_measured_and_rolled_back(dsn):
    async with connect(dsn) as connection:
        await connection.execute("CREATE TABLE t (a text)")
        plan = await explain(connection, "INSERT INTO t VALUES ('100%')")
        assert "Shared Hit Blocks" in json.loads(plan.raw)[0]["Plan"]
        with pytest.raises(Problem, match="multiple commands"):
            await explain(connection, "INSERT INTO t VALUES ('a'); COMMIT")
        assert await one(connection, "SELECT count(*) FROM t") == 0


@pytest.mark.parametrize(
    ("sql", "timeout_s", "cause"),
    [
        ("SELECT pg_sleep(100)", 0.2, "within 0.2 s"),
        ("TABLE absent", 60, '"absent" does not exist'),
        ("SELECT $1::int", 60, "parameter"),
    ],
)
async def test_a_failure_is_told_and_leaves_the_connection_usable(dsn, sql, timeout_s, cause):
    async with connect(dsn) as connection:
        with pytest.raises(Problem, match=cause):
            await explain(connection, sql, timeout_s=timeout_s)
        assert await one(connection, "SHOW statement_timeout") == "0"


async def test_cancelling_reaches_the_database(dsn):
    sleeping = """SELECT count(*) FROM pg_stat_activity
        WHERE wait_event = 'PgSleep' AND datname = current_database()"""
    async with connect(dsn) as connection, connect(dsn) as watcher:
        task = asyncio.create_task(explain(connection, "SELECT pg_sleep(100)"))
        while not await one(watcher, sleeping):
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await one(watcher, sleeping) == 0


async def test_a_service_file(dsn, tmp_path, monkeypatch):
    lines = [f"{key}={value}" for key, value in conninfo_to_dict(dsn).items()]
    (tmp_path / "services").write_text("\n".join(["[mine]", *lines, ""]))
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    async with connect("service=mine") as connection:
        assert connection.info.dbname == conninfo_to_dict(dsn)["dbname"]


@pytest.mark.parametrize(
    ("change", "way_out"),
    [({"password": "s3cret"}, ".pgpass"), ({"dbname": "absent"}, "names"), ({}, "is running")],
)
async def test_a_refusal_names_the_way_out(dsn, change, way_out):
    with pytest.raises(Problem) as refused:
        async with connect(make_conninfo(dsn, **(change or {"port": free_port()}))):
            pass
    assert way_out in refused.value.fix
    assert "s3cret" not in str(refused.value)


@pytest.mark.parametrize(
    "wrong",
    [
        "password=a s3cret",
        "postgresql://me:a@s3cret@127.0.0.1/db",
        "postgresql://me:s3cret/a@127.0.0.1/db",
        "postgresql://me:s3cret%zz@127.0.0.1/db",
        "postgresql+psycopg://me:s3cret@127.0.0.1/db",
    ],
)
async def test_an_unreadable_dsn_is_not_echoed(wrong):
    with pytest.raises(BadInput) as refused:
        async with connect(wrong):
            pass
    assert "s3cret" not in str(refused.value)

"""Reading the user's database: one read-only snapshot, which gives way to a schema change."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

import psycopg

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.measure.session import Session, open_session
from recipes.postgres.server.connection import Connection, connect, reason

WATCH_S, LAST_WATCH_S = 0.2, 5
NO_LIMIT_S = 24 * 3600
# Under these, a value's text means the same to both servers.
TEXT_FORMATS = {
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "lc_monetary": "C",
    "standard_conforming_strings": "on",
    "xmloption": "content",
}


async def fetch(connection: Connection, name: str, *values: object) -> list[tuple[Any, ...]]:
    """The rows of one of the statements in assets/sql/copy."""
    async with psycopg.AsyncRawCursor(connection) as cursor:
        await cursor.execute(assets.text(f"sql/copy/{name}.sql"), values or None)
        return await cursor.fetchall()


@contextlib.asynccontextmanager
async def snapshot(dsn: str, options: Options) -> AsyncIterator[Session]:
    """Every setting is local to the transaction, so none reaches a pooler's other clients."""
    async with open_session(dsn, options) as session:
        await session.connection.set_isolation_level(psycopg.IsolationLevel.REPEATABLE_READ)
        await session.connection.set_read_only(True)
        try:
            async with session.guarded(NO_LIMIT_S), _giving_way(dsn, session):
                if session.connection.info.server_version >= 170_000:
                    await session.set(transaction_timeout="0")
                await session.set(idle_in_transaction_session_timeout="10min")
                yield session
        except psycopg.errors.LockNotAvailable as error:
            raise Problem(
                "Another session has locked a table against reading, so nothing was copied.",
                "Retry when it is done, or raise --lock-timeout.",
            ) from error
        except psycopg.errors.SerializationFailure as error:
            raise Problem(
                f"The replica ended the copy's snapshot: {reason(error)}.",
                "Copy less with --copy-mb, or turn on hot_standby_feedback there.",
            ) from error


@contextlib.asynccontextmanager
async def _giving_way(dsn: str, session: Session) -> AsyncIterator[None]:
    """A reader blocks only ALTER TABLE and its kin, but every writer would queue behind that."""
    ((pid,),) = await session.rows("SELECT pg_catalog.pg_backend_pid()")
    blocked: list[str] = []
    done = asyncio.Event()

    async def still_reading() -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), WATCH_S)
        return not done.is_set()

    async def watch(deadline: asyncio.Timeout) -> None:
        if not await still_reading():
            return
        with contextlib.suppress(Problem):  # the role may be allowed only one connection
            async with connect(dsn) as connection:
                while not blocked and await still_reading():
                    blocked.extend(table for (table,) in await fetch(connection, "blocked", pid))
                if not done.is_set():
                    deadline.reschedule(0)

    try:
        async with asyncio.timeout(None) as deadline:
            watcher = asyncio.create_task(watch(deadline))
            try:
                yield
            finally:
                done.set()
                with contextlib.suppress(TimeoutError):  # it may be in a full pooler's queue
                    await asyncio.wait_for(watcher, LAST_WATCH_S)
    except TimeoutError:
        if not blocked:
            raise
        raise Problem(
            f"The copy was stopped, as another session needs {blocked[0]} to itself.",
            "Retry when its schema change or TRUNCATE is done.",
        ) from None

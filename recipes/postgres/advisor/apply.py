"""Creating advised indexes permanently. Nothing else in the advisor commits anything."""

import contextlib
from collections.abc import Callable, Sequence

import psycopg

from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Candidate
from recipes.postgres.server.connection import Connection, connect, reason
from recipes.postgres.sql.index import TableName

# A concurrent build waits for every open transaction, but blocks no other session.
CONCURRENT_WAIT, BLOCKING_WAIT, CLEAN_UP_WAIT = "10min", "2s", "10s"


async def apply(
    dsn: str,
    indexes: Sequence[Candidate],
    started: Callable[[Candidate], None] = lambda index: None,
    created: Callable[[Candidate], None] = lambda index: None,
) -> None:
    """Create them one at a time. Earlier ones stay after a failure; the failed one is dropped."""
    async with connect(dsn) as connection:
        for index in indexes:
            started(index)
            try:
                await _create(connection, index)
                created(index)
                if index.analyze:
                    await connection.execute(index.analyze)
            except psycopg.Error as error:
                raise Problem(
                    f"{index.name or index.summary} was not applied: {reason(error)}.",
                    "The indexes before it were created. Put that right, and apply the rest.",
                ) from error


async def _create(connection: Connection, index: Candidate) -> None:
    name = str(TableName(index.schema, index.name)) if index.schema and index.name else None
    was_there = await _validity(connection, name) is not None
    await connection.execute(
        f"SET lock_timeout = '{CONCURRENT_WAIT if index.concurrent else BLOCKING_WAIT}'"
    )
    try:
        await connection.execute(index.ddl, binary=True)
    except BaseException:
        # An interrupted concurrent build leaves an invalid index, which every write pays for.
        with contextlib.suppress(psycopg.Error):
            if not was_there and await _validity(connection, name) is False:
                await connection.execute(f"SET lock_timeout = '{CLEAN_UP_WAIT}'")
                await connection.execute(f"DROP INDEX CONCURRENTLY {name}")
        raise


async def _validity(connection: Connection, name: str | None) -> bool | None:
    sql = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)"
    row = await (await connection.execute(sql, [name])).fetchone()
    return bool(row[0]) if row else None

"""Creating advised indexes permanently. Nothing else in the advisor commits anything."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

import psycopg

from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Candidate
from recipes.postgres.server.connection import Connection, connect, is_pooled, reason
from recipes.postgres.sql.index import TableName

# A concurrent build waits for every open transaction, but blocks no other session.
CONCURRENT_WAIT, BLOCKING_WAIT = "10min", "2s"
CLEAN_UP_S = 10
TIMEOUTS = ["statement_timeout", "lock_timeout", "transaction_timeout"]
NOT_ALLOWED = (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction)


async def apply(
    dsn: str,
    indexes: Sequence[Candidate],
    started: Callable[[Candidate], None] = lambda index: None,
    created: Callable[[Candidate], None] = lambda index: None,
) -> None:
    """Create them one at a time. Earlier ones stay after a failure; the failed one is dropped."""
    async with connect(dsn) as connection:
        pooled = await is_pooled(connection)
        await _lift_timeouts(connection, pooled)
        for index in indexes:
            started(index)
            try:
                for part in index.partition_indexes:  # an earlier attempt may have built some
                    if not await _validity(connection, str(TableName(part.schema, part.name))):
                        await _create(connection, part, pooled)
                await _create(connection, index, pooled)
                created(index)
                if index.analyze:
                    await connection.execute(index.analyze)
            except psycopg.Error as error:
                cause = f"{index.name or index.summary} was not applied: {reason(error)}."
                earlier = "" if index is indexes[0] else "The indexes before it were created. "
                fix = "Put that right, and apply the rest."
                if isinstance(error, NOT_ALLOWED):
                    fix = "Run the migration as the table's owner."
                raise Problem(cause, earlier + fix) from error


async def _lift_timeouts(connection: Connection, pooled: bool) -> None:
    """A role's timeout would cut a concurrent build off, and leave an invalid index."""
    sql = "SELECT name FROM pg_catalog.pg_settings WHERE name = ANY(%s) AND setting <> '0'"
    for (name,) in await (await connection.execute(sql, [TIMEOUTS])).fetchall():
        if pooled:
            raise Problem(
                f"Nothing was applied: this role has a {name}, which could leave an invalid index, "
                "and behind a pooler it can't be lifted for one client alone.",
                "Connect to the server itself, past the pooler, and run the migration there.",
            )
        await connection.execute(f"SET {name} = 0")


async def _create(connection: Connection, index: Candidate, pooled: bool) -> None:
    name = str(TableName(index.schema, index.name)) if index.schema and index.name else None
    was_there = await _validity(connection, name) is not None
    if not index.concurrent:
        async with connection.transaction():
            await connection.execute(f"SET LOCAL lock_timeout = '{BLOCKING_WAIT}'")
            await connection.execute(index.ddl, binary=True)
        return
    if not pooled:
        await connection.execute(f"SET lock_timeout = '{CONCURRENT_WAIT}'")
    try:
        await connection.execute(index.ddl, binary=True)
    except BaseException:
        # An interrupted concurrent build leaves an invalid index, which every write pays for.
        with contextlib.suppress(psycopg.Error, TimeoutError):
            if not was_there and await _validity(connection, name) is False:
                async with asyncio.timeout(CLEAN_UP_S):
                    await connection.execute(f"DROP INDEX CONCURRENTLY {name}")
        raise


async def _validity(connection: Connection, name: str | None) -> bool | None:
    sql = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)"
    row = await (await connection.execute(sql, [name])).fetchone()
    return bool(row[0]) if row else None

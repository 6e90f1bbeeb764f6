"""Moving rows from the source's snapshot into the copy."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

import psycopg
from psycopg import sql

from recipes.core.system.files import MB
from recipes.postgres.advisor.copy.model import Join, Table
from recipes.postgres.advisor.copy.sample import Sample
from recipes.postgres.advisor.copy.source import NO_LIMIT_S, TEXT_FORMATS
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.server.connection import Connection

KEYS_AT_A_TIME = 50_000
MAX_ROUNDS = 20  # a chain of rows that each refer to the one before would pull in a whole table
# One process reads each table from its start, and no plan is worth compiling.
READING = {
    "max_parallel_workers_per_gather": "0",
    "synchronize_seqscans": "off",
    "jit": "off",
    "row_security": "on",
}


@dataclass
class Transfer:
    source: Session
    target: Connection
    encoding: str
    on_bytes: Callable[[Table, int], None]

    async def load(self, table: Table, select: str) -> None:
        async with self.target.transaction():
            await self.target.execute(f"TRUNCATE {table.own_rows}")  # then COPY writes no WAL
            await self._append(table, select)

    async def complete_joins(self, sample: Sample, tables: list[Table]) -> list[Join]:
        """Fetch the rows that the sample refers to. Return the joins that still lack some."""
        joins = [join for join in sample.joins if join.child in tables and join.parent in tables]
        pending = joins
        for _ in range(MAX_ROUNDS):
            grown = {join.parent for join in pending if await self._fetch_parents(join)}
            pending = [join for join in joins if join.child in grown]
        return pending

    async def _fetch_parents(self, join: Join) -> int:
        key, columns = ", ".join(join.key), ", ".join(f"c.{name}" for name in join.columns)
        missing = (
            f"SELECT DISTINCT {', '.join(f'c.{name}::text' for name in join.columns)}"
            f" FROM {join.child.own_rows} AS c WHERE ({columns}) IS NOT NULL AND NOT EXISTS"
            f" (SELECT FROM {join.parent.own_rows} WHERE ({key}) = ({columns}))"
        )
        types = [column.type for column in map(join.child.column, join.columns) if column]
        typed = ", ".join(f"k{n}::{name}" for n, name in enumerate(types))
        names = ", ".join(f"k{n}" for n in range(len(types)))
        added = 0
        # The cursor's snapshot doesn't see the rows that are added while it is read.
        async with self.target.transaction(), self.target.cursor("missing") as cursor:
            await cursor.execute(missing)
            while keys := await cursor.fetchmany(KEYS_AT_A_TIME):
                arrays = (sql.quote(list(values)) for values in zip(*keys, strict=True))
                wanted = f"unnest({', '.join(f'{array}::text[]' for array in arrays)})"
                added += await self._append(
                    join.parent,
                    f"SELECT {join.parent.stored_columns} FROM {join.parent.own_rows}"
                    f" WHERE ({key}) IN (SELECT {typed} FROM {wanted} AS wanted ({names}))",
                )
        return added

    async def _append(self, table: Table, select: str) -> int:
        columns = f"({table.stored_columns})" if table.stored_columns else ""
        encoding = f"(ENCODING {sql.quote(self.encoding)})"
        for name, value in TEXT_FORMATS.items():
            await self.target.execute("SELECT set_config(%s, %s, true)", [name, value])
        cursor = self.target.cursor()
        async with (
            self.source.guarded(NO_LIMIT_S, **READING, **TEXT_FORMATS),
            cursor.copy(f"COPY {table.name} {columns} FROM STDIN {encoding}") as writer,
            self.source.connection.cursor().copy(f"COPY ({select}) TO STDOUT {encoding}") as reader,
        ):
            async for block in _blocks(reader):
                await writer.write(block)
                self.on_bytes(table, len(block))
        return cursor.rowcount


async def _blocks(reader: psycopg.AsyncCopy) -> AsyncIterator[bytearray]:
    """Rows that have arrived are taken straight from libpq, as awaiting each one is slow."""
    libpq = reader.connection.pgconn
    while first := await reader.read():
        block, length = bytearray(first), 1
        while length > 0 and len(block) < MB:
            length, row = libpq.get_copy_data(1)
            block += row
        yield block
        await asyncio.sleep(0)  # neither side may ever have to wait
        if length < 0:  # the end, which `read` must not ask for again
            for result in list(iter(libpq.get_result, None)):
                if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
                    raise psycopg.errors.error_from_result(result)
            return

"""Diagnosing indexes that exist already."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import psycopg

import assets
from recipes.core.system.problems import BadInput
from recipes.postgres.diagnosis.diagnose import TriedIndex, diagnose
from recipes.postgres.diagnosis.evidence.transactions import SERIAL, plan_of, rolled_back
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.model import Plan
from recipes.postgres.server.connection import Connection, failure, milliseconds
from recipes.postgres.sql.create_index import parse_indexes
from recipes.postgres.sql.index import quote
from recipes.postgres.sql.workload import Query


async def diagnose_existing(
    connection: Connection, query: Query, names: Sequence[str], *, timeout_s: float = 60
) -> Trial:
    """Time the query with and without the named indexes, and say why they did or did not work.

    The names are unquoted, as plans show them. The indexes are dropped in transactions (or
    savepoints) that roll back, which locks their tables: this is for a private database.
    """
    settings = {"statement_timeout": str(milliseconds(timeout_s))}
    if query.search_path:
        settings["search_path"] = ", ".join(map(quote, query.search_path))
    try:
        async with rolled_back(connection, settings):
            found = dict([await _look_up(connection, name) for name in names])
            without = _Runner(connection, query.sql, timeout_s, tuple(found))
            with_index = _Runner(connection, query.sql, timeout_s)
            return await diagnose(connection, query, list(found.values()), without, with_index)
    except psycopg.Error as error:
        raise failure(error, timeout_s) from error


async def _look_up(connection: Connection, name: str) -> tuple[str, TriedIndex]:
    found = await connection.execute(assets.text("sql/diagnosis/existing.sql"), [name])
    if not (row := await found.fetchone()):
        raise BadInput(f"There is no index named {quote(name)}.")
    qualified, ddl, parts, size_bytes = row
    return qualified, TriedIndex(parse_indexes(ddl)[0], parts, size_bytes)


@dataclass
class _Runner:
    connection: Connection
    sql: str
    timeout_s: float
    dropped: tuple[str, ...] = ()

    @asynccontextmanager
    async def _database(self) -> AsyncIterator[None]:
        async with rolled_back(self.connection, {}):
            if self.dropped:
                await self.connection.execute(f"DROP INDEX {', '.join(self.dropped)}")
            yield

    async def plan(self, settings: Mapping[str, str]) -> Plan:
        async with self._database():
            return await plan_of(self.connection, self.sql, {**SERIAL, **settings}, "VERBOSE")

    async def run(self, *, detailed: bool = False, serial: bool = False) -> Plan | None:
        options = "ANALYZE, BUFFERS" if detailed else "ANALYZE, TIMING OFF"
        try:
            async with self._database():
                return await plan_of(self.connection, self.sql, SERIAL if serial else {}, options)
        except psycopg.errors.QueryCanceled:
            return None

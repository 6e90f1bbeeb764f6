"""Planning and timing statements with the guards on: timeouts, read-only, always rolled back."""

import contextlib
import itertools
import math
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import psycopg

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.server.connection import (
    Connection,
    connect,
    is_pooled,
    milliseconds,
    plan_text,
)
from recipes.postgres.sql.index import quote
from recipes.postgres.sql.workload import Query

OLDEST_SERVER = 12
# One process and no compilation: times then show the work done, and vary far less.
STEADY = {"max_parallel_workers_per_gather": "0", "jit": "off", "synchronize_seqscans": "off"}
# Without pruning, the nulls that stand in for the values can't remove partitions from the plan.
GENERIC = {"plan_cache_mode": "force_generic_plan", "enable_partition_pruning": "off"}


@dataclass(frozen=True)
class Statement:
    sql: str
    writes: bool = False
    unbound: int = 0  # parameters without a value
    search_path: tuple[str, ...] = ()


@dataclass(frozen=True)
class Server:
    role: str
    superuser: bool
    read_only: bool
    extensions: dict[str, str]  # the quoted schema of each
    workers: int
    pooled: bool = False  # other clients get the same server process between transactions


class Session:
    def __init__(self, connection: Connection, options: Options, server: Server) -> None:
        self.connection = connection
        self.options = options
        self.server = server
        self.deadline = math.inf  # by time.monotonic; no run or build goes on past it
        self._prepared = itertools.count()
        self._levels: list[dict[str, str]] = []  # the settings of each open `guarded`
        self._guards = {
            "lock_timeout": str(milliseconds(options.lock_timeout_s)),
            # If this program freezes, the server ends the trial and frees its locks.
            "idle_in_transaction_session_timeout": str(milliseconds(30 + 4 * options.timeout_s)),
        }

    async def enable_disconnect_check(self) -> None:
        """Have the server notice in mid-statement that this program has gone, where it can."""
        guard = {"client_connection_check_interval": "250"}
        with contextlib.suppress(psycopg.ProgrammingError, psycopg.DataError):
            async with self.guarded(**guard):
                self._guards |= guard

    def allowance(self, seconds: float) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise OutOfTime
        return min(seconds, left)

    async def rows(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return await (await self.connection.execute(sql, values or None)).fetchall()

    async def set(self, **settings: str) -> None:
        # Naming pg_catalog keeps it out of the workload that is read from pg_stat_statements.
        sql = "SELECT pg_catalog.set_config(n, v, true) FROM unnest(%s::text[], %s::text[]) s(n, v)"
        await self.rows(sql, list(settings), list(settings.values()))

    @contextlib.contextmanager
    def ignoring_errors(self) -> Iterator[None]:
        """Suppress a statement's error, unless the connection was lost."""
        try:
            yield
        except psycopg.Error:
            if self.connection.broken:
                raise

    @contextlib.asynccontextmanager
    async def guarded(
        self, seconds: float | None = None, /, **settings: str
    ) -> AsyncIterator[None]:
        """A transaction, or a savepoint in one, that is rolled back whatever happens."""
        timeout = str(milliseconds(seconds or max(self.options.timeout_s, 10)))
        settings = self._guards | settings | {"statement_timeout": timeout}
        async with self.connection.transaction(force_rollback=True):
            await self.set(**settings)
            self._levels.append(settings)
            try:
                yield
            finally:
                self._levels.pop()
                if self.server.pooled and not self._levels:
                    await self._clear_session_state()

    @property
    def can_restart(self) -> bool:
        return len(self._levels) == 1

    async def restart(self) -> None:
        """Roll the open transaction back, and begin another with the same guards."""
        await self.connection.execute("ROLLBACK AND CHAIN")
        await self.set(**self._levels[0])

    async def _clear_session_state(self) -> None:
        """Remove what a rollback leaves behind, before a pooler hands the process on."""
        try:
            await self.connection.execute("ROLLBACK AND CHAIN; SET LOCAL statement_timeout = '10s'")
            sql = "SELECT name FROM pg_catalog.pg_prepared_statements WHERE name ^@ 'opsconsole'"
            for (name,) in await self.rows(sql):
                await self.connection.execute(f"DEALLOCATE {quote(name)}")
            if schema := self.server.extensions.get("hypopg"):
                with self.ignoring_errors():  # a role that can't call it made no index either
                    await self.rows(f"SELECT {schema}.hypopg_reset()")
        except psycopg.Error:
            await self.connection.close()  # a pooler discards a process left in a transaction
            raise

    async def plan(
        self, statement: Statement, *, verbose: bool = False, steady: bool = True
    ) -> Plan:
        """Plan it without running it. Unbound parameters give the generic plan."""
        options = "VERBOSE" if verbose else "COSTS"
        settings = _settings(statement, steady) | {"transaction_read_only": "on"}
        if not statement.unbound:
            async with self.guarded(**settings):
                return parse_plan(await plan_text(self.connection, options, statement.sql))
        name = f"opsconsole_{next(self._prepared)}"
        call = f"EXECUTE {name}({', '.join(['NULL'] * statement.unbound)})"
        async with self.guarded(**settings, **GENERIC):
            await self.connection.execute(f"PREPARE {name} AS {statement.sql}", binary=True)
            text = await plan_text(self.connection, options, call)
            await self.connection.execute(f"DEALLOCATE {name}")
        return parse_plan(text)

    async def run(
        self, statement: Statement, seconds: float, *, detailed: bool = False, steady: bool = True
    ) -> Plan | None:
        """Run it, or return None after `seconds`. `detailed` times each node, which is slower."""
        settings = _settings(statement, steady)
        if not (statement.writes and self.options.allow_writes):
            settings["transaction_read_only"] = "on"
        options = "ANALYZE, BUFFERS" if detailed else "ANALYZE, TIMING OFF"
        allowed = self.allowance(seconds)
        try:
            async with self.guarded(allowed, **settings):
                return parse_plan(await plan_text(self.connection, options, statement.sql))
        except psycopg.errors.QueryCanceled:
            if allowed < seconds:
                raise OutOfTime from None
            return None


def _settings(statement: Statement, steady: bool) -> dict[str, str]:
    return (STEADY if steady else {}) | _path_setting(statement.search_path)


def workload_path(queries: Iterable[Query]) -> dict[str, str]:
    return _path_setting(tuple(dict.fromkeys(name for q in queries for name in q.search_path)))


def _path_setting(schemas: tuple[str, ...]) -> dict[str, str]:
    return {"search_path": ", ".join(map(quote, schemas))} if schemas else {}


@contextlib.asynccontextmanager
async def open_session(dsn: str, options: Options) -> AsyncIterator[Session]:
    async with connect(dsn) as connection:
        if connection.info.server_version < OLDEST_SERVER * 10_000:
            raise Problem(f"The advisor needs Postgres {OLDEST_SERVER} or later.")
        found = await connection.execute(assets.text("sql/advisor/server.sql"))
        role, superuser, read_only, extensions, workers = (await found.fetchall())[0]
        pooled = await is_pooled(connection)
        server = Server(role, superuser, read_only, extensions or {}, workers, pooled)
        # A role may default to one snapshot for a transaction, which would hold back vacuum.
        await connection.set_isolation_level(psycopg.IsolationLevel.READ_COMMITTED)
        session = Session(connection, options, server)
        await session.enable_disconnect_check()
        yield session


def open_source(dsn: str, options: Options) -> contextlib.AbstractAsyncContextManager[Session]:
    """A session on the user's own database, even when `dsn` is a private copy of it.

    Usage statistics and invalid indexes are only there. Read from it, and close it soon.
    """
    return open_session(dsn if options.source_dsn is None else options.source_dsn, options)

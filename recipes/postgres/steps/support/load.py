"""The load that runs while the dashboard is observed, and what Postgres counted meanwhile."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import assets
from recipes.core.engine.run import Run
from recipes.postgres import saved_results
from recipes.postgres.server import connection as database
from recipes.postgres.server.service import server
from recipes.postgres.sql.workload import Query
from recipes.postgres.steps.support.measure import search_path

CLIENTS = 2
THINK_S = 0.1


@dataclass(frozen=True)
class Window:
    seconds: float
    queries: int
    mean_ms: float
    transactions: int
    tuples: int
    blocks: int


@dataclass
class Load:
    connection: database.Connection
    counters: tuple[int, ...] = ()
    start: float = field(default_factory=time.monotonic)
    times_ms: list[float] = field(default_factory=list)

    async def count(self) -> tuple[int, ...]:
        rows = await self.connection.execute(assets.text("sql/database_activity.sql").encode())
        return await rows.fetchone() or ()

    async def window(self) -> Window:
        """What happened since the load began."""
        transactions, tuples, blocks = (
            now - then for now, then in zip(await self.count(), self.counters, strict=True)
        )
        done = len(self.times_ms)
        mean_ms = sum(self.times_ms) / max(1, done)
        return Window(time.monotonic() - self.start, done, mean_ms, transactions, tuples, blocks)


@asynccontextmanager
async def load(run: Run) -> AsyncIterator[Load]:
    """A few clients that run the queries in turn. Nothing that they write is kept."""
    dsn, queries = (await server(run)).dsn, saved_results.queries(run.workspace)
    async with database.connect(dsn) as connection:
        running = Load(connection)
        running.counters = await running.count()
        clients = [
            asyncio.create_task(_client(dsn, [*queries[n:], *queries[:n]], running.times_ms))
            for n in range(CLIENTS)
        ]
        try:
            yield running
            for client in clients:
                if client.done():
                    client.result()
        finally:
            for client in clients:
                client.cancel()
            await asyncio.gather(*clients, return_exceptions=True)


async def _client(dsn: str, queries: Sequence[Query], times_ms: list[float]) -> None:
    import psycopg

    async with database.connect(dsn) as connection:
        await connection.execute("SET application_name = 'opsconsole load'")
        for query in itertools.cycle(queries):
            await connection.set_read_only(not query.writes)
            try:
                async with connection.transaction(force_rollback=query.writes):
                    await connection.execute(search_path(query).encode())
                    start = time.monotonic()
                    await connection.execute(query.sql.encode(), binary=True)
                    times_ms.append((time.monotonic() - start) * 1000)
                    await asyncio.sleep(THINK_S)  # inside the transaction, so its locks show
            except psycopg.Error as error:
                if connection.closed:
                    raise database.failure(error, 0) from error
                await asyncio.sleep(THINK_S)

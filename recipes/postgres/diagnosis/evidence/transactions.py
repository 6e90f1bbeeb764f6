"""Transactions that leave nothing behind."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.server.connection import Connection, plan_text

SERIAL = {"max_parallel_workers_per_gather": "0", "jit": "off"}


@asynccontextmanager
async def rolled_back(connection: Connection, settings: Mapping[str, str]) -> AsyncIterator[None]:
    """A transaction, or a savepoint in one. Settings that the server lacks are left out."""
    async with connection.transaction(force_rollback=True):
        if settings:
            await connection.execute(
                "SELECT set_config(n, v, true) FROM unnest(%s::text[], %s::text[]) AS s (n, v)"
                " WHERE current_setting(n, true) IS NOT NULL",
                [list(settings), list(settings.values())],
            )
        yield


async def plan_of(
    connection: Connection, sql: str, settings: Mapping[str, str], options: str = "COSTS"
) -> Plan:
    async with rolled_back(connection, settings):
        return parse_plan(await plan_text(connection, options, sql))


def switched_off(*paths: str) -> dict[str, str]:
    return {f"enable_{path}": "off" for path in paths}

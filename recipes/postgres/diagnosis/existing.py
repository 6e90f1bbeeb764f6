"""Diagnosing indexes that exist already."""

from collections.abc import Sequence

from psycopg.sql import SQL, Identifier

from recipes.postgres.diagnosis.model import Cause, Diagnosis, Trial, Verdict
from recipes.postgres.server.connection import Connection, explain
from recipes.postgres.sql.workload import Query


async def diagnose_existing(
    connection: Connection, query: Query, names: Sequence[str], *, timeout_s: float = 60
) -> Trial:
    """Time the query with and without the named indexes, and say why they did or did not work.

    The names are unquoted, as plans show them. The indexes are dropped in transactions (or
    savepoints) that roll back, which locks their tables: this is for a private database.
    """
    found = await connection.execute(
        "SELECT string_agg(pg_get_indexdef(oid), '; '), sum(pg_relation_size(oid))::bigint"
        " FROM pg_class WHERE relname = ANY(%s)",
        [list(names)],
    )
    ((ddl, size),) = await found.fetchall()
    after = await explain(connection, query.sql, timeout_s=timeout_s)
    async with connection.transaction(force_rollback=True):
        for name in names:
            await connection.execute(SQL("DROP INDEX {}").format(Identifier(name)))
        before = await explain(connection, query.sql, timeout_s=timeout_s)
    used = any(node.index_name in names for node in after.nodes)
    times = before.execution_time_ms or 0, after.execution_time_ms or 0
    return Trial(ddl, query.id, by_time(used, *times), used, *times, size, before, after)


def by_time(used: bool, before_ms: float, after_ms: float) -> Diagnosis:
    if not used:
        return Diagnosis(Verdict.IGNORED, Cause.UNKNOWN, "The planner ignores the index.")
    text = f"The query went from {before_ms:,.1f} ms to {after_ms:,.1f} ms."
    if after_ms < 0.8 * before_ms:
        return Diagnosis(Verdict.HELPS, None, text)
    verdict = Verdict.SLOWER if after_ms > 1.2 * before_ms else Verdict.NO_GAIN
    return Diagnosis(verdict, Cause.UNKNOWN, text)

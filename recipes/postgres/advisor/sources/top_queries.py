"""A workload taken from the top of pg_stat_statements."""

from dataclasses import replace

import psycopg

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.measure.session import open_session
from recipes.postgres.advisor.sources.recorded import Recorded, Workload, workload_of
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.parameters import denormalised

_SET_UP = (
    "Add it to shared_preload_libraries, restart Postgres and run CREATE EXTENSION "
    "pg_stat_statements. Or give the queries with --queries FILE or --log FILE."
)
_JOIN = "To see other roles' queries, join pg_read_all_stats."


async def top_queries(dsn: str, count: int) -> Workload:
    """The queries with the most total time, the costliest first."""
    async with open_session(dsn, Options()) as session:
        if not (schema := session.server.extensions.get("pg_stat_statements")):
            raise Problem("This database does not have pg_stat_statements.", _SET_UP)
        sql = assets.text("sql/advisor/top_statements.sql").format(schema=schema)
        try:
            async with session.guarded(60):
                rows = await session.rows(sql)
        except psycopg.Error as error:
            raise Problem(f"Can't read pg_stat_statements: {reason(error)}.", _SET_UP) from error
    visible = [
        Recorded(denormalised(text).strip().removesuffix(";"), calls, ms, written, queryid)
        for text, calls, ms, written, queryid in rows
        if text and queryid is not None
    ]
    queries, traffic = workload_of(visible, count, "pg_stat_statements")
    if not queries:
        raise Problem(
            "pg_stat_statements shows no query for this database and role.",
            f"Let the application run first. {_JOIN}",
        )
    if any(queryid is None for *_, queryid in rows):
        traffic = replace(
            traffic, warnings=(f"Some statements are hidden from this role. {_JOIN}",)
        )
    return Workload(queries, traffic)

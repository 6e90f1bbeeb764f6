"""A workload taken from the top of pg_stat_statements."""

import psycopg

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.measure.session import open_session
from recipes.postgres.plans.units import counted, duration
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.parameters import denormalised
from recipes.postgres.sql.workload import Query, describe

_SET_UP = (
    "Add it to shared_preload_libraries, restart Postgres and run CREATE EXTENSION "
    "pg_stat_statements. Or give the queries with --queries FILE."
)


async def top_queries(dsn: str, count: int) -> list[Query]:
    """The queries with the most total time, the costliest first."""
    async with open_session(dsn, Options()) as session:
        if not (schema := session.server.extensions.get("pg_stat_statements")):
            raise Problem("This database does not have pg_stat_statements.", _SET_UP)
        modern = session.connection.info.server_version >= 130_000
        total = "total_exec_time" if modern else "total_time"
        sql = assets.text("sql/advisor/top_statements.sql").format(schema=schema, total=total)
        try:
            rows = await session.rows(sql, count)
        except psycopg.Error as error:
            raise Problem(f"Can't read pg_stat_statements: {reason(error)}.", _SET_UP) from error
    if not rows:
        raise Problem(
            "pg_stat_statements shows no query for this database and role.",
            "Let the application run first. To see other roles' queries, join pg_read_all_stats.",
        )
    return [
        describe(
            f"Q{number}",
            denormalised(sql).strip().removesuffix(";"),
            f"{counted(calls, 'call')}, {duration(ms)} in all: {sql}",
        )
        for number, (sql, calls, ms) in enumerate(rows, 1)
    ]

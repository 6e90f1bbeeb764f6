"""Loading an exercise's tables, and describing them."""

import textwrap

from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Identifier

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.plans.units import counted
from recipes.postgres.practice.templates import Case
from recipes.postgres.server.connection import Connection

TIMEOUT_S = 30
# Parallel workers and JIT make plans harder to read and times less steady.
SETTINGS = {
    "max_parallel_workers_per_gather": "0",
    "max_parallel_maintenance_workers": "0",
    "jit": "off",
    "timezone": "UTC",
    "statement_timeout": f"{TIMEOUT_S}s",
}
LANGUAGE_COLLATIONS = ["en-x-icu", "en_US", "en_US.utf8", "C.utf8"]
QUICK_STATISTICS_TARGET = 20


def with_settings(dsn: str, case: Case) -> str:
    options = " ".join(f"-c {name}={value}" for name, value in (SETTINGS | case.settings).items())
    return make_conninfo(dsn, options=options)


async def language_collation(connection: Connection) -> str:
    """A collation under which a plain index can't serve LIKE, as on most real databases."""
    found = await connection.execute("SELECT collname FROM pg_collation")
    known = {name for (name,) in await found.fetchall()}
    return next((name for name in LANGUAGE_COLLATIONS if name in known), "default")


async def load(connection: Connection, case: Case) -> None:
    """Replace whatever the database holds with the exercise's tables."""
    if 'COLLATE "default"' in case.tables:
        raise Problem(
            f"The topic {case.topic.id} needs an English collation, and this Postgres has none.",
            "Choose another topic, or install a Postgres that was built with ICU.",
        )
    async with connection.transaction():
        await connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        await connection.execute(case.tables)
        tables = await _tables(connection)
        for table in tables:  # or it would change the plans in the middle of an exercise
            await connection.execute(
                SQL("ALTER TABLE {} SET (autovacuum_enabled = off)").format(table)
            )
        await connection.execute(case.data)
        await connection.execute(case.indexes)
        if case.analyze:
            await connection.execute(
                f"SET LOCAL default_statistics_target = {QUICK_STATISTICS_TARGET}"
            )
            await connection.execute(SQL("ANALYZE {}").format(SQL(", ").join(tables)))
    await vacuum(connection)


async def vacuum(connection: Connection) -> None:
    """Index-only scans need the visibility map, which even a write that rolls back clears."""
    await connection.execute(SQL("VACUUM {}").format(SQL(", ").join(await _tables(connection))))


async def load_other_data(connection: Connection, case: Case) -> None:
    """For a transaction that rolls back. Unlike DELETE, TRUNCATE then leaves no trace."""
    await connection.execute(SQL("TRUNCATE {}").format(SQL(", ").join(await _tables(connection))))
    await connection.execute(case.other_data)


async def describe_tables(connection: Connection) -> str:
    found = await connection.execute(assets.text("exercises/postgres/describe_tables.sql"))
    paragraphs = []
    for name, rows, pages, columns, indexes in await found.fetchall():
        lines = [f"{name}: {rows:,} rows in {counted(pages, 'page')} of 8 kB"]
        # No-break spaces keep each column's name beside its type.
        listed = ", ".join(column.replace(" ", "\xa0") for column in columns)
        wrapped = textwrap.wrap(listed, 70, initial_indent="  ", subsequent_indent="  ")
        lines += [line.replace("\xa0", " ") for line in wrapped]
        lines.append(f"  Indexes: {', '.join(indexes)}")
        paragraphs.append("\n".join(lines))
    return "\n".join(paragraphs)


async def index_sizes(connection: Connection) -> dict[str, int]:
    """In bytes, by name."""
    found = await connection.execute(
        "SELECT relname, pg_relation_size(oid) FROM pg_class"
        " WHERE relkind = 'i' AND relnamespace = 'public'::regnamespace"
    )
    return dict(await found.fetchall())


async def _tables(connection: Connection) -> list[Identifier]:
    found = await connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return [Identifier(name) for (name,) in await found.fetchall()]

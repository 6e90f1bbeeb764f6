"""Keeping the database in step with create_indexes.sql."""

import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import assets
from recipes.core.engine.run import Run
from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput, Problem
from recipes.postgres import deliverables as task
from recipes.postgres.server import connection as database
from recipes.postgres.server import schema
from recipes.postgres.server.service import consent_to
from recipes.postgres.sql.create_index import IndexStatement, parse_indexes

LOCK_WAIT = "SET lock_timeout = '30s'"


@dataclass(frozen=True)
class Built:
    statement: IndexStatement
    schema: str
    name: str


def listed(run: Run) -> list[IndexStatement]:
    """The CREATE INDEX statements of the file. ANALYZE and the like are skipped."""
    from recipes.postgres.sql.script import split_script

    path = run.workspace.results / task.INDEX_DDL
    if not path.exists():
        return []
    text = read_text(path, MB)
    statements = (text[each.start : each.end] for each in split_script(text) if not each.is_comment)
    try:
        return [parse_indexes(sql)[0] for sql in statements if sql.lower().startswith("create")]
    except BadInput as problem:
        raise BadInput(f"results/{task.INDEX_DDL}: {problem.cause}", problem.fix) from problem


def shape(sql: str) -> str:
    """What tells one index on a table from another, whatever its name and spelling."""
    plain = re.sub(r"::[\w ]+|[\s\"]", "", sql.lower().replace(" using btree", ""))
    return re.sub(
        r"[()]", "", plain[plain.find("using") if "using" in plain else plain.find("(") :]
    )


async def built(dsn: str, statements: Sequence[IndexStatement]) -> list[Built]:
    """Those of the statements whose index is in the database."""
    from psycopg.sql import Identifier

    found = []
    async with database.connect(dsn) as connection:
        for each in statements:
            table = Identifier(*filter(None, (each.schema, each.table))).as_string()
            rows = await connection.execute(assets.text("sql/table_indexes.sql").encode(), [table])
            async for namespace, name, definition in rows:
                if name == each.name or (not each.name and shape(definition) == shape(each.sql)):
                    found.append(Built(each, namespace, name))
                    break
    return found


async def build(run: Run, dsn: str, statements: Sequence[IndexStatement]) -> None:
    import psycopg

    async with database.connect(dsn) as connection:
        await connection.execute(LOCK_WAIT)
        tools = {"Postgres": connection.info.parameter_status("server_version") or ""}
        for each in run.progress(statements, lambda each: f"Indexing {each.table}"):
            run.ran(each.sql, tools)
            start = time.monotonic()
            try:
                await connection.execute(each.sql.encode())
                if re.search(r"\([^)]*\(", each.sql):  # an expression has no statistics until then
                    table = psycopg.sql.Identifier(*filter(None, (each.schema, each.table)))
                    await connection.execute(psycopg.sql.SQL("ANALYZE {}").format(table))
            except psycopg.Error as error:
                raise Problem(
                    f"Postgres did not build the index on {each.table}: {database.reason(error)}.",
                    "Correct the statement if that is the cause, and run the step again.",
                ) from error
            run.say(f"built in {time.monotonic() - start:.1f} s")


async def drop(run: Run, dsn: str, indexes: Sequence[Built]) -> None:
    from psycopg.sql import Identifier

    async with database.connect(dsn) as connection:
        await connection.execute(LOCK_WAIT)
        for each in indexes:
            command = f"DROP INDEX IF EXISTS {Identifier(each.schema, each.name).as_string()}"
            run.ran(command)
            await connection.execute(command.encode())


async def with_indexes(run: Run) -> tuple[str, list[Built]]:
    """The DSN of the database with every listed index, after building those that have gone."""
    statements = listed(run)
    if not statements:
        raise Problem("No index has been created yet.", 'Run "Create indexes" first.')
    dsn = (await schema.loaded(run)).dsn
    there = [each.statement for each in await built(dsn, statements)]
    if missing := [each for each in statements if each not in there]:
        await consent_to_build(run, missing)
        await build(run, dsn, missing)
    return dsn, await built(dsn, statements)


async def consent_to_build(run: Run, statements: Sequence[IndexStatement]) -> None:
    blocking = "Writes to each table wait while its index is built."
    await consent_to(run, f"Build {len(statements)} indexes", blocking, "Build them")


@asynccontextmanager
async def without_indexes(run: Run) -> AsyncIterator[str]:
    """The DSN of the database as it was before the indexes, which are rebuilt afterwards.

    After a cancel they stay dropped, and the next step that needs them builds them.
    """
    dsn = (await schema.loaded(run)).dsn
    there = await built(dsn, listed(run))
    if there:
        await run.insist(
            f"This shows the database before the change, but {', '.join(e.name for e in there)} "
            "already exist. Drop them now, and rebuild them afterwards?",
            "Drop and rebuild",
            'With the indexes in place, it would not be a "before".',
        )
        await drop(run, dsn, there)
    try:
        yield dsn
        if there:
            await build(run, dsn, [each.statement for each in there])
    except BaseException:
        if there:
            run.say('The indexes are still dropped. "Create indexes" builds them again.', "warning")
        raise

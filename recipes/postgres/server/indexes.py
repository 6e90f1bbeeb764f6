"""Running create_indexes.sql, and taking its indexes away for a "before" measurement."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from recipes.core.engine.run import Run
from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.journal import Journal
from recipes.postgres.deliverables import INDEX_DDL
from recipes.postgres.server import connection as database
from recipes.postgres.server import schema
from recipes.postgres.server.service import ExternalServer, Server, require_consent
from recipes.postgres.sql.create_index import Kind, Statement, parse_indexes, parse_script

if TYPE_CHECKING:
    from recipes.postgres.server.index_catalog import Index, IndexCatalog

ALREADY_EXISTS = ("42710", "42723")  # the SQLSTATEs duplicate_object and duplicate_function
NOT_OURS = "the console has no record of creating it"


async def with_indexes(run: Run, script: str | None = None) -> tuple[str, list["Index"]]:
    """The DSN and the file's indexes, after running the file if the database differs from it.

    A `script` is run in place of the file, whatever the database holds.
    """
    statements = _statements(_file_text(run) if script is None else script)
    for each in statements:
        if each.error:
            cause = f"results/{INDEX_DDL}: can't read {each.excerpt}: {each.error}."
            raise BadInput(cause, "Correct it, and run the step again.")
    count = sum(each.kind is Kind.CREATE_INDEX for each in statements)
    if not count:
        raise Problem("No index has been created yet.", 'Run "Create indexes" first.')
    server = await schema.loaded(run)
    async with _catalog(run, server) as catalog:
        found = await _existing(catalog, statements)
        if script is None and len(found) == count and set(await catalog.own()) <= set(found):
            return server.dsn, found
    blocking = "Writes to each table wait while its index is built."
    await require_consent(run, f"Run {INDEX_DDL}, with {count} indexes,", blocking, "Build them")
    async with _catalog(run, server) as catalog:
        found = []
        for each in run.progress(statements, lambda each: f"Running {each.excerpt}"):
            if index := await _execute(run, catalog, each):
                found.append(index)
        await catalog.drop([each for each in await catalog.own() if each not in found])
    return server.dsn, found


@asynccontextmanager
async def without_indexes(run: Run) -> AsyncIterator[str]:
    """The DSN of the database without the console's indexes. They are rebuilt however this ends."""
    server = await schema.loaded(run)
    async with _catalog(run, server) as catalog:
        own = await catalog.own()
        for each in await _existing_in_file(run, catalog):
            if each not in own:
                run.say(f'{each.name} stays in place for this "before": {NOT_OURS}.', "warning")
    if not own:
        yield server.dsn
        return
    await run.require_consent(
        f"This shows the database before the change, but {', '.join(e.name for e in own)} "
        "already exist. Drop them now, and rebuild them afterwards?",
        "Drop and rebuild",
        'With the indexes in place, it would not be a "before".',
    )
    try:
        async with _catalog(run, server) as catalog:
            await catalog.drop(own)
        yield server.dsn
    finally:
        rebuild, cancel = asyncio.create_task(_rebuild(run, server, own)), None
        while not rebuild.done():
            try:
                await asyncio.shield(rebuild)
            except asyncio.CancelledError as error:
                cancel = error
        if cancel:
            raise cancel


async def _rebuild(run: Run, server: Server, dropped: list["Index"]) -> None:
    for index in run.progress(dropped, lambda each: f"Rebuilding {each.name}"):
        try:
            async with _catalog(run, server) as catalog:
                if index.valid and index not in await catalog.own():
                    sql, path = catalog.created[index.id]
                    await catalog.use_search_path(path)
                    await catalog.create(parse_indexes(sql)[0])
        except Problem as problem:
            fix = '"Create indexes" builds it again.'
            run.say(f"{index.name} is still dropped. {problem.cause} {fix}", "warning")


@asynccontextmanager
async def _catalog(run: Run, server: Server) -> AsyncIterator["IndexCatalog"]:
    from recipes.postgres.server.index_catalog import IndexCatalog  # psycopg is slow to import

    async with database.connect(server.dsn) as connection:
        name = server.place if isinstance(server, ExternalServer) else "private"
        catalog = IndexCatalog(run, connection, name)
        await catalog.limit_lock_waits()
        if not isinstance(server, ExternalServer) and not catalog.has_record:
            # 0.1.0 kept only the journal, which names no server: it is proof on our cluster alone.
            for entry in Journal(run.workspace).entries():
                for each in parse_script(entry.command if entry.step == "indexes" else ""):
                    if each.index and (index := await catalog.find(each.index)):
                        await catalog.record(index, each.index)
        yield catalog


def _file_text(run: Run) -> str:
    path = run.workspace.results / INDEX_DDL
    return read_text(path, MB) if path.exists() else ""


def _statements(script: str) -> list[Statement]:
    """The script's statements, where an index that is dropped further down is not created."""
    statements: list[Statement] = []
    dropped: set[str] = set()
    for each in reversed(list(parse_script(script))):
        dropped.update(name[-1] for name in each.drops)
        statements.append(
            Statement(each.sql) if each.index and each.index.name in dropped else each
        )
    return statements[::-1]


async def _existing(catalog: "IndexCatalog", statements: list[Statement]) -> list["Index"]:
    import psycopg

    found = []
    for each in statements:
        if each.kind is Kind.SET:  # such as search_path; running the file reports a bad one
            with suppress(psycopg.Error):
                await catalog.change_setting(each.sql)
        elif each.index and (index := await catalog.find(each.index)):
            found.append(index)
    return found


async def _existing_in_file(run: Run, catalog: "IndexCatalog") -> list["Index"]:
    try:
        return await _existing(catalog, _statements(_file_text(run)))
    except BadInput as problem:
        run.say(problem.cause, "warning")
        return []


async def _execute(run: Run, catalog: "IndexCatalog", statement: Statement) -> "Index | None":
    """Run one statement, or say why not. Returns the index that it asks for."""
    import psycopg

    try:
        if wanted := statement.index:
            if index := await catalog.find(wanted):
                run.say(f"{index.name} exists already.")
                return index
            same_name = [each for each in await catalog.own() if each.name == wanted.name]
            on_table = await catalog.on_table(wanted)
            if any(each.name == wanted.name and each not in same_name for each in on_table):
                cause = f"Another index is named {wanted.name}, and {NOT_OURS}."
                if not wanted.if_not_exists:
                    raise Problem(cause, "Give the new index another name, or drop that one.")
                run.say(f"Not run: {statement.excerpt}. {cause}", "warning")
                return None
            await catalog.create(wanted, replacing=next(iter(same_name), None))
            return await catalog.find(wanted)
        if statement.kind is Kind.DROP_INDEX:
            # Ours go once their replacements are built, so that a cancel loses none.
            own = {each.name for each in await catalog.own()}
            for *_, name in statement.drops:
                if name in own:
                    run.say(f"DROP INDEX {name}: done last, unless the file creates it again.")
                else:
                    run.say(f"Not run: DROP INDEX {name}, as {NOT_OURS}.", "warning")
        elif statement.kind is Kind.OTHER:
            run.say(f"Not run: {statement.excerpt}. Use psql if it is needed.", "warning")
        else:
            run.ran(statement.sql)
            await catalog.connection.execute(statement.sql.encode())
    except psycopg.Error as error:
        cause = f"Postgres refused {statement.excerpt}: {database.reason(error)}."
        if error.sqlstate not in ALREADY_EXISTS:
            fix = "Correct the statement if that is the cause, and run the step again."
            raise Problem(cause, fix) from error
        run.say(cause)
    return None

"""The database's indexes, and the record of those that the console created."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

import psycopg
from psycopg.sql import SQL, Identifier

import assets
from recipes.core.engine.run import Run
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.postgres.server.connection import Connection, is_pooled
from recipes.postgres.sql.create_index import IndexStatement, parse_indexes

LOCK_TIMEOUT = "30s"


class Index(NamedTuple):
    id: str
    schema: str
    name: str
    table: str
    valid: bool
    definition: str

    @property
    def identity(self) -> str:
        """Equal for two indexes of a table if the catalog has them differ only in name."""
        return parse_indexes(self.definition)[0].on_temp_table()


class IndexCatalog:
    def __init__(self, run: Run, connection: Connection, server_name: str) -> None:
        self.connection = connection
        self._run = run
        self._pooled = False
        self._path = run.workspace.private_dir / "indexes.json"
        self._state = load_state(self._path)
        self.has_record = bool(self._state)
        # By index id: the statement that created it, and the search path at the time.
        self.created: dict[str, list[str]] = self._state.setdefault(server_name, {})

    async def limit_lock_waits(self) -> None:
        """Behind a pooler each transaction sets the limit, so that no other client gets it."""
        self._pooled = await is_pooled(self.connection)
        if not self._pooled:
            await self.connection.execute(f"SET lock_timeout = '{LOCK_TIMEOUT}'")

    async def change_setting(self, sql: str, parameters: Sequence[str] | None = None) -> None:
        """Run a statement that changes a setting for the rest of the connection."""
        if self._pooled:
            raise BadInput(
                "A SET can't be run through a pooler: it would reach the pooler's other clients.",
                "Remove it and write each table with its schema, or connect to the server itself.",
            )
        await self.connection.execute(sql.encode(), parameters)

    async def use_search_path(self, path: str) -> None:
        if path != await self._search_path():
            await self.change_setting("SELECT set_config('search_path', %s, false)", [path])

    async def own(self) -> list[Index]:
        """The indexes that the console created. It drops no others."""
        return await self._select(None, list(self.created))

    async def on_table(self, statement: IndexStatement) -> list[Index]:
        return await self._select(_table(statement).as_string(), [])

    async def find(self, statement: IndexStatement) -> Index | None:
        """The valid index with the statement's definition, and its name if it gives one."""
        indexes = await self.on_table(statement)
        candidates = [e for e in indexes if e.valid and statement.name in (None, e.name)]
        identity = await self._identity(statement) if candidates else None
        return next((each for each in candidates if each.identity == identity), None)

    async def record(self, index: Index, statement: IndexStatement) -> None:
        self.created[index.id] = [statement.sql, await self._search_path()]
        save_state(self._path, self._state)

    async def create(self, statement: IndexStatement, replacing: Index | None = None) -> None:
        """Build and record the index. A failure or a cancel leaves `replacing` as it was."""
        connection, start = self.connection, time.monotonic()
        identity, before = await self._identity(statement), await self.on_table(statement)

        async def record_new() -> None:
            known = {each.id for each in before}
            for each in await self.on_table(statement):
                wanted = each.identity == identity and statement.name in (None, each.name)
                if wanted and each.id not in known:
                    await self.record(each, statement)

        version = connection.info.parameter_status("server_version") or ""
        self._run.ran(statement.sql, {"Postgres": version})
        if statement.sql != statement.plain_sql and not replacing:
            try:
                await connection.execute(statement.sql.encode())
            finally:  # CONCURRENTLY leaves an invalid index behind if it fails
                await record_new()
        else:
            async with self._transaction():
                if replacing:  # dropping it first would block reads during the build
                    old = Identifier(replacing.schema, replacing.name)
                    replacing = replacing._replace(name="opsconsole_replaced")
                    rename = SQL("ALTER INDEX {} RENAME TO {}")
                    await connection.execute(rename.format(old, Identifier(replacing.name)))
                await connection.execute(statement.plain_sql.encode())
                await record_new()
                await self.drop([replacing] if replacing else [])
        if not all(statement.keys):  # an expression has no statistics until then
            await connection.execute(SQL("ANALYZE {}").format(_table(statement)))
        self._run.say(f"built in {time.monotonic() - start:.1f} s")

    async def drop(self, indexes: Sequence[Index]) -> None:
        for each in indexes:
            command = f"DROP INDEX {Identifier(each.schema, each.name).as_string()}"
            self._run.ran(command)
            async with self._transaction():
                await self.connection.execute(command.encode())

    @asynccontextmanager
    async def _transaction(self, force_rollback: bool = False) -> AsyncIterator[None]:
        async with self.connection.transaction(force_rollback=force_rollback):
            if self._pooled:
                await self.connection.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
            yield

    async def _search_path(self) -> str:
        rows = await self.connection.execute("SHOW search_path")
        return str((await rows.fetchall())[0][0])

    async def _identity(self, statement: IndexStatement) -> str | None:
        """What the catalog makes of the statement, on an empty copy of its table."""
        copy = Identifier("pg_temp", statement.table)
        try:
            async with self._transaction(force_rollback=True):
                create = SQL("CREATE TABLE {} (LIKE {})").format(copy, _table(statement))
                await self.connection.execute(create)
                await self.connection.execute(statement.on_temp_table().encode())
                return (await self._select(copy.as_string(), []))[0].identity
        except psycopg.errors.InsufficientPrivilege:  # no temporary tables: the parser's spelling
            return statement.on_temp_table()
        except (psycopg.ProgrammingError, psycopg.DataError, psycopg.NotSupportedError):
            return None  # building it will give the same error

    async def _select(self, table: str | None, ids: list[str]) -> list[Index]:
        query = assets.text("sql/indexes.sql").encode()
        rows = await self.connection.execute(query, {"table": table, "ids": ids})
        return [Index(*row[:-1]) async for row in rows]


def _table(statement: IndexStatement) -> Identifier:
    return Identifier(*filter(None, (statement.schema, statement.table)))

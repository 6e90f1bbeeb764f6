"""The database's indexes, and the record of those that the console created."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import psycopg
from psycopg.sql import SQL, Identifier

import assets
from recipes.core.engine.run import Run
from recipes.core.system.files import load_state, save_state
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql.create_index import IndexStatement, parse_indexes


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
        self._path = run.workspace.private_dir / "indexes.json"
        self._state = load_state(self._path)
        self.has_record = bool(self._state)
        # By index id: the statement that created it, and the search path at the time.
        self.created: dict[str, list[str]] = self._state.setdefault(server_name, {})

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
        rows = await self.connection.execute("SHOW search_path")
        self.created[index.id] = [statement.sql, *(await rows.fetchone() or ())]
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
            async with connection.transaction():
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
            await self.connection.execute(command.encode())

    async def _identity(self, statement: IndexStatement) -> str | None:
        """What the catalog makes of the statement, on an empty copy of its table."""
        copy = Identifier("pg_temp", statement.table)
        try:
            async with self.connection.transaction(force_rollback=True):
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

"""The connection behind the SQL prompt. Its changes live in a transaction that rolls back."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from enum import Enum, auto

import psycopg
from psycopg.pq import TransactionStatus

import assets
from recipes.core.system.problems import BadInput, Problem
from recipes.postgres.plans.units import counted, duration
from recipes.postgres.server import connection as database
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql.index import quote
from recipes.postgres.sql.workload import Query
from recipes.postgres.teaching.prompt import sql_results
from recipes.postgres.teaching.prompt.sql_completion import Names
from recipes.postgres.teaching.prompt.sql_history import History
from recipes.postgres.teaching.prompt.sql_results import Note, Result
from recipes.postgres.teaching.prompt.sql_statements import (
    ROWS_STAY,
    Kind,
    PromptStatement,
    statements,
)

LOCK_TIMEOUT_S = 2
CHANGES = (Kind.CREATE_INDEX, Kind.CHANGE)
ONE_ENTRY = "Put the index and its test in one entry: CREATE INDEX …; EXPLAIN ANALYZE …"


class Mode(Enum):
    SCRATCH = auto()
    """A private database that may be changed: \\keep and COMMIT commit."""
    BASELINE = auto()
    """A private database that must stay as it is: what is kept is redone at the next visit."""
    SHARED = auto()
    """Someone's own server: read-only until \\write, and no lock outlives an entry."""


class SqlSession:
    """Connects on first use. Cancelling `run` cancels its statement on the server."""

    def __init__(
        self,
        dsn: str,
        mode: Mode,
        queries: Sequence[Query] = (),
        history: History | None = None,
        timeout_s: float = 120,
    ) -> None:
        self.mode = mode
        self.queries = queries
        self.history = history or History()
        self.names = Names()
        self.changes: list[str] = []
        """The statements of the open experiment that have not been kept."""
        self.settings: list[str] = []
        self.may_build = mode is not Mode.SHARED
        self._dsn, self._timeout_s = dsn, timeout_s
        self._connection: Connection | None = None
        self._cleanup = contextlib.AsyncExitStack()

    @property
    def kept(self) -> list[str]:
        return self.history.kept if self.mode is Mode.BASELINE else []

    async def close(self) -> None:
        """Roll back, and free every lock. The session can be used again."""
        try:
            with contextlib.suppress(psycopg.Error):
                await self.undo()
        finally:
            self._connection = None
            await self._cleanup.aclose()

    async def undo(self) -> None:
        """Roll back what was not kept."""
        self.changes, self.settings = [], []
        if self._connection and not self._connection.closed:
            await self._connection.rollback()

    async def keep(self) -> Note:
        if self.mode is Mode.SHARED:
            raise BadInput("Nothing is kept on your own server.", "Use psql for a lasting change.")
        count = counted(len(self.changes), "change")
        if not self.changes or not self._connection:
            return Note("There is no change to keep.")
        if self.mode is Mode.SCRATCH:
            await self._connection.commit()
            await self._connection.execute("RESET ALL")
            self.changes = []
            return Note(f"Committed {count}.")
        self.history.keep([*self.kept, *self.changes])
        self.changes = []
        return Note(f"Kept {count} for this prompt alone, so the baseline stays as it is.")

    async def load_names(self) -> None:
        """Read the names to complete."""
        async with self._problems(), self._guarded(await self._connected()) as connection:
            cursor = await connection.execute(assets.text("sql/prompt/names.sql").encode())
            found = await cursor.fetchall()
        others = [name for name, is_table in found if not is_table]
        others += [f":{query.id}" for query in self.queries]
        self.names = Names([name for name, is_table in found if is_table], others)

    async def run(self, text: str, show: Callable[[Result], object]) -> None:
        """Run each statement, as far as the first `Problem`. That one alone is undone."""
        try:
            async with self._problems():
                for typed in statements(text, self.queries):
                    for result in await self._run_one(typed):
                        show(result)
        finally:
            if self.mode is Mode.SHARED and self.changes:
                await self.close()
                show(Note(f"Rolled back, so that writes can go on. {ONE_ENTRY}"))

    async def _run_one(self, typed: PromptStatement) -> list[Result]:
        match typed.kind:
            case Kind.COMMAND:
                return await self._command(typed.sql)
            case Kind.BEGIN:
                return [Note("No BEGIN is needed: every change here is in a transaction.")]
            case Kind.ROLLBACK:
                return await self._command("\\undo")
            case Kind.COMMIT if self.mode is Mode.BASELINE:
                cause = "COMMIT is not run: it would change what the baseline measures."
                raise BadInput(cause, "\\keep keeps the changes for this prompt.")
            case Kind.COMMIT:
                return [await self.keep()]
            case Kind.CREATE_INDEX | Kind.CHANGE:
                return [await self._change(typed)]
        async with self._guarded(await self._with_kept(), typed.search_path) as connection:
            if typed.kind is Kind.EXPLAIN:
                return [await sql_results.read_plan(connection, typed.sql)]
            if typed.kind is Kind.SET:
                await connection.execute(typed.sql.encode(), binary=True)
                self.settings.append(typed.sql)
                return [Note("Set, for this prompt only.")]
            start = time.monotonic()
            rows = await sql_results.read_rows(connection, typed.sql)
            return [replace(rows, ms=(time.monotonic() - start) * 1000)]

    async def _command(self, line: str) -> list[Result]:
        name, _, argument = line.partition(" ")
        match name.rstrip("+"):
            case "\\d" | "\\dt" | "\\di" as listing:
                async with self._guarded(await self._with_kept()) as connection:
                    return await sql_results.describe(
                        connection, argument.strip(), only_indexes=listing == "\\di"
                    )
            case "\\keep":
                return [await self.keep()]
            case "\\undo" | "\\reset":
                if name == "\\reset":
                    self.history.keep([])
                await self.undo()
                return [Note("Rolled back to what was kept." if self.kept else "Rolled back.")]
            case "\\changes":
                lines = [*(f"{each} (kept)" for each in self.kept), *self.changes, *self.settings]
                return [Note("\n".join(lines) or "Nothing has been changed.")]
            case "\\write":
                self.may_build = True
                shared = f" Writes to its table wait until the entry ends. {ONE_ENTRY}"
                return [
                    Note(f"CREATE INDEX is allowed.{shared if self.mode is Mode.SHARED else ''}")
                ]
            case "\\?" | "\\h":
                return [Note(assets.text("guides/sql-prompt.txt").rstrip())]
        raise BadInput(f"There is no command {name[:40]}.", "\\? lists the commands.")

    async def _change(self, typed: PromptStatement) -> Note:
        if self.mode is Mode.SHARED and typed.kind is not Kind.CREATE_INDEX:
            cause = "On your own server, the only change that the prompt tries is CREATE INDEX."
            raise BadInput(cause, "Use psql for others.")
        if not self.may_build:
            cause = "This is your own server, and building an index blocks writes to its table."
            raise BadInput(cause, "\\write allows it.")
        start = time.monotonic()
        connection = await self._with_kept()
        try:
            await self._apply(connection, typed.sql)
            self.changes.append(typed.sql)
        finally:
            if not (self.changes or self.kept or connection.closed):
                await connection.rollback()
        await self.load_names()
        return Note(f"Done in {duration((time.monotonic() - start) * 1000)}. Not committed.")

    async def _apply(self, connection: Connection, sql: str) -> None:
        if connection.info.transaction_status is TransactionStatus.IDLE:
            await connection.execute("BEGIN")
            superuser = connection.info.parameter_status("is_superuser") == "on"
            if superuser and self.mode is not Mode.SHARED:
                await connection.execute(assets.text("sql/prompt/protect_counts.sql").encode())
        async with self._guarded(connection, writes=True):
            await connection.execute(sql.encode(), binary=True)  # binary refuses a second statement

    async def _connected(self) -> Connection:
        if not self._connection:
            self._connection = await self._cleanup.enter_async_context(database.connect(self._dsn))
        return self._connection

    async def _with_kept(self) -> Connection:
        """The connection, with the kept statements redone if they were rolled back."""
        connection = await self._connected()
        if connection.info.transaction_status is not TransactionStatus.IDLE:
            return connection
        try:
            for typed in statements(";\n".join(self.kept)):
                if typed.kind in CHANGES:
                    await self._apply(connection, typed.sql)
        except BaseException as error:
            if connection.closed:
                raise
            await connection.rollback()
            if isinstance(error, psycopg.Error):
                cause = f"What was kept can't be redone: {database.reason(error)}."
                raise Problem(cause, "\\reset forgets it.") from error
            raise
        return connection

    @contextlib.asynccontextmanager
    async def _guarded(
        self, connection: Connection, search_path: Sequence[str] = (), *, writes: bool = False
    ) -> AsyncIterator[Connection]:
        """A transaction or savepoint with time limits. A read is read-only, and rolled back."""
        timeout = str(database.milliseconds(self._timeout_s))
        limits = {
            "statement_timeout": timeout,
            "lock_timeout": str(database.milliseconds(LOCK_TIMEOUT_S)),
        }
        if self.mode is Mode.SHARED:  # if this program freezes, the server frees its locks
            limits["idle_in_transaction_session_timeout"] = "10s"
        if search_path:
            limits["search_path"] = ", ".join(map(quote, search_path))
        if not writes:
            limits["transaction_read_only"] = "on"
        async with connection.transaction(force_rollback=not writes):
            for setting in self.settings:
                await connection.execute(setting.encode(), binary=True)
            await connection.execute(
                "SELECT set_config(n, v, true) FROM unnest(%s::text[], %s::text[]) AS s (n, v)",
                [list(limits), list(limits.values())],
            )
            yield connection

    @contextlib.asynccontextmanager
    async def _problems(self) -> AsyncIterator[None]:
        try:
            yield
        except psycopg.errors.ReadOnlySqlTransaction as error:
            raise Problem(f"Postgres refused: {database.reason(error)}.", ROWS_STAY) from error
        except psycopg.errors.LockNotAvailable as error:
            cause = f"Another session held a lock on the table for {LOCK_TIMEOUT_S} s."
            raise Problem(cause, "Retry when it is done.") from error
        except psycopg.Error as error:
            if self._connection and self._connection.closed:
                await self.close()
                cause = f"The connection was lost: {database.reason(error)}."
                fix = "What was not kept is rolled back. The next statement connects again."
                raise Problem(cause, fix) from error
            if isinstance(error, psycopg.errors.QueryCanceled):
                raise database.failure(error, self._timeout_s) from error
            cause = f"ERROR: {database.reason(error)}."
            raise Problem(cause, error.diag.message_hint or "") from error

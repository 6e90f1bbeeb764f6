"""Putting a set of indexes in front of the planner, in a transaction that is never committed."""

import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import psycopg

import assets
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.server.connection import milliseconds, reason
from recipes.postgres.sql.index import Index, TableName, quote


@dataclass(frozen=True)
class Built:
    name: str
    oid: int
    parts: dict[int, str]  # itself and its partitions' indexes
    size_bytes: int
    waits: bool = False  # for older transactions to end, before the planner may use it


async def build(session: Session, ddl: str, known: Iterable[int]) -> Built | None:
    """Run a CREATE INDEX. `known` are this transaction's earlier ones. None if it made nothing."""
    await session.connection.execute(ddl, binary=True)
    rows = await session.rows(assets.text("sql/advisor/built.sql"), list(known))
    top = next((row for row in rows if row[5]), None)
    if not top:
        return None
    oid, name, _, _, on_expressions, _, table = top
    if on_expressions:
        analyze = await session.rows(assets.text("sql/advisor/analyze_expressions.sql"), table)
        await session.connection.execute(analyze[0][0])
    parts = {row[0]: row[1] for row in rows}
    return Built(name, oid, parts, sum(row[2] for row in rows), any(row[3] for row in rows))


class TrialIndexes(ABC):
    switches_freely = True  # whether an index that was put away comes back at no cost

    def __init__(self, session: Session) -> None:
        self.session = session
        self.sizes: dict[Index, int] = {}
        self.definitions: dict[Index, str] = {}  # as the server spells them, fully qualified
        self.failures: dict[Index, str] = {}
        self.blocked: dict[TableName, str] = {}
        self.seconds_per_build = 60.0
        self._by_name: dict[str, Index] = {}

    def index_named(self, name: str | None) -> Index | None:
        return self._by_name.get(name or "")

    @abstractmethod
    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        """Leave the planner these and no others. Returns those that could be built."""

    async def rename(self, index: Index, name: str) -> None:  # noqa: B027
        """Give an index in use its final name, for plans to show."""

    def hopeless(self, index: Index) -> bool:
        return index in self.failures or (index.table in self.blocked and index not in self.sizes)


class RealIndexes(TrialIndexes):
    """Any owner can undo a build by a savepoint. DROP INDEX is never used: it would block reads."""

    switches_freely = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._built: dict[Index, Built] = {}  # in the order of their savepoints
        self._names = (f"opsconsole_trial_{os.getpid()}_{n}" for n in itertools.count())

    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        stack = list(self._built)
        kept = len(list(itertools.takewhile(indexes.__contains__, stack)))
        if kept < len(stack):
            await self._undo(self._built[stack[kept]].name)
            self._built = {index: self._built[index] for index in stack[:kept]}
        # The dearest go to the bottom of the stack, where they are least often undone.
        for index in sorted(indexes, key=lambda each: (-self.sizes.get(each, 0), str(each))):
            await self._build(index)
        return frozenset(self._built)

    async def _undo(self, savepoint: str) -> None:
        await self.session.connection.execute(f"ROLLBACK TO {savepoint}; RELEASE {savepoint}")

    async def _build(self, index: Index) -> None:
        if index in self._built or self.hopeless(index):
            return
        name = next(self._names)
        allowed = self.session.allowance(self.seconds_per_build)
        known = [oid for each in self._built.values() for oid in each.parts]
        await self.session.connection.execute(
            f"SAVEPOINT {name}; SET LOCAL statement_timeout = {milliseconds(allowed)}"
        )
        try:
            built = await build(self.session, index.create(name), known)
        except psycopg.Error as error:
            if self.session.connection.broken:
                raise
            await self._undo(name)
            if isinstance(error, psycopg.errors.QueryCanceled) and allowed < self.seconds_per_build:
                raise OutOfTime from None
            self._record(index, error)
            return
        assert built
        await self.session.set(statement_timeout=str(milliseconds(self.seconds_per_build + 10)))
        if built.waits and not self.switches_freely:
            await self._undo(name)
            self.blocked[index.table] = (
                f"An older open transaction keeps a new index on {index.table} from being used. "
                "Retry when it has ended."
            )
            return
        self._built[index] = built
        self.sizes[index] = built.size_bytes
        self._by_name |= dict.fromkeys(built.parts.values(), index)
        async with self.session.guarded(search_path="pg_catalog"):
            ((text,),) = await self.session.rows("SELECT pg_get_indexdef(%s::oid)", built.oid)
        _, found, definition = text.partition(f" {index.table} USING ")
        if found:
            self.definitions[index] = f"USING {definition}".removeprefix("USING btree ")

    def _record(self, index: Index, error: psycopg.Error) -> None:
        self.failures[index] = reason(error)
        if isinstance(error, psycopg.errors.LockNotAvailable):
            self.blocked[index.table] = (
                f"Another session holds a lock on {index.table}, so no index was tried on it. "
                "Retry when it is done, or raise --lock-timeout."
            )
        elif isinstance(error, psycopg.errors.QueryCanceled) and index.method == "btree":
            self.blocked[index.table] = (
                f"An index on {index.table} takes over {self.seconds_per_build:.0f} s to build. "
                "Raise --time-limit, or use --estimate."
            )
        elif isinstance(error, psycopg.errors.InsufficientPrivilege | psycopg.errors.DiskFull):
            self.blocked[index.table] = f"No index can be built on {index.table}: {reason(error)}."

    async def rename(self, index: Index, name: str) -> None:
        old = f"{quote(index.table.schema)}.{self._built[index].name}"
        await self.session.connection.execute(f"ALTER INDEX {old} RENAME TO {quote(name)}")
        self._by_name[name] = index


class SwitchedIndexes(RealIndexes):
    """A superuser builds each index once, and then switches it off and on in pg_index.

    Only rows that this transaction inserted are touched, and nobody else ever sees them.
    """

    switches_freely = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._on: frozenset[Index] = frozenset()

    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        fresh = [index for index in indexes if index not in self._built]
        for index in fresh:
            await self._build(index)
        wanted = frozenset(index for index in indexes if index in self._built)
        if wanted != self._on:
            await self.session.connection.execute(
                "UPDATE pg_index SET indcheckxmin = false,"
                " indisvalid = indexrelid = ANY(%(on)s::oid[]),"
                " indisready = indexrelid = ANY(%(on)s::oid[])"
                " WHERE indexrelid = ANY(%(changed)s::oid[])",
                {"on": self._oids(wanted), "changed": self._oids(wanted ^ self._on)},
            )
        self._on = wanted
        return wanted

    def _oids(self, indexes: Iterable[Index]) -> list[int]:
        return [oid for index in indexes for oid in self._built[index].parts]


class HypotheticalIndexes(TrialIndexes):
    """hypopg's indexes exist only for this session's planner."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._schema = session.server.extensions["hypopg"]
        self._on: dict[Index, int] = {}

    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        for index in self._on.keys() - set(indexes):
            drop = f"SELECT {self._schema}.hypopg_drop_index(%s::oid)"
            await self.session.rows(drop, self._on.pop(index))
        create = (
            f"SELECT indexrelid, indexname, {self._schema}.hypopg_relation_size(indexrelid)"
            f" FROM {self._schema}.hypopg_create_index(%s)"
        )
        for index in indexes:
            if index in self._on or self.hopeless(index):
                continue
            try:
                async with self.session.guarded():
                    ((oid, name, size),) = await self.session.rows(create, index.create("trial"))
            except psycopg.Error as error:
                if self.session.connection.broken:
                    raise
                self.failures[index] = reason(error)
            else:
                self._on[index], self._by_name[name], self.sizes[index] = oid, index, size
        return frozenset(self._on)

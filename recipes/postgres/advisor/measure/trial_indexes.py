"""Trial indexes: the planner sees them in a transaction that is never committed."""

import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from typing import NamedTuple

import psycopg

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.server.connection import milliseconds, reason
from recipes.postgres.sql.index import Index, TableName, quote


class Built(NamedTuple):
    name: str
    part_oids: list[int]  # of itself and its partitions' indexes
    part_names: list[str]
    size_bytes: int
    waits: bool = False  # for older transactions to end, before the planner may use it
    schema: str = ""
    table: str = ""
    definition: str = ""  # as the server spells it, fully qualified
    unique: bool = False
    partitioned: bool = False
    on_expressions: bool = False


class TrialIndexes(ABC):
    switches_freely = True  # whether an index can be switched off and on without a rebuild
    verb = "built"

    def __init__(self, session: Session) -> None:
        self.session = session
        self.sizes: dict[Index, int] = {}
        self.definitions: dict[Index, str] = {}
        self.failures: dict[Index, psycopg.Error] = {}
        self.blocked: dict[TableName, str] = {}
        self.seconds_per_build = 60.0
        self._by_name: dict[str, Index] = {}

    def index_named(self, name: str | None) -> Index | None:
        return self._by_name.get(name or "")

    @abstractmethod
    async def create(self, ddl: str) -> Built | None:
        """Run a CREATE INDEX. Return None if it made nothing."""

    @abstractmethod
    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        """Make only these visible to the planner. Return those that could be built."""

    async def rename(self, index: Index, name: str) -> None:  # noqa: B027
        """Give an index in use its final name, for plans to show."""

    def cannot_build(self, index: Index) -> bool:
        return index in self.failures or (index.table in self.blocked and index not in self.sizes)


class RealIndexes(TrialIndexes):
    """Builds are undone by savepoints, which any owner may do. DROP INDEX would block reads."""

    switches_freely = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._built: dict[Index, Built] = {}  # in the order of their savepoints
        self._names = (f"opsconsole_trial_{os.getpid()}_{n}" for n in itertools.count())
        self._known_oids: list[int] = []

    async def create(self, ddl: str) -> Built | None:
        await self.session.connection.execute(ddl, binary=True)
        async with self.session.guarded(search_path="pg_catalog"):
            rows = await self.session.rows(assets.text("sql/advisor/built.sql"), self._known_oids)
        if not rows:
            return None
        built = Built(*rows[0])
        self._known_oids += built.part_oids
        if built.on_expressions:
            sql = assets.text("sql/advisor/analyze_expressions.sql")
            ((analyze,),) = await self.session.rows(sql, str(TableName(built.schema, built.table)))
            await self.session.connection.execute(analyze)
        return built

    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        stack = list(self._built)
        kept = len(list(itertools.takewhile(indexes.__contains__, stack)))
        if kept < len(stack):
            await self._undo(self._built[stack[kept]].name)
            self._built = {index: self._built[index] for index in stack[:kept]}
        # The largest go to the bottom of the stack, where they are least often undone.
        for index in sorted(indexes, key=lambda each: (-self.sizes.get(each, 0), str(each))):
            await self._build(index)
        return frozenset(self._built)

    async def _undo(self, savepoint: str) -> None:
        await self.session.connection.execute(f"ROLLBACK TO {savepoint}; RELEASE {savepoint}")

    async def _build(self, index: Index) -> None:
        if index in self._built or self.cannot_build(index):
            return
        name = next(self._names)
        allowed = self.session.allowance(self.seconds_per_build)
        await self.session.connection.execute(
            f"SAVEPOINT {name}; SET LOCAL statement_timeout = {milliseconds(allowed)}"
        )
        try:
            built = await self.create(index.create(name))
        except psycopg.Error as error:
            if self.session.connection.broken:
                raise
            await self._undo(name)
            if isinstance(error, psycopg.errors.QueryCanceled) and allowed < self.seconds_per_build:
                raise OutOfTime from None
            self._record_failure(index, error)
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
        self._by_name |= dict.fromkeys(built.part_names, index)
        self.definitions[index] = built.definition

    def _record_failure(self, index: Index, error: psycopg.Error) -> None:
        self.failures[index] = error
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
        return [oid for index in indexes for oid in self._built[index].part_oids]


class HypotheticalIndexes(TrialIndexes):
    """hypopg's indexes exist only for this session's planner."""

    verb = "estimated"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._schema = session.server.extensions["hypopg"]
        self._on: dict[Index, int] = {}

    async def create(self, ddl: str) -> Built:
        async with self.session.guarded():
            ((oid, name, size),) = await self.session.rows(
                f"SELECT indexrelid, indexname, {self._schema}.hypopg_relation_size(indexrelid)"
                f" FROM {self._schema}.hypopg_create_index(%s)",
                ddl,
            )
        return Built(name, [oid], [name], size)

    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        for index in self._on.keys() - set(indexes):
            drop = f"SELECT {self._schema}.hypopg_drop_index(%s::oid)"
            await self.session.rows(drop, self._on.pop(index))
        for index in indexes:
            if index in self._on or self.cannot_build(index):
                continue
            try:
                built = await self.create(index.create("trial"))
            except psycopg.Error as error:
                if self.session.connection.broken:
                    raise
                self.failures[index] = error
            else:
                self._on[index], self.sizes[index] = built.part_oids[0], built.size_bytes
                self._by_name[built.name] = index
        return frozenset(self._on)


def trial_indexes_for(session: Session) -> TrialIndexes:
    if not session.options.estimate:
        return SwitchedIndexes(session) if session.server.superuser else RealIndexes(session)
    if "hypopg" not in session.server.extensions:
        raise Problem(
            "--estimate needs the hypopg extension, which this database does not have.",
            "Install it and run CREATE EXTENSION hypopg, or leave out --estimate.",
        )
    return HypotheticalIndexes(session)

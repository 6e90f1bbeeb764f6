"""Trial indexes: the planner sees them in a transaction that is never committed."""

import asyncio
import itertools
import os
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import psycopg

import assets
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.server.connection import milliseconds, reason
from recipes.postgres.sql.index import Index, TableName, quote

# Past 64 live subtransactions in one session, every other session's reads get slower.
# So later builds share savepoints, though one that fails then takes the others with it.
MAX_SAVEPOINTS, UNSHARED_SAVEPOINTS, BUILDS_PER_SAVEPOINT = 56, 24, 10
MAX_RESTARTS = 4  # for each table
POLL_S = 0.02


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
        self._restarts: Counter[TableName] = Counter()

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
            restarts = self._restarts.total()
            await self._build(index)
            if self._restarts.total() > restarts:
                return await self.use(indexes)
        return frozenset(self._built)

    async def _savepoint_for(self, name: str) -> str:
        """The savepoint whose rollback undoes the build of this index."""
        await self.session.connection.execute(f"SAVEPOINT {name}")
        return name

    async def _undo(self, savepoint: str) -> None:
        await self.session.connection.execute(f"ROLLBACK TO {savepoint}; RELEASE {savepoint}")

    async def _build(self, index: Index) -> None:
        if index in self._built or self.cannot_build(index):
            return
        name = next(self._names)
        allowed = self.session.allowance(self.seconds_per_build)
        savepoint = await self._savepoint_for(name)
        await self.session.set(statement_timeout=str(milliseconds(allowed)))
        try:
            built = await self.create(index.create(name))
        except psycopg.Error as error:
            if self.session.connection.broken:
                raise
            await self._undo(savepoint)
            if isinstance(error, psycopg.errors.QueryCanceled) and allowed < self.seconds_per_build:
                raise OutOfTime from None
            self._record_failure(index, error)
            return
        assert built
        await self.session.set(statement_timeout=str(milliseconds(self.seconds_per_build + 10)))
        if built.waits and not self.switches_freely:
            await self._undo(name)
            await self._restart_with_lock(index.table)
            return
        self._built[index] = built
        self.sizes[index] = built.size_bytes
        self._by_name |= dict.fromkeys(built.part_names, index)
        self.definitions[index] = built.definition

    async def _restart_with_lock(self, table: TableName) -> None:
        """Get past indcheckxmin, which hides an index from the transaction that built it.

        It is set if any transaction, this one too, may still see a row that a HOT update replaced.
        So a new transaction stops the writes first, and builds when the older ones have ended.
        """
        if self.session.can_restart:
            self._restarts[table] += 1
            self._built = {}
            await self.session.restart()
            # A writer that waits for the lock can be an older transaction, so it is tried again.
            for _ in range(MAX_RESTARTS if self._restarts[table] <= MAX_RESTARTS else 0):
                if await self._lock_and_wait():
                    return
                await self.session.restart()
        self.blocked[table] = (
            f"An older open transaction keeps a new index on {table} from being used. "
            "Retry when it has ended, or use --copy."
        )

    async def _lock_and_wait(self) -> bool:
        session = self.session
        tables = ", ".join(str(each) for each in self._restarts if each not in self.blocked)
        with session.ignoring_errors():
            await session.connection.execute(f"LOCK {tables} IN SHARE MODE")
            ((now,),) = await session.rows("SELECT txid_snapshot_xmax(txid_current_snapshot())")
            deadline = time.monotonic() + session.options.lock_timeout_s / MAX_RESTARTS
            sql = assets.text("sql/advisor/older_transactions.sql")
            while time.monotonic() < deadline:
                if not (await session.rows(sql, now))[0][0]:
                    return True
                await asyncio.sleep(POLL_S)
        return False

    def _record_failure(self, index: Index, error: psycopg.Error) -> None:
        self.failures[index] = error
        if isinstance(error, psycopg.errors.LockNotAvailable | psycopg.errors.DeadlockDetected):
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
        self._unknown: set[Index] = set()  # whether they are on, after a build or a rollback
        self._savepoints: dict[str, int] = {}  # how many indexes were built before each

    async def use(self, indexes: Collection[Index]) -> frozenset[Index]:
        if len(self._savepoints) >= MAX_SAVEPOINTS and self._missing(indexes) and self._is_live:
            await self._undo(next(iter(self._savepoints)))
        while missing := self._missing(indexes):
            self._unknown.add(missing[0])
            await self._build(missing[0])
        wanted = frozenset(index for index in indexes if index in self._built)
        if changed := (wanted ^ self._on | self._unknown) & self._built.keys():
            await switch(self.session, self._oids(wanted), self._oids(changed))
        self._on, self._unknown = wanted, set()
        return wanted

    @property
    def _is_live(self) -> bool:
        return not self.session.options.on_copy

    def _missing(self, indexes: Collection[Index]) -> list[Index]:
        return [each for each in indexes if each not in self._built and not self.cannot_build(each)]

    async def _savepoint_for(self, name: str) -> str:
        if self._is_live and len(self._savepoints) > UNSHARED_SAVEPOINTS:
            last, earlier = next(reversed(self._savepoints.items()))
            if len(self._built) - earlier < BUILDS_PER_SAVEPOINT:
                return last
        self._savepoints[name] = len(self._built)
        return await super()._savepoint_for(name)

    async def _undo(self, savepoint: str) -> None:
        await super()._undo(savepoint)
        self._built = dict(itertools.islice(self._built.items(), self._savepoints[savepoint]))
        kept = itertools.takewhile(lambda each: each[0] != savepoint, self._savepoints.items())
        self._savepoints = dict(kept)
        self._unknown.update(self._built)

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
                self._on[index] = built.part_oids[0]
                self.sizes.setdefault(index, built.size_bytes)
                self._by_name[built.name] = index
        return frozenset(self._on)


def can_switch(session: Session) -> bool:
    return session.server.superuser or session.options.on_copy


async def switch(session: Session, on: list[int], changed: list[int]) -> None:
    """Of the indexes in `changed`, the planner sees those in `on`, and no others."""
    sql = (
        "UPDATE pg_index SET indcheckxmin = false,"
        " indisvalid = indexrelid = ANY(%(on)s::oid[]),"
        " indisready = indexrelid = ANY(%(on)s::oid[])"
        " WHERE indexrelid = ANY(%(changed)s::oid[])"
    )
    if session.options.on_copy:
        sql = "SELECT opsconsole.switch_indexes(%(on)s::oid[], %(changed)s::oid[])"
    await session.connection.execute(sql, {"on": on, "changed": changed})
    # The plans that functions keep are not told of a change that is made in this way.
    await session.connection.execute("DISCARD PLANS")


def trial_indexes_for(session: Session) -> TrialIndexes:
    if not session.options.estimate:
        return SwitchedIndexes(session) if can_switch(session) else RealIndexes(session)
    if "hypopg" not in session.server.extensions:
        raise Problem(
            "--estimate needs the hypopg extension, which this database does not have.",
            "Install it and run CREATE EXTENSION hypopg, or leave out --estimate.",
        )
    return HypotheticalIndexes(session)

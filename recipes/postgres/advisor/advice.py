"""The advisor's options and results."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import geometric_mean
from typing import Literal

from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.sql.index import NAME_BYTES, TableName, drop_index, free_name, quote
from recipes.postgres.sql.workload import Query
from recipes.postgres.sql.writes import Write

# How a query's figures came about: it ran, it was only planned, or neither was possible.
Basis = Literal["measured", "estimated", "failed"]


@dataclass(frozen=True)
class Traffic:
    """All that pg_stat_statements or a log recorded, of which the queries are the costliest."""

    source: str
    queries: int
    total_ms: float
    writes: tuple[Write, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    budget_mb: float | None = None  # by default, the size of the tables involved
    estimate: bool = False
    allow_writes: bool = False
    timeout_s: float = 10  # for one run of one query
    lock_timeout_s: float = 2
    time_limit_s: float = 270
    values: Mapping[str, Sequence[str | None]] = field(default_factory=dict)  # $1… by query id
    baselines: Mapping[str, Plan] = field(default_factory=dict)  # measured already, by query id
    traffic: Traffic | None = None
    copy: bool = False  # search a private copy of the tables
    copy_mb: float = 1024  # tables larger than this together are sampled
    # When the advisor runs on a private copy: the database that was copied. It is only read.
    source_dsn: str | None = field(default=None, repr=False)

    @property
    def on_copy(self) -> bool:
        return self.source_dsn is not None


@dataclass(frozen=True)
class Effect:
    """What an index did to one query: in milliseconds, or else in the planner's cost units."""

    query: str
    before: float
    after: float
    measured: bool = True

    @property
    def speedup(self) -> float:
        return max(self.before, 0.001) / max(self.after, 0.001)


@dataclass(frozen=True)
class WriteCost:
    """How much longer it takes to store a row with an index than without it."""

    percent: float  # of one insert and one update together
    insert_percent: float
    update_percent: float | None
    loses_hot: tuple[str, ...]  # the columns whose updates were HOT, and no longer are
    workload_ms: float | None  # added to all of the workload's writes, if it has any to the table
    assumed_update: str = ""  # the column that was updated, where the workload updates none


@dataclass(frozen=True)
class Candidate:
    """An index that was considered."""

    name: str
    ddl: str  # for a migration, with its semicolon
    plain_ddl: str  # runs in a transaction
    schema: str
    table: str
    summary: str  # such as "orders (customer_id, placed_at)"
    size_bytes: int | None  # None if it was not built
    helps: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    verdict: str = ""
    analyze: str = ""  # the statement that an index on an expression needs afterwards
    write_cost: WriteCost | None = None
    caution: str = ""
    partitions: tuple[TableName, ...] = ()  # those that hold the rows of a partitioned table

    @property
    def reverse_ddl(self) -> str:
        return drop_index(self.schema, self.name, concurrently=self.concurrent) if self.name else ""

    @property
    def concurrent(self) -> bool:
        return self.ddl != f"{self.plain_ddl};"

    @property
    def partition_indexes(self) -> list["Candidate"]:
        """Built first, and concurrently, they leave `ddl` nothing to do but attach them."""
        return [self._on_partition(each) for each in self.partitions]

    def _on_partition(self, partition: TableName) -> "Candidate":
        table = TableName(self.schema, self.table)
        create, _, definition = self.plain_ddl.partition(f" {quote(self.name)} ON {table} ")
        # The checksum keeps names apart when they are cut to length.
        suffix = f"_{zlib.crc32(f'{partition} {self.name}'.encode()):08x}"
        stem = f"{partition.name}_{self.name.removeprefix(f'{self.table}_')}"
        name = stem.encode()[: NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
        target = f"{quote(name)} ON {partition} {definition}"
        return Candidate(
            name=name,
            ddl=f"{create} CONCURRENTLY {target};",
            plain_ddl=f"{create} {target}",
            schema=partition.schema,
            table=partition.name,
            summary=f"{quote(partition.name)} {definition}",
            size_bytes=None,
        )


def with_unique_names(
    candidates: Sequence[Candidate], taken: Collection[str] = ()
) -> list[Candidate]:
    """Rename the candidates whose names clash with each other or with `taken`."""
    found: list[Candidate] = []
    for each in candidates:
        if each.name and each.name in (names := {*taken, *(other.name for other in found)}):
            name = free_name(each.name.rstrip("0123456789").removesuffix("_idx"), names)
            swap = f" {quote(each.name)} ON ", f" {quote(name)} ON "
            ddl, plain = (text.replace(*swap, 1) for text in (each.ddl, each.plain_ddl))
            each = replace(each, name=name, ddl=ddl, plain_ddl=plain)
        found.append(each)
    return found


@dataclass(frozen=True)
class AdvisedIndex(Candidate):
    size_bytes: int


@dataclass(frozen=True)
class QueryAdvice:
    id: str
    title: str
    sql: str
    basis: Basis
    before_ms: float | None = None
    after_ms: float | None = None
    timed_out: bool = False  # then `before_ms` is only a lower bound
    before_cost: float | None = None
    after_cost: float | None = None
    fault: Node | None = None  # a node of `plan_before`
    plan_before: Plan | None = None
    plan_after: Plan | None = None
    indexes: tuple[AdvisedIndex, ...] = ()
    parameters: Literal["values", "generic"] | None = None
    note: str = ""
    source: Query | None = None  # with its calls and its values

    @property
    def total_ms(self) -> float | None:
        """Over all its calls: as the server recorded it, or else as measured here."""
        if self.source and self.source.total_ms is not None:
            return self.source.total_ms
        return self.before_ms and self.before_ms * (self.source.calls if self.source else 1)

    @property
    def fault_ms(self) -> float | None:
        """The node's part of `before_ms`. Its own run was slowed by timing each node."""
        if not (self.fault and self.plan_before) or self.fault.exclusive_ms is None:
            return None
        if self.before_ms is None:
            return self.fault.exclusive_ms
        share = self.plan_before.share(self.fault) or 0
        return min(self.fault.exclusive_ms, share * self.before_ms)

    @property
    def effect(self) -> Effect | None:
        if self.before_ms is not None and self.after_ms is not None:
            return Effect(self.id, self.before_ms, self.after_ms)
        if self.before_cost is not None and self.after_cost is not None:
            return Effect(self.id, self.before_cost, self.after_cost, measured=False)
        return None


@dataclass(frozen=True)
class CopyFacts:
    """The private copy that advice was measured on."""

    tables: tuple[str, ...]
    source_bytes: int
    sampled: tuple[str, ...]  # the tables that were not copied whole
    sample_percent: float


@dataclass(frozen=True)
class Drop:
    """An existing index that the database could do without."""

    name: str
    table: str
    kind: str  # duplicate, covered, invalid or unused
    why: str
    ddl: str
    reverse_ddl: str
    size_bytes: int


@dataclass(frozen=True)
class ForeignKey:
    name: str
    schema: str
    table: str
    columns: Sequence[str]  # quoted
    references: str
    partitioned: bool = False

    @property
    def ddl(self) -> str:
        create = "CREATE INDEX" if self.partitioned else "CREATE INDEX CONCURRENTLY"
        return f"{create} ON {TableName(self.schema, self.table)} ({', '.join(self.columns)});"


@dataclass(frozen=True)
class Review:
    """Of the indexes that the database has now."""

    drop: tuple[Drop, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()  # those with no index
    statistics_age_s: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Saving:
    saved_ms: float
    total_ms: float
    queries: int
    measured: bool


@dataclass(frozen=True)
class Advice:
    indexes: tuple[AdvisedIndex, ...]
    queries: tuple[QueryAdvice, ...]
    rejected: tuple[Candidate, ...] = ()
    budget_bytes: int = 0
    estimated: bool = False
    warnings: tuple[str, ...] = ()
    complete: bool = True  # False if a query failed, or a table could not be tried
    seconds: float = 0
    traffic: Traffic | None = None
    review: Review | None = None
    copy: CopyFacts | None = None
    read_only: bool = False  # the user's login can't apply it

    @property
    def size_bytes(self) -> int:
        return sum(index.size_bytes for index in self.indexes)

    @property
    def saving(self) -> Saving | None:
        """Each query's total time, cut by its speed-up. Timings and estimates are never mixed."""
        known = [(q.total_ms, q.effect) for q in self.headline_queries if q.total_ms and q.effect]
        if not known:
            return None
        saved = max(0, sum(ms * (1 - 1 / effect.speedup) for ms, effect in known))
        return Saving(saved, sum(ms for ms, _ in known), len(known), known[0][1].measured)

    @property
    def headline_queries(self) -> list[QueryAdvice]:
        """The measured ones, unless the indexes help only those that were estimated."""
        helped = {query.basis for query in self.queries if query.indexes}
        bases = helped or {query.basis for query in self.queries}
        basis = "measured" if "measured" in bases else "estimated"
        return [query for query in self.queries if query.basis == basis and query.effect]

    @property
    def speedup(self) -> float | None:
        """The geometric mean. Estimates count only where nothing was measured."""
        effects = [query.effect for query in self.queries if query.effect]
        effects = [effect for effect in effects if effect.measured] or effects
        return geometric_mean(effect.speedup for effect in effects) if effects else None


@dataclass(frozen=True)
class Progress:
    message: str
    done: int
    total: int
    so_far: Advice | None = None  # a snapshot, when there is something new to show

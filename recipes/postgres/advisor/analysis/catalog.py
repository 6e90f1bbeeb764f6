"""What the database knows of the tables that a workload reads."""

from dataclasses import dataclass, field

import assets
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql.expressions import (
    and_terms,
    parse_sort_key,
    references,
    sort_order,
    to_sql,
)
from recipes.postgres.sql.index import Index, Key, TableName, quote

MIN_TABLE_BYTES = 16 * 8192  # bytes: reading a smaller one costs next to nothing


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    category: str  # pg_type.typcategory
    width: int
    distinct: float | None
    null_fraction: float
    is_key: bool  # part of a primary or a foreign key
    correlation: float  # of its values with the order of the rows
    top_frequency: float  # the share of the rows that hold its most common value


@dataclass(frozen=True)
class ExistingIndex:
    name: str
    index: Index
    unique: bool
    parts: tuple[str, ...]


@dataclass(eq=False)
class Table:
    oid: int
    name: TableName
    kind: str  # pg_class.relkind
    owned: bool
    owner: str
    rows: float
    size_bytes: int
    columns: dict[str, Column] = field(default_factory=dict)
    existing: list[ExistingIndex] = field(default_factory=list)
    planned_shares: dict[str, float] = field(default_factory=dict)  # of its rows, by condition
    # A key by which it is joined, and a column that is then compared with a correlated subquery.
    subquery_tests: set[tuple[Key, str]] = field(default_factory=set)

    @property
    def partitioned(self) -> bool:
        return self.kind == "p"

    @property
    def takes_indexes(self) -> bool:
        return self.kind in "rmp" and self.name.schema not in ("pg_catalog", "information_schema")

    def distinct(self, key: Key) -> float:
        known = self.columns[key.columns[0]].distinct if key.is_column else None
        return known or max(200, self.rows / 100)

    def has(self, index: Index) -> bool:
        """Whether an existing index does its job. Keys after a unique one add nothing."""
        return any(
            index.repeats(each.index) or (each.unique and each.index.repeats(index))
            for each in self.existing
        )


class Catalog:
    def __init__(self) -> None:
        self.tables: dict[TableName, Table] = {}
        self._scanned: dict[TableName, Table] = {}

    def table_of(self, relation: TableName) -> Table | None:
        """For a partition, the partitioned table."""
        return self._scanned.get(relation)

    async def load(self, connection: Connection, relation: TableName) -> None:
        if relation in self._scanned:
            return
        found = await connection.execute(_sql("table"), [relation.schema, relation.name])
        if not (row := await found.fetchone()):
            return
        oid, schema, name, kind, owned, owner, rows, size, leaf = row
        table = Table(oid, TableName(schema, name), kind, owned, owner, rows, size)
        if table.name not in self.tables:
            await _describe(connection, table, leaf)
            self.tables[table.name] = table
        self._scanned[relation] = self.tables[table.name]


async def names_in_use(connection: Connection, schemas: list[str]) -> set[str]:
    found = await connection.execute(
        "SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
        " WHERE nspname = ANY(%s)",
        [schemas],
    )
    return {name for (name,) in await found.fetchall()}


def _sql(name: str) -> str:
    return assets.text(f"sql/advisor/{name}.sql")


async def _describe(connection: Connection, table: Table, leaf: int | None) -> None:
    values = {"table": table.oid, "leaf": leaf, "rows": table.rows}
    async for row in await connection.execute(_sql("columns"), values):
        table.columns[row[0]] = Column(*row)
    found = await connection.execute(_sql("indexes"), [table.oid])
    async for name, unique, parts, method, key_texts, included, predicate in found:
        keys = tuple(filter(None, (_read_key(*each) for each in key_texts)))
        where = tuple(sorted(map(to_sql, and_terms(predicate or ""))))
        if len(keys) == len(key_texts) and bool(where) == bool(predicate):  # all of it was parsed
            index = Index(table.name, keys, tuple(included), where, method)
            table.existing.append(ExistingIndex(name, index, unique, tuple(parts)))


def _read_key(text: str, opclass: str) -> Key | None:
    if not (by := parse_sort_key(text)):
        return None
    columns = tuple(dict.fromkeys(name for _, name in references(by.node)))
    sql = quote(columns[0]) if by.node.HasField("column_ref") else f"({to_sql(by.node)})"
    return Key(sql, columns, opclass, *sort_order(by))

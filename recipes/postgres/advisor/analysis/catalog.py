"""What the database knows of the tables that a workload reads."""

from dataclasses import dataclass, field

from postgast import pg_query_pb2 as pb

import assets
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql import syntax
from recipes.postgres.sql.expressions import last_name, operands, references, to_sql
from recipes.postgres.sql.index import Index, Key, TableName, quote

UNKNOWN_WIDTH = 32


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    category: str  # pg_type.typcategory
    width: int
    distinct: float | None
    null_fraction: float
    is_key: bool  # part of a primary or a foreign key
    correlation: float = 0  # of its values with the order of the rows
    top_frequency: float = 0  # the share of the rows that hold its most common value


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
    found = await connection.execute(_sql("columns"), {"table": table.oid, "leaf": leaf})
    for row in await found.fetchall():
        name, type, category, length, width, distinct, nulls, is_key, correlation, top = row
        if distinct and distinct < 0:
            distinct *= -table.rows
        width = length if length > 0 else width or UNKNOWN_WIDTH
        table.columns[name] = Column(
            name, type, category, width, distinct, nulls or 0, is_key, correlation or 0, top or 0
        )
    found = await connection.execute(_sql("indexes"), [table.oid])
    for name, definition, unique, parts in await found.fetchall():
        try:
            index = _read_index(table.name, definition)
        except syntax.Unreadable:
            continue
        table.existing.append(ExistingIndex(name, index, unique, tuple(parts)))


def _read_index(table: TableName, definition: str) -> Index:
    statement = syntax.parse(definition).stmts[0].stmt.index_stmt
    where = operands(statement.where_clause, pb.AND_EXPR)
    return Index(
        table,
        tuple(_read_key(each.index_elem) for each in statement.index_params),
        tuple(each.index_elem.name for each in statement.index_including_params),
        tuple(sorted(map(to_sql, where))) if statement.HasField("where_clause") else (),
        statement.access_method,
    )


def _read_key(element: pb.IndexElem) -> Key:
    descending = element.ordering == pb.SORTBY_DESC
    nulls_first = nulls_come_first(element.nulls_ordering, descending)
    sql = quote(element.name) if element.name else f"({to_sql(element.expr)})"
    columns = [element.name] if element.name else [name for _, name in references(element.expr)]
    opclass = last_name(element.opclass)
    return Key(sql, tuple(dict.fromkeys(columns)), opclass, descending, nulls_first)


def nulls_come_first(ordering: pb.SortByNulls, descending: bool) -> bool:
    return {pb.SORTBY_NULLS_FIRST: True, pb.SORTBY_NULLS_LAST: False}.get(ordering, descending)

"""What is read from the source's catalog. Names are quoted and qualified, ready for SQL."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Database:
    encoding: str
    collate: str
    ctype: str
    icu_locale: str | None
    search_path: list[str]
    settings: dict[str, str]
    custom_settings: dict[str, str]
    extensions: list[list[str]]  # the name and the schema of each, unquoted


@dataclass(frozen=True, eq=False)
class Definition:
    description: str | None
    attempts: Sequence[str]  # the first that works counts
    privileged: bool = False


@dataclass
class Column:
    name: str
    type: str
    category: str  # pg_type.typcategory
    collation: str | None
    not_null: bool
    generated: str | None

    def compares_with(self, other: "Column") -> bool:
        """Whether `=` is sure to work: the same type, two numbers or two strings."""
        return self.type == other.type or self.category == other.category in ("N", "S")

    @property
    def definition(self) -> str:
        generated = self.generated and f"GENERATED ALWAYS AS ({self.generated}) STORED"
        parts = (self.name, self.type, self.collation, self.not_null and "NOT NULL", generated)
        return " ".join(part for part in parts if part)


@dataclass(eq=False)
class Table:
    """A table or a partition. A materialized view becomes a table too."""

    oid: int
    name: str
    kind: str  # pg_class.relkind
    partition_of: str | None  # its parent and its bounds
    partition_key: str | None
    root: int  # the oid of the table at the top of its partitions, or its own
    readable: bool
    has_policies: bool
    rows_hidden: bool  # from this role, by row security
    rows: float
    size_bytes: int
    index_bytes: int
    unique_columns: list[str]
    columns: list[Column]

    @property
    def ddl(self) -> str:
        columns = ", ".join(column.definition for column in self.columns)
        body = f"PARTITION OF {self.partition_of}" if self.partition_of else f"({columns})"
        key = f" PARTITION BY {self.partition_key}" if self.partition_key else ""
        return f"CREATE TABLE {self.name} {body}{key}"

    @property
    def own_rows(self) -> str:
        """For FROM: with its partitions, but without the tables that inherit from it."""
        return self.name if self.partition_key else f"ONLY {self.name}"

    @property
    def stored_columns(self) -> str:
        return ", ".join(column.name for column in self.columns if not column.generated)

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)


@dataclass(frozen=True)
class Join:
    """Columns of one table that hold the key of another, by a foreign key or in a query."""

    child: Table
    columns: tuple[str, ...]
    parent: Table
    key: tuple[str, ...]


@dataclass
class Schema:
    """The part of the source that a workload needs."""

    database: Database
    tables: list[Table]
    before_rows: list[Definition]
    after_rows: list[Definition]
    joins: list[Join]
    notes: list[str] = field(default_factory=list)

    @property
    def roots(self) -> list[Table]:
        """The tables that rows are read from. Partitions get theirs through their parent."""
        return [table for table in self.tables if table.root == table.oid]

"""An index as a value: what it holds, whether another makes it needless, and its DDL."""

import itertools
import re
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cache, cached_property

NAME_BYTES = 63


@cache
def quote(name: str) -> str:
    from postgast import pg_query_pb2 as pb
    from postgast import scan

    harmless = (pb.NO_KEYWORD, pb.UNRESERVED_KEYWORD)
    if re.fullmatch(r"[a-z_][a-z0-9_]*", name) and scan(name).tokens[0].keyword_kind in harmless:
        return name
    return always_quote(name)


def always_quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def free_name(stem: str, taken: Container[str]) -> str:
    suffixes = (f"_idx{number or ''}" for number in itertools.count())
    names = (stem.encode()[: NAME_BYTES - len(e)].decode(errors="ignore") + e for e in suffixes)
    return next(name for name in names if name not in taken)


@dataclass(frozen=True, order=True)
class TableName:
    schema: str
    name: str

    def __str__(self) -> str:
        return f"{quote(self.schema)}.{quote(self.name)}"


def drop_index(schema: str, name: str, *, concurrently: bool) -> str:
    how = "DROP INDEX CONCURRENTLY" if concurrently else "DROP INDEX"
    return f"{how} IF EXISTS {TableName(schema, name) if schema else quote(name)};"


@dataclass(frozen=True)
class Key:
    sql: str  # a quoted column, or an expression in brackets
    columns: tuple[str, ...]
    opclass: str = ""
    descending: bool = False
    nulls_first: bool = False

    @property
    def is_column(self) -> bool:
        return not self.sql.startswith("(")

    @property
    def ascending(self) -> "Key":
        return Key(self.sql, self.columns, self.opclass)

    @property
    def backwards(self) -> "Key":
        return replace(self, descending=not self.descending, nulls_first=not self.nulls_first)

    def __str__(self) -> str:
        words = [self.sql, self.opclass, "DESC" if self.descending else ""]
        if self.nulls_first != self.descending:
            words.append("NULLS FIRST" if self.nulls_first else "NULLS LAST")
        return " ".join(filter(None, words))


def leads(keys: tuple[Key, ...], longer: tuple[Key, ...]) -> bool:
    """Whether a scan of `longer`, in one direction or the other, has the order of `keys`."""
    return longer[: len(keys)] in (keys, tuple(key.backwards for key in keys))


@dataclass(frozen=True)
class Index:
    table: TableName
    keys: tuple[Key, ...]
    include: tuple[str, ...] = ()
    where: tuple[str, ...] = ()  # joined by AND
    method: str = "btree"

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """A search looks indexes up millions of times."""
        return hash((self.table, self.keys, self.include, self.where, self.method))

    @property
    def stored(self) -> set[str]:
        """The columns that an index-only scan can return."""
        return {key.columns[0] for key in self.keys if key.is_column} | set(self.include)

    def repeats(self, other: "Index") -> bool:
        """Whether `other` finds the same rows by the same keys."""
        same = (self.table, self.method, self.where) == (other.table, other.method, other.where)
        return same and leads(self.keys, other.keys)

    @property
    def definition(self) -> str:
        """What follows the table's name in CREATE INDEX."""
        text = "" if self.method == "btree" else f"USING {self.method} "
        text += f"({', '.join(map(str, self.keys))})"
        if self.include:
            text += f" INCLUDE ({', '.join(map(quote, self.include))})"
        if self.where:
            text += " WHERE " + " AND ".join(self.where)
        return text

    def create(self, name: str) -> str:
        return f"CREATE INDEX {quote(name)} ON {self.table} {self.definition}"

    def name(self, taken: Container[str]) -> str:
        """Named as Postgres would name it, and unlike anything in `taken`."""
        columns = dict.fromkeys(column for key in self.keys for column in key.columns)
        return free_name(re.sub(r"\W+", "_", "_".join([self.table.name, *columns])).lower(), taken)

    def __str__(self) -> str:
        return f"{quote(self.table.name)} {self.definition}"

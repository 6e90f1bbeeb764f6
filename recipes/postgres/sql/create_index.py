"""Reading CREATE INDEX statements, and the scripts that hold them, with Postgres's parser."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from recipes.core.system.files import MB
from recipes.core.system.problems import BadInput
from recipes.postgres.sql import syntax
from recipes.postgres.sql.script import split_script

LIMIT = MB // 4
EXAMPLE = "Write it as CREATE INDEX name ON table (column, …);"
SETUP_NODES = ("create_extension_stmt", "create_function_stmt", "create_stats_stmt", "vacuum_stmt")


class Kind(Enum):
    CREATE_INDEX = auto()
    DROP_INDEX = auto()
    SET = auto()
    SETUP = auto()  # one of SETUP_NODES; ANALYZE is a vacuum_stmt
    OTHER = auto()


@dataclass(frozen=True)
class IndexStatement:
    sql: str  # as written, without its semicolon
    name: str | None
    schema: str | None
    table: str
    unique: bool
    plain_sql: str  # without CONCURRENTLY, so that it runs in a transaction
    keys: tuple[str, ...]  # columns, with an empty string for each expression
    included: tuple[str, ...]
    if_not_exists: bool

    def on_temp_table(self) -> str:
        """The same index, unnamed and in one spelling, on a temporary table of the same name."""
        from postgast import deparse, pg_query_pb2

        tree = syntax.parse(self.plain_sql)
        index = tree.stmts[0].stmt.index_stmt
        index.idxname = index.table_space = index.relation.catalogname = ""
        index.if_not_exists = False
        index.relation.schemaname, index.relation.inh = "pg_temp", True
        for key in index.index_params:
            if key.index_elem.ordering == pg_query_pb2.SORTBY_ASC:
                key.index_elem.ordering = pg_query_pb2.SORTBY_DEFAULT
        return deparse(tree)


@dataclass(frozen=True)
class Statement:
    sql: str
    kind: Kind = Kind.OTHER
    index: IndexStatement | None = None
    drops: tuple[tuple[str, ...], ...] = ()  # each dropped index's name, after its schema if given
    error: syntax.Unreadable | None = None

    @property
    def excerpt(self) -> str:
        return f"`{' '.join(self.sql[:200].split())[:60]}`"


def parse_indexes(text: str) -> list[IndexStatement]:
    """The statements of a text that must hold only CREATE INDEX."""
    indexes = []
    for each in parse_script(text):
        if each.error:
            raise BadInput(f"Can't read {each.excerpt}: {each.error}.", EXAMPLE)
        if not each.index:
            raise BadInput(f"{each.excerpt} is not a CREATE INDEX statement.", EXAMPLE)
        indexes.append(each.index)
    return indexes


def parse_script(text: str) -> Iterator[Statement]:
    """Every statement and psql meta-command, in order."""
    if len(text) > LIMIT:
        raise BadInput(f"The index statements are larger than the limit of {LIMIT // 1024} KB.")
    text = text.removeprefix("\ufeff")
    for each in split_script(text, keep_meta=True):
        sql = text[each.start : each.end]
        if not each.is_comment:
            yield Statement(sql) if sql.startswith("\\") else _statement(sql)


def _statement(sql: str) -> Statement:
    from postgast import pg_query_pb2, scan

    try:
        (node,) = (each.stmt for each in syntax.parse(sql).stmts)
    except syntax.Unreadable as error:
        return Statement(sql, error=error)
    except ValueError:  # not exactly one statement
        return Statement(sql)
    if node.drop_stmt.remove_type == pg_query_pb2.OBJECT_INDEX:
        names = (each.list.items for each in node.drop_stmt.objects)
        drops = tuple(tuple(part.string.sval for part in name) for name in names)
        return Statement(sql, Kind.DROP_INDEX, drops=drops)
    if node.HasField("variable_set_stmt"):
        return Statement(sql, Kind.SET)
    if not node.HasField("index_stmt"):
        return Statement(sql, Kind.SETUP if node.WhichOneof("node") in SETUP_NODES else Kind.OTHER)
    index, plain = node.index_stmt, sql
    if index.concurrent:
        word = next(each for each in scan(sql).tokens if each.token == pg_query_pb2.CONCURRENTLY)
        data = sql.encode()
        plain = (data[: word.start] + data[word.end :].lstrip(b" ")).decode()
    parsed = IndexStatement(
        sql,
        index.idxname or None,
        index.relation.schemaname or None,
        index.relation.relname,
        index.unique,
        plain,
        tuple(each.index_elem.name for each in index.index_params),
        tuple(each.index_elem.name for each in index.index_including_params),
        index.if_not_exists,
    )
    return Statement(sql, Kind.CREATE_INDEX, parsed)

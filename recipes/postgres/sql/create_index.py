"""Reading CREATE INDEX statements that the operator wrote."""

from dataclasses import dataclass

from recipes.core.system.files import MB
from recipes.core.system.problems import BadInput
from recipes.postgres.sql import syntax
from recipes.postgres.sql.script import split_script

LIMIT = MB // 4
EXAMPLE = "Write it as CREATE INDEX name ON table (column, …);"


@dataclass(frozen=True)
class IndexStatement:
    sql: str  # as written, without its semicolon
    name: str | None
    schema: str | None
    table: str
    unique: bool
    plain_sql: str  # without CONCURRENTLY, so that it runs in a transaction


def parse_indexes(text: str) -> list[IndexStatement]:
    if len(text) > LIMIT:
        raise BadInput(f"The index statements are larger than the limit of {LIMIT // 1024} KB.")
    text = text.removeprefix("\ufeff")
    return [
        _index(text[each.start : each.end]) for each in split_script(text) if not each.is_comment
    ]


def _index(sql: str) -> IndexStatement:
    from postgast import pg_query_pb2, scan

    opening = " ".join(sql[:200].split())[:60]
    try:
        statements = syntax.parse(sql).stmts
    except syntax.Unreadable as error:
        raise BadInput(f"Can't read `{opening}`: {error}.", EXAMPLE) from error
    if len(statements) != 1 or not statements[0].stmt.HasField("index_stmt"):
        raise BadInput(f"`{opening}` is not a CREATE INDEX statement.", EXAMPLE)
    index = statements[0].stmt.index_stmt
    plain = sql
    if index.concurrent:
        word = next(each for each in scan(sql).tokens if each.token == pg_query_pb2.CONCURRENTLY)
        data = sql.encode()
        plain = (data[: word.start] + data[word.end :].lstrip(b" ")).decode()
    table = index.relation
    return IndexStatement(
        sql, index.idxname or None, table.schemaname or None, table.relname, index.unique, plain
    )

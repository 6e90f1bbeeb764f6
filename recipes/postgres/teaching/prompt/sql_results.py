"""What the SQL prompt shows for a statement, and reading it within limits."""

import contextlib
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from psycopg.types.string import TextLoader

import assets
from recipes.core.system.problems import BadInput
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.server.connection import Connection

MAX_ROWS = 200
MAX_PLAN_LINES = 5000
MAX_CELL_LENGTH = 200

Row = tuple[str | None, ...]


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Rows:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    more: bool = False
    """The query had further rows, and was stopped."""
    ms: float | None = None


@dataclass(frozen=True)
class Explained:
    text: str
    plan: Plan | None
    """None for a format that can't be drawn as a tree."""


Result = Note | Rows | Explained


async def read_rows(
    connection: Connection,
    sql: str,
    values: Mapping[str, object] | None = None,
    *,
    most: int = MAX_ROWS,
    longest: int | None = MAX_CELL_LENGTH,
) -> Rows:
    """The first rows, as the server spells them. Streaming refuses a second statement."""
    cursor = connection.cursor()
    for info in cursor.adapters.types:
        for oid in filter(None, (info.oid, info.array_oid)):
            cursor.adapters.register_loader(oid, TextLoader)
    rows: list[Row] = []
    columns: tuple[str, ...] = ()
    stream = cast(AsyncGenerator[tuple[Any, ...], None], cursor.stream(sql.encode(), values))
    async with contextlib.aclosing(stream):  # closing it early cancels the query
        async for row in stream:
            if len(rows) == most:
                return Rows(columns, tuple(rows), more=True)
            columns = columns or tuple(each.name for each in cursor.description or ())
            rows.append(tuple(_cut(cell, longest) for cell in row))
    return Rows(columns, tuple(rows))


def _cut(cell: str | None, longest: int | None) -> str | None:
    return f"{cell[:longest]}…" if cell and longest and len(cell) > longest else cell


async def read_plan(connection: Connection, sql: str) -> Explained:
    found = await read_rows(connection, sql, most=MAX_PLAN_LINES, longest=None)
    text = "\n".join(row[0] or "" for row in found.rows)
    if found.more:
        return Explained(f"{text}\n… and more: only {MAX_PLAN_LINES:,} lines are shown.", None)
    try:
        return Explained(text, parse_plan(text))
    except BadInput:
        return Explained(text, None)


async def describe(connection: Connection, name: str, *, only_indexes: bool) -> list[Result]:
    """The answer to \\d or \\di, with or without a name."""

    async def listed(what: str, oid: int | None = None) -> Rows:
        return await read_rows(connection, assets.text(f"sql/prompt/{what}.sql"), {"oid": oid})

    if not name:
        return [await listed("indexes" if only_indexes else "tables")]
    cursor = await connection.execute(assets.text("sql/prompt/find.sql").encode(), {"name": name})
    if not (found := await cursor.fetchone()):
        raise BadInput(f"There is no table or index {name}.", "\\d lists the tables.")
    oid, spelling, is_index = found
    indexes = await listed("indexes", oid)
    last = indexes if indexes.rows else Note(f"{spelling} has no index.")
    return [last] if only_indexes or is_index else [await listed("columns", oid), last]

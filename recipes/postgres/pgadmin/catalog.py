"""Where things are in pgAdmin's tree. It is walked by oid, since names can be ambiguous."""

from typing import Any

import assets
from recipes.core.system.problems import Problem

NODE_TYPES = {"m": "mview", "v": "view", "f": "foreign_table"}


async def database_id(dsn: str) -> int:
    rows = await _query(dsn, "SELECT oid FROM pg_database WHERE datname = current_database()")
    return int(rows[0][0])


async def tree_path(dsn: str, schema: str, table: str) -> list[list[str | int]]:
    """The type and id of each node from the database down to the table. A folder's id is 0."""
    rows = await _query(dsn, assets.text("sql/pgadmin_tree_path.sql"), schema=schema, table=table)
    if not rows:
        raise Problem(f"The database has no table {schema}.{table}.", "Load the schema first.")
    (namespace, oid, kind), *partitions = rows
    top = NODE_TYPES.get(kind, "table")
    path: list[list[str | int]] = [["coll-schema", 0], ["schema", namespace]]
    path += [[f"coll-{top}", 0], [top, oid]]
    for _, oid, _ in partitions:
        path += [["coll-partition", 0], ["partition", oid]]
    return path


async def _query(dsn: str, query: str, **values: str) -> list[tuple[Any, ...]]:
    import psycopg

    try:
        async with await psycopg.AsyncConnection.connect(dsn, connect_timeout=10) as connection:
            return await (await connection.execute(query.encode(), values)).fetchall()
    except psycopg.Error as error:
        cause = f"The database did not answer: {' '.join(str(error).split())}"
        raise Problem(cause, "Start Postgres, and retry.") from error

"""Finds the partitions on which an index can be built concurrently."""

from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.sql.index import TableName

_LEAVES = """SELECT nspname, relname FROM pg_catalog.pg_partition_tree(%s::regclass)
    JOIN pg_catalog.pg_class c ON c.oid = relid
    JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'r' AND level > 0 ORDER BY 1, 2"""


async def partitions_of(session: Session, table: TableName) -> tuple[TableName, ...]:
    return tuple(TableName(*row) for row in await session.rows(_LEAVES, str(table)))

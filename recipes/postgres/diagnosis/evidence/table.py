"""A table's size, and how many of its rows meet a condition: in truth, and by the planner."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import psycopg

import assets
from recipes.postgres.diagnosis.evidence.transactions import SERIAL, plan_of, rolled_back
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql.create_index import IndexStatement
from recipes.postgres.sql.index import TableName, quote

SAMPLE_PAGES = 20_000


@dataclass
class Table:
    connection: Connection
    name: TableName
    parts: frozenset[TableName]  # itself and its partitions
    pages: int
    may_read: bool  # if not, the planner's estimates stand in for counts
    _counts: dict[str, float] = field(default_factory=dict)
    _has_estimated: bool = False

    @property
    def counts_exactly(self) -> bool:
        return self.may_read and not self._has_estimated and self.pages <= SAMPLE_PAGES

    def sentence(self, figures: str) -> str:
        """A sentence on its rows, which says where the figures are from unless all were counted."""
        if self.counts_exactly:
            return f"{figures[0].upper()}{figures[1:]}."
        if self.may_read and not self._has_estimated:
            return f"Judging by a sample, {figures}."
        return f"By the planner's estimate, {figures}."

    async def count(self, conditions: Iterable[str] = ()) -> float:
        """Counted, on a sample if the table is large."""
        where = _where(conditions)
        if where not in self._counts:
            counted = await self._count(where) if self.may_read else None
            self._has_estimated |= counted is None
            self._counts[where] = await self.estimate([where]) if counted is None else counted
        return self._counts[where]

    async def _count(self, where: str) -> float | None:
        share = min(1, SAMPLE_PAGES / max(self.pages, 1))
        sample = f"TABLESAMPLE SYSTEM ({100 * share}) REPEATABLE (0)" if share < 1 else ""
        sql = f"SELECT count(*) FROM {self.name} {sample} WHERE {where}"
        try:
            async with rolled_back(self.connection, SERIAL | {"transaction_read_only": "on"}):
                ((rows,),) = await (await self.connection.execute(sql, binary=True)).fetchall()
        except (psycopg.DataError, psycopg.errors.QueryCanceled):
            # A term can fail on rows that the query's other terms keep from it.
            return None
        return float(rows) / share

    async def estimate(self, conditions: Iterable[str]) -> float:
        sql = f"SELECT FROM {self.name} WHERE {_where(conditions)}"
        return (await plan_of(self.connection, sql, SERIAL)).root.figure("Plan Rows") or 0

    async def correlation(self, column: str) -> float | None:
        """How closely the rows' physical order follows the column, from 0 to 1."""
        found = await self.connection.execute(
            "SELECT avg(abs(correlation)) FROM pg_stats"
            " WHERE schemaname = %s AND tablename = ANY(%s) AND attname = %s",
            [self.name.schema, [part.name for part in self.parts], column],
        )
        ((correlation,),) = await found.fetchall()
        return None if correlation is None else float(correlation)


def _where(conditions: Iterable[str]) -> str:
    return " AND ".join(sorted({f"({each})" for each in conditions})) or "true"


async def table_of(connection: Connection, index: IndexStatement, may_read: bool = True) -> Table:
    written = ".".join(quote(name) for name in (index.schema, index.table) if name)
    found = await connection.execute(assets.text("sql/diagnosis/table.sql"), {"table": written})
    rows = await found.fetchall()
    names = [TableName(schema, name) for schema, name, _ in rows]
    return Table(connection, names[0], frozenset(names), sum(row[2] for row in rows), may_read)

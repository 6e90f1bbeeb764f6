"""Asking the planner what an index can do, on an empty temporary copy of the table.

There an index is built at once, has no rival, and is chosen whenever it can be. So Postgres's own
rules on operators, collations, casts and predicates decide, and a repair can be tried for nothing.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import psycopg
from postgast import pg_query_pb2 as pb

from recipes.postgres.diagnosis.evidence.terms import PROBE_TABLE, Term
from recipes.postgres.diagnosis.evidence.transactions import (
    SERIAL,
    plan_of,
    rolled_back,
    switched_off,
)
from recipes.postgres.diagnosis.evidence.usage import with_direction
from recipes.postgres.plans.model import Node
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql.expressions import to_sql
from recipes.postgres.sql.index import TableName, quote

ONLY_INDEXES = SERIAL | switched_off("seqscan", "sort", "incremental_sort")


class Probe:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def serves(self, key_sql: str, condition: str, method: str = "btree") -> bool:
        """Whether an index on this one key can look up the rows that meet the condition."""
        nodes = await self._plan(f"USING {quote(method)} ({key_sql})", f"WHERE {condition}")
        return any("Index Cond" in node.details for node in nodes)

    async def is_same(self, key: pb.Node, value: pb.Node) -> bool:
        """Whether the planner takes them for one value, as it does a varchar and its text."""
        key_sql, value_sql = to_sql(key), to_sql(value)
        return key_sql == value_sql or await self.serves(f"({key_sql})", f"({value_sql}) IS NULL")

    async def implies(self, terms: Sequence[Term], predicate: pb.Node) -> bool:
        nodes = await self._plan(f"((1)) WHERE {to_sql(predicate)}", _where(terms))
        return any(node.index_name for node in nodes)

    async def sorts(
        self, keys_sql: Sequence[str], terms: Sequence[Term], order: Sequence[pb.SortBy]
    ) -> bool:
        """Whether a b-tree on the keys returns the rows that meet the terms in this order."""
        listed = ", ".join(with_direction(f"({to_sql(by.node)})", by) for by in order)
        nodes = await self._plan(f"({', '.join(keys_sql)})", f"{_where(terms)} ORDER BY {listed}")
        return bool(nodes) and not any(node.node_type.endswith("Sort") for node in nodes)

    async def _plan(self, index: str, clauses: str) -> list[Node]:
        """No nodes, if Postgres has no such index or can't read the clauses."""
        try:
            async with rolled_back(self._connection, {}):
                create = f"CREATE INDEX ON {PROBE_TABLE} {index}"
                await self._connection.execute(create, binary=True)
                # No index holds ctid, so none is read from end to end just for its columns.
                select = f"SELECT ctid FROM {PROBE_TABLE} {clauses}"
                return (await plan_of(self._connection, select, ONLY_INDEXES)).nodes
        except (psycopg.ProgrammingError, psycopg.DataError, psycopg.NotSupportedError):
            return []


def _where(terms: Sequence[Term]) -> str:
    usable = [term for term in terms if term.sql or term.value]
    return "WHERE " + " AND ".join(["true", *(f"({term.probe_sql})" for term in usable)])


@asynccontextmanager
async def probe_of(connection: Connection, table: TableName) -> AsyncIterator[Probe]:
    async with rolled_back(connection, {}):
        await connection.execute(f"CREATE TABLE {PROBE_TABLE} AS TABLE {table} WITH NO DATA")
        yield Probe(connection)

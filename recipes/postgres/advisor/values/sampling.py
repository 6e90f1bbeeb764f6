"""Reading a sample of the rows that a query looks among, with its joins and fixed conditions."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import postgast
import psycopg
from postgast import pg_query_pb2 as pb

import assets
from recipes.postgres.advisor.measure.session import STEADY, Session
from recipes.postgres.advisor.values.comparisons import Comparison, parameters_in
from recipes.postgres.advisor.values.parameter_types import Type
from recipes.postgres.sql import syntax
from recipes.postgres.sql.expressions import operands
from recipes.postgres.sql.index import quote
from recipes.postgres.sql.parameters import literals, replace_parameters

SAMPLE_ROWS = 4000
ENOUGH_ROWS = 200
WIDEST_VALUE = 2000  # characters
# Up to this size every page is read, which keeps rows that are stored together from skewing it.
ROW_SAMPLING_BYTES = 256 * 1024 * 1024


class Cell(NamedTuple):
    text: str
    rank: int  # in the order of its type, for a bound of a range


Row = Mapping[str, Cell]  # by the SQL of the expression
Values = Mapping[int, str | None]


def sampled_sql(comparison: Comparison, type: Type) -> str:
    """The expression that gives a value for the parameter."""
    sql, kind = f"({comparison.sql})", comparison.kind
    if comparison.origin:
        cast = "::timestamptz" if type.name == "interval" else ""
        ends = [f"({comparison.origin}){cast}", sql + cast]
        sql = f"({' - '.join(ends if comparison.subtracted else reversed(ends))})"
    if kind == "element":
        return f"{sql}[1]"
    if kind == "contains" and type.category == "A":
        return f"{sql}[1:1]"
    return f"{sql}::{type.name}" if kind in ("equal", "lower", "upper") else sql


@dataclass
class Sampler:
    session: Session
    seconds: float  # for one statement
    deadline: float  # by time.monotonic
    _read: dict[str, list[Row]] = field(default_factory=dict)

    async def together(
        self, rows: pb.SelectStmt, wanted: Mapping[str, bool], known: Values
    ) -> list[Row]:
        """Rows that pass every condition whose values are known. `wanted` says which to rank."""
        select = _without_unknown(rows, known)
        found: list[Row] | None = []
        if thinned := await self._thinned(select):
            found = await self._rows(thinned, wanted, known)
        if found is not None and len(found) < ENOUGH_ROWS:
            found = await self._rows(select, wanted, known) or found
        return found or []

    async def anyhow(
        self, rows: pb.SelectStmt, wanted: Mapping[str, bool], known: Values
    ) -> list[Row]:
        """As `together`, but giving up the conditions, and then the joins, if no row is found."""
        unfiltered = pb.SelectStmt()
        unfiltered.CopyFrom(rows)
        unfiltered.ClearField("where_clause")
        attempts = [rows, unfiltered]
        for table in _tables(rows.from_clause, nullable=True):
            attempts.append(alone := pb.SelectStmt())
            alone.CopyFrom(unfiltered)
            del alone.from_clause[:]
            alone.from_clause.append(table)
        for attempt in attempts:
            if found := await self.together(attempt, wanted, known):
                return found
        return []

    async def _thinned(self, select: pb.SelectStmt) -> pb.SelectStmt | None:
        """The query with TABLESAMPLE on its largest table, if that has more rows than needed."""
        thinned = pb.SelectStmt()
        thinned.CopyFrom(select)
        ctes = {each.common_table_expr.ctename for each in select.with_clause.ctes}
        tables = [t for t in _tables(thinned.from_clause) if t.range_var.relname not in ctes]
        names = [
            ".".join(map(quote, filter(None, (t.range_var.schemaname, t.range_var.relname))))
            for t in tables
        ]
        largest = await self._run(assets.text("sql/advisor/largest_table.sql"), names)
        if not largest or largest[0][1] <= SAMPLE_ROWS:
            return None
        at, count, size = largest[0]
        method = "BERNOULLI" if size <= ROW_SAMPLING_BYTES else "SYSTEM"
        percent = 90 * SAMPLE_ROWS / count
        clause = _select(f"SELECT FROM t TABLESAMPLE {method} ({percent:.9f}) REPEATABLE (1)")
        clause.from_clause[0].range_table_sample.relation.CopyFrom(tables[at - 1])
        tables[at - 1].CopyFrom(clause.from_clause[0])
        return thinned

    async def _rows(
        self, select: pb.SelectStmt, wanted: Mapping[str, bool], known: Values
    ) -> list[Row] | None:
        targets = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(wanted))
        tree = syntax.parse(f"SELECT {targets}")
        tree.stmts[0].stmt.select_stmt.MergeFrom(select)
        given = dict.fromkeys(parameters_in(tree)) | dict(known)
        inner = replace_parameters(postgast.deparse(tree), literals(given))
        present = " AND ".join(
            f"length(c{at}::text) <= {WIDEST_VALUE}" for at in range(len(wanted))
        )
        columns = ", ".join(
            f"c{at}::text, " + (f"rank() OVER (ORDER BY c{at})" if ranked else "0")
            for at, ranked in enumerate(wanted.values())
        )
        sql = f"SELECT {columns} FROM (SELECT * FROM ({inner}) a WHERE {present} LIMIT {SAMPLE_ROWS}) b"  # noqa: E501
        if sql not in self._read:
            if (rows := await self._run(sql)) is None:
                return None
            self._read[sql] = [
                dict(zip(wanted, map(Cell, row[::2], row[1::2]), strict=True)) for row in rows
            ]
        return self._read[sql]

    async def _run(self, sql: str, *values: object) -> list[tuple[Any, ...]] | None:
        if (left := self.deadline - time.monotonic()) <= 0:
            return None
        try:
            async with self.session.guarded(min(self.seconds, left), **STEADY):
                return await self.session.rows(sql, *values)
        except psycopg.Error:
            if self.session.connection.broken:
                raise
            return None


def _select(sql: str) -> pb.SelectStmt:
    return syntax.parse(sql).stmts[0].stmt.select_stmt


def _tables(items: Sequence[pb.Node], *, nullable: bool = False) -> Iterator[pb.Node]:
    for item in items:
        if item.HasField("range_var"):
            yield item
        elif item.HasField("join_expr"):
            join = item.join_expr
            both = nullable or join.jointype != pb.JOIN_LEFT
            yield from _tables([join.larg, join.rarg] if both else [join.larg], nullable=nullable)


def _without_unknown(rows: pb.SelectStmt, known: Values) -> pb.SelectStmt:
    """A copy in which each condition that needs an unknown value is true."""
    select = pb.SelectStmt()
    select.CopyFrom(rows)
    true = _select("SELECT WHERE true").where_clause
    conditions = [join.quals for join in postgast.find_nodes(select, pb.JoinExpr)]
    for condition in (select.where_clause, *conditions):
        for term in list(operands(condition, pb.AND_EXPR)):
            if not known.keys() >= set(parameters_in(term)):
                term.CopyFrom(true)
    return select

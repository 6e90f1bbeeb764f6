"""From the statements that a server recorded to the queries to advise on, and all its writes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from recipes.postgres.advisor.advice import Traffic
from recipes.postgres.plans.units import counted, duration
from recipes.postgres.sql import syntax
from recipes.postgres.sql.workload import Query, describe
from recipes.postgres.sql.writes import writes_of

_START = re.compile(
    r"(?:[\s(]|--[^\n]*+|/\*.*?\*/)*+(select|with|table|insert|update|delete|merge|copy)\b",
    re.IGNORECASE | re.DOTALL,
)
_OWN = re.compile(r"\bopsconsole_|\bTABLESAMPLE \w+ ?\(\S+\) REPEATABLE|\bc0::text, ")


@dataclass(frozen=True)
class Recorded:
    sql: str
    calls: int
    total_ms: float | None
    rows: int | None = None
    queryid: int | None = None
    values: tuple[str | None, ...] = ()


class Workload(NamedTuple):
    queries: list[Query]
    traffic: Traffic


def workload_of(statements: Iterable[Recorded], count: int, source: str) -> Workload:
    """The `count` costliest that read a table. Every insert and update counts as a write."""
    ranked = sorted(statements, key=lambda each: (-(each.total_ms or 0), -each.calls, each.sql))
    starts = [(each, _START.match(each.sql)) for each in ranked if not _OWN.search(each.sql)]
    verbs = [(each, start[1].lower()) for each, start in starts if start]
    reading = [each for each, verb in verbs if verb != "copy" and _reads_a_table(each.sql)]
    writes = [
        write
        for each, verb in verbs
        if verb not in ("select", "table")
        for write in writes_of(each.sql, each.calls, None if verb == "with" else each.rows)
    ]
    queries = [_query(f"Q{number}", each) for number, each in enumerate(reading[:count], 1)]
    total_ms = sum(each.total_ms or 0 for each in reading)
    return Workload(queries, Traffic(source, len(reading), total_ms, tuple(writes)))


def _query(id: str, recorded: Recorded) -> Query:
    time = "" if recorded.total_ms is None else f", {duration(recorded.total_ms)} in all"
    query = describe(id, recorded.sql, f"{counted(recorded.calls, 'call')}{time}: {recorded.sql}")
    values = recorded.values if len(recorded.values) == query.parameters else ()
    return replace(
        query,
        calls=recorded.calls,
        total_ms=recorded.total_ms,
        queryid=recorded.queryid,
        rows_per_call=None if recorded.rows is None else recorded.rows / max(recorded.calls, 1),
        values=values,
        values_from="log" if values else None,
    )


def _reads_a_table(sql: str) -> bool:
    """Other than the catalog. One that can't be parsed is kept, for the server to judge."""
    import postgast
    from postgast import pg_query_pb2 as pb

    try:
        tree = syntax.parse(sql)
    except syntax.Unreadable:
        return True
    ctes = {each.ctename for each in postgast.find_nodes(tree, pb.CommonTableExpr)}
    tables = [each for each in postgast.find_nodes(tree, pb.RangeVar) if each.relname not in ctes]
    for insert in postgast.find_nodes(tree, pb.InsertStmt):
        if insert.relation in tables:
            tables.remove(insert.relation)
    return bool(tables) and not any(
        each.schemaname in ("pg_catalog", "information_schema")
        or each.relname.startswith(("pg_", "hypopg"))
        for each in tables
    )

"""What an index adds to inserts and updates, timed on temporary copies of some of its table's rows.

The table itself is only read, so no trigger fires, no sequence moves and no writer waits.
"""

import contextlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

import psycopg

from recipes.core.system.files import MB
from recipes.postgres.advisor.advice import WriteCost
from recipes.postgres.advisor.analysis.catalog import Column, Table
from recipes.postgres.advisor.measure.session import STEADY, Session
from recipes.postgres.server.connection import plan_text
from recipes.postgres.sql.expressions import and_terms, references
from recipes.postgres.sql.index import Index, TableName, quote
from recipes.postgres.sql.writes import Write

MAX_ROWS, MAX_BYTES = 3000, 1 * MB  # all three tables must fit in the default temp_buffers
MIN_ROWS = 800
ROUNDS = 10
MAX_UPDATES = 3  # different sets of columns
# Under half, so that each row has room for a HOT update, as it has where old versions get pruned.
FILLFACTOR = 45
ROWS, WITHOUT, WITH = (f"pg_temp.opsconsole_{name}" for name in ("rows", "without", "with"))
NUMBER = "opsconsole_n"


@dataclass(frozen=True)
class _Timing:
    """Milliseconds for one row."""

    without: float
    added: float
    loses_hot: bool = False


def columns_of(index: Index) -> list[str]:
    """An update of any of these can't be HOT."""
    tested = [name for text in index.where for t in and_terms(text) for _, name in references(t)]
    keyed = [column for key in index.keys for column in key.columns]
    return list(dict.fromkeys([*keyed, *index.include, *tested]))


def writes_to(table: Table, writes: Iterable[Write]) -> list[Write]:
    name = table.name
    return [w for w in writes if w.table == name.name and w.schema in ("", name.schema) and w.rows]


async def write_cost(
    session: Session, table: Table, index: Index, writes: Sequence[Write], *, quick: bool = False
) -> WriteCost:
    """It times the workload's updates or, if there are none, one of a column of the index."""
    unique = {name for each in table.existing if each.unique for name in columns_of(each.index)}
    settable = table.columns.keys() - unique
    updated: Counter[tuple[str, ...]] = Counter()
    for write in writes:
        if columns := tuple(sorted(settable & (write.columns or set()))):
            updated[columns] += round(write.rows)
    updates = dict(updated.most_common(MAX_UPDATES))
    assumed = ""
    if not updates:
        indexed = {name for each in table.existing for name in columns_of(each.index)}
        own = sorted(filter(settable.__contains__, columns_of(index)), key=indexed.__contains__)
        if own:
            assumed, updates = own[0], {(own[0],): 0}
    async with session.guarded(**STEADY):
        fitting = min(MAX_ROWS, int(MAX_BYTES * table.rows / max(table.size_bytes, 1)))
        count = MIN_ROWS if quick else max(MIN_ROWS, fitting)
        batch, loaded = await _make_tables(session, table, index, count)
        insert = await _time_inserts(session, index, batch, loaded)
        timings = [
            await _time_updates(session, index, [table.columns[c] for c in columns], batch, turn)
            for turn, columns in enumerate(updates)
        ]
    weights = [(rows or 1) / (sum(updates.values()) or 1) for rows in updates.values()]
    without = sum(each.without * weight for each, weight in zip(timings, weights, strict=True))
    added = sum(each.added * weight for each, weight in zip(timings, weights, strict=True))
    inserted = sum(write.rows for write in writes if write.columns is None)
    lost = [columns for columns, each in zip(updates, timings, strict=True) if each.loses_hot]
    return WriteCost(
        percent=100 * (insert.added + added) / (insert.without + without),
        insert_percent=100 * insert.added / insert.without,
        update_percent=100 * added / without if timings else None,
        loses_hot=tuple(name for name in columns_of(index) if any(name in each for each in lost)),
        workload_ms=inserted * insert.added + updated.total() * added if writes else None,
        assumed_update=assumed,
    )


async def _make_tables(session: Session, table: Table, index: Index, count: int) -> tuple[int, int]:
    """Both get the table's indexes. Return the size of a batch, and the rows that each holds."""
    execute = session.connection.execute
    made = await execute(
        f"CREATE TABLE {ROWS} AS SELECT *, row_number() OVER () AS {NUMBER}"
        f" FROM (SELECT * FROM {table.name} LIMIT {count}) AS some_rows"
    )
    batch = max(1, made.rowcount // (ROUNDS * (MAX_UPDATES + 1)))
    loaded = max(0, made.rowcount - ROUNDS * batch)
    scratch = replace(index, table=TableName(*WITH.split(".")))
    for name in (WITHOUT, WITH):
        for including in ("INCLUDING INDEXES", ""):  # an invalid unique index may refuse the rows
            with contextlib.suppress(psycopg.IntegrityError):
                async with session.connection.transaction():
                    await execute(
                        f"CREATE TABLE {name} (LIKE {table.name} {including}, {NUMBER} bigint)"
                        f" WITH (fillfactor = {FILLFACTOR})"
                    )
                    if name == WITH:  # first, so that its pages fill as they do in use
                        await execute(scratch.create("opsconsole_index"), binary=True)
                    await execute(
                        f"INSERT INTO {name} SELECT * FROM {ROWS} WHERE {NUMBER} <= {loaded}"
                    )
                break
    return batch, loaded


async def _time_inserts(session: Session, index: Index, batch: int, loaded: int) -> _Timing:
    statements = [
        f"INSERT INTO {{table}} SELECT * FROM {ROWS}"
        f" WHERE {NUMBER} BETWEEN {first + 1} AND {first + batch}"
        for first in range(loaded, loaded + ROUNDS * batch, batch)
    ]
    return await _time(session, index, statements, batch)


async def _time_updates(
    session: Session, index: Index, columns: list[Column], batch: int, turn: int
) -> _Timing:
    changes = ", ".join(f"{quote(each.name)} = {_changed(each)}" for each in columns)
    statements = [
        f"UPDATE {{table}} AS own SET {changes} FROM {ROWS} AS next"
        f" WHERE next.{NUMBER} = own.{NUMBER} + 1"
        f" AND own.{NUMBER} BETWEEN {first + 1} AND {first + batch}"
        f" AND next.{NUMBER} BETWEEN {first + 2} AND {first + batch + 1}"
        for first in range(turn * ROUNDS * batch, (turn + 1) * ROUNDS * batch, batch)
    ]
    before = await _updates_not_hot(session)
    timing = await _time(session, index, statements, batch)
    after = await _updates_not_hot(session)
    without, with_index = (now - then for now, then in zip(after, before, strict=True))
    # A HOT update touches no index, so any difference between two of them is noise.
    return _Timing(timing.without, timing.added if with_index else 0, with_index > without)


def _changed(column: Column) -> str:
    """Another value for the column: an update that changes nothing stays HOT."""
    name = quote(column.name)
    if column.type == "bool":
        return f"own.{name} IS NOT TRUE"
    if column.type in ("date", "timestamp", "timestamptz"):
        return f"coalesce(own.{name}, now()) + interval '1 day'"
    if column.type in ("int2", "int4", "int8"):
        return f"coalesce(own.{name}, 0) # 1"
    ends = [
        f"(SELECT {name} FROM {ROWS} r ORDER BY r.{name}::text {by} LIMIT 1)" for by in ("", "DESC")
    ]
    differing = " ".join(
        f"WHEN {value}::text IS DISTINCT FROM own.{name}::text THEN {value}"
        for value in (f"next.{name}", ends[0])
    )
    return f"CASE {differing} ELSE {ends[1]} END"


async def _updates_not_hot(session: Session) -> list[int]:
    sql = """SELECT pg_stat_get_xact_tuples_updated(t) - pg_stat_get_xact_tuples_hot_updated(t)
        FROM unnest(%s::regclass[]) AS t"""
    return [count for (count,) in await session.rows(sql, [WITHOUT, WITH])]


async def _time(session: Session, index: Index, statements: list[str], rows: int) -> _Timing:
    """The tables take turns to go first. Runs are compared in pairs, as the CPU's speed drifts."""
    runs: dict[str, list[float]] = {WITHOUT: [], WITH: []}
    for statement in statements:
        runs = dict(reversed(runs.items()))  # the second to run finds the rows in the CPU's cache
        for name, times in runs.items():
            ms = await _own_ms(session, statement.replace("{table}", name, 1))
            if name == WITH and index.method == "gin":  # it puts off most of its work
                flush = "SELECT gin_clean_pending_list('pg_temp.opsconsole_index')"
                ms += await _own_ms(session, flush)
            times.append(max(ms, 0.001) / rows)
    added = [slower - ms for slower, ms in zip(runs[WITH], runs[WITHOUT], strict=True)]
    return _Timing(_typical(runs[WITHOUT]), max(0, _typical(added)))


def _typical(rounds: list[float]) -> float:
    """Rounds in which either table went first count equally."""
    return (median(rounds[::2]) + median(rounds[1::2])) / 2


async def _own_ms(session: Session, sql: str) -> float:
    """The time of the writing, without that of finding the rows."""
    root = json.loads(await plan_text(session.connection, "ANALYZE", sql))[0]["Plan"]
    # An InitPlan is listed under the root, but its time is part of the outer plan's.
    outer = [each for each in root.get("Plans", []) if each["Parent Relationship"] != "InitPlan"]
    return float(root["Actual Total Time"] - sum(each["Actual Total Time"] for each in outer))

"""Asking the server for the types of a statement's parameters."""

import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import psycopg

from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.sql.parameters import parameter_tokens, replace_parameters

UNRESOLVED = ("42P18", "42725", "42883", "42P08", "42804")
MAX_ATTEMPTS = 150
NEAREST = 4
_TRIED = ("integer", "text", "interval", "timestamptz", "boolean", "uuid")
_TYPES = """SELECT format_type(t.oid, -1), t.typcategory
    FROM pg_catalog.pg_prepared_statements, unnest(parameter_types) WITH ORDINALITY AS p (type, n)
    JOIN pg_catalog.pg_type t ON t.oid = p.type WHERE name = %s ORDER BY n"""
_names = (f"opsconsole_types_{number}" for number in itertools.count())


class Type(NamedTuple):
    name: str
    category: str  # pg_type.typcategory


@dataclass(frozen=True)
class Typed:
    sql: str  # with a cast on each parameter whose type the server could not infer
    types: Mapping[int, Type]


class _Failure(NamedTuple):
    code: str | None
    message: str
    position: int


async def typed(
    session: Session, sql: str, count: int, compared: Collection[int], fixed: Mapping[int, str]
) -> Typed | None:
    """pg_stat_statements drops the types of constants, so some have to be found by trial.

    `compared` take their types from columns. `fixed` are replaced by the given SQL.
    """
    probe = replace_parameters(sql, fixed)
    places = {number: start for number, start, _ in reversed(parameter_tokens(probe))}
    unused = {number: "text" for number in range(1, count + 1) if number not in places}
    attempts = itertools.count()

    async def resolve(declared: dict[int, str], before: _Failure | None) -> Typed | None:
        if next(attempts) > MAX_ATTEMPTS:
            return None
        result = await _prepare(session, probe, count, unused | declared)
        if not isinstance(result, _Failure):
            casts = {number: f"${number}::{name}" for number, name in declared.items()}
            return Typed(replace_parameters(sql, casts), result)
        if result == before or result.code not in UNRESOLVED:
            return None
        suspects = [int(number) for number in re.findall(r"\$(\d+)", result.message)] or sorted(
            places.keys() - {*compared, *declared},
            key=lambda n: (places[n] < result.position - 8, abs(places[n] - result.position)),
        )
        for number in (each for each in suspects[:NEAREST] if each not in declared):
            is_offset = re.search(r"[a-z)]\s*[-+]\s*$", probe[: places.get(number, 0)][-9:], re.I)
            for name in dict.fromkeys(("interval", *_TRIED) if is_offset else _TRIED):
                if found := await resolve(declared | {number: name}, result):
                    return found
        return None

    return await resolve({}, None)


async def _prepare(
    session: Session, sql: str, count: int, declared: Mapping[int, str]
) -> dict[int, Type] | _Failure:
    name = next(_names)
    types = ", ".join(declared.get(number, "unknown") for number in range(1, count + 1))
    start = f"PREPARE {name} ({types}) AS "
    try:
        async with session.guarded():
            await session.connection.execute(start + sql, binary=True)
            rows = await session.rows(_TYPES, name)
            await session.connection.execute(f"DEALLOCATE {name}")
    except psycopg.Error as error:
        if session.connection.broken:
            raise
        position = int(error.diag.statement_position or 0) - len(start)
        return _Failure(error.sqlstate, error.diag.message_primary or "", max(position, 0))
    return {number: Type(*row) for number, row in enumerate(rows, 1)}

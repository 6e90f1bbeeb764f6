"""Finding the objects that a workload needs, and their definitions.

They are read from the catalog, as pg_dump would refuse a server newer than itself, would need
the right to read every table, and would leave its settings behind in a pooler.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recipes.postgres.advisor.copy.mentions import Mentions, Reference, Words
from recipes.postgres.advisor.copy.model import Column, Database, Definition, Join, Schema, Table
from recipes.postgres.advisor.copy.source import TEXT_FORMATS, fetch
from recipes.postgres.advisor.measure.session import Session, workload_path
from recipes.postgres.sql.index import quote
from recipes.postgres.sql.workload import Query

PG_CLASS, PG_TYPE = 1259, 1247  # the oids of these catalogs, on every server
CATALOG_S = 300

Address = tuple[int, int]  # the oid of a catalog, and of a row in it


class Named(NamedTuple):
    catalog: int
    oid: int
    schema: str
    name: str | None
    is_relation: bool


@dataclass
class _Statement:
    mentions: Mentions
    relations: list[tuple[str, int]]  # the alias and the oid of each


async def read_schema(session: Session, queries: Sequence[Query]) -> Schema:
    connection = session.connection
    database = Database(*(await fetch(connection, "database"))[0])
    statements = [await _resolve(session, query.sql, workload_path([query])) for query in queries]
    async with session.guarded(CATALOG_S, search_path="pg_catalog", jit="off", **TEXT_FORMATS):
        path = {*database.search_path, *(name for query in queries for name in query.search_path)}
        needed = await _needed(session, queries, statements, path)
        relations = [oid for catalog, oid in needed if catalog == PG_CLASS]
        found = await _tables(session, relations)
        tables, notes = _readable(found, session.server.role)
        left_out = {(PG_CLASS, oid) for oid in found.keys() - tables.keys()}
        before = await fetch(connection, "before_rows", *_arrays(needed - left_out))
        types = [oid for catalog, oid in needed if catalog == PG_TYPE]
        after = await fetch(connection, "after_rows", list(tables), types)
        joins = [
            Join(tables[tables[child].root], tuple(columns), tables[tables[parent].root], (*key,))
            for child, columns, parent, key in await fetch(connection, "foreign_keys", list(tables))
        ]
        views = "SELECT pg_get_viewdef(oid) FROM pg_class WHERE relkind = 'v' AND oid = ANY(%s)"
        for (sql,) in await session.rows(views, relations):
            statements.append(await _resolve(session, sql, {}))
    joins += [join for statement in statements for join in _joins_in(statement, tables)]
    return Schema(
        database,
        list(tables.values()),
        [Definition(*row) for row in before],
        [Definition(*row) for row in after],
        list(dict.fromkeys(joins)),
        notes,
    )


async def _resolve(session: Session, sql: str, path: dict[str, str]) -> _Statement:
    """Look a statement's tables up as the server would. One in a closed schema is left out."""
    mentions, relations = Mentions(sql), []
    for alias, name in dict.fromkeys(mentions.tables):
        with session.ignoring_errors():
            async with session.guarded(**path):
                ((oid,),) = await session.rows("SELECT pg_catalog.to_regclass(%s)::oid", name)
                if oid:
                    relations.append((alias, oid))
                if oid and name in mentions.deleted_from:  # the delete reads these too
                    referring = "SELECT conrelid FROM pg_catalog.pg_constraint WHERE confrelid = %s"
                    relations += [("", each) for (each,) in await session.rows(referring, oid)]
    return _Statement(mentions, relations)


async def _needed(
    session: Session, queries: Sequence[Query], statements: Sequence[_Statement], path: set[str]
) -> set[Address]:
    named = [Named(*row) for row in await fetch(session.connection, "named")]

    def mentioned(text: str, *, relations: bool) -> set[Address]:
        words = Words(text)
        return {
            (each.catalog, each.oid)
            for each in named
            if each.name is None
            or (
                each.name in words
                and (each.schema in path or each.schema == "pg_catalog" or each.schema in words)
                and (relations or not each.is_relation)
            )
        }

    pairs = zip(queries, statements, strict=True)
    unparsed = [query.sql for query, statement in pairs if not statement.mentions.parsed]
    wanted = {(PG_CLASS, oid) for statement in statements for _, oid in statement.relations}
    wanted |= mentioned("\n".join(query.sql for query in queries), relations=False)
    wanted |= mentioned("\n".join(unparsed), relations=True)
    while True:
        rows = await fetch(session.connection, "needed", *_arrays(wanted))
        bodies = "\n".join(f"{body} {settings or ''}" for *_, body, settings in rows if body)
        if (used := mentioned(bodies, relations=True)) <= wanted:
            return {(catalog, oid) for catalog, oid, *_ in rows}
        wanted |= used


def _arrays(addresses: set[Address]) -> tuple[list[int], list[int]]:
    return [catalog for catalog, _ in addresses], [oid for _, oid in addresses]


async def _tables(session: Session, relations: list[int]) -> dict[int, Table]:
    return {
        fields["oid"]: Table(**fields | {"columns": [Column(**each) for each in fields["columns"]]})
        for (fields,) in await fetch(session.connection, "tables", relations)
    }


def _readable(tables: dict[int, Table], role: str) -> tuple[dict[int, Table], list[str]]:
    """The tables that can be copied, and a note on each one that can't be copied as it is."""
    notes, left_out = [], set()
    for table in (table for table in tables.values() if table.root == table.oid):
        if table.kind == "f":
            left_out.add(table.oid)
            notes.append(f"{table.name} is a foreign table, and is not copied.")
        elif not table.readable:
            left_out.add(table.oid)
            notes.append(f"The role {role} may not read {table.name}, so it is not copied.")
        elif table.rows_hidden:
            notes.append(
                f"{table.name} has row security: the copy has only the rows that {role} may see, "
                "and no policies. A role with BYPASSRLS sees them all."
            )
        elif table.has_policies:
            notes.append(
                f"The copy of {table.name} has no row security. "
                "Write a policy's condition into the queries to have it indexed."
            )
    return {oid: table for oid, table in tables.items() if table.root not in left_out}, notes


def _joins_in(statement: _Statement, tables: dict[int, Table]) -> Iterator[Join]:
    """Many schemas declare no foreign keys. An equality with a unique column stands for one."""

    def columns(reference: Reference) -> Iterator[tuple[Table, Column]]:
        qualifier, name = reference[0], quote(reference[1])
        for alias, oid in statement.relations:
            if alias and qualifier in (None, alias) and oid in tables:
                table = tables[tables[oid].root]
                yield from ((table, column) for column in table.columns if column.name == name)

    for left, right in statement.mentions.equalities():
        for pair in itertools.product(columns(left), columns(right)):
            for (child, column), (parent, key) in (pair, pair[::-1]):
                is_key = key.name in parent.unique_columns and key is not column
                if is_key and column.compares_with(key):
                    yield Join(child, (column.name,), parent, (key.name,))

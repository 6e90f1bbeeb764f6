"""Finds the indexes that hold a guessed value, such as a JSON key, and so may go unused."""

from collections.abc import Iterable

import postgast
from postgast import pg_query_pb2 as pb

from recipes.core.system.text import shortened
from recipes.postgres.advisor.values.comparisons import parameters_in
from recipes.postgres.sql import syntax
from recipes.postgres.sql.expressions import and_terms, constants
from recipes.postgres.sql.index import Index
from recipes.postgres.sql.workload import Query


def guess_warning(index: Index, users: Iterable[Query]) -> str:
    """Postgres uses an index on an expression only for a query with the very same constants."""
    expressions = [*(key.sql for key in index.keys if not key.is_column), *index.where]
    held = {value for sql in expressions for term in and_terms(sql) for value in constants(term)}
    for query in users if held else ():
        for number in _guessed(query):
            if (value := query.values[number - 1]) and value in held:
                return (
                    f"'{shortened(value, 40)}' is a guess for ${number} of {query.id}. With "
                    "another value there, this index goes unused and saves nothing. "
                    f"Give the real values with --values {query.id}=…"
                )
    return ""


def _guessed(query: Query) -> list[int]:
    """No index holds a LIMIT or an OFFSET, though it may hold an equal number."""
    if not query.guessed:
        return []
    paging = {
        number
        for select in postgast.find_nodes(syntax.parse(query.sql), pb.SelectStmt)
        for clause in (select.limit_count, select.limit_offset)
        for number in parameters_in(clause)
    }
    return [number for number in query.guessed if number not in paging]

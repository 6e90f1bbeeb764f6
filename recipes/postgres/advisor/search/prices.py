"""The benefit that an index must bring, in the units of selection.benefit."""

import math
from collections.abc import Iterable, Mapping, Sequence

from recipes.postgres.advisor.analysis.catalog import Table
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.sql.index import Index

ANY_INDEX = 0.05
EACH_DOUBLING = 0.01  # of its size, from SMALL_BYTES on
SMALL_BYTES = 32 * 1024
A_TABLES_SIZE = 0.3
A_COPY = 0.3  # of every column, for a SELECT *: each update would have to touch it
A_NAMED_VALUE = 0.12  # the same index with that column as a key serves every value


def prices_of(
    indexes: Iterable[Index], sizes: Mapping[Index, int], states: Sequence[QueryState]
) -> dict[Index, float]:
    accesses = [access for state in states for access in state.accesses]
    filters = (each for access in accesses for each in access.filters)
    named = {each.sql for each in filters if each.names_a_value or not each.fixed}
    tables = {access.table.name: access.table for access in accesses}
    return {
        index: ANY_INDEX
        + EACH_DOUBLING * math.log2(1 + sizes[index] / SMALL_BYTES)
        + A_TABLES_SIZE * sizes[index] / max(tables[index.table].size_bytes, 1)
        + (A_COPY if _is_a_copy(index, tables[index.table]) else 0)
        + (A_NAMED_VALUE if named.intersection(index.where) else 0)
        for index in indexes
    }


def _is_a_copy(index: Index, table: Table) -> bool:
    return len(index.include) > 1 and not index.where and index.stored >= table.columns.keys()

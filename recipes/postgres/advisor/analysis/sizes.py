"""An index's size, from the table's statistics."""

import math

from recipes.postgres.advisor.analysis.catalog import Column, Table
from recipes.postgres.sql.index import Index, Key

PAGE = 8192
USABLE_SHARE = 0.89  # of a page, after the fill factor and the page's own header
ENTRY_HEADER, LINE_POINTER, ROW_POINTER = 8, 4, 6
MAX_ROW_POINTERS = 130  # that share one entry, in a fresh build
WIDEST_EXPRESSION = 24
# A b-tree stores equal values of these once for each row, as they can be equal yet not the same.
NOT_DEDUPLICATED = {"numeric", "float4", "float8", "jsonb", "interval"}
CONTAINERS = {"A", "C", "R"}  # the type categories of arrays, composites and ranges


def is_deduplicated(column: Column) -> bool:
    return column.type not in NOT_DEDUPLICATED and column.category not in CONTAINERS


def estimated_bytes(index: Index, table: Table, share: float) -> int:
    """`share` is of the table's rows: those that meet the index's predicate."""
    if index.method == "brin":
        return 3 * PAGE + table.size_bytes // 50_000
    rows = table.rows * share
    width = sum(_width(key, table) for key in index.keys)
    width += sum(table.columns[name].width for name in index.include)
    entry = 8 * math.ceil((ENTRY_HEADER + width) / 8) + LINE_POINTER
    total = rows * entry
    columns = [table.columns[key.columns[0]] for key in index.keys]
    if not index.include and all(map(is_deduplicated, columns)):
        values = math.prod((each.distinct or table.rows) + 1 for each in columns)
        entries = max(values * -math.expm1(-rows / values), rows / MAX_ROW_POINTERS)
        total = min(total, entries * entry + rows * ROW_POINTER)
    return PAGE * (1 + math.ceil(total / USABLE_SHARE / PAGE))


def _width(key: Key, table: Table) -> int:
    width = sum(table.columns[name].width for name in key.columns)
    return width if key.is_column else min(width, WIDEST_EXPRESSION)

"""The indexes that could serve one access to a table, and those that several could share."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.analysis.catalog import MIN_TABLE_BYTES, Table
from recipes.postgres.advisor.analysis.conditions import FEW_VALUES, Condition
from recipes.postgres.advisor.analysis.sizes import is_deduplicated
from recipes.postgres.sql.index import Index, Key, TableName, leads, quote

MAX_KEYS = 5
MAX_INCLUDED = 8
WIDEST_ENTRY = 160  # bytes; a b-tree refuses rows above 2,700, and averages hide the long ones
WIDEST_INCLUDED = 64
LARGE_TYPES = {"json", "jsonb", "xml", "bytea", "tsvector"}
# A b-tree stores equal entries of these once, unless it has an INCLUDE list.
KEY_TYPES = {"bool", "int2", "int4", "int8", "date", "text", "varchar", "bpchar", "uuid"}
MAX_KEY_SELECTIVITY = 0.7  # the largest share of rows that a condition may keep
MAX_PREDICATE_SELECTIVITY = 0.8
MIN_BRIN_CORRELATION = 0.95
RARE = 0.3


def for_access(access: Access) -> list[Index]:
    found: list[Index] = []
    for where in _predicates(access):
        filters = [each for each in access.filters if each.sql not in where]
        for keys in _btree_keys(access, filters, partial=bool(where)):
            index = Index(access.table.name, keys, where=where)
            found += [index, _without_nulls(index, access), covering(index, access) or index]
        found += [
            Index(access.table.name, (each.key,), where=where, method=each.kind)
            for each in [*filters, *(each for join in access.joins for each in join)]
            if each.key and each.kind in ("gin", "gist")
        ]
    found += _block_ranges(access)
    return [index for index in dict.fromkeys(found) if not access.table.has(index)]


def _block_ranges(access: Access) -> Iterator[Index]:
    """Where rows were written in the order of a column, BRIN finds a range for almost no size."""
    for key in _keys(access.filters, "range"):
        ordered = abs(access.table.columns[key.columns[0]].correlation) > MIN_BRIN_CORRELATION
        if ordered and key.is_column and not key.opclass:
            yield Index(access.table.name, (key,), method="brin")


def narrower(index: Index) -> list[Index]:
    """Without its payload, and without its last keys: a b-tree stores equal entries only once."""
    counts = dict.fromkeys([min(2, len(index.keys)), len(index.keys), len(index.keys) - 1])
    return [replace(index, keys=index.keys[:count], include=()) for count in counts if count]


def restricted(index: Index, access: Access) -> list[Index]:
    """Forms that this access can use, and a query that lacks its other conditions cannot."""
    if index.method != "btree":
        return []
    table, bare = access.table, replace(index, include=())
    cutoffs: dict[Key | None, set[str]] = defaultdict(set)
    for each in access.filters:
        if each.is_cutoff and each.sql and each.selectivity < RARE:
            cutoffs[each.key].add(each.sql)
    found = [
        replace(bare, keys=keys, where=tuple(sorted({*index.where, *bounds})))
        for bounded, bounds in cutoffs.items()
        if (keys := tuple(key for key in bare.keys if key != bounded))
    ]
    lookups = (key for join in access.joins for key in _keys(join, "equal", most=1))
    firsts = _keys(access.filters, "equal")
    firsts += [key for key in lookups if table.distinct(key) <= FEW_VALUES]
    found += [
        replace(bare, keys=(first, *(key for key in bare.keys if key != first))[:MAX_KEYS])
        for first in firsts
        if first != bare.keys[0]
    ]
    found += [covering(each, access) or each for each in found if each.where]
    return [each for each in dict.fromkeys(found) if not table.has(each)]


def covering(index: Index, access: Access) -> Index | None:
    """The index with the columns that allow this access an index-only scan."""
    needs = access.needs(index.where)
    return None if needs is None or index.method != "btree" else _widen(index, needs, access.table)


def covering_existing(name: str, access: Access) -> Index | None:
    """The keys of an index that the table has, and after them all that this access needs."""
    table = access.table
    existing = next((each.index for each in table.existing if each.name == name), None)
    if table.size_bytes < MIN_TABLE_BYTES:
        return None
    if not existing or existing.where or existing.method != "btree":
        return None
    keys = tuple(itertools.takewhile(lambda k: access.searched >= {*k.columns}, existing.keys))
    wider = covering(Index(table.name, keys), access) if keys else None
    if wider and wider.include:
        # With one more key, it isn't taken for a duplicate, and can test that column by itself.
        tested = [name for name in wider.include if name in access.searched]
        typed = [name for name in wider.include if table.columns[name].type in KEY_TYPES]
        for column in (tested + typed)[:1]:
            rest = tuple(name for name in wider.include if name != column)
            wider = replace(wider, keys=(*keys, Key(quote(column), (column,))), include=rest)
    repeats = wider and any(wider.repeats(each.index) for each in table.existing)
    return None if repeats else wider


def shared(indexes: Iterable[Index], tables: Iterable[Table]) -> list[Index]:
    """Where one's keys lead another's, a single index can do the work of both, or of all."""
    by_name = {table.name: table for table in tables}
    groups: dict[object, list[Index]] = defaultdict(list)
    for index in indexes:
        if index.method == "btree":
            groups[index.table, index.where, index.keys[0]].append(index)
    found: list[Index | None] = []
    for group in groups.values():
        table = by_name[group[0].table]
        for longer in group[:8]:
            whole = longer
            for other in group[:8]:
                if other is not longer and leads(other.keys[:1], longer.keys):
                    found.append(_widen(longer, other.stored, table))
                    whole = _widen(whole, other.stored, table) or whole
            found.append(whole)
    return list(dict.fromkeys(filter(None, found)))


def reordered(indexes: Sequence[Index], tables: Mapping[TableName, Table]) -> list[Index]:
    """Where two start with the same keys in another order, one index may serve both."""
    found = []
    for one, other in itertools.permutations(indexes, 2):
        if (one.table, one.where, one.method, other.method) == (
            other.table, other.where, "btree", "btree",
        ):  # fmt: skip
            for count in range(2, min(len(one.keys), len(other.keys)) + 1):
                start = one.keys[:count]
                if start != other.keys[:count] and set(start) == set(other.keys[:count]):
                    merged = replace(other, keys=start + other.keys[count:])
                    found.append(_widen(merged, one.stored, tables[one.table]) or merged)
    return found


def _widen(index: Index, columns: set[str], table: Table) -> Index | None:
    keyed = replace(index, include=()).stored
    wanted = (columns | set(index.include)) - keyed
    extra = [column for column in table.columns.values() if column.name in wanted]
    width = sum(table.columns[name].width for name in wanted | keyed if name in table.columns)
    if len(extra) != len(wanted) or len(extra) > MAX_INCLUDED or width > WIDEST_ENTRY:
        return None
    if any(column.width > WIDEST_INCLUDED or column.type in LARGE_TYPES for column in extra):
        return None
    keys = (*index.keys, *(Key(quote(each.name), (each.name,)) for each in extra))
    repetitive = math.prod(map(table.distinct, keys)) < table.rows / 2
    sortable = all(column.type in KEY_TYPES for column in extra)
    if repetitive and sortable and all(is_deduplicated(table.columns[k.columns[0]]) for k in keys):
        return replace(index, keys=keys, include=())
    # As a key it is no larger, and the subquery runs once for each search, not for each row.
    compared = [each.name for each in extra if (index.keys[0], each.name) in table.subquery_tests]
    return replace(
        index,
        keys=(*index.keys, *(Key(quote(name), (name,)) for name in compared)),
        include=tuple(each.name for each in extra if each.name not in compared),
    )


def _predicates(access: Access) -> list[tuple[str, ...]]:
    """Predicates to try: none, those without a value, all fixed ones, and each rare one."""
    found: list[tuple[str, ...]] = [()]
    fixed = [each for each in access.filters if each.fixed and each.selectivity < 0.98]
    for group in ([each for each in fixed if not each.names_a_value], fixed):
        share = math.prod(each.selectivity for each in group)
        if share < MAX_PREDICATE_SELECTIVITY or (group and len(group) == len(access.filters) - 1):
            found.append(tuple(sorted({each.sql for each in group if each.sql})))
    found += [(each.sql,) for each in fixed if each.sql and each.selectivity < RARE]
    return list(dict.fromkeys(found))


def _without_nulls(index: Index, access: Access) -> Index:
    """A search by = never wants the nulls, which may be most of the column."""
    first = index.keys[0]
    conditions = access.conditions
    sought = any(each.key == first and each.kind == "equal" for each in conditions)
    if index.where or not (sought and first.is_column):
        return index
    mostly_null = access.table.columns[first.columns[0]].null_fraction > 0.5
    return replace(index, where=(f"{first.sql} IS NOT NULL",)) if mostly_null else index


def _keys(conditions: list[Condition], kind: str, most: float = MAX_KEY_SELECTIVITY) -> list[Key]:
    """The most selective first."""
    shares: dict[Key, float] = {}
    for each in conditions:
        if each.key and each.kind == kind:
            shares[each.key] = min(each.selectivity, shares.get(each.key, 1))
    return sorted((key for key in shares if shares[key] <= most), key=shares.__getitem__)


def _btree_keys(
    access: Access, filters: list[Condition], partial: bool
) -> Iterator[tuple[Key, ...]]:
    """Equalities first, and then either a range or the wanted order."""
    equal = _keys(filters, "equal")
    lists = _keys(filters, "list")
    ranges = _keys(filters, "range", most=1)
    shapes = [equal[:1], equal, equal + lists, lists[:1]]
    shapes += [[*equal, *lists, key] for key in ranges[:2]] + [[*equal, key] for key in ranges[:2]]
    shapes += [[key] for key in ranges[:1] + equal[1:3]]
    # Keys after a range don't narrow the search, but they do save heap fetches.
    filter_keys = equal + lists + _keys(filters, "range")[:3]
    shapes += [filter_keys, *([key, *filter_keys] for key in ranges[1:2])]
    if len(equal) > 1:
        shapes.append([*reversed(equal), *ranges[:1]])
    for order in access.orders:
        wanted = [key for key in order.keys if key.ascending not in equal]
        if all(key.descending and key.nulls_first for key in wanted):
            wanted = [key.backwards for key in wanted]  # a b-tree reads either way
        shapes += [equal + wanted, equal[:1] + wanted]
    joined = [_keys(join, "equal", most=1) for join in access.joins]
    for join, keys in zip(access.joins, joined, strict=True):
        if keys := keys + _keys(join, "list", most=1):
            after = _keys(join, "range", most=1) or ranges
            shapes += [keys, keys[:1], keys + equal + after[:1], keys + filter_keys, equal + keys]
        else:
            shapes.append(equal + _keys(join, "range", most=1)[:1])
    if not any(shapes) and (needs := access.needs([each.sql or "" for each in access.filters])):
        # Nothing to search by: a narrow copy of the columns may still be quicker to read.
        shapes.append([Key(quote(name), (name,)) for name in sorted(needs)[:1]])
    if partial and not any(shapes):
        shapes.append([each.key for each in access.filters if each.key and each.fixed][:1])
    for shape in shapes:
        once = {key.sql: key for key in reversed(shape)}
        keys = [once[sql] for sql in dict.fromkeys(key.sql for key in shape)][:MAX_KEYS]
        plain = [access.table.columns[key.columns[0]] for key in keys if key.is_column]
        sortable = all(column.type not in ("json", "xml") for column in plain)
        if keys and sortable and sum(column.width for column in plain) <= 4 * WIDEST_ENTRY:
            yield tuple(keys)

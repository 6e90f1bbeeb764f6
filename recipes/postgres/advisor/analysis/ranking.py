"""Which candidates deserve a trial, and in what order. These guesses never reach the advice."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from recipes.postgres.advisor.analysis import candidates
from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.analysis.catalog import Table
from recipes.postgres.advisor.analysis.conditions import Condition
from recipes.postgres.sql.index import Index, leads

# Milliseconds, with the data in memory.
DESCENT = 0.003
TABLE_ROW = 0.001
INDEX_ROW = 0.00012
TABLE_PAGE = 0.002
SORTED_ROW = 0.0002
ROUND_TRIP = 0.15

SMALLEST_TABLE = 16 * 8192
LEAST_PROMISE = 0.06
MAX_TRIALS = 200
BRIN_PAGES = 128

# How an index is entered: by the filters, in the wanted order, or from a join's other tables.
Way = Literal["filter", "order"] | frozenset[str]


@dataclass(frozen=True)
class Demand:
    """A query's accesses, and its whole time."""

    accesses: Sequence[Access]
    ms: float


@dataclass(frozen=True)
class Prospect:
    index: Index
    size_bytes: float
    serves: dict[Access, float]  # the guessed time of each access with it
    ways: dict[Access, Way]


def rank(
    demands: Sequence[Demand],
    budget_bytes: int,
    wanted: Callable[[Index], bool] = lambda index: True,
    others: Iterable[Access] = (),
) -> list[Prospect]:
    """The most promising first. One that resembles an earlier one has little promise left.

    `others` are accesses that ask for nothing, but that an index may serve as well.
    """
    accesses = [each for demand in demands for each in demand.accesses]
    accesses = [each for each in accesses if each.table.size_bytes >= SMALLEST_TABLE]
    prospects = [each for each in _prospects(accesses, budget_bytes) if wanted(each.index)]
    rest = _rest(demands, prospects)
    promise = {
        prospect.index: {
            access: min(4, math.log((rest[access] + access.ms) / (rest[access] + ms)))
            for access, ms in prospect.serves.items()
            if ms < access.ms
        }
        for prospect in prospects
    }

    def worth(prospect: Prospect) -> float:
        bulk = prospect.size_bytes / max(budget_bytes, 1)
        effort = next(iter(prospect.serves)).table.rows / 2e6
        return sum(promise[prospect.index].values()) / math.sqrt(1 + 4 * bulk + effort)

    worths = {prospect.index: worth(prospect) for prospect in prospects}
    ranked: list[Prospect] = []
    while prospects and len(ranked) < MAX_TRIALS:
        best = max(prospects, key=lambda prospect: worths[prospect.index])
        if worths[best.index] < LEAST_PROMISE:
            break
        ranked.append(best)
        prospects.remove(best)
        for other in prospects:
            if other.index.table != best.index.table:
                continue
            for access in promise[other.index].keys() & promise[best.index].keys():
                slower = (rest[access] + best.serves[access]) / (
                    rest[access] + other.serves[access]
                )
                bested = slower < 1.15 and best.size_bytes < 1.3 * other.size_bytes
                alike = other.index.keys[0] == best.index.keys[0]
                left = (0.2 if alike else 0.45) if bested else 0.8
                same_way = other.ways[access] == best.ways[access]
                promise[other.index][access] *= left if same_way else 0.93
            worths[other.index] = worth(other)
    everyone = list(dict.fromkeys([*accesses, *others]))
    return [prospect(each.index, everyone) for each in ranked]


def beyond_budget(access: Access, budget_bytes: int) -> Index | None:
    """The smallest index that promises much, if even that was too large to be tried."""
    options = (prospect(index, [access]) for index in candidates.for_access(access))
    promising = [each for each in options if each.serves and each.serves[access] < access.ms / 3]
    smallest = min(promising, key=lambda each: each.size_bytes, default=None)
    return smallest.index if smallest and smallest.size_bytes >= 2 * budget_bytes else None


def _prospects(accesses: list[Access], budget_bytes: int) -> list[Prospect]:
    by_table: dict[Table, list[Access]] = defaultdict(list)
    for access in accesses:
        by_table[access.table].append(access)
    found = []
    for table, readers in by_table.items():
        proposed: list[Index] = []
        favourites: list[Index] = []
        for access in sorted(readers, key=lambda each: -each.ms):
            guesses = {each: guess(each, access) for each in candidates.for_access(access)}
            useful = {each: g[0] for each, g in guesses.items() if g and g[0] < access.ms}
            proposed += useful
            firsts = {each.keys[0]: each for each in sorted(useful, key=lambda i: -useful[i])}
            favourites += firsts.values()
        proposed += candidates.shared(dict.fromkeys(favourites), [table])
        found += [prospect(index, readers) for index in dict.fromkeys(proposed)]
    return [each for each in found if each.serves and each.size_bytes < 2 * budget_bytes]


def prospect(index: Index, accesses: Iterable[Access]) -> Prospect:
    guesses = {access: found for access in accesses if (found := guess(index, access))}
    return Prospect(
        index,
        _guess_size(index, next(iter(guesses))) if guesses else 0,
        {access: ms for access, (ms, _) in guesses.items()},
        {access: way for access, (_, way) in guesses.items()},
    )


def _rest(demands: Sequence[Demand], prospects: list[Prospect]) -> dict[Access, float]:
    """For each access, what its query would still cost if every other access had its best."""
    best = {access: access.ms for demand in demands for access in demand.accesses}
    for each in prospects:
        for access, ms in each.serves.items():
            best[access] = min(best[access], ms)
    rest: dict[Access, float] = {}
    for demand in demands:
        by_alias: dict[str, float] = {}
        for access in demand.accesses:
            by_alias[access.alias] = min(best[access], by_alias.get(access.alias, math.inf))
        scans = sum(access.ms for access in demand.accesses if not access.is_arm)
        least = ROUND_TRIP + 0.2 * max(0, demand.ms - scans) + sum(by_alias.values())
        rest |= {access: least - by_alias[access.alias] for access in demand.accesses}
    return rest


def _share(conditions: Iterable[Condition]) -> float:
    """The bounds of a range both carry the selectivity of the whole range."""
    shares = {(each.kind, each.key or each): each.selectivity for each in conditions}
    return max(1e-9, math.prod(shares.values()))


def _guess_size(index: Index, access: Access) -> float:
    table = access.table
    if index.method == "brin":
        return 3 * 8192
    rows = table.rows * _share(each for each in access.filters if each.sql in index.where)
    names = [name for key in index.keys for name in key.columns] + list(index.include)
    width = sum(min(table.columns[name].width, 40) for name in names)
    entries = rows if index.include else min(rows, math.prod(map(table.distinct, index.keys)))
    return 7 * rows + entries * (6 + 9 * math.ceil(width / 8))


def guess(index: Index, access: Access) -> tuple[float, Way] | None:
    """The access's milliseconds with the index. None if the index is of no use to this access."""
    if index.table != access.table.name:
        return None
    given = {each.sql for each in access.filters} | {f"{index.keys[0].sql} IS NOT NULL"}
    if not given.issuperset(index.where):
        return None
    guesses = (_guess_way(index, access, join) for join in [[], *access.joins])
    return min(filter(None, guesses), key=lambda found: found[0], default=None)


def _guess_way(index: Index, access: Access, join: list[Condition]) -> tuple[float, Way] | None:
    table = access.table
    way: Way = join[0].partners if join else "filter"
    if index.method == "brin":
        bounds = [c for c in access.filters if c.key == index.keys[0] and c.kind == "range"]
        pages = table.size_bytes / 8192
        ms = (_share(bounds) + BRIN_PAGES / max(pages, 1)) * (
            pages * TABLE_PAGE + table.rows * INDEX_ROW
        )
        return (access.loops * ms, way) if bounds and not join else None
    applied = [each for each in access.filters if each.sql in index.where]
    kinds = ("equal", "list", "range") if index.method == "btree" else (index.method,)
    pinned = 0  # leading keys held to one value, after which the index is in order
    for position, key in enumerate(index.keys):
        found = [c for c in access.filters + join if c.key == key.ascending and c.kind in kinds]
        applied += found
        pinned += position == pinned and any(each.kind == "equal" for each in found)
        if not any(each.kind in ("equal", "list") for each in found):
            break
    sifted = [c for c in access.filters if c.kind in kinds and c not in applied]
    sifted = [c for c in sifted if any(c.key == key.ascending for key in index.keys)]
    needs = access.needs(index.where)
    covers = needs is not None and index.method == "btree" and needs <= index.stored
    unapplied = _share(each for each in access.filters if each not in applied)
    loops, rows, sort = access.loops, table.rows * _share(applied), 0.0
    if join:
        if not any(each in applied for each in join):
            return None
        wanted = min(table.rows, access.survivors / unapplied)
        loops = max(1, wanted / max(rows, 1))
    else:
        constant = {each.key for each in access.filters if each.kind == "equal"}
        met = [
            order
            for order in access.orders
            if (keys := tuple(key for key in order.keys if key.ascending not in constant))
            and index.method == "btree"
            and leads(keys, index.keys[pinned:])
        ]
        if not (applied or met or covers):
            return None
        for order in met:
            rows = min(rows, (order.limit or math.inf) / unapplied)
            way = "order" if order.limit else way
        sort = SORTED_ROW * rows * unapplied * bool(access.orders and not met)
    fetched = rows * _share(sifted)
    visits = min(fetched * TABLE_ROW, table.size_bytes / 8192 * TABLE_PAGE + fetched * INDEX_ROW)
    visits += (rows - fetched) * INDEX_ROW / 3
    return loops * (DESCENT + sort + (rows * INDEX_ROW if covers else visits)), way

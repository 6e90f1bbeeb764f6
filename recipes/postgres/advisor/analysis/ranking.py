"""Ranking candidates by a rough cost model, to decide which are tried first."""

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
MIN_SCORE = 0.06
MAX_TRIALS = 200
BRIN_PAGES = 128

# How an index is entered: by the filters, in the wanted order, or from a join's other tables.
AccessPath = Literal["filter", "order"] | frozenset[str]


@dataclass(frozen=True)
class QueryCost:
    """A query's accesses, and its whole time."""

    accesses: Sequence[Access]
    ms: float


@dataclass(frozen=True)
class Proposal:
    index: Index
    size_bytes: float
    serves: dict[Access, float]  # the guessed time of each access with it
    paths: dict[Access, AccessPath]


def rank(
    costs: Sequence[QueryCost],
    budget_bytes: int,
    wanted: Callable[[Index], bool] = lambda index: True,
    others: Iterable[Access] = (),
) -> list[Proposal]:
    """The most promising first. One that resembles an earlier one is ranked lower.

    `others` are accesses that get no candidates of their own, but that an index may serve as well.
    """
    accesses = [each for cost in costs for each in cost.accesses]
    accesses = [each for each in accesses if each.table.size_bytes >= SMALLEST_TABLE]
    proposals = [each for each in _proposals(accesses, budget_bytes) if wanted(each.index)]
    rest = _remaining_ms(costs, proposals)
    gains = {
        proposal.index: {
            access: min(4, math.log((rest[access] + access.ms) / (rest[access] + ms)))
            for access, ms in proposal.serves.items()
            if ms < access.ms
        }
        for proposal in proposals
    }

    def score(proposal: Proposal) -> float:
        bulk = proposal.size_bytes / max(budget_bytes, 1)
        effort = next(iter(proposal.serves)).table.rows / 2e6
        return sum(gains[proposal.index].values()) / math.sqrt(1 + 4 * bulk + effort)

    scores = {proposal.index: score(proposal) for proposal in proposals}
    ranked: list[Proposal] = []
    while proposals and len(ranked) < MAX_TRIALS:
        best = max(proposals, key=lambda proposal: scores[proposal.index])
        if scores[best.index] < MIN_SCORE:
            break
        ranked.append(best)
        proposals.remove(best)
        for other in proposals:
            if other.index.table != best.index.table:
                continue
            for access in gains[other.index].keys() & gains[best.index].keys():
                slower = (rest[access] + best.serves[access]) / (
                    rest[access] + other.serves[access]
                )
                dominated = slower < 1.15 and best.size_bytes < 1.3 * other.size_bytes
                alike = other.index.keys[0] == best.index.keys[0]
                left = (0.2 if alike else 0.45) if dominated else 0.8
                same_path = other.paths[access] == best.paths[access]
                gains[other.index][access] *= left if same_path else 0.93
            scores[other.index] = score(other)
    all_accesses = list(dict.fromkeys([*accesses, *others]))
    return [proposal_for(each.index, all_accesses) for each in ranked]


def beyond_budget(access: Access, budget_bytes: int) -> Index | None:
    """The smallest index that should help much, if even that was too large to be tried."""
    options = (proposal_for(index, [access]) for index in candidates.for_access(access))
    promising = [each for each in options if each.serves and each.serves[access] < access.ms / 3]
    smallest = min(promising, key=lambda each: each.size_bytes, default=None)
    return smallest.index if smallest and smallest.size_bytes >= 2 * budget_bytes else None


def _proposals(accesses: list[Access], budget_bytes: int) -> list[Proposal]:
    by_table: dict[Table, list[Access]] = defaultdict(list)
    for access in accesses:
        by_table[access.table].append(access)
    found = []
    for table, readers in by_table.items():
        proposed: list[Index] = []
        best_by_first_key: list[Index] = []
        for access in sorted(readers, key=lambda each: -each.ms):
            guesses = {each: guess(each, access) for each in candidates.for_access(access)}
            useful = {each: g[0] for each, g in guesses.items() if g and g[0] < access.ms}
            proposed += useful
            firsts = {each.keys[0]: each for each in sorted(useful, key=lambda i: -useful[i])}
            best_by_first_key += firsts.values()
        proposed += candidates.shared(dict.fromkeys(best_by_first_key), [table])
        found += [proposal_for(index, readers) for index in dict.fromkeys(proposed)]
    return [each for each in found if each.serves and each.size_bytes < 2 * budget_bytes]


def proposal_for(index: Index, accesses: Iterable[Access]) -> Proposal:
    guesses = {access: found for access in accesses if (found := guess(index, access))}
    return Proposal(
        index,
        _guess_size(index, next(iter(guesses))) if guesses else 0,
        {access: ms for access, (ms, _) in guesses.items()},
        {access: path for access, (_, path) in guesses.items()},
    )


def _remaining_ms(costs: Sequence[QueryCost], proposals: list[Proposal]) -> dict[Access, float]:
    """For each access, what its query would still cost if every other access had its best."""
    best = {access: access.ms for cost in costs for access in cost.accesses}
    for each in proposals:
        for access, ms in each.serves.items():
            best[access] = min(best[access], ms)
    rest: dict[Access, float] = {}
    for cost in costs:
        by_alias: dict[str, float] = {}
        for access in cost.accesses:
            by_alias[access.alias] = min(best[access], by_alias.get(access.alias, math.inf))
        scans = sum(access.ms for access in cost.accesses if not access.is_arm)
        least = ROUND_TRIP + 0.2 * max(0, cost.ms - scans) + sum(by_alias.values())
        rest |= {access: least - by_alias[access.alias] for access in cost.accesses}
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


def guess(index: Index, access: Access) -> tuple[float, AccessPath] | None:
    """The access's milliseconds with the index. None if the index is of no use to this access."""
    if index.table != access.table.name:
        return None
    given = {each.sql for each in access.filters} | {f"{index.keys[0].sql} IS NOT NULL"}
    if not given.issuperset(index.where):
        return None
    guesses = (_guess_path(index, access, join) for join in [[], *access.joins])
    return min(filter(None, guesses), key=lambda found: found[0], default=None)


def _guess_path(
    index: Index, access: Access, join: list[Condition]
) -> tuple[float, AccessPath] | None:
    table = access.table
    path: AccessPath = join[0].partners if join else "filter"
    if index.method == "brin":
        bounds = [c for c in access.filters if c.key == index.keys[0] and c.kind == "range"]
        pages = table.size_bytes / 8192
        ms = (_share(bounds) + BRIN_PAGES / max(pages, 1)) * (
            pages * TABLE_PAGE + table.rows * INDEX_ROW
        )
        return (access.loops * ms, path) if bounds and not join else None
    applied = [each for each in access.filters if each.sql in index.where]
    kinds = ("equal", "list", "range") if index.method == "btree" else (index.method,)
    pinned = 0  # leading keys held to one value, after which the index is in order
    for position, key in enumerate(index.keys):
        found = [c for c in access.filters + join if c.key == key.ascending and c.kind in kinds]
        applied += found
        pinned += position == pinned and any(each.kind == "equal" for each in found)
        if not any(each.kind in ("equal", "list") for each in found):
            break
    index_filters = [c for c in access.filters if c.kind in kinds and c not in applied]
    index_filters = [c for c in index_filters if any(c.key == key.ascending for key in index.keys)]
    needs = access.needs(index.where)
    covers = needs is not None and index.method == "btree" and needs <= index.stored
    unapplied = _share(each for each in access.filters if each not in applied)
    loops, rows, sort = access.loops, table.rows * _share(applied), 0.0
    if join:
        if not any(each in applied for each in join):
            return None
        wanted = min(table.rows, access.rows_after_joins / unapplied)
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
            path = "order" if order.limit else path
        sort = SORTED_ROW * rows * unapplied if access.orders and not met else 0
    fetched = rows * _share(index_filters)
    visits = min(fetched * TABLE_ROW, table.size_bytes / 8192 * TABLE_PAGE + fetched * INDEX_ROW)
    visits += (rows - fetched) * INDEX_ROW / 3
    return loops * (DESCENT + sort + (rows * INDEX_ROW if covers else visits)), path

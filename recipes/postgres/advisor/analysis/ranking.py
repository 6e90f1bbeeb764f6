"""Ranking candidates by a rough cost model, to decide which are tried first."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from recipes.postgres.advisor.analysis import candidates
from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.analysis.catalog import MIN_TABLE_BYTES
from recipes.postgres.advisor.analysis.conditions import Condition
from recipes.postgres.advisor.analysis.sizes import estimated_bytes
from recipes.postgres.sql.index import Index, TableName, leads

# Milliseconds, with the data in memory.
DESCENT = 0.003
TABLE_ROW = 0.001
INDEX_ROW = 0.00012
TABLE_PAGE = 0.002
SORTED_ROW = 0.0002
ROUND_TRIP = 0.15

JOIN_ODDS = 0.6  # that the planner reorders its joins as the guess has it
FAR_BETTER = 0.7  # of the time that a join takes with an existing index
MAX_GAIN = 4
TIMED_OUT_FACTOR = 3
UNSAVED_SHARE = 0.05  # of the time of the other accesses, whatever indexes they get
MIN_SCORE = 0.04
MAX_TRIALS = 300
OVERSIZE = 1.5  # times the budget: an index that is guessed to be larger is not built
BRIN_PAGES = 128
# The share of its gain that a candidate keeps behind one that is guessed to do as well.
DOUBT, DOUBT_ON_ONE_PATH, DOUBT_IF_ALIKE = 0.8, 0.4, 0.12
VALUE_OF_BUDGET = 2  # the gain that other indexes would bring, with all of its space
SLOW_TO_SORT = {"text": 4.5, "varchar": 4.5, "bpchar": 4.5, "numeric": 3}  # against integers
LARGE_TABLE_ROWS = 500_000
BULK_EFFORT = 8  # that of an index which fills the budget, over that of a tiny one

# How an index is entered: by the filters, in the wanted order, or from a join's other tables.
AccessPath = Literal["filter", "order"] | frozenset[str]


@dataclass(frozen=True)
class QueryCost:
    """A query's accesses, and its whole time."""

    accesses: Sequence[Access]
    ms: float
    weight: float = 1


@dataclass(frozen=True)
class Proposal:
    index: Index
    size_bytes: int
    serves: dict[Access, float]  # the guessed time of each access with it
    paths: dict[Access, AccessPath]
    score: float = 0


@dataclass(eq=False)
class _Contender:
    proposal: Proposal
    gains: dict[Access, float]
    effort: float
    value_of_a_byte: float

    def __post_init__(self) -> None:
        self.score = sum(self.gains.values()) / self.effort

    def yield_to(self, best: Proposal, access: Access, rest_ms: float) -> None:
        """Count less of the gain that `best`, which is tried first, brings as well."""
        own = self.proposal
        if own.index.keys[0] == best.index.keys[0]:
            doubt = DOUBT_IF_ALIKE
        else:
            doubt = DOUBT_ON_ONE_PATH if own.paths[access] == best.paths[access] else DOUBT
        faster = math.log((rest_ms + best.serves[access]) / (rest_ms + own.serves[access]))
        smaller = self.value_of_a_byte * (best.size_bytes - own.size_bytes)
        gain = self.gains[access]
        self.gains[access] = min(0.9 * gain, doubt * gain + max(faster, 0) + max(smaller, 0))
        self.score -= (gain - self.gains[access]) / self.effort


def rank(
    costs: Sequence[QueryCost],
    budget_bytes: int,
    deadline: float = math.inf,
    wanted: Callable[[Index], bool] = lambda index: True,
    others: Iterable[Access] = (),
    tried: Iterable[Proposal] = (),
) -> list[Proposal]:
    """The most promising first. One like an earlier one, or one in `tried`, is ranked lower.

    Past `deadline`, no more accesses get candidates. Nor do `others`, which an index may serve too.
    """
    owners = {each: cost for cost in costs for each in cost.accesses}
    accesses = [each for each in owners if each.table.size_bytes >= MIN_TABLE_BYTES]
    accesses.sort(key=lambda each: -each.ms * owners[each].weight)
    proposals = [
        each
        for each in _proposals(accesses, deadline)
        if each.serves and each.size_bytes < OVERSIZE * budget_bytes and wanted(each.index)
    ]
    rest = _remaining_ms(costs, proposals)
    waiting, rivals = [], defaultdict(list)
    for proposal in proposals:
        gains = {
            access: gain
            for access in proposal.serves
            if (gain := _gain(proposal, access, owners[access], rest[access])) > 0
        }
        bulk = proposal.size_bytes / max(budget_bytes, 1)
        effort = (1 + BULK_EFFORT * bulk) * sorting_effort(proposal)
        waiting.append(_Contender(proposal, gains, effort, VALUE_OF_BUDGET / max(budget_bytes, 1)))
        for access in gains:
            rivals[access].append(waiting[-1])
    for each in tried:
        again = proposal_for(each.index, (access for access in each.serves if access in rivals))
        for access in (access for access, ms in again.serves.items() if ms < access.ms):
            for rival in rivals[access]:
                rival.yield_to(again, access, rest[access])
    ranked: list[Proposal] = []
    more = [each for each in others if each not in owners]
    while waiting and len(ranked) < MAX_TRIALS:
        best = max(waiting, key=lambda each: each.score)
        if best.score < MIN_SCORE:
            break
        waiting.remove(best)
        found, also = best.proposal, proposal_for(best.proposal.index, more)
        serves, paths = found.serves | also.serves, found.paths | also.paths
        ranked.append(replace(found, serves=serves, paths=paths, score=best.score))
        for access in best.gains:
            for rival in rivals[access]:
                rival.yield_to(found, access, rest[access])
    return ranked


def sorting_effort(proposal: Proposal) -> float:
    """Over that for a small table. On a large one, the type of the first key matters most."""
    table, index = next(iter(proposal.serves)).table, proposal.index
    first, slowness = index.keys[0], 1.0
    if first.is_column and not first.opclass and not index.where:
        slowness = SLOW_TO_SORT.get(table.columns[first.columns[0]].type, 1)
    largeness = table.rows / (table.rows + LARGE_TABLE_ROWS)
    return math.sqrt(1 + table.rows / 2e6) * (1 + (slowness - 1) * largeness)


def _gain(proposal: Proposal, access: Access, query: QueryCost, rest_ms: float) -> float:
    """The logarithm of the query's guessed speed-up, if its other accesses get their indexes."""
    # For a query that timed out, the accesses' times are the planner's, and can be any size.
    after = proposal.serves[access]
    before = min(access.ms, TIMED_OUT_FACTOR * max(query.ms, after) if query.ms else math.inf)
    gain = min(MAX_GAIN, math.log((rest_ms + before) / (rest_ms + after)))
    odds = JOIN_ODDS if isinstance(proposal.paths[access], frozenset) else 1
    return query.weight * odds * gain / max(access.arms, 1)


def beyond_budget(access: Access, budget_bytes: int) -> Index | None:
    """The smallest index that should help much, if even that was too large to be tried."""
    options = (proposal_for(index, [access]) for index in candidates.for_access(access))
    promising = [each for each in options if each.serves and each.serves[access] < access.ms / 3]
    smallest = min(promising, key=lambda each: each.size_bytes, default=None)
    return smallest.index if smallest and smallest.size_bytes >= OVERSIZE * budget_bytes else None


def _proposals(accesses: list[Access], deadline: float) -> list[Proposal]:
    readers: dict[TableName, list[Access]] = defaultdict(list)
    for access in accesses:
        readers[access.table.name].append(access)
    found: dict[Index, Proposal] = {}

    def propose(indexes: Iterable[Index]) -> None:
        for index in indexes:
            if index not in found:
                found[index] = proposal_for(index, readers[index.table])

    best_by_first_key: dict[Index, None] = {}
    for access in accesses:
        if found and time.monotonic() > deadline:
            return list(found.values())
        guesses = {each: guess(each, access) for each in candidates.for_access(access)}
        useful = {each: g[0] for each, g in guesses.items() if g and g[0] < access.ms}
        propose(useful)
        firsts = {each.keys[0]: each for each in sorted(useful, key=lambda i: -useful[i])}
        best_by_first_key |= dict.fromkeys(firsts.values())
    shared = candidates.shared(best_by_first_key, {access.table for access in accesses})
    propose(itertools.takewhile(lambda _: time.monotonic() < deadline, shared))
    return list(found.values())


def proposal_for(index: Index, accesses: Iterable[Access]) -> Proposal:
    first, stored = index.keys[0].columns, index.stored
    possible = (
        access
        for access in accesses
        if index.where
        or not access.searched.isdisjoint(first)
        or (access.outputs is not None and access.outputs <= stored)
    )
    guesses = {access: found for access in possible if (found := guess(index, access))}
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
        for access in cost.accesses:
            unsaved = UNSAVED_SHARE * max(0, cost.ms - access.ms)
            rest[access] = least - by_alias[access.alias] + unsaved
    return rest


def _share(conditions: Iterable[Condition]) -> float:
    """The bounds of a range both carry the selectivity of the whole range."""
    shares = {(each.kind, each.key or each): each.selectivity for each in conditions}
    return max(1e-9, math.prod(shares.values()))


def _guess_size(index: Index, access: Access) -> int:
    table, first = access.table, index.keys[0]
    share = _share(each for each in access.filters if each.sql in index.where)
    if share == 1 and first.is_column and f"{first.sql} IS NOT NULL" in index.where:
        share -= table.columns[first.columns[0]].null_fraction
    return estimated_bytes(index, table, share)


def guess(index: Index, access: Access) -> tuple[float, AccessPath] | None:
    """The access's milliseconds with the index. None if the index is of no use to this access."""
    if index.table != access.table.name:
        return None
    given = {each.sql for each in access.filters} | {f"{index.keys[0].sql} IS NOT NULL"}
    if not given.issuperset(index.where):
        return None
    guesses = [
        _guess_path(index, access, []),
        *(_guess_join(index, access, join) for join in access.joins),
    ]
    return min(filter(None, guesses), key=lambda found: found[0], default=None)


def _guess_join(
    index: Index, access: Access, join: list[Condition]
) -> tuple[float, AccessPath] | None:
    """Where the table has an index for the join already, only the gain over that one counts."""
    if not (found := _guess_path(index, access, join)):
        return None
    whole = (each.index for each in access.table.existing if not each.index.where)
    rivals = filter(None, (_guess_path(each, access, join) for each in whole))
    rival_ms = min((ms for ms, _ in rivals), default=math.inf)
    if rival_ms >= access.ms:
        return found
    # One that the plan passes over may be too costly to the planner, where a far better one isn't.
    against = access.ms if found[0] < FAR_BETTER * rival_ms else rival_ms
    return access.ms * math.sqrt(found[0] / against), found[1]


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
    joining = access.joining_ms if path == "filter" else 0
    return joining + loops * (DESCENT + sort + (rows * INDEX_ROW if covers else visits)), path

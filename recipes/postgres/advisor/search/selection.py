"""Choosing the set of indexes that is best for the whole workload, on the evidence so far.

Of the plans that a set makes possible, Postgres takes the one that it thinks cheapest, fast or
not. So does this model, and it then counts that plan's measured time.
"""

import functools
import math
import operator
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.search.benefit import FORBIDDEN, benefits, value_of_a_ms
from recipes.postgres.sql.index import Index

FIX_COST = 1.0
OVERRUN_S = 1  # that the first greedy choice may take beyond its time
WORTH_REFILLING = 1.5  # the most that forcing an index in may lose, before the rest is refilled


class _Query:
    def __init__(self, relevant: int, plans: list[tuple[int, float]]) -> None:
        self.relevant = relevant  # the indexes on its tables
        self.plans = plans  # each one's indexes and benefit, the cheapest first
        self.usable = functools.reduce(operator.or_, (uses for uses, _ in plans), 0)
        self.known: dict[int, float] = {}  # the benefit of the sets that it was planned with
        self._predicted: dict[int, float] = {}

    def predicted(self, mask: int) -> float:
        part = mask & self.usable
        if (gain := self._predicted.get(part)) is None:
            gain = next((gain for uses, gain in self.plans if not uses & ~part), 0)
            self._predicted[part] = gain
        return gain


class Model:
    """Sets of indexes are bit masks in here, as many thousands of them are evaluated."""

    def __init__(
        self,
        states: Sequence[QueryState],
        sizes: Mapping[Index, int],
        prices: Mapping[Index, float],
        budget_bytes: int,
        value_of_a_second: float = 0,
    ) -> None:
        """`value_of_a_second` counts against a plan, for the time that its proof will take."""
        self._value_of_a_second = value_of_a_second
        used = {i for s in states for outcome in s.outcomes.values() for i in outcome.uses}
        indexes = sorted(used & prices.keys(), key=lambda each: (sizes[each], str(each)))
        self._bits = {index: 1 << at for at, index in enumerate(indexes)}
        self._sizes = {bit: sizes[index] for index, bit in self._bits.items()}
        self._prices = {bit: prices[index] for index, bit in self._bits.items()}
        self._duplicates = _duplicates(self._bits)
        self._budget, self._deadline = budget_bytes, math.inf
        self._mask = functools.cache(self._mask_of)
        self._size = functools.cache(self._total_size)
        per_ms = value_of_a_ms(states)
        self._queries = [self._query(state, benefits(state, sizes, per_ms)) for state in states]
        self._users = {bit: [q for q in self._queries if q.usable & bit] for bit in self._sizes}
        # Where the planner chose otherwise than predicted: by the queries' tables, then by the set.
        self._corrections: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for query in self._queries:
            for mask, gain in query.known.items():
                if error := gain - query.predicted(mask):
                    self._corrections[query.relevant][mask] += error
        self._bundles = sorted({m for q in self._queries for m in self._best_bundles(q.plans)})
        self._predictions = {0: 0.0}

    def _query(self, state: QueryState, gains: Mapping[Outcome, float]) -> _Query:
        modelled = frozenset(self._bits)
        gains = {
            each: max(FORBIDDEN, gain - self._value_of_a_second * state.seconds_to_prove(each))
            for each, gain in gains.items()
        }
        plans = [
            (self._mask(outcome.uses), gains[outcome])
            for outcome in sorted(state.outcomes.values(), key=lambda each: each.cost)
            if outcome.uses and outcome.uses <= modelled
        ]
        query = _Query(self._mask(state.relevant(modelled)), plans)
        for indexes, outcome in state.seen.items():
            if indexes <= modelled:
                query.known[self._mask(indexes)] = gains[outcome]
        return query

    def _best_bundles(self, plans: list[tuple[int, float]]) -> Iterator[int]:
        """A query's index sets, except those that two others beat in size and benefit."""
        best = [0.0, 0.0]
        for uses, gain in sorted(plans, key=lambda plan: self._size(plan[0])):
            if gain >= best[0] and gain > 0:
                yield uses
                best = sorted([best[1], gain])

    def value(self, indexes: IndexSet) -> float:
        return self._value(self._mask(indexes))

    def value_if_fixed(self, indexes: IndexSet) -> float:
        """As `value`, but a slowed query counts only as the gain that fixing it might cost."""
        slowed = round((value := self.value(indexes)) / FORBIDDEN)
        return value - slowed * (FORBIDDEN + FIX_COST)

    def choose(self, start: IndexSet, seconds: float) -> IndexSet:
        """Choose greedily by benefit per byte, then force each bundle in and each index out."""
        deadline = time.monotonic() + seconds
        self._deadline = deadline + OVERRUN_S
        best = max(self._fill(self._trim(self._mask(start))), self._fill(0), key=self._value)
        self._deadline, improved = deadline, True
        while improved and time.monotonic() < deadline:
            improved = False
            for option in self._neighbours(best):
                if self._value(option) > self._value(best) + 1e-6:
                    best, improved = option, True
        return frozenset(index for index, bit in self._bits.items() if best & bit)

    def _mask_of(self, indexes: IndexSet) -> int:
        return sum(self._bits.get(index, 0) for index in indexes)

    def _value(self, mask: int, near: int = 0) -> float:
        """`near` is a set that has been valued. Only the difference from it is worked out."""
        if (total := self._predictions.get(mask)) is None:
            total, affected = self._predictions[near], set()
            for bit in _bits(mask ^ near):
                total += self._prices[bit] if near & bit else -self._prices[bit]
                affected.update(self._users[bit])
            total += sum(query.predicted(mask) - query.predicted(near) for query in affected)
            self._predictions[mask] = total
        for relevant, errors in self._corrections.items():
            total += errors.get(mask & relevant, 0)
        return total

    def _total_size(self, mask: int) -> int:
        return sum(self._sizes[bit] for bit in _bits(mask))

    def _add(self, mask: int, bundle: int) -> int:
        """An index takes the place of any that it repeats."""
        for bit in _bits(bundle):
            mask = mask & ~self._duplicates[bit] | bit
        return mask

    def _neighbours(self, mask: int) -> Iterator[int]:
        """In a shuffled order, so that short searches in a row don't all cover the same ground."""
        moves = [*_bits(mask), *(bundle for bundle in self._bundles if bundle & ~mask)]
        random.Random(mask ^ len(moves)).shuffle(moves)
        for bundle in moves:
            if time.monotonic() > self._deadline:
                return
            if not bundle & ~mask:
                yield self._fill(self._trim(mask & ~bundle), without=bundle)
            elif self._size(bundle) <= self._budget:
                forced = self._trim(self._fix_slowdowns(self._add(mask, bundle)), keep=bundle)
                if self._value(forced) > self._value(mask) - WORTH_REFILLING:
                    yield self._fill(self._trim(forced))

    def _fix_slowdowns(self, mask: int) -> int:
        """Add an index where that fixes a query that the set slows down."""
        if self._value(mask) < FORBIDDEN / 2:
            for query in self._queries:
                if query.known.get(mask & query.relevant, query.predicted(mask)) == FORBIDDEN:
                    fixes = [self._add(mask, uses) for uses, g in query.plans if g > FORBIDDEN]
                    mask = max([mask, *fixes], key=functools.partial(self._value, near=mask))
        return mask

    def _fill(self, mask: int, without: int = 0) -> int:
        while time.monotonic() < self._deadline:
            value, room = self._value(mask), self._budget - self._size(mask)
            best, best_rate = mask, 0.0
            for bundle in self._bundles:
                if bundle & ~mask and not bundle & without:
                    option = self._add(mask, bundle)
                    growth = self._size(option & ~mask) - self._size(mask & ~option)
                    if growth <= room:
                        gain = self._value(option, mask) - value - 1e-6
                        rate = gain / (max(growth, 0) + 1 + self._budget / 50)
                        if rate > best_rate:
                            best, best_rate = option, rate
            if best == mask:
                break
            mask = self._trim(best)
        return mask

    def _trim(self, mask: int, keep: int = 0) -> int:
        """Without the indexes whose price exceeds their benefit, and within the budget."""
        while mask & ~keep:
            value = self._value(mask)
            losses = {bit: value - self._value(mask & ~bit, mask) for bit in _bits(mask & ~keep)}
            least = min(losses, key=lambda bit: losses[bit] / (self._sizes[bit] + 1))
            if losses[least] > 0 and self._size(mask) <= self._budget:
                break
            mask &= ~least
        return mask


def _duplicates(bits: Mapping[Index, int]) -> dict[int, int]:
    """For each index, those that it repeats or that repeat it."""
    groups: dict[object, list[Index]] = defaultdict(list)
    for index in bits:
        groups[index.table, index.where, index.keys[0].sql].append(index)
    return {
        bits[index]: sum(
            bits[other]
            for other in group
            if other is not index and (other.repeats(index) or index.repeats(other))
        )
        for group in groups.values()
        for index in group
    }


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield mask & -mask
        mask &= mask - 1

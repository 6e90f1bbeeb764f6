"""Choosing the set of indexes that is best for the whole workload, on the evidence so far.

Of the plans that a set makes possible, Postgres takes the one that it thinks cheapest, fast or
not. So does this model, and it then counts that plan's measured time.
"""

import functools
import math
import operator
import random
import time
from collections.abc import Iterator, Mapping, Sequence

from recipes.postgres.advisor.measure.query_state import FASTER, IndexSet, Outcome, QueryState
from recipes.postgres.sql.index import Index

# Benefit is counted in natural logarithms of a query's speed-up, so 0.1 is about 10%.
FORBIDDEN = -100_000.0
FIX_COST = 1.0
RISK = 0.1  # of any new plan: one that is barely faster here may be slower with a colder cache
SHARE_OF_TOTAL = 1.0  # the extra benefit of saving all of the workload's time

# The indexes on its tables; its plans' indexes and benefit, cheapest first; the benefit of the sets
# that it was planned with; the indexes in any of its plans; and the benefit predicted for others.
_Query = tuple[int, list[tuple[int, float]], dict[int, float], int, dict[int, float]]


def benefit(state: QueryState, outcome: Outcome, total_ms: float) -> float:
    if outcome is state.base:
        return 0
    if state.slowed_by(outcome):
        return FORBIDDEN
    ratio = state.ratio(outcome)
    saved = (1 - ratio) * (state.base.ms or 0) / max(total_ms, 1)
    gain = -math.log(ratio) + SHARE_OF_TOTAL * saved
    if ratio >= FASTER:
        gain *= 3 if ratio > 1 else 0.5
    return gain - RISK if outcome.uses else gain


class Model:
    """Sets of indexes are bit masks in here, as many thousands of them are evaluated."""

    def __init__(
        self,
        states: Sequence[QueryState],
        sizes: Mapping[Index, int],
        prices: Mapping[Index, float],
        budget_bytes: int,
    ) -> None:
        used = {i for s in states for outcome in s.outcomes.values() for i in outcome.uses}
        self._indexes = sorted(used & prices.keys(), key=lambda each: (sizes[each], str(each)))
        self._bits = {index: 1 << at for at, index in enumerate(self._indexes)}
        self._sizes = {bit: sizes[index] for index, bit in self._bits.items()}
        self._prices = {bit: prices[index] for index, bit in self._bits.items()}
        self._duplicates = {
            bit: self._mask(frozenset(o for o in used if o.repeats(index) or index.repeats(o)))
            & ~bit
            for index, bit in self._bits.items()
        }
        self._budget = budget_bytes
        total_ms = sum(state.base.ms or 0 for state in states)
        self._queries: list[_Query] = []
        for state in states:
            is_suspect = state.suspect_filter()
            benefits = {
                outcome: FORBIDDEN if is_suspect(outcome) else benefit(state, outcome, total_ms)
                for outcome in {*state.outcomes.values(), *state.seen.values()}
            }
            plans = [
                (self._mask(outcome.uses), benefits[outcome])
                for outcome in sorted(state.outcomes.values(), key=lambda each: each.cost)
                if outcome.uses and outcome.uses <= self._bits.keys()
            ]
            known = {
                self._mask(indexes): benefits[outcome]
                for indexes, outcome in state.seen.items()
                if indexes <= self._bits.keys()
            }
            relevant = self._mask(state.relevant(frozenset(self._indexes)))
            usable = functools.reduce(operator.or_, (uses for uses, _ in plans), 0)
            self._queries.append((relevant, plans, known, usable, {}))
        self._bundles = sorted({m for query in self._queries for m in self._best_bundles(query[1])})
        self._size = functools.cache(self._total_size)
        self._value = functools.cache(self._total_benefit)

    def _best_bundles(self, plans: list[tuple[int, float]]) -> Iterator[int]:
        """A query's index sets, except those that two others beat in size and benefit."""
        best = [0.0, 0.0]
        for uses, gain in sorted(plans, key=lambda plan: self._total_size(plan[0])):
            if gain > best[0]:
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
        best = max(self._fill(0), self._fill(self._trim(self._mask(start))), key=self._value)
        improved = True
        while improved:
            improved = False
            for option in self._neighbours(best):
                if self._value(option) > self._value(best) + 1e-6:
                    best, improved = option, True
                if time.monotonic() > deadline:
                    improved = False
                    break
        return frozenset(index for index, bit in self._bits.items() if best & bit)

    def _mask(self, indexes: IndexSet) -> int:
        return sum(self._bits.get(index, 0) for index in indexes)

    def _total_benefit(self, mask: int) -> float:
        total = -sum(self._prices[bit] for bit in _bits(mask))
        for relevant, plans, known, usable, predicted in self._queries:
            gain = known.get(mask & relevant)
            if gain is None and (gain := predicted.get(part := mask & usable)) is None:
                gain = predicted[part] = next((g for uses, g in plans if not uses & ~part), 0)
            total += gain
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
            if not bundle & ~mask:
                yield self._fill(self._trim(mask & ~bundle), without=bundle)
            elif self._size(bundle) <= self._budget:
                forced = self._trim(self._fix_slowdowns(self._add(mask, bundle)), keep=bundle)
                if self._value(forced) > self._value(mask) - 1.5:
                    yield self._fill(self._trim(forced))

    def _fix_slowdowns(self, mask: int) -> int:
        """Add an index where that fixes a query that the set slows down."""
        if self._value(mask) < FORBIDDEN / 2:
            for relevant, plans, known, usable, predicted in self._queries:
                if known.get(mask & relevant, predicted.get(mask & usable)) == FORBIDDEN:
                    fixes = [self._add(mask, uses) for uses, gain in plans if gain > FORBIDDEN]
                    mask = max([mask, *fixes], key=self._value)
        return mask

    def _fill(self, mask: int, without: int = 0) -> int:
        while True:
            value, size = self._value(mask), self._size(mask)
            best, best_rate = mask, 0.0
            for bundle in self._bundles:
                if bundle & ~mask and not bundle & without:
                    option = self._add(mask, bundle)
                    if (grown := self._size(option)) <= self._budget:
                        gain = self._value(option) - value - 1e-6
                        rate = gain / (max(grown - size, 0) + 1 + self._budget / 50)
                        if rate > best_rate:
                            best, best_rate = option, rate
            if best == mask:
                return mask
            mask = self._trim(best)

    def _trim(self, mask: int, keep: int = 0) -> int:
        """Without the indexes whose price exceeds their benefit, and within the budget."""
        while mask & ~keep:
            value = self._value(mask)
            losses = {bit: value - self._value(mask & ~bit) for bit in _bits(mask & ~keep)}
            least = min(losses, key=lambda bit: losses[bit] / (self._sizes[bit] + 1))
            if losses[least] > 0 and self._size(mask) <= self._budget:
                break
            mask &= ~least
        return mask


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield mask & -mask
        mask &= mask - 1

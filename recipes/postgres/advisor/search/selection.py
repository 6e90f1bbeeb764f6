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

# Worth is counted in natural logarithms of a query's speed-up, so 0.1 is about 10%.
FORBIDDEN = -100_000.0
MENDING = 1.0
RISK = 0.1  # of any new plan: one that is barely faster here may be slower with a colder cache
SHARE_OF_TOTAL = 1.0  # the extra worth of saving all of the workload's time

# The indexes on its tables; its plans' indexes and worth, cheapest first; the worth of the sets
# that it was planned with; the indexes in any of its plans; and the worth foreseen for others.
_Query = tuple[int, list[tuple[int, float]], dict[int, float], int, dict[int, float]]


def worth(subject: QueryState, outcome: Outcome, total_ms: float) -> float:
    if outcome is subject.base:
        return 0
    if subject.slowed_by(outcome):
        return FORBIDDEN
    ratio = subject.ratio(outcome)
    saved = (1 - ratio) * (subject.base.ms or 0) / max(total_ms, 1)
    gain = -math.log(ratio) + SHARE_OF_TOTAL * saved
    if ratio >= FASTER:
        gain *= 3 if ratio > 1 else 0.5
    return gain - RISK * bool(outcome.uses)


class Model:
    """Sets of indexes are bit masks in here, as many thousands of them are weighed."""

    def __init__(
        self,
        subjects: Sequence[QueryState],
        sizes: Mapping[Index, int],
        prices: Mapping[Index, float],
        budget_bytes: int,
    ) -> None:
        used = {i for s in subjects for outcome in s.outcomes.values() for i in outcome.uses}
        self._indexes = sorted(used & prices.keys(), key=lambda each: (sizes[each], str(each)))
        self._bits = {index: 1 << at for at, index in enumerate(self._indexes)}
        self._sizes = {bit: sizes[index] for index, bit in self._bits.items()}
        self._prices = {bit: prices[index] for index, bit in self._bits.items()}
        self._twins = {
            bit: self._mask(frozenset(o for o in used if o.repeats(index) or index.repeats(o)))
            & ~bit
            for index, bit in self._bits.items()
        }
        self._budget = budget_bytes
        total_ms = sum(subject.base.ms or 0 for subject in subjects)
        self._queries: list[_Query] = []
        for subject in subjects:
            doubted = subject.doubts()
            worths = {
                outcome: FORBIDDEN if doubted(outcome) else worth(subject, outcome, total_ms)
                for outcome in {*subject.outcomes.values(), *subject.seen.values()}
            }
            plans = [
                (self._mask(outcome.uses), worths[outcome])
                for outcome in sorted(subject.outcomes.values(), key=lambda each: each.cost)
                if outcome.uses and outcome.uses <= self._bits.keys()
            ]
            known = {
                self._mask(indexes): worths[outcome]
                for indexes, outcome in subject.seen.items()
                if indexes <= self._bits.keys()
            }
            concern = self._mask(subject.concern(frozenset(self._indexes)))
            usable = functools.reduce(operator.or_, (uses for uses, _ in plans), 0)
            self._queries.append((concern, plans, known, usable, {}))
        self._bundles = sorted({m for query in self._queries for m in self._front(query[1])})
        self._size = functools.cache(self._sum_of_sizes)
        self._value = functools.cache(self._sum_of_worth)

    def _front(self, plans: list[tuple[int, float]]) -> Iterator[int]:
        """The sets behind a query's plans, less those that two others beat in size and worth."""
        best = [0.0, 0.0]
        for uses, gain in sorted(plans, key=lambda plan: self._sum_of_sizes(plan[0])):
            if gain > best[0]:
                yield uses
                best = sorted([best[1], gain])

    def value(self, indexes: IndexSet) -> float:
        return self._value(self._mask(indexes))

    def promise(self, indexes: IndexSet) -> float:
        """As `value`, but a slowed query counts only as the gain that mending it might cost."""
        slowed = round((value := self.value(indexes)) / FORBIDDEN)
        return value - slowed * (FORBIDDEN + MENDING)

    def choose(self, start: IndexSet, seconds: float) -> IndexSet:
        """Greedy by worth for size, then improved by forcing each bundle in and each index out."""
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

    def _sum_of_worth(self, mask: int) -> float:
        total = -sum(self._prices[bit] for bit in _bits(mask))
        for concern, plans, known, usable, foreseen in self._queries:
            gain = known.get(mask & concern)
            if gain is None and (gain := foreseen.get(part := mask & usable)) is None:
                gain = foreseen[part] = next((g for uses, g in plans if not uses & ~part), 0)
            total += gain
        return total

    def _sum_of_sizes(self, mask: int) -> int:
        return sum(self._sizes[bit] for bit in _bits(mask))

    def _add(self, mask: int, bundle: int) -> int:
        """An index takes the place of any that it repeats."""
        for bit in _bits(bundle):
            mask = mask & ~self._twins[bit] | bit
        return mask

    def _neighbours(self, mask: int) -> Iterator[int]:
        """In a shuffled order, so that short searches in a row don't all cover the same ground."""
        moves = [*_bits(mask), *(bundle for bundle in self._bundles if bundle & ~mask)]
        random.Random(mask ^ len(moves)).shuffle(moves)
        for bundle in moves:
            if not bundle & ~mask:
                yield self._fill(self._trim(mask & ~bundle), without=bundle)
            elif self._size(bundle) <= self._budget:
                forced = self._trim(self._rescue(self._add(mask, bundle)), keep=bundle)
                if self._value(forced) > self._value(mask) - 1.5:
                    yield self._fill(self._trim(forced))

    def _rescue(self, mask: int) -> int:
        """A query that the set slows down may be put right by one more index."""
        if self._value(mask) < FORBIDDEN / 2:
            for concern, plans, known, usable, foreseen in self._queries:
                if known.get(mask & concern, foreseen.get(mask & usable)) == FORBIDDEN:
                    cures = [self._add(mask, uses) for uses, gain in plans if gain > FORBIDDEN]
                    mask = max([mask, *cures], key=self._value)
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
        """Without the indexes that don't earn their place, and within the budget."""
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

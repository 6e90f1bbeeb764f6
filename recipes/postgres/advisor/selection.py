"""Choosing the set of indexes that is best for the whole workload, on the evidence so far.

Of the plans that a set makes possible, Postgres takes the one that it thinks cheapest, fast or
not. So does this model, and it then counts that plan's measured time.
"""

import math
import time
from collections.abc import Iterator, Mapping, Sequence

from recipes.postgres.advisor.evidence import FASTER, IndexSet, Outcome, Subject
from recipes.postgres.advisor.index import Index

# Worth is counted in natural logarithms of a query's speed-up, so 0.1 is about 10%.
FORBIDDEN = -1000.0
NEEDLESS_CHANGE = -0.12  # a new plan that is no faster here may be slower elsewhere
SHARE_OF_TOTAL = 1.0  # the extra worth of saving all of the workload's time


def worth(subject: Subject, outcome: Outcome, total_ms: float) -> float:
    if outcome is subject.base:
        return 0
    if subject.slowed_by(outcome):
        return FORBIDDEN
    ratio = subject.ratio(outcome)
    if ratio >= FASTER:
        return 0 if ratio < 0.93 or not outcome.uses else NEEDLESS_CHANGE
    saved = (1 - ratio) * (subject.base.ms or 0) / max(total_ms, 1)
    return -math.log(ratio) + SHARE_OF_TOTAL * saved


class Model:
    """Sets of indexes are bit masks in here, as many thousands of them are weighed."""

    def __init__(
        self,
        subjects: Sequence[Subject],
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
        self._queries = []
        for subject in subjects:
            plans = [
                (self._mask(outcome.uses), worth(subject, outcome, total_ms))
                for outcome in sorted(subject.outcomes.values(), key=lambda each: each.cost)
                if outcome.uses and outcome.uses <= self._bits.keys()
            ]
            known = {
                self._mask(indexes): worth(subject, outcome, total_ms)
                for indexes, outcome in subject.seen.items()
                if indexes <= self._bits.keys()
            }
            concern = self._mask(subject.concern(frozenset(self._indexes)))
            self._queries.append((concern, plans, known))
        self._bundles = sorted(
            {m for _, plans, _ in self._queries for m, gain in plans if gain > 0}
        )

    def value(self, indexes: IndexSet) -> float:
        return self._value(self._mask(indexes))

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

    def _value(self, mask: int) -> float:
        total = -sum(self._prices[bit] for bit in _bits(mask))
        for concern, plans, known in self._queries:
            if (part := mask & concern) not in known:
                known[part] = next((gain for uses, gain in plans if not uses & ~part), 0)
            total += known[part]
        return total

    def _size(self, mask: int) -> int:
        return sum(self._sizes[bit] for bit in _bits(mask))

    def _add(self, mask: int, bundle: int) -> int:
        """An index takes the place of any that it repeats."""
        for bit in _bits(bundle):
            mask = mask & ~self._twins[bit] | bit
        return mask

    def _neighbours(self, mask: int) -> Iterator[int]:
        for bit in _bits(mask):
            yield self._fill(self._trim(mask & ~bit), without=bit)
        for bundle in self._bundles:
            if bundle & ~mask and self._size(bundle) <= self._budget:
                forced = self._trim(self._rescue(self._add(mask, bundle)), keep=bundle)
                if self._value(forced) > self._value(mask) - 1.5:
                    yield self._fill(self._trim(forced))

    def _rescue(self, mask: int) -> int:
        """A query that the set slows down may be put right by one more index."""
        if self._value(mask) < FORBIDDEN / 2:
            for concern, plans, known in self._queries:
                if known.get(mask & concern) == FORBIDDEN:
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

"""What is known of each query: the plans it has been given, and how long they took."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from statistics import median

from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.measure.session import Statement
from recipes.postgres.plans.model import Plan
from recipes.postgres.sql.index import Index, TableName
from recipes.postgres.sql.workload import Query

IndexSet = frozenset[Index]

ROUND_TRIP_MS = 0.05  # which no index saves
SLOWER = 1.05
FASTER = 0.87
FAR_SLOWER = 2.5
CURED = 0.6  # of a slow plan's cost: a plan this much cheaper does other work


def ratio_of(after_ms: float, before_ms: float) -> float:
    """As a client would see it."""
    return (after_ms + ROUND_TRIP_MS) / (before_ms + ROUND_TRIP_MS)


@dataclass(eq=False)
class Outcome:
    """One plan of one query."""

    uses: IndexSet
    seen_with: IndexSet
    cost: float
    runs: list[float] = field(default_factory=list)  # planning and execution together
    at_least: float = 0  # it was stopped after this many milliseconds
    pairs: list[tuple[float, float]] = field(default_factory=list)  # after, before: back to back
    settled: bool = False  # enough is known to rely on it
    upkeep: IndexSet = frozenset()  # those of `uses` that it only has to keep up to date
    harm: str = ""  # found by other means than its steady time

    @property
    def ms(self) -> float | None:
        return min(self.runs, default=self.at_least or None)


@dataclass(eq=False)
class QueryState:
    query: Query
    statement: Statement
    runnable: bool = False
    failure: str = ""
    plan: Plan | None = None  # without any new index; measured, if it could be
    base: Outcome = field(default_factory=lambda: Outcome(frozenset(), frozenset(), 0))
    rough: bool = False  # its only time was taken with a clock on every node
    late: bool = False  # the time limit left no room to run it
    tables: set[TableName] = field(default_factory=set)
    accesses: list[Access] = field(default_factory=list)
    outcomes: dict[Hashable, Outcome] = field(default_factory=dict)  # by the shape of the plan
    seen: dict[IndexSet, Outcome] = field(default_factory=dict)  # by the indexes on its tables

    def concern(self, indexes: IndexSet) -> IndexSet:
        return frozenset(index for index in indexes if index.table in self.tables)

    def ratio(self, outcome: Outcome) -> float:
        """Time after over time before. The planner's costs stand in for a plan not timed yet."""
        if outcome is self.base:
            return 1
        if outcome.pairs:
            # The median cancels a load that lasts, and the best runs one that comes in bursts.
            best = ratio_of(*(min(side) for side in zip(*outcome.pairs, strict=True)))
            return math.sqrt(best * median(ratio_of(*pair) for pair in outcome.pairs))
        by_cost = (outcome.cost + 10) / (self.base.cost + 10)
        if not (self.runnable and self.base.ms):
            return by_cost
        if outcome.runs:
            return ratio_of(min(outcome.runs), self.base.ms)
        guess = min(self.base.ms, max(by_cost * self.base.ms, 3 * outcome.at_least))
        return ratio_of(max(guess, outcome.at_least), self.base.ms)

    def slowed_by(self, outcome: Outcome) -> bool:
        limit = SLOWER if outcome.settled else FAR_SLOWER
        return bool(outcome.harm) or self.ratio(outcome) > limit

    def doubts(self) -> Callable[[Outcome], bool]:
        """Picks out the unproved plans that look like those which were proved slower."""
        slow = [o for o in self.outcomes.values() if o.settled and o.uses and self.slowed_by(o)]
        if not slow:
            return lambda outcome: False
        lures = {each.uses for each in slow}
        lures = {*lures, frozenset.intersection(*lures)} - {frozenset()}
        cost = min(each.cost for each in slow)

        def doubted(outcome: Outcome) -> bool:
            if outcome.settled or not any(lure <= outcome.uses for lure in lures):
                return False
            return self.ratio(outcome) > 1 if outcome.runs else outcome.cost > CURED * cost

        return doubted

    def helped_by(self, outcome: Outcome) -> bool:
        return self.ratio(outcome) < FASTER and not outcome.harm

    @property
    def fragile(self) -> bool:
        """Whether some index has given it a worse plan."""
        return any(each.ms and self.ratio(each) > 1.3 for each in self.outcomes.values())

    @property
    def best(self) -> Outcome:
        known = [each for each in self.outcomes.values() if each.runs or not self.runnable]
        return min([self.base, *(each for each in known if not each.harm)], key=self.ratio)

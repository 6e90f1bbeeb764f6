"""What is known of each query: the plans it has been given, and how long they took."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from statistics import median

from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.measure.plan_steps import Steps, distance
from recipes.postgres.advisor.measure.session import Statement
from recipes.postgres.plans.model import Plan
from recipes.postgres.sql.index import Index, TableName
from recipes.postgres.sql.workload import Query, Variant

IndexSet = frozenset[Index]

UPKEEP_MS = 1
ROUND_TRIP_MS = 0.05  # which no index saves
ROUND_TRIP_COST = 50  # the same in the planner's units, in which a cached page costs up to 4
SLOWER = 1.08
FASTER = 0.87
LIKELY_SLOWER = 1.15
FAR_SLOWER = 2.5
VARIANT_SLOWER, VARIANT_NOISE_MS = 1.25, 0.2
RUNS_TO_PROVE = 8  # a plan that is about as fast as the original, with its other checks
NO_EVIDENCE = 0.15  # the weight of assuming that a plan is no slower; an identical plan has 1
DIFFERENT_PLAN_COST = 0.6  # of a slow plan's cost: a plan this much cheaper does other work


def ratio_of(after_ms: float, before_ms: float) -> float:
    """The ratio of the times as a client sees them, with the round trip."""
    return (after_ms + ROUND_TRIP_MS) / (before_ms + ROUND_TRIP_MS)


def is_harm_to_variant(after_ms: float, before_ms: float) -> bool:
    return after_ms > VARIANT_SLOWER * before_ms + VARIANT_NOISE_MS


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
    like_original: bool = False  # it differs too little from the original plan to be timed
    write_only: IndexSet = frozenset()  # those of `uses` that it only has to keep up to date
    harm: str = ""  # why it is worse, where its serial time does not show that
    steps: Steps = frozenset()
    fetches: frozenset[tuple[str, str]] = frozenset()  # scans that visit the table: alias, index
    # Until it is timed: a guess from the most alike plan that has been, and how unlike that is.
    guess_ms: float | None = None
    distance: float = 1
    risk: float = 0  # the chance that it is slower, going by the plans like it that were
    profile: Plan | None = None  # a run with per-node timing

    @property
    def reads(self) -> IndexSet:
        return self.uses - self.write_only

    @property
    def ms(self) -> float | None:
        return min(self.runs, default=self.at_least or None)


def _share_of_slower(outcome: Outcome, is_slower: Mapping[Outcome, bool]) -> float:
    """Of the timed plans, counting most those that are most like this one."""
    if not any(is_slower.values()):
        return 0
    weights = {each: (1 - distance(each.steps, outcome.steps)) ** 4 for each in is_slower}
    slower = sum(weight for each, weight in weights.items() if is_slower[each])
    return slower / (sum(weights.values()) + NO_EVIDENCE)


@dataclass(eq=False)
class QueryState:
    query: Query
    statement: Statement
    runnable: bool = False
    failure: str = ""
    plan: Plan | None = None  # without any new index; measured, if it could be
    base: Outcome = field(default_factory=lambda: Outcome(frozenset(), frozenset(), 0))
    timed_with_overhead: bool = False  # its only time was taken with per-node timing
    skipped_for_time: bool = False  # the time limit left no room to run it
    stopped_early: bool = False  # before its timeout, as no comparison needed its whole time
    variant: Variant | None = None  # if it stands for other values of its query
    weight: float = 1
    configured_ms: float | None = None  # its time with the server's parallel and JIT settings
    tables: set[TableName] = field(default_factory=set)
    accesses: list[Access] = field(default_factory=list)
    outcomes: dict[Hashable, Outcome] = field(default_factory=dict)  # by the shape of the plan
    seen: dict[IndexSet, Outcome] = field(default_factory=dict)  # by the indexes on its tables

    def _only_pays_upkeep(self, outcome: Outcome) -> bool:
        """Any index slows a write a little. That is weighed against its gain, and is no veto."""
        if not (self.statement.writes and self.runnable):
            return False
        added = min(outcome.runs) - (self.base.ms or 0) if outcome.runs else 0
        if outcome.reads:
            return 0 < added < UPKEEP_MS
        return added < UPKEEP_MS or self.query.total_ms is not None

    @property
    def name(self) -> str:
        label = f" with a {self.variant.label} value" if self.variant else ""
        return self.query.id + label

    def update_guesses(self, outcomes: Iterable[Outcome]) -> None:
        timed = [each for each in self.outcomes.values() if each.runs and each.steps]
        judged = {each: self.ratio(each) > SLOWER for each in self.outcomes.values() if each.ms}
        for outcome in outcomes:
            if outcome.steps and not outcome.runs:
                outcome.risk = _share_of_slower(outcome, judged)
            if timed and outcome.steps and not outcome.runs:
                distances = {each: distance(each.steps, outcome.steps) for each in timed}
                near = min(timed, key=lambda each: (distances[each], abs(each.cost - outcome.cost)))
                outcome.distance = distances[near]
                by_cost = (outcome.cost + ROUND_TRIP_COST) / (near.cost + ROUND_TRIP_COST)
                outcome.guess_ms = min(near.runs) * by_cost

    def relevant(self, indexes: IndexSet) -> IndexSet:
        return frozenset(index for index in indexes if index.table in self.tables)

    def outcome_with(self, indexes: IndexSet) -> Outcome | None:
        return self.seen.get(self.relevant(indexes))

    def ratio(self, outcome: Outcome) -> float:
        """Time after over time before. The planner's costs stand in for a plan not timed yet."""
        if outcome is self.base or outcome.like_original or self._only_pays_upkeep(outcome):
            return 1
        if outcome.pairs:
            # The median cancels a load that lasts, and the best runs one that comes in bursts.
            best = ratio_of(*(min(side) for side in zip(*outcome.pairs, strict=True)))
            return math.sqrt(best * median(ratio_of(*pair) for pair in outcome.pairs))
        by_cost = (outcome.cost + ROUND_TRIP_COST) / (self.base.cost + ROUND_TRIP_COST)
        if not (self.runnable and self.base.ms):
            return by_cost
        if outcome.runs:
            return ratio_of(min(outcome.runs), self.base.ms)
        guess = max(outcome.guess_ms or by_cost * self.base.ms, 3 * outcome.at_least)
        if outcome.distance:
            guess = min(guess, self.base.ms)
        return ratio_of(max(guess, outcome.at_least), self.base.ms)

    def seconds_to_prove(self, outcome: Outcome) -> float:
        """A guess. The closer a plan is to the original's time, the more runs it needs."""
        if outcome.settled or outcome is self.base:
            return 0
        ratio = min(self.ratio(outcome), 1)
        return RUNS_TO_PROVE * ratio * math.sqrt(ratio) * (self.base.ms or 0) / 1000

    def slowed_by(self, outcome: Outcome) -> bool:
        limit = SLOWER if outcome.settled else FAR_SLOWER
        ratio, before = self.ratio(outcome), self.base.ms or 0
        noticeable = not self.variant or is_harm_to_variant(ratio * before, before)
        return bool(outcome.harm) or (ratio > limit and noticeable)

    def suspect_filter(self) -> Callable[[Outcome], bool]:
        """Return a test for unvalidated plans that resemble those measured as slower."""
        slow = [o for o in self.outcomes.values() if o.settled and o.uses and self.slowed_by(o)]
        if not slow:
            return lambda outcome: False
        suspects = {each.uses for each in slow}
        suspects = {*suspects, frozenset.intersection(*suspects)} - {frozenset()}
        cost = min(each.cost for each in slow)

        def is_suspect(outcome: Outcome) -> bool:
            if outcome.settled:
                return False
            if self.ratio(outcome) > LIKELY_SLOWER:
                return True
            if not any(suspect <= outcome.uses for suspect in suspects):
                return False
            return (
                self.ratio(outcome) > 1
                if outcome.runs
                else outcome.cost > DIFFERENT_PLAN_COST * cost and outcome.uses in suspects
            )

        return is_suspect

    def helped_by(self, outcome: Outcome) -> bool:
        return self.ratio(outcome) < FASTER and not outcome.harm

    def finishes_only_with(self, outcome: Outcome) -> bool:
        """Whether it timed out without an index, and this plan ends well within that time."""
        return not self.base.runs and bool(outcome.runs) and self.ratio(outcome) < FASTER

    @property
    def had_slower_plan(self) -> bool:
        """Whether some index has given it a worse plan."""
        return any(each.ms and self.ratio(each) > 1.3 for each in self.outcomes.values())

    @property
    def best(self) -> Outcome:
        known = [each for each in self.outcomes.values() if each.runs or not self.runnable]
        return min([self.base, *(each for each in known if not each.harm)], key=self.ratio)

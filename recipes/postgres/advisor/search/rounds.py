"""The search as a series of rounds, each of which ends with a proved set.

The first round is short, so that there is advice early. Later ones improve on it, until the
candidates, the gains or the time run out.
"""

import contextlib
import time
from collections.abc import Sequence

from recipes.postgres.advisor.analysis.ranking import Proposal
from recipes.postgres.advisor.measure.query_state import IndexSet, QueryState
from recipes.postgres.advisor.measure.time_budget import OutOfTime, TimeBudget
from recipes.postgres.advisor.search.backlog import Backlog
from recipes.postgres.advisor.search.conflicts import missed_gains, plan_around_conflicts
from recipes.postgres.advisor.search.search import Search
from recipes.postgres.advisor.search.validation import Validation

# A round builds for a while. Its other stages take these shares of that, and then it proves a set.
COMBINING, TIMING, PLANNING, CHOOSING = 0.25, 0.5, 0.45, 0.7
MIN_BUILDING_S = 2
BUILDING_OF_WORKLOAD = 1.5  # over the time of one run of every query
FIRST_BUILDING, LATER_BUILDING = 1 / 9, 1 / 3.5  # at most, of the time that is left
LAST_ROUND, LAST_POLISH = 0.85, 0.92  # the shares of the time by which they begin
FINISHING_S = 20
FIRST_PROOF_GRACE_S = 3  # past the limit, rather than end with no advice
# The rounds are fitted into the longest of these. They go on after it only if few candidates have
# been tried, and the gains are still large.
USUAL_S, USUAL_OF_LIMIT, USUAL_OF_BASELINES = 115, 0.4, 4
EXTRA_ROUND = 0.4  # of that time
TRIED_PER_QUERY = 1.2
# The search stops when, at its recent pace, the whole time limit would gain less than this.
WORTH_THE_TIME, WORTH_MORE_TIME = 0.5, 1.5
MISSED_PER_QUERY = 0.1
MIN_PATIENCE_S = 250
MIN_WINDOW_S = 15
WINDOW_OF_ELAPSED = 0.2


class Rounds:
    def __init__(self, search: Search, proposals: Sequence[Proposal], spent_s: float) -> None:
        """`spent_s` is the time that went before the search."""
        usual_s = max(
            USUAL_S, USUAL_OF_LIMIT * search.schedule.seconds, USUAL_OF_BASELINES * spent_s
        )
        self._usual = TimeBudget(usual_s - spent_s)
        self._search, self._schedule = search, search.schedule
        self._backlog = Backlog(search, proposals)
        self._validation = Validation(search, self._seconds_left)
        self._history: list[tuple[float, IndexSet]] = []  # the best set after each round
        self.cut_short = True  # by the time limit

    async def run(self) -> IndexSet:
        self._set_deadline(FIRST_PROOF_GRACE_S)
        with contextlib.suppress(OutOfTime):
            finished = await self._improve()
            await self._polish()
            await self._validation.improve(time.monotonic() + self._building_seconds(), last=True)
            self.cut_short = not finished
        return self._validation.best()

    def _set_deadline(self, grace_s: float) -> None:
        experiments = self._search.experiments
        deadline = self._schedule.at(1) + grace_s
        experiments.trials.session.deadline = experiments.control.deadline = deadline

    def unfinished(self) -> set[QueryState]:
        """The queries with a promising candidate or plan that the time limit left untried."""
        if not self.cut_short:
            return set()
        waiting = {access for each in self._backlog.pending() for access in each.serves}
        served = {access for each in self._search.tried for access in each.serves}
        return {
            state
            for state in self._search.states
            if not waiting.isdisjoint(state.accesses)
            or (served.isdisjoint(state.accesses) and any(a.searched for a in state.accesses))
            or any(
                not each.ms and not each.settled for each in state.outcomes.values() if each.uses
            )
        }

    async def _improve(self) -> bool:
        """Return whether it ended before the time did."""
        search, validation = self._search, self._validation
        while not self._schedule.past(LAST_ROUND):
            seconds = self._building_seconds()
            await self._backlog.refine(validation.best(), time.monotonic() + seconds)
            if not (pending := self._backlog.pending()) and not search.has_plans_left:
                return True
            search.stage = 1 - 0.7 ** (len(self._history) + 1)
            await self._round(pending, seconds)
            self._history.append((time.monotonic(), validation.best()))
            if self._history[-1][1]:
                self._set_deadline(0)
            if self._has_done_enough():
                return True
            if self._has_levelled_off() and not self._has_gains_in_sight():
                return True
        return not self._backlog.pending() and not search.has_plans_left

    async def _polish(self) -> None:
        """After the last round, look for a better set for as long as new plans turn up."""
        deadline = min(self._usual.at(LAST_POLISH), self._schedule.at(LAST_POLISH))
        while time.monotonic() < deadline:
            known = self._search.plans_known()
            await plan_around_conflicts(self._search, self._validation.best(), deadline)
            await self._validation.improve(deadline)
            if self._search.plans_known() == known:
                return

    def _seconds_left(self) -> float:
        """A search that has gone past its usual time may still finish what it is doing."""
        return min(self._schedule.left(), max(self._usual.left(), FINISHING_S))

    async def _round(self, pending: list[Proposal], seconds: float) -> None:
        search, best = self._search, self._validation.best()
        await search.try_each(pending, time.monotonic() + seconds, best)
        await search.combine(best, time.monotonic() + seconds * COMBINING)
        await search.time_plans(best, time.monotonic() + seconds * TIMING)
        await plan_around_conflicts(search, best, time.monotonic() + seconds * PLANNING)
        await self._validation.improve(time.monotonic() + seconds * CHOOSING)

    def _building_seconds(self) -> float:
        states = self._search.states
        workload_s = sum(min(each.base.runs, default=0) for each in states) / 1000
        wanted = max(MIN_BUILDING_S, BUILDING_OF_WORKLOAD * workload_s)
        extension = EXTRA_ROUND * self._usual.seconds
        left = extension if self._usual.past(LAST_ROUND) else self._usual.left()
        left = min(left, self._schedule.left())
        return min(wanted, left * (LATER_BUILDING if self._history else FIRST_BUILDING))

    def _has_done_enough(self) -> bool:
        tried_many = len(self._search.tried) >= TRIED_PER_QUERY * len(self._search.states)
        return self._usual.past(LAST_ROUND) and tried_many and bool(self._history[-1][1])

    def _has_gains_in_sight(self) -> bool:
        missed = sum(each.priority for each in missed_gains(self._search, self._validation.best()))
        misses_much = missed > MISSED_PER_QUERY * len(self._search.states)
        in_time = not self._usual.past(LAST_ROUND)
        return (misses_much and in_time) or self._backlog.has_unserved_access()

    def _has_levelled_off(self) -> bool:
        now, best = self._history[-1]
        window = max(MIN_WINDOW_S, WINDOW_OF_ELAPSED * (now - self._schedule.start))
        if not (earlier := [each for each in self._history if each[0] <= now - window]):
            return False
        then, before = earlier[-1]
        model = self._validation.model()
        weight = sum(state.weight for state in self._search.states)
        pace = (model.value(best) - model.value(before)) / weight / (now - then)
        worth = WORTH_MORE_TIME if self._usual.past(LAST_ROUND) else WORTH_THE_TIME
        return pace * max(self._schedule.seconds, MIN_PATIENCE_S) < worth

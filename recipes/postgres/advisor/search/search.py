"""Gathering evidence: which plans the candidates give each query, and how long those take."""

import time
from collections.abc import Iterable, Sequence

from recipes.postgres.advisor.analysis import candidates, ranking
from recipes.postgres.advisor.analysis.access import Access, reweigh
from recipes.postgres.advisor.analysis.ranking import Prospect
from recipes.postgres.advisor.measure.experiments import Experiments
from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.time_budget import Say, TimeBudget
from recipes.postgres.sql.index import Index

DISK_FACTOR = 8  # trial indexes kept at one time, as a multiple of the tables' size
LEAST_ROOM = 64 * 2**20
MAX_RIVALS = 8
WORTH_A_SECOND_LOOK_MS = 0.5


class Search:
    def __init__(
        self,
        laboratory: Experiments,
        subjects: Sequence[QueryState],
        budget_bytes: int,
        schedule: TimeBudget,
        say: Say,
    ) -> None:
        self._lab = laboratory
        self._bench = laboratory.bench
        self._subjects = subjects
        self._budget = budget_bytes
        self._schedule = schedule
        self._say = say
        self._owners = {access: each for each in subjects for access in each.accesses}
        tables = {access.table for access in self._owners}
        self._room = LEAST_ROOM + DISK_FACTOR * sum(table.size_bytes for table in tables)
        self.tried: list[Prospect] = []

    def _is_new(self, index: Index) -> bool:
        return index not in self._bench.sizes and not self._bench.hopeless(index)

    async def try_each(
        self, prospects: Iterable[Prospect], until: float, beside: IndexSet = frozenset()
    ) -> None:
        """Each by itself, and in the place of its rivals among `beside`."""
        for prospect in prospects:
            full = self._bench.switches_freely and sum(self._bench.sizes.values()) > self._room
            if full or (self.tried and self._schedule.past(until)):
                return
            if self._is_new(prospect.index) and prospect.size_bytes < 2 * self._budget:
                self._say(f"Trying {prospect.index}")
                await self._try(prospect, beside)

    async def _try(self, prospect: Prospect, beside: IndexSet) -> None:
        index, switches = prospect.index, self._bench.switches_freely
        first = frozenset([index]) if switches else beside | {index}
        if index not in await self._bench.use(first) or self._bench.sizes[index] > self._budget:
            return
        self.tried.append(prospect)
        for subject in dict.fromkeys(self._owners[access] for access in prospect.serves):
            (outcome,) = await self._lab.observe(first, [subject])
            if not switches and not _far_behind(subject, outcome):
                await self._lab.time(subject, outcome)
            elif switches and beside:
                rivals = {each for each in beside if each.table == index.table}
                for option in (beside | {index}, beside - rivals | {index}):
                    await self._lab.observe(option, [subject])

    def _serving(self, access: Access) -> list[Prospect]:
        found = (each for each in self.tried if access in each.serves)
        return sorted(found, key=lambda each: each.serves[access])

    async def combine(self, until: float) -> None:
        """Some plans need several indexes at once: both sides of a join, every arm of an OR."""
        for subject in self._subjects:
            choices = [found for access in subject.accesses if (found := self._serving(access))]
            if len(choices) < 2 or self._schedule.past(until):
                continue
            self._say(f"Combining indexes for {subject.query.id}")
            fastest = {found[0].index for found in choices}
            smallest = {min(found, key=lambda each: each.size_bytes).index for found in choices}
            sets = [fastest, smallest]
            if self._bench.switches_freely:
                sets.append({each.index for found in choices for each in found})
            for indexes in sets:
                (outcome,) = await self._lab.observe(indexes, [subject])
                if not self._bench.switches_freely:
                    await self._lab.time(subject, outcome)
        for subject in self._subjects:
            cheapest = min(subject.outcomes.values(), key=lambda each: each.cost)
            if len(cheapest.uses) > 1:
                await self.vary(subject, cheapest.uses, until)

    async def vary(self, subject: QueryState, indexes: IndexSet, until: float) -> None:
        """The query's plans with one index fewer, one more, or one exchanged."""
        if not self._bench.switches_freely or self._schedule.past(until):
            return
        (outcome,) = await self._lab.observe(indexes, [subject])
        others = (each.index for a in subject.accesses for each in self._serving(a)[:MAX_RIVALS])
        sets = [indexes - {index} for index in outcome.uses]
        for new in dict.fromkeys(others):
            rivals = {old for old in outcome.uses if old.table == new.table}
            sets += [indexes - {old} | {new} for old in rivals] or [indexes | {new}]
        for option in sets:
            if self._schedule.past(until):
                return
            await self._lab.observe(option, [subject])

    async def time_plans(self, until: float) -> None:
        """Each query's cheapest plans first, so that the others need not be waited for."""
        queue = [
            (place, subject, outcome)
            for subject in self._subjects
            if subject.runnable and self._bench.switches_freely
            for place, outcome in enumerate(_untimed(subject))
        ]
        spent = dict.fromkeys(self._subjects, 0.0)
        fair = 2 * self._schedule.left(until) / max(len({each[1] for each in queue}), 1)
        for place, subject, outcome in sorted(queue, key=lambda each: each[0]):
            if self._schedule.past(until):
                return
            allowance = min(fair, 1 + 4 * (subject.base.ms or 0) / 1000)
            if place and (spent[subject] > allowance or _far_behind(subject, outcome)):
                continue
            self._say(f"Timing plans for {subject.query.id}")
            began = time.monotonic()
            await self._lab.time(subject, outcome)
            spent[subject] += time.monotonic() - began

    async def second_thoughts(self, chosen: IndexSet, until: float) -> list[Prospect]:
        """New candidates, from where each query's time goes once it has the chosen indexes."""
        demands, tailored = [], []
        outcomes = await self._lab.observe(chosen, self._subjects)
        for subject, outcome in zip(self._subjects, outcomes, strict=True):
            ms = (subject.base.ms or 0) * subject.ratio(outcome)
            if ms < WORTH_A_SECOND_LOOK_MS or self._schedule.past(until):
                continue
            if outcome is not subject.base:
                self._say(f"Looking at what {subject.query.id} still spends its time on")
                if not (plan := await self._lab.profile(chosen, subject)):
                    continue
                reweigh(subject.accesses, plan)
            demands.append(ranking.Demand(subject.accesses, ms))
            heavy = [access for access in subject.accesses if access.ms > ms / 5]
            tailored += _covering(outcome.uses, heavy)
        tailored += self._thriftier(chosen)
        fresh = ranking.rank(demands, self._budget, self._is_new, self._owners)
        own = [ranking.prospect(index, self._owners) for index in dict.fromkeys(tailored)]
        own = [each for each in own if each.serves and self._is_new(each.index)]
        places = {id(each): at for group in (own, fresh) for at, each in enumerate(group)}
        return sorted(own + fresh, key=lambda each: places[id(each)])

    def _thriftier(self, chosen: IndexSet) -> list[Index]:
        """Narrower forms of the bulky ones, and single indexes that could stand for two."""
        tables = {access.table.name: access.table for access in self._owners}
        bulky = sorted(chosen, key=lambda each: (-self._bench.sizes[each], str(each)))
        bulky = [each for each in bulky if self._bench.sizes[each] > self._budget / 15]
        found = candidates.shared(sorted(chosen, key=str), tables.values())
        found += [narrow for index in bulky for narrow in candidates.narrower(index)]
        return [index for index in found if not tables[index.table].has(index)]

    async def seek_cure(self, subject: QueryState, indexes: IndexSet, until: float) -> None:
        """An index mostly slows a query by luring it into visits to the table: spare it those."""
        outcome = subject.seen.get(subject.concern(indexes))
        wider = _covering(outcome.uses, subject.accesses) if outcome else []
        await self.try_each([ranking.prospect(each, self._owners) for each in wider], until)
        await self.vary(subject, subject.concern(indexes), until)


def _covering(indexes: IndexSet, accesses: Sequence[Access]) -> list[Index]:
    return [
        wider
        for index in sorted(indexes, key=str)
        for access in accesses
        if ranking.guess(index, access) and (wider := candidates.covering(index, access))
    ]


def _untimed(subject: QueryState) -> list[Outcome]:
    waiting = (each for each in subject.outcomes.values() if each.ms is None and not each.settled)
    return sorted(waiting, key=lambda each: each.cost)


def _far_behind(subject: QueryState, outcome: Outcome) -> bool:
    """By the planner's guess, for a query slow enough that finding out would take a while."""
    slow = subject.ratio(outcome) * (subject.base.ms or 0) > 300
    return slow and subject.ratio(outcome) > 20 * subject.ratio(subject.best)

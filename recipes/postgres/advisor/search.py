"""The search: try candidates, choose a set, put it to the proof, learn from that, choose again."""

import asyncio
import time
from collections.abc import Callable, Sequence

from recipes.postgres.advisor import candidates, ranking
from recipes.postgres.advisor.access import Access
from recipes.postgres.advisor.catalog import Catalog
from recipes.postgres.advisor.evidence import IndexSet, Outcome, Subject
from recipes.postgres.advisor.index import Index
from recipes.postgres.advisor.laboratory import Laboratory
from recipes.postgres.advisor.ranking import Prospect
from recipes.postgres.advisor.selection import Model

# The shares of the time by which each stage ends.
BUILT, COMBINED, TIMED, CHOSEN, PROVED = 0.36, 0.44, 0.62, 0.84, 0.97
# What an index must earn, in the units of selection.worth.
PRICE = 0.1
PRICE_OF_A_TABLES_SIZE = 0.3
PRICE_OF_A_NAMED_VALUE = 0.15  # the same index with that column as a key serves every value
MOST_ROUNDS = 40
DISK_FACTOR = 8  # trial indexes kept at one time, as a multiple of the tables' size

Say = Callable[[str, float], None]


class Search:
    def __init__(
        self,
        laboratory: Laboratory,
        subjects: Sequence[Subject],
        catalog: Catalog,
        budget_bytes: int,
        seconds: float,
        say: Say,
    ) -> None:
        self._lab = laboratory
        self._bench = laboratory.bench
        self._subjects = subjects
        self._catalog = catalog
        self._budget = budget_bytes
        self._start, self._seconds = time.monotonic(), seconds
        self._say = say
        self._owners = {access: each for each in subjects for access in each.accesses}
        self._tried: list[Prospect] = []
        self.cut_short = False

    def _at(self, share: float) -> float:
        return self._start + share * self._seconds

    def _past(self, share: float) -> bool:
        late = time.monotonic() > self._at(share)
        self.cut_short |= late
        return late

    async def run(self, prospects: Sequence[Prospect]) -> IndexSet:
        await self._try_each(prospects)
        await self._combine()
        await self._time_plans()
        return await self._choose()

    async def _try_each(self, prospects: Sequence[Prospect]) -> None:
        room = DISK_FACTOR * sum(table.size_bytes for table in self._catalog.tables.values())
        for done, prospect in enumerate(prospects):
            if self._bench.switches_freely and sum(self._bench.sizes.values()) > room:
                return
            if done and self._past(BUILT):
                return
            elapsed = (time.monotonic() - self._start) / self._seconds
            self._say(f"Trying {prospect.index}", max(elapsed, 0.55 * done / len(prospects)))
            await self._try(prospect)

    async def _try(self, prospect: Prospect) -> None:
        index = prospect.index
        if not await self._bench.use([index]) or self._bench.sizes[index] > self._budget:
            return
        self._tried.append(prospect)
        served = list(dict.fromkeys(self._owners[access] for access in prospect.serves))
        outcomes = await self._lab.observe([index], served)
        for subject, outcome in zip(served, outcomes, strict=True):
            if not self._bench.switches_freely and not _far_behind(subject, outcome):
                await self._lab.time(subject, outcome)

    def _serving(self, access: Access) -> list[Prospect]:
        found = (each for each in self._tried if access in each.serves)
        return sorted(found, key=lambda each: each.serves[access])

    async def _combine(self) -> None:
        """Some plans need several indexes at once: both sides of a join, every arm of an OR."""
        for subject in self._subjects:
            self._say(f"Combining indexes for {subject.query.id}", 0.56)
            choices = [found for access in subject.accesses if (found := self._serving(access))]
            if len(choices) < 2 or self._past(COMBINED):
                continue
            fastest = {found[0].index for found in choices}
            smallest = {min(found, key=lambda each: each.size_bytes).index for found in choices}
            sets = [fastest, smallest]
            if self._bench.switches_freely:
                sets.append({each.index for found in choices for each in found})
            for indexes in sets:
                (outcome,) = await self._lab.observe(indexes, [subject])
                if not self._bench.switches_freely:
                    await self._lab.time(subject, outcome)
        for subject in self._subjects if self._bench.switches_freely else ():
            cheapest = min(subject.outcomes.values(), key=lambda each: each.cost)
            if len(cheapest.uses) > 1:
                await self._vary(subject, cheapest.uses, COMBINED)

    async def _vary(self, subject: Subject, indexes: IndexSet, until: float) -> None:
        """The query's plans with one index fewer, one more, or one exchanged."""
        (outcome,) = await self._lab.observe(indexes, [subject])
        others = dict.fromkeys(p.index for a in subject.accesses for p in self._serving(a)[:8])
        sets = [indexes - {index} for index in outcome.uses]
        for new in others:
            rivals = {old for old in outcome.uses if old.table == new.table}
            sets += [indexes - {old} | {new} for old in rivals] or [indexes | {new}]
        for option in sets:
            if self._past(until):
                return
            await self._lab.observe(option, [subject])

    async def _time_plans(self) -> None:
        """Each query's cheapest plans first, so that the others need not be waited for."""
        queue = [
            (place, subject, outcome)
            for subject in self._subjects
            for place, outcome in enumerate(sorted(subject.outcomes.values(), key=lambda o: o.cost))
            if subject.runnable and self._bench.switches_freely
        ]
        spent = dict.fromkeys(self._subjects, 0.0)
        for done, (place, subject, outcome) in enumerate(sorted(queue, key=lambda each: each[0])):
            if self._past(TIMED):
                return
            allowance = 1 + 4 * (subject.base.ms or 0) / 1000
            if place and (spent[subject] > allowance or _far_behind(subject, outcome)):
                continue
            self._say(f"Timing plans for {subject.query.id}", 0.6 + 0.2 * done / len(queue))
            began = time.monotonic()
            await self._lab.time(subject, outcome)
            spent[subject] += time.monotonic() - began

    def _model(self) -> Model:
        named = {c.sql for a in self._owners for c in a.filters if c.names_a_value}
        prices = {}
        for index in (prospect.index for prospect in self._tried):
            share = self._bench.sizes[index] / max(self._catalog.tables[index.table].size_bytes, 1)
            prices[index] = PRICE + PRICE_OF_A_TABLES_SIZE * share
            prices[index] += PRICE_OF_A_NAMED_VALUE * bool(named.intersection(index.where))
        return Model(self._subjects, self._bench.sizes, prices, self._budget)

    async def _choose(self) -> IndexSet:
        """Until the best set on the evidence is one that has been proved."""
        proved: list[IndexSet] = [frozenset()]
        chosen: IndexSet = frozenset()
        for round in range(MOST_ROUNDS):
            self._say("Choosing for the workload as a whole", 0.8 + 0.15 * round / (round + 3))
            chosen = await asyncio.to_thread(self._model().choose, chosen, self._seconds / 150)
            if chosen in proved and not self._harmed(chosen):
                break
            if harmed := await self._prove(chosen):
                for subject in harmed:
                    await self._seek_cure(subject, chosen)
            else:
                proved.append(chosen)
            if self._past(CHOSEN):
                break
        if chosen not in proved:
            proved.append(await self._retreat(chosen))
        sound = [each for each in proved if not self._harmed(each)]
        return max(sound, key=self._model().value)

    def _harmed(self, indexes: IndexSet) -> list[Subject]:
        """The queries that are slower with this set, or not known not to be."""
        return [
            subject
            for subject in self._subjects
            if not (outcome := subject.seen.get(subject.concern(indexes)))
            or (outcome is not subject.base and (subject.slowed_by(outcome) or not outcome.settled))
        ]

    async def _prove(self, indexes: IndexSet, *, last: bool = False) -> list[Subject]:
        """Time every query whose plan changes. Returns those that it makes slower."""
        outcomes = await self._lab.observe(indexes, self._subjects)
        pairs = sorted(zip(self._subjects, outcomes, strict=True), key=lambda p: -p[0].ratio(p[1]))
        for subject, outcome in pairs:
            if outcome.settled or outcome is subject.base or self._past(PROVED):
                continue
            self._say(f"Proving {len(indexes)} indexes together on {subject.query.id}", 0)
            await self._lab.settle(indexes, subject, outcome, self._at(PROVED))
            if subject.slowed_by(outcome) and self._bench.switches_freely and not last:
                return [subject]
        for subject in self._subjects if not self._harmed(indexes) else ():
            self._say(f"Checking {subject.query.id} with the server's own settings", 0)
            await self._lab.check_as_configured(indexes, subject, self._at(PROVED))
        return self._harmed(indexes)

    async def _seek_cure(self, subject: Subject, indexes: IndexSet) -> None:
        """An index mostly slows a query by luring it into visits to the table: spare it those."""
        if not (outcome := subject.seen.get(subject.concern(indexes))):
            return
        for index in outcome.uses:
            for access in subject.accesses:
                wider = (
                    candidates.covering(index, access) if ranking.guess_ms(index, access) else None
                )
                if wider and wider not in self._bench.sizes and not self._past(CHOSEN - 0.1):
                    prospect = ranking.prospect(wider, self._owners)
                    if prospect.size_bytes < self._budget:
                        self._say(f"Trying {wider}", 0)
                        await self._try(prospect)
        if self._bench.switches_freely:
            await self._vary(subject, subject.concern(indexes), CHOSEN)

    async def _retreat(self, indexes: IndexSet) -> IndexSet:
        """Out of time: give up the cheapest culprit until no query is left in doubt."""
        while indexes and (harmed := await self._prove(indexes, last=True)):
            present = harmed[0].concern(indexes)
            outcome = harmed[0].seen.get(present)
            culprits: list[Index] = sorted((outcome and outcome.uses) or present, key=str)
            model = self._model()
            indexes = max((indexes - {each} for each in culprits), key=model.value)
        outcomes = await self._lab.observe(indexes, self._subjects)
        needed = frozenset(index for outcome in outcomes for index in outcome.uses)
        return indexes if needed == indexes else await self._retreat(needed)


def _far_behind(subject: Subject, outcome: Outcome) -> bool:
    """By the planner's guess, for a query slow enough that finding out would take a while."""
    slow = subject.ratio(outcome) * (subject.base.ms or 0) > 300
    return slow and subject.ratio(outcome) > 20 * subject.ratio(subject.best)

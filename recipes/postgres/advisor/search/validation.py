"""Choose a set, put it to the proof, learn from that, and choose again.

Only a set that has passed is ever advised, so the search can be cut off at any moment.
"""

import asyncio
import contextlib
from collections.abc import Sequence

from recipes.postgres.advisor.analysis.catalog import Table
from recipes.postgres.advisor.analysis.ranking import Prospect
from recipes.postgres.advisor.measure.experiments import Experiments
from recipes.postgres.advisor.measure.query_state import FAR_SLOWER, IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.time_budget import OutOfTime, Say, TimeBudget
from recipes.postgres.advisor.search.search import Search
from recipes.postgres.advisor.search.selection import Model
from recipes.postgres.sql.index import Index

# The shares of the time by which each stage ends.
BUILT, COMBINED, TIMED, CHOSEN = 0.3, 0.34, 0.42, 0.56
REBUILT, VARIED, RETIMED, RECHOSEN, PROVED = 0.64, 0.66, 0.7, 0.83, 0.97
# What an index must earn, in the units of selection.worth.
PRICE = 0.1
PRICE_OF_A_TABLES_SIZE = 0.3
PRICE_OF_A_COPY = 0.3  # of every column, for a SELECT *: each update would have to touch it
PRICE_OF_A_NAMED_VALUE = 0.12  # the same index with that column as a key serves every value
SURPRISE = 0.15
SUSPECT = 1.15
LAST_CHANCE = 0.91
MAX_ROUNDS = 60
LOOKS_TO_A_PROOF = 4
MAX_SECOND_THOUGHTS = 30


def _is_a_copy(index: Index, table: Table) -> bool:
    return len(index.include) > 1 and not index.where and index.stored >= table.columns.keys()


class Validation:
    def __init__(
        self,
        laboratory: Experiments,
        subjects: Sequence[QueryState],
        budget_bytes: int,
        schedule: TimeBudget,
        say: Say,
    ) -> None:
        self._lab = laboratory
        self._sizes = laboratory.bench.sizes
        self._subjects = subjects
        self._budget = budget_bytes
        self._schedule = schedule
        self._say = say
        self._search = Search(laboratory, subjects, budget_bytes, schedule, say)
        self._passed: list[IndexSet] = [frozenset()]
        self._looked_at: list[IndexSet] = [frozenset()]
        self._treated: set[Outcome] = set()
        self.cut_short = False
        self.stage = 0.0  # a rough share of the work, for a search that needs little of its time

    async def run(self, prospects: Sequence[Prospect]) -> IndexSet:
        search, schedule = self._search, self._schedule
        with contextlib.suppress(OutOfTime):
            for done, prospect in enumerate(prospects):
                self.stage = 0.45 * done / len(prospects)
                await search.try_each([prospect], BUILT)
            self.cut_short = schedule.past(BUILT) and len(search.tried) < len(prospects) / 2
            await search.combine(COMBINED)
            self.stage = 0.5
            await search.time_plans(TIMED)
            self.stage = 0.6
            await self._choose(CHOSEN)
            if not self._best():
                await self._secure()
            self.stage = 0.7
            if search.tried and not schedule.past(REBUILT):
                await self._think_again(self._best())
            self.stage = 0.9
            for until in (RECHOSEN, LAST_CHANCE):
                if not schedule.past(until):
                    await self._choose(until)
                await self._secure()
        self.cut_short |= schedule.past(PROVED)
        return self._best()

    async def _think_again(self, chosen: IndexSet) -> None:
        search = self._search
        prospects = await search.second_thoughts(chosen, REBUILT)
        most = min(MAX_SECOND_THOUGHTS, 3 * len(self._subjects))
        await search.try_each(prospects[:most], REBUILT, chosen)
        self.stage = 0.8
        for subject in self._subjects:
            await search.vary(subject, subject.concern(chosen), VARIED)
        await search.time_plans(RETIMED)

    def _model(self) -> Model:
        accesses = [access for subject in self._subjects for access in subject.accesses]
        named = {each.sql for access in accesses for each in access.filters if each.names_a_value}
        tables = {access.table.name: access.table for access in accesses}
        prices = {
            index: PRICE
            + PRICE_OF_A_TABLES_SIZE * self._sizes[index] / max(tables[index.table].size_bytes, 1)
            + PRICE_OF_A_COPY * _is_a_copy(index, tables[index.table])
            + PRICE_OF_A_NAMED_VALUE * bool(named.intersection(index.where))
            for index in (prospect.index for prospect in self._search.tried)
        }
        return Model(self._subjects, self._sizes, prices, self._budget)

    def _best(self) -> IndexSet:
        sound = [each for each in self._passed if not self._harmed(each)]
        return max(sound, key=self._model().value)

    async def _choose(self, until: float) -> None:
        """Until the best set on the evidence is one that has passed."""
        chosen = self._best()
        for round in range(1, MAX_ROUNDS):
            self._say("Choosing for the workload as a whole")
            model = self._model()
            chosen = await asyncio.to_thread(model.choose, chosen, self._schedule.seconds / 400)
            if chosen in self._passed and not self._harmed(chosen):
                return
            self._looked_at.append(chosen)
            await self._look(chosen)
            as_hoped = self._model().value(chosen) > model.value(chosen) - SURPRISE
            # Only a proof finds a slight slowdown, and there must be time left to get round it.
            if as_hoped or round % LOOKS_TO_A_PROOF == 0:
                chosen = chosen if as_hoped else max(self._looked_at, key=self._model().value)
                if not await self._prove(chosen):
                    self._passed.append(chosen)
            if self._schedule.past(until):
                break
            await self._treat(chosen, until - 0.04)

    async def _secure(self) -> None:
        """Save what can be saved of the most promising set that has not passed."""
        model = self._model()
        hope = max(self._looked_at, key=model.promise)
        if model.promise(hope) > model.value(self._best()):
            self._looked_at = [each for each in self._looked_at if each != hope] or [frozenset()]
            self._passed.append(await self._retreat(hope))

    async def _look(self, indexes: IndexSet) -> None:
        """A first reading of each query's plan, which costs far less than a proof."""
        outcomes = await self._lab.observe(indexes, self._subjects)
        pairs = zip(self._subjects, outcomes, strict=True)
        for subject, outcome in sorted(pairs, key=lambda pair: not pair[0].fragile):
            if not self._schedule.past(PROVED):
                await self._lab.time(subject, outcome, indexes)
                if not outcome.settled and SUSPECT < subject.ratio(outcome) < FAR_SLOWER:
                    await self._lab.settle(indexes, subject, outcome, self._schedule.at(PROVED))
            if subject.slowed_by(outcome):
                return

    async def _treat(self, indexes: IndexSet, until: float) -> None:
        for subject in self._subjects:
            outcome = subject.seen.get(subject.concern(indexes))
            if not outcome or outcome in self._treated:
                continue
            if subject.slowed_by(outcome) or subject.ratio(outcome) > SUSPECT:
                self._treated.add(outcome)
                await self._search.seek_cure(subject, indexes, until)

    def _harmed(self, indexes: IndexSet) -> list[QueryState]:
        """The queries that are slower with this set, or not known not to be."""
        return [
            subject
            for subject in self._subjects
            if not (outcome := subject.seen.get(subject.concern(indexes)))
            or (outcome is not subject.base and (subject.slowed_by(outcome) or not outcome.settled))
        ]

    async def _prove(self, indexes: IndexSet) -> list[QueryState]:
        """Time each query whose plan changes, the likeliest to fail first. Returns the harmed."""
        outcomes = await self._lab.observe(indexes, self._subjects)
        pairs = sorted(zip(self._subjects, outcomes, strict=True), key=lambda p: -p[0].ratio(p[1]))
        deadline = self._schedule.at(PROVED)
        for subject, outcome in pairs:
            if not (outcome.settled or outcome is subject.base):
                self._say(f"Proving the chosen indexes on {subject.query.id}")
                await self._lab.settle(indexes, subject, outcome, deadline)
            if subject.slowed_by(outcome):
                return [subject]
        for subject in self._subjects if not self._harmed(indexes) else ():
            self._say("Checking the chosen indexes with parallel workers and JIT")
            await self._lab.check_as_configured(indexes, subject, deadline)
        return self._harmed(indexes)

    async def _retreat(self, indexes: IndexSet) -> IndexSet:
        """With no time to search on, give up the cheapest culprit until no query is in doubt."""
        while indexes and (harmed := await self._prove(indexes)):
            present = harmed[0].concern(indexes)
            outcome = harmed[0].seen.get(present)
            culprits = sorted((outcome and outcome.uses) or present, key=str)
            options = [indexes - {each} for each in culprits]
            for option in options if self._lab.bench.switches_freely else ():
                await self._lab.observe(option, harmed[:1])
            indexes = max(options, key=self._model().value)
        outcomes = await self._lab.observe(indexes, self._subjects)
        needed = frozenset(index for outcome in outcomes for index in outcome.uses)
        return indexes if needed == indexes else await self._retreat(needed)

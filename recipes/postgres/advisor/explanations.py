"""The evidence put into words: what was at fault, what fixed it, and why the rest was left."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from recipes.postgres.advisor.advice import AdvisedIndex, Candidate, Effect, Options, QueryAdvice
from recipes.postgres.advisor.analysis.catalog import Catalog
from recipes.postgres.advisor.analysis.ranking import SMALLEST_TABLE, beyond_budget, guess
from recipes.postgres.advisor.measure.query_state import IndexSet, Outcome, QueryState
from recipes.postgres.advisor.measure.trial_indexes import TrialIndexes
from recipes.postgres.advisor.report import megabytes
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.warnings import trigger_note
from recipes.postgres.sql.index import Index, quote

QUICK_MS = 1


def effect(subject: QueryState, outcome: Outcome) -> Effect | None:
    if not subject.runnable:
        return Effect(subject.query.id, subject.base.cost, outcome.cost, measured=False)
    before, after = subject.base.ms, outcome.ms
    if before is None or after is None or not (outcome.runs or outcome is subject.base):
        return None
    if outcome.pairs and subject.base.runs:  # free of any drift in the machine's speed
        after = before * subject.ratio(outcome)
    return Effect(subject.query.id, before, after)


@dataclass
class Explanations:
    subjects: Sequence[QueryState]
    catalog: Catalog
    bench: TrialIndexes
    options: Options
    budget_bytes: int = 0
    untried: Sequence[Index] = ()
    chosen: IndexSet | None = None  # None until the search is over
    names: Mapping[Index, str] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)  # names that a new index can't have
    plans_after: Mapping[QueryState, Plan] = field(default_factory=dict)

    def _outcome(self, subject: QueryState) -> Outcome:
        return subject.seen.get(subject.concern(self.chosen or frozenset()), subject.base)

    def _candidate(self, index: Index, effects: list[Effect], verdict: str) -> Candidate:
        name = self.names.get(index) or index.name(self.taken)
        target = f"{quote(name)} ON {index.table} "
        target += self.bench.definitions.get(index, index.definition)
        concurrently = "" if self.catalog.tables[index.table].partitioned else "CONCURRENTLY "
        effects.sort(key=lambda each: -each.speedup)
        return Candidate(
            name=name,
            ddl=f"CREATE INDEX {concurrently}{target};",
            plain_ddl=f"CREATE INDEX {target}",
            schema=index.table.schema,
            table=index.table.name,
            summary=str(index),
            size_bytes=self.bench.sizes.get(index),
            effects=tuple(effects),
            verdict=verdict,
            analyze="" if all(key.is_column for key in index.keys) else f"ANALYZE {index.table};",
        )

    def advised(self) -> dict[Index, AdvisedIndex]:
        found = {}
        for index in self.names:
            users = [each for each in self.subjects if index in _read_by(self._outcome(each))]
            effects = [*filter(None, (effect(each, self._outcome(each)) for each in users))]
            helps = tuple(each.query.id for each in users if each.helped_by(self._outcome(each)))
            fields = vars(self._candidate(index, effects, self._remark(index)))
            found[index] = replace(AdvisedIndex(**fields), helps=helps)
        return found

    def _remark(self, index: Index) -> str:
        table = self.catalog.tables[index.table]
        remarks = [
            f"It can take the place of {quote(each.name)}."
            for each in table.existing
            if not each.unique and each.index.repeats(index) and each.index.stored <= index.stored
        ]
        if table.partitioned:
            remarks.append("A partitioned table allows no CONCURRENTLY, so this blocks writes.")
        return " ".join(remarks)

    def rejected(self) -> list[Candidate]:
        found = []
        for index in dict.fromkeys([*self.bench.sizes, *self.bench.failures, *self.untried]):
            if index not in self.names:
                effects = [effect(*use) for use in self._best_uses(index)]
                found.append(self._candidate(index, [*filter(None, effects)], self._why_not(index)))
        return sorted(found, key=lambda each: -each.effects[0].speedup if each.effects else 0)

    def _uses(self, index: Index) -> list[tuple[QueryState, Outcome]]:
        return [(s, o) for s in self.subjects for o in s.outcomes.values() if index in o.uses]

    def _best_uses(self, index: Index) -> list[tuple[QueryState, Outcome]]:
        """For each query, the timed plan in which the index has the least company."""
        timed = [(s, o) for s, o in self._uses(index) if o.runs or not s.runnable]
        timed.sort(key=lambda use: (-len(use[1].uses), -use[0].ratio(use[1])))
        return list(dict(timed).items())

    def _why_not(self, index: Index) -> str:
        if index in self.bench.failures:
            verb = "estimated" if self.options.estimate else "built"
            return f"It can't be {verb}: {self.bench.failures[index]}."
        if index not in self.bench.sizes:
            return f"Not tried. {self.bench.blocked.get(index.table, '')}".strip()
        if self.bench.sizes[index] > self.budget_bytes:
            return "It is larger than the budget."
        if self.chosen is None:
            return "On trial."
        uses = self._uses(index)
        for subject, outcome in sorted(uses, key=lambda use: len(use[1].uses)):
            if subject.slowed_by(outcome):
                harm = outcome.harm or f"it takes {subject.ratio(outcome):.2f} times as long"
                company = ", beside other candidates" * (len(outcome.uses) > 1)
                return f"It slows {subject.query.id}{company}: {harm}."
        if not uses:
            return "The planner does not use it."
        if not any(s.helped_by(o) for s, o in uses):
            return "It makes no query clearly faster."
        if all(s.ratio(self._outcome(s)) < 1.2 * s.ratio(o) for s, o in self._best_uses(index)):
            return "The advised indexes do as well."
        room = self.budget_bytes - sum(self.bench.sizes[each] for each in self.chosen)
        if self.bench.sizes[index] > room:
            return "The budget is better spent on the advised indexes."
        return "It adds too little to the advised indexes for its size."

    def query(self, subject: QueryState, advised: Mapping[Index, AdvisedIndex]) -> QueryAdvice:
        query, outcome = subject.query, self._outcome(subject)
        if subject.failure:
            return QueryAdvice(query.id, query.title, query.sql, "failed", note=subject.failure)
        over = self.chosen is not None
        measured = effect(subject, outcome) if subject.runnable else None
        before_ms, after_ms = subject.base.ms, measured.after if measured and over else None
        plan_after = self.plans_after.get(
            subject, subject.plan if outcome is subject.base else None
        )
        given = self.options.baselines.get(query.id)
        if given and plan_after and plan_after.execution_time_ms and over and subject.runnable:
            # Like is compared with like.
            before_ms, after_ms = given.execution_time_ms, plan_after.execution_time_ms
        timed_out = subject.runnable and not subject.base.runs and bool(subject.base.at_least)
        helped = subject.helped_by(outcome)
        indexes = tuple(
            each for index, each in advised.items() if helped and index in _read_by(outcome)
        )
        notes = [self._basis(subject), self._why_none(subject) if over and not indexes else ""]
        return QueryAdvice(
            query.id,
            query.title,
            query.sql,
            "measured" if subject.runnable else "estimated",
            before_ms,
            None if timed_out and not outcome.runs else after_ms,
            timed_out,
            subject.base.cost if subject.plan else None,
            outcome.cost if over else None,
            _fault(subject.plan) if subject.plan else None,
            subject.plan,
            plan_after if over else None,
            indexes,
            ("generic" if subject.statement.unbound else "values") if query.parameters else None,
            " ".join(filter(None, notes)),
        )

    def _basis(self, subject: QueryState) -> str:
        notes = []
        if subject.statement.unbound:
            notes.append(
                "Its parameters have no values, so it has a generic plan and was not run "
                f"(--values {subject.query.id}=… gives them)."
            )
        elif subject.query.parameters:
            notes.append("Its parameters have the values that you gave.")
        if subject.statement.writes and not (self.options.allow_writes or self.options.estimate):
            notes.append("It writes or locks rows, so it was planned but not run (--allow-writes).")
        if subject.late:
            notes.append("The time ran out, so it was planned but not run (--time-limit).")
        if subject.base.at_least and not subject.base.runs:
            seconds = subject.base.at_least / 1000
            option = "--timeout" if seconds > self.options.timeout_s * 0.999 else "--time-limit"
            notes.append(f"It timed out after {seconds:.3g} s ({option}).")
        return " ".join(notes)

    def _why_none(self, subject: QueryState) -> str:
        tables = [self.catalog.tables[name] for name in sorted(subject.tables)]
        if blocked := [self.bench.blocked[t.name] for t in tables if t.name in self.bench.blocked]:
            return " ".join(blocked)
        if subject.helped_by(best := subject.best) and best.uses:
            index = max(
                best.uses - (self.chosen or set()) or best.uses, key=self.bench.sizes.__getitem__
            )
            return f"An index on {index} would help, but was left out. {self._why_not(index)}"
        if subject.plan and (triggers := trigger_note(subject.plan, share=0.5)):
            return triggers
        if foreign := [table for table in tables if table.kind == "f"]:
            return f"{foreign[0].name} is a foreign table: index it where its rows are kept."
        if not subject.accesses:
            return "It reads no table that could have an index."
        if subject.runnable and (subject.base.ms or 0) < QUICK_MS:
            return "It takes under a millisecond already."
        if all(table.size_bytes < SMALLEST_TABLE for table in tables):
            return "Its tables are so small that an index would save nothing."
        return self._obstacle(subject)

    def _obstacle(self, subject: QueryState) -> str:
        access = max(subject.accesses, key=lambda each: each.ms)
        table = access.table
        if bulky := beyond_budget(access, self.budget_bytes):
            return f"An index on {bulky} might help, but would not fit the budget (--budget-mb)."
        for index, size in sorted(self.bench.sizes.items(), key=lambda each: each[1]):
            if size > self.budget_bytes and (hope := guess(index, access)) and hope[0] < access.ms:
                return (
                    f"An index on {index} might help, but at {megabytes(size)} it is larger than "
                    "the budget (--budget-mb)."
                )
        keys = {each.key for each in access.filters}
        for index, failure in self.bench.failures.items():
            if index.table == table.name and keys.intersection(index.keys):
                bare = " Compare the bare column instead, as in column >= start AND column < end."
                advice = bare * ("IMMUTABLE" in failure)
                return f"{index} can't be indexed here: {failure}.{advice}"
        if any(each.kind == "other" and "~" in (each.sql or "") for each in access.filters):
            return (
                "A pattern that is open at its start, or ignores case, needs a trigram index. "
                "Run CREATE EXTENSION pg_trgm, and ask again."
            )
        if subject.statement.unbound:
            return "No index helps its generic plan, though one may once it has values."
        if re.search(r"\bOFFSET\s+\d{4}", subject.statement.sql, re.IGNORECASE):
            return "OFFSET reads every row that it skips. Page by the last key that was seen."
        fault = _fault(subject.plan) if subject.plan else None
        if fault and fault.index_name and fault.rows_discarded <= (fault.rows_kept or 0):
            return f"It uses {quote(fault.index_name)} already, and no other index does better."
        if not access.filters and not access.joins:
            return f"It needs every row of {table.name}, so an index has nothing to skip."
        if any(each is not subject.base for each in subject.outcomes.values()):
            return "The planner would use an index, but none made it clearly faster."
        if (
            all(each.kind == "other" and not each.arms for each in access.filters)
            and not access.joins
        ):
            return f"Its conditions on {table.name} are of a kind that no index can search by."
        return f"It needs so much of {table.name} that an index does no better than its plan."


def _read_by(outcome: Outcome) -> IndexSet:
    return outcome.uses - outcome.upkeep


def _fault(plan: Plan) -> Node:
    """The node that takes the most time of its own or, in a plan that never ran, the most cost."""

    def own_cost(node: Node) -> float:
        below = sum(child.figure("Total Cost") or 0 for child in node.children)
        return (node.figure("Total Cost") or 0) - below

    return plan.bottleneck or max(plan.nodes, key=own_cost)

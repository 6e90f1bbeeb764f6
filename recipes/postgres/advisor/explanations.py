"""Explains the results: the slowest node, the index that helps, and why others were rejected."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from recipes.postgres.advisor import reasons
from recipes.postgres.advisor.advice import AdvisedIndex, Candidate, Effect, Options, QueryAdvice
from recipes.postgres.advisor.analysis.catalog import Catalog
from recipes.postgres.advisor.measure.query_state import (
    SLOWER,
    UPKEEP_MS,
    IndexSet,
    Outcome,
    QueryState,
)
from recipes.postgres.advisor.measure.trial_indexes import Built, TrialIndexes
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.warnings import trigger_note
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.index import Index, TableName, quote

TRIGGER_SHARE = 0.2  # of a query's time
NOT_USED = "The planner does not use it."
TIME_RAN_OUT = "The time ran out before it could be proved (--time-limit)."
UPKEEP = "It is slower because it keeps the new indexes up to date."
NOT_FASTER = "It makes no query clearly faster."


def effect(state: QueryState, outcome: Outcome) -> Effect | None:
    if not state.runnable:
        return Effect(state.query.id, state.base.cost, outcome.cost, measured=False)
    if outcome.like_original:
        outcome = state.base
    before, after = state.base.ms, outcome.ms
    if before is None or after is None or not (outcome.runs or outcome is state.base):
        return None
    if outcome.pairs and state.base.runs:  # free of any drift in the machine's speed
        after = before * state.ratio(outcome)
    return Effect(state.query.id, before, after)


def _clearly_slower(measured: Effect | None) -> bool:
    return measured is not None and measured.after > SLOWER * measured.before + UPKEEP_MS


def effects_of(outcomes: Iterable[tuple[QueryState, Outcome]]) -> tuple[Effect, ...]:
    effects = filter(None, (effect(*pair) for pair in outcomes))
    return tuple(sorted(effects, key=lambda each: -each.speedup))


def candidate_of(built: Built) -> Candidate:
    table = TableName(built.schema, built.table)
    create = "CREATE UNIQUE INDEX" if built.unique else "CREATE INDEX"
    target = f"{quote(built.name)} ON {table} {built.definition}"
    return Candidate(
        name=built.name,
        ddl=f"{create} {target};" if built.partitioned else f"{create} CONCURRENTLY {target};",
        plain_ddl=f"{create} {target}",
        schema=built.schema,
        table=built.table,
        summary=f"{quote(built.table)} {built.definition}",
        size_bytes=built.size_bytes,
        analyze=f"ANALYZE {table};" if built.on_expressions else "",
    )


@dataclass
class Explanations:
    states: Sequence[QueryState]
    catalog: Catalog
    trials: TrialIndexes
    options: Options
    budget_bytes: int = 0
    untried: Sequence[Index] = ()
    chosen: IndexSet | None = None  # None until the search is over
    names: dict[Index, str] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)  # names that a new index can't have
    partitions: dict[TableName, tuple[TableName, ...]] = field(default_factory=dict)
    plans_after: dict[QueryState, Plan] = field(default_factory=dict)
    variants: Sequence[QueryState] = ()  # those that some index slows
    cut_short: bool = False  # the time limit ended the search
    unfinished: Collection[QueryState] = ()  # those with candidates that it left untried
    findings: Mapping[QueryState, str] = field(default_factory=dict)  # why an index is of no use

    def __post_init__(self) -> None:
        self._plans_using: dict[Index, list[tuple[QueryState, Outcome]]] = {}

    def collect_plans(self) -> None:
        """Take in the plans that the search has found since the last call."""
        self._plans_using = defaultdict(list)
        for state in (*self.states, *self.variants):
            for outcome in state.outcomes.values():
                for index in outcome.uses:
                    self._plans_using[index].append((state, outcome))

    def _outcome(self, state: QueryState) -> Outcome:
        return state.outcome_with(self.chosen or frozenset()) or state.base

    def _candidate(self, index: Index, effects: tuple[Effect, ...], verdict: str) -> Candidate:
        name = self.names.get(index) or index.name(self.taken)
        built = Built(name, [], [], 0, schema=index.table.schema, table=index.table.name)._replace(
            definition=self.trials.definitions.get(index, index.definition),
            partitioned=self.catalog.tables[index.table].partitioned,
            on_expressions=not all(key.is_column for key in index.keys),
        )
        return replace(
            candidate_of(built),
            effects=effects,
            verdict=verdict,
            summary=str(index),
            size_bytes=self.trials.sizes.get(index),
            partitions=self.partitions.get(index.table, ()),
        )

    def advised(self) -> dict[Index, AdvisedIndex]:
        found = {}
        outcomes = [(state, self._outcome(state)) for state in self.states]
        for index in self.names:
            uses = [(state, outcome) for state, outcome in outcomes if index in outcome.reads]
            helps = tuple(state.query.id for state, outcome in uses if state.helped_by(outcome))
            fields = vars(self._candidate(index, effects_of(uses), self._index_notes(index)))
            found[index] = replace(AdvisedIndex(**fields), helps=helps)
        return found

    def _index_notes(self, index: Index) -> str:
        table = self.catalog.tables[index.table]
        notes = [
            f"It can take the place of {quote(each.name)}."
            for each in table.existing
            if not each.unique and each.index.repeats(index) and each.index.stored <= index.stored
        ]
        if table.partitioned:
            notes.append("Its build blocks writes unless each partition is indexed first.")
        return " ".join(notes)

    def rejected(self) -> list[Candidate]:
        found = []
        for index in dict.fromkeys([*self.trials.sizes, *self.trials.failures, *self.untried]):
            if index not in self.names:
                effects = effects_of(self._best_uses(index))
                found.append(self._candidate(index, effects, self._why_not(index)))
        return sorted(found, key=lambda each: -each.effects[0].speedup if each.effects else 0)

    def _uses(self, index: Index) -> list[tuple[QueryState, Outcome]]:
        return self._plans_using.get(index, [])

    def _best_uses(self, index: Index) -> list[tuple[QueryState, Outcome]]:
        """For each query, the timed plan that uses the index with the fewest other indexes."""
        timed = [(s, o) for s, o in self._uses(index) if not s.variant]
        timed = [(s, o) for s, o in timed if o.runs or not s.runnable]
        timed.sort(key=lambda use: (-len(use[1].uses), -use[0].ratio(use[1])))
        return list(dict(timed).items())

    def _why_not(self, index: Index) -> str:
        if index in self.trials.failures:
            return f"It can't be {self.trials.verb}: {reason(self.trials.failures[index])}."
        if index not in self.trials.sizes:
            late = TIME_RAN_OUT if self.cut_short else ""
            return f"Not tried. {self.trials.blocked.get(index.table, late)}".strip()
        if self.trials.sizes[index] > self.budget_bytes:
            return "It is larger than the budget."
        if self.chosen is None:
            return "Being tried."
        uses = self._uses(index)
        for state, outcome in sorted(uses, key=lambda use: len(use[1].uses)):
            if state.slowed_by(outcome):
                harm = outcome.harm or f"it takes {state.ratio(outcome):.2f} times as long"
                context = ", beside other candidates" if len(outcome.uses) > 1 else ""
                return f"It slows {state.name}{context}: {harm}."
        if not uses:
            return NOT_USED
        if self.cut_short and all(s.runnable and not (o.ms or o.like_original) for s, o in uses):
            return TIME_RAN_OUT
        helped = [outcome for state, outcome in uses if state.helped_by(outcome)]
        if not helped:
            return NOT_FASTER
        if all(s.ratio(self._outcome(s)) < 1.2 * s.ratio(o) for s, o in self._best_uses(index)):
            return "The advised indexes do as well."
        if self.cut_short and not self.chosen:
            return TIME_RAN_OUT
        room = self.budget_bytes - sum(self.trials.sizes[each] for each in self.chosen)
        if self.trials.sizes[index] > room:
            return "The budget is better spent on the advised indexes."
        if self.cut_short and not any(each.settled and each.runs for each in helped):
            return TIME_RAN_OUT
        return "It adds too little to the advised indexes for its size."

    def query(self, state: QueryState, advised: Mapping[Index, AdvisedIndex]) -> QueryAdvice:
        query, outcome = state.query, self._outcome(state)
        if state.failure:
            return QueryAdvice(query.id, query.title, query.sql, "failed", note=state.failure)
        finished = self.chosen is not None
        measured = effect(state, outcome) if state.runnable else None
        before_ms, after_ms = state.base.ms, measured.after if measured and finished else None
        plan_after = self.plans_after.get(state, state.plan if outcome is state.base else None)
        given = self.options.baselines.get(query.id)
        if given and plan_after and plan_after.execution_time_ms and finished and state.runnable:
            # Both times must be taken the same way: with per-node timing.
            before_ms, after_ms = given.execution_time_ms, plan_after.execution_time_ms
        timed_out = state.runnable and not state.base.runs and bool(state.base.at_least)
        helped = state.helped_by(outcome)
        indexes = tuple(
            each for index, each in advised.items() if helped and index in outcome.reads
        )
        notes = [
            self._measurement_notes(state),
            UPKEEP if outcome.write_only and _clearly_slower(measured) else "",
            self._why_none(state) if finished and not indexes else "",
        ]
        return QueryAdvice(
            query.id,
            query.title,
            query.sql,
            "measured" if state.runnable else "estimated",
            before_ms,
            None if timed_out and not outcome.runs else after_ms,
            timed_out,
            state.base.cost if state.plan else None,
            outcome.cost if finished else None,
            reasons.fault(state.plan) if state.plan else None,
            state.plan,
            plan_after if finished else None,
            indexes,
            ("generic" if state.statement.unbound else "values") if query.parameters else None,
            " ".join(filter(None, notes)),
        )

    def _measurement_notes(self, state: QueryState) -> str:
        notes = []
        if state.statement.unbound:
            notes.append(
                "Its parameters have no values, so it has a generic plan and was not run "
                f"(--values {state.query.id}=… gives them)."
            )
        if state.statement.writes and not (self.options.allow_writes or self.options.estimate):
            notes.append("It writes or locks rows, so it was planned but not run (--allow-writes).")
        if state.skipped_for_time:
            notes.append("The time ran out, so it was planned but not run (--time-limit).")
        if state.base.at_least and not state.base.runs:
            seconds = state.base.at_least / 1000
            option = "--timeout" if seconds > self.options.timeout_s * 0.999 else "--time-limit"
            notes.append(
                f"It was stopped after {seconds:.3g} s, before its timeout, to save time."
                if state.stopped_early
                else f"It timed out after {seconds:.3g} s ({option})."
            )
        if state.plan:
            notes += [
                f"The check of {quote(each.constraint)} looks up rows in {each.table.name}."
                for each in state.accesses
                if each.constraint and each.ms > TRIGGER_SHARE * (state.plan.total_ms or 0)
            ]
        return " ".join(notes)

    def _why_none(self, state: QueryState) -> str:
        if blocked := [
            self.trials.blocked[t] for t in sorted(state.tables & {*self.trials.blocked})
        ]:
            return " ".join(blocked)
        if state.helped_by(best := state.best) and best.uses:
            index = max(
                best.uses - (self.chosen or set()) or best.uses, key=self.trials.sizes.__getitem__
            )
            return f"An index on {index} would help, but was left out. {self._why_not(index)}"
        if state.plan and trigger_note(state.plan, share=0.5):
            return "Most of its time goes to triggers, and no index that was tried shortens them."
        tables = [self.catalog.tables[name] for name in sorted(state.tables)]
        if plain := reasons.nothing_to_gain(state, tables):
            return plain
        if state in self.unfinished:
            return "The time ran out before its indexes had been tried (--time-limit)."
        return reasons.likely_cause(state, self.trials, self.budget_bytes, self.findings.get(state))
